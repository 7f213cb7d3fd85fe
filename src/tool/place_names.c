#include "tool/place_names.h"
#include "image/demangle.h"

#include <inttypes.h>

const char *function_name(Arena *arena, const ModuleMap *map, const MapRegion *region)
{
    return *region->name ? demangle(arena, region->name, true)
                         : arena_printf(arena, "%s+0x%" PRIx64, basename(map->path), region->address - map->base);
}

const char *bare_address_name(Arena *arena, const char *path, uint64_t address)
{
    if (!*path && !address)
        return "[unknown]";
    return arena_printf(arena, "%s@0x%" PRIx64, *path ? basename(path) : "[unknown]", address);
}
