/* write_data.c: a table as CSV or JSON, a row at a time.
 *
 * Neighbouring rows mostly share their module and function, so each column keeps the last string that it quoted. */
#include "report/spell.h"
#include "report/table.h"

#include <jansson.h>
#include <string.h>

typedef struct {
    const char *row_start, *row_end, *between_rows;
    const char *no_number;
    const char *address_quote;
    bool names_each_cell;
    Controls controls;
    void (*put_quoted)(Buffer *out, Slice text);
} Syntax;

static void put_csv_string(Buffer *out, Slice text)
{
    bool needs_quotes = false;
    for (size_t i = 0; i < text.size; i++)
        needs_quotes |= text.data[i] == ',' || text.data[i] == '"' || text.data[i] == ';';
    put_characters(out, needs_quotes ? "\"" : "");
    /* A spreadsheet would run such a cell as a formula, even after spaces and within quotes. */
    size_t first = 0;
    while (first < text.size && text.data[first] == ' ')
        first++;
    if (first < text.size && strchr("=+-@", text.data[first]))
        put_u8(out, '\'');
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '"')
            put_u8(out, '"');
        put_u8(out, text.data[i]);
    }
    put_characters(out, needs_quotes ? "\"" : "");
}

static int append_to_buffer(const char *bytes, size_t size, void *buffer)
{
    put_bytes(buffer, bytes, size);
    return 0;
}

static void put_json_string(Buffer *out, Slice text)
{
    json_t *string = json_stringn(text.size ? (const char *)text.data : "", text.size);
    if (json_dump_callback(string, append_to_buffer, out, JSON_ENCODE_ANY) != 0)
        put_characters(out, "null");
    json_decref(string);
}

typedef struct {
    const char *text;
    Buffer quoted;
} LastString;

/* Quotes the text into `last`. The end of `scratch` is used and given back. */
static void quote(Buffer *scratch, const Syntax *syntax, const char *text, LastString *last)
{
    size_t start = scratch->size;
    put_space(scratch, 0);
    put_printable(scratch, text, syntax->controls);
    last->text = text;
    last->quoted.size = 0;
    syntax->put_quoted(&last->quoted, (Slice){scratch->data + start, scratch->size - start});
    scratch->size = start;
}

/* A tool chooses the names of its columns, so they too are untrusted. */
static const char *quoted_name(Arena *arena, const Syntax *syntax, const Column *column)
{
    LastString name = {.quoted.arena = arena};
    quote(&(Buffer){.arena = arena}, syntax, column->name, &name);
    put_u8(&name.quoted, 0);
    return (const char *)name.quoted.data;
}

static void put_number(Buffer *out, const Syntax *syntax, ColumnType type, uint64_t number)
{
    if (number == NO_VALUE || type == COLUMN_EMPTY) {
        put_characters(out, syntax->no_number);
    } else if (type == COLUMN_ADDRESS) {
        put_characters(out, syntax->address_quote);
        put_address(out, number);
        put_characters(out, syntax->address_quote);
    } else if (type == COLUMN_HUNDREDTHS) {
        put_hundredths(out, number);
    } else {
        put_decimal(out, number);
    }
}

static void write_rows(FILE *out, const Table *table, size_t row_count, const Syntax *syntax)
{
    Arena scratch = {0};
    Buffer line = {.arena = &scratch}, spelled = {.arena = &scratch};
    const char **prefixes = ARENA_NEW(&scratch, const char *, table->column_count);
    LastString *last = ARENA_NEW(&scratch, LastString, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        const char *name = quoted_name(&scratch, syntax, &table->columns[i]), *start = i ? "," : syntax->row_start;
        prefixes[i] = syntax->names_each_cell ? arena_printf(&scratch, "%s%s:", start, name) : start;
        last[i].quoted.arena = &scratch;
        if (!syntax->names_each_cell)
            (void)fprintf(out, "%s%s%s", start, name, i + 1 < table->column_count ? "" : syntax->row_end);
    }
    for (size_t row = 0; row < row_count && !ferror(out); row++) {
        const Cell *cells = table_row(table, row);
        line.size = 0;
        put_characters(&line, row ? syntax->between_rows : "");
        for (size_t i = 0; i < table->column_count; i++) {
            put_characters(&line, prefixes[i]);
            if (!holds_text(&table->columns[i])) {
                put_number(&line, syntax, table->columns[i].type, cells[i].number);
                continue;
            }
            if (table->columns[i].type == COLUMN_NUMERAL) {
                put_characters(&line, *cells[i].text ? cells[i].text : syntax->no_number);
                continue;
            }
            if (table->columns[i].type == COLUMN_SPELLED || cells[i].text != last[i].text)
                quote(&line, syntax, cell_text(table, i, cells[i], &spelled), &last[i]);
            put_bytes(&line, last[i].quoted.data, last[i].quoted.size);
        }
        put_characters(&line, syntax->row_end);
        (void)fwrite(line.data, 1, line.size, out);
    }
    arena_free(&scratch);
}

void write_csv(FILE *out, const Table *table, size_t row_count)
{
    static const Syntax csv = {.row_start = "",
                               .row_end = "\n",
                               .between_rows = "",
                               .no_number = "",
                               .address_quote = "",
                               .controls = ESCAPE_CONTROLS,
                               .put_quoted = put_csv_string};
    write_rows(out, table, row_count, &csv);
}

void write_json(FILE *out, const Table *table, size_t row_count)
{
    static const Syntax json = {.row_start = "\n{",
                                .row_end = "}",
                                .between_rows = ",",
                                .no_number = "null",
                                .address_quote = "\"",
                                .names_each_cell = true,
                                .controls = KEEP_ASCII_CONTROLS,
                                .put_quoted = put_json_string};
    (void)fputs("[", out);
    write_rows(out, table, row_count, &json);
    (void)fputs(row_count ? "\n]\n" : "]\n", out);
}
