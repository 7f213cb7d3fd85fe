/* tree.c: copy a function's body out of libclang, and tidy it as syntax.h describes. */
#include "source/syntax.h"

/* What the walks of a tree can take without running out of stack. */
enum { DEEPEST_TREE = 100000 };

typedef struct {
    Arena *arena;
    const SourceCode *code;
    const Compiler *compiler;
    SyntaxNode *parent;
    bool is_too_deep;
} Builder;

uint32_t location_offset(CXSourceLocation location)
{
    unsigned offset = 0;
    libclang.getExpansionLocation(location, NULL, NULL, NULL, &offset);
    return offset;
}

const SyntaxNode *unwrapped(const SyntaxNode *node)
{
    while (node->first && (node->kind == CXCursor_ParenExpr ||
                           (node->kind == CXCursor_UnaryOperator && node->operation == CXUnaryOperator_Extension)))
        node = node->first;
    return node;
}

bool is_short_circuit(const SyntaxNode *node)
{
    return node->kind == CXCursor_BinaryOperator && node->first != node->last &&
           (node->operation == CXBinaryOperator_LAnd || node->operation == CXBinaryOperator_LOr);
}

bool declares_cleanup(const SourceCode *code, const SyntaxNode *node)
{
    static const char *const names[] = {"cleanup", "__cleanup__", NULL};
    if (node->kind != CXCursor_DeclStmt)
        return false;
    for (uint32_t id = code_token_from(code, node->start); code->tokens.items[id].start < node->end; id++)
        if (token_is_among(code, id, names) && token_is_attribute(code, id))
            return true;
    return false;
}

const char *callee_name(Arena *arena, const SyntaxNode *call)
{
    const SyntaxNode *callee = call->first ? unwrapped(call->first) : NULL;
    if (!callee || callee->kind != CXCursor_DeclRefExpr ||
        libclang.getCursorReferenced(callee->cursor).kind != CXCursor_FunctionDecl)
        return NULL;
    return take_string(arena, libclang.getCursorSpelling(callee->cursor));
}

static bool evaluate_truth(CXCursor cursor, bool *is_true)
{
    CXEvalResult result = libclang.Cursor_Evaluate(cursor);
    if (!result)
        return false;
    CXEvalResultKind kind = libclang.EvalResult_getKind(result);
    *is_true = kind == CXEval_Int ? libclang.EvalResult_getAsLongLong(result) != 0
                                  : kind != CXEval_Float || libclang.EvalResult_getAsDouble(result) != 0;
    libclang.EvalResult_dispose(result);
    return kind == CXEval_Int || kind == CXEval_Float || kind == CXEval_StrLiteral;
}

bool constant_truth(const SyntaxNode *node, bool *is_true)
{
    *is_true = true;
    return node->is_constant &&
           (unwrapped(node)->kind == CXCursor_StringLiteral || evaluate_truth(node->cursor, is_true));
}

LoopParts loop_parts(const SourceCode *code, const SyntaxNode *loop)
{
    if (loop->kind != CXCursor_ForStmt)
        return loop->kind == CXCursor_DoStmt ? (LoopParts){.condition = loop->last, .body = loop->first}
                                             : (LoopParts){.condition = loop->first, .body = loop->last};
    LoopParts parts = {.body = loop->last};
    SyntaxNode **places[] = {&parts.start, &parts.condition, &parts.step};
    uint32_t token = code_token_from(code, location_offset(libclang.getCursorLocation(loop->cursor))) + 2;
    size_t place = 0;
    for (SyntaxNode *child = loop->first; child != loop->last && place < COUNT_OF(places); child = child->next) {
        for (; code->tokens.items[token].start < child->start; token = code->tokens.items[token].partner + 1)
            place += token_is(code, token, ";") && place + 1 < COUNT_OF(places);
        *places[place] = child;
    }
    return parts;
}

static void adopt(SyntaxNode *parent, SyntaxNode *child)
{
    child->parent = parent;
    child->next = NULL;
    *(parent->first ? &parent->last->next : &parent->first) = child;
    parent->last = child;
}

static void keep_only(SyntaxNode *node, SyntaxNode *child)
{
    node->first = node->last = NULL;
    if (child)
        adopt(node, child);
}

static CXType type_of(const SyntaxNode *node)
{
    return libclang.getCanonicalType(libclang.getCursorType(node->cursor));
}

/* libclang does not say which association is chosen, but its type shows that if no other has the same. */
static void choose_association(SyntaxNode *node)
{
    SyntaxNode *chosen = NULL;
    size_t candidates = 0;
    node->first = node->first->next;
    EACH_CHILD (child, node)
        if (libclang.equalTypes(type_of(child), type_of(node)))
            chosen = child, candidates++;
    node->is_opaque = candidates != 1;
    if (!node->is_opaque)
        keep_only(node, chosen);
}

/* Sizes of arrays come before the initialiser. What comes before the name is the operand of a typeof. */
static void keep_evaluated_parts(SyntaxNode *variable)
{
    CXCursor initialiser = libclang.Cursor_getVarDeclInitializer(variable->cursor);
    bool has_initialiser = !libclang.Cursor_isNull(initialiser);
    SyntaxNode *child = variable->first, *last = variable->last;
    uint32_t name = location_offset(libclang.getCursorLocation(variable->cursor));
    keep_only(variable, NULL);
    for (SyntaxNode *next; child && libclang.Cursor_hasVarDeclGlobalStorage(variable->cursor) != 1; child = next) {
        next = child->next;
        if (child->start > name && ((child == last && has_initialiser) || !child->is_constant))
            adopt(variable, child);
    }
}

static bool has_compound_literal(const SyntaxNode *node)
{
    EACH_CHILD (child, node)
        if (has_compound_literal(child))
            return true;
    return node->kind == CXCursor_CompoundLiteralExpr;
}

static void tidy_unexposed(const Builder *builder, SyntaxNode *node)
{
    static const char *const constants[] = {"__builtin_types_compatible_p", "__builtin_offsetof", NULL};
    uint32_t token = code_token_from(builder->code, node->start);
    SyntaxNode *first = node->first;
    bool is_true, is_own = !first || first->start != node->start;
    if (is_own && token_is_among(builder->code, token, constants)) {
        keep_only(node, NULL);
        node->is_constant = evaluate_truth(node->cursor, &is_true);
    } else if (is_own && first && token_is(builder->code, token, "__builtin_choose_expr") &&
               evaluate_truth(first->cursor, &is_true)) {
        keep_only(node, is_true ? first->next : node->last);
        node->kind = CXCursor_ParenExpr;
    } else if (!is_own && first->next && token_is(builder->code, code_token_from(builder->code, first->end), "?")) {
        node->kind = BINARY_CONDITIONAL;
        first->next = node->last;
        node->is_opaque = has_compound_literal(first); /* its probes need a block, which would end the literal's life */
    } else if (is_own && token_is(builder->code, token, "__builtin_va_arg")) {
        node->is_opaque = true;
    }
}

static bool asks_the_optimiser(const Builder *builder, const SyntaxNode *node)
{
    static const char *const questions[] = {
        "__builtin_constant_p",    "__builtin_object_size", "__builtin_dynamic_object_size",
        "__builtin_classify_type", "__builtin_assume",      NULL};
    node = unwrapped(node);
    return node->kind == CXCursor_CallExpr &&
           token_is_among(builder->code, code_token_from(builder->code, node->start), questions);
}

static void drop_unevaluated(const Builder *builder, SyntaxNode *node)
{
    bool is_true;
    switch (node->kind) {
    case CXCursor_BinaryOperator:
        if (is_short_circuit(node) && constant_truth(node->first, &is_true) &&
            is_true == (node->operation == CXBinaryOperator_LOr))
            keep_only(node, node->first);
        break;
    case CXCursor_CStyleCastExpr:
    case CXCursor_CompoundLiteralExpr:
    case CXCursor_CaseStmt:
        keep_only(node, node->last);
        break;
    case CXCursor_GenericSelectionExpr:
        if (node->first)
            choose_association(node);
        break;
    case CXCursor_VarDecl:
        keep_evaluated_parts(node);
        break;
    case CXCursor_UnexposedExpr:
        tidy_unexposed(builder, node);
        break;
    case CXCursor_CallExpr:
        if (asks_the_optimiser(builder, node))
            keep_only(node, node->first);
        break;
    case CXCursor_ConditionalOperator: /* it may have to be folded to a constant */
        node->is_opaque = node->first && asks_the_optimiser(builder, node->first);
        break;
    default:
        break;
    }
}

static bool is_constant(const Builder *builder, const SyntaxNode *node)
{
    bool is_true;
    switch (node->kind) {
    case CXCursor_IntegerLiteral:
    case CXCursor_FloatingLiteral:
    case CXCursor_CharacterLiteral:
    case CXCursor_StringLiteral:
    case CXCursor_CXXBoolLiteralExpr:
        return true;
    case CXCursor_UnaryExpr: /* sizeof or _Alignof */
        return builder->compiler->has_known_sizes && evaluate_truth(node->cursor, &is_true);
    case CXCursor_DeclRefExpr:
        return libclang.getCursorReferenced(node->cursor).kind == CXCursor_EnumConstantDecl;
    case CXCursor_ParenExpr:
    case CXCursor_UnaryOperator:
    case CXCursor_BinaryOperator:
    case CXCursor_ConditionalOperator:
    case CXCursor_CStyleCastExpr:
    case CXCursor_GenericSelectionExpr:
        EACH_CHILD (child, node)
            if (!child->is_constant)
                return false;
        return node->operation != (node->kind == CXCursor_UnaryOperator ? CXUnaryOperator_Deref : -1);
    default:
        return node->is_constant;
    }
}

static bool is_statement_place(const SyntaxNode *parent, const SyntaxNode *child)
{
    switch (parent->kind) {
    case CXCursor_CompoundStmt:
        return true;
    case CXCursor_IfStmt:
        return child != parent->first;
    case CXCursor_DoStmt:
        return child == parent->first;
    case CXCursor_WhileStmt:
    case CXCursor_ForStmt:
    case CXCursor_SwitchStmt:
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
    case CXCursor_LabelStmt:
        return child == parent->last;
    default:
        return false;
    }
}

static void take_semicolon(const SourceCode *code, SyntaxNode *node)
{
    uint32_t token = code_token_from(code, node->end);
    if (token_is(code, token, ";"))
        node->end = code->tokens.items[token].end;
}

static void finish_statements(const Builder *builder, SyntaxNode *node)
{
    EACH_CHILD (child, node) {
        if (!is_statement_place(node, child) || !libclang.isExpression(child->cursor.kind))
            continue;
        SyntaxNode *expression = arena_copy(builder->arena, child, sizeof *child);
        EACH_CHILD (operand, expression)
            operand->parent = expression;
        child->kind = EXPRESSION_STATEMENT;
        child->is_constant = child->is_opaque = false;
        keep_only(child, expression);
        take_semicolon(builder->code, child);
    }
    if (node->kind != CXCursor_CompoundStmt && node->last && is_statement_place(node, node->last))
        node->end = node->last->end;
    else if (libclang.isStatement(node->kind) && node->kind != CXCursor_CompoundStmt &&
             node->kind != CXCursor_NullStmt && node->kind != CXCursor_DeclStmt)
        take_semicolon(builder->code, node);
}

static bool branches(const SyntaxNode *node)
{
    bool is_true;
    if (node->kind == CXCursor_ConditionalOperator || node->kind == BINARY_CONDITIONAL)
        return node->first && !constant_truth(node->first, &is_true);
    return node->kind == CXCursor_StmtExpr || is_short_circuit(node);
}

/* An implicit conversion, or a statement with attributes, gives way to its one child. */
static SyntaxNode *folded(SyntaxNode *node)
{
    SyntaxNode *child = node->first;
    if (!child || child->next)
        return node;
    if (node->kind == CXCursor_UnexposedStmt) {
        child->start = node->start;
        return child;
    }
    return node->kind == CXCursor_UnexposedExpr && child->start == node->start && child->end == node->end ? child
                                                                                                          : node;
}

static enum CXChildVisitResult add_node(CXCursor cursor, CXCursor parent_cursor, CXClientData data)
{
    (void)parent_cursor;
    Builder *builder = data;
    SyntaxNode *parent = builder->parent;
    if (!libclang.isExpression(cursor.kind) && !libclang.isStatement(cursor.kind) && cursor.kind != CXCursor_VarDecl)
        return CXChildVisit_Continue;
    if ((builder->is_too_deep |= parent->depth > DEEPEST_TREE))
        return CXChildVisit_Break;
    CXSourceRange extent = libclang.getCursorExtent(cursor);
    SyntaxNode *node = ARENA_NEW(builder->arena, SyntaxNode, 1);
    *node = (SyntaxNode){.kind = cursor.kind,
                         .cursor = cursor,
                         .start = location_offset(libclang.getRangeStart(extent)),
                         .end = location_offset(libclang.getRangeEnd(extent)),
                         .depth = parent->depth + 1};
    if (cursor.kind == CXCursor_UnaryOperator)
        node->operation = (int)libclang.getCursorUnaryOperatorKind(cursor);
    else if (cursor.kind == CXCursor_BinaryOperator || cursor.kind == CXCursor_CompoundAssignOperator)
        node->operation = (int)libclang.getCursorBinaryOperatorKind(cursor);
    builder->parent = node;
    if (cursor.kind != CXCursor_UnaryExpr)
        libclang.visitChildren(cursor, add_node, builder);
    builder->parent = parent;

    if (folded(node) != node) {
        adopt(parent, folded(node));
        return CXChildVisit_Continue;
    }
    drop_unevaluated(builder, node);
    finish_statements(builder, node);
    node->is_constant = is_constant(builder, node);
    node->has_branches = branches(node);
    EACH_CHILD (child, node)
        node->has_branches |= child->has_branches;
    node->has_branches &= !node->is_constant && !node->is_opaque;
    adopt(parent, node);
    return CXChildVisit_Continue;
}

static void set_depths(SyntaxNode *node, uint32_t depth)
{
    node->depth = depth;
    EACH_CHILD (child, node)
        set_depths(child, depth + 1);
}

SyntaxNode *build_tree(Arena *arena, const Syntax *syntax, CXCursor body)
{
    SyntaxNode root = {0};
    Builder builder = {arena, syntax->code, syntax->compiler, &root, false};
    add_node(body, body, &builder);
    if (builder.is_too_deep || !root.first)
        return NULL;
    root.first->parent = NULL;
    set_depths(root.first, 1);
    return root.first;
}
