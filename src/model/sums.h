/* sums.h: sum a formula, in closed form, over all whole values from 0 up of some variables that satisfy conditions. */
#ifndef INLAY_MODEL_SUMS_H
#define INLAY_MODEL_SUMS_H

#include "model/formula.h"

typedef enum { ABOVE_ZERO, AT_LEAST_ZERO, IS_ZERO, NOT_ZERO } Relation;

/* A list, whose tails are shared. Formulas in it have whole values. */
typedef struct Condition {
    Formula formula;
    Relation relation;
    const struct Condition *next;
} Condition;

const Condition *condition_new(Arena *arena, Formula formula, Relation relation, const Condition *next);
const Condition *conditions_join(Arena *arena, const Condition *some, const Condition *more);
Condition condition_negated(Arena *arena, Condition condition);
bool condition_holds(Condition condition, const double *values);

/* A condition on the parameters alone is decided by their values in the run. */
typedef struct {
    Arena *arena;
    const double *sizes;
    /* These are added to. */
    VEC(Condition) assumptions; /* that were so decided; they all hold in the run */
    bool drops_rounding;        /* a sum had no closed form unless some division or logarithm came out whole */
} Summation;

/* Variables with greater numbers are summed first. False if there is no closed form. */
bool sum_over(Summation *summation, Formula summand, VariableSet variables, const Condition *conditions, Formula *sum);

/* For how many values from 0 up the condition holds, if it then fails for good. */
bool count_passes(Arena *arena, Condition condition, unsigned variable, const double *sizes, Formula *count);

/* Without the rounding of those halvings, logarithms and quotients of parameters that are whole at these sizes. */
Formula formula_unrounded(Arena *arena, Formula a, const double *sizes);

#endif
