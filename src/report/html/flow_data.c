/* flow_data.c: a function's blocks and edges. A return is drawn as an edge from its call, and a jump table that several
 * blocks share as a node of its own, since the counts do not tell which of them went where. */
#include "base/sorted.h"
#include "report/code/disassemble.h"
#include "report/html/data.h"

enum { MOST_BLOCKS = 150, MOST_LISTED = 60 /* instructions of one block */ };

typedef struct {
    PageData *data;
    const RegionCounts *counts;
    const Insn *insns; /* these two are NULL if the code that ran is not at hand */
    const char **texts;
    Arena scratch;
    uint32_t *nodes; /* for each block, its index on the page, or NO_BLOCK */
    json_t *blocks, *edges;
} Picture;

static uint64_t block_count(const RegionCounts *counts, size_t block)
{
    return counts->flow.instructions[counts->graph.blocks.items[block].first];
}

/* A long block keeps its start and its last instruction. */
static json_t *listing_of(Picture *picture, const GraphBlock *block)
{
    json_t *listing = json_array();
    for (uint32_t i = 0; picture->texts && i < block->instructions; i++) {
        if (i == MOST_LISTED - 2 && block->instructions > MOST_LISTED) {
            json_array_append_new(listing, json_sprintf("(%u more)", block->instructions - 1 - i));
            i = block->instructions - 1;
        }
        json_array_append_new(listing, json_printable(&picture->scratch, picture->texts[block->first + i]));
    }
    return listing;
}

static uint32_t add_node(Picture *picture, json_t *title, uint64_t count, uint32_t length, json_t *code)
{
    picture->data->instruction_count += 1 + json_array_size(code);
    json_array_append_new(picture->blocks, json_pack("{so so si so}", "title", title, "count", json_count(count),
                                                     "length", (int)length, "code", code));
    return (uint32_t)json_array_size(picture->blocks) - 1;
}

/* The hottest, in the order of their addresses. */
static void add_blocks(Picture *picture)
{
    const RegionGraph *graph = &picture->counts->graph;
    Ranking hottest = {0};
    for (size_t id = 0; id < graph->blocks.count; id++)
        VEC_PUSH(&picture->scratch, hottest, ranked(block_count(picture->counts, id), id));
    VEC_SORT(hottest);
    for (size_t i = MOST_BLOCKS; i < hottest.count; i++)
        picture->nodes[hottest.items[i].id] = NO_BLOCK;
    for (size_t id = 0; id < graph->blocks.count; id++) {
        const GraphBlock *block = &graph->blocks.items[id];
        if (picture->nodes[id] != NO_BLOCK)
            picture->nodes[id] = add_node(picture, json_address(block->address), block_count(picture->counts, id),
                                          block->instructions, listing_of(picture, block));
    }
}

static void add_edge(Picture *picture, uint32_t from_node, uint32_t to_node, uint64_t count)
{
    if (from_node != NO_BLOCK && to_node != NO_BLOCK)
        json_array_append_new(picture->edges, json_pack("[iio]", (int)from_node, (int)to_node, json_count(count)));
}

static uint32_t node_of(const Picture *picture, uint32_t block)
{
    return block == NO_BLOCK ? NO_BLOCK : picture->nodes[block];
}

static bool comes_back(const Picture *picture, const GraphBlock *block)
{
    FlowKind flow = picture->insns ? picture->insns[block->first + block->instructions - 1].flow : FLOW_STOP;
    return block->ending == END_CALL || flow == FLOW_CALL_INDIRECT || flow == FLOW_SYSTEM;
}

static void add_block_edges(Picture *picture, uint32_t id)
{
    const RegionGraph *graph = &picture->counts->graph;
    const GraphBlock *block = &graph->blocks.items[id];
    const uint64_t *counts = picture->counts->flow.edges[id];
    add_edge(picture, picture->nodes[id], node_of(picture, block->next), counts[EDGE_NEXT]);
    add_edge(picture, picture->nodes[id], node_of(picture, block->taken), counts[EDGE_TAKEN]);
    if (id + 1 < graph->blocks.count && block[1].is_entry &&
        block[1].address == instruction_address(graph, block, block->instructions) && comes_back(picture, block))
        add_edge(picture, picture->nodes[id], picture->nodes[id + 1], picture->counts->flow.edges[id + 1][EDGE_ENTRY]);
}

/* Gives the node that the table's cases lead from, or NO_BLOCK. */
static uint32_t add_table(Picture *picture, uint32_t table)
{
    const RegionCounts *counts = picture->counts;
    VEC(uint32_t) users = {0};
    uint64_t total = 0;
    bool is_shown = false;
    for (uint32_t id = 0; id < counts->graph.blocks.count; id++) {
        if (counts->graph.blocks.items[id].ending == END_DISPATCH && counts->graph.blocks.items[id].table == table) {
            VEC_PUSH(&picture->scratch, users, id);
            total += counts->flow.edges[id][EDGE_DISPATCH];
            is_shown |= picture->nodes[id] != NO_BLOCK;
        }
    }
    if (!is_shown)
        return NO_BLOCK;
    if (users.count == 1)
        return picture->nodes[users.items[0]];
    uint32_t node = add_node(picture, json_string("jump table"), total, 0, json_array());
    VEC_EACH (user, users)
        add_edge(picture, picture->nodes[*user], node, counts->flow.edges[*user][EDGE_DISPATCH]);
    return node;
}

static void add_edges(Picture *picture)
{
    const RegionGraph *graph = &picture->counts->graph;
    for (uint32_t id = 0; id < graph->blocks.count; id++)
        if (picture->nodes[id] != NO_BLOCK)
            add_block_edges(picture, id);
    uint32_t from = NO_BLOCK;
    for (size_t id = 0; id < graph->cases.count; id++) {
        const GraphCase *choice = &graph->cases.items[id];
        if (!id || choice->table != choice[-1].table)
            from = add_table(picture, choice->table);
        add_edge(picture, from, node_of(picture, choice->block), picture->counts->flow.cases[id]);
    }
}

json_t *flow_data(PageData *data, FunctionId id)
{
    const FunctionList *regions = &data->costs.functions[id].regions;
    if (!regions->count)
        return json_null();
    /* Generated code can have several in turn at one address. */
    const Function *busiest = regions->items;
    VEC_EACH (region, *regions)
        busiest = region->counts->executed > busiest->counts->executed ? region : busiest;
    Picture picture = {data, busiest->counts, .blocks = json_array(), .edges = json_array()};
    picture.insns = read_code(&picture.scratch, &data->reader, busiest).insns;
    picture.texts = disassemble_function(&picture.scratch, &data->reader, busiest);
    size_t count = picture.counts->graph.blocks.count;
    picture.nodes = ARENA_NEW(&picture.scratch, uint32_t, count);
    add_blocks(&picture);
    add_edges(&picture);
    arena_free(&picture.scratch);
    return json_pack("{so so so}", "blocks", picture.blocks, "edges", picture.edges, "leftOut",
                     json_count(count > MOST_BLOCKS ? count - MOST_BLOCKS : 0));
}
