/* formula.c: the algebra of formulas. Coefficients are doubles, so sums that nearly cancel are taken to be 0, and
 * values that are nearly whole are made so before they are rounded. */
#include "model/formula.h"

#include <math.h>
#include <stdlib.h>

#define ROUNDING_NOISE 1e-11

static double snap(double number)
{
    double whole = round(number);
    return whole != 0 && fabs(number - whole) <= fmin(1e-4, ROUNDING_NOISE * fabs(number)) ? whole : number;
}

static bool is_whole(double number)
{
    return snap(number) == round(number);
}

unsigned denominator_of(double number, unsigned most)
{
    for (unsigned denominator = 1; denominator <= most; denominator++)
        if (is_whole(number * denominator))
            return denominator;
    return 0;
}

static int compare_numbers(double a, double b)
{
    return fabs(a - b) <= ROUNDING_NOISE * fabs(a) ? 0 : a < b ? -1 : 1;
}

static int compare_formulas(Formula a, Formula b);

static int compare_atoms(const Atom *a, const Atom *b)
{
    if (a == b)
        return 0;
    int order = compare_numbers(a->kind, b->kind);
    order = order ? order : compare_numbers(a->variable, b->variable);
    order = order ? order : compare_numbers(a->base, b->base);
    order = order ? order : compare_formulas(a->argument, b->argument);
    return order ? order : compare_formulas(a->other, b->other);
}

/* All but their coefficients. */
static int compare_factors(const Term *a, const Term *b)
{
    int order = compare_numbers((double)a->count, (double)b->count);
    for (size_t i = 0; !order && i < a->count; i++) {
        order = compare_atoms(a->factors[i].atom, b->factors[i].atom);
        order = order ? order : compare_numbers(a->factors[i].exponent, b->factors[i].exponent);
    }
    return order;
}

static int compare_formulas(Formula a, Formula b)
{
    int order = compare_numbers((double)a.count, (double)b.count);
    for (size_t i = 0; !order && i < a.count; i++) {
        order = compare_factors(&a.terms[i], &b.terms[i]);
        order = order ? order : compare_numbers(a.terms[i].coefficient, b.terms[i].coefficient);
    }
    return order;
}

bool formula_equals(Formula a, Formula b)
{
    return compare_formulas(a, b) == 0;
}

bool atom_equals(const Atom *a, const Atom *b)
{
    return compare_atoms(a, b) == 0;
}

bool atom_is_rounding(const Atom *atom, const void *variable)
{
    return (atom->kind == ATOM_FLOOR || atom->kind == ATOM_CEILING) &&
           (!variable || atom->variables >> *(const unsigned *)variable & 1);
}

const Atom *formula_find(Formula a, AtomTest *test, const void *context)
{
    for (size_t i = 0; i < a.count; i++)
        for (size_t j = 0; j < a.terms[i].count; j++) {
            const Atom *atom = a.terms[i].factors[j].atom, *found = formula_find(atom->argument, test, context);
            found = found ? found : formula_find(atom->other, test, context);
            if (found || test(atom, context))
                return found ? found : atom;
        }
    return NULL;
}

double formula_constant(Formula a)
{
    return a.count && !a.terms->count ? a.terms->coefficient : 0;
}

bool formula_is_number(Formula a, double *number)
{
    if (a.count > 1 || (a.count && a.terms[0].count))
        return false;
    *number = a.count ? a.terms[0].coefficient : 0;
    return true;
}

VariableSet formula_variables(Formula a)
{
    VariableSet variables = 0;
    for (const Term *term = a.terms; a.count && term < a.terms + a.count; term++)
        for (size_t i = 0; i < term->count; i++)
            variables |= term->factors[i].atom->variables;
    return variables;
}

static Formula of_term(Arena *arena, Term term)
{
    return term.coefficient == 0 ? (Formula){0} : (Formula){arena_copy(arena, &term, sizeof term), 1};
}

Formula formula_number(Arena *arena, double number)
{
    return of_term(arena, (Term){.coefficient = snap(number)});
}

Formula formula_of_factor(Arena *arena, Factor factor)
{
    return of_term(arena, (Term){1, arena_copy(arena, &factor, sizeof factor), 1});
}

static Formula new_atom(Arena *arena, Atom atom, double exponent)
{
    atom.variables |= formula_variables(atom.argument) | formula_variables(atom.other);
    return formula_of_factor(arena, (Factor){arena_copy(arena, &atom, sizeof atom), exponent});
}

Formula formula_variable(Arena *arena, unsigned variable)
{
    return new_atom(arena, (Atom){ATOM_VARIABLE, variable, .variables = (VariableSet)1 << variable}, 1);
}

Formula formula_add(Arena *arena, Formula a, Formula b)
{
    if (!a.count || !b.count)
        return a.count ? a : b;
    Term *terms = ARENA_NEW(arena, Term, a.count + b.count);
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a.count || j < b.count;) {
        int order = i == a.count ? 1 : j == b.count ? -1 : compare_factors(&a.terms[i], &b.terms[j]);
        Term term = order <= 0 ? a.terms[i++] : b.terms[j++];
        double more = order ? 0 : b.terms[j++].coefficient;
        bool cancels = compare_numbers(term.coefficient, -more) == 0;
        term.coefficient = snap(term.coefficient + more);
        if (!cancels)
            terms[count++] = term;
    }
    return (Formula){terms, count};
}

Formula formula_times(Arena *arena, Formula a, double number)
{
    if (number == 0)
        return (Formula){0};
    Term *terms = ARENA_NEW(arena, Term, a.count);
    for (size_t i = 0; i < a.count; i++)
        terms[i] = (Term){snap(a.terms[i].coefficient * number), a.terms[i].factors, a.terms[i].count};
    return (Formula){terms, a.count};
}

Formula formula_subtract(Arena *arena, Formula a, Formula b)
{
    return formula_add(arena, a, formula_times(arena, b, -1));
}

Formula formula_plus(Arena *arena, Formula a, double number)
{
    return formula_add(arena, a, formula_number(arena, number));
}

static Term multiply_terms(Arena *arena, const Term *a, const Term *b)
{
    Factor *factors = ARENA_NEW(arena, Factor, a->count + b->count);
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        int order = i == a->count ? 1 : j == b->count ? -1 : compare_atoms(a->factors[i].atom, b->factors[j].atom);
        Factor factor = order <= 0 ? a->factors[i++] : b->factors[j++];
        factor.exponent = snap(factor.exponent + (order ? 0 : b->factors[j++].exponent));
        if (fabs(factor.exponent) > ROUNDING_NOISE)
            factors[count++] = factor;
    }
    return (Term){snap(a->coefficient * b->coefficient), factors, count};
}

Formula formula_multiply(Arena *arena, Formula a, Formula b)
{
    Formula product = {0};
    for (size_t i = 0; i < a.count; i++)
        for (size_t j = 0; j < b.count; j++)
            product = formula_add(arena, product, of_term(arena, multiply_terms(arena, &a.terms[i], &b.terms[j])));
    return product;
}

Formula formula_power(Arena *arena, Formula a, double exponent)
{
    enum { MOST_MULTIPLIED_OUT = 16 };
    if (exponent == 0)
        return formula_number(arena, 1);
    if (exponent == 1 || !a.count)
        return a;
    if (a.count == 1) {
        Factor *factors = ARENA_NEW(arena, Factor, a.terms->count);
        for (size_t i = 0; i < a.terms->count; i++)
            factors[i] = (Factor){a.terms->factors[i].atom, snap(a.terms->factors[i].exponent * exponent)};
        return of_term(arena, (Term){snap(pow(a.terms->coefficient, exponent)), factors, a.terms->count});
    }
    if (exponent > 1 && exponent <= MOST_MULTIPLIED_OUT && is_whole(exponent))
        return formula_multiply(arena, a, formula_power(arena, a, round(exponent) - 1));
    return new_atom(arena, (Atom){ATOM_GROUP, .argument = a}, exponent);
}

Formula formula_divide(Arena *arena, Formula a, Formula b)
{
    return formula_equals(a, b) ? formula_number(arena, 1) : formula_multiply(arena, a, formula_power(arena, b, -1));
}

/* Each term of the exponent becomes a factor, so that 2^(t+1) is 2*2^t, and 2^log2(n) is n. */
Formula formula_exponential(Arena *arena, double base, Formula exponent)
{
    Formula product = formula_number(arena, 1);
    for (size_t i = 0; i < exponent.count && base != 1; i++) {
        Term unit = exponent.terms[i];
        double times = unit.coefficient, doublings = times * log2(base);
        unit.coefficient = 1;
        bool is_binary = is_whole(log2(base));
        Formula factor;
        if (!unit.count)
            factor = formula_number(arena, pow(base, times));
        else if (unit.count == 1 && unit.factors->atom->kind == ATOM_LOG2 && unit.factors->exponent == 1)
            factor = formula_power(arena, unit.factors->atom->argument, snap(doublings));
        else
            factor = new_atom(arena,
                              (Atom){ATOM_EXPONENTIAL, .base = is_binary ? 2 : base, .argument = of_term(arena, unit)},
                              is_binary ? snap(doublings) : times);
        product = formula_multiply(arena, product, factor);
    }
    return product;
}

Formula formula_log2(Arena *arena, Formula a)
{
    if (a.count != 1 || a.terms->coefficient < 0)
        return new_atom(arena, (Atom){ATOM_LOG2, .argument = a}, 1);
    Formula sum = formula_number(arena, log2(a.terms->coefficient));
    for (size_t i = 0; i < a.terms->count; i++) {
        const Atom *atom = a.terms->factors[i].atom;
        Formula inner = atom->kind == ATOM_GROUP ? atom->argument : formula_of_factor(arena, (Factor){atom, 1});
        Formula part = atom->kind == ATOM_EXPONENTIAL ? formula_times(arena, atom->argument, log2(atom->base))
                                                      : new_atom(arena, (Atom){ATOM_LOG2, .argument = inner}, 1);
        sum = formula_add(arena, sum, formula_times(arena, part, a.terms->factors[i].exponent));
    }
    return sum;
}

static bool has_whole_factors(const Term *term)
{
    for (const Factor *factor = term->factors; term->count && factor < term->factors + term->count; factor++) {
        const Atom *atom = factor->atom;
        bool is_whole_atom = atom->kind == ATOM_VARIABLE || atom->kind == ATOM_FLOOR || atom->kind == ATOM_CEILING ||
                             (atom->kind == ATOM_EXPONENTIAL && is_whole(atom->base));
        if (!is_whole_atom || factor->exponent < 0 || !is_whole(factor->exponent))
            return false;
    }
    return true;
}

/* A polynomial in one variable that is whole at more points in a row than its degree is whole everywhere. */
static bool is_whole_polynomial(Formula a)
{
    enum { HIGHEST_DEGREE = 6 };
    double values[MOST_VARIABLES] = {0};
    for (size_t i = 0; i < a.count; i++) {
        const Term *term = &a.terms[i];
        if (term->count != 1 || term->factors->atom->kind != ATOM_VARIABLE || !has_whole_factors(term) ||
            term->factors->exponent > HIGHEST_DEGREE || term->factors->atom->variables != formula_variables(a))
            return false;
    }
    for (int at = 1; a.count && at <= HIGHEST_DEGREE; at++) {
        values[a.terms->factors->atom->variable] = at;
        if (!is_whole(formula_value(a, values)))
            return false;
    }
    return true;
}

/* What is whole anyway stays outside. What is left is positive, and (n + 1) / 2 rounded down is n / 2 rounded up. */
static Formula rounded(Arena *arena, Formula a, AtomKind kind)
{
    AtomKind opposite = kind == ATOM_FLOOR ? ATOM_CEILING : ATOM_FLOOR;
    Formula outside = {0}, inside = {0};
    for (size_t i = 0; i < a.count; i++) {
        Formula *side = is_whole(a.terms[i].coefficient) && has_whole_factors(&a.terms[i]) ? &outside : &inside;
        *side = a.terms[i].count ? formula_add(arena, *side, formula_term(a, i)) : *side;
    }
    double number = formula_constant(a), below = floor(number), above = ceil(number);
    if (is_whole_polynomial(inside))
        return formula_plus(arena, formula_add(arena, outside, inside), kind == ATOM_FLOOR ? below : above);
    const Term *last = &inside.terms[inside.count - 1];
    if (last->coefficient < 0)
        return formula_times(arena, rounded(arena, formula_times(arena, a, -1), opposite), -1);
    double whole = kind == ATOM_FLOOR ? below : above, fraction = number - whole;
    unsigned divisor =
        inside.count == 1 && has_whole_factors(last) && fraction != 0 ? denominator_of(last->coefficient, 4096) : 0;
    bool flips = divisor && snap(fabs(fraction) * divisor) == divisor - 1;
    Atom atom = {flips ? opposite : kind, .argument = formula_plus(arena, inside, flips ? 0 : fraction)};
    return formula_add(arena, formula_plus(arena, outside, whole), new_atom(arena, atom, 1));
}

Formula formula_floor(Arena *arena, Formula a)
{
    return rounded(arena, a, ATOM_FLOOR);
}

Formula formula_ceiling(Arena *arena, Formula a)
{
    return rounded(arena, a, ATOM_CEILING);
}

Formula formula_step(Arena *arena, Formula a)
{
    double number;
    return formula_is_number(a, &number) ? formula_number(arena, number > 0)
                                         : new_atom(arena, (Atom){ATOM_STEP, .argument = a}, 1);
}

Formula formula_maximum(Arena *arena, Formula a, Formula b)
{
    double difference;
    if (formula_is_number(formula_subtract(arena, a, b), &difference))
        return difference > 0 ? a : b;
    return new_atom(arena, (Atom){ATOM_MAXIMUM, .argument = a, .other = b}, 1);
}

Formula formula_of_atom(Arena *arena, const Atom *atom)
{
    switch (atom->kind) {
    case ATOM_VARIABLE:
        return formula_variable(arena, atom->variable);
    case ATOM_GROUP:
        return atom->argument;
    case ATOM_STEP:
        return formula_step(arena, atom->argument);
    case ATOM_MAXIMUM:
        return formula_maximum(arena, atom->argument, atom->other);
    case ATOM_EXPONENTIAL:
        return formula_exponential(arena, atom->base, atom->argument);
    case ATOM_LOG2:
        return formula_log2(arena, atom->argument);
    default:
        return rounded(arena, atom->argument, atom->kind);
    }
}

Formula formula_rewrite(Arena *arena, Formula a, VariableSet variables, AtomRewrite *rewrite, const void *context)
{
    if (!(formula_variables(a) & variables))
        return a;
    Formula sum = {0};
    for (const Term *term = a.terms; term < a.terms + a.count; term++) {
        Formula product = formula_number(arena, term->coefficient);
        for (size_t i = 0; i < term->count; i++) {
            Atom atom = *term->factors[i].atom;
            atom.argument = formula_rewrite(arena, atom.argument, variables, rewrite, context);
            atom.other = formula_rewrite(arena, atom.other, variables, rewrite, context);
            Formula factor = atom.variables & variables
                                 ? formula_power(arena, rewrite(arena, &atom, context), term->factors[i].exponent)
                                 : formula_of_factor(arena, term->factors[i]);
            product = formula_multiply(arena, product, factor);
        }
        sum = formula_add(arena, sum, product);
    }
    return sum;
}

static Formula replace_variable(Arena *arena, const Atom *atom, const void *value)
{
    return atom->kind == ATOM_VARIABLE ? *(const Formula *)value : formula_of_atom(arena, atom);
}

Formula formula_substitute(Arena *arena, Formula a, unsigned variable, Formula value)
{
    return formula_rewrite(arena, a, (VariableSet)1 << variable, replace_variable, &value);
}

static double atom_value(const Atom *atom, const double *values)
{
    double argument = formula_value(atom->argument, values);
    switch (atom->kind) {
    case ATOM_VARIABLE:
        return values[atom->variable];
    case ATOM_GROUP:
        return argument;
    case ATOM_FLOOR:
        return floor(argument);
    case ATOM_CEILING:
        return ceil(argument);
    case ATOM_STEP:
        return argument > 0;
    case ATOM_MAXIMUM:
        return fmax(argument, formula_value(atom->other, values));
    case ATOM_EXPONENTIAL:
        return pow(atom->base, argument);
    default:
        return log2(argument);
    }
}

double formula_value(Formula a, const double *values)
{
    double sum = 0, largest = 0;
    for (size_t i = 0; i < a.count; i++) {
        const Term *term = &a.terms[i];
        double product = term->coefficient;
        for (size_t j = 0; j < term->count; j++)
            product *= pow(atom_value(term->factors[j].atom, values), term->factors[j].exponent);
        /* Of terms that overflow, the fastest is positive in any formula for a cost. */
        if (isinf(product))
            return INFINITY;
        sum += product;
        largest = fmax(largest, fabs(product));
    }
    return fabs(sum) < 1e-13 * largest ? 0 : snap(sum);
}
