/* map_lines.c: look an address up in the tables that come with a map's lines. */
#include "base/sorted.h"
#include "profile/map.h"

MapLine map_line_at(const ModuleMap *map, uint64_t address)
{
    size_t after = VEC_COUNT_BELOW(map->lines, address + 1);
    return after ? map->lines.items[after - 1] : (MapLine){0};
}

MapLine map_function_line(const ModuleMap *map, uint64_t address)
{
    size_t at = VEC_COUNT_BELOW(map->openings, address);
    bool has_opening = at < map->openings.count && map->openings.items[at].address == address;
    return has_opening ? map->openings.items[at] : map_line_at(map, address);
}

void map_offer_opening(Arena *arena, ModuleMap *map, MapLine row)
{
    size_t region = VEC_COUNT_BELOW(map->regions, row.address);
    if (region == map->regions.count || map->regions.items[region].address != row.address)
        return;
    MapLine usual = map_line_at(map, row.address);
    if (usual.file != row.file || usual.line != row.line)
        VEC_PUSH(arena, map->openings, row);
}

const MapFiller *map_filler_at(const ModuleMap *map, uint64_t address)
{
    size_t after = VEC_COUNT_BELOW(map->fillers, address + 1);
    const MapFiller *filler = after ? &map->fillers.items[after - 1] : NULL;
    return filler && address - filler->span.start < filler->span.size ? filler : NULL;
}
