/* table.c: cells lie row after row in one array, and sorting moves only the small records that point to them. */
#include "report/table.h"
#include "base/sorted.h"

#include <stdlib.h>
#include <string.h>

Table table_new(Arena *arena, const Column *columns)
{
    Table table = {.arena = arena, .columns = columns};
    while (columns[table.column_count].name)
        table.column_count++;
    while (table.cost_column < table.column_count && columns[table.cost_column].type != COLUMN_COST)
        table.cost_column++;
    return table;
}

void table_add(Table *table, const Cell *cells)
{
    uint64_t cost = table_is_ranked(table) ? cells[table->cost_column].number : 0;
    table->total_cost += cost;
    VEC_PUSH(table->arena, table->rows, (Row){UINT64_MAX - cost, table->cells.count});
    for (size_t i = 0; i < table->column_count; i++)
        VEC_PUSH(table->arena, table->cells, cells[i]);
}

static int compare_keys(const Table *table, const Cell *a, const Cell *b)
{
    int order = 0;
    for (size_t i = 0; i < table->column_count && !order; i++) {
        if (table->columns[i].type == COLUMN_ADDRESS)
            order = (a[i].number > b[i].number) - (a[i].number < b[i].number);
        else if (table->columns[i].type == COLUMN_TEXT)
            order = strcmp(a[i].text, b[i].text);
    }
    return order;
}

static int compare_rows(const void *left, const void *right, void *table)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = compare_keys(table, table_row(table, a), table_row(table, b));
    return order ? order : (a > b) - (a < b);
}

static void absorb_row(Table *table, Row *row, const Cell *other)
{
    Cell *cells = &table->cells.items[row->first_cell];
    for (size_t i = 0; i < table->column_count; i++) {
        ColumnType type = table->columns[i].type;
        if (type == COLUMN_COST || type == COLUMN_COUNT)
            cells[i].number += other[i].number;
        else if (type == COLUMN_SIZE && other[i].number > cells[i].number)
            cells[i].number = other[i].number;
    }
    row->rank -= table_is_ranked(table) ? other[table->cost_column].number : 0;
}

void table_merge(Table *table, const char *first_cell)
{
    VEC(size_t) chosen = {0};
    for (size_t row = 0; table->columns[0].type == COLUMN_MODULE && row < table->rows.count; row++)
        if (table_row(table, row)->text == first_cell)
            VEC_PUSH(table->arena, chosen, row);
    if (!chosen.count)
        return;
    qsort_r(chosen.items, chosen.count, sizeof *chosen.items, compare_rows, table);
    bool *is_absorbed = ARENA_NEW(table->arena, bool, table->rows.count);
    for (size_t i = 1, first = chosen.items[0]; i < chosen.count; i++) {
        size_t row = chosen.items[i];
        is_absorbed[row] = compare_keys(table, table_row(table, first), table_row(table, row)) == 0;
        if (is_absorbed[row])
            absorb_row(table, &table->rows.items[first], table_row(table, row));
        else
            first = row;
    }
    size_t kept = 0;
    for (size_t row = 0; row < table->rows.count; row++)
        if (!is_absorbed[row])
            table->rows.items[kept++] = table->rows.items[row];
    table->rows.count = kept;
}

void table_sort(Table *table)
{
    VEC_SORT(table->rows);
}
