/* fitted.h: formulas that are fitted to the counts of runs at several sizes. The counts are lined up so that each block
 * and each call has a series. */
#ifndef INLAY_MODEL_FITTED_H
#define INLAY_MODEL_FITTED_H

#include "model/growth.h"

/* In place of a function's index: the whole program. */
#define WHOLE_PROGRAM UINT32_MAX

/* What one place adds to a function's metric. */
typedef struct {
    uint32_t function;
    GrowthMetric metric;
    GrowthPlace place;
    double *counts; /* at each point */
    /* For a block that ends by leaving the function, as a call does: how often it did. Else NULL. */
    double *departures;
} Series;

typedef struct {
    const char *module, *name;
    bool is_stub;
    double *entries; /* if calls were followed */
} ObservedFunction;

typedef struct {
    uint32_t caller, callee;
    double *calls, *inclusive;
} ObservedCall;

typedef struct {
    VEC(ObservedFunction) functions;
    VEC(Series) series;
    VEC(ObservedCall) calls;
} Observations;

/* Adds the rows. least_squares_load must come first. */
void growth_fit(Growth *growth, Observations seen);

#endif
