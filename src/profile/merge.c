/* merge.c: solve each file as a report would, and add the counts to those of a group.
 *
 * A group is all the processes that ran one program in one rank. It becomes one process with one thread, so the output
 * grows with the code that ran and with the ranks, but not with the number of files. */
#include "profile/merge.h"
#include "base/sorted.h"
#include "profile/counts.h"
#include "profile/frame.h"
#include "profile/map_streams.h"
#include "profile/solved.h"

#include <xxhash.h>

typedef struct {
    ProfileProcess process; /* the first, with the count of all */
    uint32_t tid;
    uint64_t threads;
} Group;

typedef struct {
    uint64_t key; /* the module's index above the region's number */
    uint64_t *counts;
    size_t size;
} RegionSum;

typedef VEC(RegionSum) RegionSums;

/* The groups that have not been written yet. */
typedef struct {
    Arena arena;
    VEC(Group) groups;
    VEC(RegionSums) sums; /* for each group */
    Keys group_keys;
    Keys region_keys;
    VEC(size_t) region_places; /* for each of those keys, the index in its group's sums */
} Pending;

typedef struct {
    uint32_t module; /* its index in the Merger */
    uint64_t address, times;
} MissSum;

struct Merger {
    Arena *arena;
    ProfileWriter *writer;
    Pending pending;
    uint32_t pending_rank;
    uint32_t groups_written;
    VEC(CodeNumber) modules;
    Keys module_keys;
    uint32_t pool, fragment_count;
    VEC(MissSum) misses;
    Keys miss_keys;
    Results results;
    const char *tool, *tool_path; /* of the first file that has one */
    const char *processors;
    bool is_repeatable;
};

/* Where one file's parts go. */
typedef struct {
    Arena scratch;
    const Profile *profile;
    uint32_t *modules;       /* for each of its modules, the index in the Merger */
    uint32_t *thread_groups; /* for each of its threads, the index among the pending groups */
    VEC(uint32_t) groups;    /* those that it has threads in */
} Input;

Merger *merger_new(Arena *arena, ProfileWriter *writer)
{
    Merger *merger = ARENA_NEW(arena, Merger, 1);
    *merger = (Merger){.arena = arena,
                       .writer = writer,
                       .pool = NO_NUMBER,
                       .results.arena = arena,
                       .processors = "",
                       .is_repeatable = true};
    return merger;
}

static void write_sums(Merger *merger, uint32_t thread, RegionSums sums)
{
    VEC_SORT(sums);
    for (size_t i = 0; i < sums.count;) {
        Arena scratch = {0};
        Buffer rows = {.arena = &scratch};
        uint64_t module = sums.items[i].key >> 32;
        for (; i < sums.count && sums.items[i].key >> 32 == module; i++)
            solved_put(&rows, (uint32_t)sums.items[i].key, sums.items[i].counts, sums.items[i].size);
        writer_add_solved(merger->writer, merger->modules.items[module], thread,
                          frame_compress(&scratch, CONTENT_NUMBERS, &rows, 1));
        arena_free(&scratch);
    }
}

static void write_pending(Merger *merger)
{
    Pending *pending = &merger->pending;
    for (size_t i = 0; i < pending->groups.count; i++) {
        const Group *group = &pending->groups.items[i];
        uint32_t process = writer_add_process(merger->writer, &group->process);
        uint32_t thread = writer_add_thread(merger->writer, process, group->tid, (uint32_t)(group->threads - 1));
        write_sums(merger, thread, pending->sums.items[i]);
    }
    merger->groups_written += (uint32_t)pending->groups.count;
    arena_free(&pending->arena);
    *pending = (Pending){0};
}

static bool check_tool(Merger *merger, const Profile *profile, Error *err)
{
    const char *tool = profile_tool(profile), *path = profile->runs.items[0].path;
    if (tool && !merger->tool) {
        merger->tool = arena_printf(merger->arena, "%s", tool);
        merger->tool_path = arena_printf(merger->arena, "%s", path);
    }
    return !tool || is_same_tool(tool, merger->tool) ||
           fail(err, "%s: was made with '-t %s', but %s with '-t %s'; merge only profiles of one tool and its options",
                path, tool, merger->tool_path, merger->tool);
}

static void add_run(Merger *merger, const Profile *profile)
{
    const ProfileRun *run = &profile->runs.items[0];
    if (!strstr(merger->processors, run->processor))
        merger->processors =
            arena_printf(merger->arena, "%s%s%s", merger->processors, *merger->processors ? " + " : "", run->processor);
    merger->is_repeatable &= run->is_repeatable;
    VEC_EACH (native, profile->natives)
        writer_add_native(merger->writer, native->program, native->reason, (int64_t)native->times);
}

static XXH128_hash_t identify(Arena *scratch, const ProfileModule *module)
{
    if (!is_generated(&module->map))
        return XXH3_128bits(module->encoded.data, module->encoded.size);
    Buffer regions = {.arena = scratch};
    VEC_EACH (region, module->map.regions) {
        put_uleb(&regions, region->address);
        put_string(&regions, region->name);
        put_sized(&regions, region->graph);
    }
    return XXH3_128bits(regions.data, regions.size);
}

/* Fragments need no counters or events of their own here, so one pool holds them all. */
static CodeNumber write_module(Merger *merger, const ProfileModule *module)
{
    const ModuleMap *map = &module->map;
    if (!is_generated(map))
        return (CodeNumber){writer_add_module(merger->writer, module->encoded), 0};
    if (merger->pool == NO_NUMBER)
        merger->pool = writer_add_pool(merger->writer, map->tool, UINT32_MAX);
    writer_add_fragment(
        merger->writer,
        &(Fragment){.pool = merger->pool, .regions = map->regions.items, .region_count = map->regions.count});
    return (CodeNumber){merger->pool, merger->fragment_count++};
}

static void add_misses(Merger *merger, uint32_t id, const ProfileModule *module)
{
    VEC_EACH (miss, module->misses) {
        uint32_t at = key_number(merger->arena, &merger->miss_keys, KEY_OF(id, miss->address));
        if (at == merger->misses.count)
            VEC_PUSH(merger->arena, merger->misses, (MissSum){id, miss->address, 0});
        merger->misses.items[at].times += (uint64_t)miss->value;
    }
}

static void add_modules(Merger *merger, Input *input)
{
    input->modules = ARENA_NEW(&input->scratch, uint32_t, input->profile->modules.count);
    for (size_t i = 0; i < input->profile->modules.count; i++) {
        const ProfileModule *module = &input->profile->modules.items[i];
        XXH128_hash_t hash = identify(&input->scratch, module);
        input->modules[i] = key_number(merger->arena, &merger->module_keys, &hash, sizeof hash);
        if (input->modules[i] == merger->modules.count)
            VEC_PUSH(merger->arena, merger->modules, write_module(merger, module));
        add_misses(merger, input->modules[i], module);
    }
}

static uint32_t find_group(Pending *pending, Arena *scratch, const ProfileProcess *process)
{
    const char *key = arena_printf(scratch, "%u %s", process->rank, process->program);
    uint32_t id = key_number(&pending->arena, &pending->group_keys, key, strlen(key));
    if (id == pending->groups.count) {
        Group group = {.process = *process};
        group.process.count = 0;
        group.process.program = arena_printf(&pending->arena, "%s", process->program);
        group.process.command.data = arena_copy(&pending->arena, process->command.data, process->command.size);
        VEC_PUSH(&pending->arena, pending->groups, group);
        VEC_PUSH(&pending->arena, pending->sums, (RegionSums){0});
    }
    return id;
}

static void add_processes(Pending *pending, Input *input)
{
    const Profile *profile = input->profile;
    uint32_t *groups = ARENA_NEW(&input->scratch, uint32_t, profile->processes.count);
    const uint64_t *threads = profile_threads_by_process(&input->scratch, profile);
    for (size_t i = 0; i < profile->processes.count; i++) {
        groups[i] = find_group(pending, &input->scratch, &profile->processes.items[i]);
        pending->groups.items[groups[i]].process.count += profile->processes.items[i].count;
        pending->groups.items[groups[i]].threads += threads[i];
    }
    Keys seen = {0};
    input->thread_groups = ARENA_NEW(&input->scratch, uint32_t, profile->threads.count);
    for (size_t i = 0; i < profile->threads.count; i++) {
        uint32_t id = input->thread_groups[i] = groups[profile->threads.items[i].process];
        if (!pending->groups.items[id].tid)
            pending->groups.items[id].tid = profile->threads.items[i].tid;
        if (key_number(&input->scratch, &seen, KEY_OF(id)) == input->groups.count)
            VEC_PUSH(&input->scratch, input->groups, id);
    }
}

static void add_region(Pending *pending, uint32_t group, uint64_t key, const RegionCounts *region)
{
    RegionSums *sums = &pending->sums.items[group];
    uint32_t id = key_number(&pending->arena, &pending->region_keys, KEY_OF(group, key));
    if (id == pending->region_places.count) {
        size_t size = solved_size(&region->graph);
        VEC_PUSH(&pending->arena, pending->region_places, sums->count);
        VEC_PUSH(&pending->arena, *sums, (RegionSum){key, ARENA_NEW(&pending->arena, uint64_t, size), size});
    }
    solved_add_flow(sums->items[pending->region_places.items[id]].counts, &region->graph, &region->flow);
}

static void add_regions(Pending *pending, uint32_t group, uint64_t module_id, const ModuleCounts *module)
{
    for (size_t i = 0; i < module->module->map.packs.count; i++) {
        const MapPack *pack = &module->module->map.packs.items[i];
        RegionCounts **regions = module->packs[i].counts;
        for (size_t j = 0; regions && j < pack->region_count; j++)
            if (regions[j])
                add_region(pending, group, module_id << 32 | (pack->first_region + j), regions[j]);
    }
}

static bool add_counts(Merger *merger, const Input *input, uint32_t group, Error *err)
{
    Arena scratch = {0};
    Profile part = profile_part(&scratch, input->profile, input->thread_groups, group);
    part.keeps_regions = true;
    Counts counts;
    bool sound = counts_solve(&scratch, &part, &counts, err);
    for (size_t i = 0; sound && i < counts.modules.count; i++)
        add_regions(&merger->pending, group, input->modules[i], &counts.modules.items[i]);
    merger->writer->header->lost |= counts.lost;
    counts_free(&counts);
    arena_free(&scratch);
    return sound;
}

static bool add_results(Merger *merger, Input *input, const Results *results, Error *err)
{
    const Profile *profile = input->profile;
    uint32_t *modules = ARENA_NEW(&input->scratch, uint32_t, profile->modules.count);
    uint32_t *threads = ARENA_NEW(&input->scratch, uint32_t, profile->threads.count);
    for (size_t i = 0; i < profile->modules.count; i++)
        modules[i] = merger->modules.items[input->modules[i]].module;
    for (size_t i = 0; i < profile->threads.count; i++)
        threads[i] = merger->groups_written + input->thread_groups[i];
    Renumbering numbers = {modules, threads, profile->modules.count, profile->threads.count, false};
    return results_add(&merger->results, results, &numbers) ||
           fail(err, "%s: its tool's results do not fit those of the profiles before it; leave it out",
                profile->runs.items[0].path);
}

bool merger_add(Merger *merger, const Profile *profile, const Results *results, Error *err)
{
    if (!check_tool(merger, profile, err))
        return false;
    if (profile->runs.items[0].rank != merger->pending_rank)
        write_pending(merger);
    merger->pending_rank = profile->runs.items[0].rank;
    merger->writer->header->lost |= profile->lost;
    Input input = {.profile = profile};
    add_run(merger, profile);
    add_modules(merger, &input);
    add_processes(&merger->pending, &input);
    bool sound = add_results(merger, &input, results, err);
    VEC_EACH (group, input.groups)
        sound = sound && add_counts(merger, &input, *group, err);
    arena_free(&input.scratch);
    return sound;
}

void merger_finish(Merger *merger)
{
    write_pending(merger);
    VEC_EACH (miss, merger->misses)
        writer_add_miss(merger->writer, merger->modules.items[miss->module], miss->address, miss->times);
    writer_amend_run(merger->writer, merger->processors, merger->is_repeatable);
    if (!results_are_empty(&merger->results))
        writer_add_results(merger->writer, results_encode(merger->arena, &merger->results));
}
