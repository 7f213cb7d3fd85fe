/* names.c: libiberty demangles C++ and Rust; any other name is shown as it is. */
#include "report/names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <libiberty/demangle.h>

const char *function_name(Arena *arena, const ModuleMap *map, const MapRegion *region)
{
    const char *name = region->name;
    if (!*name)
        return arena_printf(arena, "%s+0x%" PRIx64, basename(map->path), region->address - map->base);
    if (*name != '_')
        return name;
    /* "@plt" and symbol versions are no part of the mangling. */
    const char *suffix = strchrnul(name, '@');
    const char *mangled = *suffix ? arena_printf(arena, "%.*s", (int)(suffix - name), name) : name;
    char *plain = cplus_demangle(mangled, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
    if (plain)
        name = arena_printf(arena, "%s%s", plain, suffix);
    free(plain);
    return name;
}
