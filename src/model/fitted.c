/* fitted.c: a function's formula is the sum of its blocks' or sites', and the total is the sum of the functions'.
 *
 * A function is also charged with its callees' growth if it causes that: when it calls one more and more often per
 * call of its own, and those calls outgrow its own instructions. Its callers, which merely pass through, are not. */
#include "model/fitted.h"
#include "base/sorted.h"
#include "model/fit.h"
#include "model/least_squares.h"
#include "model/observations.h"

#include <math.h>

typedef struct {
    uint64_t key; /* the metric and then the function */
    const Series *series;
} Entry;

typedef struct {
    size_t row; /* of its instructions, plus 1; or 0 */
    const Entry *blocks;
    size_t block_count;
} FunctionFit;

typedef struct {
    Growth *growth;
    Observations seen;
    Fitter *fitter;
    size_t points;
    FunctionFit *functions;
} Fitting;

static GrowthRow row_of_fit(GrowthMetric metric, Fit fit, const double *counts)
{
    return (GrowthRow){.module = "",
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
        fitting->functions[first->function] = (FunctionFit){fitting->growth->rows.count, entries, count};
}

/* Of the rows from `first` on. Those that have no formula are fitted together. */
static void add_total_row(Fitting *fitting, size_t first)
{
    Growth *growth = fitting->growth;
    Arena *arena = growth->arena;
    double *counts = ARENA_NEW(arena, double, fitting->points), *rest = ARENA_NEW(arena, double, fitting->points);
    Fit sum = {0};
    for (const GrowthRow *row = &growth->rows.items[first]; row <= &VEC_LAST(growth->rows); row++) {
        add_counts(fitting, counts, row->counts);
        if (row->has_formula)
            sum.formula = formula_add(arena, sum.formula, row->formula);
        else
            add_counts(fitting, rest, row->counts);
    }
    Fit others = fit_series(fitting->fitter, rest);
    if (others.error > GREATEST_GOOD_ERROR && rest[fitting->points - 1] < counts[fitting->points - 1] / 100)
        others.formula = formula_number(arena, rest[fitting->points - 1]);
    sum.formula = formula_add(arena, sum.formula, others.formula);
    sum.error = fmax(fit_error(&growth->grid, sum.formula, counts),
                     others.error * rest[fitting->points - 1] / (counts[fitting->points - 1] + 1));
    GrowthRow total = row_of_fit(VEC_LAST(growth->rows).metric, sum, counts);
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

static bool is_charged(Fitting *fitting, const ObservedCall *call, Fit *cost)
{
    const ObservedFunction *functions = fitting->seen.functions.items;
    size_t own_row = fitting->functions[call->caller].row, last = fitting->points - 1;
    const double *entries = functions[call->caller].entries;
    if (!own_row || functions[call->callee].is_stub || call->calls[last] * entries[0] <= call->calls[0] * entries[last])
        return false;
    Arena scratch = {0};
    *cost = fit_series(fitting->fitter, call->inclusive);
    bool is_cause = cost->error <= GREATEST_GOOD_ERROR &&
                    formula_outgrows(&scratch, cost->formula, fitting->growth->rows.items[own_row - 1].formula) &&
                    formula_outgrows(&scratch, fit_series(fitting->fitter, call->calls).formula,
                                     fit_series(fitting->fitter, entries).formula);
    arena_free(&scratch);
    return is_cause;
}

static void add_inclusive_row(Fitting *fitting, const ObservedCall *worst)
{
    Growth *growth = fitting->growth;
    Arena *arena = growth->arena;
    GrowthRow own = growth->rows.items[fitting->functions[worst->caller].row - 1];
    double *counts = arena_copy(arena, own.counts, fitting->points * sizeof *counts);
    VEC(const double *) parts = {0};
    VEC_PUSH(arena, parts, own.counts);
    VEC_EACH (call, fitting->seen.calls)
        if (call->caller == worst->caller) {
            VEC_PUSH(arena, parts, call->inclusive);
            add_counts(fitting, counts, call->inclusive);
        }
    size_t leader;
    GrowthRow row = row_of_fit(METRIC_INCLUSIVE, fit_sum(fitting->fitter, parts.items, parts.count, &leader), counts);
    row.module = own.module;
    row.function = own.function;
    row.place = site_of(fitting, worst);
    Order calls = order_of(arena, fit_series(fitting->fitter, worst->calls).formula);
    row.remark = arena_printf(arena, "calls %s %s times", fitting->seen.functions.items[worst->callee].name,
                              order_text(arena, calls, growth->grid.names));
    if (row.has_formula && formula_outgrows(arena, row.formula, own.formula))
        VEC_PUSH(arena, growth->rows, row);
}

static void charge_callers(Fitting *fitting)
{
    Arena *arena = fitting->growth->arena;
    size_t count = fitting->seen.functions.count, last = fitting->points - 1;
    const ObservedCall **worst = ARENA_NEW(arena, const ObservedCall *, count);
    Order *orders = ARENA_NEW(arena, Order, count);
    VEC_EACH (call, fitting->seen.calls) {
        Fit cost;
        if (!is_charged(fitting, call, &cost))
            continue;
        Order order = order_of(arena, cost.formula);
        int ranking = worst[call->caller] ? order_compare(order, orders[call->caller]) : 1;
        if (ranking > 0 || (ranking == 0 && call->inclusive[last] > worst[call->caller]->inclusive[last])) {
            worst[call->caller] = call;
            orders[call->caller] = order;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (worst[i])
            add_inclusive_row(fitting, worst[i]);
}

bool growth_fit(Growth *growth, const char *folder, PassSet passes, Error *err)
{
    Fitting fitting = {.growth = growth, .points = grid_point_count(&growth->grid)};
    if (!least_squares_load(err) || !observations_read(growth, folder, passes, &fitting.seen, err))
        return false;
    fitting.fitter = fitter_new(growth->arena, &growth->grid);
    fitting.functions = ARENA_NEW(growth->arena, FunctionFit, fitting.seen.functions.count);
    add_rows(&fitting);
    charge_callers(&fitting);
    return true;
}
