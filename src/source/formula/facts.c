/* facts.c: which integers carry terms, and which code can be left alone. */
#include "source/formula/rewriter.h"

#include <xxhash.h>

TypeClass class_of_type(CXType type)
{
    type = libclang.getCanonicalType(type);
    switch (type.kind) {
    case CXType_Void:
        return TYPE_VOID;
    case CXType_Pointer:
        return TYPE_POINTER;
    case CXType_Bool:
    case CXType_Char_U:
    case CXType_UChar:
    case CXType_Char_S:
    case CXType_SChar:
        return TYPE_SMALL;
    case CXType_UShort:
    case CXType_UInt:
    case CXType_ULong:
    case CXType_ULongLong:
    case CXType_Short:
    case CXType_Int:
    case CXType_Long:
    case CXType_LongLong:
    case CXType_Enum:
        return TYPE_INTEGER;
    case CXType_Float:
    case CXType_Double:
    case CXType_LongDouble:
    case CXType_Float128:
        return TYPE_REAL;
    case CXType_Complex:
        return TYPE_COMPLEX;
    default:
        return TYPE_OTHER;
    }
}

TypeClass class_of(const SyntaxNode *node)
{
    return class_of_type(libclang.getCursorType(node->cursor));
}

unsigned wrapping_bits(const SyntaxNode *node)
{
    CXType type = libclang.getCanonicalType(libclang.getCursorType(node->cursor));
    bool is_signed = type.kind == CXType_Short;
    if (!is_signed && (type.kind < CXType_UShort || type.kind > CXType_ULongLong))
        return 0;
    return 8 * (unsigned)libclang.Type_getSizeOf(type) - is_signed;
}

bool is_address(const SyntaxNode *node)
{
    enum CXTypeKind kind = libclang.getCanonicalType(libclang.getCursorType(node->cursor)).kind;
    return !node->is_constant && (kind == CXType_Pointer || kind == CXType_ConstantArray ||
                                  kind == CXType_IncompleteArray || kind == CXType_VariableArray);
}

bool any_node(Rewriter *rewriter, const SyntaxNode *node, NodeTest *test)
{
    if (!node || node->is_constant)
        return false;
    EACH_CHILD (child, node)
        if (any_node(rewriter, child, test))
            return true;
    return test(rewriter, node);
}

bool is_operator(const SyntaxNode *node, enum CXCursorKind kind, int operation)
{
    return node->kind == kind && node->operation == operation;
}

const SyntaxNode *target_of(const SyntaxNode *node)
{
    bool steps = node->kind == CXCursor_UnaryOperator && node->operation >= CXUnaryOperator_PostInc &&
                 node->operation <= CXUnaryOperator_PreDec;
    bool assigns = node->kind == CXCursor_CompoundAssignOperator ||
                   is_operator(node, CXCursor_BinaryOperator, CXBinaryOperator_Assign);
    return (steps || assigns) && node->first ? unwrapped(node->first) : NULL;
}

static bool is_volatile(CXCursor cursor)
{
    return libclang.isVolatileQualifiedType(libclang.getCanonicalType(libclang.getCursorType(cursor)));
}

static bool is_effect(__attribute__((unused)) Rewriter *rewriter, const SyntaxNode *node)
{
    return target_of(node) || node->is_opaque || node->kind == CXCursor_CallExpr || node->kind == CXCursor_StmtExpr ||
           node->kind == CXCursor_CompoundLiteralExpr || node->kind == CXCursor_UnexposedExpr ||
           is_volatile(node->cursor);
}

bool has_effects(Rewriter *rewriter, const SyntaxNode *node)
{
    return any_node(rewriter, node, is_effect);
}

const char *source_of(Rewriter *rewriter, const SyntaxNode *node)
{
    const SourceCode *code = rewriter->syntax->code;
    Buffer text = {.arena = rewriter->arena};
    for (uint32_t id = code_token_from(code, node->start); code->tokens.items[id].start < node->end; id++) {
        if (text.size && code->tokens.items[id - 1].end != code->tokens.items[id].start)
            put_u8(&text, ' ');
        put_bytes(&text, token_text(code, id).data, token_text(code, id).size);
    }
    put_u8(&text, 0);
    return (const char *)text.data;
}

static bool is_label(__attribute__((unused)) Rewriter *rewriter, const SyntaxNode *node)
{
    return node->kind == CXCursor_LabelStmt || node->kind == CXCursor_CaseStmt || node->kind == CXCursor_DefaultStmt;
}

bool can_be_copied(Rewriter *rewriter, const SyntaxNode *node)
{
    static const char *const words[] = {"static", "asm", "__asm", "__asm__", "inlay_param", NULL};
    const SourceCode *code = rewriter->syntax->code;
    for (uint32_t id = code_token_from(code, node->start); code->tokens.items[id].start < node->end; id++)
        if (token_is_among(code, id, words))
            return false;
    return !any_node(rewriter, node, is_label);
}

/* A complex operation counts as the real ones of its textbook form. */
uint32_t flops_of(const SyntaxNode *node)
{
    if (!node->first || node->is_constant ||
        (node->kind != CXCursor_BinaryOperator && node->kind != CXCursor_CompoundAssignOperator))
        return node->kind == CXCursor_UnaryOperator && target_of(node) && class_of(node) == TYPE_REAL;
    int operation = node->operation;
    bool multiplies = operation == CXBinaryOperator_Mul || operation == CXBinaryOperator_MulAssign;
    bool divides = operation == CXBinaryOperator_Div || operation == CXBinaryOperator_DivAssign;
    bool adds = operation == CXBinaryOperator_Add || operation == CXBinaryOperator_AddAssign ||
                operation == CXBinaryOperator_Sub || operation == CXBinaryOperator_SubAssign;
    TypeClass left = class_of(node->first), right = class_of(node->last);
    unsigned complexes = (left == TYPE_COMPLEX ? 1U : 0U) + (right == TYPE_COMPLEX);
    if (!(multiplies || divides || adds) || (left < TYPE_REAL && right < TYPE_REAL))
        return 0;
    if (!complexes || adds)
        return complexes == 2 ? 2 : 1;
    return divides && right == TYPE_COMPLEX ? 11 : complexes == 2 ? 6 : 2;
}

static uint32_t offset_of(CXCursor declaration)
{
    return location_offset(libclang.getCursorLocation(declaration));
}

LocalVariable *local_variable(Rewriter *rewriter, CXCursor declaration)
{
    if (declaration.kind != CXCursor_ParmDecl &&
        (declaration.kind != CXCursor_VarDecl || libclang.Cursor_hasVarDeclGlobalStorage(declaration) == 1))
        return NULL;
    uint32_t offset = offset_of(declaration);
    VEC_EACH (variable, rewriter->variables)
        if (variable->offset == offset)
            return variable;
    VEC_PUSH(rewriter->arena, rewriter->variables, (LocalVariable){.offset = offset, .declaration = declaration});
    return &VEC_LAST(rewriter->variables);
}

bool has_shadow(const LocalVariable *variable, CXCursor declaration)
{
    TypeClass class = class_of_type(libclang.getCursorType(declaration));
    return variable && !variable->has_address && !variable->is_in_assembly &&
           (class == TYPE_INTEGER || class == TYPE_POINTER);
}

LocalVariable *shadowed_variable(Rewriter *rewriter, const SyntaxNode *node)
{
    if (node->kind != CXCursor_DeclRefExpr)
        return NULL;
    CXCursor declaration = libclang.getCursorReferenced(node->cursor);
    LocalVariable *variable = local_variable(rewriter, declaration);
    return has_shadow(variable, declaration) ? variable : NULL;
}

const char *shadow_name(Rewriter *rewriter, const LocalVariable *variable)
{
    return TEXT("__inlay_s%u", variable->offset);
}

uint32_t name_hash(const char *name)
{
    return XXH32(name, strlen(name), 0) | 2;
}

/* Follows members, constant subscripts and at most one pointer. Gives the variable at the start, or NULL. */
static const SyntaxNode *root_of(const SyntaxNode *node)
{
    for (bool is_indirect = false; node->kind != CXCursor_DeclRefExpr; node = unwrapped(node->first)) {
        bool is_step = node->kind == CXCursor_MemberRefExpr ||
                       is_operator(node, CXCursor_UnaryOperator, CXUnaryOperator_Deref) ||
                       (node->kind == CXCursor_ArraySubscriptExpr && node->last->is_constant);
        if (!is_step || !node->first || is_indirect)
            return NULL;
        is_indirect = class_of(node->first) == TYPE_POINTER;
    }
    return node;
}

static bool is_addressable(const SyntaxNode *node)
{
    while (node->kind == CXCursor_MemberRefExpr && node->first && class_of(node->first) != TYPE_POINTER)
        node = unwrapped(node->first);
    if (node->kind == CXCursor_DeclRefExpr)
        return libclang.Cursor_getStorageClass(libclang.getCursorReferenced(node->cursor)) != CX_SC_Register;
    return node->kind == CXCursor_MemberRefExpr || node->kind == CXCursor_ArraySubscriptExpr ||
           is_operator(node, CXCursor_UnaryOperator, CXUnaryOperator_Deref);
}

/* The elements of an array are taken for data, except where a constant names one. */
bool is_tracked_in_memory(Rewriter *rewriter, const SyntaxNode *node, uint32_t *field)
{
    if (class_of(node) != TYPE_INTEGER || !is_addressable(node) || has_effects(rewriter, node))
        return false;
    CXCursor declaration = libclang.getCursorReferenced(node->cursor);
    *field = 0;
    if (node->kind == CXCursor_MemberRefExpr) {
        *field = name_hash(take_string(rewriter->arena, libclang.getCursorSpelling(declaration)));
        return !libclang.Cursor_isBitField(declaration);
    }
    if (node->kind != CXCursor_DeclRefExpr) {
        enum CXTypeKind whole = libclang.getCanonicalType(libclang.getCursorType(node->first->cursor)).kind;
        return root_of(node) && whole != CXType_Vector && whole != CXType_ExtVector;
    }
    const LocalVariable *variable = local_variable(rewriter, declaration);
    *field = !variable;
    return variable ? variable->has_address : declaration.kind == CXCursor_VarDecl;
}

static bool is_changed_in(const SyntaxNode *node, uint32_t declared_at)
{
    const SyntaxNode *target = target_of(node);
    if (target && target->kind == CXCursor_DeclRefExpr &&
        offset_of(libclang.getCursorReferenced(target->cursor)) == declared_at)
        return true;
    EACH_CHILD (child, node)
        if (is_changed_in(child, declared_at))
            return true;
    return false;
}

static void add_changes(Rewriter *rewriter, const SyntaxNode *whole, const SyntaxNode *node, uint32_t offset,
                        ChangedIntegers *changes)
{
    EACH_CHILD (child, node)
        add_changes(rewriter, whole, child, offset, changes);
    const SyntaxNode *target = target_of(node), *root = target ? root_of(target) : NULL;
    if (!root)
        return;
    ChangedInteger change = {NULL, offset_of(libclang.getCursorReferenced(root->cursor))};
    const LocalVariable *variable = shadowed_variable(rewriter, target);
    uint32_t field;
    if (variable && variable->is_needed)
        change.term = shadow_name(rewriter, variable);
    else if (is_tracked_in_memory(rewriter, target, &field) &&
             (root == target || !is_changed_in(whole, change.declared_at)))
        change.term = TEXT("*__inlay_shadow(&(%s), &__inlay_spare)", source_of(rewriter, target));
    VEC_EACH (earlier, *changes)
        change.term = change.term && strcmp(earlier->term, change.term) != 0 ? change.term : NULL;
    if (change.term && change.declared_at < offset)
        VEC_PUSH(rewriter->arena, *changes, change);
}

ChangedIntegers changed_integers(Rewriter *rewriter, const SyntaxNode *node, uint32_t offset)
{
    ChangedIntegers changes = {0};
    add_changes(rewriter, node, node, offset, &changes);
    return changes;
}

static bool is_consequence(Rewriter *rewriter, const SyntaxNode *node)
{
    if (node->kind == CXCursor_CallExpr)
        return call_matters(rewriter, node);
    const SyntaxNode *target = target_of(node);
    const LocalVariable *variable = target ? shadowed_variable(rewriter, target) : NULL;
    uint32_t field;
    return node->kind == CXCursor_ForStmt || node->kind == CXCursor_WhileStmt || node->kind == CXCursor_DoStmt ||
           node->kind == CXCursor_GotoStmt || node->kind == CXCursor_IndirectGotoStmt || flops_of(node) ||
           (node->kind == CXCursor_InitListExpr &&
            libclang.getCanonicalType(libclang.getCursorType(node->cursor)).kind == CXType_Record) ||
           (variable ? variable->is_needed : target && is_tracked_in_memory(rewriter, target, &field));
}

bool has_consequences(Rewriter *rewriter, const SyntaxNode *node)
{
    return any_node(rewriter, node, is_consequence);
}

bool is_jump(__attribute__((unused)) Rewriter *rewriter, const SyntaxNode *node)
{
    return node->kind == CXCursor_BreakStmt || node->kind == CXCursor_ContinueStmt || node->kind == CXCursor_ReturnStmt;
}

bool matters(Rewriter *rewriter, const SyntaxNode *node)
{
    return any_node(rewriter, node, is_jump) || has_consequences(rewriter, node);
}
