/* view_path.c: the paths through each function, with the lines that they pass. Text shows them over the source. */
#include "base/sorted.h"
#include "profile/path_table.h"
#include "report/filter.h"
#include "report/source/text.h"
#include "report/spell.h"
#include "report/views.h"

#include <stdlib.h>

enum { MODULE, FUNCTION, ADDRESS, NUMBER, COUNT, INSTRUCTIONS, FILE_NAME, LINES, BLOCKS, NEXT };
enum { PATHS_SHOWN = 10 };

typedef struct {
    InlayPlace function;
    VEC(MapLine) lines; /* in the order in which it passes them */
    uint64_t instructions;
} Route;

typedef struct {
    uint64_t rank;
    size_t index;
} RankedRoute;

typedef VEC(Route) Routes;

static Route follow_path(Arena *arena, const Report *report, InlayPlace function, const char *blocks)
{
    Route route = {.function = function};
    const RegionCounts *counts = function_counts(report, function_at(report, function));
    const ModuleMap *map = counts ? &function_info(report, function_at(report, function)).module->module->map : NULL;
    for (char *end; counts; blocks = end) {
        uint64_t address = strtoull(blocks, &end, 16);
        size_t id = VEC_COUNT_BELOW(counts->graph.blocks, address);
        if (end == blocks || id == counts->graph.blocks.count)
            break;
        const GraphBlock *block = &counts->graph.blocks.items[id];
        route.instructions += block->instructions;
        for (uint32_t i = 0; i < block->instructions; address += counts->graph.lengths.items[block->first + i++]) {
            MapLine at = map_line_at(map, address), *last = route.lines.count ? &VEC_LAST(route.lines) : NULL;
            if (at.line && (!last || last->line != at.line || last->file != at.file))
                VEC_PUSH(arena, route.lines, at);
        }
    }
    return route;
}

static const char *file_of(const Report *report, const Route *route, MapLine line)
{
    return function_info(report, function_at(report, route->function)).module->module->map.files.items[line.file];
}

/* Lines of other files than the first have the file's name before them. */
static const char *spell_lines(Arena *arena, const Report *report, const Route *route)
{
    Buffer out = {.arena = arena};
    VEC_EACH (line, route->lines) {
        put_characters(&out, out.size ? " " : "");
        if (line->file != route->lines.items->file)
            put_characters(&out, arena_printf(arena, "%s:", basename(file_of(report, route, *line))));
        put_decimal(&out, line->line);
    }
    put_u8(&out, 0);
    return (const char *)out.data;
}

static void note_unfinished(const Report *report, uint64_t in_paths)
{
    uint64_t executed = 0;
    VEC_EACH (module, report->counts.modules)
        executed += module->executed;
    if (executed > in_paths)
        report_note(report, "Paths that never ended, as at exit or longjmp, are not listed; they have %s.",
                    quantity(report->arena, executed - in_paths, "instruction", "instructions"));
}

/* Sums the threads. The routes are in the order in which the rows were added. */
static Routes add_routes(Table *table, const Report *report)
{
    const ResultTable *source = results_find_table(&report->results, PATH_TABLE);
    const ReportRequest *request = report->request;
    Routes routes = {0};
    Keys keys = {0};
    uint64_t in_paths = 0;
    for (size_t i = 0; i < source->rows.count; i++) {
        const InlayCell *cells = &source->cells.items[i * PATH_COLUMN_COUNT];
        InlayPlace place = cells[PATH_PLACE].place;
        FunctionId function = function_at(report, place);
        if ((request->one_thread && cells[PATH_THREAD].number != request->thread) || !function_passes(report, function))
            continue;
        uint32_t row = key_number(table->arena, &keys, KEY_OF(function, cells[PATH_NUMBER].number));
        if (row >= routes.count) {
            Route route = follow_path(table->arena, report, place, cells[PATH_BLOCKS].text);
            VEC_PUSH(table->arena, routes, route);
            TABLE_ADD(table, {.text = module_path(report, place.module)}, {.text = function_label(report, function)},
                      {place.address}, {cells[PATH_NUMBER].number}, {0}, {0},
                      {.text = route.lines.count ? file_of(report, &route, *route.lines.items) : ""},
                      {.text = spell_lines(table->arena, report, &route)}, {.text = cells[PATH_BLOCKS].text},
                      {.text = cells[PATH_NEXT].text});
        }
        uint64_t count = cells[PATH_COUNT].number, instructions = count * routes.items[row].instructions;
        table_absorb(table, row, (const Cell[MOST_COLUMNS]){[COUNT] = {count}, [INSTRUCTIONS] = {instructions}});
        in_paths += instructions;
    }
    if (!has_filters(request))
        note_unfinished(report, in_paths);
    return routes;
}

static bool add_paths(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    add_routes(table, report);
    return true;
}

typedef struct {
    const Report *report;
    Finder finder;
    Keys keys;
    VEC(SourceText) texts;
} Sources;

static const char *text_of_line(Sources *sources, const Route *route, MapLine line)
{
    const Report *report = sources->report;
    FileUse use = {function_info(report, function_at(report, route->function)).module->module, line.file};
    uint32_t id = key_number(report->arena, &sources->keys, KEY_OF(route->function.module, line.file));
    if (id == sources->texts.count) {
        SourceText text = load_source(report->arena, &sources->finder, &use, 1);
        VEC_PUSH(report->arena, sources->texts, text);
        if (text.state != SOURCE_SAME)
            report_note(report, "%s %s.", text.path, explain_source_state(text.state));
    }
    const SourceText *text = &sources->texts.items[id];
    return line.line <= text->lines.count ? text->lines.items[line.line - 1] : "";
}

static void print_route(FILE *out, Sources *sources, const Route *route, const Cell *cells, uint64_t total)
{
    const Report *report = sources->report;
    Arena *arena = report->arena;
    (void)fprintf(out, "%s (%.2f%%): %s, path %s, in %s\n", quantity(arena, cells[COUNT].number, "time", "times"),
                  100 * (double)cells[COUNT].number / (double)total, printable(arena, cells[FUNCTION].text),
                  grouped(arena, cells[NUMBER].number),
                  printable(arena, basename(*cells[FILE_NAME].text ? cells[FILE_NAME].text : cells[MODULE].text)));
    VEC_EACH (line, route->lines) {
        Buffer text = {.arena = arena};
        if (line > route->lines.items && line->file != line[-1].file)
            (void)fprintf(out, "        in %s\n", printable(arena, basename(file_of(report, route, *line))));
        for (const char *at = text_of_line(sources, route, *line); *at; at++)
            put_characters(&text, *at == '\t' ? "    " : (char[]){*at, 0});
        put_u8(&text, 0);
        (void)fprintf(out, "%7u  %s\n", line->line, printable(arena, (const char *)text.data));
    }
    if (!route->lines.count)
        (void)fprintf(out, "    blocks %s\n", printable(arena, cells[BLOCKS].text));
    SourceLine next = line_at(report, (InlayPlace){route->function.module, strtoull(cells[NEXT].text, NULL, 16)});
    if (*cells[NEXT].text)
        (void)fprintf(out, "         then to %s\n",
                      next.file ? arena_printf(arena, "line %u", next.line) : printable(arena, cells[NEXT].text));
    (void)fputc('\n', out);
}

static bool print_paths(FILE *out, const Report *report, __attribute__((unused)) Error *err)
{
    Table table = table_new(report->arena, view_path.columns);
    Routes routes = add_routes(&table, report);
    VEC(RankedRoute) ranked = {0};
    uint64_t total = 0;
    for (size_t i = 0; i < routes.count; i++) {
        VEC_PUSH(report->arena, ranked, (RankedRoute){~table_row(&table, i)[COUNT].number, i});
        total += table_row(&table, i)[COUNT].number;
    }
    VEC_SORT(ranked);
    size_t top = report->request->has_top ? report->request->top : PATHS_SHOWN;
    Sources sources = {report, .finder = finder_open(report)};
    for (size_t i = 0; i < ranked.count && (!top || i < top); i++)
        print_route(out, &sources, &routes.items[ranked.items[i].index], table_row(&table, ranked.items[i].index),
                    total);
    finder_close(&sources.finder);
    if (top && top < ranked.count)
        (void)fprintf(out, "Showing %zu of %s paths; --top N shows N, and --top 0 all.\n", top,
                      grouped(report->arena, ranked.count));
    if (!ranked.count)
        (void)fputs(has_filters(report->request) ? "No path matches the filters.\n" : "No path has ended.\n", out);
    return true;
}

static const char *lacks_paths(const Report *report)
{
    const ResultTable *table = results_find_table(&report->results, PATH_TABLE);
    bool fits = table && table->columns.count == PATH_COLUMN_COUNT;
    for (size_t i = 0; fits && i < PATH_COLUMN_COUNT; i++)
        fits = table->columns.items[i].type == path_columns[i].type;
    return fits ? NULL : "it has no paths; run or build with '-t paths'";
}

const View view_path = {
    .name = "path",
    .summary = "paths through functions, over their source",
    .columns = {[MODULE] = {"module", COLUMN_MODULE},
                [FUNCTION] = {"function", COLUMN_FUNCTION},
                [ADDRESS] = {"address", COLUMN_ADDRESS},
                [NUMBER] = {"path", COLUMN_NUMBER},
                [COUNT] = {"count", COLUMN_COST},
                [INSTRUCTIONS] = {"instructions", COLUMN_COUNT},
                [FILE_NAME] = {"file", COLUMN_DETAIL},
                [LINES] = {"lines", COLUMN_TEXT},
                [BLOCKS] = {"blocks", COLUMN_DETAIL},
                [NEXT] = {"next", COLUMN_DETAIL}},
    .add_rows = add_paths,
    .print = print_paths,
    .obstacle = lacks_paths,
    .needs_lines = true,
    .applies_filters = true,
};
