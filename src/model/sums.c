/* sums.c: variables are summed away one at a time.
 *
 * Each condition on the variable is solved for it, and so becomes a lower or an upper bound. Where it is not clear
 * which bound is the tightest, or whether the range is empty, the sum splits into cases, with conditions on the
 * variables that remain. A quotient such as floor(t/4) is removed by summing over each remainder in turn. */
#include "model/sums.h"
#include "model/series.h"

#include <math.h>

enum { MOST_CASES = 20000, DEEPEST_CASE = 200, GREATEST_MODULUS = 16, MOST_BOUNDS = 16 };

const Condition *condition_new(Arena *arena, Formula formula, Relation relation, const Condition *next)
{
    return arena_copy(arena, &(Condition){formula, relation, next}, sizeof(Condition));
}

const Condition *conditions_join(Arena *arena, const Condition *some, const Condition *more)
{
    for (; some && more; some = some->next) {
        const Condition *same = more;
        while (same && (same->relation != some->relation || !formula_equals(same->formula, some->formula)))
            same = same->next;
        more = same ? more : condition_new(arena, some->formula, some->relation, more);
    }
    return more ? more : some;
}

Condition condition_negated(Arena *arena, Condition condition)
{
    if (condition.relation >= IS_ZERO)
        return (Condition){condition.formula, condition.relation == IS_ZERO ? NOT_ZERO : IS_ZERO, NULL};
    return (Condition){formula_times(arena, condition.formula, -1),
                       condition.relation == ABOVE_ZERO ? AT_LEAST_ZERO : ABOVE_ZERO, NULL};
}

bool condition_holds(Condition condition, const double *values)
{
    double value = formula_value(condition.formula, values);
    return condition.relation == ABOVE_ZERO      ? value > 0
           : condition.relation == AT_LEAST_ZERO ? value >= 0
                                                 : (value == 0) == (condition.relation == IS_ZERO);
}

typedef struct {
    Summation *out;
    Arena *arena;
    size_t cases, depth;
    Formula sum;
} Summer;

typedef struct {
    Formula summand;
    VariableSet variables;
    const Condition *conditions;
} Case;

static bool add_case(Summer *summer, Case problem);

static Case with_condition(Summer *summer, Case problem, Formula formula, Relation relation)
{
    problem.conditions = condition_new(summer->arena, formula, relation, problem.conditions);
    return problem;
}

static Case rewritten(Summer *summer, Case problem, VariableSet variables, AtomRewrite *rewrite, const void *context)
{
    Case result = {formula_rewrite(summer->arena, problem.summand, variables, rewrite, context), problem.variables,
                   NULL};
    for (const Condition *old = problem.conditions; old; old = old->next)
        result = with_condition(
            summer, result, formula_rewrite(summer->arena, old->formula, variables, rewrite, context), old->relation);
    return result;
}

static const Atom *find_atom(Case problem, AtomTest *test, const void *context)
{
    const Atom *atom = formula_find(problem.summand, test, context);
    for (const Condition *condition = problem.conditions; condition && !atom; condition = condition->next)
        atom = formula_find(condition->formula, test, context);
    return atom;
}

typedef struct {
    const Atom *atom;
    Formula value;
} Replacement;

static Formula replace_atom(Arena *arena, const Atom *atom, const void *context)
{
    const Replacement *replacement = context;
    return atom_equals(atom, replacement->atom) ? replacement->value : formula_of_atom(arena, atom);
}

static Case with_atom(Summer *summer, Case problem, const Atom *atom, Formula value)
{
    return rewritten(summer, problem, atom->variables, replace_atom, &(Replacement){atom, value});
}

static bool is_step(const Atom *atom, __attribute__((unused)) const void *context)
{
    return atom->kind == ATOM_STEP;
}

static bool has_negative_term(Formula a)
{
    for (size_t i = 0; i < a.count; i++)
        if (a.terms[i].coefficient < 0)
            return true;
    return false;
}

static bool may_be_negative(const Atom *atom, __attribute__((unused)) const void *context)
{
    return atom->kind != ATOM_EXPONENTIAL && has_negative_term(atom->argument);
}

/* From the signs alone, since no variable is negative. */
static bool is_evident(Condition condition)
{
    if (has_negative_term(condition.formula) || formula_find(condition.formula, may_be_negative, NULL))
        return false;
    return condition.relation == AT_LEAST_ZERO ||
           (condition.relation == IS_ZERO ? !condition.formula.count : formula_constant(condition.formula) > 0);
}

/* Takes out the conditions that can be decided. False if one fails. */
static bool decide_conditions(Summer *summer, Case *problem)
{
    Arena *arena = summer->arena;
    const Condition *open = NULL;
    size_t earlier = summer->out->assumptions.count;
    for (const Condition *condition = problem->conditions; condition; condition = condition->next) {
        Condition opposite = condition_negated(arena, *condition);
        if (is_evident(opposite)) {
            summer->out->assumptions.count = earlier;
            return false;
        }
        if (is_evident(*condition))
            continue;
        if (formula_variables(condition->formula) & ~ALL_PARAMETERS) {
            open = conditions_join(arena, condition_new(arena, condition->formula, condition->relation, NULL), open);
            continue;
        }
        bool holds = condition_holds(*condition, summer->out->sizes);
        summer->out->assumptions.count = holds ? summer->out->assumptions.count : earlier;
        VEC_PUSH(arena, summer->out->assumptions, holds ? *condition : opposite);
        if (!holds)
            return false;
    }
    problem->conditions = open;
    return true;
}

/* With a whole r, floor(x) + r >= 0 just if x + r >= 0, and so on. */
static Condition without_rounding(Arena *arena, Condition condition, unsigned variable)
{
    Formula whole = condition.formula;
    for (size_t i = 0; i < whole.count; i++) {
        const Term *term = &whole.terms[i];
        if (term->count != 1 || term->factors->exponent != 1 || fabs(term->coefficient) != 1 ||
            !atom_is_rounding(term->factors->atom, &variable))
            continue;
        const Atom *atom = term->factors->atom;
        bool rounds_down = (atom->kind == ATOM_FLOOR) == (term->coefficient > 0),
             is_strict = condition.relation == ABOVE_ZERO;
        Formula rest = formula_subtract(arena, whole, formula_term(whole, i));
        Formula exact = formula_add(arena, rest, formula_times(arena, atom->argument, term->coefficient));
        if (formula_find(exact, atom_is_rounding, &variable))
            break;
        return (Condition){formula_plus(arena, exact, rounds_down ? -is_strict : !is_strict),
                           rounds_down ? AT_LEAST_ZERO : ABOVE_ZERO, NULL};
    }
    return condition;
}

/* 1 or -1; or 0 if it is not known. */
static int sign_of(const Summer *summer, Formula a)
{
    if (!(formula_variables(a) & ~ALL_PARAMETERS)) {
        double value = formula_value(a, summer->out->sizes);
        return (value > 0) - (value < 0);
    }
    return is_evident((Condition){a, AT_LEAST_ZERO, NULL}) -
           is_evident((Condition){formula_times(summer->arena, a, -1), AT_LEAST_ZERO, NULL});
}

/* A formula as parts[0] + parts[1] * t + parts[2] * t^2, or else as parts[0] + parts[1] * ratio^t. */
typedef struct {
    Formula parts[3];
    double ratio;
} Curve;

static bool as_curve(Arena *arena, Formula a, unsigned variable, Curve *curve)
{
    *curve = (Curve){.ratio = 0};
    for (size_t i = 0; i < a.count; i++) {
        SplitTerm split;
        if (!split_term(arena, &a.terms[i], variable, &split) || split.power > (split.ratio == 1 ? 2 : 0))
            return false;
        size_t part = split.ratio == 1 ? (size_t)split.power : 1;
        if (part && curve->ratio != 0 && curve->ratio != split.ratio)
            return false;
        curve->ratio = part ? split.ratio : curve->ratio;
        curve->parts[part] = formula_add(arena, curve->parts[part], split.rest);
    }
    return true;
}

/* Where the curve is 0, and whether it rises there. A parabola is taken on the side that leads to large values. */
static bool find_root(const Summer *summer, const Curve *curve, Formula *root, bool *rises)
{
    Arena *arena = summer->arena;
    const Formula *parts = curve->parts;
    int sign = sign_of(summer, parts[parts[2].count ? 2 : 1]);
    *rises = (sign > 0) == (curve->ratio >= 1);
    if (!sign)
        return false;
    if (parts[2].count) {
        Formula half = formula_times(arena, formula_divide(arena, parts[1], parts[2]), 0.5);
        Formula square =
            formula_subtract(arena, formula_power(arena, half, 2), formula_divide(arena, parts[0], parts[2]));
        *root = formula_subtract(arena, formula_power(arena, square, 0.5), half);
        return sign_of(summer, half) >= 0;
    }
    *root = formula_times(arena, formula_divide(arena, parts[0], parts[1]), -1);
    if (curve->ratio == 1)
        return true;
    if (sign_of(summer, *root) <= 0 && !(formula_variables(*root) & ~ALL_PARAMETERS)) {
        *root = formula_number(arena, -1); /* it keeps one sign from 0 on */
        *rises = sign > 0;
    } else {
        *root = formula_times(arena, formula_log2(arena, *root), 1 / log2(curve->ratio));
    }
    return true;
}

/* The variable is at least each of the starts, and below each of the ends. */
typedef struct {
    Formula items[MOST_BOUNDS];
    size_t count;
} Bounds;

/* In the run; or, if it is 0 there, at larger sizes that divide evenly or that do not. */
static bool tends_to_be_positive(Formula a, const double *sizes)
{
    double even[MOST_PARAMETERS], odd[MOST_PARAMETERS], now = formula_value(a, sizes);
    for (size_t p = 0; p < MOST_PARAMETERS; p++) {
        even[p] = 6144 * sizes[p];
        odd[p] = 1021 * sizes[p] + (double)p + 1;
    }
    return now != 0 ? now > 0 : formula_value(a, even) + formula_value(a, odd) > 0;
}

/* `sign` is 1 for starts and -1 for ends. Of two that can be compared, only the tighter is kept. */
static bool add_bound(Summer *summer, Bounds *bounds, Formula bound, double sign)
{
    Arena *arena = summer->arena;
    for (size_t i = 0; i < bounds->count; i++) {
        Formula excess = formula_times(arena, formula_subtract(arena, bound, bounds->items[i]), sign);
        Condition tighter = {excess, AT_LEAST_ZERO, NULL},
                  looser = {formula_times(arena, excess, -1), AT_LEAST_ZERO, NULL};
        bool is_tighter = is_evident(tighter);
        if (!is_tighter && !is_evident(looser)) {
            if (formula_variables(excess) & ~ALL_PARAMETERS)
                continue;
            is_tighter = tends_to_be_positive(excess, summer->out->sizes);
            VEC_PUSH(arena, summer->out->assumptions, is_tighter ? tighter : looser);
        }
        bounds->items[i] = is_tighter ? bound : bounds->items[i];
        return true;
    }
    if (bounds->count == MOST_BOUNDS)
        return false;
    bounds->items[bounds->count++] = bound;
    return true;
}

static bool solve_condition(Summer *summer, Condition condition, unsigned variable, Bounds *starts, Bounds *ends)
{
    Arena *arena = summer->arena;
    Curve curve;
    Formula root;
    bool rises;
    if (!as_curve(arena, condition.formula, variable, &curve) || !find_root(summer, &curve, &root, &rises))
        return false;
    Formula bound = rises == (condition.relation == ABOVE_ZERO) ? formula_plus(arena, formula_floor(arena, root), 1)
                                                                : formula_ceiling(arena, root);
    return add_bound(summer, rises ? starts : ends, bound, rises ? 1 : -1);
}

/* The cases are kept apart by letting the earlier of two equal bounds win. */
static Case where_tightest(Summer *summer, Case problem, const Bounds *bounds, size_t chosen, double sign)
{
    for (size_t i = 0; i < bounds->count; i++)
        if (i != chosen)
            problem = with_condition(
                summer, problem,
                formula_times(summer->arena, formula_subtract(summer->arena, bounds->items[chosen], bounds->items[i]),
                              sign),
                i < chosen ? ABOVE_ZERO : AT_LEAST_ZERO);
    return problem;
}

static bool add_ranges(Summer *summer, Case outer, unsigned variable, const Bounds *starts, const Bounds *ends)
{
    for (size_t i = 0; i < starts->count; i++)
        for (size_t j = 0; j < ends->count; j++) {
            Case range = where_tightest(summer, where_tightest(summer, outer, starts, i, 1), ends, j, -1);
            range = with_condition(summer, range, formula_subtract(summer->arena, ends->items[j], starts->items[i]),
                                   AT_LEAST_ZERO);
            if (!sum_between(summer->arena, outer.summand, variable, starts->items[i], ends->items[j],
                             &range.summand) ||
                !add_case(summer, range))
                return false;
        }
    return ends->count > 0;
}

/* As in ceil(n/m - t/m) for t below m: if the first part is whole, the second is rounded away while it is small. */
static bool assume_whole(Summer *summer, Case problem, const Atom *atom, const Curve *line)
{
    Arena *arena = summer->arena;
    double sign = atom->kind == ATOM_FLOOR ? 1 : -1;
    summer->out->drops_rounding = true;
    if (!line || sign_of(summer, line->parts[1]) != sign)
        return add_case(summer, with_atom(summer, problem, atom, atom->argument));
    Formula excess =
        formula_plus(arena, formula_times(arena, formula_subtract(arena, atom->argument, line->parts[0]), sign), -1);
    return add_case(summer, with_condition(summer, with_atom(summer, problem, atom, line->parts[0]),
                                           formula_times(arena, excess, -1), ABOVE_ZERO)) &&
           add_case(summer,
                    with_condition(summer, with_atom(summer, problem, atom, atom->argument), excess, AT_LEAST_ZERO));
}

static bool remove_rounding(Summer *summer, Case problem, const Atom *atom, unsigned variable)
{
    Arena *arena = summer->arena;
    Curve curve;
    double slope = 0;
    bool is_linear = as_curve(arena, atom->argument, variable, &curve) && curve.ratio == 1 && !curve.parts[2].count;
    bool has_fixed_slope = is_linear && formula_is_number(curve.parts[1], &slope);
    unsigned modulus = has_fixed_slope ? denominator_of(slope, GREATEST_MODULUS) : 0;
    if (modulus < 2)
        return assume_whole(summer, problem, atom, is_linear && !has_fixed_slope ? &curve : NULL);
    Formula t = formula_variable(arena, variable);
    for (unsigned remainder = 0; remainder < modulus; remainder++) {
        Formula value = formula_plus(arena, formula_times(arena, t, modulus), remainder);
        if (!add_case(summer, with_atom(summer, problem, t.terms->factors->atom, value)))
            return false;
    }
    return true;
}

/* One side of a split. Most sides are empty, and to split those further would double the cases each time. */
static bool add_side(Summer *summer, Case problem, Formula side, Relation relation)
{
    Arena *arena = summer->arena;
    for (const Condition *known = problem.conditions; known; known = known->next) {
        if (known->relation == NOT_ZERO)
            continue;
        bool is_strict = relation == ABOVE_ZERO || known->relation == ABOVE_ZERO;
        Condition both = {formula_add(arena, side, known->formula), is_strict ? ABOVE_ZERO : AT_LEAST_ZERO, NULL};
        if (is_evident(condition_negated(arena, both)))
            return true;
    }
    return add_case(summer, with_condition(summer, problem, side, relation));
}

static bool sum_variable(Summer *summer, Case problem, unsigned variable)
{
    Arena *arena = summer->arena;
    Case outer = {problem.summand, problem.variables & ~((VariableSet)1 << variable), NULL}, own = outer;
    for (const Condition *condition = problem.conditions; condition; condition = condition->next) {
        Formula formula = condition->formula, negative = formula_times(arena, formula, -1);
        if (!formula_mentions(formula, variable)) {
            outer = with_condition(summer, outer, formula, condition->relation);
        } else if (condition->relation < IS_ZERO) {
            Condition plain = without_rounding(arena, *condition, variable);
            own = with_condition(summer, own, plain.formula, plain.relation);
        } else {
            Case rest = problem;
            rest.conditions = condition->next;
            for (const Condition *earlier = problem.conditions; earlier != condition; earlier = earlier->next)
                rest = with_condition(summer, rest, earlier->formula, earlier->relation);
            if (condition->relation == IS_ZERO)
                return add_case(summer, with_condition(summer, with_condition(summer, rest, formula, AT_LEAST_ZERO),
                                                       negative, AT_LEAST_ZERO));
            return add_side(summer, rest, formula, ABOVE_ZERO) && add_side(summer, rest, negative, ABOVE_ZERO);
        }
    }
    const Atom *rounding = find_atom(own, atom_is_rounding, &variable);
    if (rounding) {
        own.variables = problem.variables;
        own.conditions = conditions_join(arena, own.conditions, outer.conditions);
        return remove_rounding(summer, own, rounding, variable);
    }
    Bounds starts = {.count = 1}, ends = {.count = 0};
    for (const Condition *condition = own.conditions; condition; condition = condition->next)
        if (!solve_condition(summer, *condition, variable, &starts, &ends))
            return false;
    return add_ranges(summer, outer, variable, &starts, &ends);
}

static bool solve_case(Summer *summer, Case problem)
{
    Arena *arena = summer->arena;
    if (!problem.summand.count)
        return true;
    const Atom *step = find_atom(problem, is_step, NULL);
    if (step)
        return add_side(summer, with_atom(summer, problem, step, formula_number(arena, 1)), step->argument,
                        ABOVE_ZERO) &&
               add_side(summer, with_atom(summer, problem, step, (Formula){0}),
                        formula_times(arena, step->argument, -1), AT_LEAST_ZERO);
    if (!decide_conditions(summer, &problem))
        return true;
    if (problem.variables)
        return sum_variable(summer, problem, (unsigned)(63 - __builtin_clzll(problem.variables)));
    summer->sum = formula_add(arena, summer->sum, problem.summand);
    return !problem.conditions;
}

static bool add_case(Summer *summer, Case problem)
{
    bool is_closed = ++summer->depth <= DEEPEST_CASE && ++summer->cases <= MOST_CASES && solve_case(summer, problem);
    summer->depth--;
    return is_closed;
}

bool sum_over(Summation *summation, Formula summand, VariableSet variables, const Condition *conditions, Formula *sum)
{
    Summer summer = {.out = summation, .arena = summation->arena};
    bool is_closed = add_case(&summer, (Case){summand, variables, conditions});
    *sum = summer.sum;
    return is_closed;
}

bool count_passes(Arena *arena, Condition condition, unsigned variable, const double *sizes, Formula *count)
{
    Summation summation = {.arena = arena, .sizes = sizes};
    Summer summer = {.out = &summation, .arena = arena};
    Bounds starts = {.count = 0}, ends = {.count = 0};
    bool is_solved = condition.relation < IS_ZERO &&
                     solve_condition(&summer, without_rounding(arena, condition, variable), variable, &starts, &ends);
    *count = ends.items[0];
    return is_solved && ends.count;
}

static Formula unround_atom(Arena *arena, const Atom *atom, const void *sizes)
{
    bool rounds = atom_is_rounding(atom, NULL);
    for (size_t i = 0; i < atom->argument.count; i++) {
        const Term *term = &atom->argument.terms[i];
        double number = term->count ? log2(fabs(term->coefficient)) : term->coefficient;
        rounds &= number == round(number) && !formula_find(formula_term(atom->argument, i), atom_is_rounding, NULL);
    }
    double value = rounds ? formula_value(atom->argument, sizes) : 0;
    return rounds && value == round(value) ? atom->argument : formula_of_atom(arena, atom);
}

Formula formula_unrounded(Arena *arena, Formula a, const double *sizes)
{
    return formula_rewrite(arena, a, ALL_PARAMETERS, unround_atom, sizes);
}
