/* view_module_caller.c: who called whom, by module.
 *
 * A row's inclusive values are those of the calls that entered a module that was not yet running, so the rows into a
 * module add up to all that happened within it. */
#include "report/calls.h"
#include "report/filter.h"
#include "report/inclusive.h"
#include "report/views.h"

enum { CALLS = 2 };

typedef struct {
    Table *table;
    const Report *report;
    Arena scratch;
    Keys paths, pairs;
    VEC(bool) passes; /* for each row */
} Pairs;

static const char *path_of(const Report *report, FunctionId function)
{
    return function == NO_FUNCTION ? "" : function_info(report, function).path;
}

static uint32_t module_number(Pairs *pairs, FunctionId function)
{
    const char *path = path_of(pairs->report, function);
    return key_number(&pairs->scratch, &pairs->paths, path, strlen(path));
}

static void add_to_pair(Pairs *pairs, FunctionId caller, FunctionId callee, size_t column, uint64_t value)
{
    const Report *report = pairs->report;
    Table *table = pairs->table;
    uint32_t row =
        key_number(&pairs->scratch, &pairs->pairs, KEY_OF(module_number(pairs, caller), module_number(pairs, callee)));
    Cell cells[MOST_COLUMNS + MOST_RESULT_COLUMNS] = {{.text = path_of(report, caller)},
                                                      {.text = path_of(report, callee)}};
    if (row == table->rows.count) {
        table_add(table, cells);
        VEC_PUSH(&pairs->scratch, pairs->passes, false);
    }
    if (function_passes(report, callee) || (caller != NO_FUNCTION && function_passes(report, caller))) {
        cells[column].number = value;
        table_absorb(table, row, cells);
        pairs->passes.items[row] = true;
    }
}

static void add_inclusive_values(Pairs *pairs, const MetricColumns *columns)
{
    const Results *results = &pairs->report->results;
    const FunctionId *functions = functions_of_contexts(&pairs->scratch, pairs->report);
    uint32_t *modules = ARENA_NEW(&pairs->scratch, uint32_t, results->contexts.count);
    for (size_t i = 0; i < results->contexts.count; i++)
        modules[i] = module_number(pairs, functions[i]);
    const bool *is_outermost = results_outermost(&pairs->scratch, results, modules, pairs->paths.count);
    VEC_EACH (shown, *columns) {
        const uint64_t *inclusive = results_inclusive(&pairs->scratch, results, shown->metric);
        for (size_t i = 0; i < results->contexts.count; i++) {
            uint32_t caller = results->contexts.items[i].caller;
            if (is_outermost[i])
                add_to_pair(pairs, caller == NO_CONTEXT ? NO_FUNCTION : functions[caller], functions[i], shown->column,
                            inclusive[i]);
        }
    }
}

static bool add_module_callers(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    Pairs pairs = {.table = table, .report = report};
    MetricColumns inclusive = add_inclusive_columns(table, &report->results);
    rank_by_inclusive(table, &inclusive);
    CallEdges edges = calls_by_pair(&pairs.scratch, report);
    VEC_EACH (edge, edges)
        add_to_pair(&pairs, edge->caller, edge->callee, CALLS, edge->count);
    add_inclusive_values(&pairs, &inclusive);
    table_keep(table, pairs.passes.items);
    arena_free(&pairs.scratch);
    return true;
}

static const char *lacks_calls(const Report *report)
{
    return report->results.contexts.count ? NULL : "it has no calling contexts; run or build with '-t calls'";
}

const View view_module_caller = {
    .name = "module-caller",
    .summary = "who called whom, by module",
    .columns = {{"caller_module", COLUMN_MODULE},
                {"callee_module", COLUMN_MODULE},
                [CALLS] = {"calls", COLUMN_COST},
                {"inclusive", COLUMN_EMPTY}},
    .add_rows = add_module_callers,
    .obstacle = lacks_calls,
    .applies_filters = true,
};
