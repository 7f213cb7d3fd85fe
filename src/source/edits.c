/* edits.c: at one offset, what closes comes first, from the inside out; then what opens, from the outside in. */
#include "source/edits.h"
#include "base/sorted.h"

enum { OPENS = 1U << 30, INNERMOST = OPENS - 1 };

void wrap_range(Edits *edits, uint32_t start, uint32_t end, uint32_t depth, const char *before, const char *after)
{
    if (*before)
        VEC_PUSH(edits->arena, edits->openings, (Edit){(uint64_t)start << 32 | OPENS | depth, before, 0});
    if (*after)
        VEC_PUSH(edits->arena, edits->closings, (Edit){(uint64_t)end << 32 | (INNERMOST - depth), after, 0});
}

void wrap_node(Edits *edits, const SyntaxNode *node, const char *before, const char *after)
{
    wrap_range(edits, node->start, node->end, node->depth, before, after);
}

/* A hint for a loop must stay next to it. */
static uint32_t start_of_statement(const SourceCode *code, const SyntaxNode *statement)
{
    bool is_loop = statement->kind == CXCursor_ForStmt || statement->kind == CXCursor_WhileStmt ||
                   statement->kind == CXCursor_DoStmt;
    uint32_t earlier = code_end_before(code, statement->start), start = statement->start;
    return is_loop && code_has_pragma(code, earlier, start, "") && !code_has_pragma(code, earlier, start, "omp")
               ? earlier
               : start;
}

void wrap_statement(Edits *edits, const SyntaxNode *statement, const char *before, const char *after)
{
    /* After a label within a block, a second statement is simply the block's next. */
    const SyntaxNode *place = statement->parent;
    while (place->kind == CXCursor_LabelStmt || place->kind == CXCursor_CaseStmt || place->kind == CXCursor_DefaultStmt)
        place = place->parent;
    if (place->kind != CXCursor_CompoundStmt && (*before || *after)) {
        before = arena_printf(edits->arena, "{%s", before);
        after = arena_printf(edits->arena, "%s}", after);
    }
    wrap_range(edits, start_of_statement(edits->code, statement), statement->end, statement->depth, before, after);
}

void replace_range(Edits *edits, uint32_t start, uint32_t end, const char *text)
{
    VEC_PUSH(edits->arena, edits->openings, (Edit){(uint64_t)start << 32 | OPENS | INNERMOST, text, end - start});
}

/* Keeps the line ends and the directives. */
static void put_removed(const SourceCode *code, uint32_t start, uint32_t end, Buffer *out)
{
    for (const TextLine *line = code_line_at(code, start) + 1; line <= &VEC_LAST(code->lines) && line->start <= end;
         line++) {
        put_u8(out, '\n');
        Slice text = code_line_text(code, line);
        if (line->kind != LINE_OF_CODE)
            put_bytes(out, text.data, text.size - 1);
    }
}

void apply_edits(Edits *edits, uint32_t start, uint32_t end, Buffer *out)
{
    /* The sort is stable, so this puts the later of two equal closings first. */
    while (edits->closings.count)
        VEC_PUSH(edits->arena, edits->openings, edits->closings.items[--edits->closings.count]);
    VEC_SORT(edits->openings);
    VEC_EACH (edit, edits->openings) {
        uint32_t offset = (uint32_t)(edit->order >> 32);
        if (offset < start || offset > end)
            continue;
        put_bytes(out, edits->code->bytes + start, offset - start);
        put_u8(out, ' ');
        put_bytes(out, edit->text, strlen(edit->text));
        put_u8(out, ' ');
        start = offset + edit->removed;
        put_removed(edits->code, offset, start, out);
    }
    put_bytes(out, edits->code->bytes + start, end - start);
}
