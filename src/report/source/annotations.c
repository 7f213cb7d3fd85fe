/* annotations.c: count the lines, and trace the cost of inlined code back along the calls that brought it in.
 *
 * An inlined instruction counts for the line where it was written. The lines that called it have no instruction to show
 * for that, so each gets a remark with the cost of all that was inlined there. */
#include "report/source/annotations.h"
#include "base/sorted.h"
#include "report/filter.h"
#include "report/source/scope.h"

#include <stdlib.h>

/* The instructions that one inlined copy of a function has from one line. */
typedef struct {
    const Scope *scope;
    uint64_t key, executed;
} Piece;

typedef struct {
    const Report *report;
    Arena scratch;
    Annotations found;
    LineParts lines;
    Branches branches;
    Keys paths, piece_keys, remark_keys;
    VEC(Piece) pieces;
} Gatherer;

static bool file_is_wanted(const ReportRequest *request, __attribute__((unused)) const ModuleMap *map, const char *path)
{
    return path_passes(&request->files, path);
}

static void add_piece(Gatherer *all, Piece piece)
{
    uint32_t id = key_number(&all->scratch, &all->piece_keys, KEY_OF((uintptr_t)piece.scope, piece.key));
    if (id == all->pieces.count)
        VEC_PUSH(&all->scratch, all->pieces, piece);
    else
        all->pieces.items[id].executed += piece.executed;
}

static void add_pieces(Gatherer *all, Scopes *scopes, const ModuleMap *map, const uint32_t *files,
                       const RegionCounts *region)
{
    VEC_EACH (block, region->graph.blocks) {
        uint64_t address = block->address;
        for (uint32_t i = block->first; i < block->first + block->instructions; i++) {
            uint64_t count = region->flow.instructions[i];
            const Scope *scope = count ? scope_at(scopes, address) : NULL;
            if (scope && scope->caller) {
                MapLine row = map_line_at(map, address);
                add_piece(all, (Piece){scope, line_key(row.line ? files[row.file] : NO_FILE, row.line), count});
            }
            address += region->graph.lengths.items[i];
        }
    }
}

/* A function reaches from its own line to the last that was not inlined into it. */
static void add_function_range(Gatherer *all, Scopes *scopes, const ModuleMap *map, const uint32_t *files,
                               const MapRegion *region)
{
    MapLine start = map_function_line(map, region->address);
    if (!start.line || files[start.file] == NO_FILE)
        return;
    Span span = map_region_span(region);
    uint32_t last = start.line;
    for (size_t i = VEC_COUNT_BELOW(map->lines, span.start); i < VEC_COUNT_BELOW(map->lines, span.start + span.size);
         i++) {
        const MapLine *row = &map->lines.items[i];
        const Scope *scope = scopes ? scope_at(scopes, row->address) : NULL;
        if (row->file == start.file && row->line > last && !(scope && scope->caller))
            last = row->line;
    }
    VEC_PUSH(all->report->arena, all->found.functions,
             (LineRange){line_key(files[start.file], start.line), line_key(files[start.file], last)});
}

static void add_module(Gatherer *all, Finder *finder, const ModuleCounts *module, const uint32_t *files)
{
    const ReportRequest *request = all->report->request;
    const ModuleMap *map = &module->module->map;
    RegionWalk walk = {.module = module};
    for (const RegionCounts *region; (region = walk_on(&walk));) {
        if (!region_is_in_scope(all->report, map, region->region))
            continue;
        add_line_parts(&all->scratch, &all->lines, map, files, region);
        if (wants_all_lines(request))
            add_branches_by_line(&all->branches, map, files, region);
        Scopes *scopes = region->executed || request->functions.count ? find_scopes(finder, map) : NULL;
        if (scopes)
            add_pieces(all, scopes, map, files, region);
        if (request->functions.count)
            add_function_range(all, scopes, map, files, region->region);
    }
}

static void add_remark(Gatherer *all, Buffer *key, Remark remark)
{
    if (remark.key >> 32 == NO_FILE)
        return;
    key->size = 0;
    put_uleb(key, remark.key);
    put_uleb(key, remark.kind);
    put_uleb(key, remark.line);
    put_string(key, remark.symbol);
    put_string(key, remark.file);
    uint32_t id = key_number(&all->scratch, &all->remark_keys, key->data, key->size);
    if (id == all->found.remarks.count)
        VEC_PUSH(all->report->arena, all->found.remarks, remark);
    else
        all->found.remarks.items[id].executed += remark.executed;
}

/* A function that was inlined into itself would count again at each level. */
static bool is_called_again(const Scope *scope)
{
    for (const Scope *outer = scope->caller; outer->caller; outer = outer->caller)
        if (outer->call_line == scope->call_line && outer->call_file == scope->call_file)
            return true;
    return false;
}

static void add_remarks(Gatherer *all)
{
    _Static_assert(NO_KEY == NO_FILE, "a path that has no number is left out");
    VEC_EACH (file, all->found.files)
        key_number(&all->scratch, &all->paths, file->path, strlen(file->path));
    Buffer key = {.arena = &all->scratch};
    VEC_EACH (piece, all->pieces) {
        const Scope *scope = piece->scope;
        add_remark(all, &key,
                   (Remark){piece->key, piece->executed, REMARK_ORIGIN, scope->caller->name, scope->call_file,
                            scope->call_line});
        for (; scope->caller; scope = scope->caller) {
            uint32_t file = key_find(&all->paths, scope->call_file, strlen(scope->call_file));
            if (scope->call_line && !is_called_again(scope))
                add_remark(
                    all, &key,
                    (Remark){line_key(file, scope->call_line), piece->executed, REMARK_CALL, scope->name, "", 0});
        }
    }
}

static int compare_remarks(const void *left, const void *right)
{
    const Remark *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return a->executed != b->executed ? (a->executed > b->executed ? -1 : 1)
                                      : (a->line > b->line) - (a->line < b->line);
}

static const Metric *choose_metric(const Report *report)
{
    const char *wanted = report->request->sort_column;
    VEC_EACH (metric, report->results.metrics)
        if (!metric->is_by_function && metric->at_points.count && (!wanted || strcmp(metric->name, wanted) == 0) &&
            !(report_has_flow(report) && strcmp(metric->name, "instructions") == 0))
            return metric;
    return NULL;
}

static void add_values(Gatherer *all)
{
    const Report *report = all->report;
    const Metric *metric = all->found.metric = choose_metric(report);
    Keys lines = {0};
    for (size_t i = 0; metric && i < metric->at_points.count; i++) {
        InlayPlace place = report->results.points.items[i].place;
        SourceLine line = line_at(report, place);
        uint32_t file = line.file ? key_find(&all->paths, line.file, strlen(line.file)) : NO_FILE;
        if (!metric->at_points.items[i] || file == NO_FILE || !place_passes(report, place))
            continue;
        uint32_t id = key_number(&all->scratch, &lines, KEY_OF(file, line.line));
        if (id >= all->found.values.count)
            VEC_PUSH(report->arena, all->found.values, (LineValue){line_key(file, line.line), 0});
        uint64_t *value = &all->found.values.items[id].value;
        *value = combine_values(metric->combination, *value, metric->at_points.items[i]);
    }
    VEC_SORT(all->found.values);
}

Annotations gather_annotations(const Report *report, Finder *finder)
{
    Gatherer all = {report, .branches.arena = report->arena};
    ModuleList modules = {0};
    VEC_EACH (module, report->counts.modules)
        if (module->module->map.lines.count && path_passes(&report->request->modules, module->module->map.path) &&
            has_wanted_file(report->request, &module->module->map))
            VEC_PUSH(&all.scratch, modules, module);
    uint32_t **files = list_source_files(report->arena, modules, file_is_wanted, report->request, &all.found.files);
    for (size_t i = 0; i < modules.count; i++)
        add_module(&all, finder, modules.items[i], files[i]);
    sum_line_parts(report->arena, all.lines, all.found.files);
    add_remarks(&all);
    add_values(&all);
    if (all.found.remarks.count)
        qsort(all.found.remarks.items, all.found.remarks.count, sizeof(Remark), compare_remarks);
    all.found.ways = all.branches.ways;
    VEC_SORT(all.found.ways);
    arena_free(&all.scratch);
    return all.found;
}
