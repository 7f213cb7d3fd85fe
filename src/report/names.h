/* names.h: what a report calls a function. */
#ifndef INLAY_REPORT_NAMES_H
#define INLAY_REPORT_NAMES_H

#include "profile/map.h"

/* Its demangled name, or else the module's file name and the offset from its base. */
const char *function_name(Arena *arena, const ModuleMap *map, const MapRegion *region);

#endif
