/* write_text.c: a table for people: cost and share first, the function's name last, since it can be any length.
 *
 * Every cell is spelled twice, to measure and to write, so that no more than a line is ever held. To fit a terminal,
 * long texts lose their middles, and then columns are left out from the right. */
#include "report/spell.h"
#include "report/table.h"

enum {
    GUTTER = 2,
    WIDEST_PADDED_NAME = 60, /* a longer name before another column pushes only its own row out of line */
    SHORTEST_NAME = 28,
    SHORTEST_TEXT = 14,
};

static const char ellipsis[] = "...";

/* One column as shown. The cost is shown twice. */
typedef struct {
    size_t column;
    bool is_share;
    size_t width;
} Field;

typedef struct {
    const Table *table;
    Arena *arena;
    VEC(Field) fields;
    size_t leading_fields; /* for the cost */
    size_t remark_column;  /* column_count if there is none */
    const char *left_out;  /* the names of columns, or NULL */
    Buffer cell, line, spelled;
} Layout;

static bool is_name(ColumnType type)
{
    return type == COLUMN_FUNCTION || type == COLUMN_SPELLED;
}

static const Column *column_of(const Layout *layout, const Field *field)
{
    return &layout->table->columns[field->column];
}

static void choose_fields(Layout *layout)
{
    const Table *table = layout->table;
    if (table_is_ranked(table)) {
        VEC_PUSH(layout->arena, layout->fields, (Field){.column = table->cost_column});
        VEC_PUSH(layout->arena, layout->fields, (Field){.column = table->cost_column, .is_share = true});
    }
    layout->leading_fields = layout->fields.count;
    layout->remark_column = table->column_count;
    for (size_t i = 0; i < table->column_count; i++) {
        ColumnType type = table->columns[i].type;
        if (type == COLUMN_REMARK)
            layout->remark_column = i;
        else if (type != COLUMN_COST && type != COLUMN_DETAIL && type != COLUMN_EMPTY && !is_name(type))
            VEC_PUSH(layout->arena, layout->fields, (Field){.column = i});
    }
    for (size_t i = 0; i < table->column_count; i++)
        if (is_name(table->columns[i].type))
            VEC_PUSH(layout->arena, layout->fields, (Field){.column = i});
}

static bool starts_character(uint8_t byte)
{
    return (byte & 0xc0) != 0x80;
}

static size_t count_characters(const Buffer *text)
{
    size_t characters = 0;
    for (size_t i = 0; i < text->size; i++)
        characters += starts_character(text->data[i]);
    return characters;
}

/* The offset of the character with this index, or the size. */
static size_t offset_of_character(const Buffer *text, size_t index)
{
    size_t at = 0;
    while (at < text->size && !(starts_character(text->data[at]) && !index--))
        at++;
    return at;
}

/* Takes out the middle, if the text is wider. Gives its width. */
static size_t shorten(Buffer *text, size_t width)
{
    size_t characters = count_characters(text), dots = strlen(ellipsis);
    if (characters <= width || width <= dots)
        return characters;
    size_t tail = (width - dots) / 3, head_end = offset_of_character(text, width - dots - tail);
    size_t tail_start = offset_of_character(text, characters - tail);
    memmove(text->data + head_end + dots, text->data + tail_start, text->size - tail_start);
    memcpy(text->data + head_end, ellipsis, dots);
    text->size -= tail_start - head_end - dots;
    return width;
}

static void put_share(Buffer *out, uint64_t cost, const Table *table)
{
    uint64_t whole = table->whole_cost ? table->whole_cost : table->total_cost;
    char text[32];
    (void)snprintf(text, sizeof text, "%.2f%%", whole ? 100.0 * (double)cost / (double)whole : 0.0);
    put_characters(out, text);
}

static void put_number(Buffer *out, ColumnType type, uint64_t number)
{
    if (type == COLUMN_ADDRESS)
        put_address(out, number);
    else if (type == COLUMN_HUNDREDTHS)
        put_grouped_hundredths(out, number);
    else if (type == COLUMN_NUMBER)
        put_decimal(out, number);
    else
        put_grouped(out, number);
}

/* Spells a field of a row, or its heading if `cells` is NULL, into `layout->cell`. */
static void spell_field(Layout *layout, const Field *field, const Cell *cells)
{
    const Column *column = column_of(layout, field);
    Buffer *out = &layout->cell;
    out->size = 0;
    if (!cells) {
        put_printable(out, field->is_share ? "share" : column->name, ESCAPE_CONTROLS);
    } else if (holds_text(column)) {
        const char *text = cell_text(layout->table, field->column, cells[field->column], &layout->spelled);
        put_printable(out, column->type == COLUMN_MODULE ? basename(text) : text, ESCAPE_CONTROLS);
    } else if (cells[field->column].number != NO_VALUE && field->is_share) {
        put_share(out, cells[field->column].number, layout->table);
    } else if (cells[field->column].number != NO_VALUE) {
        put_number(out, column->type, cells[field->column].number);
    }
    if (!out->size)
        put_characters(out, "-");
}

static void measure(Layout *layout, const Cell *cells, size_t field_count)
{
    for (size_t i = 0; i < field_count; i++) {
        Field *field = &layout->fields.items[i];
        spell_field(layout, field, cells);
        size_t width = count_characters(&layout->cell);
        if (is_name(column_of(layout, field)->type) && !layout->table->width && width > WIDEST_PADDED_NAME)
            width = WIDEST_PADDED_NAME;
        field->width = width > field->width ? width : field->width;
    }
}

static size_t least_width(const Layout *layout, const Field *field)
{
    const Column *column = column_of(layout, field);
    size_t least = is_name(column->type) ? SHORTEST_NAME : SHORTEST_TEXT;
    return holds_text(column) && least < field->width ? least : field->width;
}

typedef enum { AS_MEASURED, SHORTENED } Widths;

static bool fits(const Layout *layout, Widths widths)
{
    size_t width = 0;
    VEC_EACH (field, layout->fields)
        width += GUTTER + (widths == SHORTENED ? least_width(layout, field) : field->width);
    return width <= layout->table->width + GUTTER;
}

/* Beside a name, the address says least. Otherwise it is the last figure that the rows are not sorted by; or NULL. */
static Field *least_needed(const Layout *layout)
{
    Field *chosen = NULL;
    for (size_t i = layout->leading_fields; i < layout->fields.count; i++) {
        Field *field = &layout->fields.items[i];
        const Column *column = column_of(layout, field);
        if (holds_text(column) || column->type == COLUMN_NUMBER || column->name == layout->table->sorted_by)
            continue;
        if (column->type != COLUMN_ADDRESS)
            chosen = field;
        else if (layout->remark_column < layout->table->column_count)
            return field;
    }
    return chosen;
}

static void leave_out_columns(Layout *layout)
{
    for (Field *field; !fits(layout, SHORTENED) && (field = least_needed(layout));) {
        const char *name = printable(layout->arena, column_of(layout, field)->name);
        layout->left_out = layout->left_out ? arena_printf(layout->arena, "%s, %s", name, layout->left_out) : name;
        memmove(field, field + 1, (size_t)(&VEC_LAST(layout->fields) - field) * sizeof *field);
        layout->fields.count--;
    }
}

static void narrow_texts(Layout *layout)
{
    while (!fits(layout, AS_MEASURED)) {
        Field *widest = NULL;
        size_t most_to_spare = 0;
        VEC_EACH (field, layout->fields) {
            size_t to_spare = field->width - least_width(layout, field);
            widest = to_spare > most_to_spare ? field : widest;
            most_to_spare = to_spare > most_to_spare ? to_spare : most_to_spare;
        }
        if (!widest)
            return;
        widest->width--;
    }
}

static void put_spaces(Buffer *out, size_t count)
{
    memset(put_space(out, count), ' ', count);
}

static void start_line(Layout *layout, const Cell *cells, size_t field_count)
{
    Buffer *line = &layout->line;
    line->size = 0;
    size_t owed = 0; /* spaces, which the end of a line does without */
    for (size_t i = 0; i < field_count; i++) {
        const Field *field = &layout->fields.items[i];
        spell_field(layout, field, cells);
        size_t width = shorten(&layout->cell, layout->table->width ? field->width : SIZE_MAX);
        size_t padding = width < field->width ? field->width - width : 0;
        bool is_left_aligned = holds_text(column_of(layout, field)) && column_of(layout, field)->type != COLUMN_NUMERAL;
        put_spaces(line, owed + (is_left_aligned ? 0 : padding));
        put_bytes(line, layout->cell.data, layout->cell.size);
        owed = GUTTER + (is_left_aligned ? padding : 0);
    }
}

/* One that does not fit goes on a line of its own. */
static void add_remark(Layout *layout, const char *remark)
{
    size_t width = layout->table->width ? layout->table->width : SIZE_MAX;
    Buffer *text = &layout->cell;
    text->size = 0;
    put_characters(text, "  (");
    put_characters(text, layout->table->columns[layout->remark_column].name);
    put_characters(text, ": ");
    put_printable(text, remark, ESCAPE_CONTROLS);
    put_characters(text, ")");
    size_t length = shorten(text, width);
    if (count_characters(&layout->line) + length > width) {
        put_characters(&layout->line, "\n");
        put_spaces(&layout->line, width - length);
    }
    put_bytes(&layout->line, text->data, text->size);
}

static void end_line(FILE *out, Layout *layout, const char *ending)
{
    put_characters(&layout->line, ending);
    (void)fwrite(layout->line.data, 1, layout->line.size, out);
}

static void write_rows(FILE *out, Layout *layout, size_t row_count)
{
    start_line(layout, NULL, layout->fields.count);
    end_line(out, layout, "\n");
    for (size_t row = 0; row < row_count && !ferror(out); row++) {
        const Cell *cells = table_row(layout->table, row);
        start_line(layout, cells, layout->fields.count);
        if (layout->remark_column < layout->table->column_count && *cells[layout->remark_column].text)
            add_remark(layout, cells[layout->remark_column].text);
        end_line(out, layout, "\n");
    }
}

void write_text(FILE *out, const Table *table, size_t row_count)
{
    if (!table->rows.count)
        return;
    Arena scratch = {0};
    Layout layout = {table, &scratch, .cell.arena = &scratch, .line.arena = &scratch, .spelled.arena = &scratch};
    choose_fields(&layout);
    bool has_total = table_is_ranked(table) && !table->costs_overlap;
    Cell *total = ARENA_NEW(&scratch, Cell, table->column_count);
    if (has_total) {
        total[table->cost_column].number = table->total_cost;
        measure(&layout, total, layout.leading_fields);
    }
    measure(&layout, NULL, layout.fields.count);
    for (size_t row = 0; row < row_count; row++)
        measure(&layout, table_row(table, row), layout.fields.count);
    if (table->width) {
        leave_out_columns(&layout);
        narrow_texts(&layout);
    }

    write_rows(out, &layout, row_count);
    if (has_total) {
        start_line(&layout, total, layout.leading_fields);
        end_line(out, &layout, "  total\n");
    }
    if (row_count < table->rows.count)
        (void)fprintf(out, "Showing %s of %s rows; --top N shows N, and --top 0 all.\n", grouped(&scratch, row_count),
                      grouped(&scratch, table->rows.count));
    if (layout.left_out)
        (void)fprintf(out, "Left out to fit: %s. A pipe or a file gets all.\n", layout.left_out);
    arena_free(&scratch);
}
