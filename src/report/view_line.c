/* view_line.c: counts by source line.
 *
 * Within one function, a line ran as often as its busiest instruction. Copies of the line in other functions, inlined
 * or instantiated, ran at other times, so those add up. */
#include "base/sorted.h"
#include "report/filter.h"
#include "report/paths.h"
#include "report/rows.h"
#include "report/spell.h"
#include "report/views.h"

#include <stdlib.h>
#include <string.h>

#define LINES_REMEDY "build with -g, install the debug package, or name the debug file's folder with --debug-dir"

typedef struct {
    const char *file;
    uint32_t line;
    uint64_t count, executed;
} LineCount;

typedef VEC(LineCount) LineCounts;

static int compare_lines(const void *left, const void *right)
{
    const LineCount *a = left, *b = right;
    int order = a->file == b->file ? 0 : strcmp(a->file, b->file);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

typedef enum { GREATEST_COUNT, SUM_OF_COUNTS } Combination;

/* Appends `part`, or combines it with the last item if that is for the same line. */
static void add_part(Arena *arena, LineCounts *lines, LineCount part, Combination combination)
{
    if (!lines->count || compare_lines(&VEC_LAST(*lines), &part) != 0) {
        VEC_PUSH(arena, *lines, part);
        return;
    }
    LineCount *line = &VEC_LAST(*lines);
    line->executed += part.executed;
    if (combination == SUM_OF_COUNTS)
        line->count += part.count;
    else if (part.count > line->count)
        line->count = part.count;
}

/* Leaves one item for each line. The array only shrinks, so it is rewritten in place. */
static void combine(Arena *arena, LineCounts *lines, Combination combination)
{
    size_t count = lines->count;
    if (count)
        qsort(lines->items, count, sizeof *lines->items, compare_lines);
    lines->count = 0;
    for (size_t i = 0; i < count; i++)
        add_part(arena, lines, lines->items[i], combination);
}

static void add_block_parts(Arena *arena, LineCounts *parts, const Function *function, const GraphBlock *block)
{
    const ModuleMap *map = function->map;
    uint64_t address = block->address;
    size_t next_row = VEC_COUNT_BELOW(map->lines, address + 1);
    for (uint32_t i = block->first; i < block->first + block->instructions; i++) {
        while (next_row < map->lines.count && map->lines.items[next_row].address <= address)
            next_row++;
        MapLine row = next_row ? map->lines.items[next_row - 1] : (MapLine){0};
        uint64_t count = function->counts->flow.instructions[i];
        if (count && row.line)
            add_part(arena, parts, (LineCount){map->files.items[row.file], row.line, count, count}, GREATEST_COUNT);
        address += function->counts->graph.lengths.items[i];
    }
}

static LineCounts count_lines(Arena *arena, const Report *report)
{
    FunctionList functions = functions_that_ran(arena, &report->counts);
    LineCounts lines = {0}, parts = {0};
    VEC_EACH (function, functions) {
        if (!function_passes_by_name(report, function_of_region(report, function->map, function->counts->region)))
            continue;
        const RegionGraph *graph = &function->counts->graph;
        parts.count = 0;
        for (size_t id = 0; id < graph->blocks.count; id++)
            add_block_parts(arena, &parts, function, &graph->blocks.items[id]);
        combine(arena, &parts, GREATEST_COUNT);
        VEC_EACH (part, parts)
            VEC_PUSH(arena, lines, *part);
    }
    combine(arena, &lines, SUM_OF_COUNTS);
    return lines;
}

static RowKey line_key(Arena *arena, Keys *files, const char *file, uint32_t line)
{
    return (RowKey){key_number(arena, files, file, strlen(file)), line};
}

static void credit_lines(MetricRows *rows, Keys *files)
{
    const Report *report = rows->report;
    const Metric *ranking = rows->ranking;
    uint64_t lineless = 0;
    for (size_t i = 0; i < report->results.points.count; i++) {
        InlayPlace place = report->results.points.items[i].place;
        if (!place_passes(report, place))
            continue;
        SourceLine at = line_at(report, place);
        if (at.file)
            rows_credit(rows, line_key(&rows->scratch, files, at.file, at.line), CELLS({.text = at.file}, {at.line}),
                        i);
        else if (ranking && ranking->combination == INLAY_SUM)
            lineless += value_of(&ranking->at_points, i);
    }
    if (lineless)
        report_note(report, "Of %s, %s belong to no line%s.", ranking->name, grouped(report->arena, lineless),
                    rows->table->rows.count ? "" : "; " LINES_REMEDY);
}

/* Fails if code ran and none of it has a line. */
static bool note_missing_lines(const Report *report, uint64_t executed_at_lines, Error *err)
{
    Arena *arena = report->arena;
    uint64_t unexplained = -executed_at_lines;
    PathList paths = list_paths(arena, &report->counts);
    VEC_EACH (path, paths) {
        const char *name = path->first->map.path;
        if (path->executed && !executed_at_lines)
            return fail(err, "%s: no line information for the code that ran in %s; " LINES_REMEDY, path->first->profile,
                        printable(arena, name));
        unexplained += path->executed - path->executed_without_lines;
        if (path->executed_without_lines)
            report_note(report, "No line information for %s (instructions executed: %s)%s.", name,
                        grouped(arena, path->executed_without_lines),
                        is_generated(&path->first->map) ? "" : "; " LINES_REMEDY);
    }
    if (unexplained)
        report_note(report, "Instructions executed that belong to no line: %s.", grouped(arena, unexplained));
    return true;
}

static bool add_lines(Table *table, const Report *report, Error *err)
{
    MetricRows rows = rows_start(table, report, WITHIN_FUNCTIONS);
    LineCounts lines = count_lines(&rows.scratch, report);
    Keys files = {0};
    uint64_t executed = 0;
    VEC_EACH (line, lines) {
        executed += line->executed;
        if (path_passes(&report->request->files, line->file))
            rows_add(&rows, line_key(&rows.scratch, &files, line->file, line->line),
                     CELLS({.text = line->file}, {line->line}, {line->count}, {line->executed}));
    }
    credit_lines(&rows, &files);
    rows_finish(&rows);
    return has_filters(report->request) || note_missing_lines(report, executed, err);
}

const View view_line = {
    .name = "line",
    .summary = "source lines",
    .columns = {{"file", COLUMN_TEXT}, {"line", COLUMN_NUMBER}, {"count", COLUMN_COUNT}, {"instructions", COLUMN_COST}},
    .add_rows = add_lines,
    .needs_lines = true,
    .applies_filters = true,
};
