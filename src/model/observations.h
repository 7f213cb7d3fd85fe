/* observations.h: the counts of the runs of a grid, lined up so that each block and call has a series. */
#ifndef INLAY_MODEL_OBSERVATIONS_H
#define INLAY_MODEL_OBSERVATIONS_H

#include "model/kept_runs.h"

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

/* Reads the runs of the growth's grid, and gives the growth its command and notes. */
bool observations_read(Growth *growth, const char *folder, PassSet passes, Observations *out, Error *err);

#endif
