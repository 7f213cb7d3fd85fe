/* growth.h: what `inlay scale` found, by either method. */
#ifndef INLAY_MODEL_GROWTH_H
#define INLAY_MODEL_GROWTH_H

#include "model/grid.h"
#include "model/order.h"

/* In the order in which reports show them. */
#define GROWTH_METRICS(X)                                                                                              \
    X(INSTRUCTIONS, "instructions")                                                                                    \
    X(INCLUSIVE, "inclusive")                                                                                          \
    X(ITERATIONS, "iterations")                                                                                        \
    X(FLOPS, "flops")                                                                                                  \
    X(COPIED_BYTES, "copied_bytes")                                                                                    \
    X(ALLOCATED_BYTES, "allocated_bytes")                                                                              \
    X(PEAK_BYTES, "peak_bytes")                                                                                        \
    X(STACK_BYTES, "stack_bytes")                                                                                      \
    X(STACK_DEPTH, "stack_depth")                                                                                      \
    X(MPI_MESSAGES, "mpi_messages")                                                                                    \
    X(MPI_BYTES, "mpi_bytes")

#define METRIC_CONSTANT(constant, name) METRIC_##constant,
typedef enum { GROWTH_METRICS(METRIC_CONSTANT) METRIC_COUNT } GrowthMetric;

static inline const char *growth_metric_name(GrowthMetric metric)
{
#define METRIC_NAME(constant, name) name,
    static const char *const names[] = {GROWTH_METRICS(METRIC_NAME)};
    return names[metric];
}

typedef struct {
    const char *file; /* or NULL */
    uint32_t line;
    uint64_t address; /* or 0 */
} GrowthPlace;

typedef struct {
    const char *module;   /* or "" */
    const char *function; /* NULL for the total */
    GrowthMetric metric;
    /* Without it, `formula` is the best of the bad fits, or the part of the cost that could be derived. */
    bool has_formula;
    Formula formula;
    double error;         /* relative */
    size_t skipped;       /* how many of the smallest sizes the formula is not for */
    const double *counts; /* at each point of the grid */
    GrowthPlace place;    /* what is most to blame for the order */
    const char *remark;   /* or NULL */
} GrowthRow;

/* Its texts are not yet printable. Set `arena` and leave the rest zero. */
typedef struct {
    Arena *arena;
    bool is_derived;
    const char *command;
    Grid grid; /* a derivation has one point */
    VEC(GrowthRow) rows;
    VEC(const char *) notes;
} Growth;

static inline void growth_note(Growth *growth, const char *note)
{
    VEC_EACH (earlier, growth->notes)
        if (__builtin_strcmp(*earlier, note) == 0)
            return;
    VEC_PUSH(growth->arena, growth->notes, note);
}

#endif
