/* view_function.c: a row for each function, with what else the profile can say of it: what it cost with its callees,
 * how evenly the ranks shared it, and, if it has no name, who called it. */
#include "base/sorted.h"
#include "profile/places.h"
#include "report/calls.h"
#include "report/filter.h"
#include "report/inclusive.h"
#include "report/ranks.h"
#include "report/views.h"

static RowKey key_of(FunctionId function)
{
    return (RowKey){.first = function};
}

/* The cell in the function's row, or NULL if it has no row. */
static Cell *cell_of(const MetricRows *rows, FunctionId function, size_t column)
{
    uint32_t row = rows_find(rows, key_of(function));
    return row == NO_KEY ? NULL : table_cell(rows->table, row, column);
}

static void add_row(MetricRows *rows, FunctionId id, uint64_t calls, uint64_t executed)
{
    FunctionInfo info = function_info(rows->report, id);
    rows_add(rows, key_of(id),
             CELLS({.text = info.path}, {.text = function_label(rows->report, id)}, {info.place.address}, {calls},
                   {executed}));
}

static void ensure_row(MetricRows *rows, FunctionId id)
{
    if (rows_find(rows, key_of(id)) == NO_KEY && function_passes(rows->report, id))
        add_row(rows, id, 0, 0);
}

static void add_own_values(MetricRows *rows)
{
    const Report *report = rows->report;
    FunctionList functions = functions_that_pass(&rows->scratch, report);
    VEC_EACH (function, functions) {
        const MapRegion *region = function->counts->region;
        add_row(rows, function_of_region(report, function->map, region), counts_calls(function->counts),
                function->counts->executed);
    }
    for (size_t i = 0; i < report->results.points.count; i++) {
        if (!rows_show_point(rows, i))
            continue;
        FunctionId id = function_at(report, report->results.points.items[i].place);
        ensure_row(rows, id);
        if (rows_find(rows, key_of(id)) != NO_KEY)
            rows_credit(rows, key_of(id), NULL, i);
    }
}

static void add_inclusive_values(MetricRows *rows, const MetricColumns *columns)
{
    const Report *report = rows->report;
    const FunctionId *functions = functions_of_contexts(&rows->scratch, report);
    size_t count = function_count(report);
    const bool *is_outermost = results_outermost(&rows->scratch, &report->results, functions, count);
    VEC_EACH (shown, *columns) {
        const uint64_t *sums =
            results_inclusive_by_group(&rows->scratch, &report->results, shown->metric, is_outermost, functions, count);
        for (FunctionId id = 0; id < count; id++) {
            if (sums[id])
                ensure_row(rows, id);
            Cell *cell = cell_of(rows, id, shown->column);
            if (cell)
                cell->number = sums[id];
        }
    }
}

static const Column spread_columns[] = {
    {"min", COLUMN_SIZE}, {"mean", COLUMN_HUNDREDTHS}, {"max", COLUMN_SIZE}, {"imbalance", COLUMN_HUNDREDTHS}};

static uint64_t in_hundredths(long double value)
{
    return (uint64_t)(100 * value + 0.5L);
}

static bool add_spreads(MetricRows *rows, const RankList *ranks, size_t first_column, Error *err)
{
    size_t count = function_count(rows->report);
    const Spread *spreads = spread_over_ranks(&rows->scratch, rows->report, ranks, rows->ranking, err);
    for (FunctionId id = 0; spreads && id < count; id++) {
        Cell *cells = cell_of(rows, id, first_column);
        const Spread *spread = &spreads[id];
        long double mean = (long double)spread->sum / (long double)ranks->count;
        const Cell figures[] = {{spread->least},
                                {in_hundredths(mean)},
                                {spread->greatest},
                                {spread->sum ? in_hundredths((long double)spread->greatest / mean) : NO_VALUE}};
        if (cells)
            memcpy(cells, figures, sizeof figures);
    }
    return spreads;
}

static bool is_nameless(const Report *report, FunctionId id)
{
    const MapRegion *region = function_info(report, id).region;
    return !region || !*region->name;
}

typedef struct {
    uint64_t rank; /* lower for more calls */
    FunctionId caller, callee;
} NamelessCall;

static void add_callers(MetricRows *rows, size_t column)
{
    enum { MOST_NAMED = 3 };
    const Report *report = rows->report;
    for (size_t row = 0; row < rows->table->rows.count; row++)
        table_cell(rows->table, row, column)->text = "";
    CallEdges edges = calls_by_pair(&rows->scratch, report);
    VEC(NamelessCall) calls = {0};
    VEC_EACH (edge, edges)
        if (edge->caller != NO_FUNCTION && edge->caller != edge->callee && is_nameless(report, edge->callee))
            VEC_PUSH(&rows->scratch, calls, (NamelessCall){UINT64_MAX - edge->count, edge->caller, edge->callee});
    VEC_SORT(calls);
    uint32_t *seen = ARENA_NEW(&rows->scratch, uint32_t, function_count(report));
    VEC_EACH (call, calls) {
        Cell *cell = cell_of(rows, call->callee, column);
        uint32_t earlier = seen[call->callee]++;
        if (cell && earlier <= MOST_NAMED)
            cell->text = arena_printf(rows->table->arena, "%s%s%s", cell->text, earlier ? ", " : "",
                                      earlier < MOST_NAMED ? function_label(report, call->caller) : "...");
    }
}

static bool add_functions(Table *table, const Report *report, Error *err)
{
    MetricRows rows = rows_start(table, report, WHOLE_FUNCTIONS);
    MetricColumns inclusive = add_inclusive_columns(table, &report->results);
    RankList ranks = list_ranks(table->arena, &report->profile);
    size_t first_spread_column = table->column_count;
    for (size_t i = 0; ranks.count > 1 && i < COUNT_OF(spread_columns); i++)
        table_add_column(table, spread_columns[i].name, spread_columns[i].type);
    size_t callers_column = table_add_column(table, "callers", COLUMN_REMARK);

    add_own_values(&rows);
    add_inclusive_values(&rows, &inclusive);
    add_callers(&rows, callers_column);
    bool sound = ranks.count <= 1 || add_spreads(&rows, &ranks, first_spread_column, err);
    rows_finish(&rows);
    return sound;
}

const View view_function = {
    .name = "function",
    .summary = "functions, with their calls",
    .columns = {{"module", COLUMN_MODULE},
                {"function", COLUMN_FUNCTION},
                {"address", COLUMN_ADDRESS},
                {"calls", COLUMN_COUNT},
                {"instructions", COLUMN_COST}},
    .add_rows = add_functions,
    .applies_filters = true,
};
