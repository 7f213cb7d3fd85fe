/* fit_axis.c: choose the model for one parameter.
 *
 * Most counts follow some model exactly, and the simplest such is taken. For the others, models compete by their error
 * in predicting each point from the rest. A faster order must win clearly, and by far while its term is still a small
 * part of the count: among thousands of noisy series, some would otherwise seem to grow by chance. */
#include "model/fitter.h"

#define LOG2_3 1.5849625007211562
#define LOG2_7 2.807354922057604
#define LOG2_GOLDEN_RATIO 0.6942419136306174

/* Factors on a model's error. */
#define PRICE_OF_RARITY 1.6
#define PRICE_OF_FASTER_ORDER 1.05

#define LEAST_ERROR 1e-7       /* smaller ones count as equal */
#define LEAST_GROWING_COUNT 8  /* what an inexact leading term must come to */
#define LEAST_TELLING_COUNT 50 /* below it, a series can follow a rich model by chance */
#define FREE_SHAPE_RARITY 3.5
#define LEAST_ODD_RARITY 1.5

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

static bool prepare_model(Arena *arena, const Axis *axis, AxisModel *model)
{
    double *design = ARENA_NEW(arena, double, axis->count * model->count), weights[MOST_SIZES];
    for (size_t i = 0; i < axis->count; i++) {
        for (size_t j = 0; j < model->count; j++)
            design[j * axis->count + i] = shape_value(model->shapes[j], axis->sizes[i]);
        if (design[i] > 1e100)
            return false;
        weights[i] = fit_weight(fabs(design[i]) + (model->shapes[0].logs != 0));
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
    solve_model(&model->problem, values, &solution);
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

Choice choose_for_axis(Fitter *fitter, size_t parameter, const double *values)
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

/* One sudden change of slope, as when numbers gain a digit, does not make a parabola. */
static bool bends_steadily(const Axis *axis, const double *values)
{
    const double *x = axis->sizes + axis->count - 4, *y = values + axis->count - 4;
    return (y[2] - y[1]) / (x[2] - x[1]) > 1.1 * (y[1] - y[0]) / (x[1] - x[0]);
}

/* Code often has another strategy for small sizes, as strlen does. That shows as a bad fit, or as an odd one. */
Choice choose_for_tail(Fitter *fitter, const double *values, Choice best)
{
    bool is_bad = best.solution.error > GREATEST_GOOD_ERROR;
    if (best.solution.is_exact || (!is_bad && best.model.rarity < LEAST_ODD_RARITY))
        return best;
    VEC_EACH (model, fitter->tail_models) {
        const double *tail = values + fitter->points - model->problem.rows;
        Choice choice = {*model, .score = 0};
        solve_model(&model->problem, tail, &choice.solution);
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
