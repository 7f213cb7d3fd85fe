/* table.h: what a view makes and a format writes. */
#ifndef INLAY_REPORT_TABLE_H
#define INLAY_REPORT_TABLE_H

#include "base/arena.h"

#include <stdio.h>

typedef enum {
    COLUMN_COST,       /* a count that ranks the rows and has a total; at most one in a table */
    COLUMN_COUNT,      /* any other count */
    COLUMN_SIZE,       /* a count that does not add up */
    COLUMN_HUNDREDTHS, /* a ratio or a percentage, times 100, which is shown with two decimals */
    COLUMN_NUMBER,     /* a number that names something: a line, a thread */
    COLUMN_ADDRESS,
    COLUMN_TEXT,
    COLUMN_DETAIL,   /* a string that text leaves out */
    COLUMN_MODULE,   /* a path, which text shortens to its last part */
    COLUMN_FUNCTION, /* a name of any length, which text puts last */
} ColumnType;

typedef struct {
    const char *name;
    ColumnType type;
} Column;

/* Of a table whose columns are written out in the source. Others can have any number. */
enum { MOST_COLUMNS = 12 };

typedef union {
    uint64_t number; /* or NO_VALUE */
    const char *text;
} Cell;

#define NO_VALUE UINT64_MAX

typedef struct {
    uint64_t rank; /* lower for a greater cost */
    size_t first_cell;
} Row;

typedef struct {
    Arena *arena;
    const Column *columns;
    size_t column_count;
    size_t cost_column; /* column_count if there is none */
    uint64_t total_cost;
    VEC(Cell) cells;
    VEC(Row) rows;
} Table;

/* The columns end with one that has no name. */
Table table_new(Arena *arena, const Column *columns);
void table_add(Table *table, const Cell *cells);
/* Of the rows whose first cell is this very string, makes one of all that have the same addresses and plain texts. It
 * has the sum of their counts and the greatest of their sizes, and is otherwise like the first. */
void table_merge(Table *table, const char *first_cell);
/* Costliest first; rows of equal cost keep their order. */
void table_sort(Table *table);

#define TABLE_ADD(table, ...) table_add((table), (const Cell[MOST_COLUMNS]){__VA_ARGS__})

static inline bool holds_text(const Column *column)
{
    return column->type >= COLUMN_TEXT;
}

static inline bool table_is_ranked(const Table *table)
{
    return table->cost_column < table->column_count;
}

static inline const Cell *table_row(const Table *table, size_t row)
{
    return &table->cells.items[table->rows.items[row].first_cell];
}

/* Each writes the first `row_count` rows. The caller checks the stream for errors. */
void write_text(FILE *out, const Table *table, size_t row_count);
void write_csv(FILE *out, const Table *table, size_t row_count);
void write_json(FILE *out, const Table *table, size_t row_count);

#endif
