/* expressions.c: terms are made on demand. Only a condition, a size, an argument, a result or a store asks for one, and
 * that marks the variables which must then keep their shadows up to date. */
#include "source/formula/rewriter.h"

#include <inttypes.h>
#include <math.h>

static bool is_data(const char *term)
{
    return !term || strcmp(term, DATA) == 0;
}

static bool is_literal(const char *term)
{
    return !term || *term == '-' || (*term >= '0' && *term <= '9');
}

void enclose(Rewriter *rewriter, const SyntaxNode *node, const char *before, const char *after)
{
    wrap_node(&rewriter->edits, node, before, after);
    ((SyntaxNode *)node)->depth--;
}

/* The plus sign makes a bit-field a plain integer. */
void follow(Rewriter *rewriter, const SyntaxNode *node, const char *statements)
{
    TypeClass class = class_of(node);
    if (class == TYPE_VOID)
        enclose(rewriter, node, "__extension__({", TEXT("; %s (void)0; })", statements));
    else
        enclose(rewriter, node,
                TEXT("__extension__({ __auto_type __inlay_v = %s(",
                     class == TYPE_INTEGER || class == TYPE_SMALL ? "+" : ""),
                TEXT("); %s __inlay_v; })", statements));
}

const char *new_temporary(Rewriter *rewriter)
{
    return TEXT("__inlay_t%u", rewriter->temporaries++);
}

const char *new_site(Rewriter *rewriter, const SyntaxNode *node, NodeKind kind, uint32_t value)
{
    uint32_t index = (uint32_t)rewriter->sites.count;
    VEC_PUSH(rewriter->arena, rewriter->sites, (TermSite){kind, node->start, index, value, rewriter->function->name});
    return TEXT("__inlay_sites + %u", index);
}

static const char *call_at_site(Rewriter *rewriter, const char *function, const char *site, const char *a,
                                const char *b, const char *c)
{
    return TEXT("__inlay_%s(%s, %s, %s, %s, %d)", function, site, a, b ? b : DATA, c ? c : DATA,
                !is_literal(c)   ? 3
                : !is_literal(b) ? 2
                                 : 1);
}

const char *new_node(Rewriter *rewriter, const SyntaxNode *node, NodeKind kind, uint32_t value, const char *a,
                     const char *b, const char *c)
{
    return call_at_site(rewriter, kind < EVENT_REPEAT && kind != TERM_CARRIED ? "term" : "node",
                        new_site(rewriter, node, kind, value), a, b, c);
}

const char *new_term(Rewriter *rewriter, const SyntaxNode *node, NodeKind kind, const char *a, const char *b)
{
    return is_data(a) || (b && is_data(b)) ? DATA : new_node(rewriter, node, kind, 0, a, b, NULL);
}

const char *count_event(Rewriter *rewriter, const SyntaxNode *node, NodeKind kind, uint32_t value)
{
    return TEXT("%s->count++", call_at_site(rewriter, "at", new_site(rewriter, node, kind, value), HERE, NULL, NULL));
}

const char *number_term(Rewriter *rewriter, int64_t number)
{
    return number > INT64_MAX / 4 || number < INT64_MIN / 4 ? DATA : TEXT("%" PRId64 "L", 2 * number + 1);
}

const char *origin_term(Rewriter *rewriter, const char *source)
{
    enum { ORIGINS = 251 }; /* more would cost the formulas' coefficients their precision */
    return number_term(rewriter, (int64_t)(name_hash(source) % ORIGINS + 1) * ADDRESS_SPACING);
}

static bool constant_value(const SyntaxNode *node, double *value)
{
    CXEvalResult result = node->is_constant ? libclang.Cursor_Evaluate(node->cursor) : NULL;
    if (!result)
        return false;
    CXEvalResultKind kind = libclang.EvalResult_getKind(result);
    *value = kind == CXEval_Int     ? (double)libclang.EvalResult_getAsLongLong(result)
             : kind == CXEval_Float ? libclang.EvalResult_getAsDouble(result)
                                    : NAN;
    libclang.EvalResult_dispose(result);
    return fabs(*value) < 0x1p53;
}

static const char *constant_term(Rewriter *rewriter, const SyntaxNode *node)
{
    enum { DENOMINATOR = 1000 };
    double value;
    if (!constant_value(node, &value))
        return DATA;
    if (value == round(value))
        return number_term(rewriter, (int64_t)value);
    return fabs(value * DENOMINATOR - round(value * DENOMINATOR)) > 1e-9
               ? DATA
               : new_term(rewriter, node, TERM_RATIO, number_term(rewriter, llround(value * DENOMINATOR)),
                          number_term(rewriter, DENOMINATOR));
}

const char *saved_term(Rewriter *rewriter, const SyntaxNode *node, const char *term)
{
    if (is_literal(term) || node->is_constant)
        return term;
    const char *temporary = new_temporary(rewriter);
    follow(rewriter, node, TEXT("%s = %s;", temporary, term));
    return temporary;
}

const char *integer_term_of(Rewriter *rewriter, const SyntaxNode *node)
{
    const char *term = term_of(rewriter, node);
    return class_of(node) == TYPE_REAL ? new_term(rewriter, node, TERM_FLOOR, term, NULL) : term;
}

/* What one operand does could change what the other's term reads. */
static void operand_terms(Rewriter *rewriter, const SyntaxNode *node, const char **left, const char **right)
{
    *left = term_of(rewriter, node->first);
    *right = term_of(rewriter, node->last);
    if (!is_data(*left) && !is_data(*right) &&
        (has_effects(rewriter, node->first) || has_effects(rewriter, node->last))) {
        *left = saved_term(rewriter, node->first, *left);
        *right = saved_term(rewriter, node->last, *right);
    }
}

/* Keeping the low bits is a remainder, and clearing them is the rest. */
static const char *masked(Rewriter *rewriter, const SyntaxNode *node, const char *term)
{
    double value;
    int64_t mask = constant_value(node->last, &value) ? (int64_t)value : 2, low_bits = mask < 0 ? ~mask : mask;
    if (low_bits & (low_bits + 1))
        return DATA;
    const char *remainder = new_term(rewriter, node, TERM_REMAINDER, term, number_term(rewriter, low_bits + 1));
    return mask < 0 ? new_term(rewriter, node, TERM_DIFFERENCE, term, remainder) : remainder;
}

static const char *operate(Rewriter *rewriter, const SyntaxNode *node, int operation, const char *a, const char *b)
{
    switch (operation) {
    case CXBinaryOperator_Add:
    case CXBinaryOperator_AddAssign:
        return new_term(rewriter, node, TERM_SUM, a, b);
    case CXBinaryOperator_Sub:
    case CXBinaryOperator_SubAssign:
        return new_term(rewriter, node, TERM_DIFFERENCE, a, b);
    case CXBinaryOperator_Mul:
    case CXBinaryOperator_MulAssign:
        return new_term(rewriter, node, TERM_PRODUCT, a, b);
    case CXBinaryOperator_Div:
    case CXBinaryOperator_DivAssign:
        return new_term(rewriter, node, class_of(node) == TYPE_REAL ? TERM_RATIO : TERM_QUOTIENT, a, b);
    case CXBinaryOperator_Rem:
    case CXBinaryOperator_RemAssign:
        return new_term(rewriter, node, TERM_REMAINDER, a, b);
    case CXBinaryOperator_Shl:
    case CXBinaryOperator_ShlAssign:
    case CXBinaryOperator_Shr:
    case CXBinaryOperator_ShrAssign: {
        double shift;
        bool is_left = operation == CXBinaryOperator_Shl || operation == CXBinaryOperator_ShlAssign;
        const char *factor = constant_value(node->last, &shift) && shift >= 0 && shift < 60
                                 ? number_term(rewriter, (int64_t)1 << (int)shift)
                                 : new_term(rewriter, node, TERM_POWER, number_term(rewriter, 2), b);
        return new_term(rewriter, node, is_left ? TERM_PRODUCT : TERM_QUOTIENT, a, factor);
    }
    case CXBinaryOperator_And:
    case CXBinaryOperator_AndAssign:
        return masked(rewriter, node, a);
    default:
        return DATA;
    }
}

static bool is_comparison(const SyntaxNode *node)
{
    return node->kind == CXCursor_BinaryOperator && node->operation >= CXBinaryOperator_LT &&
           node->operation <= CXBinaryOperator_NE;
}

static bool is_short_circuit(const SyntaxNode *node)
{
    return node->kind == CXCursor_BinaryOperator &&
           (node->operation == CXBinaryOperator_LAnd || node->operation == CXBinaryOperator_LOr);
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

static const char *rounded_bound(Rewriter *rewriter, const SyntaxNode *operand, NodeKind kind, const char *term)
{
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
        question.left = rounded_bound(rewriter, swaps ? b : a, TERM_FLOOR, question.left);
        question.right = rounded_bound(rewriter, swaps ? a : b, TERM_CEILING, question.right);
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
        EACH_CHILD(child, node)
        visit_condition(rewriter, child, flags);
    } else if (is_operator(node, CXCursor_BinaryOperator, CXBinaryOperator_Comma)) {
        visit_expression(rewriter, node->first);
        visit_condition(rewriter, node->last, flags);
    } else if (callee && strcmp(callee, "__builtin_expect") == 0 && node->first->next &&
               class_of(node->first->next) == TYPE_INTEGER) {
        visit_condition(rewriter, node->first->next, flags);
    } else {
        Question question = question_of(rewriter, node);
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

static void visit_children(Rewriter *rewriter, const SyntaxNode *node)
{
    EACH_CHILD(child, node)
    visit_expression(rewriter, child);
}

/* For ?: and for an expression whose value is its truth. */
static const char *visit_choice(Rewriter *rewriter, const SyntaxNode *node, bool wants_term)
{
    bool has_arms = node->kind == CXCursor_ConditionalOperator;
    const char *one = number_term(rewriter, 1), *zero = number_term(rewriter, 0);
    wants_term &= class_of(node) == TYPE_INTEGER;
    if (wants_term && !any_node(rewriter, node, may_fault))
        return has_arms
                   ? choose(rewriter, node->first, term_of(rewriter, node->first->next), term_of(rewriter, node->last))
                   : choose(rewriter, node, one, zero);
    bool is_skipped_sometimes = has_arms ? matters(rewriter, node->first->next) || matters(rewriter, node->last)
                                         : is_short_circuit(node) && matters(rewriter, node->last);
    if (rewriter->is_lost || (!wants_term && !is_skipped_sometimes)) {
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

static void need(Rewriter *rewriter, LocalVariable *variable)
{
    rewriter->needs_more |= !variable->is_needed;
    variable->is_needed = true;
}

static const char *loaded_term(Rewriter *rewriter, const SyntaxNode *node)
{
    LocalVariable *variable = shadowed_variable(rewriter, node);
    uint32_t field;
    if (variable) {
        need(rewriter, variable);
        return shadow_name(rewriter, variable);
    }
    if (!is_tracked_in_memory(rewriter, node, &field))
        return DATA;
    const char *source = source_of(rewriter, node);
    return TEXT("__inlay_load(&(%s), (long)(%s), %uU)", source, source, field);
}

/* The old term is read before the integer changes. */
static const char *visit_change(Rewriter *rewriter, const SyntaxNode *node, bool wants_term)
{
    const SyntaxNode *target = target_of(node);
    LocalVariable *variable = shadowed_variable(rewriter, target);
    uint32_t field = 0;
    if (variable && wants_term)
        need(rewriter, variable);
    if (variable ? !variable->is_needed : !is_tracked_in_memory(rewriter, target, &field)) {
        visit_children(rewriter, node);
        return DATA;
    }
    const char *shadow = variable ? shadow_name(rewriter, variable) : NULL, *source = source_of(rewriter, target);
    bool is_step = node->kind == CXCursor_UnaryOperator, is_plain = node->kind == CXCursor_BinaryOperator;
    bool rises = node->operation == CXUnaryOperator_PostInc || node->operation == CXUnaryOperator_PreInc;
    visit_expression(rewriter, node->first);
    const char *term = is_step    ? number_term(rewriter, 1)
                       : is_plain ? integer_term_of(rewriter, node->last)
                                  : term_of(rewriter, node->last);
    term = is_step ? term : saved_term(rewriter, node->last, term);
    const char *old = is_plain ? DATA : new_temporary(rewriter), *new = new_temporary(rewriter);
    is_plain |= rewriter->is_lost;
    if (rewriter->is_lost)
        term = DATA;
    if (!is_plain)
        term = !is_step && class_of(node->last) != TYPE_INTEGER ? DATA
                                                                : operate(rewriter, node,
                                                                          !is_step ? node->operation
                                                                          : rises  ? CXBinaryOperator_Add
                                                                                   : CXBinaryOperator_Sub,
                                                                          old, term);
    follow(rewriter, node,
           variable
               ? TEXT("%s = %s = %s;", shadow, new, term)
               : TEXT("__inlay_store(" HERE ", &(%s), (long)(%s), %uU, %s = %s);", source, source, field, new, term));
    if (!is_plain)
        enclose(rewriter, node, TEXT("(%s = %s,", old, loaded_term(rewriter, target)), ")");
    return is_step && node->operation <= CXUnaryOperator_PostDec ? old : new;
}

static const char *visit_unary(Rewriter *rewriter, const SyntaxNode *node)
{
    if (node->operation == CXUnaryOperator_Minus)
        return new_term(rewriter, node, TERM_DIFFERENCE, number_term(rewriter, 0), term_of(rewriter, node->first));
    if (node->operation == CXUnaryOperator_Plus || node->operation == CXUnaryOperator_Extension)
        return term_of(rewriter, node->first);
    const SyntaxNode *element = unwrapped(node->first);
    if (node->operation == CXUnaryOperator_AddrOf && element->kind == CXCursor_ArraySubscriptExpr) {
        const char *start, *index;
        operand_terms(rewriter, element, &start, &index);
        return new_term(rewriter, node, TERM_SUM, start, index);
    }
    visit_children(rewriter, node);
    return loaded_term(rewriter, node);
}

static bool is_call_of_log(Rewriter *rewriter, const SyntaxNode *node)
{
    node = unwrapped(node);
    const char *name = node->kind == CXCursor_CallExpr ? callee_name(rewriter->arena, node) : NULL;
    return name && strcmp(name, "log") == 0 && node->first->next;
}

static const char *logarithm(Rewriter *rewriter, const SyntaxNode *call)
{
    const SyntaxNode *argument = unwrapped(call)->last;
    return new_term(rewriter, call, TERM_LOG2, saved_term(rewriter, argument, term_of(rewriter, argument)), NULL);
}

static const char *visit_binary(Rewriter *rewriter, const SyntaxNode *node)
{
    const char *left, *right;
    if (node->operation == CXBinaryOperator_Comma) {
        visit_expression(rewriter, node->first);
        return term_of(rewriter, node->last);
    }
    if (node->operation == CXBinaryOperator_Div && is_call_of_log(rewriter, node->first) &&
        is_call_of_log(rewriter, node->last))
        return new_term(rewriter, node, TERM_RATIO, logarithm(rewriter, node->first), logarithm(rewriter, node->last));
    operand_terms(rewriter, node, &left, &right);
    return operate(rewriter, node, node->operation, left, right);
}

typedef struct {
    Arena *arena;
    Words names; /* NULL for one that is not a plain value */
} Fields;

static enum CXVisitorResult add_field(CXCursor field, CXClientData data)
{
    Fields *fields = data;
    const char *name = take_string(fields->arena, libclang.getCursorSpelling(field));
    bool is_single = class_of_type(libclang.getCursorType(field)) != TYPE_OTHER && !libclang.Cursor_isBitField(field);
    VEC_PUSH(fields->arena, fields->names, is_single && *name ? name : NULL);
    return CXVisit_Continue;
}

/* Of a member of the variable that the list initialises; or 0, and then the member is known by name only. */
static const char *member_address(Rewriter *rewriter, const SyntaxNode *list, const Fields *fields, const char *name)
{
    CXCursor variable = list->parent->cursor;
    VEC_EACH (field, fields->names)
        if (*field && strcmp(*field, name) == 0 && list->parent->kind == CXCursor_VarDecl &&
            libclang.Cursor_getStorageClass(variable) != CX_SC_Register)
            return TEXT("&%s.%s", take_string(rewriter->arena, libclang.getCursorSpelling(variable)), name);
    return "0";
}

/* Past a member that may take several initialisers, only designators are followed. */
static void visit_initialisers(Rewriter *rewriter, const SyntaxNode *list)
{
    const SourceCode *code = rewriter->syntax->code;
    Fields fields = {.arena = rewriter->arena};
    CXType type = libclang.getCanonicalType(libclang.getCursorType(list->cursor));
    if (type.kind == CXType_Record)
        libclang.Type_visitFields(type, add_field, &fields);
    size_t next = 0;
    EACH_CHILD(child, list)
    {
        uint32_t token = code_token_from(code, child->start);
        bool is_designated = child->kind == CXCursor_UnexposedExpr && child->last &&
                             (token_is(code, token, ".") || token_is(code, token, "["));
        const SyntaxNode *value = is_designated ? child->last : child;
        const char *name = next < fields.names.count ? fields.names.items[next] : NULL;
        if (is_designated)
            name = token_is(code, token, ".") && token_is(code, token + 2, "=")
                       ? TEXT("%.*s", (int)token_text(code, token + 1).size, token_text(code, token + 1).data)
                       : NULL;
        next = is_designated || (!name && value->kind != CXCursor_InitListExpr) ? fields.names.count : next + 1;
        if (name && class_of(value) == TYPE_INTEGER && value->kind != CXCursor_InitListExpr)
            follow(rewriter, value,
                   TEXT("__inlay_store(" HERE ", %s, (long)__inlay_v, %uU, %s);",
                        member_address(rewriter, list, &fields, name), name_hash(name), term_of(rewriter, value)));
        else
            visit_expression(rewriter, value);
    }
}

static const char *visit_node(Rewriter *rewriter, const SyntaxNode *node, bool wants_term)
{
    if (target_of(node))
        return visit_change(rewriter, node, wants_term);
    if (node->kind == CXCursor_CallExpr)
        return visit_call(rewriter, node, wants_term);
    if (node->kind == CXCursor_ConditionalOperator || is_short_circuit(node) || is_comparison(node) ||
        is_negation(node))
        return visit_choice(rewriter, node, wants_term);
    if (node->kind == CXCursor_StmtExpr)
        visit_statement(rewriter, node->first);
    else if (node->kind == CXCursor_InitListExpr)
        visit_initialisers(rewriter, node);
    else if (wants_term && node->first && node->kind == CXCursor_ParenExpr)
        return term_of(rewriter, node->first);
    else if (wants_term && node->first && node->kind == CXCursor_CStyleCastExpr && !is_address(node) &&
             !is_address(node->first))
        return class_of(node) == TYPE_INTEGER ? integer_term_of(rewriter, node->first) : term_of(rewriter, node->first);
    else if (wants_term && node->first && node->kind == CXCursor_UnaryOperator)
        return visit_unary(rewriter, node);
    else if (wants_term && node->first && node->kind == CXCursor_BinaryOperator)
        return visit_binary(rewriter, node);
    else
        visit_children(rewriter, node);
    return wants_term ? loaded_term(rewriter, node) : DATA;
}

static bool passes_flops_up(const SyntaxNode *node)
{
    return node->kind == CXCursor_ParenExpr || node->kind == CXCursor_CStyleCastExpr ||
           is_operator(node, CXCursor_UnaryOperator, CXUnaryOperator_Minus);
}

static uint32_t flops_within(const SyntaxNode *node)
{
    uint32_t flops = flops_of(node);
    bool goes_on = flops || passes_flops_up(node);
    for (const SyntaxNode *child = node->first; child && goes_on; child = child->next)
        flops += flops_within(child);
    return flops;
}

/* A tree of floating-point operators is counted once, at its top. */
static const char *visit(Rewriter *rewriter, const SyntaxNode *node, bool wants_term)
{
    TypeClass class = class_of(node);
    wants_term &=
        is_address(node) || class == TYPE_INTEGER || class == TYPE_REAL || (class == TYPE_SMALL && node->is_constant);
    wants_term &= !rewriter->is_lost;
    if (node->is_constant || node->is_opaque)
        return wants_term ? constant_term(rewriter, node) : DATA;
    const char *term = visit_node(rewriter, node, wants_term);
    const SyntaxNode *user = node->parent;
    while (passes_flops_up(user))
        user = user->parent;
    if (flops_of(node) && !flops_of(user))
        enclose(rewriter, node, TEXT("(%s,", count_event(rewriter, node, EVENT_FLOPS, flops_within(node))), ")");
    return wants_term && is_data(term) && is_address(node) ? origin_term(rewriter, source_of(rewriter, node)) : term;
}

void visit_expression(Rewriter *rewriter, const SyntaxNode *node)
{
    visit(rewriter, node, false);
}

const char *term_of(Rewriter *rewriter, const SyntaxNode *node)
{
    return visit(rewriter, node, true);
}

void visit_declaration(Rewriter *rewriter, const SyntaxNode *declaration)
{
    LocalVariable *found = local_variable(rewriter, declaration->cursor),
                  variable = found ? *found : (LocalVariable){0};
    const SyntaxNode *value = declaration->last;
    bool has_value = found && value && value->kind != CXCursor_InitListExpr;
    bool is_inferred = libclang.getCursorType(declaration->cursor).kind == CXType_Auto;
    if (has_value && class_of(declaration) == TYPE_INTEGER && variable.has_address && !is_inferred)
        follow(rewriter, value,
               TEXT("__inlay_store(" HERE ", &%s, (long)__inlay_v, 0, %s);",
                    take_string(rewriter->arena, libclang.getCursorSpelling(declaration->cursor)),
                    integer_term_of(rewriter, value)));
    else if (has_value && variable.is_needed && !(value->is_constant && class_of(declaration) == TYPE_POINTER))
        follow(rewriter, value, TEXT("%s = %s;", shadow_name(rewriter, &variable), integer_term_of(rewriter, value)));
    else
        visit_children(rewriter, declaration);
}
