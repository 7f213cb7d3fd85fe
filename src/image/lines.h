/* lines.h: which source line each address came from, according to DWARF. */
#ifndef INLAY_IMAGE_LINES_H
#define INLAY_IMAGE_LINES_H

#include "image/debug_file.h"
#include "image/dwarf_file.h"

/* A row holds from its address up to the next row's. Line 0 means that no line is known there. */
typedef struct {
    uint64_t address;
    uint32_t file, line;
} LineRow;

typedef struct {
    VEC(const char *) files;
    VEC(Slice) digests; /* for each file: the MD5 of what the compiler read, or nothing */
    VEC(LineRow) rows;  /* by strictly rising address */
    /* Where several statements start at one address, `rows` has the last and this has the first. At the start of a
     * function, the first is the function's own line, and the last may be from a call that was inlined. */
    VEC(LineRow) openings;
} LineTable;

/* Reads the line tables in the ELF file at `path`. Missing or damaged ones give no rows. */
LineTable read_lines(Arena *arena, const char *path);
LineTable read_lines_of(Arena *arena, const DwarfFile *file);

#endif
