/* view_branch.c: each conditional branch that ran, and which way it went. */
#include "report/code/list.h"
#include "report/code/rows.h"

enum { COUNT = 4, TAKEN, BIAS };

static void add_function_branches(Table *table, const Report *report, const Function *function)
{
    const RegionGraph *graph = &function->counts->graph;
    for (size_t id = 0; id < graph->blocks.count; id++) {
        const GraphBlock *block = &graph->blocks.items[id];
        const uint64_t *edges = function->counts->flow.edges[id];
        uint64_t count = edges[EDGE_TAKEN] + edges[EDGE_NEXT];
        if (block->ending != END_BRANCH || !count)
            continue;
        uint64_t address = instruction_address(graph, block, block->instructions - 1);
        LineCells source = line_cells(report, function, address);
        TABLE_ADD(table, {.text = function->map->path}, {.text = label_of(report, function)}, {address},
                  {block->target}, {count}, {edges[EDGE_TAKEN]}, {0}, source.file, source.line);
    }
}

static uint64_t bias_of(const Cell *cells)
{
    double taken = 100 * (double)cells[TAKEN].number / (double)cells[COUNT].number;
    return in_hundredths(taken < 50 ? 100 - taken : taken);
}

static bool add_branches(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    FunctionList functions = functions_that_ran(table->arena, &report->counts);
    VEC_EACH (function, functions)
        add_function_branches(table, report, function);
    derive_column(table, BIAS, bias_of);
    return true;
}

const View view_branch = {
    .name = "branch",
    .summary = "conditional branches, and how often each was taken",
    .columns = {{"module", COLUMN_MODULE},
                {"function", COLUMN_FUNCTION},
                {"address", COLUMN_ADDRESS},
                {"target", COLUMN_ADDRESS},
                [COUNT] = {"count", COLUMN_COST},
                [TAKEN] = {"taken", COLUMN_COUNT},
                [BIAS] = {"bias", COLUMN_HUNDREDTHS},
                {"file", COLUMN_TEXT},
                {"line", COLUMN_NUMBER}},
    .add_rows = add_branches,
    .needs_lines = true,
};
