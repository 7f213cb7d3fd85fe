/* estimate_test.c: estimated frequencies follow the odds and rise with the depth of loops. */
#include "graph/estimate.h"
#include "unit.h"

enum { SEEDS = 300, MOST_NODES = 40, MOST_ARCS_PER_NODE = 3 };

static bool is_near(float got, float want)
{
    return got > want * 0.99F && got < want * 1.01F;
}

static void test_flow_splits_by_the_odds(void **state)
{
    (void)state;
    NodeEstimate nodes[4] = {{.frequency = 8}};
    Arc arcs[] = {{0, 1, .odds = 3}, {0, 2, .odds = 1}, {1, 3, .odds = 1}, {2, 3, .odds = 1}};
    estimate_frequencies(&arena, nodes, COUNT_OF(nodes), arcs, COUNT_OF(arcs));
    CHECK("the branches", is_near(arcs[0].frequency, 6) && is_near(arcs[1].frequency, 2));
    CHECK("the join", is_near(nodes[3].frequency, 8) && !nodes[3].is_loop_head);
}

static void test_inner_loops_run_most(void **state)
{
    (void)state;
    NodeEstimate nodes[5] = {{.frequency = 1}};
    Arc arcs[] = {{0, 1, .odds = 1}, {1, 2, .odds = 1}, {2, 2, .odds = 1},
                  {2, 3, .odds = 1}, {3, 1, .odds = 1}, {3, 4, .odds = 1}};
    estimate_frequencies(&arena, nodes, COUNT_OF(nodes), arcs, COUNT_OF(arcs));
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        CHECK("loop heads", nodes[i].is_loop_head == (i == 1 || i == 2));
    CHECK("the order", nodes[2].frequency > nodes[1].frequency && nodes[1].frequency > nodes[4].frequency);
}

/* The results are sorted by their bits, so none may be negative or not a number. */
static void test_random_graphs(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        const char *row = seed_random(seed);
        uint32_t node_count = 1 + random_below(MOST_NODES);
        NodeEstimate nodes[MOST_NODES];
        Arc arcs[MOST_NODES * MOST_ARCS_PER_NODE];
        size_t arc_count = 0;
        for (uint32_t node = 0; node < node_count; node++) {
            nodes[node] = (NodeEstimate){.frequency = node == 0 || one_in(8) ? 1 : 0};
            for (uint32_t left = random_below(MOST_ARCS_PER_NODE + 1); left; left--)
                arcs[arc_count++] = (Arc){node, random_below(node_count), .odds = (float)(1 + random_below(100))};
        }
        estimate_frequencies(&arena, nodes, node_count, arcs, arc_count);
        for (uint32_t node = 0; node < node_count; node++)
            CHECK(row, nodes[node].frequency >= 0);
        for (const Arc *arc = arcs; arc < arcs + arc_count; arc++)
            CHECK(row, arc->frequency >= 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_flow_splits_by_the_odds),
        cmocka_unit_test(test_inner_loops_run_most),
        cmocka_unit_test(test_random_graphs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
