/* count.c: `inlay cc -t count`. Counters go on the edges outside a spanning tree, as they do in a binary.
 *
 * An edge that no slot sees has to be in the tree. The walk leaves no cycle of such edges, but for a few oddities. */
#include "graph/spanning.h"
#include "source/unit.h"

#define UNCOUNTABLE 1e30F

typedef struct {
    Unit *unit;
    UnitFunction *function;
    float *way_frequencies, *block_frequencies;
    uint32_t *first_returns, *next_returns; /* lists of the ways that enter each block, as indices plus 1 */
    uint32_t *case_ways;
} Placing;

static void index_ways(Placing *placing)
{
    Arena *arena = placing->unit->arena;
    const Control *control = &placing->function->control;
    placing->first_returns = ARENA_NEW(arena, uint32_t, control->blocks.count);
    placing->next_returns = ARENA_NEW(arena, uint32_t, control->ways.count);
    placing->case_ways = ARENA_NEW(arena, uint32_t, control->ways.count);
    for (uint32_t id = 0, cases = 0; id < control->ways.count; id++) {
        const ControlWay *way = &control->ways.items[id];
        if (way->kind == WAY_CASE)
            placing->case_ways[cases++] = id;
        if (way->kind != WAY_RETURN && way->kind != WAY_REENTRY)
            continue;
        placing->next_returns[id] = placing->first_returns[way->to];
        placing->first_returns[way->to] = id + 1;
    }
}

/* Gives the cost of counting in the slot, and puts the probe there if there is one. */
static float use_slot(const Placing *placing, uint32_t slot, float cost, const char *probe)
{
    if (probe && slot != NO_SLOT)
        add_probe(placing->unit->arena, &placing->function->control.slots.items[slot], probe);
    return slot == NO_SLOT ? UNCOUNTABLE : cost;
}

static float use_way(const Placing *placing, uint32_t way, float price, const char *probe)
{
    return use_slot(placing, placing->function->control.ways.items[way].slot, price * placing->way_frequencies[way],
                    probe);
}

/* Calls are counted as such, so that they are right even if a thread is cut off within the function. That is unlikely
 * in one that runs straight through, and those are the functions that are called most. */
static bool counts_calls(const Placing *placing)
{
    const SourceFunction *source = placing->function->source;
    return !source->is_static || !runs_through(&placing->unit->returns, source->body);
}

static float use_edge(const Placing *placing, const Edge *edge, const char *probe)
{
    const float branch_price = 1.1F, case_price = 1.3F; /* they may need a jump as well */
    const Control *control = &placing->function->control;
    if (edge->kind == EDGE_CASE)
        return use_way(placing, placing->case_ways[edge->owner], case_price, probe);
    const ControlBlock *block = &control->blocks.items[edge->owner];
    Ending ending = placing->function->graph.blocks.items[edge->owner].ending;
    if (edge->kind == EDGE_BODY)
        return use_slot(placing, block->slot,
                        !edge->owner && counts_calls(placing) ? 0 : placing->block_frequencies[edge->owner], probe);
    if (edge->kind == EDGE_LEAVE && ending == END_DISPATCH)
        return 0; /* a switch never takes this edge, so its counter needs no probe */
    if (edge->kind == EDGE_ENTRY && edge->owner) {
        float cost = 0;
        for (uint32_t way = placing->first_returns[edge->owner]; way; way = placing->next_returns[way - 1])
            cost += use_way(placing, way - 1, 1, probe);
        return cost < UNCOUNTABLE ? cost : UNCOUNTABLE;
    }
    for (uint32_t way = block->first_way; way < block->first_way + block->way_count; way++)
        if ((edge->kind == EDGE_TAKEN && control->ways.items[way].kind == WAY_TRUE) ||
            (edge->kind == EDGE_NEXT && control->ways.items[way].kind == WAY_FALSE))
            return use_way(placing, way, branch_price, probe);
    return UNCOUNTABLE;
}

const char *count_flow(Unit *unit, UnitFunction *function)
{
    Arena *arena = unit->arena;
    RegionGraph *graph = &function->graph;
    *graph = control_graph(arena, &function->control, function->address);
    Placing placing = {.unit = unit, .function = function};
    placing.way_frequencies = estimate_ways(arena, &function->control, &placing.block_frequencies);
    index_ways(&placing);
    EdgeList edges = graph_edges(arena, graph);
    float *costs = ARENA_NEW(arena, float, edges.count);
    for (size_t i = 0; i < edges.count; i++)
        costs[i] = use_edge(&placing, &edges.items[i], NULL);
    choose_counted_edges(arena, edges, costs, graph_node_count(graph));
    for (size_t i = 0; i < edges.count; i++) {
        const Edge *edge = &edges.items[i];
        if (!edge->counted)
            continue;
        if (costs[i] == UNCOUNTABLE)
            return "its flow passes through places that can hold no counter";
        const char *index = arena_printf(arena, "%u", unit->counter_count + function->counter_count++);
        use_edge(&placing, edge, count_probe(unit, NULL, index));
        if (edge->kind == EDGE_CASE)
            graph->cases.items[edge->owner].counted = true;
        else
            graph->blocks.items[edge->owner].counted |= (uint8_t)(1 << edge->kind);
    }
    put_code(&function->declarations, "%s", counters_declaration(unit, function->has_counting_callers));
    put_code(&function->region_declarations, "inlay_word *__inlay_own = __inlay_find();");
    return NULL;
}

const SourceTool source_count = {
    .definition = {.name = "count", .summary = "exact counts of functions, lines and branches"},
    .instrument = count_flow,
    .finish = define_counters,
};
