/* firmware.c: what differs where there is no operating system. Memory is not ready when the first code runs, and
 * nothing runs after the last. */
#include "source/unit.h"

static bool sets_up_memory(Unit *unit, const SourceFunction *function)
{
    static const char *const starters[] = {"*[Rr]eset_[Hh]andler", "ResetISR", "SystemInit", "_start", NULL};
    static const char *const mentions[] = {"main", "_*bss", "_*bss_*", "_szero", NULL};
    const SourceCode *code = unit->syntax->code;
    for (uint32_t id = code_token_from(code, function->body->start); code->tokens.items[id].start < function->end;
         id++) {
        Slice word = token_text(code, id);
        if (token_is_word(code, id) &&
            matches_any(arena_printf(unit->arena, "%.*s", (int)word.size, word.data), mentions))
            return true;
    }
    return matches_any(function->name, starters);
}

const char *obstacle_in_firmware(Unit *unit, const SourceFunction *function)
{
    return sets_up_memory(unit, function) ? "it runs before memory is set up" : NULL;
}

static void finish_within(Unit *unit, const SyntaxNode *node, bool is_main)
{
    static const char *const exits[] = {"exit", "_exit", "_Exit", NULL};
    const char *callee = node->kind == CXCursor_CallExpr ? callee_name(unit->arena, node) : NULL;
    bool exits_here = callee && matches_any(callee, exits) && node->first != node->last;
    if (exits_here || (is_main && node->kind == CXCursor_ReturnStmt && node->last))
        wrap_range(&unit->edits, node->last->start, node->last->end, node->depth, "inlay_finish((", "))");
    EACH_CHILD (child, node)
        finish_within(unit, child, is_main);
}

void finish_on_exit(Unit *unit, UnitFunction *function)
{
    bool is_main = strcmp(function->source->name, "main") == 0;
    finish_within(unit, function->source->body, is_main);
    if (is_main)
        put_code(&function->ending, "inlay_finish(0);");
}
