/* fit.h: find the formula behind a series: a count at each point of a grid. least_squares_load must come first. */
#ifndef INLAY_MODEL_FIT_H
#define INLAY_MODEL_FIT_H

#include "model/grid.h"

/* A fit with a greater error is no good. */
#define GREATEST_GOOD_ERROR 0.1

typedef struct {
    Formula formula;
    double error;   /* relative, in predicting each point from the others; 0 if the formula is exact */
    size_t skipped; /* the smallest sizes, at which the program behaves otherwise */
} Fit;

typedef struct Fitter Fitter;

Fitter *fitter_new(Arena *arena, const Grid *grid);
/* The best that there is, however bad. */
Fit fit_series(Fitter *fitter, const double *values);

/* Fits a sum by its parts, so that a small part that grows fast is not lost. `leader` gets the index of the part that
 * is most to blame for the order. */
Fit fit_sum(Fitter *fitter, const double *const *parts, size_t count, size_t *leader);

/* Relative, with the larger counts weighing more. */
double fit_error(const Grid *grid, Fit fit, const double *values);

#endif
