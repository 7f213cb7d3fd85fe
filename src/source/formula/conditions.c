/* conditions.c: each comparison in a condition is a branch of its own, so a context stands for a plain conjunction. */
#include "source/formula/rewriter.h"

static bool is_comparison(const SyntaxNode *node)
{
    return node->kind == CXCursor_BinaryOperator && node->operation >= CXBinaryOperator_LT &&
           node->operation <= CXBinaryOperator_NE;
}

static bool is_negation(const SyntaxNode *node)
{
    return is_operator(node, CXCursor_UnaryOperator, CXUnaryOperator_LNot);
}

/* As a branch's site asks it. */
typedef struct {
    const char *left, *right;
    bool is_equality, is_inverted, tests_for_null, is_of_addresses;
} Question;

/* A signed operand becomes unsigned if the other is. */
static const char *compared_term(Rewriter *rewriter, const SyntaxNode *operand, NodeKind kind, const char *term)
{
    enum { PROMOTED_BITS = 16 };
    const SyntaxNode *other = operand->next ? operand->next : operand->parent->first;
    if (class_of(operand) == TYPE_INTEGER && !wrapping_bits(operand) && wrapping_bits(other) > PROMOTED_BITS)
        return ranged_term(rewriter, operand, term, AMPLE_BITS);
    return class_of(operand) == TYPE_REAL ? new_term(rewriter, operand, kind, term, NULL) : term;
}

/* An integer is below a real number just if it is below that rounded up. */
static Question question_of(Rewriter *rewriter, const SyntaxNode *node)
{
    const SyntaxNode *a = is_comparison(node) ? node->first : node, *b = is_comparison(node) ? node->last : node;
    int operation = is_comparison(node) ? node->operation : CXBinaryOperator_NE;
    Question question = {DATA,
                         DATA,
                         operation >= CXBinaryOperator_EQ,
                         operation == CXBinaryOperator_LE || operation == CXBinaryOperator_GE ||
                             operation == CXBinaryOperator_NE,
                         class_of(a) == TYPE_POINTER && (a == b || b->is_constant),
                         a != b && is_address(a) && is_address(b)};
    bool has_integer = class_of(a) == TYPE_INTEGER || class_of(b) == TYPE_INTEGER;
    bool has_real = class_of(a) == TYPE_REAL || class_of(b) == TYPE_REAL;
    if (question.tests_for_null || !(has_integer || question.is_of_addresses) || (has_real && question.is_equality)) {
        visit_expression(rewriter, node);
    } else if (a == b) {
        question.left = term_of(rewriter, node);
        question.right = number_term(rewriter, 0);
    } else {
        bool swaps = operation == CXBinaryOperator_GT || operation == CXBinaryOperator_LE;
        operand_terms(rewriter, node, swaps ? &question.right : &question.left,
                      swaps ? &question.left : &question.right);
        question.left = compared_term(rewriter, swaps ? b : a, TERM_FLOOR, question.left);
        question.right = compared_term(rewriter, swaps ? a : b, TERM_CEILING, question.right);
    }
    if (is_data(question.left) || is_data(question.right))
        question.left = question.right = DATA;
    return question;
}

bool visit_condition(Rewriter *rewriter, const SyntaxNode *node, uint32_t flags)
{
    node = unwrapped(node);
    const char *callee = node->kind == CXCursor_CallExpr ? callee_name(rewriter->arena, node) : NULL;
    bool is_lost = false;
    if (node->is_constant || rewriter->is_lost) {
        visit_expression(rewriter, node);
        return false;
    }
    if (is_short_circuit(node) || is_negation(node)) {
        EACH_CHILD (child, node)
            visit_condition(rewriter, child, flags);
    } else if (is_operator(node, CXCursor_BinaryOperator, CXBinaryOperator_Comma)) {
        visit_expression(rewriter, node->first);
        visit_condition(rewriter, node->last, flags);
    } else if (callee && strcmp(callee, "__builtin_expect") == 0 && node->first->next &&
               class_of(node->first->next) == TYPE_INTEGER) {
        visit_condition(rewriter, node->first->next, flags);
    } else {
        Question question = question_of(rewriter, node);
        if (question.tests_for_null && flags & BRANCH_IS_CHECK)
            watch_pointer(rewriter, is_comparison(node) ? node->first : node);
        flags = (flags & ~(question.tests_for_null ? 0U : BRANCH_IS_CHECK)) |
                (question.is_of_addresses ? BRANCH_OF_ADDRESSES : 0) | (question.is_equality ? BRANCH_EQUALS : 0);
        const char *yes = new_node(rewriter, node, CONTEXT_BRANCH, flags | !question.is_inverted, HERE, question.left,
                                   question.right);
        const char *no =
            new_node(rewriter, node, CONTEXT_BRANCH, flags | question.is_inverted, HERE, question.left, question.right);
        VEC_LAST(rewriter->sites).number--;
        is_lost = is_data(question.left) && rewriter->loop_depth && !(flags & BRANCH_IS_CHECK);
        enclose(rewriter, node, "((", TEXT(") ? (" HERE " = %s, 1) : (" HERE " = %s, 0))", yes, no));
    }
    return is_lost;
}

const char *join_branches(Rewriter *rewriter, const SyntaxNode *node, const char *before)
{
    const char *text = "";
    ChangedIntegers changes = changed_integers(rewriter, node, node->start);
    VEC_EACH (change, changes)
        text = TEXT("%s__inlay_joined = %s; %s = __inlay_joined; ", text,
                    new_node(rewriter, node, TERM_GUARDED, 0, HERE, change->term, before), change->term);
    return TEXT("%s" HERE " = %s;", text, before);
}

static bool is_literal_object(__attribute__((unused)) Rewriter *rewriter, const SyntaxNode *node)
{
    return node->kind == CXCursor_CompoundLiteralExpr;
}

static bool may_fault(Rewriter *rewriter, const SyntaxNode *node)
{
    return flops_of(node) || node->kind == CXCursor_ArraySubscriptExpr || has_effects(rewriter, node) ||
           is_operator(node, CXCursor_UnaryOperator, CXUnaryOperator_Deref) ||
           (node->kind == CXCursor_MemberRefExpr && class_of(node->first) == TYPE_POINTER);
}

static const char *selected(Rewriter *rewriter, const SyntaxNode *node, const char *test, const char *yes,
                            const char *no)
{
    enum { LONGEST_TERM = 20000 };
    bool is_lost = is_data(test) || is_data(yes) || is_data(no) || strlen(yes) + strlen(no) > LONGEST_TERM;
    return is_lost ? DATA : new_node(rewriter, node, TERM_SELECTION, 0, test, yes, no);
}

/* A term that covers both outcomes, even one that this run never has. */
static const char *choose(Rewriter *rewriter, const SyntaxNode *condition, const char *yes, const char *no)
{
    const SyntaxNode *node = unwrapped(condition);
    if (is_negation(node))
        return choose(rewriter, node->first, no, yes);
    if (is_short_circuit(node) && node->operation == CXBinaryOperator_LAnd)
        return choose(rewriter, node->first, choose(rewriter, node->last, yes, no), no);
    if (is_short_circuit(node))
        return choose(rewriter, node->first, yes, choose(rewriter, node->last, yes, no));
    Question question = question_of(rewriter, node);
    if (question.is_of_addresses)
        return DATA;
    const char *holds = question.is_inverted ? no : yes, *fails = question.is_inverted ? yes : no;
    const char *is_below = new_term(rewriter, node, TERM_DIFFERENCE, question.right, question.left);
    if (!question.is_equality)
        return selected(rewriter, node, is_below, holds, fails);
    const char *is_above = new_term(rewriter, node, TERM_DIFFERENCE, question.left, question.right);
    return selected(rewriter, node, is_below, fails, selected(rewriter, node, is_above, fails, holds));
}

const char *visit_choice(Rewriter *rewriter, const SyntaxNode *node, bool wants_term)
{
    bool has_arms = node->kind == CXCursor_ConditionalOperator;
    const char *one = number_term(rewriter, 1), *zero = number_term(rewriter, 0);
    bool chooses_pointer = has_arms && wants_term && is_address(node);
    wants_term &= class_of(node) == TYPE_INTEGER;
    if (wants_term && !any_node(rewriter, node, may_fault))
        return has_arms
                   ? choose(rewriter, node->first, term_of(rewriter, node->first->next), term_of(rewriter, node->last))
                   : choose(rewriter, node, one, zero);
    bool is_skipped_sometimes = has_arms ? matters(rewriter, node->first->next) || matters(rewriter, node->last)
                                         : is_short_circuit(node) && matters(rewriter, node->last);
    if (rewriter->is_lost || (!wants_term && !is_skipped_sometimes && !chooses_pointer)) {
        visit_children(rewriter, node);
        return DATA;
    }
    const char *before = new_temporary(rewriter), *result = new_temporary(rewriter), *guard = "";
    visit_condition(rewriter, has_arms ? node->first : node, 0);
    for (const SyntaxNode *arm = node->first->next; has_arms && arm; arm = arm->next)
        if (wants_term)
            follow(rewriter, arm, TEXT("%s = %s;", result, term_of(rewriter, arm)));
        else
            visit_expression(rewriter, arm);
    if (wants_term)
        guard = TEXT("%s = %s;", result,
                     new_node(rewriter, node, TERM_GUARDED, 0, HERE,
                              has_arms ? result : TEXT("(__inlay_v ? %s : %s)", one, zero), before));
    /* A compound literal would not outlive a statement expression. The branches then go on without joining. */
    if (class_of(node) == TYPE_INTEGER || !any_node(rewriter, node, is_literal_object)) {
        follow(rewriter, node, TEXT("%s%s", guard, join_branches(rewriter, node, before)));
        enclose(rewriter, node, TEXT("(%s = " HERE ",", before), ")");
    }
    return wants_term ? result : DATA;
}

bool is_choice(const SyntaxNode *node)
{
    return node->kind == CXCursor_ConditionalOperator || is_short_circuit(node) || is_comparison(node) ||
           is_negation(node);
}
