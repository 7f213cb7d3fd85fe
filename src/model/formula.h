/* formula.h: how a cost depends on sizes, whether that was fitted to runs or derived from source.
 *
 * A formula is a sum of terms, and a term is a coefficient times powers of atoms. An atom is a variable, or a function
 * of other formulas that cannot be multiplied out. Formulas never change, and are kept in a normal form: like terms are
 * collected, and terms and factors are sorted. Variables stand for positive numbers, whole ones if they are rounded. */
#ifndef INLAY_MODEL_FORMULA_H
#define INLAY_MODEL_FORMULA_H

#include "base/arena.h"

/* The first variables are the parameters. The others count the passes of loops, and are summed away. */
enum { MOST_PARAMETERS = 8, MOST_VARIABLES = 64 };

typedef uint64_t VariableSet;

#define ALL_PARAMETERS (((VariableSet)1 << MOST_PARAMETERS) - 1)

typedef struct Atom Atom;

typedef struct {
    const Atom *atom;
    double exponent;
} Factor;

typedef struct {
    double coefficient;
    const Factor *factors;
    size_t count;
} Term;

/* A zeroed one is 0. */
typedef struct {
    const Term *terms;
    size_t count;
} Formula;

typedef enum {
    ATOM_VARIABLE,
    ATOM_GROUP, /* a sum that is divided by, or whose root is taken */
    ATOM_FLOOR,
    ATOM_CEILING,
    ATOM_MAXIMUM,
    ATOM_STEP, /* 1 if its argument is above 0, and else 0 */
    ATOM_EXPONENTIAL,
    ATOM_LOG2,
} AtomKind;

struct Atom {
    AtomKind kind;
    unsigned variable;       /* ATOM_VARIABLE */
    double base;             /* ATOM_EXPONENTIAL */
    Formula argument, other; /* only ATOM_MAXIMUM has the other */
    VariableSet variables;   /* all that it mentions */
};

Formula formula_number(Arena *arena, double number);
Formula formula_variable(Arena *arena, unsigned variable);
Formula formula_of_factor(Arena *arena, Factor factor);
Formula formula_add(Arena *arena, Formula a, Formula b);
Formula formula_subtract(Arena *arena, Formula a, Formula b);
Formula formula_plus(Arena *arena, Formula a, double number);
Formula formula_times(Arena *arena, Formula a, double number);
Formula formula_multiply(Arena *arena, Formula a, Formula b);
/* Without rounding. `b` must not be 0. */
Formula formula_divide(Arena *arena, Formula a, Formula b);
Formula formula_power(Arena *arena, Formula a, double exponent);
Formula formula_exponential(Arena *arena, double base, Formula exponent);
Formula formula_log2(Arena *arena, Formula a);
Formula formula_floor(Arena *arena, Formula a);
Formula formula_ceiling(Arena *arena, Formula a);
Formula formula_step(Arena *arena, Formula a);
Formula formula_maximum(Arena *arena, Formula a, Formula b);

/* Gives what is to stand in place of an atom, whose arguments have been rewritten already. */
typedef Formula AtomRewrite(Arena *arena, const Atom *atom, const void *context);
/* Rewrites the atoms that mention any of these variables. */
Formula formula_rewrite(Arena *arena, Formula a, VariableSet variables, AtomRewrite *rewrite, const void *context);
/* The atom as it is, but simplified. */
Formula formula_of_atom(Arena *arena, const Atom *atom);
Formula formula_substitute(Arena *arena, Formula a, unsigned variable, Formula value);

typedef bool AtomTest(const Atom *atom, const void *context);
/* The first atom that passes, looking inside each before at it; or NULL. */
const Atom *formula_find(Formula a, AtomTest *test, const void *context);
/* Of something that mentions the unsigned `variable`; or of anything, if that is NULL. */
bool atom_is_rounding(const Atom *atom, const void *variable);
bool atom_equals(const Atom *a, const Atom *b);

/* The coefficient of the term that has no factors. */
double formula_constant(Formula a);
/* `values` has an item for each variable that is mentioned. */
double formula_value(Formula a, const double *values);
VariableSet formula_variables(Formula a);
bool formula_equals(Formula a, Formula b);
/* If it is a plain number, stores that. */
bool formula_is_number(Formula a, double *number);

static inline Formula formula_term(Formula a, size_t index)
{
    return (Formula){&a.terms[index], 1};
}

static inline bool formula_mentions(Formula a, unsigned variable)
{
    return formula_variables(a) >> variable & 1;
}

/* The least whole number up to `most` that makes `number` whole when multiplied by it, or else 0. */
unsigned denominator_of(double number, unsigned most);

/* As in "2*n^3/3 + n*log2(n) - 1", with the fastest growth first. `digits` is for coefficients that are no simple
 * fractions. */
const char *formula_text(Arena *arena, Formula a, const char *const *names, int digits);

#endif
