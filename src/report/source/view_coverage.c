/* view_coverage.c: coverage as tables: by file, by function, and a list of all that never ran. */
#include "base/sorted.h"
#include "image/demangle.h"
#include "report/names.h"
#include "report/source/coverage.h"
#include "report/source/list.h"
#include "report/spell.h"

#include <inttypes.h>

static const char *describe_ratio(Arena *arena, const char *what, Ratio ratio)
{
    uint64_t hundredths = hundredths_hit(ratio);
    if (!ratio.found)
        return arena_printf(arena, "no %s", what);
    return arena_printf(arena, "%s of %s %s (%" PRIu64 ".%02" PRIu64 "%%)", grouped(arena, ratio.hit),
                        grouped(arena, ratio.found), what, hundredths / 100, hundredths % 100);
}

static bool measure_files(const Report *report, Coverage *coverage, Error *err)
{
    if (!measure_coverage(report, PARTS_ARE_FILES, coverage, err))
        return false;
    Arena *arena = report->arena;
    const Ratios *total = &coverage->total;
    if (report->request->format->is_for_people)
        report_note(report, "Covered: %s, %s, %s.",
                    total->lines.found ? describe_ratio(arena, "lines", total->lines)
                                       : describe_ratio(arena, "instructions", total->instructions),
                    describe_ratio(arena, "functions", total->functions),
                    describe_ratio(arena, "branches", total->branches));
    check_covered_files(report, coverage);
    return true;
}

static Ratio shown_lines(const CoveredPart *part)
{
    return has_lines(part) ? part->ratios.lines : (Ratio){NO_VALUE, NO_VALUE};
}

static uint64_t shown_percent(const CoveredPart *part)
{
    return hundredths_hit(has_lines(part) ? part->ratios.lines : part->ratios.instructions);
}

static bool add_files(Table *table, const Report *report, Error *err)
{
    Coverage coverage;
    if (!measure_files(report, &coverage, err))
        return false;
    VEC_EACH (part, coverage.parts) {
        const Ratios *own = &part->ratios;
        TABLE_ADD(table, {.text = part->source.path}, {shown_percent(part)}, {shown_lines(part).found},
                  {shown_lines(part).hit}, {own->functions.found}, {own->functions.hit}, {own->branches.found},
                  {own->branches.hit}, {own->instructions.found}, {own->instructions.hit});
    }
    return true;
}

const View view_coverage = {
    .name = "coverage",
    .summary = "source files, with how much of each ran",
    .columns = {{"file", COLUMN_FUNCTION},
                {"percent", COLUMN_HUNDREDTHS},
                {"lines", COLUMN_COUNT},
                {"lines_hit", COLUMN_COUNT},
                {"functions", COLUMN_COUNT},
                {"functions_hit", COLUMN_COUNT},
                {"branches", COLUMN_COUNT},
                {"branches_hit", COLUMN_COUNT},
                {"code", COLUMN_COUNT},
                {"code_hit", COLUMN_COUNT}},
    .add_rows = add_files,
    .needs_lines = true,
    .applies_filters = true,
};

static bool add_functions(Table *table, const Report *report, Error *err)
{
    Coverage coverage;
    if (!measure_coverage(report, PARTS_ARE_FUNCTIONS, &coverage, err))
        return false;
    VEC_EACH (part, coverage.parts) {
        const CoveredFunction *function = part->functions.items;
        const Ratios *own = &part->ratios;
        TABLE_ADD(table, {.text = part->source.path}, {has_lines(part) ? function->line : NO_VALUE},
                  {.text = demangle(table->arena, function->symbol, true)}, {function->calls}, {shown_percent(part)},
                  {shown_lines(part).found}, {shown_lines(part).hit}, {own->branches.found}, {own->branches.hit},
                  {own->instructions.found}, {own->instructions.hit});
    }
    return true;
}

const View view_function_coverage = {
    .name = "function-coverage",
    .summary = "functions, with how much of each ran",
    .columns = {{"file", COLUMN_MODULE},
                {"line", COLUMN_NUMBER},
                {"function", COLUMN_FUNCTION},
                {"calls", COLUMN_COUNT},
                {"percent", COLUMN_HUNDREDTHS},
                {"lines", COLUMN_COUNT},
                {"lines_hit", COLUMN_COUNT},
                {"branches", COLUMN_COUNT},
                {"branches_hit", COLUMN_COUNT},
                {"code", COLUMN_COUNT},
                {"code_hit", COLUMN_COUNT}},
    .add_rows = add_functions,
    .needs_lines = true,
    .applies_filters = true,
};

/* Something that never ran. */
typedef struct {
    uint64_t order; /* its line, or else its address */
    const char *kind;
    const char *function;
    uint64_t address, to; /* these are 0 if they do not apply */
    uint32_t to_line;
} Lapse;

typedef struct {
    Arena *arena;
    const MapRegion *region;
    const char *name;
} LastName;

static const char *name_of(LastName *last, const ModuleMap *map, const MapRegion *region)
{
    if (region != last->region)
        *last = (LastName){last->arena, region, function_name(last->arena, map, region)};
    return last->name;
}

static Cell optional(uint64_t number)
{
    return (Cell){number ? number : NO_VALUE};
}

static void add_lapses(Table *table, const CoveredPart *part)
{
    Arena scratch = {0};
    VEC(Lapse) lapses = {0};
    LastName last = {.arena = table->arena};
    VEC_EACH (function, part->functions) {
        uint64_t address = function->region->address;
        if (!function->calls)
            VEC_PUSH(&scratch, lapses,
                     (Lapse){has_lines(part) ? function->line : address, "function",
                             demangle(table->arena, function->symbol, true), .address = address});
    }
    VEC_EACH (line, part->source.lines)
        if (!line->count)
            VEC_PUSH(&scratch, lapses, (Lapse){line->number, "line", .function = ""});
    VEC_EACH (code, part->code) {
        RegionGraph graph;
        if (has_lines(part) || !map_decode_graph(&scratch, code->region, &graph))
            continue;
        VEC_EACH (block, graph.blocks)
            if (code->fates[block->first] == NEVER_RAN)
                VEC_PUSH(&scratch, lapses,
                         (Lapse){block->address, "block", name_of(&last, code->map, code->region),
                                 .address = block->address});
    }
    VEC_EACH (way, part->ways)
        if (!way->count)
            VEC_PUSH(&scratch, lapses,
                     (Lapse){has_lines(part) ? (uint32_t)way->key : way->address, "branch",
                             name_of(&last, way->map, way->region), way->address, way->to, way->to_line});
    VEC_SORT(lapses);
    VEC_EACH (lapse, lapses)
        TABLE_ADD(table, {.text = part->source.path}, optional(has_lines(part) ? lapse->order : 0),
                  {.text = lapse->kind}, optional(lapse->to_line), optional(lapse->address), optional(lapse->to),
                  {.text = lapse->function});
    arena_free(&scratch);
}

static bool add_uncovered(Table *table, const Report *report, Error *err)
{
    Coverage coverage;
    if (!measure_files(report, &coverage, err))
        return false;
    VEC_EACH (part, coverage.parts)
        add_lapses(table, part);
    return true;
}

const View view_uncovered = {
    .name = "uncovered",
    .summary = "functions, lines and branches that never ran",
    .columns = {{"file", COLUMN_TEXT},
                {"line", COLUMN_NUMBER},
                {"kind", COLUMN_TEXT},
                {"to_line", COLUMN_NUMBER},
                {"address", COLUMN_ADDRESS},
                {"to", COLUMN_ADDRESS},
                {"function", COLUMN_FUNCTION}},
    .add_rows = add_uncovered,
    .needs_lines = true,
    .applies_filters = true,
};
