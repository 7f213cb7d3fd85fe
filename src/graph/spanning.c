/* spanning.c: Kruskal's algorithm. Costs are estimates, so a radix sort on their leading bits orders them well
 * enough, in linear time. */
#include "graph/spanning.h"

#include "graph/groups.h"

#include <string.h>

enum { DIGIT_BITS = 7, DIGITS = 2, KEY_SHIFT = 31 - DIGIT_BITS * DIGITS, BUCKETS = 1 << DIGIT_BITS };

static uint32_t digit_of(float cost, unsigned digit)
{
    uint32_t bits;
    memcpy(&bits, &cost, sizeof bits);
    return bits >> (KEY_SHIFT + digit * DIGIT_BITS) & (BUCKETS - 1);
}

static uint32_t *order_by_cost(Arena *scratch, const float *costs, size_t count)
{
    uint32_t *order = ARENA_NEW(scratch, uint32_t, count), *sorted = ARENA_NEW(scratch, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    for (unsigned digit = 0; digit < DIGITS; digit++) {
        uint32_t starts[BUCKETS + 1] = {0}, *unsorted = order;
        for (size_t i = 0; i < count; i++)
            starts[digit_of(costs[i], digit) + 1]++;
        for (size_t bucket = 1; bucket < BUCKETS; bucket++)
            starts[bucket] += starts[bucket - 1];
        for (size_t i = 0; i < count; i++)
            sorted[starts[digit_of(costs[order[i]], digit)]++] = order[i];
        order = sorted;
        sorted = unsorted;
    }
    return order;
}

void choose_counted_edges(Arena *scratch, EdgeList edges, const float *costs, uint32_t node_count)
{
    uint32_t *order = order_by_cost(scratch, costs, edges.count), *groups = groups_new(scratch, node_count);
    for (size_t i = edges.count; i--;) {
        Edge *edge = &edges.items[order[i]];
        uint32_t from = group_of(groups, edge->from), to = group_of(groups, edge->to);
        edge->counted = from == to;
        groups[from > to ? from : to] = from > to ? to : from;
    }
}
