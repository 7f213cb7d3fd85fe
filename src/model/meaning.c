/* meaning.c: a carried variable becomes a function of the number of the pass, if its step is one of a few kinds. A
 * branch becomes a condition on those numbers, and so the test of a loop becomes its bound.
 *
 * A pass takes place if the one before went on. For a context after a loop's tests that adds nothing, as a test that
 * holds now held before. A context before some test, as in a do loop, gets that test's condition for the pass before.
 * A function that calls itself is a loop whose passes are the levels of the recursion. */
#include "model/meaning.h"
#include "model/series.h"

#include <math.h>

/* While a carried variable's step is read, the variable itself is one of these. */
enum { FIRST_PLACEHOLDER = FIRST_LOOP_VARIABLE + MOST_NESTED_LOOPS, MOST_EVALUATIONS = 2000000 };

typedef struct {
    bool has_value, has_region, is_two_way;
    unsigned placeholder; /* or 0 */
    unsigned depth;       /* of a context, in loops */
    const TermNode *loop;
    Value value;
    Region region;
    VEC(const TermNode *) repeats; /* of a loop or a function */
} Facts;

struct Meanings {
    Arena *arena;
    const Grid *grid;
    size_t ranks;
    double sizes[MOST_VARIABLES];
    Facts *facts;
    unsigned placeholders;
    size_t evaluations;
};

static Facts *facts_of(const Meanings *meanings, const TermNode *node)
{
    return &meanings->facts[node->index];
}

static uint32_t branch_key(Arena *arena, Keys *keys, const TermNode *branch)
{
    return key_number(arena, keys,
                      KEY_OF((uintptr_t)outer_context(branch), (uintptr_t)branch->function, branch->number));
}

static void find_two_way_branches(Meanings *meanings, const TermGraph *graph)
{
    Arena scratch = {0};
    Keys keys = {0};
    uint8_t *outcomes = ARENA_NEW(&scratch, uint8_t, graph->nodes.count);
    VEC_EACH (node, graph->nodes)
        if ((*node)->kind == CONTEXT_BRANCH)
            outcomes[branch_key(&scratch, &keys, *node)] |= (*node)->value & BRANCH_HOLDS ? 1 : 2;
    VEC_EACH (node, graph->nodes)
        if ((*node)->kind == CONTEXT_BRANCH)
            facts_of(meanings, *node)->is_two_way = outcomes[branch_key(&scratch, &keys, *node)] == 3;
    arena_free(&scratch);
}

Meanings *meanings_new(Arena *arena, const TermGraph *graph, const Grid *grid, size_t ranks)
{
    Meanings *meanings = ARENA_NEW(arena, Meanings, 1);
    *meanings = (Meanings){arena, grid, ranks, .facts = ARENA_NEW(arena, Facts, graph->nodes.count)};
    grid_values(grid, 0, meanings->sizes);
    VEC_EACH (node, graph->nodes) {
        const TermNode *repeated = (*node)->kind == EVENT_REPEAT ? (*node)->operands[1].node : NULL;
        if (repeated && (repeated->kind == CONTEXT_LOOP || repeated->kind == CONTEXT_FUNCTION) &&
            context_is_within(outer_context(*node), repeated))
            VEC_PUSH(arena, facts_of(meanings, repeated)->repeats, *node);
    }
    VEC_EACH (node, graph->nodes) {
        Facts *facts = facts_of(meanings, *node);
        if ((*node)->kind < CONTEXT_ROOT || !outer_context(*node))
            continue;
        const Facts *outer = facts_of(meanings, outer_context(*node));
        bool is_loop = (*node)->kind == CONTEXT_LOOP || facts->repeats.count;
        facts->loop = is_loop ? *node : outer->loop;
        facts->depth = outer->depth + is_loop;
    }
    find_two_way_branches(meanings, graph);
    return meanings;
}

bool is_one_way(const Meanings *meanings, const TermNode *branch)
{
    return !facts_of(meanings, branch)->is_two_way;
}

unsigned shared_depth(Meanings *meanings, const TermNode *a, const TermNode *b)
{
    while (a && !context_is_within(b, a))
        a = outer_context(a);
    return a ? facts_of(meanings, a)->depth : 0;
}

static unsigned variable_of(const Meanings *meanings, const TermNode *loop)
{
    return FIRST_LOOP_VARIABLE + facts_of(meanings, loop)->depth - 1;
}

static const Value unknown = {.doubt.kind = DOUBT_CONTROL};

static Value known(Formula formula)
{
    return (Value){.formula = formula};
}

static VariableSet variables_in(Value value)
{
    VariableSet variables = formula_variables(value.formula);
    for (const Condition *condition = value.conditions; condition; condition = condition->next)
        variables |= formula_variables(condition->formula);
    return variables;
}

/* A value that is made of both. Loops that lie side by side have the same variable, so they must not meet. */
static Value combined(Meanings *meanings, Value a, Value b, Formula formula)
{
    bool is_b_inner = !a.scope || (b.scope && context_is_within(b.scope, a.scope));
    if (a.doubt.kind || b.doubt.kind || (!is_b_inner && b.scope && !context_is_within(a.scope, b.scope)))
        return unknown;
    Value value = {
        {0}, formula, conditions_join(meanings->arena, a.conditions, b.conditions), is_b_inner ? b.scope : a.scope};
    while (value.scope && !(variables_in(value) >> variable_of(meanings, value.scope) & 1))
        value.scope = facts_of(meanings, outer_context(value.scope))->loop;
    return value;
}

static Value evaluate(Meanings *meanings, TermOperand term);

Value value_at(Meanings *meanings, TermOperand term, const TermNode *user, DoubtKind blame)
{
    Value value = evaluate(meanings, term);
    if (value.doubt.kind || (value.scope && !context_is_within(outer_context(user), value.scope)))
        return (Value){.doubt = {blame, user}};
    return value;
}

/* Rounding up is spelled as such, which makes it easy to see when the division is exact. */
static Formula quotient(Arena *arena, Formula a, Formula b)
{
    if (formula_constant(a) == -1)
        return formula_plus(arena, formula_ceiling(arena, formula_divide(arena, formula_plus(arena, a, 1), b)), -1);
    return formula_floor(arena, formula_divide(arena, a, b));
}

static Value arithmetic(Meanings *meanings, const TermNode *node)
{
    Arena *arena = meanings->arena;
    Value left = evaluate(meanings, node->operands[0]);
    Value right = node->kind < TERM_LOG2 ? evaluate(meanings, node->operands[1]) : known((Formula){0});
    Formula a = left.formula, b = right.formula, result;
    double number;
    bool divides = node->kind >= TERM_QUOTIENT && node->kind <= TERM_RATIO;
    if (left.doubt.kind || right.doubt.kind || (divides && !b.count) || a.count * b.count > 400)
        return unknown;
    switch (node->kind) {
    case TERM_SUM:
    case TERM_DIFFERENCE:
        result = node->kind == TERM_SUM ? formula_add(arena, a, b) : formula_subtract(arena, a, b);
        break;
    case TERM_PRODUCT:
    case TERM_RATIO:
        result = divides ? formula_divide(arena, a, b) : formula_multiply(arena, a, b);
        break;
    case TERM_QUOTIENT:
        result = quotient(arena, a, b);
        break;
    case TERM_REMAINDER:
        result = formula_subtract(arena, a, formula_multiply(arena, b, quotient(arena, a, b)));
        break;
    case TERM_POWER:
        if (formula_is_number(b, &number))
            result = formula_power(arena, a, number);
        else if (formula_is_number(a, &number) && number > 0)
            result = formula_exponential(arena, number, b);
        else
            return unknown;
        break;
    default:
        result = node->kind == TERM_LOG2    ? formula_log2(arena, a)
                 : node->kind == TERM_FLOOR ? formula_floor(arena, a)
                                            : formula_ceiling(arena, a);
    }
    return combined(meanings, left, right, result);
}

static Value selection(Meanings *meanings, const TermNode *node)
{
    Arena *arena = meanings->arena;
    Value test = evaluate(meanings, node->operands[0]), yes = evaluate(meanings, node->operands[1]),
          no = evaluate(meanings, node->operands[2]);
    Formula change =
        formula_multiply(arena, formula_step(arena, test.formula), formula_subtract(arena, yes.formula, no.formula));
    Formula result = formula_add(arena, no.formula, change);
    return combined(meanings, combined(meanings, yes, no, result), test, result);
}

/* A loop that runs while two things differ is taken to end when one reaches the other. */
static Condition directed(Meanings *meanings, Condition differs, unsigned variable)
{
    double later[MOST_VARIABLES];
    memcpy(later, meanings->sizes, sizeof later);
    later[variable] = 64;
    bool falls = formula_value(differs.formula, later) < formula_value(differs.formula, meanings->sizes);
    return (Condition){formula_times(meanings->arena, differs.formula, falls ? 1 : -1), ABOVE_ZERO, NULL};
}

/* A value whose first condition is the branch's own. */
static Value branch_value(Meanings *meanings, const TermNode *branch)
{
    Arena *arena = meanings->arena;
    Value left = value_at(meanings, branch->operands[1], branch, DOUBT_CONTROL),
          right = value_at(meanings, branch->operands[2], branch, DOUBT_CONTROL);
    Value value = combined(meanings, left, right, formula_subtract(arena, right.formula, left.formula));
    if (branch->value & BRANCH_OF_ADDRESSES && fabs(formula_constant(value.formula)) > ADDRESS_SPACING / 2.0)
        value = unknown;
    const TermNode *loop = facts_of(meanings, branch)->loop;
    Condition own = {value.formula, branch->value & BRANCH_EQUALS ? IS_ZERO : ABOVE_ZERO, NULL};
    if (own.relation == IS_ZERO && branch->value & BRANCH_MAY_LEAVE && loop &&
        formula_mentions(own.formula, variable_of(meanings, loop)))
        own = condition_negated(arena, directed(meanings, own, variable_of(meanings, loop)));
    own = branch->value & BRANCH_HOLDS ? own : condition_negated(arena, own);
    if (own.relation == AT_LEAST_ZERO && formula_constant(own.formula) == -1)
        own = (Condition){formula_plus(arena, own.formula, 1), ABOVE_ZERO, NULL};
    value.conditions = condition_new(arena, own.formula, own.relation, value.conditions);
    return value;
}

bool is_symbolic(Meanings *meanings, const TermNode *branch)
{
    return !branch_value(meanings, branch).doubt.kind;
}

/* A branch on data is passed over if it went one way only, and is either a check or in no loop. */
static bool is_assumed(const Meanings *meanings, const TermNode *branch)
{
    return is_one_way(meanings, branch) && (branch->value & BRANCH_IS_CHECK || !facts_of(meanings, branch)->depth);
}

static bool is_about_recursion(const Meanings *meanings, const TermNode *context)
{
    const TermNode *loop = facts_of(meanings, context)->loop;
    for (size_t i = 1; loop && loop->kind == CONTEXT_FUNCTION && i < 3; i++) {
        const TermNode *operand = context->operands[i].node;
        if (operand && operand->kind == TERM_CARRIED && outer_context(operand) == loop && !operand->next.node)
            return true;
    }
    return false;
}

/* What must hold for control to get from the context's outer one into it. */
static Value guard_of(Meanings *meanings, const TermNode *context)
{
    static const DoubtKind causes[UNKNOWN_CAUSES] = {DOUBT_CALLER, DOUBT_JUMP, DOUBT_EXIT, DOUBT_JUMP};
    double number;
    Value value = known((Formula){0});
    if (context->kind == CONTEXT_UNKNOWN)
        return (Value){.doubt = {causes[context->value % UNKNOWN_CAUSES], context}};
    if (context->kind == CONTEXT_SWITCH)
        value = evaluate(meanings, context->operands[1]);
    else if (context->kind == CONTEXT_BRANCH)
        value = branch_value(meanings, context);
    if (context->kind == CONTEXT_BRANCH && value.doubt.kind && is_assumed(meanings, context))
        return known((Formula){0});
    if (value.doubt.kind || (context->kind == CONTEXT_SWITCH && !formula_is_number(value.formula, &number)))
        return (Value){.doubt = {is_about_recursion(meanings, context) ? DOUBT_RECURSION : DOUBT_CONTROL, context}};
    return value;
}

/* For a value in memory, the branches within loops are left out: it may be read when those have ended. */
static Value guarded(Meanings *meanings, const TermNode *node)
{
    const TermNode *end = node->operands[2].node;
    Value value = evaluate(meanings, node->operands[1]);
    for (const TermNode *context = outer_context(node); context && context != end; context = outer_context(context)) {
        Value guard = guard_of(meanings, context);
        bool is_loop_test = guard.scope && !end && context->value & BRANCH_MAY_LEAVE;
        if (!is_loop_test)
            value = combined(meanings, value, guard, value.formula);
    }
    return value;
}

/* The value after `pass` steps, each of which turns the placeholder x into `next`. */
static bool solve_recurrence(Arena *arena, Formula first, Formula next, unsigned x, unsigned pass, Formula *value)
{
    Formula t = formula_variable(arena, pass), rest = formula_substitute(arena, next, x, (Formula){0});
    const Atom *rounding = formula_find(next, atom_is_rounding, &x);
    Formula scaled = rounding ? rounding->argument : formula_subtract(arena, next, rest);
    double ratio;
    if (!formula_is_number(formula_divide(arena, scaled, formula_variable(arena, x)), &ratio) || ratio <= 0)
        return false;
    if (rounding) {
        Atom last = *rounding;
        last.argument = formula_divide(arena, first, formula_exponential(arena, 1 / ratio, t));
        *value = formula_of_atom(arena, &last);
        return denominator_of(1 / ratio, 1) && formula_equals(next, formula_of_factor(arena, (Factor){rounding, 1}));
    }
    if (ratio == 1) {
        bool is_closed = sum_between(arena, rest, pass, (Formula){0}, t, value);
        *value = formula_add(arena, first, *value);
        return is_closed;
    }
    Formula offset = formula_times(arena, rest, 1 / (ratio - 1));
    *value = formula_subtract(
        arena, formula_multiply(arena, formula_add(arena, first, offset), formula_exponential(arena, ratio, t)),
        offset);
    return !formula_mentions(rest, pass);
}

static Value carried(Meanings *meanings, const TermNode *node)
{
    Facts *facts = facts_of(meanings, node);
    const TermNode *loop = outer_context(node);
    Value first = evaluate(meanings, node->operands[1]);
    if (first.doubt.kind || node->next.node == node)
        return first;
    if (!loop || facts_of(meanings, loop)->loop != loop || facts_of(meanings, loop)->depth > MOST_NESTED_LOOPS ||
        FIRST_PLACEHOLDER + meanings->placeholders == MOST_VARIABLES)
        return unknown;
    unsigned x = facts->placeholder = FIRST_PLACEHOLDER + meanings->placeholders++, pass = variable_of(meanings, loop);
    Value next = evaluate(meanings, node->next);
    meanings->placeholders--;
    facts->placeholder = 0;
    Formula formula;
    VariableSet own = (VariableSet)1 << x | (VariableSet)1 << pass;
    if (next.doubt.kind || variables_in((Value){.conditions = next.conditions}) & own ||
        formula_mentions(first.formula, pass) || (next.scope && !context_is_within(loop, next.scope)) ||
        !solve_recurrence(meanings->arena, first.formula, next.formula, x, pass, &formula))
        return unknown;
    next.scope = loop;
    return combined(meanings, first, next, formula);
}

/* The loop made as many passes as there are in which its one test holds. */
static Value final_value(Meanings *meanings, const TermNode *node)
{
    Arena *arena = meanings->arena;
    const TermNode *loop = node->operands[2].node, *exit = outer_context(node);
    Value value = evaluate(meanings, node->operands[1]);
    if (!loop || loop->kind != CONTEXT_LOOP || !outer_context(loop) ||
        facts_of(meanings, loop)->depth > MOST_NESTED_LOOPS)
        return unknown;
    if (!exit || exit->kind != CONTEXT_BRANCH || outer_context(exit) != loop)
        return facts_of(meanings, loop)->repeats.count ? unknown : value;
    unsigned pass = variable_of(meanings, loop);
    Value test = branch_value(meanings, exit);
    Formula passes;
    if (value.doubt.kind || test.doubt.kind || !formula_mentions(value.formula, pass))
        return value.doubt.kind || test.doubt.kind ? unknown : value;
    if (!count_passes(arena, condition_negated(arena, *test.conditions), pass, meanings->sizes, &passes))
        return unknown;
    test.conditions = test.conditions->next;
    value = combined(meanings, value, test, formula_substitute(arena, value.formula, pass, passes));
    return variables_in(value) >> pass & 1 ? unknown : value;
}

static Value evaluate_node(Meanings *meanings, const TermNode *node)
{
    size_t parameter = node->kind == TERM_PARAMETER ? grid_find(meanings->grid, node->function) : meanings->ranks;
    switch (node->kind) {
    case TERM_PARAMETER:
    case TERM_RANKS:
        return parameter < meanings->grid->count && (double)node->operands[0].number == meanings->sizes[parameter]
                   ? known(formula_variable(meanings->arena, (unsigned)parameter))
                   : unknown;
    case TERM_RANK:
        return known(formula_variable(meanings->arena, RANK_VARIABLE));
    case TERM_SELECTION:
        return selection(meanings, node);
    case TERM_CARRIED:
        return carried(meanings, node);
    case TERM_GUARDED:
        return guarded(meanings, node);
    case TERM_FINAL:
        return final_value(meanings, node);
    default:
        return arithmetic(meanings, node);
    }
}

/* What is found while a placeholder stands for something holds only for that time. */
static Value evaluate(Meanings *meanings, TermOperand term)
{
    if (!term.node)
        return term.is_number ? known(formula_number(meanings->arena, (double)term.number)) : unknown;
    Facts *facts = facts_of(meanings, term.node);
    if (facts->placeholder)
        return known(formula_variable(meanings->arena, facts->placeholder));
    if (facts->has_value)
        return facts->value;
    if (meanings->placeholders && ++meanings->evaluations > MOST_EVALUATIONS)
        return unknown;
    facts->value = evaluate_node(meanings, term.node);
    facts->has_value =
        !meanings->placeholders || (!facts->value.doubt.kind && !(variables_in(facts->value) >> FIRST_PLACEHOLDER));
    return facts->value;
}

static bool conditions_equal(const Condition *a, const Condition *b)
{
    for (; a && b; a = a->next, b = b->next)
        if (a->relation != b->relation || !formula_equals(a->formula, b->formula))
            return false;
    return a == b;
}

/* What must hold on the way from a context to a repetition that lies within it, for the loop to go on. */
static Value tests_between(Meanings *meanings, const TermNode *start, const TermNode *repeat, const TermNode *loop)
{
    Value tests = known((Formula){0});
    for (const TermNode *context = outer_context(repeat); context != start; context = outer_context(context)) {
        if (facts_of(meanings, context)->loop != loop)
            return (Value){.doubt = {DOUBT_RECURSION, loop}};
        if (context->kind == CONTEXT_BRANCH && !(context->value & BRANCH_MAY_LEAVE) && loop->kind == CONTEXT_LOOP)
            continue;
        Value guard = guard_of(meanings, context);
        if (guard.doubt.kind)
            return guard;
        tests.conditions = conditions_join(meanings->arena, guard.conditions, tests.conditions);
    }
    return tests;
}

static void keep_going(Meanings *meanings, const TermNode *context, const TermNode *loop, Region *region)
{
    Arena *arena = meanings->arena;
    const Facts *facts = facts_of(meanings, loop);
    unsigned pass = variable_of(meanings, loop);
    Formula t = formula_variable(arena, pass);
    if (!facts->repeats.count) {
        region->conditions = condition_new(arena, formula_times(arena, t, -1), AT_LEAST_ZERO, region->conditions);
        return;
    }
    const Condition *tests = NULL;
    for (bool has_tests = false; !has_tests; context = outer_context(context))
        VEC_EACH (repeat, facts->repeats) {
            if (!context_is_within(outer_context(*repeat), context))
                continue;
            Value more = tests_between(meanings, context, *repeat, loop);
            if (more.doubt.kind || (has_tests && !conditions_equal(more.conditions, tests))) {
                region->doubt = more.doubt.kind ? more.doubt : (Doubt){DOUBT_NO_CLOSED_FORM, loop};
                return;
            }
            tests = more.conditions;
            has_tests = true;
        }
    /* The first pass needs no test. */
    Formula is_later = formula_step(arena, t), before = formula_plus(arena, t, -1);
    for (; tests; tests = tests->next) {
        Formula earlier =
            formula_plus(arena, formula_substitute(arena, tests->formula, pass, before), -(tests->relation != IS_ZERO));
        Formula test = formula_plus(arena, formula_multiply(arena, is_later, earlier), tests->relation != IS_ZERO);
        region->conditions = condition_new(arena, test, tests->relation, region->conditions);
    }
}

/* From the branches on the way alone. */
static Region path_region(Meanings *meanings, const TermNode *context)
{
    Arena *arena = meanings->arena;
    if (!context || context->kind == CONTEXT_ROOT)
        return (Region){.doubt.kind = context ? DOUBT_NONE : DOUBT_JUMP, .times = formula_number(arena, 1)};
    Facts *facts = facts_of(meanings, context);
    if (facts->has_region)
        return facts->region;
    Region region = path_region(meanings, outer_context(context));
    Value guard = region.doubt.kind ? unknown : guard_of(meanings, context);
    region.doubt = region.doubt.kind ? region.doubt : guard.doubt;
    region.doubt.node = region.doubt.node ? region.doubt.node : context;
    region.conditions = conditions_join(arena, guard.conditions, region.conditions);
    region.loop = facts->loop;
    region.depth = facts->depth;
    bool recurses = context->kind == CONTEXT_FUNCTION && facts->repeats.count;
    if (!region.doubt.kind && (facts->depth > MOST_NESTED_LOOPS || (recurses && context->value != FUNCTION_RECURSES)))
        region.doubt = (Doubt){recurses ? DOUBT_RECURSION : DOUBT_NO_CLOSED_FORM, context};
    if (!region.doubt.kind && recurses)
        region.times = formula_multiply(arena, region.times,
                                        formula_exponential(arena, (double)facts->repeats.count,
                                                            formula_variable(arena, variable_of(meanings, context))));
    if (!region.doubt.kind)
        region.doubt.node = NULL;
    facts->has_region = true;
    return facts->region = region;
}

Region region_of(Meanings *meanings, const TermNode *context)
{
    Region region = path_region(meanings, context);
    for (const TermNode *loop = region.loop; loop && !region.doubt.kind;
         loop = facts_of(meanings, outer_context(loop))->loop)
        keep_going(meanings, context, loop, &region);
    return region;
}

Region region_of_other_way(Meanings *meanings, const TermNode *branch)
{
    Region region = region_of(meanings, outer_context(branch));
    const Condition *own = branch_value(meanings, branch).conditions;
    Condition other = condition_negated(meanings->arena, *own);
    region.conditions = condition_new(meanings->arena, other.formula, other.relation,
                                      conditions_join(meanings->arena, own->next, region.conditions));
    return region;
}
