/* tables_data.c: the tables that the page shows as they are. */
#include "report/html/data.h"

enum { MOST_ROWS = 2000 };

static json_t *cell_data(Arena *arena, const Column *column, Cell cell)
{
    if (holds_text(column))
        return json_printable(arena, column->type == COLUMN_MODULE ? basename(cell.text) : cell.text);
    if (cell.number == NO_VALUE)
        return json_null();
    if (column->type == COLUMN_HUNDREDTHS)
        return json_real((double)cell.number / 100);
    return column->type == COLUMN_ADDRESS ? json_address(cell.number) : json_count(cell.number);
}

static bool add_table(PageData *data, json_t *tables, const View *view, Error *err)
{
    Arena *arena = data->report->arena;
    Table table;
    if (!report_table(data->report, view, &table, err))
        return false;
    if (!table.rows.count)
        return true;
    json_t *columns = json_array(), *rows = json_array();
    for (size_t i = 0; i < table.column_count; i++)
        json_array_append_new(columns, json_pack("{so sb}", "name", json_printable(arena, table.columns[i].name),
                                                 "isNumber", !holds_text(&table.columns[i])));
    for (size_t row = 0; row < table.rows.count && row < MOST_ROWS; row++) {
        json_t *cells = json_array();
        for (size_t i = 0; i < table.column_count; i++)
            json_array_append_new(cells, cell_data(arena, &table.columns[i], table_row(&table, row)[i]));
        json_array_append_new(rows, cells);
    }
    note_omission(data, arena_printf(arena, "Rows of '%s'", printable(arena, view->name)), MOST_ROWS, table.rows.count);
    json_array_append_new(tables, json_pack("{so so so so}", "title", json_printable(arena, view->name), "summary",
                                            json_printable(arena, view->summary), "columns", columns, "rows", rows));
    return true;
}

json_t *tables_data(PageData *data, Error *err)
{
    json_t *tables = json_array();
    if (add_table(data, tables, &view_unobserved, err))
        return tables;
    json_decref(tables);
    return NULL;
}
