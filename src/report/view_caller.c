/* view_caller.c: a row for each pair of a caller and its callee. */
#include "profile/places.h"
#include "report/calls.h"
#include "report/filter.h"
#include "report/inclusive.h"
#include "report/views.h"

/* Flow counts show how often a function was entered. What no known call explains came through a pointer. */
static void add_unknown_callers(Arena *arena, const Report *report, CallEdges *edges)
{
    FunctionList functions = functions_that_ran(arena, &report->counts);
    FunctionId *ids = ARENA_NEW(arena, FunctionId, functions.count);
    for (size_t i = 0; i < functions.count; i++)
        ids[i] = function_of_region(report, functions.items[i].map, functions.items[i].counts->region);
    uint64_t *entries = ARENA_NEW(arena, uint64_t, function_count(report));
    for (size_t i = 0; i < functions.count; i++) {
        const RegionCounts *counts = functions.items[i].counts;
        entries[ids[i]] += is_stub(counts->region) ? 0 : counts_calls(counts);
    }
    VEC_EACH (edge, *edges)
        entries[edge->callee] -= edge->count < entries[edge->callee] ? edge->count : entries[edge->callee];
    for (FunctionId id = 0; id < function_count(report); id++)
        if (entries[id])
            VEC_PUSH(arena, *edges, (CallEdge){.caller = NO_FUNCTION, .callee = id, .count = entries[id]});
}

static void add_call(Table *table, const Report *report, const CallEdge *edge, const MetricColumns *inclusive,
                     Cell *cells)
{
    bool is_known = edge->caller != NO_FUNCTION;
    memcpy(cells,
           CELLS({.text = is_known ? function_label(report, edge->caller) : ""},
                 {.text = function_label(report, edge->callee)}, {edge->count}, {0},
                 {.text = is_known ? function_info(report, edge->caller).path : ""},
                 {.text = function_info(report, edge->callee).path}),
           MOST_COLUMNS * sizeof *cells);
    VEC_EACH (shown, *inclusive)
        cells[shown->column].number = edge->inclusive[shown->metric - report->results.metrics.items];
    table_add(table, cells);
}

static bool add_callers(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    Arena scratch = {0};
    MetricColumns inclusive = add_inclusive_columns(table, &report->results);
    rank_by_inclusive(table, &inclusive);
    CallEdges edges = calls_by_pair(&scratch, report);
    if (!report->results.contexts.count)
        add_unknown_callers(&scratch, report, &edges);
    Cell *cells = ARENA_NEW(&scratch, Cell, MOST_COLUMNS + table->column_count);
    bool *is_kept = ARENA_NEW(&scratch, bool, edges.count);
    VEC_EACH (edge, edges) {
        is_kept[table->rows.count] = function_passes(report, edge->callee) ||
                                     (edge->caller != NO_FUNCTION && function_passes(report, edge->caller));
        add_call(table, report, edge, &inclusive, cells);
    }
    table_keep(table, is_kept);
    arena_free(&scratch);
    return true;
}

const View view_caller = {
    .name = "caller",
    .summary = "who called whom",
    .columns = {{"caller", COLUMN_FUNCTION},
                {"callee", COLUMN_FUNCTION},
                {"calls", COLUMN_COST},
                {"inclusive", COLUMN_EMPTY},
                {"caller_module", COLUMN_DETAIL},
                {"callee_module", COLUMN_DETAIL}},
    .add_rows = add_callers,
    .applies_filters = true,
};
