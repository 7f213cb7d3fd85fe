#include "image/demangle.h"

#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <libiberty/demangle.h>

const char *demangle(Arena *arena, const char *symbol, bool with_parameters)
{
    if (*symbol != '_')
        return symbol;
    /* "@plt" and symbol versions are no part of the mangling. */
    const char *suffix = strchrnul(symbol, '@');
    const char *mangled = *suffix ? arena_printf(arena, "%.*s", (int)(suffix - symbol), symbol) : symbol;
    char *plain = cplus_demangle(mangled, DMGL_AUTO | DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0));
    const char *name = plain ? arena_printf(arena, "%s%s", plain, suffix) : symbol;
    free(plain);
    return name;
}
