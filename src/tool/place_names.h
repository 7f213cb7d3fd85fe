/* place_names.h: what reports, and a tool's results, call a function. */
#ifndef INLAY_TOOL_PLACE_NAMES_H
#define INLAY_TOOL_PLACE_NAMES_H

#include "profile/map.h"

/* Its demangled name, or else the module's file name and the offset from its base. */
const char *function_name(Arena *arena, const ModuleMap *map, const MapRegion *region);
/* For an address in no known function. `path` is its module's, or "". */
const char *bare_address_name(Arena *arena, const char *path, uint64_t address);

#endif
