/* meaning.h: from the nodes of a run to formulas: what a term's value is, and how often a context is reached. */
#ifndef INLAY_MODEL_MEANING_H
#define INLAY_MODEL_MEANING_H

#include "model/grid.h"
#include "model/sums.h"
#include "model/terms.h"

/* After the parameters come the rank, and then the number of the present pass of each loop, from the outermost in. */
enum { RANK_VARIABLE = MOST_PARAMETERS, FIRST_LOOP_VARIABLE, MOST_NESTED_LOOPS = 31 };

typedef enum {
    DOUBT_NONE,
    DOUBT_CONTROL, /* it depends on data */
    DOUBT_SIZE,    /* likewise */
    DOUBT_CALLER,
    DOUBT_JUMP,
    DOUBT_EXIT,
    DOUBT_RECURSION,
    DOUBT_NO_CLOSED_FORM,
    DOUBT_MISMATCH,
    DOUBT_POINTER, /* to a function of a library */
} DoubtKind;

/* Why there is no formula, and the node whose line shows it. */
typedef struct {
    DoubtKind kind;
    const TermNode *node;
} Doubt;

typedef struct {
    Doubt doubt;
    Formula formula;
    const Condition *conditions; /* under which it has this formula */
    const TermNode *scope;       /* the innermost loop whose variable it may mention, or NULL */
} Value;

/* The passes in which control comes to a context: the values of the loops' variables that meet the conditions. */
typedef struct {
    Doubt doubt;
    const TermNode *loop; /* the innermost, which can be a function that calls itself; or NULL */
    unsigned depth;       /* in loops */
    const Condition *conditions;
    Formula times; /* for each such pass */
} Region;

typedef struct Meanings Meanings;

/* `ranks` is the index of that parameter, or else the grid's count. */
Meanings *meanings_new(Arena *arena, const TermGraph *graph, const Grid *grid, size_t ranks);

/* Within the context of `user`, which gets the blame of this kind if the value is not known there. */
Value value_at(Meanings *meanings, TermOperand term, const TermNode *user, DoubtKind blame);
/* With all the conditions that keep its loops going. */
Region region_of(Meanings *meanings, const TermNode *context);

/* Whether the run never saw the branch go the other way. */
bool is_one_way(const Meanings *meanings, const TermNode *branch);
/* Whether it is known what the branch asks. */
bool is_symbolic(Meanings *meanings, const TermNode *branch);
Region region_of_other_way(Meanings *meanings, const TermNode *branch);

/* The innermost loop around both contexts has this depth. */
unsigned shared_depth(Meanings *meanings, const TermNode *a, const TermNode *b);

static inline VariableSet loop_variables(unsigned depth)
{
    return (((VariableSet)1 << depth) - 1) << FIRST_LOOP_VARIABLE;
}

#endif
