/* diff.c: read both sides, make sure that they can be compared, and hold the chosen rows to the limit.
 *
 * A gate must not pass for want of evidence, so whatever could hide a regression is a failure. */
#include "report/diff/diff.h"
#include "profile/claim.h"
#include "report/diff/match.h"
#include "report/diff/measure.h"
#include "report/filter.h"
#include "report/spell.h"
#include "report/views.h"

#include <stdlib.h>

typedef unsigned __int128 Product;

static bool has_definite_gaps(const Report *report)
{
    VEC_EACH (module, report->profile.modules)
        if (module->misses.count)
            return true;
    return report->counts.lost || report->profile.natives.count;
}

static bool check_complete(const Report *report, Error *err)
{
    ProfileHeader header;
    VEC_EACH (run, report->profile.runs)
        if (claim_inspect(run->path, &header) == HOLDS_RUNNING_PROFILE)
            return fail(err, "%s: a running program is writing this profile; wait for it, or add --allow-unobserved",
                        run->path);
    if (!has_definite_gaps(report))
        return true;
    const char *causes = "";
    VEC_EACH (note, *report->notes)
        causes = arena_printf(report->arena, "%s %s", causes, *note);
    return fail(err, "%s: code ran unobserved, so a regression could hide; observe it, or add --allow-unobserved.%s",
                report->request->paths[0], causes);
}

static bool read_side(Diff *diff, Side side, Error *err)
{
    const DiffRequest *request = diff->request;
    Report *report = &diff->reports[side];
    diff->readings[side] = (ReportRequest){.paths = &request->paths[side],
                                           .path_count = 1,
                                           .tool_source = request->tool_source,
                                           .needs_lines = true,
                                           .debug_dirs = request->debug_dirs};
    if (!report_read(&diff->readings[side], report, err))
        return false;
    summarise_unobserved(report->arena, &report->counts, report->notes);
    VEC_EACH (note, *report->notes)
        VEC_PUSH(&diff->arena, diff->notes, arena_printf(&diff->arena, "%s: %s", side == OLD ? "Old" : "New", *note));
    return request->allows_unobserved || check_complete(report, err);
}

static bool check_tools(const Diff *diff, Error *err)
{
    const char *old = profile_tool(&diff->reports[OLD].profile), *new = profile_tool(&diff->reports[NEW].profile);
    return !old || !new || is_same_tool(old, new) ||
           fail(err, "%s: was made with '-t %s', but %s with '-t %s'; make both with one tool and the same options",
                diff->request->paths[NEW], new, diff->request->paths[OLD], old);
}

/* Only `inlay run` notes the processor. It sees the libraries too, so their loss would make up for a regression. */
static bool check_scopes(const Diff *diff, Error *err)
{
    const DiffRequest *request = diff->request;
    bool sees_all[SIDES];
    for (Side side = OLD; side < SIDES; side++)
        sees_all[side] = *diff->reports[side].profile.runs.items->processor;
    bool has_same_files = diff->reports[OLD].profile.modules.count == diff->reports[NEW].profile.modules.count;
    return sees_all[OLD] == sees_all[NEW] || has_same_files || !request->has_limit || request->functions.count ||
           request->modules.count || request->allows_unobserved ||
           fail(err,
                "%s: has the whole process, but %s only the instrumented files, so their totals differ; make both "
                "in one way, or choose with --module or --function",
                request->paths[sees_all[OLD] ? OLD : NEW], request->paths[sees_all[OLD] ? NEW : OLD]);
}

static void note_surroundings(Diff *diff)
{
    Arena *arena = &diff->arena;
    const ProfileRun *old = diff->reports[OLD].profile.runs.items, *new = diff->reports[NEW].profile.runs.items;
    if (*old->processor && *new->processor && strcmp(old->processor, new->processor) != 0)
        VEC_PUSH(arena, diff->notes,
                 arena_printf(arena, "The CPU differs (%s, then %s), so libraries may have chosen other code.",
                              printable(arena, old->processor), printable(arena, new->processor)));
    if (old->is_repeatable != new->is_repeatable)
        VEC_PUSH(arena, diff->notes, "Only one of the runs was made with --repeatable.");
}

static void add_values(Diff *diff, Side side, const Measure *measure, const uint32_t *rows)
{
    const DiffRequest *request = diff->request;
    for (FunctionId id = 0; id < measure->self.count; id++) {
        DiffRow *row = &diff->rows.items[rows[id]];
        row->values[side] = combine_values(measure->combination, row->values[side], measure->self.items[id]);
    }
    const uint64_t *inclusive =
        request->is_inclusive ? measure_inclusive(&diff->arena, measure, rows, diff->rows.count) : NULL;
    for (size_t i = 0; i < diff->rows.count; i++) {
        DiffRow *row = &diff->rows.items[i];
        if (path_passes(&request->modules, row->module))
            diff->total.values[side] =
                combine_values(measure->combination, diff->total.values[side], row->values[side]);
        if (inclusive)
            row->values[side] = inclusive[i];
    }
}

static bool check_modules(const Diff *diff, Error *err)
{
    VEC_EACH (pattern, diff->request->modules) {
        size_t row = 0;
        while (row < diff->rows.count && !path_passes(&(Strings){pattern, 1, 1}, diff->rows.items[row].module))
            row++;
        if (row == diff->rows.count)
            return fail(err, "--module '%s' matches no module that ran; 'inlay report --by module %s' lists them",
                        *pattern, diff->request->paths[NEW]);
    }
    return true;
}

/* Marks the rows that the pattern matches, by their name or by the symbol of one of their functions. */
static bool choose_by_pattern(const Diff *diff, const char *pattern, uint32_t *const rows[SIDES], bool *is_chosen,
                              Error *err)
{
    const DiffRequest *request = diff->request;
    const Strings patterns = {&pattern, 1, 1};
    bool has_match = false, runs_now = false;
    for (Side side = OLD; side < SIDES; side++) {
        for (FunctionId id = 0; id < function_count(&diff->reports[side]); id++) {
            const DiffRow *row = &diff->rows.items[rows[side][id]];
            const MapRegion *region = function_info(&diff->reports[side], id).region;
            if (!path_passes(&request->modules, row->module) ||
                !(name_passes(&patterns, row->function) || (region && name_passes(&patterns, region->name))))
                continue;
            has_match = is_chosen[rows[side][id]] = true;
            runs_now |= row->ran[NEW];
        }
    }
    if (!has_match)
        return fail(err, "--function '%s' matches no function that ran in %s or %s; 'inlay report' shows the names",
                    pattern, request->paths[OLD], request->paths[NEW]);
    return runs_now || !request->has_limit ||
           fail(err,
                "--function '%s' matches no function that ran in %s, though it did in %s; if it was inlined or "
                "renamed, name the function that has its code now",
                pattern, request->paths[NEW], request->paths[OLD]);
}

static bool is_over_limit(const DiffRequest *request, const DiffRow *row)
{
    return request->has_limit && row->values[NEW] > row->values[OLD] &&
           (Product)diff_distance(row) * 100 * PERCENT > (Product)row->values[OLD] * request->limit;
}

static bool is_large_enough(const Diff *diff, const DiffRow *row)
{
    for (Side side = OLD; side < SIDES; side++)
        if ((Product)row->values[side] * 100 * PERCENT >=
            (Product)diff->total.values[side] * diff->request->least_share)
            return true;
    return false;
}

static int compare_rows(const void *left, const void *right)
{
    const DiffRow *a = left, *b = right;
    if (a->is_over != b->is_over)
        return b->is_over - a->is_over;
    if (diff_distance(a) != diff_distance(b))
        return diff_distance(a) < diff_distance(b) ? 1 : -1;
    if (a->values[NEW] != b->values[NEW])
        return a->values[NEW] < b->values[NEW] ? 1 : -1;
    int order = strcmp(a->function, b->function);
    order = order ? order : strcmp(a->module, b->module);
    return order ? order : strcmp(a->file, b->file);
}

/* Without patterns, the rows are those that changed, and it is the total that is held to the limit. */
static bool choose_rows(Diff *diff, uint32_t *const rows[SIDES], Error *err)
{
    const DiffRequest *request = diff->request;
    bool *is_chosen = ARENA_NEW(&diff->arena, bool, diff->rows.count), has_patterns = request->functions.count;
    VEC_EACH (pattern, request->functions)
        if (!choose_by_pattern(diff, *pattern, rows, is_chosen, err))
            return false;
    size_t kept = 0;
    for (size_t i = 0; i < diff->rows.count; i++) {
        DiffRow row = diff->rows.items[i];
        bool is_wanted =
            has_patterns ? is_chosen[i] : diff_distance(&row) && path_passes(&request->modules, row.module);
        if (!is_wanted || !is_large_enough(diff, &row))
            continue;
        row.is_over = has_patterns && is_over_limit(request, &row);
        diff->over_count += row.is_over;
        diff->rows.items[kept++] = row;
    }
    diff->rows.count = kept;
    if (kept)
        qsort(diff->rows.items, kept, sizeof *diff->rows.items, compare_rows);
    diff->total.is_over = !has_patterns && is_over_limit(request, &diff->total);
    diff->over_count += diff->total.is_over;
    return kept || !has_patterns || fail(err, "--min-share leaves none of the functions that match; lower it");
}

bool diff_make(const DiffRequest *request, Diff *diff, Error *err)
{
    *diff = (Diff){.request = request, .total = {"", "total", "", .ran = {true, true}}};
    if (!read_side(diff, OLD, err) || !read_side(diff, NEW, err) || !check_tools(diff, err) || !check_scopes(diff, err))
        return false;
    diff->metric = request->metric ? request->metric : default_metric(&diff->reports[NEW]);
    Measure measures[SIDES];
    for (Side side = OLD; side < SIDES; side++)
        if (!measure_take(&diff->arena, &diff->reports[side], diff->metric, request->is_inclusive, &measures[side],
                          err))
            return false;
    note_surroundings(diff);
    uint32_t *rows[SIDES];
    match_functions(diff, rows);
    for (Side side = OLD; side < SIDES; side++)
        add_values(diff, side, &measures[side], rows[side]);
    return check_modules(diff, err) && choose_rows(diff, rows, err);
}

void diff_free(Diff *diff)
{
    for (Side side = OLD; side < SIDES; side++)
        report_free(&diff->reports[side]);
    arena_free(&diff->arena);
}
