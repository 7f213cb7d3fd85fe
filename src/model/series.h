/* series.h: sums of terms t^k * r^t over a range of t. */
#ifndef INLAY_MODEL_SERIES_H
#define INLAY_MODEL_SERIES_H

#include "model/formula.h"

/* A term as rest * t^power * ratio^t. */
typedef struct {
    Formula rest;
    double power, ratio;
} SplitTerm;

/* These give false if a term has another form. */
bool split_term(Arena *arena, const Term *term, unsigned variable, SplitTerm *split);
/* From `start` up to, but not including, `end`. */
bool sum_between(Arena *arena, Formula summand, unsigned variable, Formula start, Formula end, Formula *sum);

#endif
