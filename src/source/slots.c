/* slots.c: the C that gives each kind of slot its meaning. An optimising compiler reduces it to the probes alone. */
#include "source/slots.h"

void add_probe(Arena *arena, Slot *slot, const char *probe)
{
    slot->probes = slot->probes ? arena_printf(arena, "%s, %s", slot->probes, probe) : probe;
}

const SyntaxNode *last_of_labels(const SyntaxNode *label)
{
    while (label->last && (label->last->kind == CXCursor_CaseStmt || label->last->kind == CXCursor_DefaultStmt))
        label = label->last;
    return label;
}

static const char *with_value(Arena *arena, const Slot *slot, int value)
{
    return slot->probes ? arena_printf(arena, "(%s, %d)", slot->probes, value) : value ? "1" : "0";
}

static void edit_condition(Edits *edits, const Slot *slots)
{
    Arena *arena = edits->arena;
    const SyntaxNode *node = slots->node;
    const char *outcomes =
        arena_printf(arena, "? %s : %s", with_value(arena, slots, 1), with_value(arena, slots + 1, 0));
    if (node->parent->kind != BINARY_CONDITIONAL) {
        wrap_node(edits, node, "((", arena_printf(arena, ") %s)", outcomes));
        return;
    }
    const char *value = arena_printf(arena, "__inlay_value_%u", node->depth);
    wrap_node(edits, node, arena_printf(arena, "__extension__({__auto_type %s = ((void)0,", value),
              arena_printf(arena, "); (void)(%s %s); %s;})", value, outcomes, value));
}

/* Control that falls from the case above goes around the labels and their probes. */
static void edit_case(Edits *edits, const Slot *slot)
{
    const SourceCode *code = edits->code;
    const SyntaxNode *label = slot->node;
    uint32_t after_colon = code_end_before(code, last_of_labels(label)->last->start);
    wrap_statement(edits, label, "if (0)", "");
    wrap_range(edits, label->start, after_colon, label->depth, "{", arena_printf(edits->arena, "%s;}", slot->probes));
}

static void edit_slot(Edits *edits, const Slot *slot)
{
    Arena *arena = edits->arena;
    const char *statement = arena_printf(arena, "%s;", slot->probes);
    switch (slot->kind) {
    case SLOT_BEFORE_STATEMENT:
        wrap_statement(edits, slot->node, statement, "");
        break;
    case SLOT_BEFORE_DIRECTIVE:
        wrap_range(edits, code_end_before(edits->code, slot->node->start), slot->node->end, slot->node->depth,
                   arena_printf(arena, "{%s", statement), "}");
        break;
    case SLOT_AFTER_STATEMENT:
        wrap_statement(edits, slot->node, "", statement);
        break;
    case SLOT_END_OF_BLOCK: /* after all that closes its last statement */
        wrap_range(edits, slot->node->last->end, slot->node->end, slot->node->depth, statement, "");
        break;
    case SLOT_BEFORE_EXPRESSION:
        wrap_node(edits, slot->node, arena_printf(arena, "(%s,", slot->probes), ")");
        break;
    case SLOT_AFTER_EXPRESSION:
        wrap_node(edits, slot->node, "(void)(", arena_printf(arena, "), %s", slot->probes));
        break;
    case SLOT_CASE:
        edit_case(edits, slot);
        break;
    case SLOT_NO_CASE: /* outside all that wraps the body */
        wrap_range(edits, slot->node->last->start, slot->node->end, slot->node->depth,
                   arena_printf(arena, "{default: %s break;", statement), "}");
        break;
    default:
        wrap_range(edits, slot->node->start, slot->node->end, 0, statement, "");
        break;
    }
}

/* clang insists that a label come right after `__attribute__((fallthrough));`, and now a probe may. */
static void drop_fallthrough_marks(Edits *edits, const SyntaxNode *node)
{
    if (node->kind == CXCursor_NullStmt && edits->code->bytes[node->start] != ';')
        replace_range(edits, node->start, node->end, ";");
    EACH_CHILD (child, node)
        drop_fallthrough_marks(edits, child);
}

void edit_slots(Edits *edits, const SyntaxNode *body, const Slots *slots, const char *region_declarations)
{
    drop_fallthrough_marks(edits, body);
    VEC_EACH (slot, *slots) {
        if (slot->kind == SLOT_REGION || slot->kind == SLOT_LOOP_REGION)
            wrap_range(edits,
                       slot->kind == SLOT_REGION ? slot->node->start : code_end_before(edits->code, slot->node->start),
                       slot->node->end, slot->node->depth, arena_printf(edits->arena, "{%s", region_declarations), "}");
        else if (slot->kind == SLOT_IF_TRUE && (slot->probes || slot[1].probes))
            edit_condition(edits, slot);
        else if (slot->probes && slot->kind != SLOT_IF_FALSE)
            edit_slot(edits, slot);
    }
}
