/* demangle.h: C++ and Rust symbols as their programmers wrote them. */
#ifndef INLAY_IMAGE_DEMANGLE_H
#define INLAY_IMAGE_DEMANGLE_H

#include "base/arena.h"

/* Gives `symbol` itself if it is not mangled. */
const char *demangle(Arena *arena, const char *symbol, bool with_parameters);

#endif
