/* view_table.c: one of the tool's own tables. A place becomes three columns. */
#include "report/filter.h"
#include "report/spell.h"
#include "report/views.h"

static void add_columns(Table *table, const ResultTable *source)
{
    static const ColumnType types[] = {
        [INLAY_COLUMN_COST] = COLUMN_COST,       [INLAY_COLUMN_COUNT] = COLUMN_COUNT,
        [INLAY_COLUMN_PEAK] = COLUMN_SIZE,       [INLAY_COLUMN_NUMBER] = COLUMN_NUMBER,
        [INLAY_COLUMN_ADDRESS] = COLUMN_ADDRESS, [INLAY_COLUMN_TEXT] = COLUMN_TEXT,
    };
    VEC_EACH (column, source->columns) {
        if (column->type != INLAY_COLUMN_PLACE) {
            table_add_column(table, column->name, types[column->type]);
            continue;
        }
        table_add_column(table, "module", COLUMN_MODULE);
        table_add_column(table, "address", COLUMN_ADDRESS);
        table_add_column(table, "function", COLUMN_FUNCTION);
    }
}

/* Fills `cells`, and gives whether the row passes the filters. */
static bool convert_row(const Report *report, const ResultTable *source, const InlayCell *given, Cell *cells)
{
    bool passes = true;
    for (size_t i = 0; i < source->columns.count; i++) {
        InlayColumnType type = source->columns.items[i].type;
        if (type != INLAY_COLUMN_PLACE) {
            *cells++ = type == INLAY_COLUMN_TEXT ? (Cell){.text = given[i].text} : (Cell){given[i].number};
            continue;
        }
        InlayPlace place = given[i].place;
        *cells++ = (Cell){.text = module_path(report, place.module)};
        *cells++ = (Cell){place.address};
        *cells++ = (Cell){.text = label_at(report, place)};
        passes = place_passes(report, place);
    }
    return passes;
}

static bool add_table_rows(Table *table, const Report *report, Error *err)
{
    const ReportRequest *request = report->request;
    const ResultTable *source = results_find_table(&report->results, report->view->name);
    add_columns(table, source);
    size_t thread = table_find_column(table, "thread");
    if (request->one_thread && (thread == table->column_count || table->columns[thread].type != COLUMN_NUMBER))
        return fail(err, "%s: the view '%s' does not tell threads apart; leave out --thread, or use --by function",
                    request->paths[0], printable(report->arena, source->name));
    Cell *cells = ARENA_NEW(table->arena, Cell, table->column_count);
    bool *is_kept = ARENA_NEW(table->arena, bool, source->rows.count);
    for (size_t row = 0; row < source->rows.count; row++) {
        is_kept[row] = convert_row(report, source, &source->cells.items[row * source->columns.count], cells) &&
                       (!request->one_thread || cells[thread].number == request->thread);
        table_add(table, cells);
    }
    table_keep(table, is_kept);
    return true;
}

const View *view_of_table(Arena *arena, const ResultTable *table)
{
    View view = {.name = table->name, .summary = table->summary, .add_rows = add_table_rows};
    VEC_EACH (column, table->columns)
        view.applies_filters |= column->type == INLAY_COLUMN_PLACE;
    return arena_copy(arena, &view, sizeof view);
}
