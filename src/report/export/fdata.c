/* fdata.c: one module's edge counts, for llvm-bolt.
 *
 * A line is a transfer: its two ends, each as a function and an offset, then mispredictions and the count. BOLT works a
 * block's count out from the edges into it, so running on into the next block is a transfer too. But its blocks are not
 * ours: they go on past calls, and start only after a branch or at a *label*, which is the target of one. One edge into
 * the middle of a block makes it distrust the function's whole profile. */
#include "report/export/bolt_names.h"
#include "report/export/costs.h"
#include "report/export/list.h"

#include "report/filter.h"
#include "report/source/finder.h"
#include "report/spell.h"
#include "target/target.h"

#include <inttypes.h>

#define ELSEWHERE UINT64_MAX

typedef struct {
    const Report *report;
    FILE *out;
    Image image;
    const Target *target;
    BoltFunctions functions;
    Keys labels;
    Keys entries;
    VEC(uint64_t) explained; /* for each of the entries, the arrivals that came straight from another region */
    size_t line_count;
} Fdata;

static void write_end(const Fdata *fdata, const BoltFunction *function, uint64_t address)
{
    if (function)
        (void)fprintf(fdata->out, "1 %s %" PRIx64 " ", function->name, address - function->address);
    else
        (void)fputs("0 [unknown] 0 ", fdata->out);
}

static void write_transfer(Fdata *fdata, uint64_t from, uint64_t to, uint64_t count)
{
    if (!count)
        return;
    const BoltFunction *source = bolt_function_at(&fdata->functions, from);
    const BoltFunction *destination = bolt_function_at(&fdata->functions, to);
    if (source ? source->is_stub : !destination || destination->is_stub)
        return;
    write_end(fdata, source, from);
    write_end(fdata, destination, to);
    (void)fprintf(fdata->out, "0 %" PRIu64 "\n", count);
    fdata->line_count++;
}

static bool share_function(const Fdata *fdata, uint64_t from, uint64_t to)
{
    return bolt_function_at(&fdata->functions, from) == bolt_function_at(&fdata->functions, to);
}

static void write_fall_through(Fdata *fdata, uint64_t from, uint64_t to, uint64_t count)
{
    if (count && key_find(&fdata->labels, KEY_OF(to)) != NO_KEY && share_function(fdata, from, to))
        write_transfer(fdata, from, to, count);
}

/* Code that never ran makes labels too. */
static void find_labels(Fdata *fdata, const ModuleMap *map)
{
    VEC_EACH (region, map->regions) {
        Arena scratch = {0};
        RegionGraph graph;
        if (map_decode_graph(&scratch, region, &graph)) {
            VEC_EACH (block, graph.blocks)
                if (block->ending == END_JUMP || block->ending == END_BRANCH)
                    key_number(fdata->report->arena, &fdata->labels, KEY_OF(block->target));
            VEC_EACH (choice, graph.cases)
                key_number(fdata->report->arena, &fdata->labels, KEY_OF(choice->address));
        }
        arena_free(&scratch);
    }
}

static void explain_entries(Fdata *fdata, uint64_t address, uint64_t count)
{
    if (!count)
        return;
    uint32_t id = key_number(fdata->report->arena, &fdata->entries, KEY_OF(address));
    if (id == fdata->explained.count)
        VEC_PUSH(fdata->report->arena, fdata->explained, 0);
    fdata->explained.items[id] += count;
}

static void explain_departures(Fdata *fdata, const RegionCounts *region)
{
    const RegionGraph *graph = &region->graph;
    for (size_t id = 0; id < graph->blocks.count; id++) {
        const GraphBlock *block = &graph->blocks.items[id];
        const uint64_t *counts = region->flow.edges[id];
        if (block->ending == END_CALL)
            explain_entries(fdata, block->target, counts[EDGE_LEAVE]);
        if (block->taken == NO_BLOCK)
            explain_entries(fdata, block->target, counts[EDGE_TAKEN]);
        if (block->next == NO_BLOCK)
            explain_entries(fdata, instruction_address(graph, block, block->instructions), counts[EDGE_NEXT]);
    }
    for (size_t id = 0; id < graph->cases.count; id++)
        if (graph->cases.items[id].block == NO_BLOCK)
            explain_entries(fdata, graph->cases.items[id].address, region->flow.cases[id]);
}

/* Returns, and arrivals through pointers or from other modules. */
static uint64_t unexplained_entries(const Fdata *fdata, uint64_t address, uint64_t entries)
{
    uint32_t id = entries ? key_find(&fdata->entries, KEY_OF(address)) : NO_KEY;
    uint64_t explained = id < fdata->explained.count ? fdata->explained.items[id] : 0;
    return entries > explained ? entries - explained : 0;
}

/* Where several jumps share a table, only the sums for each jump and each case are known. Each jump gets a like part of
 * the cases that are `left`, rounded so that both sums stay exact. */
static void write_cases(Fdata *fdata, const RegionCounts *region, uint32_t block, uint64_t from, uint64_t *left)
{
    const RegionGraph *graph = &region->graph;
    uint32_t table = graph->blocks.items[block].table;
    uint64_t jumps = region->flow.edges[block][EDGE_DISPATCH], total = 0, passed = 0, given = 0;
    for (size_t id = 0; id < graph->cases.count; id++)
        total += graph->cases.items[id].table == table ? left[id] : 0;
    for (size_t id = 0; id < graph->cases.count && total; id++) {
        if (graph->cases.items[id].table != table)
            continue;
        passed += left[id];
        uint64_t due = jumps < total ? (uint64_t)((unsigned __int128)passed * jumps / total) : passed;
        write_transfer(fdata, from, graph->cases.items[id].address, due - given);
        left[id] -= due - given;
        given = due;
    }
}

/* Writes the ways out of a block, whose last instruction is at `from`. Gives whether that can be returned from. */
static bool write_exits(Fdata *fdata, const RegionCounts *region, uint32_t id, uint64_t from, uint64_t *cases_left)
{
    const GraphBlock *block = &region->graph.blocks.items[id];
    const uint64_t *counts = region->flow.edges[id];
    uint64_t end = instruction_address(&region->graph, block, block->instructions);
    write_transfer(fdata, from, block->target, counts[EDGE_TAKEN]);
    if (block->ending == END_BRANCH)
        write_transfer(fdata, from, end, counts[EDGE_NEXT]);
    else
        write_fall_through(fdata, from, end, counts[EDGE_NEXT]);
    if (counts[EDGE_DISPATCH])
        write_cases(fdata, region, id, from, cases_left);

    Insn last;
    if (!counts[EDGE_LEAVE] || !fdata->target->decode(image_bytes_at(&fdata->image, from), from, &last))
        return false;
    bool is_call = last.flow == FLOW_CALL || last.flow == FLOW_CALL_INDIRECT;
    if (is_call || last.flow == FLOW_JUMP_INDIRECT)
        write_transfer(fdata, from, block->ending == END_CALL ? block->target : ELSEWHERE, counts[EDGE_LEAVE]);
    return is_call || last.flow == FLOW_SYSTEM;
}

static void write_region(Fdata *fdata, const RegionCounts *region)
{
    const RegionGraph *graph = &region->graph;
    uint64_t *cases_left = arena_copy(fdata->report->arena, region->flow.cases, graph->cases.count * sizeof(uint64_t));
    uint64_t last = ELSEWHERE, return_site = ELSEWHERE;
    for (uint32_t id = 0; id < graph->blocks.count; id++) {
        const GraphBlock *block = &graph->blocks.items[id];
        uint64_t entries = unexplained_entries(fdata, block->address, region->flow.edges[id][EDGE_ENTRY]);
        if (block->address == return_site)
            write_fall_through(fdata, last, block->address, entries);
        else
            write_transfer(fdata, ELSEWHERE, block->address, entries);
        last = instruction_address(graph, block, block->instructions - 1);
        bool returns = write_exits(fdata, region, id, last, cases_left);
        return_site = returns ? instruction_address(graph, block, block->instructions) : ELSEWHERE;
    }
}

static bool write_module(Fdata *fdata, Finder *finder, const ModuleMap *map, Error *err)
{
    const Report *report = fdata->report;
    const char *path = printable(report->arena, map->path);
    const Image *original = find_original(finder, map);
    fdata->target = original ? find_target(original->header.e_machine, original->word_size) : NULL;
    if (!fdata->target)
        return fail(err,
                    "%s: is gone or has changed since the run, and BOLT's names come from its symbols; "
                    "name the folder that has it with --debug-dir",
                    path);
    fdata->image = *original;
    if (!image_read_tables(&fdata->image, err))
        return false;
    if (!image_section(original, ".symtab"))
        report_note(report, "%s is stripped; BOLT works best on a build that has its symbols.", map->path);
    fdata->functions = bolt_functions(report->arena, &fdata->image, map);
    find_labels(fdata, map);

    FunctionList functions = functions_that_pass(report->arena, report);
    VEC_EACH (function, functions)
        if (function->map == map)
            explain_departures(fdata, function->counts);
    VEC_EACH (function, functions)
        if (function->map == map)
            write_region(fdata, function->counts);
    return fdata->line_count || fail(err, "%s: none of the chosen functions ran in it; change the filters", path);
}

/* The one that --module selects, or else the program. */
static bool choose_module(const Report *report, const ModuleMap **map, Error *err)
{
    const ReportRequest *request = report->request;
    const ModuleCounts *program = main_module(report);
    *map = NULL;
    VEC_EACH (module, report->counts.modules) {
        const char *path = module->module->map.path;
        if (!module->executed || is_generated(&module->module->map) ||
            !(request->modules.count ? path_passes(&request->modules, path)
                                     : program && strcmp(path, program->module->map.path) == 0))
            continue;
        if (*map && strcmp((*map)->path, path) == 0)
            return fail(err, "%s: ran in several builds, and BOLT's profile is for one; report on one build's profiles",
                        printable(report->arena, path));
        if (*map)
            return fail(err, "%s: BOLT's profile is for one module; choose between %s and %s with --module",
                        request->paths[0], printable(report->arena, (*map)->path), printable(report->arena, path));
        *map = &module->module->map;
    }
    return *map || fail(err, "%s: nothing was counted in %s; '--by module' lists what --module can choose",
                        request->paths[0], request->modules.count ? "such a module" : "the program");
}

static bool write_fdata(FILE *out, const Report *report, Error *err)
{
    const ModuleMap *map;
    if (!report_has_flow(report))
        return fail(err, "%s: has no edge counts; run the program with '-t count'", report->request->paths[0]);
    if (!choose_module(report, &map, err))
        return false;
    Finder finder = finder_open(report);
    bool done = write_module(&(Fdata){.report = report, .out = out}, &finder, map, err);
    finder_close(&finder);
    return done;
}

const Format format_fdata = {.name = "fdata", .summary = "one module's edges, for llvm-bolt", .write = write_fdata};
