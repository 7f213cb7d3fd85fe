/* write.c: a diff as text, Markdown or JSON. The first two spell the same cells, and differ only in their frame. */
#include "report/diff/diff.h"
#include "report/spell.h"

#include <ctype.h>
#include <jansson.h>

/* The numbers come first. */
enum { CELL_OLD, CELL_NEW, CELL_CHANGE, CELL_PERCENT, CELL_MARK, CELL_MODULE, CELL_FUNCTION, CELL_COUNT };

typedef struct {
    const char *cells[CELL_COUNT]; /* safe to print */
} Line;

typedef struct {
    Arena arena;
    const char *title;
    VEC(Line) lines; /* the heading, the rows and the total */
    Notes notes;
} Page;

static double as_percentage(uint64_t millionths)
{
    return (double)millionths / PERCENT;
}

static double percent_change(const DiffRow *row)
{
    double size = 100.0 * (double)diff_distance(row) / (double)row->values[OLD];
    return row->values[NEW] < row->values[OLD] ? -size : size;
}

static const char *spell_percent(Arena *arena, const DiffRow *row)
{
    if (!row->ran[NEW])
        return "gone";
    if (!row->ran[OLD] || (!row->values[OLD] && row->values[NEW]))
        return "new";
    return diff_distance(row) ? arena_printf(arena, "%+.2f%%", percent_change(row)) : "0.00%";
}

static const char *spell_function(Arena *arena, const DiffRow *row)
{
    return printable(arena, *row->file ? arena_printf(arena, "%s [%s]", row->function, row->file) : row->function);
}

const char *diff_verdict(Arena *arena, const Diff *diff)
{
    if (!diff->request->has_limit)
        return NULL;
    const char *limit = arena_printf(arena, "%.10g%%", as_percentage(diff->request->limit));
    if (!diff->request->functions.count)
        return arena_printf(arena, "%s: the total %s by more than %s (%s).", diff->over_count ? "Failed" : "Passed",
                            diff->over_count ? "grew" : "did not grow", limit, spell_percent(arena, &diff->total));
    if (!diff->over_count)
        return arena_printf(arena, "Passed: no chosen function grew by more than %s.", limit);
    const DiffRow *worst = diff->rows.items;
    return arena_printf(arena, "Failed: %s grew by more than %s: %s (%s)%s.",
                        quantity(arena, diff->over_count, "function", "functions"), limit, spell_function(arena, worst),
                        spell_percent(arena, worst), diff->over_count > 1 ? " and others" : "");
}

static size_t count_shown(const Diff *diff)
{
    size_t over = diff->over_count - diff->total.is_over,
           wanted = diff->request->top > over ? diff->request->top : over;
    return wanted < diff->rows.count ? wanted : diff->rows.count;
}

static void add_line(Page *page, const DiffRow *row)
{
    Arena *arena = &page->arena;
    const char *sign = !diff_distance(row) ? "" : row->values[NEW] > row->values[OLD] ? "+" : "-";
    Line line = {{grouped(arena, row->values[OLD]), grouped(arena, row->values[NEW]),
                  arena_printf(arena, "%s%s", sign, grouped(arena, diff_distance(row))), spell_percent(arena, row),
                  row->is_over ? "FAIL" : "", printable(arena, basename(row->module)), spell_function(arena, row)}};
    VEC_PUSH(arena, page->lines, line);
}

static void fill_page(Page *page, const Diff *diff)
{
    Arena *arena = &page->arena;
    const DiffRequest *request = diff->request;
    page->title = printable(arena, arena_printf(arena, "Change in %s %s from %s to %s",
                                                request->is_inclusive ? "inclusive" : "self", diff->metric,
                                                request->paths[OLD], request->paths[NEW]));
    VEC_PUSH(arena, page->lines, (Line){{"old", "new", "change", "percent", "", "module", "function"}});
    size_t shown = count_shown(diff);
    for (size_t i = 0; i < shown; i++)
        add_line(page, &diff->rows.items[i]);
    add_line(page, &diff->total);
    if (shown < diff->rows.count)
        VEC_PUSH(arena, page->notes,
                 arena_printf(arena, "Showing %s of %s rows; --top N shows N, and --top 0 all.", grouped(arena, shown),
                              grouped(arena, diff->rows.count)));
    if (!diff->rows.count)
        VEC_PUSH(arena, page->notes, request->least_share ? "No large function changed." : "No function changed.");
    VEC_EACH (note, diff->notes)
        VEC_PUSH(arena, page->notes, *note);
    if (request->has_limit)
        VEC_PUSH(arena, page->notes, diff_verdict(arena, diff));
}

static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

void diff_write_text(FILE *out, const Diff *diff)
{
    Page page = {0};
    fill_page(&page, diff);
    int widths[CELL_FUNCTION] = {0};
    VEC_EACH (line, page.lines)
        for (size_t i = 0; i < CELL_FUNCTION; i++)
            widths[i] = width_of(line->cells[i]) > widths[i] ? width_of(line->cells[i]) : widths[i];
    (void)fprintf(out, "%s\n\n", page.title);
    VEC_EACH (line, page.lines) {
        for (size_t i = 0; i < CELL_FUNCTION; i++) {
            int padding = widths[i] - width_of(line->cells[i]), before = i < CELL_MARK ? padding : 0;
            if (widths[i])
                (void)fprintf(out, "%*s%s%*s  ", before, "", line->cells[i], padding - before, "");
        }
        (void)fprintf(out, "%s\n", line->cells[CELL_FUNCTION]);
    }
    VEC_EACH (note, page.notes)
        (void)fprintf(out, "%s%s\n", note == page.notes.items ? "\n" : "", *note);
    arena_free(&page.arena);
}

/* An underscore inside a word is no markup, and is common enough in names to be left readable. */
static bool is_markdown(const char *text, const char *at)
{
    if (*at == '_')
        return at == text || !isalnum((unsigned char)at[-1]) || !isalnum((unsigned char)at[1]);
    return strchr("\\`*[]|~$#@", *at) || (*at == ':' && at[1] == '/');
}

static void put_markdown(FILE *out, const char *before, const char *text, const char *after)
{
    (void)fputs(before, out);
    for (const char *at = text; *at; at++) {
        if (strchr("<>&", *at))
            (void)fputs(*at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;", out);
        else
            (void)fprintf(out, "%s%c", is_markdown(text, at) ? "\\" : "", *at);
    }
    (void)fputs(after, out);
}

void diff_write_markdown(FILE *out, const Diff *diff)
{
    Page page = {0};
    fill_page(&page, diff);
    put_markdown(out, "### ", page.title, "\n\n");
    VEC_EACH (line, page.lines) {
        for (size_t i = 0; i < CELL_COUNT; i++)
            put_markdown(out, "| ", line->cells[i], i + 1 < CELL_COUNT ? " " : " |\n");
        for (size_t i = 0; line == page.lines.items && i < CELL_COUNT; i++)
            (void)fprintf(out, "| %s%s", i < CELL_MARK ? "--:" : "---", i + 1 < CELL_COUNT ? " " : " |\n");
    }
    VEC_EACH (note, page.notes)
        put_markdown(out, "\n", *note, "\n");
    arena_free(&page.arena);
}

static json_t *json_text(const char *text)
{
    Arena scratch = {0};
    Buffer spelled = {.arena = &scratch};
    put_printable(&spelled, text, KEEP_ASCII_CONTROLS);
    put_u8(&spelled, 0);
    json_t *string = json_string((const char *)spelled.data);
    arena_free(&scratch);
    return string;
}

static json_t *json_values(const DiffRow *row)
{
    json_t *percent = row->values[OLD] ? json_real(percent_change(row)) : row->values[NEW] ? json_null() : json_real(0);
    return json_pack("{sI sI sI so sb}", "old", (json_int_t)row->values[OLD], "new", (json_int_t)row->values[NEW],
                     "change", (json_int_t)(row->values[NEW] - row->values[OLD]), "percent", percent, "failed",
                     row->is_over);
}

static json_t *json_row(const DiffRow *row)
{
    json_t *object = json_pack("{so so so}", "module", json_text(row->module), "function", json_text(row->function),
                               "file", json_text(row->file));
    json_object_update_new(object, json_values(row));
    return object;
}

void diff_write_json(FILE *out, const Diff *diff)
{
    enum { INDENT = 1, DIGITS = 10 };
    const DiffRequest *request = diff->request;
    json_t *functions = json_array(), *notes = json_array();
    for (size_t i = 0; i < count_shown(diff); i++)
        json_array_append_new(functions, json_row(&diff->rows.items[i]));
    VEC_EACH (note, diff->notes)
        json_array_append_new(notes, json_text(*note));
    json_t *all =
        json_pack("{so so so sb so sb so so so}", "old", json_text(request->paths[OLD]), "new",
                  json_text(request->paths[NEW]), "metric", json_text(diff->metric), "inclusive", request->is_inclusive,
                  "fail_above", request->has_limit ? json_real(as_percentage(request->limit)) : json_null(), "failed",
                  diff->over_count != 0, "total", json_values(&diff->total), "notes", notes, "functions", functions);
    (void)json_dumpf(all, out, JSON_INDENT(INDENT) | JSON_REAL_PRECISION(DIGITS));
    (void)fputs("\n", out);
    json_decref(all);
}
