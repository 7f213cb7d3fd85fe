/* ranks.c: a report keeps only the sum of all threads' flow, so each rank's is solved again, one rank at a time. */
#include "report/ranks.h"
#include "base/sorted.h"
#include "report/names.h"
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
    uint64_t rank;
    size_t module, index;
} RankItem;

typedef VEC(RankItem) RankItems;

/* By rank, and then by module. */
static RankItems list_items(Arena *arena, const Report *report, const Metric *metric)
{
    const Profile *profile = &report->profile;
    RankItems items = {0};
    VEC_RESERVE(arena, items, 1);
    for (size_t i = 0; metric && i < metric->at_points.count; i++)
        VEC_PUSH(arena, items, (RankItem){rank_of_thread(profile, report->results.points.items[i].thread), 0, i});
    for (size_t module = 0; !metric && module < profile->modules.count; module++) {
        const ProfileModule *counted = &profile->modules.items[module];
        for (size_t i = 0; i < counted->tallies.count; i++)
            VEC_PUSH(arena, items, (RankItem){rank_of_thread(profile, counted->tallies.items[i].thread), module, i});
    }
    VEC_SORT(items);
    return items;
}

typedef struct {
    const Report *report;
    uint64_t *values; /* for each function */
    size_t function_count;
} RankValues;

static void add_value(const RankValues *rank, FunctionId function, InlayCombination combination, uint64_t value)
{
    if (function < rank->function_count)
        rank->values[function] = combine_values(combination, rank->values[function], value);
}

static bool add_flow(const RankValues *rank, const RankItem *items, size_t count, Error *err)
{
    const Profile *whole = &rank->report->profile;
    Arena scratch = {0};
    Profile part = {.detail = whole->detail};
    part.threads = whole->threads;
    VEC(const ModuleMap *) maps = {0}; /* in the whole, for each module of the part */
    for (size_t i = 0; i < count; i++) {
        const ProfileModule *module = &whole->modules.items[items[i].module];
        if (!maps.count || VEC_LAST(maps) != &module->map) {
            VEC_PUSH(&scratch, maps, &module->map);
            VEC_PUSH(&scratch, part.modules, (ProfileModule){.map = module->map, .profile = module->profile});
        }
        VEC_PUSH(&scratch, VEC_LAST(part.modules).tallies, module->tallies.items[items[i].index]);
    }
    Counts counts;
    bool sound = counts_solve(&scratch, &part, &counts, err);
    FunctionList functions = sound && maps.count ? functions_that_ran(&scratch, &counts) : (FunctionList){0};
    VEC_EACH (function, functions) {
        const ModuleMap *map = maps.items[(const ProfileModule *)function->map - part.modules.items];
        add_value(rank, function_of_region(rank->report, map, function->counts->region), INLAY_SUM,
                  function->counts->executed);
    }
    counts_free(&counts);
    arena_free(&scratch);
    return sound;
}

static void add_points(const RankValues *rank, const RankItem *items, size_t count, const Metric *metric)
{
    for (size_t i = 0; i < count; i++)
        add_value(rank, function_at(rank->report, rank->report->results.points.items[items[i].index].place),
                  metric->combination, metric->at_points.items[items[i].index]);
}

Spread *spread_over_ranks(Arena *arena, const Report *report, const RankList *ranks, const Metric *metric, Error *err)
{
    size_t functions = function_count(report);
    RankValues rank = {report, ARENA_NEW(arena, uint64_t, functions), functions};
    Spread *spreads = ARENA_NEW(arena, Spread, functions);
    RankItems items = list_items(arena, report, metric);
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
