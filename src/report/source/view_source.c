/* view_source.c: source text with its counts in the margin, and remarks on inlining and branches below their lines. */
#include "image/demangle.h"
#include "report/filter.h"
#include "report/source/list.h"
#include "report/source/listing.h"
#include "report/source/scope.h"
#include "report/spell.h"

#include <inttypes.h>

enum { TAB_WIDTH = 8, MOST_REMARKS = 3, MOST_MISSING_FILES = 5 };

typedef struct {
    FILE *out;
    Arena scratch; /* for one line */
    uint64_t total;
    int width; /* of the columns of counts */
    const Metric *metric;
    const char *value; /* for the next row only, or NULL */
} Printer;

/* Tabs become spaces, since the margin would shift their stops. */
static const char *shown_text(Arena *arena, const char *text)
{
    Buffer out = {.arena = arena};
    size_t column = 0;
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        size_t spaces = *at == '\t' ? TAB_WIDTH - column % TAB_WIDTH : 0;
        if (spaces)
            memset(put_space(&out, spaces), ' ', spaces);
        else
            put_u8(&out, *at);
        column += spaces ? spaces : (*at & 0xc0) != 0x80;
    }
    put_u8(&out, 0);
    return printable(arena, (const char *)out.data);
}

static const char *share_of(Printer *printer, uint64_t executed)
{
    return arena_printf(&printer->scratch, "%.2f%%",
                        printer->total ? 100.0 * (double)executed / (double)printer->total : 0.0);
}

static void print_row(Printer *printer, const char *executed, const char *share, const char *count, const char *number,
                      const char *text)
{
    if (printer->metric)
        (void)fprintf(printer->out, "%*s  ", printer->width, printer->value ? printer->value : "");
    printer->value = NULL;
    (void)fprintf(printer->out, "%*s  %7s  %*s  %6s%s%s\n", printer->width, executed, share, printer->width, count,
                  number, *text ? "  " : "", text);
}

static void print_below(Printer *printer, const char *indent, const char *remark)
{
    print_row(printer, "", "", "", "",
              arena_printf(&printer->scratch, "%.*s^ %s", (int)strspn(indent, " "), indent, remark));
}

static const char *describe_remark(Printer *printer, const Remark *remark)
{
    Arena *arena = &printer->scratch;
    const char *name = *remark->symbol ? demangle(arena, remark->symbol, false) : "a function";
    const char *what = remark->kind == REMARK_CALL
                           ? arena_printf(arena, "inlined here: %s", name)
                           : arena_printf(arena, "inlined at %s:%u in %s", basename(remark->file), remark->line, name);
    return printable(arena, arena_printf(arena, "%s (%s, %s)", what, grouped(arena, remark->executed),
                                         share_of(printer, remark->executed)));
}

static void print_remarks(Printer *printer, const ListedLine *line, const char *indent, RemarkKind kind)
{
    uint64_t seen = 0, others = 0;
    for (size_t i = 0; i < line->remark_count; i++) {
        const Remark *remark = &line->remarks[i];
        if (remark->kind == kind && ++seen <= MOST_REMARKS)
            print_below(printer, indent, describe_remark(printer, remark));
        else if (remark->kind == kind)
            others += remark->executed;
    }
    if (others)
        print_below(printer, indent,
                    arena_printf(&printer->scratch, "and %" PRIu64 " more (%s, %s)", seen - MOST_REMARKS,
                                 grouped(&printer->scratch, others), share_of(printer, others)));
}

static void print_branches(Printer *printer, const ListedLine *line, const char *indent)
{
    size_t idle = 0;
    Buffer targets = {.arena = &printer->scratch};
    for (size_t i = 0; i < line->way_count; i++) {
        const Way *way = &line->ways[i];
        idle += !way->count;
        if (!way->count && way->to_line) {
            put_characters(&targets, targets.size ? ", " : ": to line ");
            put_decimal(&targets, way->to_line);
        }
    }
    put_u8(&targets, 0);
    if (idle)
        print_below(printer, indent,
                    arena_printf(&printer->scratch, "%zu of %zu branches never taken%s", idle, line->way_count,
                                 (const char *)targets.data));
}

static void print_line(Printer *printer, const ListedLine *line)
{
    Arena *arena = &printer->scratch;
    const char *number = arena_printf(arena, "%u", line->number), *text = shown_text(arena, line->text);
    const CountedLine *counts = line->counts;
    printer->value = line->value ? grouped(arena, line->value) : NULL;
    if (counts && counts->count) {
        print_row(printer, grouped(arena, counts->executed), share_of(printer, counts->executed),
                  grouped(arena, counts->count), number, text);
        print_branches(printer, line, text);
    } else {
        print_row(printer, "", "", counts ? "never" : "", number, text);
    }
    print_remarks(printer, line, text, REMARK_CALL);
    print_remarks(printer, line, text, REMARK_ORIGIN);
    arena_free(arena);
}

static const char *describe_cost(Printer *printer, uint64_t executed)
{
    return arena_printf(&printer->scratch, "%s, %s",
                        quantity(&printer->scratch, executed, "instruction", "instructions"),
                        share_of(printer, executed));
}

static void print_file(Printer *printer, const ListedFile *file)
{
    (void)fprintf(printer->out, "%s (%s)\n", printable(&printer->scratch, file->text.path),
                  describe_cost(printer, file->source->executed));
    printer->value = printer->metric ? printable(&printer->scratch, printer->metric->name) : NULL;
    print_row(printer, "instructions", "share", "count", "line", "");
    VEC_EACH (line, file->lines) {
        if (line > file->lines.items && line->number != line[-1].number + 1)
            print_row(printer, "", "", "", "...", "");
        print_line(printer, line);
    }
}

/* Few people have the source of the system's libraries, so those files are not named unless they were asked for. */
static void note_files_not_shown(const Report *report, const Listing *listing)
{
    Printer speller = {.total = listing->executed};
    size_t named = 0;
    bool has_unnamed = false;
    VEC_EACH (file, listing->files) {
        const SourceFile *source = file->source;
        SourceState state = file->text.state;
        bool is_expected = !has_filters(report->request) && is_of_system(source->uses.items->module->map.path);
        if (state == SOURCE_MISSING && (is_expected || ++named > MOST_MISSING_FILES))
            has_unnamed = true;
        else if (state != SOURCE_SAME)
            report_note(report, "Not shown: %s (%s) %s.", source->path, describe_cost(&speller, source->executed),
                        explain_source_state(state));
    }
    if (has_unnamed)
        report_note(report, "Not shown: the source of %s was not found; '--by line' has the counts.",
                    named > MOST_MISSING_FILES ? "more files" : "system libraries");
    VEC_EACH (module, report->counts.modules) {
        const ModuleMap *map = &module->module->map;
        if (module->executed && !map->lines.count && !has_filters(report->request) && !is_of_system(map->path))
            report_note(report, "Not shown: %s has no lines; build with -g, or give its debug file with --debug-dir.",
                        map->path);
    }
    arena_free(&speller.scratch);
}

static int column_width(Arena *arena, const Listing *listing)
{
    const Metric *metric = listing->metric;
    const char *const widest[] = {"instructions", grouped(arena, listing->executed), metric ? metric->name : "",
                                  metric ? grouped(arena, metric_total(metric)) : ""};
    size_t width = 0;
    for (size_t i = 0; i < COUNT_OF(widest); i++)
        width = strlen(widest[i]) > width ? strlen(widest[i]) : width;
    return (int)width;
}

static bool print_source(FILE *out, const Report *report, Error *err)
{
    Finder finder = finder_open(report);
    Listing listing;
    bool is_listed = make_listing(report, &finder, &listing, err);
    Printer printer = {out, .total = listing.executed, .width = column_width(report->arena, &listing),
                       .metric = listing.metric};
    const char *separator = "";
    VEC_EACH (file, listing.files) {
        if (file->lines.count) {
            (void)fputs(separator, out);
            print_file(&printer, file);
            separator = "\n";
        }
    }
    if (listing.is_cut)
        (void)fputs("Showing the costliest lines; --top N shows N, and --file or --function shows all of one.\n", out);
    note_files_not_shown(report, &listing);
    arena_free(&printer.scratch);
    finder_close(&finder);
    return is_listed;
}

static bool add_lines(Table *table, const Report *report, Error *err)
{
    Finder finder = finder_open(report);
    Listing listing;
    bool is_listed = make_listing(report, &finder, &listing, err);
    size_t values = listing.metric ? table_use_column(table, listing.metric->name, COLUMN_SIZE) : 0;
    VEC_EACH (file, listing.files) {
        VEC_EACH (line, file->lines) {
            uint64_t inlined = 0;
            for (size_t i = 0; i < line->remark_count; i++)
                inlined += line->remarks[i].kind == REMARK_CALL ? line->remarks[i].executed : 0;
            TABLE_ADD(table, {.text = file->text.path}, {line->number}, {line->counts ? line->counts->count : NO_VALUE},
                      {line->counts ? line->counts->executed : NO_VALUE}, {inlined}, {.text = line->text});
            if (listing.metric)
                table_cell(table, table->rows.count - 1, values)->number = line->value;
        }
    }
    note_files_not_shown(report, &listing);
    finder_close(&finder);
    return is_listed;
}

const View view_source = {
    .name = "source",
    .summary = "source text, with counts in the margin",
    .columns = {{"file", COLUMN_TEXT},
                {"line", COLUMN_NUMBER},
                {"count", COLUMN_COUNT},
                {"instructions", COLUMN_COUNT},
                {"inlined", COLUMN_COUNT},
                {"text", COLUMN_TEXT}},
    .add_rows = add_lines,
    .print = print_source,
    .needs_lines = true,
    .applies_filters = true,
};
