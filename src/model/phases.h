/* phases.h: group a run's intervals into phases, and choose one interval to stand for each. */
#ifndef INLAY_MODEL_PHASES_H
#define INLAY_MODEL_PHASES_H

#include "model/vectors.h"

enum { MOST_PHASES = 1000 };

typedef struct {
    uint32_t most_phases; /* from 1 to MOST_PHASES */
    bool is_exact;        /* make that many, if enough intervals differ */
    uint32_t seed;
} PhaseRequest;

typedef struct {
    uint64_t interval; /* the number of the one that stands for it */
    double weight;     /* its share of the instructions */
    size_t size;       /* in intervals */
} RunPhase;

typedef VEC(RunPhase) RunPhases;

/* There must be an interval. The phases come by rising `interval`, and depend only on the arguments. */
RunPhases find_phases(Arena *arena, Intervals intervals, PhaseRequest request);

#endif
