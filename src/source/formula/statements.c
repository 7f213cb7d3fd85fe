/* statements.c: how the context moves.
 *
 * A branch leads into a context of its own, which ends where the arms join. If an arm jumps away, they do not join: the
 * code that follows stays in the other arm's context, and so under its condition, to the end of the pass or the call.
 */
#include "source/formula/rewriter.h"

enum { BREAKS = 1, CONTINUES = 2, LEAVES_ALL = 4 };

static bool is_loop(const SyntaxNode *node)
{
    return node->kind == CXCursor_ForStmt || node->kind == CXCursor_WhileStmt || node->kind == CXCursor_DoStmt;
}

static bool tests_pointers(const SyntaxNode *condition)
{
    const SyntaxNode *node = unwrapped(condition);
    if (is_short_circuit(node))
        return tests_pointers(node->first) && tests_pointers(node->last);
    if (is_operator(node, CXCursor_UnaryOperator, CXUnaryOperator_LNot) ||
        (node->kind == CXCursor_BinaryOperator && node->last->is_constant))
        return tests_pointers(node->first);
    return class_of(node) == TYPE_POINTER;
}

/* The ways in which control can leave the node other than at its end. */
static unsigned escapes_of(const SyntaxNode *node, bool ignores_checks)
{
    if (node->kind == CXCursor_BreakStmt || node->kind == CXCursor_ContinueStmt)
        return node->kind == CXCursor_BreakStmt ? BREAKS : CONTINUES;
    if (node->kind == CXCursor_ReturnStmt || node->kind == CXCursor_GotoStmt || node->kind == CXCursor_IndirectGotoStmt)
        return LEAVES_ALL;
    if (ignores_checks && node->kind == CXCursor_IfStmt && tests_pointers(node->first) &&
        node->first->next == node->last)
        return 0;
    unsigned escapes = 0;
    EACH_CHILD (child, node)
        escapes |= escapes_of(child, ignores_checks);
    return is_loop(node)                       ? escapes & LEAVES_ALL
           : node->kind == CXCursor_SwitchStmt ? escapes & ~(unsigned)BREAKS
                                               : escapes;
}

static bool ends_program(Rewriter *rewriter, const SyntaxNode *node)
{
    while (node->last && (node->kind == CXCursor_CompoundStmt || node->kind == EXPRESSION_STATEMENT))
        node = node->last;
    const char *name = node->kind == CXCursor_CallExpr ? callee_name(rewriter->arena, node) : NULL;
    return name && (key_find(&rewriter->syntax->noreturn_names, name, strlen(name)) != NO_KEY ||
                    strcmp(name, "MPI_Abort") == 0);
}

static void enclose_statement(Rewriter *rewriter, const SyntaxNode *node, const char *before, const char *after)
{
    wrap_statement(&rewriter->edits, node, before, after);
    ((SyntaxNode *)node)->depth--;
}

static const char *become_unknown(Rewriter *rewriter, const SyntaxNode *node, UnknownCause cause, const char *outer)
{
    return TEXT(HERE " = %s;", new_node(rewriter, node, CONTEXT_UNKNOWN, cause, outer, NULL, NULL));
}

static void join_after(Rewriter *rewriter, const SyntaxNode *node)
{
    const char *before = new_temporary(rewriter);
    if (!escapes_of(node, false) && !rewriter->is_lost)
        enclose_statement(rewriter, node, TEXT("%s = " HERE ";", before), join_branches(rewriter, node, before));
}

/* An arm that ends the program is for failures, and the test is no condition on what follows. */
static void visit_if(Rewriter *rewriter, const SyntaxNode *node)
{
    const SyntaxNode *yes = node->first->next, *no = yes->next;
    const SyntaxNode *last = ends_program(rewriter, yes) ? yes : no && ends_program(rewriter, no) ? no : NULL;
    bool was_lost = rewriter->is_lost;
    bool is_followed = !was_lost && !last && !node->first->is_constant &&
                       (matters(rewriter, yes) || matters(rewriter, no) ||
                        (node->first->has_branches && matters(rewriter, node->first)));
    bool may_leave = rewriter->loop_depth ? escapes_of(node, false) & ~(unsigned)CONTINUES : rewriter->recurses;
    if (is_followed)
        rewriter->is_lost =
            visit_condition(rewriter, node->first, BRANCH_IS_CHECK | (may_leave ? BRANCH_MAY_LEAVE : 0));
    else
        visit_expression(rewriter, node->first);
    for (const SyntaxNode *arm = yes; arm; arm = arm->next)
        visit_statement(rewriter, arm);
    rewriter->is_lost = was_lost;
    if (last && !was_lost && matters(rewriter, last))
        enclose_statement(rewriter, last, become_unknown(rewriter, node, UNKNOWN_ENDING, HERE), "");
    if (is_followed)
        join_after(rewriter, node);
}

static void visit_switch(Rewriter *rewriter, const SyntaxNode *node)
{
    const char *term = term_of(rewriter, node->first);
    if (!node->first->is_constant && !rewriter->is_lost)
        follow(rewriter, node->first,
               TEXT(HERE " = %s;", new_node(rewriter, node, CONTEXT_SWITCH, 0, HERE, term, NULL)));
    visit_statement(rewriter, node->last);
    join_after(rewriter, node);
}

/* An expression for the start of each pass. The first makes a symbol for each integer that changes. The others note
 * what has become of it, and go back to the symbol. The second also makes the `rest`, if there is one. */
static const char *start_pass(Rewriter *rewriter, const SyntaxNode *node, const char *loop, ChangedIntegers changes,
                              const char *rest)
{
    const char *first = TEXT("%s = %s", loop, new_node(rewriter, node, CONTEXT_LOOP, 0, HERE, NULL, NULL));
    const char *later = new_node(rewriter, node, EVENT_REPEAT, 0, HERE, loop, NULL), *each = TEXT(HERE " = %s", loop);
    VEC_EACH (change, changes) {
        const char *symbol = new_temporary(rewriter);
        first = TEXT("%s, %s = %s", first, symbol, new_node(rewriter, node, TERM_CARRIED, 0, loop, change->term, NULL));
        later = TEXT("%s, __inlay_step(%s, %s)", later, symbol, change->term);
        each = TEXT("%s, %s = %s", each, change->term, symbol);
    }
    if (rest)
        later = TEXT("%s, __extension__(%s)", later, rest);
    return TEXT("(%s ? (void)(%s) : (void)(%s), %s)", loop, later, first, each);
}

static ChangedIntegers carried_integers(Rewriter *rewriter, const SyntaxNode *node, LoopParts parts)
{
    SyntaxNode rest = *node;
    rest.first = parts.start ? parts.start->next : node->first;
    return changed_integers(rewriter, &rest, parts.body->start);
}

static bool keeps_from_hurrying(Rewriter *rewriter, const SyntaxNode *node)
{
    const SyntaxNode *target = target_of(node);
    uint32_t field;
    return is_jump(rewriter, node) || is_loop(node) || (target && is_tracked_in_memory(rewriter, target, &field));
}

/* If the sites from `first_site` on only make terms and count, all passes of the loop are alike. This is then a
 * statement that makes the remaining ones as the plain loop would, which the compiler can vectorise; else it is NULL.
 */
static const char *hurry(Rewriter *rewriter, LoopParts parts, size_t first_site, const char *context)
{
    const SyntaxNode *pieces[] = {parts.condition, parts.step, parts.body};
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        if (pieces[i] && (!can_be_copied(rewriter, pieces[i]) || any_node(rewriter, pieces[i], keeps_from_hurrying)))
            return NULL;
    if (has_effects(rewriter, parts.condition) || matters(rewriter, parts.condition))
        return NULL;
    const char *counting = "";
    for (size_t i = first_site; i < rewriter->sites.count; i++) {
        NodeKind kind = rewriter->sites.items[i].kind;
        if (kind == EVENT_ITERATION || kind == EVENT_FLOPS)
            counting =
                TEXT("%s __inlay_at(__inlay_sites + %zu, %s, 0, 0, 1)->count += __inlay_passes;", counting, i, context);
        else if (kind >= CONTEXT_ROOT)
            return NULL;
    }
    return TEXT("{ unsigned long __inlay_passes = 0; for (; %s; %s) { __inlay_passes++; %s }%s }",
                source_of(rewriter, parts.condition), parts.step ? source_of(rewriter, parts.step) : "",
                source_of(rewriter, parts.body), counting);
}

static void visit_loop(Rewriter *rewriter, const SyntaxNode *node)
{
    LoopParts parts = loop_parts(rewriter->syntax->code, node);
    bool is_true = true, has_test = parts.condition && !constant_truth(parts.condition, &is_true);
    if (parts.start)
        visit_statement(rewriter, parts.start);
    if (!has_test && !is_true) { /* as in do { } while (0) */
        visit_statement(rewriter, parts.body);
        if (escapes_of(parts.body, false))
            join_after(rewriter, node);
        return;
    }
    bool was_lost = rewriter->is_lost, tests_first = has_test && node->kind != CXCursor_DoStmt;
    rewriter->loop_depth++;
    if (has_test)
        rewriter->is_lost |= visit_condition(rewriter, parts.condition, BRANCH_MAY_LEAVE) && tests_first;
    size_t first_site = rewriter->sites.count;
    if (parts.step)
        visit_expression(rewriter, parts.step);
    visit_statement(rewriter, parts.body);
    rewriter->loop_depth--;
    const char *counting = count_event(rewriter, node, EVENT_ITERATION, 0);
    if ((rewriter->is_lost = was_lost)) {
        enclose(rewriter, parts.body, TEXT("{ %s;", counting), "}");
        return;
    }

    const char *before = new_temporary(rewriter), *loop = new_temporary(rewriter), *after = "";
    ChangedIntegers changes = carried_integers(rewriter, node, parts);
    const char *inner = new_temporary(rewriter), *rest = tests_first ? hurry(rewriter, parts, first_site, inner) : NULL;
    const char *pass = start_pass(rewriter, node, loop, changes, rest);
    if (tests_first)
        enclose(rewriter, parts.condition, TEXT("(%s,", pass), ")");
    enclose(rewriter, parts.body, TEXT("{ %s; %s;", tests_first ? TEXT("%s = " HERE, inner) : pass, counting), "}");
    VEC_EACH (change, changes)
        if (change->declared_at < node->start)
            after = TEXT("%s__inlay_joined = %s; %s = __inlay_joined; ", after,
                         new_node(rewriter, node, TERM_FINAL, 0, HERE, change->term, loop), change->term);
    after = TEXT("%s%s", after,
                 escapes_of(node, true) ? become_unknown(rewriter, node, UNKNOWN_EXIT, before)
                                        : TEXT(HERE " = %s;", before));
    enclose_statement(rewriter, node, TEXT("%s = " HERE "; %s = 0;", before, loop), after);
}

static void visit_return(Rewriter *rewriter, const SyntaxNode *node)
{
    const SyntaxNode *value = node->first;
    bool is_integer = class_of_type(libclang.getCursorResultType(rewriter->function->cursor)) == TYPE_INTEGER;
    if (value && is_integer)
        follow(rewriter, value,
               TEXT(PASSAGE ".result = %s; " PASSAGE ".returner = %uU;",
                    new_node(rewriter, node, TERM_GUARDED, 0, HERE, integer_term_of(rewriter, value), ENTRY),
                    name_hash(rewriter->function->name)));
    else if (value)
        visit_expression(rewriter, value);
}

/* After a jump, nothing is known of how control came there or of what changed on the way. */
static void visit_goto(Rewriter *rewriter, const SyntaxNode *node)
{
    const char *text = become_unknown(rewriter, node, UNKNOWN_JUMP, ENTRY);
    VEC_EACH (variable, rewriter->variables)
        if (variable->is_needed)
            text = TEXT("%s %s = 0;", text, shadow_name(rewriter, variable));
    if (node->first)
        visit_expression(rewriter, node->first);
    enclose_statement(rewriter, node, text, "");
}

void visit_statement(Rewriter *rewriter, const SyntaxNode *node)
{
    if (!node || node->kind == CXCursor_GCCAsmStmt)
        return;
    if (node->kind == CXCursor_IfStmt) {
        visit_if(rewriter, node);
    } else if (node->kind == CXCursor_SwitchStmt) {
        visit_switch(rewriter, node);
    } else if (is_loop(node)) {
        visit_loop(rewriter, node);
    } else if (node->kind == CXCursor_ReturnStmt) {
        visit_return(rewriter, node);
    } else if (node->kind == CXCursor_GotoStmt || node->kind == CXCursor_IndirectGotoStmt) {
        visit_goto(rewriter, node);
    } else if (node->kind == CXCursor_VarDecl) {
        visit_declaration(rewriter, node);
    } else if (node->kind != EXPRESSION_STATEMENT && libclang.isExpression(node->cursor.kind)) {
        visit_expression(rewriter, node);
    } else {
        EACH_CHILD (child, node)
            visit_statement(rewriter, child);
    }
}
