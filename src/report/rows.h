/* rows.h: the rows of a standard view, with a column for each of the tool's metrics.
 *
 * A view adds a row for what flow counts show, and then credits each of the results' points to a row, which it
 * describes in case there is none yet. */
#ifndef INLAY_REPORT_ROWS_H
#define INLAY_REPORT_ROWS_H

#include "report/report.h"

/* What a row stands for: part of a function, or one or more whole ones. */
typedef enum { WITHIN_FUNCTIONS, WHOLE_FUNCTIONS } Grain;

typedef struct {
    uint64_t first, second;
} RowKey;

typedef struct {
    const Metric *metric;
    size_t column;
} MetricColumn;

typedef struct {
    Table *table;
    const Report *report;
    const Metric *ranking; /* NULL if flow counts rank the rows */
    Arena scratch;         /* lasts until rows_finish */

    size_t view_columns;
    VEC(MetricColumn) metrics;
    bool has_keys; /* else no two rows have one key, and there are very many */
    Keys keys;
    Cell *cells;
} MetricRows;

/* The view's own cells. */
#define CELLS(...) ((const Cell[MOST_COLUMNS]){__VA_ARGS__})

/* Adds the metrics' columns to an empty table. The view can add more before the first row; their cells start as 0. */
MetricRows rows_start(Table *table, const Report *report, Grain grain);
/* A row with this key absorbs the cells. */
void rows_add(MetricRows *rows, RowKey key, const Cell *cells);
/* Whether the point has a value in any of the columns. If not, crediting it does nothing. */
bool rows_show_point(const MetricRows *rows, size_t point);
/* The cells are used only if no row has this key. */
void rows_credit(MetricRows *rows, RowKey key, const Cell *cells, size_t point);
/* For WHOLE_FUNCTIONS: the row's index, or NO_KEY. */
uint32_t rows_find(const MetricRows *rows, RowKey key);
void rows_finish(MetricRows *rows);

/* A column's type for a metric that does not rank the rows. */
static inline ColumnType type_of_metric(const Metric *metric)
{
    return metric->combination == INLAY_SUM ? COLUMN_COUNT : COLUMN_SIZE;
}

#endif
