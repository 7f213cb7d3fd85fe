/* calls.c: `inlay cc -t calls` and `-t trace`. A function tells the runtime when it starts and when it returns.
 *
 * gcc and clang do the second themselves, as the frame's cleanup, and so after those of the function's own variables.
 * In plain C each `return` is edited. Its value is worked out first, so it needs a variable of the function's type. C99
 * has no typeof, so the type is spelled by libclang. */
#include "source/unit.h"

#include <inttypes.h>

#define LEAVE "inlay_leave(&__inlay_frame);"

/* In the spelling of a pointer to a function or an array, the name belongs before the first closing bracket. */
static void declare_result_type(Unit *unit, UnitFunction *function, CXType type)
{
    const char *spelling = take_string(unit->arena, libclang.getTypeSpelling(type));
    if (strstr(spelling, "enum (unnamed"))
        spelling = "long long";
    const char *pointer = strstr(spelling, "(*");
    size_t before = pointer ? (size_t)(pointer - spelling) + strcspn(pointer, ")") : strlen(spelling);
    put_code(&function->declarations, "typedef %.*s __inlay_type%s;", (int)before, spelling, spelling + before);
}

typedef enum { BY_CLEANUP, WITHOUT_RESULT, WITH_RESULT } Leaving;

static void edit_return(Unit *unit, const SyntaxNode *statement, Leaving leaving)
{
    const SourceCode *code = unit->syntax->code;
    uint32_t keyword = code_token_from(code, statement->start);
    while (!token_is(code, keyword, "return")) /* an attribute, such as musttail, can no longer hold */
        keyword++;
    uint32_t keyword_end = code->tokens.items[keyword].end;
    if (leaving == BY_CLEANUP) {
        replace_range(&unit->edits, statement->start, keyword_end, "return");
    } else if (!statement->first) {
        wrap_statement(&unit->edits, statement, LEAVE, "");
    } else {
        bool is_void = leaving == WITHOUT_RESULT;
        wrap_node(&unit->edits, statement, "{", is_void ? LEAVE "return;}" : LEAVE "return __inlay_result;}");
        replace_range(&unit->edits, statement->start, keyword_end, is_void ? "" : "__inlay_type __inlay_result =");
        wrap_range(&unit->edits, statement->first->start, statement->first->end, statement->depth, "(", ")");
    }
}

static void edit_within(Unit *unit, const SyntaxNode *node, Leaving leaving)
{
    if (node->kind == CXCursor_ReturnStmt)
        edit_return(unit, node, leaving);
    if (node->kind == CXCursor_CallExpr &&
        libclang.getCanonicalType(libclang.getCursorType(node->cursor)).kind == CXType_Int &&
        call_returning(&unit->returns, node) == RETURNS_AGAIN)
        wrap_node(&unit->edits, node, "inlay_resume(&__inlay_frame,", ")");
    EACH_CHILD (child, node)
        edit_within(unit, child, leaving);
}

static const char *watch_calls(Unit *unit, UnitFunction *function)
{
    const SourceFunction *source = function->source;
    CXType type = libclang.getCursorResultType(source->cursor);
    Leaving leaving = unit->syntax->compiler->is_gnu && !unit->options->is_plain ? BY_CLEANUP
                      : libclang.getCanonicalType(type).kind == CXType_Void      ? WITHOUT_RESULT
                                                                                 : WITH_RESULT;
    if (leaving == WITH_RESULT && has_disguised_type(unit->syntax->code, source->start, source->name_offset))
        return "the type of its result cannot be written in plain C";
    if (leaving == WITH_RESULT)
        declare_result_type(unit, function, type);
    put_code(&function->declarations,
             "struct inlay_frame __inlay_frame%s; inlay_enter(&__inlay_frame, &__inlay_unit, %" PRIu64 ");",
             leaving == BY_CLEANUP ? " __attribute__((__cleanup__(inlay_leave)))" : "", function->address);
    if (leaving != BY_CLEANUP)
        put_code(&function->ending, LEAVE);
    edit_within(unit, source->body, leaving);
    return NULL;
}

static const char *trace_settings(Arena *arena)
{
    return arena_printf(arena, "%" PRIu64 "U, %" PRIu64 "U, %" PRIu64 "U",
                        inlay_option("depth") ? inlay_option_number("depth") : UINT32_MAX,
                        inlay_option_nanoseconds("min"), inlay_option_number("limit"));
}

static void check_settings(void)
{
    Arena scratch = {0};
    trace_settings(&scratch);
    arena_free(&scratch);
}

static void keep_spans(Unit *unit)
{
    unit->settings = trace_settings(unit->arena);
}

const SourceTool source_calls = {
    .definition = {.name = "calls", .summary = "chains of calls, with their own and inclusive time"},
    .instrument = watch_calls,
};

const SourceTool source_trace = {
    .definition = {.name = "trace",
                   .summary = "the same, and each call on a timeline",
                   .options =
                       (const InlayOption[]){
                           {"min", "0ns", "keep only calls that take this long"},
                           {"depth", NULL, "keep this many levels"},
                           {"limit", "1e6", "after this many calls, a thread keeps only those of 1ms; 0 for no limit"},
                           {0}},
                   .configure = check_settings},
    .instrument = watch_calls,
    .finish = keep_spans,
};
