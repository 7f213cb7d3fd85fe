/* counts.c: solve each region for the threads that ran it.
 *
 * Most of a large program never runs, so a graph is decoded only when a counter, a cut or a skipped stub points to
 * it. Threads are solved apart, since one that was cut off must not take away from the counts of another. */
#include "profile/counts.h"
#include "base/sorted.h"

/* A region's span. Spans can overlap, so a search goes back until `reach` says that none before holds the address. */
struct RegionExtent {
    uint64_t start, end;
    uint64_t reach; /* the greatest `end` so far */
    size_t region;
};

typedef struct {
    RegionCounts *region; /* NULL for nowhere */
    uint32_t block, instruction;
} Place;

typedef struct {
    uint64_t key; /* from cut_key */
    Cut cut;
} PlacedCut;

typedef struct {
    uint32_t last_instruction; /* of the block that skips the stub */
    Place stub;
} SkippedStub;

typedef VEC(SkippedStub) SkippedStubs;

typedef struct {
    Arena *arena;
    Counts *counts;
    ModuleCounts *module;
    VEC(PlacedCut) cuts; /* by region and then by tally: the order in which they are needed */
    size_t next_cut;
    bool is_damaged;
} ModuleSolver;

static void list_extents(Arena *arena, ModuleCounts *module)
{
    const ModuleMap *map = &module->module->map;
    for (size_t id = 0; id < map->regions.count; id++) {
        Span span = map_region_span(&map->regions.items[id]);
        if (span.size)
            VEC_PUSH(arena, module->extents, (RegionExtent){span.start, span.start + span.size, 0, id});
    }
    VEC_SORT(module->extents);
    uint64_t reach = 0;
    VEC_EACH (extent, module->extents)
        extent->reach = reach = extent->end > reach ? extent->end : reach;
    module->is_counted = module->extents.count;
}

/* The next extent that holds `address`, going back from `after`; from the last one if that is NULL. */
static const RegionExtent *next_extent(const ModuleCounts *module, uint64_t address, const RegionExtent *after)
{
    size_t left = after ? (size_t)(after - module->extents.items) : VEC_COUNT_BELOW(module->extents, address + 1);
    for (; left && module->extents.items[left - 1].reach > address; left--)
        if (module->extents.items[left - 1].end > address)
            return &module->extents.items[left - 1];
    return NULL;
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
                return (Place){region, (uint32_t)left - 1, i};
            start = end;
        }
    }
    return (Place){0};
}

static RegionCounts *open_region(ModuleSolver *all, size_t id)
{
    if (!all->module->regions[id] && !all->is_damaged) {
        RegionCounts *region = ARENA_NEW(all->arena, RegionCounts, 1);
        region->region = &all->module->module->map.regions.items[id];
        all->is_damaged = !map_decode_graph(all->arena, region->region, &region->graph);
        if (all->is_damaged)
            return NULL;
        region->flow = flow_counts_new(all->arena, &region->graph);
        all->module->regions[id] = region;
    }
    return all->module->regions[id];
}

static Place find_instruction(ModuleSolver *all, uint64_t address)
{
    Place place = {0};
    for (const RegionExtent *at = NULL; !place.region && (at = next_extent(all->module, address, at));)
        place = find_in_region(open_region(all, at->region), STARTS_AT, address);
    return place;
}

static uint64_t cut_key(size_t region, size_t tally)
{
    return (uint64_t)region << 32 | tally;
}

static void place_cuts(ModuleSolver *all)
{
    const ProfileModule *module = all->module->module;
    for (size_t tally = 0; tally < module->tallies.count; tally++) {
        VEC_EACH (event, module->tallies.items[tally].cuts) {
            Place place = find_instruction(all, event->address);
            if (!place.region) {
                all->counts->lost |= PROFILE_LOST_EVENT;
                continue;
            }
            Cut cut = {place.block, place.instruction, event->value, event->kind == EVENT_CUT_BEFORE};
            size_t region = (size_t)(place.region->region - module->map.regions.items);
            VEC_PUSH(all->arena, all->cuts, (PlacedCut){cut_key(region, tally), cut});
        }
    }
    VEC_SORT(all->cuts);
}

static SkippedStubs find_skipped_stubs(ModuleSolver *all, Arena *scratch, RegionCounts *region)
{
    SkippedStubs skips = {0};
    VEC_EACH (block, region->graph.blocks) {
        Place stub = block->skips_stub ? find_instruction(all, block->target) : (Place){0};
        if (stub.region)
            VEC_PUSH(scratch, skips, (SkippedStub){block->first + block->instructions - 1, stub});
    }
    return skips;
}

/* Gives the number of instructions that this adds. */
static uint64_t credit_stub(Place stub, uint64_t runs)
{
    const GraphBlock *block = &stub.region->graph.blocks.items[stub.block];
    FlowCounts *flow = &stub.region->flow;
    flow->edges[stub.block][EDGE_ENTRY] += runs;
    flow->edges[stub.block][EDGE_BODY] += runs;
    flow->edges[stub.block][EDGE_LEAVE] += runs;
    for (uint32_t i = 0; i < block->instructions; i++)
        flow->instructions[block->first + i] += runs;
    stub.region->executed += runs * block->instructions;
    return runs * block->instructions;
}

static bool are_zero(const uint64_t *counters, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (counters[i])
            return false;
    return true;
}

static void solve_region(ModuleSolver *all, size_t id, size_t first_counter)
{
    const ProfileModule *module = all->module->module;
    size_t counter_count = module->map.regions.items[id].counter_count;
    Arena scratch = {0};
    RegionCounts *region = NULL;
    Solver *solver = NULL;
    SkippedStubs skips = {0};
    VEC(Cut) cuts = {0};
    for (size_t i = 0; i < module->tallies.count; i++) {
        const Tally *tally = &module->tallies.items[i];
        const uint64_t *counters = tally->counters + first_counter;
        cuts.count = 0;
        for (; all->next_cut < all->cuts.count && all->cuts.items[all->next_cut].key == cut_key(id, i); all->next_cut++)
            VEC_PUSH(&scratch, cuts, all->cuts.items[all->next_cut].cut);
        if (!cuts.count && are_zero(counters, counter_count))
            continue;
        if (!solver) {
            region = open_region(all, id);
            solver = region ? solver_new(&scratch, &region->graph, counter_count) : NULL;
            if (!solver) {
                all->is_damaged = true;
                break;
            }
            skips = find_skipped_stubs(all, &scratch, region);
        }
        uint64_t executed = solver_add_thread(solver, counters, cuts.items, cuts.count, &region->flow);
        region->executed += executed;
        VEC_EACH (skip, skips)
            executed += credit_stub(skip->stub, solver_latest_count(solver, skip->last_instruction));
        all->module->executed += executed;
        all->counts->executed_by_thread[tally->thread] += executed;
    }
    arena_free(&scratch);
}

static bool solve_module(Arena *arena, Counts *counts, ModuleCounts *module)
{
    const ModuleMap *map = &module->module->map;
    ModuleSolver all = {.arena = arena, .counts = counts, .module = module};
    module->regions = ARENA_NEW(arena, RegionCounts *, map->regions.count);
    list_extents(arena, module);
    if (module->is_counted)
        place_cuts(&all);
    size_t first_counter = 0;
    for (size_t id = 0; id < map->regions.count && !all.is_damaged; id++) {
        solve_region(&all, id, first_counter);
        first_counter += map->regions.items[id].counter_count;
    }
    return !all.is_damaged;
}

bool counts_solve(Arena *arena, const Profile *profile, Counts *counts, Error *err)
{
    *counts = (Counts){.profile = profile, .lost = profile->lost};
    counts->executed_by_thread = ARENA_NEW(arena, uint64_t, profile->threads.count);
    for (size_t i = 0; i < profile->modules.count; i++) {
        ModuleCounts module = {.module = &profile->modules.items[i]};
        if (!solve_module(arena, counts, &module))
            return profile_damaged(err, module.module->profile, "a function's flow graph is not valid");
        VEC_PUSH(arena, counts->modules, module);
    }
    return true;
}

uint64_t counts_entries(const RegionCounts *region, uint64_t address)
{
    if (!region)
        return 0;
    size_t id = VEC_COUNT_BELOW(region->graph.blocks, address);
    bool has_block = id < region->graph.blocks.count && region->graph.blocks.items[id].address == address;
    return has_block ? region->flow.edges[id][EDGE_ENTRY] : 0;
}

uint64_t counts_missing_returns(const ModuleCounts *module, uint64_t address)
{
    uint64_t calls = 0, returns = 0;
    for (const RegionExtent *at = NULL; (at = next_extent(module, address - 1, at));) {
        Place call = find_in_region(module->regions[at->region], ENDS_AT, address);
        calls += call.region ? call.region->flow.instructions[call.instruction] : 0;
    }
    for (const RegionExtent *at = NULL; (at = next_extent(module, address, at));)
        returns += counts_entries(module->regions[at->region], address);
    return calls > returns ? calls - returns : 0;
}

const MapRegion *counts_region_at(const ModuleCounts *module, uint64_t address)
{
    const ModuleMap *map = &module->module->map;
    size_t id = VEC_COUNT_BELOW(map->regions, address);
    if (id < map->regions.count && map->regions.items[id].address == address)
        return &map->regions.items[id];
    const RegionExtent *extent = next_extent(module, address, NULL);
    return extent ? &map->regions.items[extent->region] : NULL;
}
