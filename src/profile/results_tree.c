/* results_tree.c: figures over the tree of contexts, in linear time and without recursion, however deep it is. */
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

/* For each context, how many are in its subtree. */
static uint32_t *subtree_sizes(Arena *arena, const Results *results)
{
    uint32_t *sizes = ARENA_NEW(arena, uint32_t, results->contexts.count);
    for (size_t i = results->contexts.count; i--;) {
        sizes[i]++;
        if (results->contexts.items[i].caller != NO_CONTEXT)
            sizes[results->contexts.items[i].caller] += sizes[i];
    }
    return sizes;
}

/* The contexts in an order in which each is followed by the rest of its subtree. */
static uint32_t *preorder(Arena *arena, const Results *results, const uint32_t *sizes)
{
    uint32_t *order = ARENA_NEW(arena, uint32_t, results->contexts.count);
    uint32_t *next_below = ARENA_NEW(arena, uint32_t, results->contexts.count), next_root = 0;
    for (uint32_t i = 0; i < results->contexts.count; i++) {
        uint32_t caller = results->contexts.items[i].caller;
        uint32_t *next = caller == NO_CONTEXT ? &next_root : &next_below[caller];
        order[*next] = i;
        next_below[i] = *next + 1;
        *next += sizes[i];
    }
    return order;
}

bool *results_outermost(Arena *arena, const Results *results, const uint32_t *groups, size_t group_count)
{
    Arena scratch = {0};
    bool *is_outermost = ARENA_NEW(arena, bool, results->contexts.count);
    const uint32_t *sizes = subtree_sizes(&scratch, results), *order = preorder(&scratch, results, sizes);
    uint32_t *covered_until = ARENA_NEW(&scratch, uint32_t, group_count);
    for (uint32_t at = 0; at < results->contexts.count; at++) {
        uint32_t context = order[at];
        is_outermost[context] = at >= covered_until[groups[context]];
        if (is_outermost[context])
            covered_until[groups[context]] = at + sizes[context];
    }
    arena_free(&scratch);
    return is_outermost;
}
