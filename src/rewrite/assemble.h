/* assemble.h: lay out all that a rewritten module carries. */
#ifndef INLAY_REWRITE_ASSEMBLE_H
#define INLAY_REWRITE_ASSEMBLE_H

#include "rewrite/doors.h"
#include "rewrite/elf_output.h"
#include "rewrite/frames.h"

typedef struct {
    const Translation *translation;
    const Doors *doors;
    const Tool *tool;
    bool has_frames; /* the unwinding tables are to be written anew */
} ModuleParts;

bool assemble_module(Arena *arena, const ModuleParts *parts, ElfOutput *out, Error *err);

/* The steps that firmware shares. */
bool open_runtime(Arena *arena, const Target *target, Image *runtime, Error *err);
/* Gives its address. */
uint64_t put_runtime(const Image *runtime, ElfOutput *out, Placement *placement);
void reserve_copy(const Translation *translation, size_t alignment, ElfOutput *out, Placement *placement);
void move_exception_index(const FrameSources *sources, ElfOutput *out);

#endif
