/* table.c: cells lie row after row in one array, and sorting moves only the small records that point to them. */
#include "report/table.h"
#include "base/sorted.h"

#include <stdlib.h>

static void find_cost(Table *table)
{
    table->cost_column = 0;
    while (table->cost_column < table->column_count && table->columns[table->cost_column].type != COLUMN_COST)
        table->cost_column++;
}

Table table_new(Arena *arena, const Column *columns)
{
    Table table = {.arena = arena, .columns = columns};
    while (columns[table.column_count].name)
        table.column_count++;
    find_cost(&table);
    return table;
}

size_t table_find_column(const Table *table, const char *name)
{
    size_t column = 0;
    while (column < table->column_count && strcmp(table->columns[column].name, name) != 0)
        column++;
    return column;
}

/* A copy that can be changed, with room for one more. */
static Column *copy_columns(Table *table)
{
    Column *columns = ARENA_NEW(table->arena, Column, table->column_count + 1);
    table->columns = memcpy(columns, table->columns, table->column_count * sizeof *columns);
    return columns;
}

void table_set_type(Table *table, size_t column, ColumnType type)
{
    Column *columns = copy_columns(table);
    if (type == COLUMN_COST && table_is_ranked(table))
        columns[table->cost_column].type = COLUMN_COUNT;
    columns[column].type = type;
    find_cost(table);
}

size_t table_add_column(Table *table, const char *name, ColumnType type)
{
    size_t column = table->column_count;
    while (table_find_column(table, name) < column)
        name = arena_printf(table->arena, "tool_%s", name);
    copy_columns(table)[column] = (Column){name, COLUMN_COUNT};
    table->column_count++;
    find_cost(table);
    table_set_type(table, column, type);
    return column;
}

size_t table_use_column(Table *table, const char *name, ColumnType type)
{
    size_t column = table_find_column(table, name);
    if (column == table->column_count || table->columns[column].type != COLUMN_EMPTY)
        return table_add_column(table, name, type);
    table_set_type(table, column, type);
    return column;
}

static uint64_t cost_of(const Table *table, const Cell *cells)
{
    return table_is_ranked(table) && cells[table->cost_column].number != NO_VALUE ? cells[table->cost_column].number
                                                                                  : 0;
}

void table_add(Table *table, const Cell *cells)
{
    table->total_cost += cost_of(table, cells);
    VEC_PUSH(table->arena, table->rows, (Row){.first_cell = table->cells.count});
    for (size_t i = 0; i < table->column_count; i++)
        VEC_PUSH(table->arena, table->cells, cells[i]);
}

void table_absorb(Table *table, size_t row, const Cell *cells)
{
    table->total_cost += cost_of(table, cells);
    for (size_t i = 0; i < table->column_count; i++) {
        ColumnType type = table->columns[i].type;
        bool adds_up = type == COLUMN_COST || type == COLUMN_COUNT;
        uint64_t *number = &table_cell(table, row, i)->number;
        if (!(adds_up || type == COLUMN_SIZE) || cells[i].number == NO_VALUE)
            continue;
        if (adds_up && *number != NO_VALUE)
            *number += cells[i].number;
        else if (*number == NO_VALUE || cells[i].number > *number)
            *number = cells[i].number;
    }
}

static void drop_others(Table *table, const bool *is_kept)
{
    size_t kept = 0;
    for (size_t row = 0; row < table->rows.count; row++) {
        if (is_kept[row])
            table->rows.items[kept++] = table->rows.items[row];
        else
            table->total_cost -= cost_of(table, table_row(table, row));
    }
    table->rows.count = kept;
}

void table_keep(Table *table, const bool *is_kept)
{
    if (!table->whole_cost)
        table->whole_cost = table->total_cost;
    drop_others(table, is_kept);
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static bool names_something(ColumnType type)
{
    return type == COLUMN_ADDRESS || type == COLUMN_NUMBER;
}

static int compare_keys(const Table *table, const Cell *a, const Cell *b)
{
    int order = 0;
    for (size_t i = 0; i < table->column_count && !order; i++) {
        if (names_something(table->columns[i].type))
            order = compare_numbers(a[i].number, b[i].number);
        else if (table->columns[i].type == COLUMN_TEXT)
            order = strcmp(a[i].text, b[i].text);
    }
    return order;
}

static int compare_rows(const void *left, const void *right, void *table)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = compare_keys(table, table_row(table, a), table_row(table, b));
    return order ? order : compare_numbers(a, b);
}

void table_merge(Table *table, const char *first_cell)
{
    VEC(size_t) chosen = {0};
    for (size_t row = 0; row < table->rows.count && table->columns[0].type == COLUMN_MODULE; row++)
        if (table_row(table, row)->text == first_cell)
            VEC_PUSH(table->arena, chosen, row);
    if (!chosen.count)
        return;
    qsort_r(chosen.items, chosen.count, sizeof *chosen.items, compare_rows, table);
    bool *is_kept = memset(ARENA_NEW(table->arena, bool, table->rows.count), true, table->rows.count);
    for (size_t i = 1, first = chosen.items[0]; i < chosen.count; i++) {
        size_t row = chosen.items[i];
        is_kept[row] = compare_keys(table, table_row(table, first), table_row(table, row)) != 0;
        if (is_kept[row])
            first = row;
        else
            table_absorb(table, first, table_row(table, row));
    }
    drop_others(table, is_kept);
}

const char *cell_text(const Table *table, size_t column, Cell cell, Buffer *scratch)
{
    if (table->columns[column].type != COLUMN_SPELLED)
        return cell.text;
    scratch->size = 0;
    table->spell(scratch, table->spell_source, cell.number);
    put_u8(scratch, 0);
    return (const char *)scratch->data;
}

typedef struct {
    const Table *table;
    size_t column;
    Buffer left, right;
} TextOrder;

static int compare_texts(const void *left, const void *right, void *context)
{
    TextOrder *by = context;
    const Row *a = left, *b = right;
    const Cell *cells = by->table->cells.items + by->column;
    int order = strcmp(cell_text(by->table, by->column, cells[a->first_cell], &by->left),
                       cell_text(by->table, by->column, cells[b->first_cell], &by->right));
    return order ? order : compare_numbers(a->rank, b->rank);
}

void table_sort_by(Table *table, size_t column)
{
    const Column *by = &table->columns[column];
    table->sorted_by = by->name;
    for (size_t row = 0; row < table->rows.count; row++) {
        uint64_t number = holds_text(by) ? row : table_row(table, row)[column].number;
        bool rises = holds_text(by) || names_something(by->type) || number == NO_VALUE;
        table->rows.items[row].rank = rises ? number : NO_VALUE - 1 - number;
    }
    if (holds_text(by) && table->rows.count)
        qsort_r(table->rows.items, table->rows.count, sizeof *table->rows.items, compare_texts,
                &(TextOrder){table, column, {.arena = table->arena}, {.arena = table->arena}});
    else
        VEC_SORT(table->rows);
}

void table_sort(Table *table)
{
    size_t column = table->sorted_by ? table_find_column(table, table->sorted_by) : table->cost_column;
    if (column < table->column_count)
        table_sort_by(table, column);
}
