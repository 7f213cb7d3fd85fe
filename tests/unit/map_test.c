/* map_test.c: maps survive encoding, the bytes are the documented ones, and damage is caught. */
#include "profile/map.h"
#include "random_graph.h"

#include <zstd.h>

static MapRegion encode_region(const RegionGraph *graph, uint64_t address)
{
    Buffer out = {.arena = &arena};
    map_encode_graph(&out, graph, address);
    return (MapRegion){.address = address, .name = "", .graph = buffer_slice(&out)};
}

static bool same_bytes(Slice a, Slice b)
{
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

static void check_same_graph(const char *row, const RegionGraph *got, const RegionGraph *want)
{
    CHECK(row, got->blocks.count == want->blocks.count && got->cases.count == want->cases.count);
    CHECK(row, got->table_count == want->table_count);
    CHECK(row, same_bytes((Slice){got->lengths.items, got->lengths.count},
                          (Slice){want->lengths.items, want->lengths.count}));
    for (size_t i = 0; i < want->blocks.count; i++) {
        const GraphBlock *a = &got->blocks.items[i], *b = &want->blocks.items[i];
        CHECK(row, a->address == b->address && a->first == b->first && a->instructions == b->instructions);
        CHECK(row, a->target == b->target && a->taken == b->taken && a->next == b->next && a->table == b->table);
        CHECK(row, a->ending == b->ending && a->counted == b->counted);
        CHECK(row, a->is_entry == b->is_entry && a->skips_stub == b->skips_stub);
    }
    for (size_t i = 0; i < want->cases.count; i++) {
        const GraphCase *a = &got->cases.items[i], *b = &want->cases.items[i];
        CHECK(row,
              a->address == b->address && a->table == b->table && a->block == b->block && a->counted == b->counted);
    }
}

static void test_graph_round_trip(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 500; seed++) {
        const char *row = seed_random(seed);
        uint64_t start = one_in(2) ? 0x1000 : 0xffffffff81000000;
        RegionGraph graph = random_graph(start), decoded;
        place_random_counters(&graph);
        MapRegion region = encode_region(&graph, start + random_below(100));
        CHECK(row, map_decode_graph(&arena, &region, &decoded));
        check_same_graph(row, &decoded, &graph);

        Span span = map_region_span(&region);
        uint64_t end = 0;
        VEC_EACH (block, graph.blocks)
            if (instruction_address(&graph, block, block->instructions) > end)
                end = instruction_address(&graph, block, block->instructions);
        CHECK(row, span.start == graph.blocks.items[0].address && span.start + span.size == end);
        arena_free(&arena);
    }
}

static void test_damaged_graphs_stay_in_range(void **state)
{
    (void)state;
    unsigned refused = 0;
    for (unsigned seed = 0; seed < 5000; seed++) {
        const char *row = seed_random(seed);
        RegionGraph graph = random_graph(0x1000);
        MapRegion region = encode_region(&graph, 0x1000);
        ((uint8_t *)region.graph.data)[random_below(region.graph.size)] = (uint8_t)random_below(256);
        if (map_decode_graph(&arena, &region, &graph)) {
            EdgeList edges = graph_edges(&arena, &graph);
            VEC_EACH (edge, edges)
                CHECK(row, edge->from < graph_node_count(&graph) && edge->to < graph_node_count(&graph));
            VEC_EACH (block, graph.blocks)
                CHECK(row, block->instructions && block->first + block->instructions <= graph.lengths.count);
        } else {
            refused++;
        }
        arena_free(&arena);
    }
    assert_in_range(refused, 100, 4900); /* both outcomes were tried */
}

static ModuleMap random_map(void)
{
    ModuleMap map = {
        "/bin/\xff", "count", 0xfedcba9876543210, {(const uint8_t *)"id", random_below(3)}, .base = 0x400000};
    VEC_PUSH(&arena, map.files, "a.c");
    VEC_PUSH(&arena, map.files, "/b.h");
    uint64_t address = map.base;
    for (uint32_t left = random_below(one_in(10) ? 3000 : 10); left; left--) {
        address += 1 + random_below(5000);
        RegionGraph graph = random_graph(address);
        MapRegion region = one_in(5) ? (MapRegion){.address = address} : encode_region(&graph, address);
        region.name = one_in(2) ? "" : arena_printf(&arena, "f%u", left);
        region.counter_count = random_below(1000);
        VEC_PUSH(&arena, map.regions, region);
        VEC_PUSH(&arena, map.gaps, (MapGap){address, (GapKind)random_below(GAP_CODE + 1)});
        VEC_PUSH(&arena, map.lines, (MapLine){address, random_below(2), random_below(one_in(2) ? 3 : UINT32_MAX)});
    }
    return map;
}

static void check_packs(const char *row, Slice bytes, const ModuleMap *want)
{
    ModuleMap got;
    CHECK(row, map_decode(&arena, bytes, DETAIL_PACKS, &got) && !got.regions.count);
    CHECK(row, want->regions.count < 1000 || got.packs.count > 1);
    size_t id = 0;
    uint64_t first_counter = 0;
    VEC_EACH (pack, got.packs) {
        const MapRegion *regions = map_unpack(&arena, &got, pack);
        CHECK(row, regions && pack->first_region == id && pack->first_counter == first_counter);
        for (const MapRegion *region = regions; region < regions + pack->region_count; region++, id++) {
            Span span = map_region_span(region);
            CHECK(row, region->address == want->regions.items[id].address);
            CHECK(row, same_bytes(region->graph, want->regions.items[id].graph));
            CHECK(row, !span.size || span.start >= pack->span.start);
            CHECK(row, !span.size || span.start + span.size <= pack->span.start + pack->span.size);
            first_counter += region->counter_count;
        }
    }
    CHECK(row, id == want->regions.count);
}

static void test_map_round_trip(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 50; seed++) {
        const char *row = seed_random(seed);
        ModuleMap want = random_map(), got;
        Slice bytes = map_encode(&arena, &want);
        CHECK(row, map_decode(&arena, bytes, DETAIL_LINES, &got));
        CHECK(row, same_bytes(map_encode(&arena, &got), bytes));
        CHECK(row, !strcmp(got.path, want.path) && !strcmp(got.tool, want.tool) && got.base == want.base);
        CHECK(row, got.content_hash == want.content_hash && same_bytes(got.build_id, want.build_id));
        CHECK(row, got.files.count == 2 && !strcmp(got.files.items[1], "/b.h"));
        size_t count = want.regions.count;
        CHECK(row, got.regions.count == count && got.gaps.count == count && got.lines.count == count);
        for (size_t i = 0; i < count; i++) {
            const MapRegion *a = &got.regions.items[i], *b = &want.regions.items[i];
            CHECK(row, a->address == b->address && a->counter_count == b->counter_count);
            CHECK(row, !strcmp(a->name, b->name) && same_bytes(a->graph, b->graph));
            CHECK(row, got.gaps.items[i].address == a->address && got.gaps.items[i].kind == want.gaps.items[i].kind);
            CHECK(row, !memcmp(&got.lines.items[i], &want.lines.items[i], sizeof(MapLine)));
        }
        CHECK(row, map_decode(&arena, bytes, DETAIL_REGIONS, &got) && got.regions.count == count && !got.lines.count);
        check_packs(row, bytes, &want);
        CHECK(row, !map_decode(&arena, (Slice){bytes.data, bytes.size - 1}, DETAIL_PACKS, &got));
        ((uint8_t *)bytes.data)[bytes.size - 1] ^= 1;
        CHECK(row, !map_decode(&arena, bytes, DETAIL_LINES, &got));
        arena_free(&arena);
    }
}

#define BYTES(text)                                                                                                    \
    {                                                                                                                  \
        (const uint8_t *)(text), sizeof(text) - 1                                                                      \
    }
#define MODULE                                                                                                         \
    {                                                                                                                  \
        1, BYTES("/m\0t\0\1\0\0\0\0\0\0\0\0\x10")                                                                      \
    }

enum { INDEX_TAG = 2, PACKS_TAG = 8, MOST_SECTIONS = 5 };

/* An index is that of one pack, less the frame's size; the pack comes before it. */
typedef struct {
    uint8_t tag;
    Slice content;
} Section;

static bool decode_plain(const Section *sections, ModuleMap *map)
{
    Buffer out = {.arena = &arena};
    size_t size = 0;
    for (const Section *section = sections; section < sections + MOST_SECTIONS && section->tag; section++) {
        Buffer content = {.arena = &arena};
        put_bytes(&content, section->content.data, section->content.size);
        if (section->tag == INDEX_TAG)
            put_uleb(&content, size);
        uint8_t frame[256];
        size = ZSTD_compress(frame, sizeof frame, content.data, content.size, 1);
        put_u8(&out, section->tag);
        put_uleb(&out, size);
        put_bytes(&out, frame, size);
    }
    return map_decode(&arena, buffer_slice(&out), DETAIL_LINES, map);
}

/* Written from docs/profile-format.md: a branch to the block after next, a call, and a return. */
static void test_documented_bytes(void **state)
{
    (void)state;
    ModuleMap map;
    RegionGraph got, want = {0};
    static const Section sections[MOST_SECTIONS] = {
        MODULE,
        {3, BYTES("g\0")},
        {PACKS_TAG, BYTES("\1\x20\1\3\1\4\1\3\1\3\1\4\1\1\1\1" /* columns */
                          "\4\3\3\4\1\1"                       /* sizes of the streams */
                          "\x0b\0\0\0\x4a\x43\x2c\4\2\2\3\2\5\1\2\x70")},
        {INDEX_TAG, BYTES("\1\3\x30\x0b")},
    };
    assert_true(decode_plain(sections, &map));
    assert_true(map_decode_graph(&arena, &map.regions.items[0], &got));
    want.blocks.items = (GraphBlock[]){
        {0x30, 0x3a, 0, 2, 2, 1, 0, END_BRANCH, 1 << EDGE_TAKEN, .is_entry = true},
        {0x35, 0x70, 2, 1, NO_BLOCK, NO_BLOCK, 0, END_CALL, 1 << EDGE_LEAVE, .is_entry = false},
        {0x3a, 0, 3, 1, NO_BLOCK, NO_BLOCK, 0, END_LEAVE, 1 << EDGE_BODY, .is_entry = true},
    };
    want.blocks.count = 3;
    want.lengths.items = (uint8_t[]){3, 2, 5, 1};
    want.lengths.count = 4;
    check_same_graph("documented", &got, &want);
}

#define NAMELESS                                                                                                       \
    {                                                                                                                  \
        3, BYTES("\0")                                                                                                 \
    }
#define PACK(outline_size)                                                                                             \
    {                                                                                                                  \
        PACKS_TAG, BYTES("\1\0\1\0\1" outline_size "\1\0\1\0\1\0\1\0\1\0\0\0\0\0\0\0")                                 \
    }

static void test_sections(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        Section sections[MOST_SECTIONS];
        bool sound;
    } cases[] = {
        {"only the module", {MODULE}, true},
        {"a later version's section", {{99, BYTES("xy")}, MODULE}, true},
        {"no module", {{99, BYTES("xy")}}, false},
        {"the last kind of gap", {MODULE, {4, BYTES("\1\3")}}, true},
        {"an unknown kind of gap", {MODULE, {4, BYTES("\1\4")}}, false},
        {"a line in the last file", {MODULE, {5, BYTES("x\0")}, {6, BYTES("\x10")}, {7, BYTES("\3\0")}}, true},
        {"a line in no file", {MODULE, {5, BYTES("x\0")}, {6, BYTES("\x10")}, {7, BYTES("\3\1")}}, false},
        {"a region without a graph", {MODULE, NAMELESS, PACK("\0"), {INDEX_TAG, BYTES("\1\0\0\0")}}, true},
        {"a region without a name", {MODULE, PACK("\0"), {INDEX_TAG, BYTES("\1\0\0\0")}}, false},
        {"a region past its stream", {MODULE, NAMELESS, PACK("\1"), {INDEX_TAG, BYTES("\1\0\0\0")}}, false},
        {"more regions in the index", {MODULE, NAMELESS, PACK("\0"), {INDEX_TAG, BYTES("\2\0\0\0")}}, false},
        {"more counters in the index", {MODULE, NAMELESS, PACK("\0"), {INDEX_TAG, BYTES("\1\1\0\0")}}, false},
        {"a pack not in the index", {MODULE, PACK("\0")}, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ModuleMap map;
        CHECK(cases[i].name, decode_plain(cases[i].sections, &map) == cases[i].sound);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_graph_round_trip), cmocka_unit_test(test_damaged_graphs_stay_in_range),
        cmocka_unit_test(test_map_round_trip),   cmocka_unit_test(test_documented_bytes),
        cmocka_unit_test(test_sections),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
