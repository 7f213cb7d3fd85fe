/* expressions.c: terms are made on demand. Only a condition, a size, an argument, a result or a store asks for one, and
 * that marks the variables which must then keep their shadows up to date. */
#include "source/formula/rewriter.h"

#include <math.h>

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
    return class_of(node) == TYPE_REAL
               ? ranged_term(rewriter, node, new_term(rewriter, node, TERM_FLOOR, term, NULL), AMPLE_BITS)
               : term;
}

/* C rounds towards zero, and terms round down. */
static const char *divided(Rewriter *rewriter, const SyntaxNode *node, NodeKind kind, const char *a, const char *b)
{
    return new_term(rewriter, node, kind, ranged_term(rewriter, node, a, AMPLE_BITS),
                    ranged_term(rewriter, node, b, AMPLE_BITS));
}

/* What one operand does could change what the other's term reads. */
void operand_terms(Rewriter *rewriter, const SyntaxNode *node, const char **left, const char **right)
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
        return class_of(node) == TYPE_REAL ? new_term(rewriter, node, TERM_RATIO, a, b)
                                           : divided(rewriter, node, TERM_QUOTIENT, a, b);
    case CXBinaryOperator_Rem:
    case CXBinaryOperator_RemAssign:
        return divided(rewriter, node, TERM_REMAINDER, a, b);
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

void visit_children(Rewriter *rewriter, const SyntaxNode *node)
{
    EACH_CHILD (child, node)
        visit_expression(rewriter, child);
}

static void need(Rewriter *rewriter, LocalVariable *variable)
{
    rewriter->needs_more |= !variable->is_needed;
    variable->is_needed = true;
}

void watch_pointer(Rewriter *rewriter, const SyntaxNode *node)
{
    LocalVariable *variable = shadowed_variable(rewriter, unwrapped(node));
    if (variable)
        need(rewriter, variable);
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

static enum CXChildVisitResult find_array_type(CXCursor cursor, __attribute__((unused)) CXCursor parent,
                                               CXClientData type)
{
    CXType own = libclang.getCanonicalType(libclang.getCursorType(cursor));
    if (libclang.isExpression(cursor.kind) && own.kind == CXType_VariableArray)
        *(CXType *)type = own;
    return CXChildVisit_Continue;
}

/* Of the latest local variable with this name. */
static const char *term_by_name(Rewriter *rewriter, const char *name, uint32_t offset)
{
    LocalVariable *found = NULL;
    VEC_EACH (variable, rewriter->variables)
        if (variable->offset < offset && (!found || variable->offset > found->offset) &&
            strcmp(take_string(rewriter->arena, libclang.getCursorSpelling(variable->declaration)), name) == 0)
            found = variable;
    if (!found || !has_shadow(found, found->declaration))
        return DATA;
    need(rewriter, found);
    return shadow_name(rewriter, found);
}

/* libclang gives the lengths of a variable-length array only as text, so each must be a number or a variable. */
static const char *size_of_array(Rewriter *rewriter, const SyntaxNode *node)
{
    CXType type = {0};
    libclang.visitChildren(node->cursor, find_array_type, &type);
    const char *source = source_of(rewriter, node), *term = NULL, *element = source;
    const char *at = type.kind ? take_string(rewriter->arena, libclang.getTypeSpelling(type)) : source;
    if (strstr(source, "++") || strstr(source, "--"))
        return DATA;
    while ((at = strchr(at, '['))) {
        const char *length = TEXT("%.*s", (int)strcspn(at + 1, "]"), at + 1);
        at++;
        if (!length[strspn(length, "0123456789")])
            continue;
        const char *factor = term_by_name(rewriter, length, node->start);
        term = term ? new_term(rewriter, node, TERM_PRODUCT, term, factor) : factor;
        element = TEXT("%s / (%s ? %s : 1)", element, length, length);
    }
    return new_term(rewriter, node, TERM_PRODUCT, term, TEXT("(2 * (long)(%s) + 1)", element));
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
    EACH_CHILD (child, list) {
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
    if (is_choice(node))
        return visit_choice(rewriter, node, wants_term);
    if (node->kind == CXCursor_UnaryExpr && wants_term)
        return size_of_array(rewriter, node);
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

/* Within sums and products of one type, it makes no difference when a value wraps around. */
static bool shows_wrapping(const SyntaxNode *node)
{
    const SyntaxNode *user = node->parent;
    bool passes_on = user->kind == CXCursor_ParenExpr ||
                     is_operator(user, CXCursor_BinaryOperator, CXBinaryOperator_Add) ||
                     is_operator(user, CXCursor_BinaryOperator, CXBinaryOperator_Sub) ||
                     is_operator(user, CXCursor_BinaryOperator, CXBinaryOperator_Mul);
    return wrapping_bits(node) && !(passes_on && wrapping_bits(user) == wrapping_bits(node));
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
    if (wants_term && shows_wrapping(node))
        term = ranged_term(rewriter, node, term, wrapping_bits(node));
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
