/* assemble.h: lay out all that a rewritten module carries. */
#ifndef INLAY_REWRITE_ASSEMBLE_H
#define INLAY_REWRITE_ASSEMBLE_H

#include "rewrite/doors.h"
#include "rewrite/elf_output.h"

typedef struct {
    const Translation *translation;
    const Doors *doors;
    const char *tool;
    bool has_frames; /* the unwinding tables are to be written anew */
} ModuleParts;

bool assemble_module(Arena *arena, const ModuleParts *parts, ElfOutput *out, Error *err);
bool fail_too_large(const Image *image, Error *err);

/* module_map.c: the map that the module puts in each profile. */
Slice encode_module_map(Arena *arena, const ModuleParts *parts);

#endif
