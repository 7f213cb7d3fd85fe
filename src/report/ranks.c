/* ranks.c: a report keeps only the sum of all threads' flow, so that of a rank or a thread is solved again, alone. */
#include "report/ranks.h"
#include "base/sorted.h"
#include "report/filter.h"
#include "report/views.h"

RankList list_ranks(Arena *arena, const Profile *profile)
{
    RankList ranks = {0};
    Keys seen = {0};
    VEC_EACH (process, profile->processes)
        if (process->rank != NO_RANK && key_number(arena, &seen, KEY_OF(process->rank)) == ranks.count)
            VEC_PUSH(arena, ranks, process->rank);
    VEC_SORT(ranks);
    return ranks;
}

uint32_t rank_of_thread(const Profile *profile, uint32_t thread)
{
    return thread == NO_THREAD ? NO_RANK : profile->processes.items[profile->threads.items[thread].process].rank;
}

/* A point, or one of a module's tallies. */
typedef struct {
    uint64_t part; /* its rank or its thread */
    size_t module, index;
} PartItem;

typedef VEC(PartItem) PartItems;

typedef uint32_t PartOfThread(const Profile *profile, uint32_t thread);

/* By part, and then by module. */
static PartItems list_items(Arena *arena, const Report *report, PartOfThread *part_of, const Metric *metric)
{
    const Profile *profile = &report->profile;
    PartItems items = {0};
    VEC_RESERVE(arena, items, 1);
    for (size_t i = 0; metric && i < metric->at_points.count; i++)
        VEC_PUSH(arena, items, (PartItem){part_of(profile, report->results.points.items[i].thread), 0, i});
    for (size_t module = 0; !metric && module < profile->modules.count; module++) {
        const ProfileModule *counted = &profile->modules.items[module];
        for (size_t i = 0; i < counted->tallies.count; i++)
            VEC_PUSH(arena, items, (PartItem){part_of(profile, counted->tallies.items[i].thread), module, i});
    }
    VEC_SORT(items);
    return items;
}

typedef struct {
    const Report *report;
    uint64_t *values; /* for each function */
    size_t function_count;
} PartValues;

static void add_value(const PartValues *part, FunctionId function, InlayCombination combination, uint64_t value)
{
    if (function < part->function_count)
        part->values[function] = combine_values(combination, part->values[function], value);
}

/* Some modules of a profile, with some of their tallies. */
typedef struct {
    Arena scratch;
    const Profile *whole;
    Profile profile;
    Keys modules;
    VEC(const ModuleMap *) maps; /* in the whole, for each of its own modules */
} Excerpt;

static uint32_t take_module(Excerpt *excerpt, size_t index)
{
    const ProfileModule *module = &excerpt->whole->modules.items[index];
    uint32_t id = key_number(&excerpt->scratch, &excerpt->modules, KEY_OF(index));
    if (id >= excerpt->maps.count) {
        VEC_PUSH(&excerpt->scratch, excerpt->maps, &module->map);
        VEC_PUSH(&excerpt->scratch, excerpt->profile.modules,
                 (ProfileModule){.map = module->map, .profile = module->profile});
    }
    return id;
}

static void take_tally(Excerpt *excerpt, const PartItem *item)
{
    const ProfileModule *module = &excerpt->whole->modules.items[item->module];
    FragmentOrigin origin = module->origin;
    if (origin.module_plus_one)
        origin.module_plus_one = take_module(excerpt, origin.module_plus_one - 1) + 1;
    uint32_t id = take_module(excerpt, item->module);
    ProfileModule *taken = &excerpt->profile.modules.items[id];
    taken->origin = origin;
    VEC_PUSH(&excerpt->scratch, taken->tallies, module->tallies.items[item->index]);
}

static bool add_flow(const PartValues *part, const PartItem *items, size_t count, Error *err)
{
    const Profile *whole = &part->report->profile;
    Excerpt excerpt = {.whole = whole, .profile.detail = whole->detail};
    excerpt.profile.threads = whole->threads;
    for (size_t i = 0; i < count; i++)
        take_tally(&excerpt, &items[i]);
    Counts counts;
    bool sound = counts_solve(&excerpt.scratch, &excerpt.profile, &counts, err);
    FunctionList functions = sound && count ? functions_that_ran(&excerpt.scratch, &counts) : (FunctionList){0};
    VEC_EACH (function, functions) {
        const ModuleMap *map = excerpt.maps.items[(const ProfileModule *)function->map - excerpt.profile.modules.items];
        add_value(part, function_of_region(part->report, map, function->counts->region), INLAY_SUM,
                  function->counts->executed);
    }
    counts_free(&counts);
    arena_free(&excerpt.scratch);
    return sound;
}

static void add_points(const PartValues *part, const PartItem *items, size_t count, const Metric *metric)
{
    for (size_t i = 0; i < count; i++)
        add_value(part, function_at(part->report, part->report->results.points.items[items[i].index].place),
                  metric->combination, metric->at_points.items[items[i].index]);
}

Spread *spread_over_ranks(Arena *arena, const Report *report, const RankList *ranks, const Metric *metric, Error *err)
{
    size_t functions = function_count(report);
    PartValues rank = {report, ARENA_NEW(arena, uint64_t, functions), functions};
    Spread *spreads = ARENA_NEW(arena, Spread, functions);
    PartItems items = list_items(arena, report, rank_of_thread, metric);
    VEC_EACH (number, *ranks) {
        size_t first = VEC_COUNT_BELOW(items, *number), count = VEC_COUNT_BELOW(items, *number + 1) - first;
        if (metric)
            add_points(&rank, items.items + first, count, metric);
        else if (!add_flow(&rank, items.items + first, count, err))
            return NULL;
        for (size_t i = 0; i < functions; i++) {
            Spread *spread = &spreads[i];
            uint64_t value = rank.values[i];
            spread->least = number == ranks->items || value < spread->least ? value : spread->least;
            spread->greatest = value > spread->greatest ? value : spread->greatest;
            spread->sum += value;
            rank.values[i] = 0;
        }
    }
    return spreads;
}

static uint32_t thread_itself(__attribute__((unused)) const Profile *profile, uint32_t thread)
{
    return thread;
}

const uint64_t *executed_within_filters(Arena *arena, const Report *report, Error *err)
{
    if (!has_filters(report->request))
        return report->counts.executed_by_thread;
    FunctionList chosen = functions_that_pass(arena, report);
    size_t functions = function_count(report);
    PartValues part = {report, ARENA_NEW(arena, uint64_t, functions), functions};
    PartItems items = list_items(arena, report, thread_itself, NULL);
    uint64_t *executed = ARENA_NEW(arena, uint64_t, report->profile.threads.count);
    for (size_t first = 0, end; first < items.count; first = end) {
        uint64_t thread = items.items[first].part;
        end = VEC_COUNT_BELOW(items, thread + 1);
        if (!add_flow(&part, items.items + first, end - first, err))
            return NULL;
        VEC_EACH (function, chosen) {
            uint64_t *value = &part.values[function_of_region(report, function->map, function->counts->region)];
            executed[thread] += *value;
            *value = 0;
        }
    }
    return executed;
}
