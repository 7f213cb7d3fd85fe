/* places.c: search the packs by their spans, and then the regions of those that hold the address.
 *
 * Spans can overlap, so a search may have to try several regions. It decodes nothing but these and their packs. */
#include "profile/places.h"
#include "base/sorted.h"

bool open_pack(Arena *arena, const ModuleMap *map, const MapPack *pack, PackCounts *counts)
{
    if (!counts->regions && (counts->regions = map_unpack(arena, map, pack)))
        counts->counts = ARENA_NEW(arena, RegionCounts *, pack->region_count);
    return counts->regions;
}

RegionCounts *open_region(Arena *arena, const PackCounts *pack, size_t index)
{
    if (!pack->counts[index]) {
        RegionCounts *region = ARENA_NEW(arena, RegionCounts, 1);
        region->region = &pack->regions[index];
        if (!map_decode_graph(arena, region->region, &region->graph))
            return NULL;
        region->flow = flow_counts_new(arena, &region->graph);
        pack->counts[index] = region;
    }
    return pack->counts[index];
}

/* Goes through the regions whose spans hold an address, from the last to the first. */
typedef struct {
    Arena *arena;
    const ModuleCounts *module;
    uint64_t address;
    size_t pack_id;
    PackCounts *pack;
    size_t index; /* of the region, within `pack` */
    bool is_damaged;
} Search;

static Search search_for(Arena *arena, const ModuleCounts *module, uint64_t address)
{
    return (Search){.arena = arena, .module = module, .address = address, .pack_id = module->module->map.packs.count};
}

static bool holds(Span span, uint64_t address)
{
    return address - span.start < span.size;
}

static bool next_pack(Search *search)
{
    const ModuleMap *map = &search->module->module->map;
    while (search->pack_id && !holds(map->packs.items[search->pack_id - 1].span, search->address))
        search->pack_id--;
    if (!search->pack_id)
        return false;
    const MapPack *packed = &map->packs.items[--search->pack_id];
    PackCounts *pack = search->pack = &search->module->packs[search->pack_id];
    search->is_damaged = !open_pack(search->arena, map, packed, pack);
    if (!search->is_damaged && !pack->spans) {
        pack->spans = ARENA_NEW(search->arena, Span, packed->region_count);
        for (size_t i = 0; i < packed->region_count; i++)
            pack->spans[i] = map_region_span(&pack->regions[i]);
    }
    search->index = packed->region_count;
    return !search->is_damaged;
}

static bool next_region(Search *search)
{
    while (search->index || next_pack(search))
        if (holds(search->pack->spans[--search->index], search->address))
            return true;
    return false;
}

typedef enum { STARTS_AT, ENDS_AT } Boundary;

static Place find_in_region(RegionCounts *region, Boundary boundary, uint64_t address)
{
    if (!region)
        return (Place){0};
    const RegionGraph *graph = &region->graph;
    /* Blocks can overlap, so the nearest need not be the one. */
    for (size_t left = VEC_COUNT_BELOW(graph->blocks, address + 1); left; left--) {
        const GraphBlock *block = &graph->blocks.items[left - 1];
        uint64_t start = block->address;
        for (uint32_t i = block->first; i < block->first + block->instructions && start <= address; i++) {
            uint64_t end = start + graph->lengths.items[i];
            if ((boundary == STARTS_AT ? start : end) == address)
                return (Place){.region = region, .block = (uint32_t)left - 1, .instruction = i};
            start = end;
        }
    }
    return (Place){0};
}

bool find_instruction(Arena *arena, const ModuleCounts *module, uint64_t address, Place *place)
{
    *place = (Place){0};
    Search search = search_for(arena, module, address);
    while (!place->region && next_region(&search)) {
        RegionCounts *region = open_region(arena, search.pack, search.index);
        if (!region)
            return false;
        *place = find_in_region(region, STARTS_AT, address);
        place->region_id = module->module->map.packs.items[search.pack_id].first_region + search.index;
    }
    return !search.is_damaged;
}

uint64_t counts_entries(const RegionCounts *region, uint64_t address)
{
    if (!region)
        return 0;
    size_t id = VEC_COUNT_BELOW(region->graph.blocks, address);
    bool has_block = id < region->graph.blocks.count && region->graph.blocks.items[id].address == address;
    return has_block ? region->flow.edges[id][EDGE_ENTRY] : 0;
}

uint64_t counts_second_entry(const RegionCounts *region)
{
    const GraphBlock *blocks = region->graph.blocks.items;
    return region->graph.blocks.count > 1 && blocks[1].is_second_entry ? blocks[1].address : 0;
}

uint64_t counts_calls(const RegionCounts *region)
{
    return counts_entries(region, region->region->address) +
           (counts_second_entry(region) ? region->flow.edges[1][EDGE_ENTRY] : 0);
}

uint64_t counts_missing_returns(Arena *arena, const ModuleCounts *module, uint64_t address)
{
    uint64_t calls = 0, returns = 0;
    for (Search search = search_for(arena, module, address - 1); next_region(&search);) {
        Place call = find_in_region(search.pack->counts[search.index], ENDS_AT, address);
        calls += call.region ? call.region->flow.instructions[call.instruction] : 0;
    }
    for (Search search = search_for(arena, module, address); next_region(&search);)
        returns += counts_entries(search.pack->counts[search.index], address);
    return calls > returns ? calls - returns : 0;
}

const MapRegion *counts_region_at(Arena *arena, const ModuleCounts *module, uint64_t address)
{
    const ModuleMap *map = &module->module->map;
    size_t id = VEC_COUNT_BELOW(map->regions, address);
    if (id < map->regions.count && map->regions.items[id].address == address)
        return &map->regions.items[id];
    Search search = search_for(arena, module, address);
    return next_region(&search) ? &search.pack->regions[search.index] : NULL;
}

const MapRegion *counts_function_at(Arena *arena, const ModuleCounts *module, uint64_t address)
{
    const ModuleMap *map = &module->module->map;
    size_t count = VEC_COUNT_BELOW(map->regions, address + 1);
    const MapRegion *region = count ? &map->regions.items[count - 1] : NULL;
    Place instruction;
    if (module->is_counted && !(region && region->address == address) &&
        find_instruction(arena, module, address, &instruction) && instruction.region)
        return instruction.region->region;
    return region;
}
