/* fitted.c: a function's formula is the sum of its blocks' or sites', and the total is the sum of the functions'.
 *
 * A function is also charged with its callees' growth if it causes that, and the calls outgrow its own instructions:
 * when it calls one more and more often per call of its own, or when it hands a library ever more work in ever more
 * calls. Its callers, which merely pass through, are not. */
#include "model/fitted.h"
#include "base/sorted.h"
#include "model/fit.h"

#include <math.h>
#include <string.h>

typedef struct {
    uint64_t key; /* the metric and then the function */
    const Series *series;
} Entry;

typedef struct {
    size_t row; /* of its instructions, plus 1; or 0 */
    const Entry *blocks;
    size_t block_count;
    VEC(const ObservedCall *) calls;
    enum { UNSUMMED, SUMMING, SUMMED } state;
    Fit inclusive; /* these two are with all that it calls */
    double *inclusive_counts;
} FunctionFit;

typedef struct {
    Growth *growth;
    Observations seen;
    Fitter *fitter;
    size_t points;
    FunctionFit *functions;
    unsigned depth; /* of with_callees */
} Fitting;

static GrowthRow row_of_fit(GrowthMetric metric, Fit fit, const double *counts)
{
    return (GrowthRow){.skipped = fit.skipped,
                       .module = "",
                       .metric = metric,
                       .has_formula = fit.error <= GREATEST_GOOD_ERROR,
                       .formula = fit.formula,
                       .error = fit.error,
                       .counts = counts};
}

static void add_counts(const Fitting *fitting, double *sum, const double *counts)
{
    for (size_t i = 0; i < fitting->points; i++)
        sum[i] += counts[i];
}

static void add_function_row(Fitting *fitting, const Entry *entries, size_t count)
{
    Arena *arena = fitting->growth->arena;
    const double **parts = ARENA_NEW(arena, const double *, count);
    double *counts = ARENA_NEW(arena, double, fitting->points);
    for (size_t i = 0; i < count; i++)
        add_counts(fitting, counts, parts[i] = entries[i].series->counts);
    const Series *first = entries->series;
    size_t leader;
    GrowthRow row = row_of_fit(first->metric, fit_sum(fitting->fitter, parts, count, &leader), counts);
    row.place = entries[leader].series->place;
    if (first->function != WHOLE_PROGRAM) {
        row.module = fitting->seen.functions.items[first->function].module;
        row.function = fitting->seen.functions.items[first->function].name;
    }
    VEC_PUSH(arena, fitting->growth->rows, row);
    if (first->metric == METRIC_INSTRUCTIONS)
        fitting->functions[first->function] =
            (FunctionFit){.row = fitting->growth->rows.count, .blocks = entries, .block_count = count};
}

/* Of the rows from `first` on. Those that have no formula are fitted together; they do not
 * get to decide the order. */
static void add_total_row(Fitting *fitting, size_t first)
{
    Growth *growth = fitting->growth;
    Arena *arena = growth->arena;
    double *counts = ARENA_NEW(arena, double, fitting->points), *rest = ARENA_NEW(arena, double, fitting->points);
    Fit sum = {0};
    for (const GrowthRow *row = &growth->rows.items[first]; row <= &VEC_LAST(growth->rows); row++) {
        add_counts(fitting, counts, row->counts);
        sum.skipped = row->skipped > sum.skipped ? row->skipped : sum.skipped;
        if (row->has_formula)
            sum.formula = formula_add(arena, sum.formula, row->formula);
        else
            add_counts(fitting, rest, row->counts);
    }
    Fit others = fit_series(fitting->fitter, rest);
    bool is_doubtful = others.error > GREATEST_GOOD_ERROR || formula_outgrows(arena, others.formula, sum.formula);
    bool is_small = rest[fitting->points - 1] < counts[fitting->points - 1] / 20;
    bool has_unexplained_order = !is_small && formula_outgrows(arena, others.formula, sum.formula);
    if (is_doubtful && is_small)
        others.formula = formula_number(arena, rest[fitting->points - 1]);
    sum.formula = formula_add(arena, sum.formula, others.formula);
    if (fit_error(&growth->grid, (Fit){.formula = sum.formula}, counts) < GREATEST_GOOD_ERROR / 2)
        sum.skipped = 0;
    sum.error = fmax(fit_error(&growth->grid, sum, counts),
                     others.error * rest[fitting->points - 1] / (counts[fitting->points - 1] + 1));
    GrowthRow total = row_of_fit(VEC_LAST(growth->rows).metric, sum, counts);
    total.has_formula &= !has_unexplained_order;
    VEC_PUSH(arena, growth->rows, total);
}

static void add_rows(Fitting *fitting)
{
    Growth *growth = fitting->growth;
    VEC(Entry) entries = {0};
    VEC_EACH (series, fitting->seen.series)
        VEC_PUSH(growth->arena, entries, (Entry){(uint64_t)series->metric << 32 | series->function, series});
    VEC_SORT(entries);
    size_t first_row = 0;
    for (size_t start = 0, end; start < entries.count; start = end) {
        end = VEC_COUNT_BELOW(entries, entries.items[start].key + 1);
        add_function_row(fitting, &entries.items[start], end - start);
        if (end < entries.count && entries.items[end].series->metric == entries.items[start].series->metric)
            continue;
        if (VEC_LAST(growth->rows).function)
            add_total_row(fitting, first_row);
        first_row = growth->rows.count;
    }
}

/* Contexts do not tell call sites apart, so this is the block whose departures are most like the calls. */
static GrowthPlace site_of(const Fitting *fitting, const ObservedCall *call)
{
    const FunctionFit *caller = &fitting->functions[call->caller];
    GrowthPlace site = {0};
    double least = INFINITY;
    for (const Entry *block = caller->blocks; block < caller->blocks + caller->block_count; block++) {
        double difference = 0;
        for (size_t i = 0; i < fitting->points && block->series->departures; i++)
            difference += fabs(block->series->departures[i] - call->calls[i]);
        if (block->series->departures && difference < least) {
            least = difference;
            site = block->series->place;
        }
    }
    return site;
}

static const FunctionFit *with_callees(Fitting *fitting, uint32_t function);

/* If these calls account for nearly all of the callee's cost, its formula is theirs. That has been fitted by blocks. */
static const Fit *callees_own_fit(Fitting *fitting, const ObservedCall *call)
{
    enum { TRIFLE = 200 };
    const FunctionFit *callee = with_callees(fitting, call->callee);
    for (size_t i = 0; callee && i < fitting->points; i++)
        if (fabs(callee->inclusive_counts[i] - call->inclusive[i]) > TRIFLE + call->inclusive[i] / 50)
            return NULL;
    return callee && callee->inclusive.error <= GREATEST_GOOD_ERROR ? &callee->inclusive : NULL;
}

/* NULL within a recursion, or if it was not counted. */
static const FunctionFit *with_callees(Fitting *fitting, uint32_t function)
{
    enum { DEEPEST_CALL = 500 };
    Arena *arena = fitting->growth->arena;
    FunctionFit *fit = &fitting->functions[function];
    if (fit->state != UNSUMMED || !fit->row || fitting->depth == DEEPEST_CALL)
        return fit->state == SUMMED ? fit : NULL;
    fit->state = SUMMING;
    fitting->depth++;
    GrowthRow own = fitting->growth->rows.items[fit->row - 1];
    Fit sum = {own.has_formula ? own.formula : (Formula){0}, 0, own.skipped};
    VEC(const double *) parts = {0};
    if (!own.has_formula)
        VEC_PUSH(arena, parts, own.counts);
    fit->inclusive_counts = arena_copy(arena, own.counts, fitting->points * sizeof *own.counts);
    VEC_EACH (call, fit->calls) {
        const Fit *known = callees_own_fit(fitting, *call);
        add_counts(fitting, fit->inclusive_counts, (*call)->inclusive);
        if (!known) {
            VEC_PUSH(arena, parts, (*call)->inclusive);
            continue;
        }
        sum.formula = formula_add(arena, sum.formula, known->formula);
        sum.skipped = known->skipped > sum.skipped ? known->skipped : sum.skipped;
    }
    if (parts.count)
        sum.formula =
            formula_add(arena, sum.formula, fit_sum(fitting->fitter, parts.items, parts.count, &(size_t){0}).formula);
    sum.error = fit_error(&fitting->growth->grid, sum, fit->inclusive_counts);
    fit->inclusive = sum;
    fit->state = SUMMED;
    fitting->depth--;
    return fit;
}

/* The order of the calls' cost if the caller is to blame for it, and else none. */
static Order charge_for(Fitting *fitting, const ObservedCall *call, Formula own)
{
    Arena *arena = fitting->growth->arena;
    const ObservedFunction *functions = fitting->seen.functions.items;
    const double *entries = functions[call->caller].entries;
    size_t last = fitting->points - 1;
    if (functions[call->callee].is_stub || call->calls[last] <= call->calls[0])
        return (Order){0};
    Formula calls = fit_series(fitting->fitter, call->calls).formula;
    bool loops = call->calls[last] * entries[0] > call->calls[0] * entries[last] &&
                 formula_outgrows(arena, calls, fit_series(fitting->fitter, entries).formula);
    if (!loops && strcmp(functions[call->caller].module, functions[call->callee].module) == 0)
        return (Order){0};
    const Fit *known = callees_own_fit(fitting, call);
    Fit cost = known ? *known : fit_series(fitting->fitter, call->inclusive);
    return cost.error <= GREATEST_GOOD_ERROR && formula_outgrows(arena, cost.formula, own) &&
                   (loops || formula_outgrows(arena, cost.formula, calls))
               ? order_of(arena, cost.formula)
               : (Order){0};
}

static void charge_caller(Fitting *fitting, uint32_t function)
{
    Growth *growth = fitting->growth;
    Arena *arena = growth->arena;
    GrowthRow own = growth->rows.items[fitting->functions[function].row - 1];
    const ObservedCall *worst = NULL;
    Order worst_order = {0};
    size_t last = fitting->points - 1;
    VEC_EACH (call, fitting->functions[function].calls) {
        Order order = charge_for(fitting, *call, own.formula);
        int ranking = worst ? order_compare(order, worst_order) : 1;
        if (order.count && (ranking > 0 || (ranking == 0 && (*call)->inclusive[last] > worst->inclusive[last]))) {
            worst = *call;
            worst_order = order;
        }
    }
    const FunctionFit *fit = worst ? with_callees(fitting, function) : NULL;
    if (!fit || fit->inclusive.error > GREATEST_GOOD_ERROR ||
        !formula_outgrows(arena, fit->inclusive.formula, own.formula))
        return;
    GrowthRow row = row_of_fit(METRIC_INCLUSIVE, fit->inclusive, fit->inclusive_counts);
    row.module = own.module;
    row.function = own.function;
    row.place = site_of(fitting, worst);
    Order calls = order_of(arena, fit_series(fitting->fitter, worst->calls).formula);
    row.remark = arena_printf(arena, "calls %s %s times", fitting->seen.functions.items[worst->callee].name,
                              order_text(arena, calls, growth->grid.names));
    VEC_PUSH(arena, growth->rows, row);
}

static void charge_callers(Fitting *fitting)
{
    VEC_EACH (call, fitting->seen.calls)
        if (call->caller != call->callee)
            VEC_PUSH(fitting->growth->arena, fitting->functions[call->caller].calls, call);
    for (uint32_t function = 0; function < fitting->seen.functions.count; function++)
        if (fitting->functions[function].row)
            charge_caller(fitting, function);
}

void growth_fit(Growth *growth, Observations seen)
{
    Fitting fitting = {.growth = growth, .seen = seen, .points = grid_point_count(&growth->grid)};
    fitting.fitter = fitter_new(growth->arena, &growth->grid);
    fitting.functions = ARENA_NEW(growth->arena, FunctionFit, fitting.seen.functions.count);
    add_rows(&fitting);
    charge_callers(&fitting);
}
