/* Loops, against their definition. */
#include "graph/loops.h"
#include "unit.h"

enum { MOST_NODES = 40, NO_NODE = MOST_NODES };

typedef uint64_t NodeSet;

static bool has(NodeSet set, uint32_t node)
{
    return set >> node & 1;
}

static NodeSet only(uint32_t node)
{
    return UINT64_C(1) << node;
}

static void add_link(Digraph *graph, uint32_t from, uint32_t to)
{
    VEC_PUSH(&arena, graph->links, (Link){from, to});
}

/* What paths lead to from `start`, or lead from to `start`, without passing `avoided`. */
static NodeSet spread(const Digraph *graph, NodeSet start, uint32_t avoided, bool forward)
{
    NodeSet reached = start & ~only(avoided);
    for (NodeSet before = 0; before != reached;) {
        before = reached;
        VEC_EACH (each, graph->links)
            if (has(reached, forward ? each->from : each->to))
                reached |= only(forward ? each->to : each->from) & ~only(avoided);
    }
    return reached;
}

static NodeSet dominated_by(const Digraph *graph, uint32_t node)
{
    return (only(graph->node_count) - 1) & ~spread(graph, only(0), node, true);
}

/* Empty if the node heads no loop. */
static NodeSet natural_loop(const Digraph *graph, uint32_t head)
{
    NodeSet latches = 0, dominated = dominated_by(graph, head);
    VEC_EACH (each, graph->links)
        if (each->to == head && has(dominated, each->from))
            latches |= only(each->from);
    return latches && head < graph->block_count ? spread(graph, latches, head, false) | only(head) : 0;
}

/* Node 0 reaches every node. Short links make nests, and long ones irreducible flow. */
static Digraph random_digraph(void)
{
    uint32_t count = 1 + random_below(MOST_NODES), reach = one_in(2) ? 3 : count;
    Digraph graph = {.node_count = count, .block_count = count - random_below(count < 3 ? 1 : 3)};
    for (uint32_t node = 1; node < count; node++)
        add_link(&graph, node - 1 - random_below(node < reach ? node : reach), node);
    for (uint32_t left = random_below(count + 1); left; left--) {
        uint32_t from = random_below(count);
        add_link(&graph, from, (from + count - random_below(reach) % count + (one_in(4) ? 2 : 0)) % count);
    }
    for (size_t i = graph.links.count; i > 1; i--) {
        Link *other = &graph.links.items[random_below(i)], last = graph.links.items[i - 1];
        graph.links.items[i - 1] = *other;
        *other = last;
    }
    return graph;
}

static void check_loop(const char *row, const Digraph *graph, const LoopForest *forest, uint32_t id,
                       const NodeSet *expected)
{
    const Loop *loop = &forest->loops[id];
    uint32_t depth = 0;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        CHECK(row, loop_contains(forest, id, node) == has(expected[loop->head], node));
        depth += has(expected[node], loop->head);
    }
    CHECK(row, loop->depth == depth);
    CHECK(row, depth == 1 ? loop->parent == NO_LOOP
                          : loop->parent < id && forest->loops[loop->parent].depth == depth - 1 &&
                                loop_contains(forest, loop->parent, loop->head));
}

static void test_loops_match_the_definition(void **state)
{
    (void)state;
    uint32_t deepest = 0;
    for (unsigned seed = 0; seed < 1000; seed++) {
        const char *row = seed_random(seed);
        Digraph graph = random_digraph();
        LoopForest forest = find_loops(&arena, &graph);
        NodeSet expected[MOST_NODES] = {0};
        uint32_t count = 0;
        for (uint32_t node = 0; node < graph.node_count; node++)
            count += (expected[node] = natural_loop(&graph, node)) != 0;
        CHECK(row, forest.count == count);
        for (uint32_t id = 0; id < forest.count; id++) {
            check_loop(row, &graph, &forest, id, expected);
            deepest = forest.loops[id].depth > deepest ? forest.loops[id].depth : deepest;
        }
    }
    CHECK("the graphs have nests", deepest >= 4);
}

static void test_ways_in_from_elsewhere(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        Link links[5];
        uint32_t head; /* of the only loop */
    } cases[] = {
        {"a cycle with two ways in", {{0, 1}, {0, 2}, {1, 2}, {2, 1}, {2, 3}}, NO_NODE},
        {"a handler that rejoins a loop", {{0, 1}, {1, 2}, {2, 1}, {3, 2}, {3, 2}}, 1},
        {"a handler with a loop of its own", {{3, 2}, {2, 1}, {1, 2}, {1, 0}, {1, 0}}, 2},
        {"a cycle that nothing leads to", {{0, 1}, {2, 3}, {3, 2}, {3, 1}, {3, 1}}, 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Digraph graph = {.node_count = 4, .block_count = 4};
        for (size_t j = 0; j < COUNT_OF(cases[i].links); j++)
            add_link(&graph, cases[i].links[j].from, cases[i].links[j].to);
        LoopForest forest = find_loops(&arena, &graph);
        CHECK(cases[i].name, forest.count <= 1 && (forest.count ? forest.loops->head : NO_NODE) == cases[i].head);
    }
}

static void test_a_deep_nest(void **state)
{
    (void)state;
    enum { DEPTH = 200000 };
    Digraph graph = {.node_count = 2 * DEPTH, .block_count = 2 * DEPTH};
    for (uint32_t node = 1; node < 2 * DEPTH; node++)
        add_link(&graph, node - 1, node);
    for (uint32_t head = 0; head < DEPTH; head++)
        add_link(&graph, 2 * DEPTH - 1 - head, head);
    LoopForest forest = find_loops(&arena, &graph);
    CHECK("every loop is found", forest.count == DEPTH && forest.loops[DEPTH - 1].depth == DEPTH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_loops_match_the_definition),
        cmocka_unit_test(test_ways_in_from_elsewhere),
        cmocka_unit_test(test_a_deep_nest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
