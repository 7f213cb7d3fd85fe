/* vectors.h: basic-block vectors from a .bb file, reduced to a few dimensions. */
#ifndef INLAY_MODEL_VECTORS_H
#define INLAY_MODEL_VECTORS_H

#include "base/bytes.h"
#include "base/error.h"

enum { DIMENSIONS = 15 };

typedef struct {
    double at[DIMENSIONS];
} Position;

typedef struct {
    Position position; /* of its vector, scaled to a sum of 1 */
    double instructions;
    uint64_t number; /* in the file, from 0 */
} Interval;

typedef VEC(Interval) Intervals;

/* Leaves out those with no instructions, and fails if that is all of them. `path` is only for messages. */
bool vectors_read(Arena *arena, const char *path, Slice text, uint64_t seed, Intervals *intervals, Error *err);

/* Steps a generator whose state can start as any number. */
uint64_t next_random(uint64_t *state);

#endif
