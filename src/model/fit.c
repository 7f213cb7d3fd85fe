/* fit.c: choose among models, each a leading term and a few lower ones.
 *
 * Most counts follow some model exactly, and the simplest such is taken. For the others, models compete by their error
 * in predicting each point from the rest. A faster order must win clearly, and by far while its term is still a small
 * part of the count: among thousands of noisy series, some would otherwise seem to grow by chance.
 *
 * With several parameters, each one's terms are chosen from the means over the others. All products of these are then
 * fitted to the whole grid, and dropped one by one for as long as that does no harm. */
#include "model/fit.h"
#include "base/keys.h"
#include "model/least_squares.h"
#include "model/order.h"

#include <math.h>
#include <stdlib.h>

#define LOG2_3 1.5849625007211562
#define LOG2_7 2.807354922057604
#define LOG2_GOLDEN_RATIO 0.6942419136306174

/* Factors on a model's error. */
#define PRICE_OF_TERM 1.8
#define PRICE_OF_RARITY 1.6
#define PRICE_OF_FASTER_ORDER 1.05
#define PRICE_OF_HIDDEN_ORDER 6.0

#define LEAST_ERROR 1e-7 /* smaller ones count as equal */
#define GREATEST_SURE_ERROR 0.05
#define LEAST_GROWING_COUNT 8  /* what an inexact leading term must come to */
#define LEAST_TELLING_COUNT 50 /* below it, a series can follow a rich model by chance */
#define LEAST_SUPERLINEAR_COUNT 500
#define MOST_HIDDEN_SHARE 0.5
#define FREE_SHAPE_RARITY 3.5
#define LEAST_ODD_RARITY 1.5

enum { MOST_AXIS_TERMS = 5, MOST_TERMS = MOST_AXIS_TERMS * MOST_AXIS_TERMS * MOST_AXIS_TERMS };

/* By rising order. */
static const struct {
    Shape shape;
    double rarity;
    bool can_follow; /* as a lower term */
} shapes[] = {
    {{0, -1, 0}, 1, true},        {{0, 0, 0}, 0, true},       {{0, 0, 1}, 0.3, true},
    {{0, 0, 2}, 2.5, false},      {{0, 0.5, 0}, 1, false},    {{0, 1, 0}, 0, true},
    {{0, 1, 1}, 0.3, true},       {{0, 1, 2}, 2.5, false},    {{0, 1.5, 0}, 2.2, false},
    {{0, LOG2_3, 0}, 3, false},   {{0, 2, 0}, 0, true},       {{0, 2, 1}, 2.5, false},
    {{0, 2.5, 0}, 3, false},      {{0, LOG2_7, 0}, 3, false}, {{0, 3, 0}, 0.3, true},
    {{0, 3, 1}, 2.5, false},      {{0, 4, 0}, 1, false},      {{0, 5, 0}, 2, false},
    {{0, 6, 0}, 2.5, false},      {{0.5, 0, 0}, 2, false},    {{LOG2_GOLDEN_RATIO, 0, 0}, 1, false},
    {{1, 0, 0}, 0.5, true},       {{1, 1, 0}, 1, true},       {{1, 2, 0}, 1.5, false},
    {{LOG2_3, 0, 0}, 1.5, false}, {{2, 0, 0}, 1.5, false},
};

typedef struct {
    LeastSquares problem;
    Shape shapes[MOST_AXIS_TERMS]; /* the first leads */
    size_t count;
    double rarity, price;
} AxisModel;

typedef VEC(AxisModel) AxisModels;

typedef struct {
    bool is_sound;
    LeastSquares problem;
} GridModel;

struct Fitter {
    Arena *arena;
    const Grid *grid;
    size_t points;
    AxisModels models[MOST_FITTED_PARAMETERS]; /* by rising order */
    AxisModels tail_models;                    /* for the largest few sizes of a lone parameter, from the most down */
    Keys grid_model_keys, series_keys;
    VEC(GridModel) grid_models;
    VEC(Fit) fits;
};

typedef struct {
    double coefficients[MOST_TERMS];
    double error;
    bool is_exact;
} Solution;

/* Noise grows with a count, but more slowly. */
static double weight_of(double count)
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

static void solve(const LeastSquares *problem, const double *values, Solution *solution)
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

static bool prepare_model(Arena *arena, const Axis *axis, AxisModel *model)
{
    double *design = ARENA_NEW(arena, double, axis->count * model->count), weights[MOST_SIZES];
    for (size_t i = 0; i < axis->count; i++) {
        for (size_t j = 0; j < model->count; j++)
            design[j * axis->count + i] = shape_value(model->shapes[j], axis->sizes[i]);
        if (design[i] > 1e100)
            return false;
        weights[i] = weight_of(fabs(design[i]) + (model->shapes[0].logs != 0));
    }
    model->price = pow(PRICE_OF_TERM, (double)model->count) * pow(PRICE_OF_RARITY, model->rarity);
    return least_squares_prepare(arena, design, weights, axis->count, model->count, &model->problem);
}

/* Adds the model, and all that it becomes with more terms from the shapes before `end`. */
static void add_models(Arena *arena, const Axis *axis, AxisModel model, size_t end, AxisModels *models)
{
    if (!prepare_model(arena, axis, &model))
        return;
    VEC_PUSH(arena, *models, model);
    if (model.count + 1 == axis->count || model.count == MOST_AXIS_TERMS)
        return;
    for (size_t i = end; i--;) {
        Shape lower = shapes[i].shape, leading = model.shapes[0];
        bool is_odd = (lower.power < 0 && leading.power + leading.logs + leading.rate > 0) ||
                      (leading.rate && !lower.rate && (lower.logs || lower.power > 1));
        if (!shapes[i].can_follow || is_odd)
            continue;
        AxisModel longer = model;
        longer.shapes[longer.count++] = lower;
        longer.rarity += lower.logs ? 1 : 0;
        add_models(arena, axis, longer, i, models);
    }
}

/* Few points are left, so only the commonest models are tried. */
static void add_tail_models(Fitter *fitter)
{
    enum { LEAST_TAIL = 3, HIGHEST_POWER = 2 };
    Axis tail = fitter->grid->axes[0];
    for (size_t left = tail.count / 2; left && tail.count > LEAST_TAIL; left--) {
        memmove(tail.sizes, tail.sizes + 1, --tail.count * sizeof *tail.sizes);
        for (int power = 1; power <= HIGHEST_POWER; power++) {
            AxisModel model = {.shapes = {{0, power, 0}, {0, power - 1, 0}}, .count = 2};
            if (prepare_model(fitter->arena, &tail, &model))
                VEC_PUSH(fitter->arena, fitter->tail_models, model);
        }
    }
}

Fitter *fitter_new(Arena *arena, const Grid *grid)
{
    Fitter *fitter = ARENA_NEW(arena, Fitter, 1);
    *fitter = (Fitter){.arena = arena, .grid = grid, .points = grid_point_count(grid)};
    for (size_t p = 0; p < grid->count; p++)
        for (size_t i = 0; i < COUNT_OF(shapes); i++)
            add_models(arena, &grid->axes[p],
                       (AxisModel){.shapes = {shapes[i].shape}, .count = 1, .rarity = shapes[i].rarity}, i,
                       &fitter->models[p]);
    if (grid->count == 1)
        add_tail_models(fitter);
    return fitter;
}

typedef struct {
    AxisModel model;
    Solution solution;
    double score;
} Choice;

/* A count that jumps once or twice, as with the digits of a number or a change of strategy, is not growing. */
static bool rises_enough(Shape shape, const double *values, size_t count)
{
    size_t rises = 0, latest_rises = 0;
    for (size_t i = 1; i < count; i++) {
        rises += values[i] > values[i - 1];
        latest_rises = values[i] > values[i - 1] ? latest_rises + 1 : 0;
    }
    if (shape.rate == 0 && shape.power <= 0)
        return shape.logs == 0 || (2 * rises >= count && values[count - 1] > values[0]);
    return latest_rises >= (count > 3 ? 3 : 2) || (rises > 5 && latest_rises);
}

static double leading_value(const AxisModel *model, const Solution *solution, size_t back)
{
    return solution->coefficients[0] * model->problem.design[model->problem.rows - 1 - back];
}

/* Terms that nearly cancel can mimic any curve. Only beside a logarithm is a large negative one natural. */
static bool cancels(const AxisModel *model, const Solution *solution, double tolerance)
{
    size_t rows = model->problem.rows;
    double negatives = 0;
    for (size_t i = 1; i < model->count; i++)
        negatives -= fmin(0, solution->coefficients[i] * model->problem.design[i * rows + rows - 1]);
    return negatives > leading_value(model, solution, 0) * (model->shapes[0].logs ? 0.7 : tolerance);
}

/* With only one point to spare, small whole numbers often follow some model by chance. */
static bool is_believably_exact(const AxisModel *model, const double *values, const Solution *solution)
{
    size_t rows = model->problem.rows;
    if (leading_value(model, solution, 1) < 0.1)
        return false;
    return model->count + 1 < rows || model->count < 3 ||
           (leading_value(model, solution, 0) >= fmax(LEAST_TELLING_COUNT, (values[rows - 1] - values[0]) / 2) &&
            !cancels(model, solution, 0.7));
}

static bool is_believable(const AxisModel *model, const double *values, const Solution *solution)
{
    Shape shape = model->shapes[0];
    double least = shape_compare(shape, (Shape){0, 1, 0}) > 0 ? LEAST_SUPERLINEAR_COUNT
                   : shape_compare(shape, (Shape){0}) > 0     ? LEAST_GROWING_COUNT
                                                              : 0;
    for (size_t i = 1; i < model->problem.rows && model->shapes[model->count - 1].power < 0; i++)
        if (values[i] >= values[i - 1])
            return false;
    size_t rows = model->problem.rows;
    bool is_hidden = leading_value(model, solution, 0) < MOST_HIDDEN_SHARE * values[rows - 1];
    if (is_hidden && shape_compare(shape, (Shape){0, 3, 0}) > 0 && shape.rate == 0)
        return false;
    return model->count <= (rows > 4 ? 3U : 2U) && leading_value(model, solution, 0) >= least &&
           !cancels(model, solution, 0.2);
}

static double handicap(Shape shape, Shape rival, double share)
{
    if (shape_compare(shape, rival) <= 0)
        return 1;
    bool is_slight = shape.rate == rival.rate && shape.power < rival.power + 1 && rival.power > 0;
    return share >= MOST_HIDDEN_SHARE ? PRICE_OF_FASTER_ORDER : PRICE_OF_HIDDEN_ORDER * (is_slight ? 3 : 1);
}

static void consider(const AxisModel *model, const double *values, Choice *best)
{
    size_t rows = model->problem.rows;
    bool has_exact = best->solution.is_exact;
    if ((has_exact && model->price >= best->score) || !rises_enough(model->shapes[0], values, rows))
        return;
    Solution solution;
    solve(&model->problem, values, &solution);
    if (solution.is_exact && is_believably_exact(model, values, &solution)) {
        *best = (Choice){*model, solution, model->price};
    } else if (!solution.is_exact && !has_exact && is_believable(model, values, &solution)) {
        double score = (solution.error + LEAST_ERROR) * model->price;
        double share = leading_value(model, &solution, 0) / values[rows - 1];
        if (score * handicap(model->shapes[0], best->model.shapes[0], share) < best->score)
            *best = (Choice){*model, solution, score};
    }
}

/* A power or an exponential that is not in the list, with the growth of the last step. */
static void consider_free_shapes(Arena *arena, const Axis *axis, const double *values, Choice *best)
{
    size_t last = axis->count - 1;
    double doublings = log2(values[last] / values[last - 1]);
    double power = doublings / log2(axis->sizes[last] / axis->sizes[last - 1]);
    double rate = doublings / (axis->sizes[last] - axis->sizes[last - 1]);
    if (!isfinite(power) || power < 0.2 || (power < 3.5 && fabs(power - round(power)) < 0.1) ||
        values[last - 1] < 20 * LEAST_TELLING_COUNT)
        return;
    const Shape free_shapes[] = {{0, round(power * 100) / 100, 0}, {rate, 0, 0}};
    for (size_t i = 0; i < (power > 3 ? 2U : 1U); i++) {
        AxisModel model = {.shapes = {free_shapes[i]}, .count = 1, .rarity = FREE_SHAPE_RARITY};
        if (prepare_model(arena, axis, &model))
            consider(&model, values, best);
    }
}

static Choice choose_for_axis(Fitter *fitter, size_t parameter, const double *values)
{
    Choice best = {.score = INFINITY};
    VEC_EACH (model, fitter->models[parameter]) {
        consider(model, values, &best);
        if (best.solution.is_exact && best.model.count + 2 < model->problem.rows)
            return best;
    }
    if (best.solution.error > 1e-4)
        consider_free_shapes(fitter->arena, &fitter->grid->axes[parameter], values, &best);
    return best;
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
        weights[i] = weight_of(greatest);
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
        solve(&model->problem, values, &solution);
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
            spread = hypot(spread, problem->inverse[i * problem->columns + j] / weight_of(values[i] + 1));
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

/* One sudden change of slope, as when numbers gain a digit, does not make a parabola. */
static bool bends_steadily(const Axis *axis, const double *values)
{
    const double *x = axis->sizes + axis->count - 4, *y = values + axis->count - 4;
    return (y[2] - y[1]) / (x[2] - x[1]) > 1.1 * (y[1] - y[0]) / (x[1] - x[0]);
}

/* Code often has another strategy for small sizes, as strlen does. That shows as a bad fit, or as an odd one. */
static Choice choose_for_tail(Fitter *fitter, const double *values, Choice best)
{
    bool is_bad = best.solution.error > GREATEST_GOOD_ERROR;
    if (best.solution.is_exact || (!is_bad && best.model.rarity < LEAST_ODD_RARITY))
        return best;
    VEC_EACH (model, fitter->tail_models) {
        const double *tail = values + fitter->points - model->problem.rows;
        Choice choice = {*model, .score = 0};
        solve(&model->problem, tail, &choice.solution);
        bool is_hidden = leading_value(model, &choice.solution, 0) < tail[model->problem.rows - 1] / 4;
        if (!is_hidden && (model->shapes[0].power == 1 || bends_steadily(fitter->grid->axes, values)) &&
            rises_enough(model->shapes[0], tail, model->problem.rows) &&
            leading_value(model, &choice.solution, 0) >= LEAST_SUPERLINEAR_COUNT &&
            choice.solution.error < (is_bad ? GREATEST_SURE_ERROR : best.solution.error) &&
            (is_bad || shape_compare(model->shapes[0], best.model.shapes[0]) < 0))
            return choice;
    }
    return best;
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
