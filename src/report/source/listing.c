/* listing.c: choose ranges of lines, and read only the files that they are in.
 *
 * A short run spends most of its instructions in the loader and libc, whose source is seldom at hand. So lines that
 * cannot be shown do not use up the number that was asked for. */
#include "report/source/listing.h"
#include "base/sorted.h"
#include "report/catalog.h"
#include "report/filter.h"
#include "report/source/scope.h"

#include <stdlib.h>

enum { CONTEXT_LINES = 3 };

typedef struct {
    const Report *report;
    Finder *finder;
    Annotations annotations;
    ListedFile *files; /* for each of theirs; `source` is NULL until it is opened */
    LineRanges ranges;
} Chooser;

typedef struct {
    uint64_t rank; /* lower for a greater cost */
    uint64_t key;
} Ranked;

typedef VEC(Ranked) Ranking;

static bool can_show(Chooser *chooser, uint32_t index)
{
    ListedFile *file = &chooser->files[index];
    if (!file->source) {
        file->source = &chooser->annotations.files.items[index];
        file->text =
            load_source(chooser->report->arena, chooser->finder, file->source->uses.items, file->source->uses.count);
    }
    return file->text.state == SOURCE_SAME;
}

static bool choose(Chooser *chooser, LineRange range)
{
    if (!can_show(chooser, (uint32_t)(range.first >> 32)))
        return false;
    VEC_PUSH(chooser->report->arena, chooser->ranges, range);
    return true;
}

/* The system's headers are at hand, but mean little without the libraries that they were inlined into. */
static bool is_only_used_by_system(const SourceFile *file)
{
    VEC_EACH (use, file->uses)
        if (!is_of_system(use->module->map.path))
            return false;
    return is_of_system(file->path);
}

/* The lines with code of their own, with inlined calls, and with a value; a line may come as all three. */
static Ranking rank_lines(Arena *arena, const Annotations *annotations)
{
    Ranking ranking = {0};
    uint64_t weight = annotations->metric ? 0 : 1; /* of an instruction */
    VEC_EACH (line, annotations->values)
        VEC_PUSH(arena, ranking, (Ranked){~line->value, line->key});
    for (uint32_t file = 0; file < annotations->files.count; file++)
        VEC_EACH (line, annotations->files.items[file].lines)
            VEC_PUSH(arena, ranking, (Ranked){~(weight * line->executed), line_key(file, line->number)});
    VEC_EACH (remark, annotations->remarks)
        if (remark->kind == REMARK_CALL)
            VEC_PUSH(arena, ranking, (Ranked){~(weight * remark->executed), remark->key});
    return ranking;
}

/* Gives whether some were left out. */
static bool choose_costliest(Chooser *chooser, Arena *scratch, Ranking ranking)
{
    const ReportRequest *request = chooser->report->request;
    size_t top = request->has_top ? request->top : request->format->is_for_people ? DEFAULT_TEXT_ROWS : 0;
    size_t ran = 0;
    const SourceFile *files = chooser->annotations.files.items;
    VEC_EACH (line, ranking)
        if (line->rank != UINT64_MAX && (has_filters(request) || !is_only_used_by_system(&files[line->key >> 32])))
            ranking.items[ran++] = *line;
    ranking.count = ran;
    VEC_SORT(ranking);
    Keys chosen = {0};
    VEC_EACH (line, ranking) {
        if (top && chosen.count == top)
            return true;
        if (choose(chooser, (LineRange){line->key, line->key}))
            key_number(scratch, &chosen, KEY_OF(line->key));
    }
    return false;
}

static void choose_all(Chooser *chooser, Ranking ranking)
{
    bool is_whole = !chooser->report->request->functions.count;
    VEC_EACH (line, ranking) {
        uint32_t file = (uint32_t)(line->key >> 32);
        choose(chooser, (LineRange){line->key, line->key});
        if (is_whole)
            choose(chooser, (LineRange){line_key(file, 1), line_key(file, UINT32_MAX)});
    }
    VEC_EACH (function, chooser->annotations.functions)
        choose(chooser, *function);
}

static int compare_numbers(const void *wanted, const void *line)
{
    uint32_t a = *(const uint32_t *)wanted, b = ((const CountedLine *)line)->number;
    return (a > b) - (a < b);
}

static const CountedLine *find_line(const SourceFile *file, uint32_t number)
{
    return file->lines.count
               ? bsearch(&number, file->lines.items, file->lines.count, sizeof(CountedLine), compare_numbers)
               : NULL;
}

static void list_line(Chooser *chooser, uint32_t index, uint32_t number)
{
    const Annotations *all = &chooser->annotations;
    ListedFile *file = &chooser->files[index];
    uint64_t key = line_key(index, number);
    ListedLine line = {number, number <= file->text.lines.count ? file->text.lines.items[number - 1] : "",
                       .counts = find_line(file->source, number)};
    size_t value = VEC_COUNT_BELOW(all->values, key);
    line.value = value < all->values.count && all->values.items[value].key == key ? all->values.items[value].value : 0;
    size_t remark = VEC_COUNT_BELOW(all->remarks, key), way = VEC_COUNT_BELOW(all->ways, key);
    if ((line.remark_count = VEC_COUNT_BELOW(all->remarks, key + 1) - remark))
        line.remarks = &all->remarks.items[remark];
    if ((line.way_count = VEC_COUNT_BELOW(all->ways, key + 1) - way))
        line.ways = &all->ways.items[way];
    VEC_PUSH(chooser->report->arena, file->lines, line);
}

static void list_range(Chooser *chooser, LineRange range)
{
    uint32_t index = (uint32_t)(range.first >> 32), start = (uint32_t)range.first;
    const ListedFile *file = &chooser->files[index];
    uint64_t listed = file->lines.count ? VEC_LAST(file->lines).number : 0;
    uint64_t last = (uint64_t)(uint32_t)range.last + CONTEXT_LINES;
    /* A gap of one line would take as much room as the line. */
    uint64_t first = start > listed + CONTEXT_LINES + 2 ? start - CONTEXT_LINES : listed + 1;
    for (uint64_t number = first; number <= last && number <= file->text.lines.count; number++)
        list_line(chooser, index, (uint32_t)number);
    if (start > file->text.lines.count && start > listed) /* #line can name any line */
        list_line(chooser, index, start);
}

static void list_files(Chooser *chooser, Arena *scratch, Listing *listing)
{
    VEC_SORT(chooser->ranges);
    VEC_EACH (range, chooser->ranges)
        list_range(chooser, *range);
    Ranking files = {0};
    for (size_t i = 0; i < chooser->annotations.files.count; i++) {
        uint64_t executed = chooser->annotations.files.items[i].executed;
        listing->executed += executed;
        if (chooser->files[i].source)
            VEC_PUSH(scratch, files, (Ranked){~executed, i});
    }
    VEC_SORT(files);
    VEC_EACH (file, files)
        VEC_PUSH(chooser->report->arena, listing->files, chooser->files[file->key]);
}

bool make_listing(const Report *report, Finder *finder, Listing *listing, Error *err)
{
    *listing = (Listing){0};
    Arena scratch = {0};
    Chooser chooser = {report, finder, .annotations = gather_annotations(report, finder)};
    chooser.files = ARENA_NEW(&scratch, ListedFile, chooser.annotations.files.count);
    Ranking ranking = rank_lines(&scratch, &chooser.annotations);
    if (wants_all_lines(report->request))
        choose_all(&chooser, ranking);
    else
        listing->is_cut = choose_costliest(&chooser, &scratch, ranking);
    list_files(&chooser, &scratch, listing);
    arena_free(&scratch);
    listing->metric = chooser.annotations.metric;
    if (!listing->metric && !report_has_flow(report))
        return fail(err, "%s: its tool has no figures for single lines; run with '-t count'",
                    report->request->paths[0]);
    return listing->files.count ||
           fail(err, "%s: no source lines for the code that %s; build with -g, or give a debug file with --debug-dir",
                report->request->paths[0], has_filters(report->request) ? "the filters choose" : "ran");
}
