/* bolt_names.h: a module's functions, as BOLT bounds and names them. */
#ifndef INLAY_REPORT_EXPORT_BOLT_NAMES_H
#define INLAY_REPORT_EXPORT_BOLT_NAMES_H

#include "image/image.h"
#include "profile/map.h"

typedef struct {
    uint64_t address, end;
    const char *name; /* escaped, as a field of a profile */
    bool is_stub;     /* an entry of the PLT, which BOLT knows only as a callee */
} BoltFunction;

/* By rising address. They do not overlap. */
typedef VEC(BoltFunction) BoltFunctions;

/* The image must have its tables. */
BoltFunctions bolt_functions(Arena *arena, const Image *image, const ModuleMap *map);
/* NULL if none holds the address. */
const BoltFunction *bolt_function_at(const BoltFunctions *functions, uint64_t address);

#endif
