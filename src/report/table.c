/* table.c: cells lie row after row in one array, and sorting moves only the small records that point to them. */
#include "report/table.h"
#include "base/sorted.h"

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

void table_sort(Table *table)
{
    VEC_SORT(table->rows);
}
