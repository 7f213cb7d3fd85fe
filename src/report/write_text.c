/* write_text.c: a table for people: cost and share first, the function's name last, since it can be any length.
 *
 * Every cell is spelled twice, to measure and to write, so that no more than a line is ever held. */
#include "report/spell.h"
#include "report/table.h"

#include <string.h>

/* One column as shown. The cost is shown twice. */
typedef struct {
    size_t column;
    bool is_share;
    size_t width;
} Field;

typedef struct {
    const Table *table;
    Field fields[MOST_COLUMNS + 1];
    size_t field_count;
    Buffer cell, line;
} Layout;

static void choose_fields(Layout *layout)
{
    const Table *table = layout->table;
    if (table_is_ranked(table)) {
        layout->fields[layout->field_count++] = (Field){.column = table->cost_column};
        layout->fields[layout->field_count++] = (Field){.column = table->cost_column, .is_share = true};
    }
    for (size_t i = 0; i < table->column_count; i++) {
        ColumnType type = table->columns[i].type;
        if (type != COLUMN_COST && type != COLUMN_FUNCTION && type != COLUMN_DETAIL)
            layout->fields[layout->field_count++] = (Field){.column = i};
    }
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].type == COLUMN_FUNCTION)
            layout->fields[layout->field_count++] = (Field){.column = i};
}

static void put_share(Buffer *out, uint64_t cost, uint64_t total)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%.2f%%", total ? 100.0 * (double)cost / (double)total : 0.0);
    put_characters(out, text);
}

/* Spells a field of a row, or its heading if `cells` is NULL, into `layout->cell`. Gives its width. */
static size_t spell_field(Layout *layout, const Field *field, const Cell *cells)
{
    const Column *column = &layout->table->columns[field->column];
    Cell cell = cells ? cells[field->column] : (Cell){0};
    Buffer *out = &layout->cell;
    out->size = 0;
    if (!cells)
        put_characters(out, field->is_share ? "share" : column->name);
    else if (holds_text(column) ? !*cell.text : cell.number == NO_VALUE)
        put_characters(out, "-");
    else if (holds_text(column))
        put_printable(out, column->type == COLUMN_MODULE ? basename(cell.text) : cell.text, ESCAPE_CONTROLS);
    else if (field->is_share)
        put_share(out, cell.number, layout->table->total_cost);
    else if (column->type == COLUMN_ADDRESS)
        put_address(out, cell.number);
    else if (column->type == COLUMN_HUNDREDTHS)
        put_hundredths(out, cell.number);
    else if (column->type == COLUMN_NUMBER)
        put_decimal(out, cell.number);
    else
        put_grouped(out, cell.number);

    size_t characters = 0;
    for (size_t i = 0; i < out->size; i++)
        characters += (out->data[i] & 0xc0) != 0x80;
    return characters;
}

static void measure(Layout *layout, const Cell *cells, size_t field_count)
{
    for (Field *field = layout->fields; field < layout->fields + field_count; field++) {
        size_t width = spell_field(layout, field, cells);
        field->width = width > field->width ? width : field->width;
    }
}

static void put_spaces(Buffer *out, size_t count)
{
    memset(put_space(out, count), ' ', count);
}

static void write_line(FILE *out, Layout *layout, const Cell *cells, size_t field_count, const char *ending)
{
    enum { GUTTER = 2 };
    Buffer *line = &layout->line;
    line->size = 0;
    size_t owed = 0; /* spaces, which the end of a line does without */
    for (const Field *field = layout->fields; field < layout->fields + field_count; field++) {
        size_t padding = field->width - spell_field(layout, field, cells);
        bool is_left_aligned = holds_text(&layout->table->columns[field->column]);
        put_spaces(line, owed + (is_left_aligned ? 0 : padding));
        put_bytes(line, layout->cell.data, layout->cell.size);
        owed = GUTTER + (is_left_aligned ? padding : 0);
    }
    put_characters(line, ending);
    (void)fwrite(line->data, 1, line->size, out);
}

void write_text(FILE *out, const Table *table, size_t row_count)
{
    enum { TOTAL_FIELDS = 2 };
    if (!table->rows.count)
        return;
    Arena scratch = {0};
    Layout layout = {.table = table, .cell.arena = &scratch, .line.arena = &scratch};
    choose_fields(&layout);
    bool has_total = table_is_ranked(table);
    Cell total[MOST_COLUMNS] = {0};
    if (has_total) {
        total[table->cost_column].number = table->total_cost;
        measure(&layout, total, TOTAL_FIELDS);
    }
    measure(&layout, NULL, layout.field_count);
    for (size_t row = 0; row < row_count; row++)
        measure(&layout, table_row(table, row), layout.field_count);

    write_line(out, &layout, NULL, layout.field_count, "\n");
    for (size_t row = 0; row < row_count && !ferror(out); row++)
        write_line(out, &layout, table_row(table, row), layout.field_count, "\n");
    if (has_total)
        write_line(out, &layout, total, TOTAL_FIELDS, "  total\n");
    if (row_count < table->rows.count)
        (void)fprintf(out, "Showing %s of %s rows; --top N shows N, and --top 0 all.\n", grouped(&scratch, row_count),
                      grouped(&scratch, table->rows.count));
    arena_free(&scratch);
}
