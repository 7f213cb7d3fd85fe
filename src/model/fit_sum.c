/* fit_sum.c: fit a function's cost block by block. */
#include "model/fitter.h"

static void add_series(double *sum, const double *values, size_t points, double times)
{
    for (size_t i = 0; i < points; i++)
        sum[i] += times * values[i];
}

/* By more than noise could pass for, such as a logarithm. */
static bool clearly_outgrows(Arena *arena, Formula fast, Formula slow)
{
    Order limit = order_of(arena, slow);
    VEC_EACH (term, limit)
        for (size_t i = 0; i < MOST_FITTED_PARAMETERS; i++)
            term->in[i].power += 0.4;
    return !order_is_within(order_of(arena, fast), limit);
}

static size_t find_leader(Fitter *fitter, const double *const *parts, size_t count, Formula sum)
{
    Arena scratch = {0};
    Order whole = order_of(&scratch, sum);
    size_t leader = 0, last = fitter->points - 1;
    double most = -INFINITY;
    bool has_match = false;
    for (size_t i = 0; i < count; i++) {
        double growth = parts[i][last] - parts[i][0] * (1 - 1e-9);
        if (has_match && growth <= most)
            continue;
        bool matches = order_compare(order_of(&scratch, fit_series(fitter, parts[i]).formula), whole) == 0;
        if (matches > has_match || (matches == has_match && growth > most)) {
            leader = i;
            most = growth;
            has_match = matches;
        }
    }
    arena_free(&scratch);
    return leader;
}

/* The parts that no model follows exactly are fitted together, since their noise often cancels, as in the two arms of
 * a branch. One that fits well and clearly outgrows that pool is taken out again. If the rest would still decide the
 * order on weak evidence, the exact parts get a say too. */
Fit fit_sum(Fitter *fitter, const double *const *parts, size_t count, size_t *leader)
{
    Arena *arena = fitter->arena, scratch = {0};
    size_t points = fitter->points;
    double *whole = ARENA_NEW(&scratch, double, points), *pool = ARENA_NEW(&scratch, double, points);
    Formula sum = {0};
    for (size_t i = 0; i < count; i++) {
        Fit fit = fit_series(fitter, parts[i]);
        add_series(whole, parts[i], points, 1);
        if (fit.error == 0 && !fit.skipped)
            sum = formula_add(arena, sum, fit.formula);
        else
            add_series(pool, parts[i], points, 1);
    }
    Fit rest = fit_series(fitter, pool);
    Formula pooled = rest.error <= GREATEST_GOOD_ERROR ? rest.formula : sum;
    double missed = 0;
    for (size_t i = 0; i < count; i++) {
        Fit fit = fit_series(fitter, parts[i]);
        if (fit.error > 0 && !fit.skipped && fit.error < GREATEST_SURE_ERROR &&
            parts[i][points - 1] >= LEAST_SUPERLINEAR_COUNT && clearly_outgrows(&scratch, fit.formula, pooled)) {
            sum = formula_add(arena, sum, fit.formula);
            missed += fit.error * parts[i][points - 1];
            add_series(pool, parts[i], points, -1);
        }
    }
    rest = fit_series(fitter, pool);
    Fit fit = {formula_add(arena, sum, rest.formula),
               (missed + rest.error * pool[points - 1]) / (whole[points - 1] + 1), rest.skipped};
    bool is_sure = rest.error <= GREATEST_GOOD_ERROR && clearly_outgrows(&scratch, rest.formula, sum);
    if (rest.error > GREATEST_SURE_ERROR / 5 && !is_sure && formula_outgrows(&scratch, rest.formula, sum)) {
        Fit together = fit_series(fitter, whole);
        if (together.error <= GREATEST_GOOD_ERROR && formula_outgrows(&scratch, fit.formula, together.formula) &&
            !formula_outgrows(&scratch, sum, together.formula))
            fit = together;
    }
    fit.error = fmax(fit.error, fit_error(fitter->grid, fit, whole));
    if (fit.error > GREATEST_GOOD_ERROR && fit_series(fitter, whole).error < fit.error)
        fit = fit_series(fitter, whole);
    *leader = find_leader(fitter, parts, count, fit.formula);
    arena_free(&scratch);
    return fit;
}
