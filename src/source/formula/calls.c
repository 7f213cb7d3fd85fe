/* calls.c: a call of the user's own code passes its context and its arguments' terms through a variable of the thread.
 * Library functions are known by name: those that allocate, read a number or round one. */
#include "source/formula/rewriter.h"

typedef enum { ALLOCATES, ALLOCATES_INTO, READS_NUMBER, COMPUTES, MARKS } Role;

/* Arguments are counted from 1, and are 0 where there is none. */
typedef struct {
    const char *name;
    Role role;
    unsigned size, count, old;
    NodeKind kind;
} LibraryFunction;

static const LibraryFunction library[] = {
    {"malloc", ALLOCATES, .size = 1},
    {"calloc", ALLOCATES, .count = 1, .size = 2},
    {"realloc", ALLOCATES, .old = 1, .size = 2},
    {"reallocarray", ALLOCATES, .old = 1, .count = 2, .size = 3},
    {"aligned_alloc", ALLOCATES, .size = 2},
    {"memalign", ALLOCATES, .size = 2},
    {"valloc", ALLOCATES, .size = 1},
    {"posix_memalign", ALLOCATES_INTO, .size = 3},
    {"free", ALLOCATES, .old = 1},
    {"atoi", .role = READS_NUMBER},
    {"atol", .role = READS_NUMBER},
    {"atoll", .role = READS_NUMBER},
    {"strtol", .role = READS_NUMBER},
    {"strtoll", .role = READS_NUMBER},
    {"strtoul", .role = READS_NUMBER},
    {"strtoull", .role = READS_NUMBER},
    {"floor", COMPUTES, .kind = TERM_FLOOR},
    {"ceil", COMPUTES, .kind = TERM_CEILING},
    {"log2", COMPUTES, .kind = TERM_LOG2},
    {"pow", COMPUTES, .kind = TERM_POWER},
    {"sqrt", COMPUTES, .kind = TERM_POWER},
    {"round", COMPUTES, .kind = TERM_SUM},
    {"lround", COMPUTES, .kind = TERM_SUM},
    {"inlay_param", MARKS, .size = 2},
};

const SyntaxNode *argument_of(const SyntaxNode *call, unsigned number)
{
    const SyntaxNode *argument = call->first;
    while (argument && number--)
        argument = argument->next;
    return argument;
}

static const LibraryFunction *library_function(Rewriter *rewriter, const SyntaxNode *call, const char *name)
{
    for (const LibraryFunction *known = library; name && known < library + COUNT_OF(library); known++)
        if (strcmp(name, known->name) == 0 && argument_of(call, known->size ? known->size : 1) &&
            (known->role == MARKS || !find_function(rewriter->syntax, name)))
            return known;
    return NULL;
}

static bool may_be_instrumented(Rewriter *rewriter, const SyntaxNode *call, const char *name)
{
    if (!name || find_function(rewriter->syntax, name))
        return true;
    const SourceCode *code = rewriter->syntax->code;
    uint32_t offset =
        location_offset(libclang.getCursorLocation(libclang.getCursorReferenced(unwrapped(call->first)->cursor)));
    return strncmp(name, "__", 2) != 0 && !mpi_name(name) &&
           !code->files.items[code_line_at(code, offset)->file].is_system;
}

bool is_quiet_call(Rewriter *rewriter, const SyntaxNode *call)
{
    const char *name = callee_name(rewriter->arena, call);
    const SourceFunction *callee = name ? find_function(rewriter->syntax, name) : NULL;
    return callee && rewriter->is_quiet[callee - rewriter->syntax->functions.items];
}

bool call_matters(Rewriter *rewriter, const SyntaxNode *call)
{
    if (is_quiet_call(rewriter, call))
        return false;
    const char *name = callee_name(rewriter->arena, call);
    const LibraryFunction *known = library_function(rewriter, call, name);
    if (known)
        return known->role != READS_NUMBER && known->role != COMPUTES;
    return may_be_instrumented(rewriter, call, name) || mpi_call_matters(rewriter, name);
}

static uint32_t pointed_role(Rewriter *rewriter, const char *name)
{
    for (const LibraryFunction *known = library; known < library + COUNT_OF(library); known++)
        if (known->role <= ALLOCATES_INTO && strcmp(name, known->name) == 0 && !find_function(rewriter->syntax, name))
            return known->size ? POINTED_ALLOCATOR : POINTED_RELEASER;
    return bears_on_traffic(rewriter, name) ? POINTED_SENDER : 0;
}

/* This goes by tokens, as the tables that lie outside functions have no syntax tree. */
void find_pointed_functions(Rewriter *rewriter)
{
    static const char *const before[] = {"=", "(", ")", ",", "{", "&", "?", ":", "return", NULL};
    static const char *const after[] = {";", ")", ",", "}", ":", NULL};
    const SourceCode *code = rewriter->syntax->code;
    for (uint32_t id = 2; id + 1 < code->tokens.count; id++) {
        bool is_attribute = token_is(code, id - 2, "(") && token_is(code, id - 1, "(");
        if (!token_is_among(code, id + 1, after) || !token_is_among(code, id - 1, before) || is_attribute)
            continue;
        const char *name = TEXT("%.*s", (int)token_text(code, id).size, token_text(code, id).data);
        uint32_t role = pointed_role(rewriter, name), offset = (uint32_t)code->tokens.items[id].start;
        if (role && !code->files.items[code_line_at(code, offset)->file].is_system) {
            TermSite site = {EVENT_UNOBSERVED, offset, (uint32_t)rewriter->sites.count, role, name};
            VEC_PUSH(rewriter->arena, rewriter->sites, site);
        }
    }
}

/* A variable that lasts the whole run is a constant if its first use finds it unassigned. So it is used before a
 * library gets its address, and a value that the library puts there is then data. */
static void expose_variable(Rewriter *rewriter, const SyntaxNode *call, const SyntaxNode *argument)
{
    while (argument->first && (argument->kind == CXCursor_CStyleCastExpr || argument->kind == CXCursor_ParenExpr))
        argument = argument->last;
    if (!is_operator(argument, CXCursor_UnaryOperator, CXUnaryOperator_AddrOf) || !argument->first)
        return;
    const SyntaxNode *variable = unwrapped(argument->first);
    const char *name = source_of(rewriter, variable);
    uint32_t field;
    if (is_tracked_in_memory(rewriter, variable, &field) && field == 1)
        enclose(rewriter, call, TEXT("(__inlay_load(&%s, (long)%s, 1),", name, name), ")");
}

static bool is_short_lived(__attribute__((unused)) Rewriter *rewriter, const SyntaxNode *node)
{
    return node->kind == CXCursor_CompoundLiteralExpr && class_of(node) == TYPE_OTHER;
}

Captured capture(Rewriter *rewriter, const SyntaxNode *call, unsigned terms, unsigned values)
{
    Captured captured = {{number_term(rewriter, 1)}, {"1L"}};
    unsigned number = 1;
    for (size_t i = 1; i <= PASSED_ARGUMENTS; i++)
        captured.terms[i] = captured.values[i] = DATA;
    for (const SyntaxNode *argument = call->first->next; argument; argument = argument->next, number++) {
        expose_variable(rewriter, call, argument);
        unsigned bit = number <= PASSED_ARGUMENTS ? ARGUMENT(number) : 0;
        if (terms & bit)
            captured.terms[number] = saved_term(rewriter, argument, integer_term_of(rewriter, argument));
        else
            visit_expression(rewriter, argument);
        if (values & bit && argument->is_constant)
            captured.values[number] = TEXT("(long)(%s)", source_of(rewriter, argument));
        else if (values & bit && is_address(argument) &&
                 any_node(rewriter, argument, is_short_lived)) /* it would not outlive follow's block */
            enclose(rewriter, argument,
                    TEXT("(void *)(%s = (long)(", captured.values[number] = new_temporary(rewriter)), "))");
        else if (values & bit)
            follow(rewriter, argument,
                   TEXT("%s = (long)__inlay_v;", captured.values[number] = new_temporary(rewriter)));
    }
    return captured;
}

/* A resizing that fails leaves the old block. */
static void visit_allocator(Rewriter *rewriter, const SyntaxNode *call, const LibraryFunction *known)
{
    unsigned sizes = ARGUMENT(known->size) | ARGUMENT(known->count),
             place = known->role == ALLOCATES_INTO ? 1 : known->old;
    Captured got = capture(rewriter, call, sizes, sizes | ARGUMENT(place));
    const char *text = "", *size = TEXT("%s * %s", got.values[known->count], got.values[known->size]);
    if (known->old)
        text = TEXT("if (%s) __inlay_released(%s, " HERE ", %s);", known->size ? TEXT("__inlay_v || !(%s)", size) : "1",
                    new_site(rewriter, call, EVENT_RELEASE, 0), got.values[known->old]);
    if (known->size)
        text =
            TEXT("%s __inlay_allocated(%s, " HERE ", %s, %s, %s);", text, new_site(rewriter, call, EVENT_ALLOCATION, 0),
                 new_term(rewriter, call, TERM_PRODUCT, got.terms[known->count], got.terms[known->size]), size,
                 known->role == ALLOCATES_INTO ? TEXT("__inlay_v ? 0 : (long)*(void **)%s", got.values[1])
                                               : "(long)__inlay_v");
    follow(rewriter, call, text);
}

static const char *visit_computation(Rewriter *rewriter, const SyntaxNode *call, NodeKind kind)
{
    const SyntaxNode *first = argument_of(call, 1), *second = first->next;
    const char *a = saved_term(rewriter, first, term_of(rewriter, first));
    const char *b = second ? saved_term(rewriter, second, term_of(rewriter, second))
                           : new_term(rewriter, call, TERM_RATIO, number_term(rewriter, 1), number_term(rewriter, 2));
    const char *term = new_term(rewriter, call, kind, a, kind == TERM_POWER || kind == TERM_SUM ? b : NULL);
    return kind == TERM_SUM ? new_term(rewriter, call, TERM_FLOOR, term, NULL) : term;
}

static const char *visit_library_call(Rewriter *rewriter, const SyntaxNode *call, const LibraryFunction *known,
                                      bool wants_term)
{
    const char *result = new_temporary(rewriter);
    if (known->role == MARKS) {
        const SyntaxNode *value = argument_of(call, known->size), *name = unwrapped(call->first);
        replace_range(&rewriter->edits, name->start, name->end, "__inlay_param");
        follow(rewriter, value, TEXT(PASSAGE ".result = %s;", integer_term_of(rewriter, value)));
        follow(rewriter, call, TEXT("%s = " PASSAGE ".result;", result));
    } else if (known->role <= ALLOCATES_INTO) {
        visit_allocator(rewriter, call, known);
    } else if (known->role == COMPUTES && wants_term) {
        return visit_computation(rewriter, call, known->kind);
    } else {
        capture(rewriter, call, 0, 0);
        if (wants_term)
            follow(rewriter, call, TEXT("%s = __inlay_input(" HERE ", (long)__inlay_v);", result));
    }
    return known->role <= ALLOCATES_INTO ? DATA : result;
}

static bool is_own_call(Rewriter *rewriter, const SyntaxNode *node)
{
    return node->kind == CXCursor_CallExpr && may_be_instrumented(rewriter, node, callee_name(rewriter->arena, node));
}

/* Visits what a call names, and gives the context of the call. One through a table is like a switch on the index. */
static const char *visit_callee(Rewriter *rewriter, const SyntaxNode *callee)
{
    const SyntaxNode *entry = unwrapped(callee);
    while (entry->first &&
           (entry->kind == CXCursor_MemberRefExpr || is_operator(entry, CXCursor_UnaryOperator, CXUnaryOperator_Deref)))
        entry = unwrapped(entry->first);
    if (entry->kind == CXCursor_ArraySubscriptExpr && !has_effects(rewriter, entry) && !rewriter->is_lost) {
        visit_expression(rewriter, entry->first);
        return new_node(rewriter, callee, CONTEXT_SWITCH, 0, HERE, term_of(rewriter, entry->last), NULL);
    }
    watch_pointer(rewriter, entry);
    term_of(rewriter, callee);
    return HERE;
}

/* Arguments are evaluated in any order, and a call in one overwrites the passage. So each such fills it in again. */
static const char *visit_own_call(Rewriter *rewriter, const SyntaxNode *call, const char *name, bool wants_term)
{
    uint32_t callee = name ? name_hash(name) : 1;
    const char *context = new_temporary(rewriter);
    const char *fill = TEXT(PASSAGE ".callee = %uU, " PASSAGE ".call = %s", callee, context);
    unsigned index = 0;
    const char *outer = name ? HERE : visit_callee(rewriter, call->first);
    for (const SyntaxNode *argument = call->first->next; argument; argument = argument->next, index++) {
        TypeClass class = class_of(argument);
        if (index >= PASSED_ARGUMENTS || (class != TYPE_INTEGER && class != TYPE_SMALL && class != TYPE_REAL)) {
            visit_expression(rewriter, argument);
            continue;
        }
        const char *term =
            class == TYPE_REAL ? (visit_expression(rewriter, argument), DATA) : term_of(rewriter, argument);
        if (!argument->is_constant && strcmp(term, DATA) != 0) {
            const char *temporary = new_temporary(rewriter);
            follow(rewriter, argument, TEXT(PASSAGE ".arguments[%u] = %s = %s;", index, temporary, term));
            term = temporary;
        }
        fill = TEXT("%s, " PASSAGE ".arguments[%u] = %s", fill, index, term);
    }
    EACH_CHILD (part, call)
        if (any_node(rewriter, part, is_own_call) && !any_node(rewriter, part, is_short_lived))
            follow(rewriter, part, TEXT("%s;", fill));
    enclose(rewriter, call,
            TEXT("(%s = %s, %s,", context, new_node(rewriter, call, CONTEXT_CALL, 0, outer, NULL, NULL), fill), ")");
    if (!wants_term || !name || class_of(call) != TYPE_INTEGER)
        return DATA;
    const char *result = new_temporary(rewriter);
    follow(rewriter, call, TEXT("%s = " PASSAGE ".returner == %uU ? " PASSAGE ".result : 0;", result, callee));
    return result;
}

const char *visit_call(Rewriter *rewriter, const SyntaxNode *call, bool wants_term)
{
    if (!call->first)
        return DATA;
    const char *name = callee_name(rewriter->arena, call);
    const LibraryFunction *known = library_function(rewriter, call, name);
    if (known)
        return visit_library_call(rewriter, call, known, wants_term);
    if (may_be_instrumented(rewriter, call, name) &&
        !(is_quiet_call(rewriter, call) && !(wants_term && class_of(call) == TYPE_INTEGER)))
        return visit_own_call(rewriter, call, name, wants_term);
    if (mpi_name(name))
        visit_mpi_call(rewriter, call, name);
    else
        capture(rewriter, call, 0, 0);
    return DATA;
}
