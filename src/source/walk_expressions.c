/* walk_expressions.c: the control flow within an expression.
 *
 * There is no slot between a call and what uses its value, so a call that may not return is taken to leave just before
 * the next test or statement. The steps in between are all of one statement. */
#include "source/walk.h"

#define USUAL 0.5F
#define UNEXPECTED 0.03F

static bool is_binary(const SyntaxNode *node, enum CXBinaryOperatorKind operation)
{
    return node->kind == CXCursor_BinaryOperator && node->operation == (int)operation && node->first != node->last;
}

/* If the node's value is that of an operand, or the opposite, whenever that is 0 or 1: the operand. */
static const SyntaxNode *deciding_operand(Walk *walk, const SyntaxNode *node, bool *is_opposite, float *odds)
{
    bool is_true;
    if (node->kind == CXCursor_UnaryOperator && node->operation == CXUnaryOperator_LNot) {
        *is_opposite = !*is_opposite;
        return node->first;
    }
    if ((is_binary(node, CXBinaryOperator_NE) || is_binary(node, CXBinaryOperator_EQ)) &&
        constant_truth(node->last, &is_true) && !is_true) {
        *is_opposite ^= node->operation == CXBinaryOperator_EQ;
        return node->first;
    }
    if (node->kind == CXCursor_CallExpr &&
        token_is(walk->code, code_token_from(walk->code, node->start), "__builtin_expect") && node->first->next) {
        if (constant_truth(node->last, &is_true))
            *odds = is_true != *is_opposite ? 1 - UNEXPECTED : UNEXPECTED;
        return node->first->next;
    }
    return NULL;
}

static Outcomes add_test(Walk *walk, const SyntaxNode *node, float odds)
{
    walk->next_slot = new_slot(walk, SLOT_BEFORE_EXPRESSION, node);
    walk_expression(walk, node);
    add_step(walk, node->start);
    uint32_t block = leave_function(walk), slot = new_slot(walk, SLOT_IF_TRUE, node);
    uint32_t if_true = add_way(walk, (ControlWay){block, NO_BLOCK, WAY_TRUE, slot, odds});
    uint32_t if_false =
        add_way(walk, (ControlWay){block, NO_BLOCK, WAY_FALSE, new_slot(walk, SLOT_IF_FALSE, node), 1 - odds});
    Outcomes outcomes = {0};
    VEC_PUSH(walk->arena, outcomes.if_true, if_true);
    VEC_PUSH(walk->arena, outcomes.if_false, if_false);
    return outcomes;
}

static Outcomes weigh_condition(Walk *walk, const SyntaxNode *node, float odds);

static Outcomes walk_short_circuit(Walk *walk, const SyntaxNode *node, float odds)
{
    bool is_and = node->operation == CXBinaryOperator_LAnd;
    Outcomes left = weigh_condition(walk, node->first, (odds > USUAL) == is_and ? odds : USUAL);
    resume(walk, is_and ? left.if_true : left.if_false);
    Outcomes right = weigh_condition(walk, node->last, odds);
    join_ways(walk, is_and ? &right.if_false : &right.if_true, is_and ? left.if_false : left.if_true);
    return right;
}

/* Values are seldom equal, other than to zero, and seldom negative. */
static float guess_odds(const SyntaxNode *node)
{
    const float seldom = 0.35F;
    bool is_true;
    if (is_binary(node, CXBinaryOperator_EQ) ||
        (is_binary(node, CXBinaryOperator_LT) && constant_truth(node->last, &is_true) && !is_true))
        return seldom;
    return is_binary(node, CXBinaryOperator_NE) ? 1 - seldom : USUAL;
}

/* `odds` are those that it is true. */
static Outcomes weigh_condition(Walk *walk, const SyntaxNode *node, float odds)
{
    bool is_true, is_opposite = false;
    if (constant_truth(node, &is_true))
        return is_true ? (Outcomes){.if_true = take_ways(walk)} : (Outcomes){.if_false = take_ways(walk)};
    const SyntaxNode *core = unwrapped(node);
    for (const SyntaxNode *operand; (operand = deciding_operand(walk, core, &is_opposite, &odds));)
        core = unwrapped(operand);
    if (!is_short_circuit(core) || core->is_constant)
        return add_test(walk, node, odds == USUAL ? guess_odds(unwrapped(node)) : odds);
    Outcomes outcomes = walk_short_circuit(walk, core, is_opposite ? 1 - odds : odds);
    return is_opposite ? (Outcomes){outcomes.if_false, outcomes.if_true} : outcomes;
}

Outcomes walk_condition(Walk *walk, const SyntaxNode *node)
{
    return weigh_condition(walk, node, USUAL);
}

/* An arm has no slot, since a null pointer constant would cease to be one. Gives whether it may have left. */
static bool walk_arm(Walk *walk, WayList ways, const SyntaxNode *arm, WayList *ends)
{
    resume(walk, ways);
    add_step(walk, arm->start);
    walk_expression(walk, arm);
    bool may_leave = walk->may_leave;
    walk->may_leave = false;
    join_ways(walk, ends, take_ways(walk));
    return may_leave;
}

static void join_arms(Walk *walk, const SyntaxNode *node, WayList ends, bool may_leave)
{
    resume(walk, ends);
    walk->next_slot = NO_SLOT;
    add_step(walk, node->start);
    walk->may_leave = may_leave;
}

static void walk_conditional(Walk *walk, const SyntaxNode *node)
{
    bool is_true, is_binary = node->kind == BINARY_CONDITIONAL;
    if (constant_truth(node->first, &is_true)) {
        if (!is_true || !is_binary)
            walk_expression(walk, is_true ? node->first->next : node->last);
        return;
    }
    Outcomes outcomes = is_binary ? add_test(walk, node->first, USUAL) : walk_condition(walk, node->first);
    WayList ends = is_binary ? outcomes.if_true : (WayList){0};
    bool may_leave = !is_binary && walk_arm(walk, outcomes.if_true, node->first->next, &ends);
    may_leave |= walk_arm(walk, outcomes.if_false, node->last, &ends);
    join_arms(walk, node, ends, may_leave);
}

static bool has_jumps(const SyntaxNode *node)
{
    static const enum CXCursorKind jumps[] = {CXCursor_ReturnStmt, CXCursor_GotoStmt, CXCursor_IndirectGotoStmt,
                                              CXCursor_BreakStmt, CXCursor_ContinueStmt};
    for (size_t i = 0; i < COUNT_OF(jumps); i++)
        if (node->kind == jumps[i])
            return true;
    EACH_CHILD (child, node)
        if (has_jumps(child))
            return true;
    return false;
}

static void allow_leaving(Walk *walk, const SyntaxNode *node)
{
    if (walk->block == NO_BLOCK)
        add_step(walk, node->start);
    walk->may_leave = true;
}

void walk_opaque(Walk *walk, const SyntaxNode *node)
{
    if (has_jumps(node))
        walk->obstacle = "it has a jump in an operand that may not be evaluated";
    EACH_CHILD (child, node)
        if (!runs_through(walk->returns, child))
            allow_leaving(walk, node);
}

/* Whether an operand may leave, other than one that alone branches. It may then run before or after the branches. */
static bool may_leave_out_of_order(Walk *walk, const SyntaxNode *node, size_t branching)
{
    EACH_CHILD (child, node)
        if (branching > child->has_branches && (!runs_through(walk->returns, child) || has_jumps(child)))
            return true;
    return false;
}

static void start_unordered(Walk *walk, const SyntaxNode *node)
{
    bool may_leave = walk->may_leave;
    extend_block(walk, node->start);
    walk->may_leave = false;
    walk->loose = take_ways(walk);
    walk->unordered_depth++;
    if (may_leave)
        allow_leaving(walk, node);
}

static void walk_operands(Walk *walk, const SyntaxNode *node)
{
    size_t branching = 0;
    EACH_CHILD (child, node)
        branching += child->has_branches;
    bool is_ordered = is_binary(node, CXBinaryOperator_Comma) || node->kind == CXCursor_DeclStmt;
    bool may_leave = !is_ordered && may_leave_out_of_order(walk, node, branching);
    bool is_unordered = !is_ordered && branching > 1;
    if (is_unordered)
        start_unordered(walk, node);
    EACH_CHILD (child, node) {
        if (may_leave && child->has_branches)
            allow_leaving(walk, node);
        walk_expression(walk, child);
    }
    if (may_leave)
        allow_leaving(walk, node);
    if (is_unordered && walk->block != NO_BLOCK)
        walk->control.blocks.items[walk->block].is_unordered = true;
    walk->unordered_depth -= is_unordered;
}

static void walk_call(Walk *walk, const SyntaxNode *node)
{
    Returning returning = call_returning(walk->returns, node);
    walk_operands(walk, node);
    if (returning == RETURNS_AT_ONCE)
        return;
    extend_block(walk, node->start);
    walk->may_leave |= returning == RETURNS_PERHAPS;
    if (returning == RETURNS_NEVER)
        walk->control.blocks.items[leave_function(walk)].ends_badly = true;
    if (returning == RETURNS_AGAIN) {
        uint32_t way = add_way(walk, (ControlWay){leave_function(walk), NO_BLOCK, WAY_REENTRY, NO_SLOT, 1});
        VEC_PUSH(walk->arena, walk->loose, way);
    }
}

void walk_expression(Walk *walk, const SyntaxNode *node)
{
    if (node->is_constant)
        return;
    if (node->is_opaque) {
        walk_opaque(walk, node);
    } else if (is_short_circuit(node)) {
        Outcomes outcomes = walk_condition(walk, node);
        resume(walk, outcomes.if_true);
        add_step(walk, node->start); /* so that the two outcomes pass through different blocks */
        join_arms(walk, node, outcomes.if_false, false);
    } else if ((node->kind == CXCursor_ConditionalOperator || node->kind == BINARY_CONDITIONAL) && node->first) {
        walk_conditional(walk, node);
    } else if (node->kind == CXCursor_StmtExpr && node->first) {
        walk_statement(walk, node->first);
    } else if (node->kind == CXCursor_CallExpr) {
        walk_call(walk, node);
    } else {
        walk_operands(walk, node);
    }
}
