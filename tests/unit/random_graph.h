/* random_graph.h: region graphs of every shape, with counters off a random spanning forest. */
#ifndef INLAY_TESTS_RANDOM_GRAPH_H
#define INLAY_TESTS_RANDOM_GRAPH_H

#include "graph/region_graph.h"
#include "unit.h"

static inline uint32_t root_of(const uint32_t *parents, uint32_t node)
{
    while (parents[node] != node)
        node = parents[node];
    return node;
}

/* Gives the number of counters. */
static inline uint32_t place_random_counters(RegionGraph *graph)
{
    EdgeList edges = graph_edges(&arena, graph);
    uint32_t *parents = ARENA_NEW(&arena, uint32_t, graph_node_count(graph)), counters = 0;
    for (uint32_t node = 0; node < graph_node_count(graph); node++)
        parents[node] = node;
    while (edges.count) {
        Edge *chosen = &edges.items[random_below(edges.count)], edge = *chosen;
        *chosen = edges.items[--edges.count];
        uint32_t from = root_of(parents, edge.from), to = root_of(parents, edge.to);
        if (from != to && !one_in(10)) {
            parents[from] = to;
            continue;
        }
        counters++;
        CHECK("an edge has an owner", graph->blocks.items && graph->cases.items);
        if (edge.kind == EDGE_CASE)
            graph->cases.items[edge.owner].counted = true;
        else
            graph->blocks.items[edge.owner].counted |= (uint8_t)(1 << edge.kind);
    }
    return counters;
}

static inline void add_random_block(RegionGraph *graph, uint64_t *address)
{
    GraphBlock block = {.address = *address + (one_in(5) ? random_below(300) : 0),
                        .first = (uint32_t)graph->lengths.count,
                        .instructions = 1 + random_below(one_in(20) ? 200 : 4),
                        .taken = NO_BLOCK,
                        .next = NO_BLOCK,
                        .ending = (uint8_t)random_below(graph->table_count ? END_DISPATCH + 1 : END_DISPATCH),
                        .is_entry = !graph->blocks.count || one_in(3)};
    *address = block.address;
    for (uint32_t i = 0; i < block.instructions; i++)
        *address += VEC_PUSH(&arena, graph->lengths, (uint8_t)(2 + random_below(14)));
    if (one_in(10))
        *address = block.address + 1; /* the next block overlaps this one */
    VEC_PUSH(&arena, graph->blocks, block);
}

static inline void link_random_block(RegionGraph *graph, uint32_t id)
{
    GraphBlock *block = &graph->blocks.items[id];
    Ending ending = block->ending;
    if ((ending == END_JUMP || ending == END_BRANCH) && !one_in(5))
        block->taken = random_below(graph->blocks.count);
    if (ending == END_JUMP || ending == END_BRANCH || ending == END_CALL)
        block->target = block->taken == NO_BLOCK ? random_below(UINT32_MAX) : graph->blocks.items[block->taken].address;
    uint32_t next = id + 1 + one_in(8);
    if ((ending == END_FALL || ending == END_BRANCH) && next < graph->blocks.count && !one_in(8))
        block->next = next;
    if (ending == END_DISPATCH)
        block->table = random_below(graph->table_count);
    block->skips_stub = (ending == END_CALL || ending == END_JUMP) && one_in(4);
}

/* No edge is counted yet. */
static inline RegionGraph random_graph(uint64_t address)
{
    RegionGraph graph = {.table_count = random_below(3)};
    VEC_RESERVE(&arena, graph.cases, 1);
    for (uint32_t left = 1 + random_below(one_in(10) ? 200 : 12); left; left--)
        add_random_block(&graph, &address);
    for (uint32_t id = 0; id < graph.blocks.count; id++)
        link_random_block(&graph, id);
    for (uint32_t table = 0; table < graph.table_count; table++) {
        for (uint32_t id = 0; id < graph.blocks.count; id++)
            if (one_in(3))
                VEC_PUSH(&arena, graph.cases, (GraphCase){graph.blocks.items[id].address, table, id, false});
        VEC_PUSH(&arena, graph.cases, (GraphCase){address + 10000, table, NO_BLOCK, false});
    }
    return graph;
}

#endif
