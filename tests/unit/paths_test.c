/* paths_test.c: on random graphs, a walk's values add up to the number of the very path that it took. */
#include "unit.h"

#include "graph/paths.h"

static PathGraph random_path_graph(void)
{
    PathGraph graph = {0};
    uint32_t count = 1 + random_below(60);
    for (uint32_t id = 0; id < count; id++) {
        VEC_PUSH(&arena, graph.nodes, (PathNode){100 + 3 * id, .is_start = !id || one_in(20)});
        for (uint32_t links = one_in(10) ? random_below(6) : 2; links--;) {
            uint32_t to = one_in(8) ? random_below(count) : id + 1 + random_below(3);
            VEC_PUSH(&arena, graph.links,
                     (PathLink){id, to < count ? to : OUT_OF_GRAPH, (float)random_below(4), one_in(30), 0});
        }
    }
    return graph;
}

static void check_walk(const char *row, const PathGraph *graph, const PathGraph *decoded, uint32_t start)
{
    Path walked = {.next = OUT_OF_GRAPH}, found;
    uint64_t number = graph->nodes.items[start].first_number;
    for (uint32_t id = start;;) {
        const PathNode *node = &graph->nodes.items[id];
        VEC_PUSH(&arena, walked.nodes, id);
        CHECK(row, walked.nodes.count <= graph->nodes.count && decoded->nodes.items[id].address == node->address);
        if (!node->link_count)
            break;
        const PathLink *link = &graph->links.items[node->first_link + random_below(node->link_count)];
        number += link->value;
        id = link->to;
        if (link->is_cut) {
            CHECK(row, id == OUT_OF_GRAPH || graph->nodes.items[id].is_start);
            walked.next = id;
            break;
        }
    }
    CHECK(row, find_path(&arena, decoded, number, &found));
    CHECK(row, found.next == walked.next && found.nodes.count == walked.nodes.count);
    CHECK(row, memcmp(found.nodes.items, walked.nodes.items, found.nodes.count * sizeof(uint32_t)) == 0);
}

static void test_random_walks(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 300; seed++) {
        const char *row = seed_random(seed);
        PathGraph graph = random_path_graph(), decoded;
        Path path;
        number_paths(&arena, &graph, UINT64_C(1) << random_below(20));
        Slice bytes = encode_paths(&arena, &graph, 100);
        CHECK(row, !decode_paths(&arena, (Slice){bytes.data, random_below(bytes.size)}, 100, &decoded));
        CHECK(row, decode_paths(&arena, bytes, 100, &decoded) && decoded.path_count == graph.path_count);
        for (uint32_t id = 0; id < graph.nodes.count; id++)
            for (int i = 0; i < 4 && graph.nodes.items[id].is_start; i++)
                check_walk(row, &graph, &decoded, id);
        for (uint64_t number = 0; number < graph.path_count; number += 1 + graph.path_count / 50)
            CHECK(row, find_path(&arena, &decoded, number, &path));
        CHECK(row, !find_path(&arena, &decoded, graph.path_count, &path));
        arena_free(&arena);
    }
}

static void test_rows_of_diamonds(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        uint32_t diamonds;
        uint64_t limit, paths;
    } cases[] = {
        {"none", 0, 16, 1},
        {"at the limit", 4, 16, 16},
        {"just past it", 5, 16, 2 + 16},
        {"far past it", 100, 1024, 10 * 1024},
        {"cut at each join", 3, 0, 3 * 2 + 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        PathGraph graph = {0};
        for (uint32_t id = 0; id <= cases[i].diamonds; id++) {
            VEC_PUSH(&arena, graph.nodes, (PathNode){id, .is_start = !id});
            for (int way = 0; way < 2 && id < cases[i].diamonds; way++)
                VEC_PUSH(&arena, graph.links, (PathLink){id, id + 1, .frequency = 1});
        }
        number_paths(&arena, &graph, cases[i].limit);
        CHECK(cases[i].name, graph.path_count == cases[i].paths);
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_random_walks), cmocka_unit_test(test_rows_of_diamonds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
