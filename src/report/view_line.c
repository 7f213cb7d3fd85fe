/* view_line.c: counts by source line.
 *
 * Within one function, a line ran as often as its busiest instruction. Copies of the line in other functions, inlined
 * or instantiated, ran at other times, so those add up. */
#include "base/sorted.h"
#include "report/views.h"

#include <stdlib.h>
#include <string.h>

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

static bool add_lines(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    const Counts *counts = &report->counts;
    Arena scratch = {0};
    FunctionList functions = functions_that_ran(&scratch, counts);
    LineCounts lines = {0}, parts = {0};
    VEC_EACH (function, functions) {
        const RegionGraph *graph = &function->counts->graph;
        parts.count = 0;
        for (size_t id = 0; id < graph->blocks.count; id++)
            add_block_parts(&scratch, &parts, function, &graph->blocks.items[id]);
        combine(&scratch, &parts, GREATEST_COUNT);
        VEC_EACH (part, parts)
            VEC_PUSH(&scratch, lines, *part);
    }
    combine(&scratch, &lines, SUM_OF_COUNTS);
    VEC_EACH (line, lines)
        TABLE_ADD(table, {.text = line->file}, {line->line}, {line->count}, {line->executed});
    arena_free(&scratch);
    return true;
}

const View view_line = {
    .name = "line",
    .summary = "source lines",
    .columns = {{"file", COLUMN_TEXT}, {"line", COLUMN_NUMBER}, {"count", COLUMN_COUNT}, {"instructions", COLUMN_COST}},
    .add_rows = add_lines,
    .needs_lines = true,
};
