#include "report/names.h"

#include "image/demangle.h"

#include <inttypes.h>

const char *function_name(Arena *arena, const ModuleMap *map, const MapRegion *region)
{
    return *region->name ? demangle(arena, region->name, true)
                         : arena_printf(arena, "%s+0x%" PRIx64, basename(map->path), region->address - map->base);
}
