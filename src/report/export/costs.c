/* costs.c: the figures are those of the function view, so that an export's totals agree with it. */
#include "report/export/costs.h"
#include "base/sorted.h"
#include "profile/places.h"
#include "report/filter.h"
#include "report/spell.h"

uint64_t *new_figures(Arena *arena, const Costs *costs)
{
    return ARENA_NEW(arena, uint64_t, costs->measures.count);
}

void add_figures(const Costs *costs, uint64_t *sum, const uint64_t *part)
{
    for (size_t i = 0; i < costs->measures.count; i++)
        sum[i] = combine_values(costs->measures.items[i].combination, sum[i], part[i]);
}

bool has_figures(const Costs *costs, const uint64_t *figures)
{
    return !counters_are_zero(figures, costs->measures.count);
}

static void list_measures(Costs *costs, WantedMeasures wanted)
{
    const Report *report = costs->report;
    VEC_EACH (metric, report->results.metrics) {
        if (wanted == SUMMED_MEASURES && metric->combination != INLAY_SUM)
            report_note(report, "'%s' is left out, because peaks do not add up.", metric->name);
        else
            VEC_PUSH(report->arena, costs->measures,
                     (Measure){printable(report->arena, metric->name), metric->combination, .metric = metric});
    }
    if (report_has_flow(report) && !results_find_metric(&report->results, "instructions"))
        VEC_PUSH(report->arena, costs->measures, (Measure){.name = "instructions", .combination = INLAY_SUM});
}

static bool rank_by(Costs *costs, const char *name, Error *err)
{
    Buffer names = {.arena = costs->report->arena};
    VEC_EACH (measure, costs->measures) {
        if (strcmp(measure->name, name) == 0) {
            Measure chosen = *measure;
            memmove(costs->measures.items + 1, costs->measures.items,
                    (size_t)(measure - costs->measures.items) * sizeof chosen);
            costs->measures.items[0] = chosen;
            return true;
        }
        put_characters(&names, names.size ? ", " : "");
        put_characters(&names, measure->name);
    }
    put_u8(&names, 0);
    const ReportRequest *request = costs->report->request;
    return fail(err, "%s: %s cannot rank by '%s'; --sort takes one of: %s", request->paths[0], request->format->name,
                name, (const char *)names.data);
}

/* Sets the figures of a point, or of no point and this many instructions. */
static void set_figures(const Costs *costs, uint64_t *figures, size_t point, uint64_t instructions)
{
    for (size_t i = 0; i < costs->measures.count; i++) {
        const Metric *metric = costs->measures.items[i].metric;
        figures[i] = metric ? value_of(&metric->at_points, point) : instructions;
    }
}

/* Every function that an export can mention must have its number before the array is made. */
static void make_functions(Costs *costs, const FunctionList *ran)
{
    const Report *report = costs->report;
    VEC_EACH (function, *ran)
        function_of_region(report, function->map, function->counts->region);
    VEC_EACH (point, report->results.points)
        function_at(report, point->place);
    costs->function_count = function_count(report);
    costs->functions = ARENA_NEW(report->arena, FunctionCosts, costs->function_count);
    for (FunctionId id = 0; id < costs->function_count; id++)
        costs->functions[id] = (FunctionCosts){.self = new_figures(report->arena, costs),
                                               .inclusive = new_figures(report->arena, costs),
                                               .passes = function_passes(report, id)};
}

static void add_own_costs(Costs *costs, const FunctionList *ran)
{
    const Report *report = costs->report;
    const Metric *calls = results_find_metric(&report->results, "calls");
    uint64_t *part = new_figures(report->arena, costs);
    VEC_EACH (region, *ran) {
        FunctionCosts *function = &costs->functions[function_of_region(report, region->map, region->counts->region)];
        VEC_PUSH(report->arena, function->regions, *region);
        set_figures(costs, part, SIZE_MAX, region->counts->executed);
        add_figures(costs, function->self, part);
        function->calls += calls ? 0 : counts_calls(region->counts);
    }
    for (uint32_t point = 0; point < report->results.points.count; point++) {
        FunctionCosts *function = &costs->functions[function_at(report, report->results.points.items[point].place)];
        VEC_PUSH(report->arena, function->points, point);
        set_figures(costs, part, point, 0);
        add_figures(costs, function->self, part);
        function->calls += calls ? value_of(&calls->at_points, point) : 0;
    }
}

static void add_calls(Costs *costs, const CallEdges *edges)
{
    const Report *report = costs->report;
    VEC_EACH (edge, *edges) {
        CallEdge call = *edge;
        call.inclusive = new_figures(report->arena, costs);
        for (size_t i = 0; i < costs->measures.count; i++)
            if (has_contexts(&costs->measures.items[i]))
                call.inclusive[i] = edge->inclusive[costs->measures.items[i].metric - report->results.metrics.items];
        add_figures(costs, costs->functions[call.callee].inclusive, call.inclusive);
        if (call.caller != NO_FUNCTION &&
            (costs->functions[call.caller].passes || costs->functions[call.callee].passes))
            VEC_PUSH(report->arena, costs->calls, call);
    }
}

static void list_functions(Costs *costs)
{
    uint64_t *totals = new_figures(costs->report->arena, costs);
    for (FunctionId id = 0; id < costs->function_count; id++) {
        const FunctionCosts *function = &costs->functions[id];
        if (function->passes && (has_figures(costs, function->self) || has_figures(costs, function->inclusive))) {
            VEC_PUSH(costs->report->arena, costs->listed, ranked(function->self[0], id));
            add_figures(costs, totals, function->self);
        }
    }
    VEC_SORT(costs->listed);
    for (size_t i = 0; i < costs->measures.count; i++)
        costs->measures.items[i].total = totals[i];
}

bool gather_costs(const Report *report, WantedMeasures wanted, Costs *costs, Error *err)
{
    const ReportRequest *request = report->request;
    *costs = (Costs){.report = report};
    list_measures(costs, wanted);
    if (!costs->measures.count)
        return wanted == ANY_MEASURES ||
               fail(err, "%s: has no costs%s for the %s format to show; run the program with '-t count' or '-t calls'",
                    request->paths[0], report->results.metrics.count ? " that add up" : "", request->format->name);
    if (request->sort_column && !rank_by(costs, request->sort_column, err))
        return false;
    FunctionList ran = functions_that_ran(report->arena, &report->counts);
    CallEdges edges = call_edges(report->arena, report);
    make_functions(costs, &ran);
    add_own_costs(costs, &ran);
    add_calls(costs, &edges);
    list_functions(costs);
    return true;
}

static void add_place(Arena *arena, const Costs *costs, PlaceList *places, PlaceCosts place, size_t point)
{
    place.figures = new_figures(arena, costs);
    set_figures(costs, place.figures, point, place.count);
    VEC_PUSH(arena, *places, place);
}

PlaceList places_of_function(Arena *arena, const Costs *costs, FunctionId id)
{
    PlaceList places = {0};
    VEC_EACH (region, costs->functions[id].regions) {
        const RegionCounts *counts = region->counts;
        VEC_EACH (block, counts->graph.blocks) {
            uint64_t address = block->address;
            for (uint32_t i = block->first; i < block->first + block->instructions; i++) {
                add_place(arena, costs, &places, (PlaceCosts){address, .count = counts->flow.instructions[i]},
                          SIZE_MAX);
                address += counts->graph.lengths.items[i];
            }
        }
    }
    VEC_EACH (point, costs->functions[id].points)
        add_place(arena, costs, &places,
                  (PlaceCosts){.address = costs->report->results.points.items[*point].place.address}, *point);

    VEC_SORT(places);
    PlaceList merged = {.items = places.items};
    VEC_EACH (place, places) {
        if (merged.count && VEC_LAST(merged).address == place->address) {
            VEC_LAST(merged).count += place->count;
            add_figures(costs, VEC_LAST(merged).figures, place->figures);
        } else {
            merged.items[merged.count++] = *place;
        }
    }
    return merged;
}

LineList lines_of_function(Arena *arena, const Costs *costs, FunctionId id)
{
    PlaceList places = places_of_function(arena, costs, id);
    uint32_t module = function_info(costs->report, id).place.module;
    LineList lines = {0};
    Keys keys = {0};
    VEC_EACH (place, places) {
        SourceLine line = line_at(costs->report, (InlayPlace){module, place->address});
        uint32_t index = key_number(arena, &keys, KEY_OF((uintptr_t)line.file, line.line));
        if (index >= lines.count) {
            VEC_PUSH(arena, lines, (LineCosts){line, *place});
        } else {
            PlaceCosts *sum = &lines.items[index].sum;
            sum->count = combine_values(INLAY_MAXIMUM, sum->count, place->count);
            add_figures(costs, sum->figures, place->figures);
        }
    }
    return lines;
}

CallEdges calls_between_functions(const Costs *costs)
{
    Arena *arena = costs->report->arena;
    CallEdges pairs = {0};
    Keys keys = {0};
    VEC_RESERVE(arena, pairs, costs->calls.count);
    VEC_EACH (call, costs->calls) {
        uint32_t index = key_number(arena, &keys, KEY_OF(call->caller, call->callee));
        if (index == pairs.count)
            VEC_PUSH(arena, pairs, (CallEdge){call->caller, call->callee, .inclusive = new_figures(arena, costs)});
        pairs.items[index].count += call->count;
        add_figures(costs, pairs.items[index].inclusive, call->inclusive);
    }
    return pairs;
}

Ranking rank_calls(const Costs *costs, const CallEdges *calls)
{
    Ranking ranking = {0};
    bool by_cost = costs->measures.count && has_contexts(costs->measures.items);
    for (size_t i = 0; i < calls->count; i++)
        VEC_PUSH(costs->report->arena, ranking,
                 ranked(by_cost ? calls->items[i].inclusive[0] : calls->items[i].count, i));
    VEC_SORT(ranking);
    return ranking;
}

const ModuleCounts *main_module(const Report *report)
{
    const ModuleCounts *first = NULL;
    VEC_EACH (module, report->counts.modules) {
        const char *path = module->module->map.path;
        if (report->profile.processes.count && strcmp(path, report->profile.processes.items[0].program) == 0)
            return module;
        if (!first && *path == '/' && !strstr(basename(path), ".so"))
            first = module;
    }
    return first;
}
