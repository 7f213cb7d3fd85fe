/* coverage.c: walk all the code in scope, whether or not it ran, and bring together what is the same.
 *
 * Code with lines is known by its file and line, so builds and inlined copies sum. Code without is known by the content
 * of its module and its address, so one file sums however it was translated. */
#include "report/source/coverage.h"
#include "base/sorted.h"
#include "profile/places.h"
#include "report/diff/stable_names.h"
#include "report/names.h"
#include "report/source/scope.h"
#include "report/spell.h"

typedef struct {
    CoveredFunction function;
    uint32_t part;
    uint64_t whole_calls, split_calls; /* of its clones, and of the parts that were split off for them to call */
    bool has_entry, has_run;
} KnownFunction;

typedef struct {
    const Report *report;
    Division division;
    Arena scratch;
    SourceFiles files; /* those with lines */
    SourceFiles parts;
    Keys module_paths, function_keys, code_keys;
    VEC(KnownFunction) functions;
    VEC(CoveredCode) code;
    LineParts lines;
    Branches branches;
} Survey;

/* One module, while it is surveyed. */
typedef struct {
    const ModuleMap *map;
    const uint32_t *files; /* NULL if none of its files is in scope */
    uint32_t *own_file;    /* as `files`, but all is left out except while a function is its own part */
    uint32_t part;         /* if it has no files */
} Subject;

static bool counts_as_code(const ModuleMap *map, uint64_t address, bool has_run)
{
    const MapFiller *filler = map_filler_at(map, address);
    return !filler || (filler->is_guess && has_run);
}

static KnownFunction *find_function(Survey *survey, const Subject *subject, const MapRegion *region, MapLine start)
{
    Arena *arena = survey->report->arena;
    const ModuleMap *map = subject->map;
    uint32_t file = subject->files ? subject->files[start.file] : NO_FILE;
    const char *symbol =
        *region->name ? without_clone_suffixes(arena, region->name) : function_name(arena, map, region);
    Buffer key = {.arena = &survey->scratch};
    put_uint(&key, subject->files ? file : map->content_hash, sizeof(uint64_t));
    put_uint(&key, subject->files ? 0 : region->address, sizeof(uint64_t));
    put_string(&key, symbol);
    uint32_t id = key_number(&survey->scratch, &survey->function_keys, key.data, key.size);
    if (id < survey->functions.count)
        return &survey->functions.items[id];

    SourceFile source = subject->files ? survey->files.items[file] : (SourceFile){.path = map->path};
    KnownFunction known = {.function = {map, region, symbol, subject->files ? source.path : ""},
                           .part = subject->files ? file : subject->part};
    if (survey->division == PARTS_ARE_FUNCTIONS) {
        known.part = (uint32_t)survey->parts.count;
        VEC_PUSH(&survey->scratch, survey->parts, source);
    }
    VEC_PUSH(&survey->scratch, survey->functions, known);
    return &VEC_LAST(survey->functions);
}

static void add_copy(KnownFunction *known, const Subject *subject, const RegionCounts *counts, uint32_t line)
{
    const MapRegion *region = counts->region;
    const char *suffix = *region->name ? region->name + strlen(known->function.symbol) : "";
    known->has_run |= counts->executed != 0;
    if (strstr(suffix, ".cold"))
        return;
    if (!known->has_entry) {
        known->function.map = subject->map;
        known->function.region = region;
        known->function.line = line;
    }
    known->has_entry = true;
    *(strstr(suffix, ".part.") ? &known->split_calls : &known->whole_calls) += counts_calls(counts);
}

static void add_code(Survey *survey, const ModuleMap *map, const RegionCounts *region, uint32_t function)
{
    size_t length = region->graph.lengths.count;
    uint32_t id =
        key_number(&survey->scratch, &survey->code_keys, KEY_OF(map->content_hash, region->region->address, length));
    if (id == survey->code.count)
        VEC_PUSH(
            &survey->scratch, survey->code,
            (CoveredCode){map, region->region, ARENA_NEW(survey->report->arena, uint8_t, length), length, function});
    uint8_t *fates = survey->code.items[id].fates;
    VEC_EACH (block, region->graph.blocks)
        if (counts_as_code(map, block->address, region->executed))
            for (uint32_t i = block->first; i < block->first + block->instructions; i++)
                fates[i] = region->flow.instructions[i] || fates[i] == RAN ? RAN : NEVER_RAN;
}

static void add_lines(Survey *survey, const ModuleMap *map, const uint32_t *files, const RegionCounts *region)
{
    add_line_parts(&survey->scratch, &survey->lines, map, files, region);
    add_branches_by_line(&survey->branches, map, files, region);
}

static void add_region(Survey *survey, const Subject *subject, const RegionCounts *region)
{
    const ModuleMap *map = subject->map;
    uint64_t address = region->region->address;
    if (subject->files && survey->division == PARTS_ARE_FILES)
        add_lines(survey, map, subject->files, region);
    MapLine start = subject->files ? map_function_line(map, address) : (MapLine){0};
    if (subject->files && (!start.line || subject->files[start.file] == NO_FILE))
        return;
    /* A function with a name may well start with no-ops. */
    if (!counts_as_code(map, address, region->executed) &&
        (!*region->region->name || strchr(region->region->name, '@')))
        return;
    KnownFunction *function = find_function(survey, subject, region->region, start);
    add_copy(function, subject, region, start.line);
    add_code(survey, map, region, (uint32_t)(function - survey->functions.items));
    if (!subject->files) {
        add_branches_by_address(&survey->branches, map, function->part, region);
    } else if (survey->division == PARTS_ARE_FUNCTIONS) {
        subject->own_file[start.file] = function->part;
        add_lines(survey, map, subject->own_file, region);
        subject->own_file[start.file] = NO_FILE;
    }
}

static void add_module(Survey *survey, const ModuleCounts *module, const uint32_t *files)
{
    const ModuleMap *map = &module->module->map;
    Subject subject = {map, .own_file = ARENA_NEW(&survey->scratch, uint32_t, map->files.count)};
    for (size_t i = 0; i < map->files.count; i++) {
        subject.own_file[i] = NO_FILE;
        subject.files = files[i] == NO_FILE ? subject.files : files;
    }
    if (!subject.files && survey->division == PARTS_ARE_FILES) {
        subject.part = (uint32_t)survey->files.count +
                       key_number(&survey->scratch, &survey->module_paths, map->path, strlen(map->path));
        if (subject.part == survey->parts.count)
            VEC_PUSH(&survey->scratch, survey->parts, (SourceFile){.path = map->path});
    }
    RegionWalk walk = {.module = module};
    for (const RegionCounts *region; (region = walk_on(&walk));)
        if (region_is_in_scope(survey->report, map, region->region))
            add_region(survey, &subject, region);
}

void add_ratios(Ratios *sum, const Ratios *more)
{
    add_ratio(&sum->lines, more->lines.found, more->lines.hit);
    add_ratio(&sum->functions, more->functions.found, more->functions.hit);
    add_ratio(&sum->branches, more->branches.found, more->branches.hit);
    add_ratio(&sum->instructions, more->instructions.found, more->instructions.hit);
}

static CoveredPart *gather_parts(Survey *survey)
{
    Arena *arena = survey->report->arena;
    CoveredPart *parts = ARENA_NEW(&survey->scratch, CoveredPart, survey->parts.count);
    sum_line_parts(arena, survey->lines, survey->parts);
    for (size_t i = 0; i < survey->parts.count; i++) {
        parts[i].source = survey->parts.items[i];
        VEC_EACH (line, parts[i].source.lines)
            add_ratio(&parts[i].ratios.lines, 1, line->count != 0);
    }
    VEC_EACH (known, survey->functions) {
        uint64_t calls = known->whole_calls > known->split_calls ? known->whole_calls : known->split_calls;
        known->function.calls = calls ? calls : known->has_run;
        if (known->has_entry) {
            VEC_PUSH(arena, parts[known->part].functions, known->function);
            add_ratio(&parts[known->part].ratios.functions, 1, known->has_run);
        }
    }
    VEC_SORT(survey->branches.ways);
    VEC_EACH (way, survey->branches.ways) {
        CoveredPart *part = &parts[way->key >> 32];
        part->ways.items = way - part->ways.count++;
        add_ratio(&part->ratios.branches, 1, way->count != 0);
    }
    VEC_EACH (code, survey->code) {
        CoveredPart *part = &parts[survey->functions.items[code->function].part];
        VEC_PUSH(arena, part->code, *code);
        for (size_t i = 0; i < code->length; i++)
            add_ratio(&part->ratios.instructions, code->fates[i] != NOT_CODE, code->fates[i] == RAN);
    }
    return parts;
}

static void keep_parts(Survey *survey, Coverage *coverage)
{
    CoveredPart *parts = gather_parts(survey);
    Ratios totals[2] = {0}; /* without lines, and with */
    for (CoveredPart *part = parts; part < parts + survey->parts.count; part++) {
        const Ratios *own = &part->ratios;
        bool is_empty = survey->division == PARTS_ARE_FUNCTIONS ? !own->functions.found
                                                                : !own->lines.found && !own->functions.found;
        if (is_empty)
            continue;
        VEC_PUSH(survey->report->arena, coverage->parts, *part);
        add_ratios(&totals[has_lines(part)], own);
    }
    coverage->total = totals[totals[true].lines.found != 0];
}

/* Fingerprints of different kinds cannot be compared, so each is held against the first of its own. */
static bool check_one_version(Arena *arena, const SourceFile *file, Error *err)
{
    VEC_EACH (use, file->uses) {
        Slice own = map_fingerprint(&use->module->map, use->file), other;
        const FileUse *first = file->uses.items;
        while ((other = map_fingerprint(&first->module->map, first->file)).size != own.size)
            first++;
        if (own.size && memcmp(own.data, other.data, own.size) != 0)
            return fail(err,
                        "%s: %s in %s and %s in %s were built from different versions of this file, so their lines "
                        "cannot be summed; report on them apart, or choose one with --module",
                        printable(arena, file->path), printable(arena, first->module->map.path), first->module->profile,
                        printable(arena, use->module->map.path), use->module->profile);
    }
    return true;
}

bool measure_coverage(const Report *report, Division division, Coverage *coverage, Error *err)
{
    *coverage = (Coverage){0};
    Survey survey = {report, division, .branches.arena = report->arena};
    ModuleList modules = modules_in_scope(&survey.scratch, report);
    uint32_t **files = list_source_files(report->arena, modules, file_is_in_scope, report->request, &survey.files);
    if (division == PARTS_ARE_FILES)
        VEC_EACH (file, survey.files)
            VEC_PUSH(&survey.scratch, survey.parts, *file);
    for (size_t i = 0; i < modules.count; i++)
        add_module(&survey, modules.items[i], files[i]);
    keep_parts(&survey, coverage);
    arena_free(&survey.scratch);

    VEC_EACH (part, coverage->parts)
        if (!check_one_version(report->arena, &part->source, err))
            return false;
    if (coverage->parts.count)
        return true;
    const char *profile = report->request->paths[0];
    if (!report_has_flow(report))
        return fail(err, "%s: has no counts to take coverage from; run again with '-t count'", profile);
    return fail(err, "%s: no code is in the scope of coverage; choose some with --module, --file or --function",
                profile);
}

bool measure_line_coverage(const Report *report, Coverage *coverage, Error *err)
{
    if (!measure_coverage(report, PARTS_ARE_FILES, coverage, err))
        return false;
    return coverage->total.lines.found ||
           fail(err,
                "%s: no lines to judge in %s; build with -g, or give its debug file with --debug-dir ('--by coverage' "
                "works without lines)",
                report->request->paths[0], printable(report->arena, coverage->parts.items->source.path));
}

void check_covered_files(const Report *report, Coverage *coverage)
{
    enum { MOST_NOTES = 10 };
    Finder finder = finder_open(report);
    size_t doubts = 0;
    VEC_EACH (part, coverage->parts) {
        SourceFile *file = &part->source;
        if (!has_lines(part)) {
            if (coverage->total.lines.found)
                report_note(report, "%s has no lines of its own, and is left out of the totals.", file->path);
            continue;
        }
        SourceText text = check_source(report->arena, &finder, file->uses.items, file->uses.count);
        file->path = text.path;
        if ((text.state == SOURCE_CHANGED || text.state == SOURCE_NEWER) && ++doubts <= MOST_NOTES)
            report_note(report, "%s %s.", file->path, explain_source_state(text.state));
    }
    if (doubts > MOST_NOTES)
        report_note(report, "The same goes for %s.",
                    quantity(report->arena, doubts - MOST_NOTES, "more file", "more files"));
    finder_close(&finder);
}
