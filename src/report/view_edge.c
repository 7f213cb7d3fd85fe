/* view_edge.c: transfers of control, from the last instruction of one block to the first of another.
 *
 * An end that the counts do not determine is left empty. When several blocks jump through one table, it is known how
 * often each jumped and how often each case was reached, but not which went where. */
#include "report/names.h"
#include "report/views.h"

typedef struct {
    Table *table;
    const Function *function;
    const char *name;
} EdgeRows;

/* The blocks that jumped through a table. */
typedef struct {
    uint32_t count;
    uint64_t from; /* of the latest */
} Dispatchers;

static void add_edge(const EdgeRows *rows, uint64_t from, uint64_t to, const char *kind, uint64_t count)
{
    if (count)
        TABLE_ADD(rows->table, {.text = rows->function->map->path}, {from}, {to}, {.text = kind}, {count},
                  {.text = rows->name});
}

static void add_block_edges(const EdgeRows *rows, size_t id, const Dispatchers *tables)
{
    const RegionGraph *graph = &rows->function->counts->graph;
    const GraphBlock *block = &graph->blocks.items[id];
    const uint64_t *counts = rows->function->counts->flow.edges[id];
    uint64_t from = instruction_address(graph, block, block->instructions - 1);
    uint64_t end = instruction_address(graph, block, block->instructions);
    bool is_branch = block->ending == END_BRANCH, is_call = block->ending == END_CALL;

    add_edge(rows, NO_VALUE, block->address, "entry", counts[EDGE_ENTRY]);
    add_edge(rows, from, block->target, is_branch ? "taken" : "jump", counts[EDGE_TAKEN]);
    add_edge(rows, from, end, is_branch ? "not-taken" : "fall", counts[EDGE_NEXT]);
    add_edge(rows, from, is_call ? block->target : NO_VALUE, is_call ? "call" : "leave", counts[EDGE_LEAVE]);
    if (block->ending == END_DISPATCH && tables[block->table].count != 1)
        add_edge(rows, from, NO_VALUE, "to-table", counts[EDGE_DISPATCH]);
}

static void add_function_edges(Table *table, const Function *function)
{
    const RegionGraph *graph = &function->counts->graph;
    const FlowCounts *flow = &function->counts->flow;
    EdgeRows rows = {table, function, function_name(table->arena, function->map, function->counts->region)};
    Dispatchers *tables = ARENA_NEW(table->arena, Dispatchers, graph->table_count);
    for (size_t id = 0; id < graph->blocks.count; id++) {
        const GraphBlock *block = &graph->blocks.items[id];
        if (flow->edges[id][EDGE_DISPATCH]) {
            tables[block->table].count++;
            tables[block->table].from = instruction_address(graph, block, block->instructions - 1);
        }
    }
    for (size_t id = 0; id < graph->blocks.count; id++)
        add_block_edges(&rows, id, tables);
    for (size_t id = 0; id < graph->cases.count; id++) {
        const GraphCase *choice = &graph->cases.items[id];
        const Dispatchers *dispatchers = &tables[choice->table];
        if (dispatchers->count == 1)
            add_edge(&rows, dispatchers->from, choice->address, "table", flow->cases[id]);
        else
            add_edge(&rows, NO_VALUE, choice->address, "from-table", flow->cases[id]);
    }
}

static bool add_edges(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    FunctionList functions = functions_that_pass(table->arena, report);
    VEC_EACH (function, functions)
        add_function_edges(table, function);
    return true;
}

const View view_edge = {
    .name = "edge",
    .summary = "branches, jumps, calls and entries",
    .columns = {{"module", COLUMN_MODULE},
                {"from", COLUMN_ADDRESS},
                {"to", COLUMN_ADDRESS},
                {"kind", COLUMN_TEXT},
                {"count", COLUMN_COST},
                {"function", COLUMN_FUNCTION}},
    .add_rows = add_edges,
    .applies_filters = true,
};
