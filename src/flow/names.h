/* names.h: the names by which a user's pattern can choose a function. */
#ifndef INLAY_FLOW_NAMES_H
#define INLAY_FLOW_NAMES_H

#include "flow/flow.h"

typedef VEC(const char *) NameList;

/* Each of its symbols, with and without a version, and each of those demangled, with and without parameters. A region
 * that has no symbol goes by its module and offset, as in reports. */
NameList region_names(Arena *arena, const Flow *flow, const Region *region);
/* A C++ name can be given as it is, brackets and all. */
bool name_matches(const char *glob, const char *name);

#endif
