/* control.c: a function's control flow in the forms that src/graph works on. */
#include "source/control.h"
#include "graph/estimate.h"

static void add_exit(Arena *arena, RegionGraph *graph, const ControlWay *way)
{
    GraphBlock *block = &graph->blocks.items[way->from], *end = &graph->blocks.items[way->to];
    if (way->kind == WAY_RETURN || way->kind == WAY_REENTRY) {
        end->is_entry = true;
    } else if (way->kind == WAY_CASE) {
        if (block->ending != END_DISPATCH)
            block->table = graph->table_count++;
        block->ending = END_DISPATCH;
        VEC_PUSH(arena, graph->cases, (GraphCase){end->address, block->table, way->to, false});
    } else if (way->kind == WAY_FALSE || (way->kind == WAY_ON && end == block + 1)) {
        block->ending = way->kind == WAY_ON ? END_FALL : END_BRANCH;
        block->next = way->to;
    } else {
        block->ending = way->kind == WAY_ON ? END_JUMP : END_BRANCH;
        block->taken = way->to;
        block->target = end->address;
    }
}

RegionGraph control_graph(Arena *arena, const Control *control, uint64_t address)
{
    RegionGraph graph = {0};
    VEC_RESERVE(arena, graph.blocks, control->blocks.count);
    VEC_EACH (block, control->blocks)
        VEC_PUSH(arena, graph.blocks,
                 (GraphBlock){.address = address + block->first_step,
                              .first = block->first_step,
                              .instructions = block->step_count,
                              .taken = NO_BLOCK,
                              .next = NO_BLOCK,
                              .ending = END_LEAVE,
                              .is_entry = block == control->blocks.items});
    for (size_t i = 0; i < control->steps.count; i++)
        VEC_PUSH(arena, graph.lengths, 1);
    VEC_EACH (way, control->ways)
        add_exit(arena, &graph, way);
    return graph;
}

/* Whether all that can follow the block is a call that never returns. */
static bool is_doomed(const Control *control, const ControlBlock *block)
{
    enum { FARTHEST = 4 };
    for (int i = 0; i < FARTHEST && block->way_count == 1; i++)
        block = &control->blocks.items[control->ways.items[block->first_way].to];
    return block->ends_badly;
}

float *estimate_ways(Arena *arena, const Control *control, float **block_frequencies)
{
    const float odds_of_doom = 0.01F;
    NodeEstimate *nodes = ARENA_NEW(arena, NodeEstimate, control->blocks.count);
    Arc *arcs = ARENA_NEW(arena, Arc, control->ways.count);
    for (size_t i = 0; i < control->ways.count; i++) {
        const ControlWay *way = &control->ways.items[i];
        arcs[i] = (Arc){way->from, way->to, way->odds, 0};
        if (is_doomed(control, &control->blocks.items[way->to]))
            arcs[i].odds *= odds_of_doom;
    }
    nodes->frequency = 1;
    estimate_frequencies(arena, nodes, (uint32_t)control->blocks.count, arcs, control->ways.count);
    float *frequencies = ARENA_NEW(arena, float, control->ways.count);
    *block_frequencies = ARENA_NEW(arena, float, control->blocks.count);
    for (size_t i = 0; i < control->ways.count; i++)
        frequencies[i] = arcs[i].frequency;
    for (size_t i = 0; i < control->blocks.count; i++)
        (*block_frequencies)[i] = nodes[i].frequency;
    return frequencies;
}
