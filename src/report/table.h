/* table.h: what a view makes and a format writes. */
#ifndef INLAY_REPORT_TABLE_H
#define INLAY_REPORT_TABLE_H

#include "base/bytes.h"

#include <stdio.h>

typedef enum {
    COLUMN_COST,       /* a count that ranks the rows and has a total; at most one in a table */
    COLUMN_COUNT,      /* any other count */
    COLUMN_SIZE,       /* a count that does not add up */
    COLUMN_HUNDREDTHS, /* a ratio or a percentage, times 100, which is shown with two decimals */
    COLUMN_NUMBER,     /* a number that names something: a line, a thread */
    COLUMN_ADDRESS,
    COLUMN_EMPTY, /* a count that this profile does not have, which text leaves out */
    COLUMN_TEXT,
    COLUMN_NUMERAL,  /* a number that is already spelled, or "" for none */
    COLUMN_DETAIL,   /* a string that text leaves out */
    COLUMN_MODULE,   /* a path, which text shortens to its last part */
    COLUMN_FUNCTION, /* a name of any length, which text puts last */
    COLUMN_SPELLED,  /* the same, but the cell is a number from which the table's `spell` makes the text */
    COLUMN_REMARK,   /* a string that text adds to the end of the line, after the column's name */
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
    uint64_t rank; /* while sorting */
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

    /* A view can set the rest. */
    uint64_t whole_cost;   /* what shares are of, if not of the total */
    bool costs_overlap;    /* so they have no total */
    bool is_in_order;      /* the rows need no sorting */
    const char *sorted_by; /* the name of a column; sorting sets it too */
    void (*spell)(Buffer *out, const void *source, uint64_t number);
    const void *spell_source;
    size_t width; /* that text must fit in, or 0 */
} Table;

/* The columns end with one that has no name. */
Table table_new(Arena *arena, const Column *columns);
/* Before there are rows. A name that is taken gets a prefix. Gives the column's index. */
size_t table_add_column(Table *table, const char *name, ColumnType type);
/* The same, but a COLUMN_EMPTY of this name is used if there is one. */
size_t table_use_column(Table *table, const char *name, ColumnType type);
/* Before there are rows. An earlier cost becomes a count. */
void table_set_type(Table *table, size_t column, ColumnType type);
/* `column_count` if there is none. */
size_t table_find_column(const Table *table, const char *name);

void table_add(Table *table, const Cell *cells);
/* Adds the counts among these cells to those of the row, and keeps the greater of the sizes. */
void table_absorb(Table *table, size_t row, const Cell *cells);
/* Keeps only the rows for which this is true. Shares stay those of all the rows. */
void table_keep(Table *table, const bool *is_kept);
/* Of the rows whose first cell is this very string, one absorbs all that have the same numbers, addresses and plain
 * texts. */
void table_merge(Table *table, const char *first_cell);
/* Counts fall; numbers, addresses and texts rise; equal rows keep their order. */
void table_sort_by(Table *table, size_t column);
/* By the column that `sorted_by` names, or else by cost if there is one. */
void table_sort(Table *table);

/* The string in a cell that holds text. It may be in `scratch`, until the next call with that. */
const char *cell_text(const Table *table, size_t column, Cell cell, Buffer *scratch);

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

static inline Cell *table_cell(Table *table, size_t row, size_t column)
{
    return &table->cells.items[table->rows.items[row].first_cell + column];
}

/* Each writes the first `row_count` rows. The caller checks the stream for errors. */
void write_text(FILE *out, const Table *table, size_t row_count);
void write_csv(FILE *out, const Table *table, size_t row_count);
void write_json(FILE *out, const Table *table, size_t row_count);

#endif
