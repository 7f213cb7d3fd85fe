/* assemble.h: lay out all that a rewritten module carries. */
#ifndef INLAY_REWRITE_ASSEMBLE_H
#define INLAY_REWRITE_ASSEMBLE_H

#include "rewrite/doors.h"
#include "rewrite/elf_output.h"

typedef struct {
    const Translation *translation;
    const Doors *doors;
    const Tool *tool;
    bool has_frames; /* the unwinding tables are to be written anew */
} ModuleParts;

bool assemble_module(Arena *arena, const ModuleParts *parts, ElfOutput *out, Error *err);

#endif
