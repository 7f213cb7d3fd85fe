/* solve_test.c: walk random graphs, count everything, and give the solver only the counters. */
#include "graph/solve.h"
#include "random_graph.h"

typedef struct {
    RegionGraph graph;
    EdgeList edges;
    FlowCounts truth;
    uint64_t *flows; /* of the current thread, for each edge */
    VEC(Cut) cuts;
    uint64_t executed;
} Walk;

static const Edge *take_edge_from(Walk *walk, uint32_t node)
{
    const Edge *chosen = NULL;
    uint32_t seen = 0;
    VEC_EACH (edge, walk->edges)
        if (edge->from == node && one_in(++seen))
            chosen = edge;
    CHECK("every node has a way on", chosen);
    walk->flows[chosen - walk->edges.items]++;
    ++*(chosen->kind == EDGE_CASE ? &walk->truth.cases[chosen->owner]
                                  : &walk->truth.edges[chosen->owner][chosen->kind]);
    return chosen;
}

/* The counter of a block's body stands just before this instruction, after any cut there. */
static uint32_t counter_position(const GraphBlock *block)
{
    return (uint32_t)(block->address % block->instructions);
}

static void add_cut(Walk *walk, uint32_t id, uint32_t position, int64_t departures)
{
    const GraphBlock *block = &walk->graph.blocks.items[id];
    VEC_PUSH(&arena, walk->cuts, (Cut){id, block->first + position, departures, position <= counter_position(block)});
}

/* False if the thread was taken out of the block. */
static bool run_block(Walk *walk, uint32_t id, uint32_t position)
{
    const GraphBlock *block = &walk->graph.blocks.items[id];
    for (; position < block->instructions; position++) {
        if (one_in(60)) {
            add_cut(walk, id, position, 1);
            return false;
        }
        if (position == counter_position(block))
            take_edge_from(walk, node_before(id));
        walk->truth.instructions[block->first + position]++;
        walk->executed++;
    }
    return true;
}

static void visit(Walk *walk)
{
    CHECK("a graph has blocks", walk->graph.blocks.items);
    uint32_t id = random_below(walk->graph.blocks.count), position = 0;
    if (one_in(4)) {
        position = random_below(walk->graph.blocks.items[id].instructions);
        add_cut(walk, id, position, -1);
    } else {
        id = take_edge_from(walk, NODE_OUTSIDE)->owner;
    }
    for (; run_block(walk, id, position); position = 0) {
        const Edge *edge = take_edge_from(walk, node_after(id));
        if (edge->kind == EDGE_DISPATCH)
            edge = take_edge_from(walk, edge->to);
        if (edge->to == NODE_OUTSIDE)
            return;
        id = (edge->to - 1) / 2;
    }
}

static void check_thread(const char *row, Walk *walk, Solver *solver, FlowCounts *sum)
{
    walk->flows = ARENA_NEW(&arena, uint64_t, walk->edges.count);
    walk->cuts.count = walk->executed = 0;
    for (uint32_t visits = random_below(20); visits; visits--)
        visit(walk);
    size_t count = 0;
    for (size_t id = 0; id < walk->edges.count; id++)
        if (walk->edges.items[id].counted)
            walk->flows[count++] = walk->flows[id];
    CHECK(row, solver_add_thread(solver, walk->flows, walk->cuts.items, walk->cuts.count, sum) == walk->executed);
}

static void test_random_walks(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 500; seed++) {
        const char *row = seed_random(seed);
        Walk walk = {.graph = random_graph(0x1000)};
        const RegionGraph *graph = &walk.graph;
        Solver *solver = solver_new(&arena, graph, place_random_counters(&walk.graph));
        CHECK(row, solver);
        walk.edges = graph_edges(&arena, graph);
        walk.truth = flow_counts_new(&arena, graph);
        FlowCounts sum = flow_counts_new(&arena, graph);
        for (int thread = 0; thread < 3; thread++)
            check_thread(row, &walk, solver, &sum);
        CHECK(row, !memcmp(sum.edges, walk.truth.edges, graph->blocks.count * sizeof *sum.edges));
        CHECK(row, !memcmp(sum.cases, walk.truth.cases, graph->cases.count * sizeof *sum.cases));
        CHECK(row, !memcmp(sum.instructions, walk.truth.instructions, graph->lengths.count * sizeof(uint64_t)));
        arena_free(&arena);
    }
}

/* A branch that leaves the region or goes on to a return; one instruction each. */
static RegionGraph branch_graph(uint8_t first_counted, uint8_t second_counted)
{
    RegionGraph graph = {0};
    VEC_PUSH(&arena, graph.blocks,
             (GraphBlock){.instructions = 1,
                          .taken = NO_BLOCK,
                          .next = 1,
                          .ending = END_BRANCH,
                          .counted = first_counted,
                          .is_entry = true});
    VEC_PUSH(&arena, graph.blocks,
             (GraphBlock){.address = 1, .first = 1, .instructions = 1, .ending = END_LEAVE, .counted = second_counted});
    VEC_PUSH(&arena, graph.lengths, 1);
    VEC_PUSH(&arena, graph.lengths, 1);
    return graph;
}

static void test_negative_counts_do_not_reach_other_threads(void **state)
{
    (void)state;
    RegionGraph graph = branch_graph(1 << EDGE_ENTRY | 1 << EDGE_TAKEN, 0);
    Solver *solver = solver_new(&arena, &graph, 2);
    FlowCounts sum = flow_counts_new(&arena, &graph);
    assert_int_equal(solver_add_thread(solver, (uint64_t[]){10, 3}, NULL, 0, &sum), 17);
    assert_int_equal(solver_add_thread(solver, (uint64_t[]){4, 5}, NULL, 0, &sum), 4);
    assert_int_equal(solver_latest_count(solver, 1), 0);
    assert_int_equal(sum.instructions[0], 14);
    assert_int_equal(sum.instructions[1], 7);
    assert_int_equal(sum.edges[0][EDGE_NEXT], 7);
}

static void test_graphs_that_cannot_be_solved(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        uint8_t first, second, counters;
        bool solvable;
    } cases[] = {
        {"a tree", 1 << EDGE_TAKEN, 1 << EDGE_BODY, 2, true},
        {"too few counters", 1 << EDGE_TAKEN, 1 << EDGE_BODY, 1, false},
        {"too many counters", 1 << EDGE_TAKEN, 1 << EDGE_BODY, 3, false},
        {"an uncounted cycle", 1 << EDGE_NEXT, 1 << EDGE_BODY, 2, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        RegionGraph graph = branch_graph(cases[i].first, cases[i].second);
        CHECK(cases[i].name, (solver_new(&arena, &graph, cases[i].counters) != NULL) == cases[i].solvable);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_walks),
        cmocka_unit_test(test_negative_counts_do_not_reach_other_threads),
        cmocka_unit_test(test_graphs_that_cannot_be_solved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
