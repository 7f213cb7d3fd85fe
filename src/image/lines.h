/* lines.h: which source line each address came from, according to DWARF. */
#ifndef INLAY_IMAGE_LINES_H
#define INLAY_IMAGE_LINES_H

#include "base/arena.h"

/* A row holds from its address up to the next row's. Line 0 means that no line is known there. */
typedef struct {
    uint64_t address;
    uint32_t file, line;
} LineRow;

typedef struct {
    VEC(const char *) files;
    VEC(LineRow) rows; /* by strictly rising address */
} LineTable;

/* The separate debug file that belongs to the ELF file at `path`, found by build id or debug link; or NULL. */
const char *find_debug_file(Arena *arena, const char *path);

/* Reads the line tables in the ELF file at `path`. Missing or damaged ones give no rows. */
LineTable read_lines(Arena *arena, const char *path);

#endif
