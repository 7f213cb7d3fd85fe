/* scopes.h: which function each address is in, and which calls were inlined to put it there, according to DWARF. */
#ifndef INLAY_IMAGE_SCOPES_H
#define INLAY_IMAGE_SCOPES_H

#include "image/dwarf_file.h"

/* A function, or one inlined copy of one. */
typedef struct Scope {
    const struct Scope *caller; /* what it was inlined into, or NULL */
    const char *name;           /* its symbol if it has one, so perhaps mangled; or "" */
    const char *call_file;      /* with `call_line`: the call that was inlined; or "" */
    uint32_t call_line;
} Scope;

typedef struct Scopes Scopes;

/* The file must stay open while the scopes are in use. They allocate from the arena as they are asked. */
Scopes *scopes_new(Arena *arena, const DwarfFile *file);
/* The innermost scope, or NULL. */
const Scope *scope_at(Scopes *scopes, uint64_t address);

#endif
