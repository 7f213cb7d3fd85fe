/* view_loop.c: the loops that ran, with their trip counts.
 *
 * A profile's graph leaves the function at each call, and at each jump that is looked up. The counts show where control
 * came back: at a return site that was entered, or at an entry that nothing else explains. The instruction tells a call
 * from a return or a jump; if its file is gone, a call is taken to be what came back exactly as often as it left. */
#include "graph/loops.h"
#include "report/code/list.h"
#include "report/code/reader.h"
#include "report/code/rows.h"

enum { ENTRIES = 4, ITERATIONS, TRIPS };

/* The nodes are the blocks, then the tables, and last one for all jumps that are looked up. */
typedef struct {
    Arena arena;
    const RegionCounts *counts;
    FunctionCode code;
    Digraph graph;
    VEC(uint64_t) traffic; /* for each link */
    bool *is_return_site;
    bool has_looked_up_jump;
} Network;

static void add_link(Network *network, uint32_t from, uint32_t to, uint64_t count)
{
    if (to == NO_BLOCK)
        return;
    VEC_PUSH(&network->arena, network->graph.links, (Link){from, to});
    VEC_PUSH(&network->arena, network->traffic, count);
}

static uint32_t return_site_of(const RegionGraph *graph, uint32_t id)
{
    const GraphBlock *block = &graph->blocks.items[id];
    uint64_t end = instruction_address(graph, block, block->instructions);
    while (++id < graph->blocks.count && graph->blocks.items[id].address <= end)
        if (graph->blocks.items[id].address == end)
            return id;
    return NO_BLOCK;
}

static void link_departure(Network *network, uint32_t id)
{
    const RegionCounts *counts = network->counts;
    const GraphBlock *block = &counts->graph.blocks.items[id];
    const Insn *last = network->code.insns ? &network->code.insns[block->first + block->instructions - 1] : NULL;
    uint32_t site = return_site_of(&counts->graph, id);
    uint64_t left = counts->flow.edges[id][EDGE_LEAVE];
    uint64_t returned = site == NO_BLOCK ? 0 : counts->flow.edges[site][EDGE_ENTRY];
    bool is_call = block->ending == END_CALL ||
                   (last ? last->flow == FLOW_CALL_INDIRECT || last->flow == FLOW_SYSTEM : left == returned);
    if (is_call && returned) {
        add_link(network, id, site, returned < left ? returned : left);
        network->is_return_site[site] = true;
    } else if (last && last->flow == FLOW_JUMP_INDIRECT && last->reference_kind != REFERS_TO_DATA) {
        add_link(network, id, network->graph.node_count - 1, left);
        network->has_looked_up_jump = true;
    }
}

static void link_all(Network *network)
{
    const RegionGraph *graph = &network->counts->graph;
    const FlowCounts *flow = &network->counts->flow;
    uint32_t blocks = (uint32_t)graph->blocks.count;
    network->graph = (Digraph){.node_count = blocks + graph->table_count + 1, .block_count = blocks};
    network->is_return_site = ARENA_NEW(&network->arena, bool, blocks);
    for (uint32_t id = 0; id < blocks; id++) {
        const GraphBlock *block = &graph->blocks.items[id];
        add_link(network, id, block->taken, flow->edges[id][EDGE_TAKEN]);
        add_link(network, id, block->next, flow->edges[id][EDGE_NEXT]);
        if (block->ending == END_DISPATCH)
            add_link(network, id, blocks + block->table, flow->edges[id][EDGE_DISPATCH]);
        if (flow->edges[id][EDGE_LEAVE])
            link_departure(network, id);
    }
    for (size_t id = 0; id < graph->cases.count; id++)
        add_link(network, blocks + graph->cases.items[id].table, graph->cases.items[id].block, flow->cases[id]);
    for (uint32_t id = 1; network->has_looked_up_jump && id < blocks; id++)
        if (flow->edges[id][EDGE_ENTRY] && !network->is_return_site[id])
            add_link(network, network->graph.node_count - 1, id, flow->edges[id][EDGE_ENTRY]);
}

typedef struct {
    uint64_t repeats;        /* passes that followed another */
    uint64_t own, inclusive; /* instructions executed */
} LoopCounts;

static LoopCounts *count_loops(Network *network, const LoopForest *forest)
{
    LoopCounts *sums = ARENA_NEW(&network->arena, LoopCounts, forest->count);
    for (size_t i = 0; i < network->graph.links.count; i++) {
        Link link = network->graph.links.items[i];
        uint32_t loop = forest->innermost[link.to];
        if (loop != NO_LOOP && forest->loops[loop].head == link.to && loop_contains(forest, loop, link.from))
            sums[loop].repeats += network->traffic.items[i];
    }
    for (uint32_t id = 0; id < network->graph.block_count; id++) {
        const GraphBlock *block = &network->counts->graph.blocks.items[id];
        for (uint32_t i = 0; forest->innermost[id] != NO_LOOP && i < block->instructions; i++)
            sums[forest->innermost[id]].own += network->counts->flow.instructions[block->first + i];
    }
    for (uint32_t loop = forest->count; loop--;) {
        sums[loop].inclusive += sums[loop].own;
        if (forest->loops[loop].parent != NO_LOOP)
            sums[forest->loops[loop].parent].inclusive += sums[loop].inclusive;
    }
    return sums;
}

static void add_function_loops(Table *table, CodeReader *reader, const Function *function)
{
    Network network = {.counts = function->counts};
    network.code = read_code(&network.arena, reader, function);
    link_all(&network);
    LoopForest forest = find_loops(&network.arena, &network.graph);
    const LoopCounts *sums = count_loops(&network, &forest);
    for (uint32_t id = 0; id < forest.count; id++) {
        const GraphBlock *head = &function->counts->graph.blocks.items[forest.loops[id].head];
        uint64_t iterations = function->counts->flow.instructions[head->first];
        if (!iterations)
            continue;
        /* A thread that was cut off in the loop can hide its own entry. */
        uint64_t entries = iterations > sums[id].repeats ? iterations - sums[id].repeats : 1;
        LineCells source = line_cells(reader->report, function, head->address);
        TABLE_ADD(table, {.text = function->map->path}, {.text = label_of(reader->report, function)}, {head->address},
                  {forest.loops[id].depth}, {entries}, {iterations}, {0}, {sums[id].own}, {sums[id].inclusive},
                  source.file, source.line);
    }
    arena_free(&network.arena);
}

static uint64_t mean_trips(const Cell *cells)
{
    return in_hundredths((double)cells[ITERATIONS].number / (double)cells[ENTRIES].number);
}

static bool add_loops(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    CodeReader reader = code_reader_open(report);
    FunctionList functions = functions_that_ran(table->arena, &report->counts);
    VEC_EACH (function, functions)
        add_function_loops(table, &reader, function);
    code_reader_close(&reader);
    derive_column(table, TRIPS, mean_trips);
    if (!table->rows.count && functions.count)
        report_note(report, "No loop ran.");
    return true;
}

const View view_loop = {
    .name = "loop",
    .summary = "loops, with their trip counts",
    .columns = {{"module", COLUMN_MODULE},
                {"function", COLUMN_FUNCTION},
                {"address", COLUMN_ADDRESS},
                {"depth", COLUMN_SIZE},
                [ENTRIES] = {"entries", COLUMN_COUNT},
                [ITERATIONS] = {"iterations", COLUMN_COUNT},
                [TRIPS] = {"trips", COLUMN_HUNDREDTHS},
                {"instructions", COLUMN_COST},
                {"inclusive", COLUMN_COUNT},
                {"file", COLUMN_TEXT},
                {"line", COLUMN_NUMBER}},
    .add_rows = add_loops,
    .needs_lines = true,
};
