/* fit.c: fit one series. With several parameters, each one's terms are chosen from the means over the others. All
 * products of these are then fitted to the whole grid, and dropped one by one for as long as that does no harm. */
#include "model/fitter.h"

/* Noise grows with a count, but more slowly. */
double fit_weight(double count)
{
    double root = sqrt(count);
    return 1 / (root * sqrt(root));
}

static double relative_error(const double *values, const double *misses, size_t count)
{
    double missed = 0, whole = 0;
    for (size_t i = 0; i < count; i++) {
        double size = fabs(values[i]) + 1, root = sqrt(size);
        missed += misses[i] * misses[i] / (size * root);
        whole += root;
    }
    return isfinite(missed) ? sqrt(missed / whole) : INFINITY;
}

static bool is_rounding_noise(double miss, double value)
{
    return fabs(miss) <= 1e-5 + 1e-11 * fabs(value);
}

void solve_model(const LeastSquares *problem, const double *values, Solution *solution)
{
    double misses[MOST_POINTS];
    least_squares_solve(problem, values, solution->coefficients, misses);
    solution->is_exact = problem->columns < problem->rows;
    for (size_t i = 0; i < problem->rows; i++) {
        solution->is_exact &= is_rounding_noise(misses[i], values[i]);
        misses[i] /= fmax(1 - problem->leverage[i], 1e-12);
    }
    solution->error = solution->is_exact ? 0 : relative_error(values, misses, problem->rows);
}

/* Makes a coefficient the simple fraction that it is but for rounding, if there is one. */
static void tidy(const LeastSquares *problem, const double *values, size_t column, double *coefficient)
{
    enum { GREATEST_DENOMINATOR = 1024 };
    double noise = 0;
    for (size_t i = 0; i < problem->rows; i++)
        noise += 1e-12 * fabs(problem->inverse[i * problem->columns + column] * values[i]);
    for (unsigned denominator = 1; denominator <= GREATEST_DENOMINATOR; denominator++) {
        double fraction = round(*coefficient * denominator) / denominator;
        if (fabs(fraction - *coefficient) <= noise) {
            *coefficient = fraction;
            return;
        }
    }
}

typedef struct {
    Shape in[MOST_FITTED_PARAMETERS];
} Product;

typedef struct {
    Product items[MOST_TERMS];
    size_t count;
} Products;

static Fit fit_of(Fitter *fitter, const Products *products, const LeastSquares *problem, const double *values,
                  Solution *solution)
{
    Arena *arena = fitter->arena;
    Fit fit = {.error = solution->error};
    for (size_t i = 0; i < products->count; i++) {
        OrderTerm term = {0};
        memcpy(term.in, products->items[i].in, sizeof products->items[i].in);
        if (solution->is_exact)
            tidy(problem, values, i, &solution->coefficients[i]);
        fit.formula = formula_add(arena, fit.formula,
                                  formula_times(arena, formula_of_order_term(arena, &term), solution->coefficients[i]));
    }
    return fit;
}

static const GridModel *grid_model(Fitter *fitter, const Products *products)
{
    Arena *arena = fitter->arena;
    uint32_t id = key_number(arena, &fitter->grid_model_keys, products->items, products->count * sizeof(Product));
    if (id < fitter->grid_models.count)
        return &fitter->grid_models.items[id];
    size_t points = fitter->points;
    double *design = ARENA_NEW(arena, double, points * products->count), weights[MOST_POINTS], sizes[MOST_PARAMETERS];
    for (size_t i = 0; i < points; i++) {
        grid_values(fitter->grid, i, sizes);
        double greatest = 1e-9;
        for (size_t j = 0; j < products->count; j++) {
            double *value = &design[j * points + i];
            *value = 1;
            for (size_t p = 0; p < fitter->grid->count; p++)
                *value *= shape_value(products->items[j].in[p], sizes[p]);
            greatest = fmax(greatest, *value ? *value : 1);
        }
        weights[i] = fit_weight(greatest);
    }
    GridModel model;
    model.is_sound = least_squares_prepare(arena, design, weights, points, products->count, &model.problem);
    VEC_PUSH(arena, fitter->grid_models, model);
    return &VEC_LAST(fitter->grid_models);
}

static Solution solve_on_grid(Fitter *fitter, const Products *products, const double *values)
{
    Solution solution = {.error = INFINITY};
    const GridModel *model = grid_model(fitter, products);
    if (model->is_sound)
        solve_model(&model->problem, values, &solution);
    return solution;
}

static Products products_of_axes(Fitter *fitter, const double *values)
{
    Products products = {.count = 1};
    for (size_t p = 0; p < fitter->grid->count; p++) {
        double means[MOST_SIZES] = {0};
        for (size_t i = 0; i < fitter->points; i++)
            means[grid_index(fitter->grid, i, p)] +=
                values[i] * (double)fitter->grid->axes[p].count / (double)fitter->points;
        AxisModel model = choose_for_axis(fitter, p, means).model;
        size_t terms = model.count ? model.count : 1;
        for (size_t i = products.count * terms; i--;) {
            products.items[i] = products.items[i / terms];
            products.items[i].in[p] = model.shapes[i % terms];
        }
        products.count *= terms;
    }
    return products;
}

/* Which term adds least to the fit, going by its coefficient and how well that is determined. */
static size_t weakest_term(const LeastSquares *problem, const double *values, const Solution *solution)
{
    size_t weakest = 0;
    double least = INFINITY;
    for (size_t j = 0; j < problem->columns; j++) {
        double spread = 0;
        for (size_t i = 0; i < problem->rows; i++)
            spread = hypot(spread, problem->inverse[i * problem->columns + j] / fit_weight(values[i] + 1));
        double strength = fabs(solution->coefficients[j]) / spread;
        if (strength < least) {
            least = strength;
            weakest = j;
        }
    }
    return weakest;
}

/* If the error grows by no more than a factor. */
static bool drop_term(Fitter *fitter, const double *values, size_t term, double factor, Products *products,
                      Solution *solution)
{
    Products fewer = *products;
    memmove(&fewer.items[term], &fewer.items[term + 1], (--fewer.count - term) * sizeof(Product));
    Solution simpler = solve_on_grid(fitter, &fewer, values);
    if (simpler.error > solution->error * factor)
        return false;
    *products = fewer;
    *solution = simpler;
    return true;
}

static bool is_leading(const Products *products, size_t term)
{
    for (size_t other = 0; other < products->count; other++) {
        size_t p = 0;
        while (p < MOST_FITTED_PARAMETERS &&
               shape_compare(products->items[term].in[p], products->items[other].in[p]) <= 0)
            p++;
        if (other != term && p == MOST_FITTED_PARAMETERS)
            return false;
    }
    return true;
}

static bool drop_a_term(Fitter *fitter, const double *values, Products *products, Solution *solution)
{
    LeastSquares problem = grid_model(fitter, products)->problem;
    size_t last = problem.rows - 1;
    for (size_t i = 0; i < products->count; i++) {
        double share = solution->coefficients[i] * problem.design[i * problem.rows + last] / (values[last] + 1);
        if (is_leading(products, i) && share < MOST_HIDDEN_SHARE &&
            drop_term(fitter, values, i, share < 0 ? INFINITY : PRICE_OF_HIDDEN_ORDER / 2, products, solution))
            return true;
    }
    return drop_term(fitter, values, weakest_term(&problem, values, solution), PRICE_OF_TERM, products, solution);
}

static Fit fit_on_grid(Fitter *fitter, const double *values)
{
    Products products = products_of_axes(fitter, values);
    if (!grid_model(fitter, &products)->is_sound)
        products = (Products){.count = 1};
    Solution solution = solve_on_grid(fitter, &products, values);
    while (products.count > 1 && !solution.is_exact && drop_a_term(fitter, values, &products, &solution)) {
    }
    return fit_of(fitter, &products, &grid_model(fitter, &products)->problem, values, &solution);
}

static Fit fit_on_axis(Fitter *fitter, const double *values)
{
    Choice best = choose_for_tail(fitter, values, choose_for_axis(fitter, 0, values));
    Products products = {.count = best.model.count};
    for (size_t i = 0; i < products.count; i++)
        products.items[i].in[0] = best.model.shapes[i];
    size_t skipped = best.model.count ? fitter->points - best.model.problem.rows : 0;
    Fit fit = fit_of(fitter, &products, &best.model.problem, values + skipped, &best.solution);
    fit.skipped = skipped;
    return fit;
}

Fit fit_series(Fitter *fitter, const double *values)
{
    uint32_t id = key_number(fitter->arena, &fitter->series_keys, values, fitter->points * sizeof *values);
    if (id < fitter->fits.count)
        return fitter->fits.items[id];
    size_t same = 1;
    while (same < fitter->points && values[same] == values[0])
        same++;
    Fit fit = same == fitter->points     ? (Fit){.formula = formula_number(fitter->arena, values[0])}
              : fitter->grid->count == 1 ? fit_on_axis(fitter, values)
                                         : fit_on_grid(fitter, values);
    VEC_PUSH(fitter->arena, fitter->fits, fit);
    return fit;
}

double fit_error(const Grid *grid, Fit fit, const double *values)
{
    double misses[MOST_POINTS], sizes[MOST_PARAMETERS];
    size_t points = grid_point_count(grid);
    bool is_exact = true;
    for (size_t i = fit.skipped; i < points; i++) {
        grid_values(grid, i, sizes);
        misses[i] = values[i] - formula_value(fit.formula, sizes);
        is_exact &= is_rounding_noise(misses[i] / 100, values[i]);
    }
    return is_exact ? 0 : relative_error(values + fit.skipped, misses + fit.skipped, points - fit.skipped);
}
