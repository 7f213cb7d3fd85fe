/* results_tree.c: figures over the tree of contexts, in linear time and without recursion, however deep it is. */
#include "graph/forest.h"
#include "profile/results.h"

uint64_t *results_inclusive(Arena *arena, const Results *results, const Metric *metric)
{
    uint64_t *inclusive = ARENA_NEW(arena, uint64_t, results->contexts.count);
    for (size_t i = results->contexts.count; i--;) {
        inclusive[i] = combine_values(metric->combination, inclusive[i], value_of(&metric->in_contexts, i));
        uint32_t caller = results->contexts.items[i].caller;
        if (caller != NO_CONTEXT)
            inclusive[caller] = combine_values(metric->combination, inclusive[caller], inclusive[i]);
    }
    return inclusive;
}

bool *results_outermost(Arena *arena, const Results *results, const uint32_t *groups, size_t group_count)
{
    Arena scratch = {0};
    bool *is_outermost = ARENA_NEW(arena, bool, results->contexts.count);
    uint32_t *callers = ARENA_NEW(&scratch, uint32_t, results->contexts.count);
    for (size_t i = 0; i < results->contexts.count; i++)
        callers[i] = results->contexts.items[i].caller;
    ForestWalk walk = forest_walk(&scratch, callers, results->contexts.count);
    uint32_t *covered_until = ARENA_NEW(&scratch, uint32_t, group_count);
    for (uint32_t at = 0; at < results->contexts.count; at++) {
        uint32_t context = walk.order[at];
        is_outermost[context] = at >= covered_until[groups[context]];
        if (is_outermost[context])
            covered_until[groups[context]] = at + walk.sizes[context];
    }
    arena_free(&scratch);
    return is_outermost;
}

uint64_t *results_inclusive_by_group(Arena *arena, const Results *results, const Metric *metric, const bool *is_marked,
                                     const uint32_t *groups, size_t group_count)
{
    Arena scratch = {0};
    const uint64_t *inclusive = results_inclusive(&scratch, results, metric);
    uint64_t *sums = ARENA_NEW(arena, uint64_t, group_count);
    for (size_t i = 0; i < results->contexts.count; i++)
        if (is_marked[i])
            sums[groups[i]] = combine_values(metric->combination, sums[groups[i]], inclusive[i]);
    arena_free(&scratch);
    return sums;
}
