/* stable_names.h: the parts of names that survive a rebuild. */
#ifndef INLAY_REPORT_DIFF_STABLE_NAMES_H
#define INLAY_REPORT_DIFF_STABLE_NAMES_H

#include "base/arena.h"

/* The symbol of the function that a compiler made this clone or part of, as `parse` for `parse.isra.0.cold`. */
const char *without_clone_suffixes(Arena *arena, const char *symbol);

/* A module's file name, less a library's version: `libz.so` for `/lib/libz.so.1.3` and for `libz-1.3.so`. */
const char *unversioned_name(Arena *arena, const char *path);
/* By its file name. */
bool is_library(const char *path);

#endif
