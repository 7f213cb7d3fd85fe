/* rows.c: where flow was counted it fills the view's own columns. Where it was not, they stay empty, unless the tool
 * has a metric of the same name. */
#include "report/rows.h"
#include "report/filter.h"

static bool is_named(const Metric *metric, const char *name)
{
    return strcmp(metric->name, name) == 0;
}

static void empty_flow_columns(Table *table)
{
    static const char *const names[] = {"instructions", "calls", "count", "length"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t column = table_find_column(table, names[i]);
        if (column < table->column_count)
            table_set_type(table, column, COLUMN_EMPTY);
    }
}

static void add_metric_column(MetricRows *rows, const Metric *metric, bool ranks)
{
    Table *table = rows->table;
    /* A maximum has no total, so it is no cost, but it still unseats the view's own. */
    size_t column = table_use_column(table, metric->name, ranks ? COLUMN_COST : type_of_metric(metric));
    if (metric->combination != INLAY_SUM)
        table_set_type(table, column, COLUMN_SIZE);
    if (ranks)
        rows->ranking = metric;
    VEC_PUSH(table->arena, rows->metrics, (MetricColumn){metric, column});
}

MetricRows rows_start(Table *table, const Report *report, Grain grain)
{
    MetricRows rows = {table, report, .view_columns = table->column_count};
    bool has_flow = report_has_flow(report), is_ranked = false;
    if (!has_flow && !results_are_empty(&report->results))
        empty_flow_columns(table);
    VEC_EACH (metric, report->results.metrics) {
        if (grain == WITHIN_FUNCTIONS && metric->is_by_function)
            continue;
        if (!has_flow || !(is_named(metric, "instructions") || is_named(metric, "calls")))
            add_metric_column(&rows, metric, !is_ranked);
        is_ranked = true;
    }
    rows.has_keys = rows.metrics.count || grain == WHOLE_FUNCTIONS;
    return rows;
}

/* A whole row, with the view's own cells from `cells` if that is not NULL. */
static Cell *widened(MetricRows *rows, const Cell *cells)
{
    if (!rows->cells)
        rows->cells = ARENA_NEW(&rows->scratch, Cell, rows->table->column_count);
    for (size_t i = 0; i < rows->table->column_count; i++)
        rows->cells[i] = cells && i < rows->view_columns ? cells[i] : (Cell){0};
    return rows->cells;
}

static size_t row_for(MetricRows *rows, RowKey key)
{
    return rows->has_keys ? key_number(&rows->scratch, &rows->keys, &key, sizeof key) : rows->table->rows.count;
}

void rows_add(MetricRows *rows, RowKey key, const Cell *cells)
{
    size_t row = row_for(rows, key);
    if (row == rows->table->rows.count)
        table_add(rows->table, widened(rows, cells));
    else
        table_absorb(rows->table, row, widened(rows, cells));
}

bool rows_show_point(const MetricRows *rows, size_t point)
{
    VEC_EACH (shown, rows->metrics)
        if (value_of(&shown->metric->at_points, point))
            return true;
    return false;
}

void rows_credit(MetricRows *rows, RowKey key, const Cell *cells, size_t point)
{
    if (!rows_show_point(rows, point))
        return;
    size_t row = row_for(rows, key);
    if (row == rows->table->rows.count)
        table_add(rows->table, widened(rows, cells));
    Cell *values = widened(rows, NULL);
    VEC_EACH (shown, rows->metrics)
        values[shown->column].number = value_of(&shown->metric->at_points, point);
    table_absorb(rows->table, row, values);
}

uint32_t rows_find(const MetricRows *rows, RowKey key)
{
    return key_find(&rows->keys, &key, sizeof key);
}

static uint64_t whole_cost(const MetricRows *rows)
{
    if (rows->ranking)
        return metric_total(rows->ranking);
    uint64_t executed = 0;
    VEC_EACH (module, rows->report->counts.modules)
        executed += module->executed;
    return executed;
}

void rows_finish(MetricRows *rows)
{
    if (has_filters(rows->report->request))
        rows->table->whole_cost = whole_cost(rows);
    if (rows->ranking)
        rows->table->sorted_by = rows->table->columns[rows->metrics.items[0].column].name;
    arena_free(&rows->scratch);
}
