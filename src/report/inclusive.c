#include "report/inclusive.h"

MetricColumns add_inclusive_columns(Table *table, const Results *results)
{
    MetricColumns columns = {0};
    VEC_EACH (metric, results->metrics) {
        if (!metric->in_contexts.count || strcmp(metric->name, "calls") == 0)
            continue;
        const char *name = strcmp(metric->name, "instructions") == 0
                               ? "inclusive"
                               : arena_printf(table->arena, "inclusive_%s", metric->name);
        VEC_PUSH(table->arena, columns, (MetricColumn){metric, table_use_column(table, name, COLUMN_SIZE)});
    }
    return columns;
}

void rank_by_inclusive(Table *table, const MetricColumns *columns)
{
    if (!columns->count || columns->items[0].metric->combination != INLAY_SUM)
        return;
    table_set_type(table, columns->items[0].column, COLUMN_COST);
    table->costs_overlap = true;
    VEC_EACH (value, columns->items[0].metric->in_contexts)
        table->whole_cost += *value;
}
