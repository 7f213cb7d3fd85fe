#include "target/script.h"

/* Until it has begun, a sequence stands for the position before it, if that is a plain one. Otherwise a handler
 * runs there only if the stack overflows, and must leave the thread as it is. */
void script_mark(Code *code, Position at, uint32_t state)
{
    uint32_t midway = state ? WAY_MIDWAY : at.state & ~(uint32_t)WAY_PLAIN ? WAY_MIDWAY | WAY_OPAQUE : 0;
    code_mark(code, with_state(at, WAY_IN_PROBES | state | midway));
}

static void put_formula(Code *code, Formula formula)
{
    size_t start = code->bytes.size;
    if (formula.kind == FORMULA_SITE) {
        code_put_field(code, (Place){PLACE_SITE, (uint64_t)formula.offset}, FORM_WORD, sizeof(uint32_t));
        put_uint(&code->bytes, 0, sizeof(uint32_t));
    } else {
        put_uint(&code->bytes, (uint64_t)formula.offset - (formula.kind == FORMULA_ORIGINAL ? code->layout->base : 0),
                 sizeof formula.offset);
    }
    put_uint(&code->bytes, formula.base, sizeof formula.base);
    put_uint(&code->bytes, formula.index, sizeof formula.index);
    put_bytes(&code->bytes, (const uint8_t[]){formula.kind, formula.scale, formula.traits}, 3);
    put_uint(&code->bytes, 0, start + sizeof formula - code->bytes.size);
}

static void put_step(Code *code, const Action *action)
{
    bool names_site = action->kind == ACTION_COUNT_SITE || action->kind == ACTION_RECORD;
    put_uint(&code->bytes, action->kind | (unsigned)action->value_count << 8, offsetof(ScriptStep, subject));
    if (names_site || action->kind == ACTION_COUNT)
        code_put_field(code, (Place){names_site ? PLACE_SITE : PLACE_COUNTER, (uint64_t)action->subject}, FORM_WORD,
                       sizeof action->subject);
    else
        put_uint(&code->bytes, (uint64_t)action->subject, sizeof action->subject);
    put_uint(&code->bytes, (uint64_t)action->amount, sizeof action->amount);
    put_uint(&code->bytes, action->probe, sizeof action->probe);
    for (size_t i = 0; i < action->value_count; i++)
        put_formula(code, action->values[i]);
}

void script_put(Code *code, const Sequence *sequence)
{
    code_put_field(code, (Place){PLACE_DATA, 0}, FORM_DISTANCE, sizeof(int32_t));
    put_uint(&code->bytes, sequence->count, sizeof(uint32_t));
    for (size_t i = 0; i < sequence->count; i++)
        put_step(code, &sequence->actions[i]);
}

Snippet script_make_snippet(Arena *arena, Slice code, uint64_t address)
{
    (void)arena, (void)code, (void)address;
    return (Snippet){.can_inline = false};
}

void script_put_aside(Code *code, const Sequence *sequence, Position at)
{
    (void)code, (void)sequence, (void)at;
}
