/* fitter.h: what the parts of the fitter share. A model is a leading term and a few lower ones. */
#ifndef INLAY_MODEL_FITTER_H
#define INLAY_MODEL_FITTER_H

#include "base/keys.h"
#include "model/fit.h"
#include "model/least_squares.h"
#include "model/order.h"

#include <math.h>

/* Factors on a model's error. */
#define PRICE_OF_TERM 1.8
#define PRICE_OF_HIDDEN_ORDER 6.0

#define GREATEST_SURE_ERROR 0.05
#define LEAST_SUPERLINEAR_COUNT 500 /* what such a leading term must come to, unless it is exact */
#define MOST_HIDDEN_SHARE 0.5       /* of the largest count, for a term that counts as hidden */

enum { MOST_AXIS_TERMS = 5, MOST_TERMS = MOST_AXIS_TERMS * MOST_AXIS_TERMS * MOST_AXIS_TERMS };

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

typedef struct {
    AxisModel model;
    Solution solution;
    double score;
} Choice;

/* fit.c */

/* For a point with such a count. */
double fit_weight(double count);
void solve_model(const LeastSquares *problem, const double *values, Solution *solution);

/* fit_axis.c. `values` has a count for each size of the parameter. */

Choice choose_for_axis(Fitter *fitter, size_t parameter, const double *values);
/* For a lone parameter: `best`, or a better model for the largest few sizes. */
Choice choose_for_tail(Fitter *fitter, const double *values, Choice best);

#endif
