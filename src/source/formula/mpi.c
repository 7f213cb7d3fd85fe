/* mpi.c: calls of MPI are known by name. A send is an event, and a data type or a persistent request keeps the term of
 * its size under its handle. */
#include "source/formula/rewriter.h"
#include "tools/common/mpi_calls.h"

#define MPI_PREFIX "MPI_"

const char *mpi_name(const char *name)
{
    name = name && *name == 'P' ? name + 1 : name;
    return name && has_prefix(name, MPI_PREFIX) ? name + strlen(MPI_PREFIX) : NULL;
}

typedef struct {
    const MpiSend *send;
    const MpiConstructor *type;
    bool is_persistent, receives, starts, places;
} MpiCall;

static MpiCall classify_mpi_call(Rewriter *rewriter, const char *whole_name)
{
    if (!mpi_name(whole_name))
        return (MpiCall){0};
    char *name = TEXT("%s", mpi_name(whole_name));
    cut_ending(name, "_c");
    bool is_persistent = cut_ending(name, "_init");
    return (MpiCall){find_mpi_send(name),
                     find_mpi_constructor(name),
                     is_persistent,
                     .receives = is_persistent && (strcmp(name, "Recv") == 0 || strcmp(name, "Precv") == 0),
                     .starts = strcmp(name, "Start") == 0 || strcmp(name, "Startall") == 0,
                     .places = strcmp(name, "Comm_rank") == 0 || strcmp(name, "Comm_size") == 0};
}

bool bears_on_traffic(Rewriter *rewriter, const char *name)
{
    MpiCall mpi = classify_mpi_call(rewriter, name);
    return mpi.send || mpi.type || mpi.starts;
}

bool mpi_call_matters(Rewriter *rewriter, const char *name)
{
    MpiCall mpi = classify_mpi_call(rewriter, name);
    return bears_on_traffic(rewriter, name) || mpi.receives || mpi.places;
}

/* Declares __inlay_size. In-place collectives name no type, with a count of 0. */
static const char *measure_type(Rewriter *rewriter, const char *count, const char *type)
{
    return TEXT("int __inlay_size = 0; if (%s > 0) MPI_Type_size((MPI_Datatype)%s, &__inlay_size);", count, type);
}

static const char *times_type(Rewriter *rewriter, const SyntaxNode *call, const char *term, const char *type)
{
    return new_term(rewriter, call, TERM_PRODUCT, term, TEXT("__inlay_type_size(%s, __inlay_size)", type));
}

static unsigned last_argument(const SyntaxNode *call)
{
    unsigned number = 0;
    while (argument_of(call, number + 1))
        number++;
    return number <= PASSED_ARGUMENTS ? number : 0;
}

static const char *note_request(Rewriter *rewriter, const char *place, const char *size, const char *bytes,
                                const char *destination)
{
    return TEXT("__inlay_requested((long)*(MPI_Request *)%s, %s, %s, %s);", place, size, bytes, destination);
}

static void visit_send(Rewriter *rewriter, const SyntaxNode *call, const MpiSend *send, bool is_persistent)
{
    unsigned request = is_persistent ? last_argument(call) : 0;
    unsigned numbers = ARGUMENT(send->count) | ARGUMENT(send->partitions) | ARGUMENT(send->destination);
    Captured got =
        capture(rewriter, call, numbers, numbers | ARGUMENT(send->type) | ARGUMENT(send->buffer) | ARGUMENT(request));
    const char *count = send->count ? got.values[send->count] : "0", *type = got.values[send->type];
    const char *items = got.terms[send->count], *destination = got.terms[send->destination];
    if (send->partitions) {
        count = TEXT("%s * %s", got.values[send->partitions], count);
        items = new_term(rewriter, call, TERM_PRODUCT, got.terms[send->partitions], items);
    }
    const char *bytes = send->count         ? times_type(rewriter, call, items, type)
                        : send->uneven.type ? DATA
                                            : number_term(rewriter, 0);
    if (send->buffer) /* MPI_IN_PLACE is -1 or 1, and makes the call ignore that count */
        bytes =
            TEXT("(%s == -1 || %s == 1 ? %s : %s)", got.values[send->buffer], got.values[send->buffer], DATA, bytes);
    const char *measure = measure_type(rewriter, count, type), *size = TEXT("%s * __inlay_size", count);
    const char *sends = TEXT("%s >= 0", got.values[send->destination]);
    follow(
        rewriter, call,
        is_persistent
            ? TEXT("if (!__inlay_v) { %s %s }", measure,
                   note_request(rewriter, got.values[request], TEXT("%s ? %s : -1", sends, size), bytes, destination))
            : TEXT("if (%s) { __InlayNode *__inlay_event; %s __inlay_event = (__InlayNode *)%s; "
                   "__inlay_event->count++; __inlay_event->bytes += %s; }",
                   sends, measure, new_node(rewriter, call, EVENT_MESSAGE, 0, HERE, bytes, destination), size));
}

/* It may get the handle of a send that was freed. */
static void visit_persistent_receive(Rewriter *rewriter, const SyntaxNode *call)
{
    unsigned request = last_argument(call);
    Captured got = capture(rewriter, call, 0, ARGUMENT(request));
    follow(rewriter, call, TEXT("if (!__inlay_v) %s", note_request(rewriter, got.values[request], "-1", DATA, DATA)));
}

/* Nothing tells which requests a longer list would hold. For Start, the length is that of no argument. */
static void visit_start(Rewriter *rewriter, const SyntaxNode *call)
{
    unsigned list = last_argument(call), length = list > 1;
    Captured got = capture(rewriter, call, 0, ARGUMENT(length) | ARGUMENT(list));
    follow(rewriter, call,
           TEXT("{ long __inlay_i; for (__inlay_i = 0; __inlay_i < %s; __inlay_i++) "
                "__inlay_started(%s, " HERE ", (long)((MPI_Request *)%s)[__inlay_i]); }",
                got.values[length],
                new_site(rewriter, call, EVENT_MESSAGE, length && !argument_of(call, 1)->is_constant),
                got.values[list]));
}

static bool may_change(Rewriter *rewriter, const SyntaxNode *node, const LocalVariable *array)
{
    if (node->kind == CXCursor_DeclRefExpr && node->parent->kind == CXCursor_CallExpr &&
        classify_mpi_call(rewriter, callee_name(rewriter->arena, node->parent)).type)
        return false;
    if (node->kind == CXCursor_DeclRefExpr)
        return local_variable(rewriter, libclang.getCursorReferenced(node->cursor)) == array;
    EACH_CHILD (child, node)
        if (may_change(rewriter, child, array))
            return true;
    return false;
}

static bool is_list_of_constants(const SyntaxNode *node)
{
    if (!node || node->kind != CXCursor_InitListExpr)
        return false;
    EACH_CHILD (child, node)
        if (!child->is_constant)
            return false;
    return true;
}

static bool starts_constant(Rewriter *rewriter, const SyntaxNode *node, const LocalVariable *array)
{
    if (node->kind == CXCursor_VarDecl && local_variable(rewriter, node->cursor) == array)
        return is_list_of_constants(node->last);
    EACH_CHILD (child, node)
        if (starts_constant(rewriter, child, array))
            return true;
    return false;
}

/* Whether the array has the same numbers in every run. */
static bool is_fixed_array(Rewriter *rewriter, const SyntaxNode *node)
{
    if (node->kind == CXCursor_CompoundLiteralExpr)
        return is_list_of_constants(node->last);
    if (node->kind != CXCursor_DeclRefExpr)
        return false;
    CXCursor declaration = libclang.getCursorReferenced(node->cursor);
    CXType type = libclang.getCanonicalType(libclang.getCursorType(declaration));
    const LocalVariable *array = local_variable(rewriter, declaration);
    if (!array)
        return type.kind == CXType_ConstantArray && libclang.isConstQualifiedType(type);
    const SyntaxNode *body = rewriter->function->body;
    return starts_constant(rewriter, body, array) && !may_change(rewriter, body, array);
}

/* The size is a sum over the fields, if their number is fixed. */
static void visit_structure(Rewriter *rewriter, const SyntaxNode *call, const MpiConstructor *type)
{
    const SyntaxNode *lengths = argument_of(call, type->length);
    Captured got = capture(rewriter, call, ARGUMENT(type->count),
                           ARGUMENT(type->count) | ARGUMENT(type->length) | ARGUMENT(type->old) | ARGUMENT(type->made));
    const char *length = TEXT("((const %s *)%s)[__inlay_i]",
                              cut_ending(TEXT("%s", callee_name(rewriter->arena, call)), "_c") ? "MPI_Count" : "int",
                              got.values[type->length]);
    const char *field = TEXT("(long)((const MPI_Datatype *)%s)[__inlay_i]", got.values[type->old]);
    const char *items = lengths && is_fixed_array(rewriter, unwrapped(lengths))
                            ? TEXT("(2L * %s + 1)", length)
                            : TEXT("__inlay_load(&%s, %s, 0)", length, length);
    const char *size = new_temporary(rewriter);
    follow(rewriter, call,
           TEXT("if (!__inlay_v) { long __inlay_i; %s = %s & 1; for (__inlay_i = 0; __inlay_i < %s; __inlay_i++) { %s "
                "%s = %s; } "
                "__inlay_typed((long)*(MPI_Datatype *)%s, %s); }",
                size, got.terms[type->count], got.values[type->count], measure_type(rewriter, "1", field), size,
                new_term(rewriter, call, TERM_SUM, size, times_type(rewriter, call, items, field)),
                got.values[type->made], size));
}

/* A size that comes from arrays of lengths is data. */
static void visit_constructor(Rewriter *rewriter, const SyntaxNode *call, const MpiConstructor *type)
{
    bool is_simple = type->form == MPI_TYPE_OF_BLOCKS;
    Captured got = capture(rewriter, call, is_simple ? ARGUMENT(type->count) | ARGUMENT(type->length) : 0,
                           ARGUMENT(type->old) | ARGUMENT(type->made));
    const char *items =
        is_simple ? new_term(rewriter, call, TERM_PRODUCT, got.terms[type->count], got.terms[type->length]) : DATA;
    follow(rewriter, call,
           TEXT("if (!__inlay_v) { %s __inlay_typed((long)*(MPI_Datatype *)%s, %s); }",
                measure_type(rewriter, "1", got.values[type->old]), got.values[type->made],
                times_type(rewriter, call, items, got.values[type->old])));
}

void visit_mpi_call(Rewriter *rewriter, const SyntaxNode *call, const char *name)
{
    MpiCall mpi = classify_mpi_call(rewriter, name);
    if (mpi.send) {
        visit_send(rewriter, call, mpi.send, mpi.is_persistent);
    } else if (mpi.type && mpi.type->form == MPI_TYPE_OF_FIELDS) {
        visit_structure(rewriter, call, mpi.type);
    } else if (mpi.type) {
        visit_constructor(rewriter, call, mpi.type);
    } else if (mpi.receives) {
        visit_persistent_receive(rewriter, call);
    } else if (mpi.starts) {
        visit_start(rewriter, call);
    } else if (mpi.places) {
        bool is_size = strcmp(mpi_name(name), "Comm_size") == 0;
        Captured got = capture(rewriter, call, 0, ARGUMENT(1) | ARGUMENT(2));
        follow(rewriter, call, TEXT("__inlay_placed(%s, (int *)%s, %d);", got.values[1], got.values[2], is_size));
    } else {
        capture(rewriter, call, 0, 0);
    }
}
