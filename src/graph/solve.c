/* solve.c: peel the leaves off the forest of uncounted edges.
 *
 * At a leaf, only one edge is unknown, so it carries whatever balances the node. Removing it makes new leaves. The
 * order depends on the graph alone and is found once. The outside is never peeled: it need not balance, as a thread
 * may still be in the region. Flows are signed numbers, kept in unsigned ones so that damaged counters just wrap. */
#include "graph/solve.h"

#include <string.h>

typedef struct {
    uint32_t leaf, edge;
} PeelStep;

struct Solver {
    const RegionGraph *graph;
    EdgeList edges;
    PeelStep *steps;
    size_t step_count;
    uint64_t *surplus; /* for each node, known flow in less known flow out */
    uint64_t *flows;   /* for each edge */
    uint64_t *runs;    /* for each instruction */
};

FlowCounts flow_counts_new(Arena *arena, const RegionGraph *graph)
{
    return (FlowCounts){.edges = arena_alloc(arena, graph->blocks.count, EDGE_CASE * sizeof(uint64_t)),
                        .cases = ARENA_NEW(arena, uint64_t, graph->cases.count),
                        .instructions = ARENA_NEW(arena, uint64_t, graph->lengths.count)};
}

/* A node's unknown edges. When one is left, the exclusive-or of their indices is its index. */
typedef struct {
    uint32_t count, mixed_ids;
} Unknowns;

/* Gives the number of uncounted edges. Those on a cycle get no step. */
static size_t plan_steps(Arena *arena, Solver *solver)
{
    uint32_t node_count = graph_node_count(solver->graph);
    Unknowns *unknowns = ARENA_NEW(arena, Unknowns, node_count);
    size_t uncounted = 0;
    for (uint32_t id = 0; id < solver->edges.count; id++) {
        const Edge *edge = &solver->edges.items[id];
        if (edge->counted)
            continue;
        uncounted++;
        unknowns[edge->from].count++;
        unknowns[edge->from].mixed_ids ^= id;
        unknowns[edge->to].count++;
        unknowns[edge->to].mixed_ids ^= id;
    }
    solver->steps = ARENA_NEW(arena, PeelStep, uncounted);
    for (uint32_t start = 0; start < node_count; start++) {
        for (uint32_t node = start; node != NODE_OUTSIDE && unknowns[node].count == 1;) {
            uint32_t id = unknowns[node].mixed_ids;
            solver->steps[solver->step_count++] = (PeelStep){node, id};
            unknowns[node].count = 0;
            node ^= solver->edges.items[id].from ^ solver->edges.items[id].to;
            unknowns[node].count--;
            unknowns[node].mixed_ids ^= id;
        }
    }
    return uncounted;
}

Solver *solver_new(Arena *arena, const RegionGraph *graph, size_t counter_count)
{
    Solver *solver = ARENA_NEW(arena, Solver, 1);
    solver->graph = graph;
    solver->edges = graph_edges(arena, graph);
    size_t uncounted = plan_steps(arena, solver);
    if (solver->step_count != uncounted || solver->edges.count - uncounted != counter_count)
        return NULL;
    solver->surplus = ARENA_NEW(arena, uint64_t, graph_node_count(graph));
    solver->flows = ARENA_NEW(arena, uint64_t, solver->edges.count);
    solver->runs = ARENA_NEW(arena, uint64_t, graph->lengths.count);
    return solver;
}

static void set_flow(Solver *solver, uint32_t id, uint64_t flow)
{
    solver->flows[id] = flow;
    solver->surplus[solver->edges.items[id].from] -= flow;
    solver->surplus[solver->edges.items[id].to] += flow;
}

/* Leaves in `runs` how each instruction's count differs from the one before it, or from the body's for the first. */
static void apply_cut(Solver *solver, const Cut *cut)
{
    uint64_t departures = (uint64_t)cut->departures;
    solver->surplus[cut->is_before_body ? node_before(cut->block) : node_after(cut->block)] -= departures;
    solver->runs[cut->instruction] -= departures;
    if (cut->is_before_body)
        solver->runs[solver->graph->blocks.items[cut->block].first] += departures;
}

static uint64_t clamped(uint64_t flow)
{
    return flow > INT64_MAX ? 0 : flow;
}

static uint64_t add_instructions(Solver *solver, const GraphBlock *block, uint64_t body, FlowCounts *sum)
{
    uint64_t flow = body, executed = 0;
    for (uint32_t i = block->first; i < block->first + block->instructions; i++) {
        flow += solver->runs[i];
        solver->runs[i] = clamped(flow);
        sum->instructions[i] += solver->runs[i];
        executed += solver->runs[i];
    }
    return executed;
}

uint64_t solver_add_thread(Solver *solver, const uint64_t *counters, const Cut *cuts, size_t cut_count, FlowCounts *sum)
{
    const RegionGraph *graph = solver->graph;
    const Edge *edges = solver->edges.items;
    memset(solver->surplus, 0, graph_node_count(graph) * sizeof *solver->surplus);
    memset(solver->runs, 0, graph->lengths.count * sizeof *solver->runs);

    for (size_t i = 0; i < cut_count; i++)
        apply_cut(solver, &cuts[i]);
    for (uint32_t id = 0; id < solver->edges.count; id++)
        if (edges[id].counted)
            set_flow(solver, id, *counters++);
    for (const PeelStep *step = solver->steps; step < solver->steps + solver->step_count; step++) {
        uint64_t surplus = solver->surplus[step->leaf];
        set_flow(solver, step->edge, edges[step->edge].from == step->leaf ? surplus : -surplus);
    }

    uint64_t executed = 0;
    for (uint32_t id = 0; id < solver->edges.count; id++) {
        const Edge *edge = &edges[id];
        uint64_t *total = edge->kind == EDGE_CASE ? &sum->cases[edge->owner] : &sum->edges[edge->owner][edge->kind];
        *total += clamped(solver->flows[id]);
        if (edge->kind == EDGE_BODY)
            executed += add_instructions(solver, &graph->blocks.items[edge->owner], solver->flows[id], sum);
    }
    return executed;
}

uint64_t solver_latest_count(const Solver *solver, uint32_t instruction)
{
    return solver->runs[instruction];
}
