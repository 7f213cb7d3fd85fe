/* least_squares.h: weighted least squares, prepared once for a set of columns and then applied to many series. */
#ifndef INLAY_MODEL_LEAST_SQUARES_H
#define INLAY_MODEL_LEAST_SQUARES_H

#include "base/arena.h"
#include "base/error.h"

typedef struct {
    size_t rows, columns;
    const double *design; /* column after column */
    double *inverse;      /* row after row: what each value adds to each coefficient */
    double *leverage;     /* of each row on its own fitted value */
} LeastSquares;

/* Loads LAPACKE, which is too slow to start for every command to link with it. */
bool least_squares_load(Error *err);

/* False if the columns are not independent, or not finite. `design` must outlive the result. */
bool least_squares_prepare(Arena *arena, const double *design, const double *weights, size_t rows, size_t columns,
                           LeastSquares *out);
/* A row's residual, divided by 1 less its leverage, is the error in predicting it from all the others. */
void least_squares_solve(const LeastSquares *problem, const double *values, double *coefficients, double *residuals);

#endif
