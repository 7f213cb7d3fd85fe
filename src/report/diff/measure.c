/* measure.c: "instructions" and "calls" come from the counts of flow if there are any, and all else from the tool. */
#include "report/diff/measure.h"
#include "profile/places.h"
#include "report/spell.h"
#include "report/views.h"

#define INSTRUCTIONS "instructions"
#define CALLS "calls"

const char *default_metric(const Report *report)
{
    const Results *results = &report->results;
    bool has_instructions = report_has_flow(report) || results_find_metric(results, INSTRUCTIONS);
    return has_instructions || !results->metrics.count ? INSTRUCTIONS : results->metrics.items[0].name;
}

static bool is_from_flow(const Report *report, const char *metric)
{
    return report_has_flow(report) && (strcmp(metric, INSTRUCTIONS) == 0 || strcmp(metric, CALLS) == 0);
}

static bool explain_missing(Arena *arena, const Report *report, const char *metric, Error *err)
{
    const char *path = report->request->paths[0], *known = report_has_flow(report) ? INSTRUCTIONS ", " CALLS : "";
    VEC_EACH (other, report->results.metrics)
        if (!is_from_flow(report, other->name))
            known = arena_printf(arena, "%s%s%s", known, *known ? ", " : "", printable(arena, other->name));
    if (!*known)
        return fail(err, "%s: has no counts by function to compare; make it with '-t count'", path);
    return fail(err, "%s: has no metric '%s'; choose one of: %s", path, metric, known);
}

static void add_value(Arena *arena, Measure *measure, FunctionId id, uint64_t value)
{
    while (measure->self.count <= id)
        VEC_PUSH(arena, measure->self, 0);
    measure->self.items[id] = combine_values(measure->combination, measure->self.items[id], value);
}

bool measure_take(Arena *arena, const Report *report, const char *metric, bool is_inclusive, Measure *out, Error *err)
{
    const Results *results = &report->results;
    bool uses_flow = !is_inclusive && is_from_flow(report, metric), measures_calls = strcmp(metric, CALLS) == 0;
    *out = (Measure){.report = report, .metric = uses_flow ? NULL : results_find_metric(results, metric)};
    if (is_inclusive && !results->contexts.count)
        return fail(err, "%s: does not say who called whom, which --inclusive needs; make it with '-t calls'",
                    report->request->paths[0]);
    if (!uses_flow && !out->metric)
        return explain_missing(arena, report, metric, err);
    out->combination = out->metric ? out->metric->combination : INLAY_SUM;
    FunctionList ran = functions_that_ran(arena, &report->counts);
    VEC_EACH (function, ran) {
        const RegionCounts *counts = function->counts;
        FunctionId id = function_of_region(report, function->map, counts->region);
        if (uses_flow)
            add_value(arena, out, id, measures_calls ? counts_calls(counts) : counts->executed);
    }
    out->contexts = functions_of_contexts(arena, report);
    for (size_t i = 0; i < results->points.count; i++) {
        FunctionId id = function_at(report, results->points.items[i].place);
        if (out->metric)
            add_value(arena, out, id, value_of(&out->metric->at_points, i));
    }
    return true;
}

uint64_t *measure_inclusive(Arena *arena, const Measure *measure, const uint32_t *groups, size_t group_count)
{
    const Results *results = &measure->report->results;
    uint64_t *values = ARENA_NEW(arena, uint64_t, group_count);
    Arena scratch = {0};
    uint32_t *context_groups = ARENA_NEW(&scratch, uint32_t, results->contexts.count);
    for (size_t i = 0; i < results->contexts.count; i++)
        context_groups[i] = groups[measure->contexts[i]];
    const uint64_t *inclusive = results_inclusive(&scratch, results, measure->metric);
    const bool *is_outermost = results_outermost(&scratch, results, context_groups, group_count);
    for (size_t i = 0; i < results->contexts.count; i++)
        if (is_outermost[i])
            values[context_groups[i]] = combine_values(measure->combination, values[context_groups[i]], inclusive[i]);
    arena_free(&scratch);
    return values;
}
