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

static void put_text(Buffer *out, const Syntax *syntax, const char *text, LastString *last)
{
    if (text != last->text) {
        /* The end of the row serves as scratch space. */
        size_t start = out->size;
        put_printable(out, text, syntax->controls);
        last->text = text;
        last->quoted.size = 0;
        syntax->put_quoted(&last->quoted, (Slice){out->data + start, out->size - start});
        out->size = start;
    }
    put_bytes(out, last->quoted.data, last->quoted.size);
}

static void put_number(Buffer *out, const Syntax *syntax, ColumnType type, uint64_t number)
{
    if (number == NO_VALUE) {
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
    Buffer line = {.arena = &scratch};
    put_space(&line, 0);
    const char *prefixes[MOST_COLUMNS];
    LastString last[MOST_COLUMNS];
    for (size_t i = 0; i < table->column_count; i++) {
        const char *label = syntax->names_each_cell ? arena_printf(&scratch, "\"%s\":", table->columns[i].name) : "";
        prefixes[i] = arena_printf(&scratch, "%s%s", i ? "," : syntax->row_start, label);
        last[i] = (LastString){.quoted.arena = &scratch};
    }
    for (size_t row = 0; row < row_count && !ferror(out); row++) {
        const Cell *cells = table_row(table, row);
        line.size = 0;
        put_characters(&line, row ? syntax->between_rows : "");
        for (size_t i = 0; i < table->column_count; i++) {
            put_characters(&line, prefixes[i]);
            if (holds_text(&table->columns[i]))
                put_text(&line, syntax, cells[i].text, &last[i]);
            else
                put_number(&line, syntax, table->columns[i].type, cells[i].number);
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
    for (size_t i = 0; i < table->column_count; i++)
        (void)fprintf(out, "%s%c", table->columns[i].name, i + 1 < table->column_count ? ',' : '\n');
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
