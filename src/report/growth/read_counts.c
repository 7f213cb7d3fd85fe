/* read_counts.c: a function is known across runs by its module's path and its address. If the module was rebuilt
 * between them, as for a size that is fixed at compile time, it is known by its name. The largest point is read first,
 * and alone with its lines. */
#include "report/calls.h"
#include "report/growth/read.h"
#include "report/spell.h"
#include "report/views.h"

#include <ctype.h>
#include <math.h>

typedef struct {
    Growth *growth;
    Observations *out;
    Arena scratch;
    Keys modules, addresses, names, series, calls;
    VEC(uint64_t) module_hashes;
    VEC(uint32_t) by_address, by_name;
    size_t point;
    const char *program; /* of the first run, without digits */
    const Report *report;
    VEC(uint32_t) known; /* for each of the report's functions: its index plus 1, or 0 */
} Collector;

static double *new_counts(const Collector *collector)
{
    return ARENA_NEW(collector->growth->arena, double, grid_point_count(&collector->growth->grid));
}

static const char *kept_text(Collector *collector, const char *text)
{
    return arena_copy(collector->growth->arena, text, strlen(text) + 1);
}

static uint32_t find_function(Collector *collector, FunctionId id)
{
    Arena *scratch = &collector->scratch;
    FunctionInfo info = function_info(collector->report, id);
    uint64_t hash = info.module ? info.module->module->map.content_hash : 0;
    uint32_t module = key_number(scratch, &collector->modules, info.path, strlen(info.path));
    if (module == collector->module_hashes.count)
        VEC_PUSH(scratch, collector->module_hashes, hash);
    bool is_generated_code = info.place.module == GENERATED_MODULE;
    uint32_t address =
        key_number(scratch, &collector->addresses,
                   KEY_OF(module, is_generated_code ? 0 : hash, is_generated_code ? 0 : info.place.address));
    if (address < collector->by_address.count)
        return collector->by_address.items[address];
    const char *label = is_generated_code ? generated_path : function_label(collector->report, id);
    const char *key = arena_printf(scratch, "%u %s", module, label);
    uint32_t name = key_number(scratch, &collector->names, key, strlen(key));
    uint32_t index = (uint32_t)collector->out->functions.count;
    bool is_rebuilt = hash != collector->module_hashes.items[module] && !is_generated_code;
    if (is_rebuilt)
        growth_note(collector->growth,
                    arena_printf(collector->growth->arena, "%s was not the same file in all runs.", info.path));
    if (name == collector->by_name.count)
        VEC_PUSH(scratch, collector->by_name, index);
    if (is_rebuilt && collector->by_name.items[name] != index)
        index = collector->by_name.items[name];
    else
        VEC_PUSH(collector->growth->arena, collector->out->functions,
                 (ObservedFunction){kept_text(collector, info.path), kept_text(collector, label), is_stub(info.region),
                                    new_counts(collector)});
    VEC_PUSH(scratch, collector->by_address, index);
    return index;
}

static uint32_t function_index(Collector *collector, FunctionId id)
{
    while (collector->known.count <= id)
        VEC_PUSH(&collector->scratch, collector->known, 0);
    if (!collector->known.items[id])
        collector->known.items[id] = find_function(collector, id) + 1;
    return collector->known.items[id] - 1;
}

static Series *series_at(Collector *collector, uint32_t function, GrowthMetric metric, uint64_t offset,
                         InlayPlace place)
{
    Observations *out = collector->out;
    uint32_t id = key_number(&collector->scratch, &collector->series, KEY_OF(function, metric, offset));
    if (id == out->series.count) {
        SourceLine line = line_at(collector->report, place);
        const char *last_file = out->series.count ? VEC_LAST(out->series).place.file : NULL;
        const char *file = !line.file                                       ? NULL
                           : last_file && strcmp(last_file, line.file) == 0 ? last_file
                                                                            : kept_text(collector, line.file);
        VEC_PUSH(collector->growth->arena, out->series,
                 (Series){function, metric, {file, line.line, place.address}, new_counts(collector), NULL});
    }
    return &out->series.items[id];
}

/* A block's place is that of its last instruction, which is the test of a loop or the call. */
static void add_blocks(Collector *collector, const Function *function)
{
    const RegionCounts *counts = function->counts;
    FunctionId id = function_of_region(collector->report, function->map, counts->region);
    uint32_t index = function_index(collector, id), module = function_info(collector->report, id).place.module;
    for (size_t i = 0; i < counts->graph.blocks.count; i++) {
        const GraphBlock *block = &counts->graph.blocks.items[i];
        uint64_t executed = 0, departures = counts->flow.edges[i][EDGE_LEAVE];
        for (uint32_t j = 0; j < block->instructions; j++)
            executed += counts->flow.instructions[block->first + j];
        if (!executed)
            continue;
        InlayPlace last = {module, instruction_address(&counts->graph, block, block->instructions - 1)};
        uint64_t offset = module == GENERATED_MODULE ? 0 : block->address - counts->region->address;
        Series *series = series_at(collector, index, METRIC_INSTRUCTIONS, offset, last);
        series->counts[collector->point] += (double)executed;
        if (departures && !series->departures)
            series->departures = new_counts(collector);
        if (departures)
            series->departures[collector->point] += (double)departures;
    }
}

static void add_instructions(Collector *collector)
{
    const Report *report = collector->report;
    FunctionList functions = functions_that_ran(report->arena, &report->counts);
    VEC_EACH (function, functions)
        add_blocks(collector, function);
}

static void add_calls(Collector *collector)
{
    const Report *report = collector->report;
    Observations *out = collector->out;
    const Metric *instructions = results_find_metric(&report->results, "instructions");
    CallEdges edges = calls_by_pair(report->arena, report);
    VEC_EACH (edge, edges) {
        uint32_t callee = function_index(collector, edge->callee);
        if (edge->caller != edge->callee)
            out->functions.items[callee].entries[collector->point] += (double)edge->count;
        if (edge->caller == NO_FUNCTION || !instructions || !edge->inclusive)
            continue;
        uint32_t caller = function_index(collector, edge->caller);
        uint32_t id = key_number(&collector->scratch, &collector->calls, KEY_OF(caller, callee));
        if (id == out->calls.count)
            VEC_PUSH(collector->growth->arena, out->calls,
                     (ObservedCall){caller, callee, new_counts(collector), new_counts(collector)});
        out->calls.items[id].calls[collector->point] += (double)edge->count;
        out->calls.items[id].inclusive[collector->point] +=
            (double)edge->inclusive[instructions - report->results.metrics.items];
    }
}

static void add_metric(Collector *collector, const char *name, GrowthMetric as)
{
    const Report *report = collector->report;
    const Metric *metric = results_find_metric(&report->results, name);
    for (size_t i = 0; metric && i < metric->at_points.count; i++) {
        if (!metric->at_points.items[i])
            continue;
        InlayPlace place = report->results.points.items[i].place;
        FunctionId id = function_at(report, place);
        uint64_t offset = place.address - function_info(report, id).place.address;
        series_at(collector, function_index(collector, id), as, offset, place)->counts[collector->point] +=
            (double)metric->at_points.items[i];
    }
}

/* The greatest value in a column of one of the tool's tables. */
static void add_peak(Collector *collector, const char *table_name, const char *column_name, GrowthMetric as)
{
    const ResultTable *table = results_find_table(&collector->report->results, table_name);
    for (size_t i = 0; table && i < table->cells.count; i++) {
        if (strcmp(table->columns.items[i % table->columns.count].name, column_name) != 0)
            continue;
        double *peak =
            &series_at(collector, WHOLE_PROGRAM, as, 0, (InlayPlace){INLAY_NOWHERE, 0})->counts[collector->point];
        *peak = fmax(*peak, (double)table->cells.items[i].number);
    }
}

static void add_pass(Collector *collector, Pass pass)
{
    switch (pass) {
    case PASS_COUNT:
        add_instructions(collector);
        break;
    case PASS_CALLS:
        add_calls(collector);
        break;
    case PASS_HEAP:
        add_metric(collector, "bytes", METRIC_ALLOCATED_BYTES);
        add_metric(collector, "peak_bytes", METRIC_PEAK_BYTES);
        add_peak(collector, "peak", "peak_bytes", METRIC_PEAK_BYTES);
        break;
    case PASS_STACK:
        add_peak(collector, "depth", "peak_bytes", METRIC_STACK_BYTES);
        add_peak(collector, "depth", "peak_frames", METRIC_STACK_DEPTH);
        break;
    case PASS_COPIES:
        add_metric(collector, "bytes", METRIC_COPIED_BYTES);
        break;
    default:
        add_metric(collector, "messages", METRIC_MPI_MESSAGES);
        add_metric(collector, "bytes", METRIC_MPI_BYTES);
    }
}

static void describe_largest_run(Growth *growth, const Report *report, Pass pass)
{
    Arena *arena = growth->arena;
    Notes notes = {0};
    if (pass == PASS_COUNT) {
        growth->command = command_line(arena, report->profile.runs.items[0].command);
        summarise_unobserved(arena, &report->counts, &notes);
    }
    VEC_EACH (note, *report->notes)
        growth_note(growth, arena_printf(arena, "%s", *note));
    VEC_EACH (note, report->results.notes)
        if (pass == PASS_MPI)
            growth_note(growth, arena_printf(arena, "%s", *note));
    VEC_EACH (note, notes)
        growth_note(growth, *note);
}

/* A folder can hold what an earlier series left. A program for each size differs from the others only in digits. */
static void check_program(Collector *collector, const ProfileRun *run)
{
    Arena *arena = collector->growth->arena;
    char *program = arena_printf(arena, "%.*s", (int)run->command.size, run->command.data), *end = program;
    for (const char *at = program; *at; at++)
        if (!isdigit((unsigned char)*at))
            *end++ = *at;
    *end = 0;
    collector->program = collector->program ? collector->program : program;
    if (strcmp(program, collector->program) != 0)
        growth_note(collector->growth,
                    "These runs are not all of one program; keep each series in a folder of its own.");
}

static bool read_run(Collector *collector, const char *folder, Pass pass, Error *err)
{
    Growth *growth = collector->growth;
    bool is_largest = collector->point + 1 == grid_point_count(&growth->grid);
    char *path = (char *)kept_run_path(&collector->scratch, folder, &growth->grid, collector->point, pass);
    ReportRequest request = {
        .paths = &path, .path_count = 1, .needs_lines = is_largest && pass != PASS_CALLS && pass != PASS_STACK};
    Report report;
    bool is_sound = report_read(&request, &report, err);
    const char *tool = is_sound ? profile_tool(&report.profile) : NULL;
    if (is_sound && (!tool || pass_named(tool, strcspn(tool, ",")) != pass))
        is_sound = fail(err, "%s: was not made with '-t %s', as its name says; make it again", path, pass_tool(pass));
    if (is_sound) {
        collector->report = &report;
        collector->known.count = 0;
        check_program(collector, report.profile.runs.items);
        add_pass(collector, pass);
        if (is_largest)
            describe_largest_run(growth, &report, pass);
        collector->report = NULL;
    }
    report_free(&report);
    return is_sound;
}

bool read_counts(Growth *growth, const char *folder, PassSet passes, Observations *out, Error *err)
{
    Collector collector = {.growth = growth, .out = out};
    bool is_sound = true;
    for (Pass pass = 0; pass < PASS_FORMULA; pass++)
        for (collector.point = grid_point_count(&growth->grid); is_sound && passes >> pass & 1 && collector.point--;)
            is_sound = read_run(&collector, folder, pass, err);
    arena_free(&collector.scratch);
    return is_sound;
}
