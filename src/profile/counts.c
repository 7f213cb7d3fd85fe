/* counts.c: solve each region for the threads that ran it.
 *
 * Most of a large program never runs, so a pack or a graph is decoded only when a counter, a cut or a skipped stub
 * points to it. Threads are solved apart, since one that was cut off must not take away from the counts of another.
 * Packs are solved side by side; what crosses between them is done before (placing cuts) or after (crediting stubs). */
#include "profile/counts.h"
#include "base/sorted.h"
#include "profile/origins.h"
#include "profile/places.h"
#include "profile/solved.h"

/* With fewer bytes of packs to solve, starting threads costs more than it saves. */
enum { WORTH_THREADS = 48 * 1024 };

typedef struct {
    uint64_t key; /* from cut_key */
    Cut cut;
} PlacedCut;

typedef VEC(PlacedCut) PlacedCuts;

typedef struct {
    uint64_t address; /* of the stub */
    uint64_t runs;
    uint32_t thread;
} SkippedStub;

/* The solving of one pack. */
typedef struct {
    ModuleCounts *module;
    size_t pack;
    bool keeps_regions;
    const PlacedCut *cuts, *cuts_end; /* by region and then by tally: the order in which they are needed */

    bool is_damaged;
    uint64_t *executed;     /* for each tally */
    VEC(SkippedStub) skips; /* by address, so that each stub is looked for once */
} Task;

typedef VEC(Task) Tasks;

static uint64_t cut_key(size_t region, size_t tally)
{
    return (uint64_t)region << 32 | tally;
}

static bool place_cuts(Arena *arena, Counts *counts, const ModuleCounts *module, PlacedCuts *cuts)
{
    for (size_t tally = 0; module->is_counted && tally < module->module->tallies.count; tally++) {
        VEC_EACH (event, module->module->tallies.items[tally].cuts) {
            Place place;
            if (!find_instruction(arena, module, event->address, &place))
                return false;
            Cut cut = {place.block, place.instruction, event->value, event->kind == EVENT_CUT_BEFORE};
            if (place.region)
                VEC_PUSH(arena, *cuts, (PlacedCut){cut_key(place.region_id, tally), cut});
            else
                counts->lost |= PROFILE_LOST_EVENT;
        }
    }
    VEC_SORT(*cuts);
    return true;
}

/* Whether calls came back to a return site shows only in the counts of single instructions. */
static bool has_return_sites(const ModuleMap *map)
{
    VEC_EACH (gap, map->gaps)
        if (gap->kind == GAP_RETURN_SITE)
            return true;
    return false;
}

static bool has_counts(const ProfileModule *module, const MapPack *pack)
{
    VEC_EACH (tally, module->tallies)
        if (tally->counters ? !counters_are_zero(tally->counters + pack->first_counter, pack->counter_count)
                            : solved_among(tally, pack->first_region, pack->first_region + pack->region_count) != NULL)
            return true;
    return false;
}

static bool keeps_regions(const Profile *profile)
{
    return profile->keeps_regions || profile->detail > DETAIL_PACKS;
}

static bool add_tasks(Arena *arena, Counts *counts, ModuleCounts *module, Tasks *tasks)
{
    const Profile *profile = counts->profile;
    const ModuleMap *map = &module->module->map;
    module->packs = ARENA_NEW(arena, PackCounts, map->packs.count);
    VEC_EACH (pack, map->packs)
        module->is_counted |= pack->span.size != 0;
    PlacedCuts cuts = {0};
    if (!place_cuts(arena, counts, module, &cuts))
        return false;
    Task task = {module, .keeps_regions = keeps_regions(profile) || has_return_sites(map), .cuts_end = cuts.items};
    for (; task.pack < map->packs.count; task.pack++) {
        const MapPack *pack = &map->packs.items[task.pack];
        task.cuts = task.cuts_end;
        if (cuts.count)
            task.cuts_end = cuts.items + VEC_COUNT_BELOW(cuts, cut_key(pack->first_region + pack->region_count, 0));
        if (task.cuts != task.cuts_end || has_counts(module->module, pack))
            VEC_PUSH(arena, *tasks, task);
    }
    return true;
}

static void note_skipped_stubs(Arena *kept, Task *task, const RegionGraph *graph, const Solver *solver, uint32_t thread)
{
    VEC_EACH (block, graph->blocks) {
        uint64_t runs = block->skips_stub ? solver_latest_count(solver, block->first + block->instructions - 1) : 0;
        if (runs)
            VEC_PUSH(kept, task->skips, (SkippedStub){block->target, runs, thread});
    }
}

static bool solve_region(Arena *kept, Task *task, const PackCounts *pack, size_t index, uint64_t first_counter)
{
    const ProfileModule *module = task->module->module;
    size_t id = module->map.packs.items[task->pack].first_region + index;
    size_t counter_count = pack->regions[index].counter_count;
    Arena scratch = {0};
    RegionCounts *region = NULL;
    Solver *solver = NULL;
    bool sound = true;
    VEC(Cut) cuts = {0};
    for (size_t i = 0; i < module->tallies.count; i++) {
        const Tally *tally = &module->tallies.items[i];
        const uint64_t *counters = tally->counters ? tally->counters + first_counter : NULL;
        const SolvedRegion *solved = counters ? NULL : solved_among(tally, id, id + 1);
        for (cuts.count = 0; task->cuts != task->cuts_end && task->cuts->key == cut_key(id, i); task->cuts++)
            VEC_PUSH(&scratch, cuts, task->cuts->cut);
        if (counters ? !cuts.count && counters_are_zero(counters, counter_count) : !solved)
            continue;
        if (!solver) {
            region = open_region(task->keeps_regions ? kept : &scratch, pack, index);
            solver = region ? solver_new(&scratch, &region->graph, counter_count) : NULL;
        }
        uint64_t executed = 0;
        if (!(sound = solver && (!solved || solved_get(solved, &region->graph, &region->flow, &executed))))
            break;
        if (counters) {
            executed = solver_add_thread(solver, counters, cuts.items, cuts.count, &region->flow);
            note_skipped_stubs(kept, task, &region->graph, solver, tally->thread);
        }
        region->executed += executed;
        task->executed[i] += executed;
    }
    if (!task->keeps_regions)
        pack->counts[index] = NULL;
    arena_free(&scratch);
    return sound;
}

static void solve_pack(void *tasks, size_t index, Arena *kept, Arena *scratch)
{
    Task *task = (Task *)tasks + index;
    const ProfileModule *module = task->module->module;
    const MapPack *packed = &module->map.packs.items[task->pack];
    PackCounts *pack = &task->module->packs[task->pack], passing = *pack;
    if (!task->keeps_regions)
        pack = &passing;
    task->executed = ARENA_NEW(kept, uint64_t, module->tallies.count);
    task->is_damaged = !open_pack(task->keeps_regions ? kept : scratch, &module->map, packed, pack);
    uint64_t first_counter = packed->first_counter;
    for (size_t i = 0; i < packed->region_count && !task->is_damaged; i++) {
        task->is_damaged = !solve_region(kept, task, pack, i, first_counter);
        first_counter += pack->regions[i].counter_count;
    }
    VEC_SORT(task->skips);
}

static void run_tasks(Counts *counts, const Tasks *tasks)
{
    size_t work = 0;
    VEC_EACH (task, *tasks) {
        const MapPack *pack = &task->module->module->map.packs.items[task->pack];
        work += pack->frame.size ? pack->frame.size : pack->span.size;
    }
    if (work >= WORTH_THREADS) {
        workers_run(&counts->workers, tasks->count, solve_pack, tasks->items);
        return;
    }
    for (size_t i = 0; i < tasks->count; i++) {
        Arena scratch = {0};
        solve_pack(tasks->items, i, &counts->workers.arenas[0], &scratch);
        arena_free(&scratch);
    }
}

/* Gives the number of instructions that this adds. */
static uint64_t credit_stub(Place stub, uint64_t runs)
{
    const GraphBlock *block = &stub.region->graph.blocks.items[stub.block];
    FlowCounts *flow = &stub.region->flow;
    flow->edges[stub.block][EDGE_ENTRY] += runs;
    flow->edges[stub.block][EDGE_BODY] += runs;
    flow->edges[stub.block][block->ending == END_JUMP ? EDGE_TAKEN : EDGE_LEAVE] += runs;
    for (uint32_t i = 0; i < block->instructions; i++)
        flow->instructions[block->first + i] += runs;
    stub.region->executed += runs * block->instructions;
    return runs * block->instructions;
}

static void add_executed(Counts *counts, ModuleCounts *module, uint32_t thread, uint64_t executed)
{
    module->executed += executed;
    counts->executed_by_thread[thread] += executed;
}

static bool finish_task(Arena *arena, Counts *counts, const Task *task)
{
    if (task->is_damaged)
        return false;
    const ProfileModule *module = task->module->module;
    for (size_t i = 0; i < module->tallies.count; i++)
        add_executed(counts, task->module, module->tallies.items[i].thread, task->executed[i]);
    Place stub = {0}, rest = {0}; /* a stub may start with a jump that switches modes */
    VEC_EACH (skip, task->skips) {
        bool is_new = skip == task->skips.items || skip->address != skip[-1].address;
        if (is_new && !find_instruction(arena, task->module, skip->address, &stub))
            return false;
        if (!stub.region)
            continue;
        add_executed(counts, task->module, skip->thread, credit_stub(stub, skip->runs));
        const GraphBlock *first = &stub.region->graph.blocks.items[stub.block];
        if (first->ending != END_JUMP)
            continue;
        if (is_new && !find_instruction(arena, task->module, first->target, &rest))
            return false;
        if (rest.region)
            add_executed(counts, task->module, skip->thread, credit_stub(rest, skip->runs));
    }
    return true;
}

static bool damaged(const ModuleCounts *module, Error *err)
{
    return profile_damaged(err, module->module->profile, "a function's flow graph is not valid");
}

bool counts_solve(Arena *arena, const Profile *profile, Counts *counts, Error *err)
{
    *counts = (Counts){.profile = profile, .lost = profile->lost};
    counts->executed_by_thread = ARENA_NEW(arena, uint64_t, profile->threads.count);
    VEC_RESERVE(arena, counts->modules, profile->modules.count);
    VEC_EACH (module, profile->modules)
        VEC_PUSH(arena, counts->modules, (ModuleCounts){.module = module});
    Tasks tasks = {0};
    VEC_EACH (module, counts->modules)
        if (!add_tasks(arena, counts, module, &tasks))
            return damaged(module, err);
    run_tasks(counts, &tasks);
    VEC_EACH (task, tasks)
        if (!finish_task(arena, counts, task))
            return damaged(task->module, err);
    if (keeps_regions(profile))
        credit_origins(arena, counts);
    return true;
}

void counts_free(Counts *counts)
{
    workers_free(&counts->workers);
}
