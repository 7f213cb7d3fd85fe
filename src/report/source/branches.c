/* branches.c: sum the copies of a branch, but only those that are sure to mean the same.
 *
 * Another build or instantiation may turn a line's tests around, or merge them. Summing by position would then take two
 * runs that went the same way for one of each. So a line's branches are summed with another copy's only if they lead to
 * the same lines in the same order; otherwise they are branches of their own. */
#include "report/source/branches.h"
#include "base/sorted.h"

#include <xxhash.h>

static void add_way(Branches *branches, Way *way, MapLine from, uint64_t to, uint64_t count)
{
    MapLine destination = map_line_at(way->map, to);
    way->to_line = destination.file == from.file ? destination.line : 0;
    way->to = to;
    way->count = count;
    VEC_PUSH(branches->arena, branches->pending, *way);
    way->is_first = false;
}

/* Several blocks may jump through one table. Its cases go with the first, and it is reached if any of them ran. */
static void add_cases(Branches *branches, Way *way, MapLine from, const RegionCounts *region, size_t *next_case,
                      uint32_t table)
{
    const RegionGraph *graph = &region->graph;
    while (*next_case < graph->cases.count && graph->cases.items[*next_case].table < table)
        ++*next_case;
    size_t end = *next_case;
    for (; end < graph->cases.count && graph->cases.items[end].table == table; end++)
        way->is_reached |= region->flow.cases[end] != 0;
    size_t outside = way->is_first ? SIZE_MAX : branches->pending.count - 1; /* the way round the table */
    for (; *next_case < end; ++*next_case) {
        uint64_t to = graph->cases.items[*next_case].address, count = region->flow.cases[*next_case];
        if (outside != SIZE_MAX && branches->pending.items[outside].to == to)
            branches->pending.items[outside].count += count;
        else
            add_way(branches, way, from, to, count);
    }
}

/* A switch tests its range and then jumps through its table, but makes one choice, with one default. */
static bool guards_table(const ModuleMap *map, const RegionGraph *graph, size_t id, uint64_t address)
{
    const GraphBlock *block = &graph->blocks.items[id], *next = block + 1;
    if (block->ending != END_BRANCH || block->next != id + 1 || next->ending != END_DISPATCH)
        return false;
    MapLine test = map_line_at(map, address);
    MapLine jump = map_line_at(map, instruction_address(graph, next, next->instructions - 1));
    return test.file == jump.file && test.line == jump.line;
}

/* Without `files`, every way gets the index `file` and the line 0. */
static void list_ways(Branches *branches, const ModuleMap *map, const uint32_t *files, uint32_t file,
                      const RegionCounts *region)
{
    const RegionGraph *graph = &region->graph;
    size_t next_case = 0;
    branches->pending.count = 0;
    for (size_t id = 0; id < graph->blocks.count; id++) {
        const GraphBlock *block = &graph->blocks.items[id];
        if (block->ending != END_BRANCH && block->ending != END_DISPATCH)
            continue;
        uint32_t last = block->first + block->instructions - 1;
        uint64_t address = instruction_address(graph, block, block->instructions - 1);
        MapLine from = files ? map_line_at(map, address) : (MapLine){.file = NO_FILE};
        if (files && (!from.line || files[from.file] == NO_FILE))
            continue;
        Way way = {line_key(files ? files[from.file] : file, from.line),
                   address,
                   .map = map,
                   .region = region->region,
                   .is_first = true,
                   .is_reached = region->flow.instructions[last]};
        if (!way.is_reached && map_filler_at(map, address))
            continue;
        if (block->ending == END_DISPATCH) {
            add_cases(branches, &way, from, region, &next_case, block->table);
        } else if (guards_table(map, graph, id, address)) {
            add_way(branches, &way, from, block->target, region->flow.edges[id][EDGE_TAKEN]);
            add_cases(branches, &way, from, region, &next_case, graph->blocks.items[++id].table);
        } else {
            add_way(branches, &way, from,
                    block->next == NO_BLOCK ? address + graph->lengths.items[last]
                                            : graph->blocks.items[block->next].address,
                    region->flow.edges[id][EDGE_NEXT]);
            add_way(branches, &way, from, block->target, region->flow.edges[id][EDGE_TAKEN]);
        }
    }
}

/* `origin` tells apart the builds of code that has no lines. */
static void sum_ways(Branches *branches, const Way *ways, size_t count, uint64_t origin)
{
    Arena *arena = branches->arena;
    branches->pattern.count = 0;
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(arena, branches->pattern,
                 ((uint32_t)ways->key ? ways[i].to_line : ways[i].address) * 2 + ways[i].is_first);
    uint64_t hash = XXH3_64bits_withSeed(branches->pattern.items, count * sizeof(uint64_t), origin);
    uint32_t pattern = key_number(arena, &branches->patterns, KEY_OF(ways->key, count, hash));
    if (pattern == branches->first_ways.count) {
        VEC_PUSH(arena, branches->first_ways, branches->ways.count);
        for (size_t i = 0; i < count; i++)
            VEC_PUSH(arena, branches->ways, ways[i]);
        return;
    }
    Way *known = &branches->ways.items[branches->first_ways.items[pattern]];
    for (size_t i = 0; i < count; i++) {
        known[i].count += ways[i].count;
        known[i].is_reached |= ways[i].is_reached;
    }
}

void add_branches_by_line(Branches *branches, const ModuleMap *map, const uint32_t *files, const RegionCounts *region)
{
    list_ways(branches, map, files, NO_FILE, region);
    VEC_SORT(branches->pending);
    const Way *ways = branches->pending.items;
    for (size_t first = 0, end = 1; end <= branches->pending.count; end++) {
        if (end == branches->pending.count || ways[end].key != ways[first].key) {
            sum_ways(branches, ways + first, end - first, 0);
            first = end;
        }
    }
}

void add_branches_by_address(Branches *branches, const ModuleMap *map, uint32_t file, const RegionCounts *region)
{
    list_ways(branches, map, NULL, file, region);
    if (branches->pending.count)
        sum_ways(branches, branches->pending.items, branches->pending.count, map->content_hash);
}
