/* spanning_test.c: the edges left without a counter are a spanning forest, and no other costs more. */
#include "graph/spanning.h"
#include "unit.h"

enum { SEEDS = 300, MOST_NODES = 24, MOST_EDGES = 60 };

/* Whether uncounted edges of at least this cost, other than `except`, join its ends. */
static bool is_bridged(EdgeList edges, const float *costs, const Edge *except, float least)
{
    bool is_reached[MOST_NODES] = {0};
    is_reached[except->from] = true;
    for (int round = 0; round < MOST_NODES; round++)
        VEC_EACH (edge, edges)
            if (edge != except && !edge->counted && costs[edge - edges.items] >= least &&
                is_reached[edge->from] != is_reached[edge->to])
                is_reached[edge->from] = is_reached[edge->to] = true;
    return is_reached[except->to];
}

static void test_random_graphs(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        const char *row = seed_random(seed);
        uint32_t node_count = 1 + random_below(MOST_NODES);
        Edge items[MOST_EDGES];
        float costs[MOST_EDGES] = {0};
        EdgeList edges = {.items = items, .count = random_below(MOST_EDGES)};
        for (size_t i = 0; i < edges.count; i++) {
            items[i] = (Edge){random_below(node_count), random_below(node_count), .counted = one_in(2)};
            costs[i] = (float)(random_below(16) << random_below(24)) / 1024; /* few enough bits to be sorted exactly */
        }
        choose_counted_edges(&arena, edges, costs, node_count);
        VEC_EACH (edge, edges) {
            if (edge->counted)
                CHECK(row, is_bridged(edges, costs, edge, costs[edge - items]));
            else
                CHECK(row, !is_bridged(edges, costs, edge, 0));
        }
    }
}

static void test_earlier_of_equals_is_counted(void **state)
{
    (void)state;
    Edge items[] = {{.from = 0, .to = 1}, {.from = 1, .to = 2}, {.from = 2, .to = 0}};
    choose_counted_edges(&arena, (EdgeList){.items = items, .count = COUNT_OF(items)}, (const float[]){1, 1, 1}, 3);
    CHECK("a triangle", items[0].counted && !items[1].counted && !items[2].counted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_graphs),
        cmocka_unit_test(test_earlier_of_equals_is_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
