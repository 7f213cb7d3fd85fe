/* sequence.c: all the probes at one point, as one piece of code.
 *
 *     save what is live and will be changed
 *     the actions, with what follows a condition out of line
 *     compare with the buffer's limit           a signal up to here is held back, and sets the limit to 0
 *     branch to service; restore                one that comes here has the runtime do the restoring
 *
 * A sequence that only adds constants needs none of that: the runtime can do whatever adds are left. */
#include "target/x86/sequence.h"

enum { LABEL_SERVICE, LABEL_TAIL, LABEL_THEN, LABEL_RESUME };
enum { OP_INDIRECT = 0xff, EXTEND_ADD = 0, EXTEND_CALL = 2, EXTEND_JUMP = 4 };
enum { EXTEND_SHIFT_RIGHT = 5 };
enum { IF_NEGATIVE = 0x8 };

static Place label_of(const Sequence *sequence, unsigned kind, const Action *action)
{
    return (Place){PLACE_LABEL, sequence->first_label + kind + (action ? 2 * (size_t)(action - sequence->actions) : 0)};
}

static void bind(const Prober *prober, unsigned kind, const Action *action)
{
    code_bind(prober->code, (uint32_t)label_of(prober->sequence, kind, action).value);
}

static void put_with_constant(Code *code, unsigned extension, Operand operand, int32_t constant)
{
    bool is_short = constant == (int8_t)constant;
    x86_put_operation(code, true, is_short ? 0x83 : 0x81, extension, operand);
    put_uint(&code->bytes, (uint64_t)constant, is_short ? 1 : 4);
}

/* The runtime decodes this, so its displacement is always 4 bytes. */
static void put_add(Code *code, const Action *action)
{
    static const PlaceKind places[] = {
        [ACTION_COUNT] = PLACE_COUNTER, [ACTION_COUNT_SITE] = PLACE_SITE, [ACTION_ADD] = PLACE_WINDOW};
    Place word = {places[action->kind], (uint64_t)action->subject};
    int32_t amount = action->kind == ACTION_ADD ? action->amount : 1;
    size_t size = amount == (int8_t)amount ? 1 : 4;
    PUT(code, 0x65, 0x48, size == 1 ? 0x83 : 0x81);
    if (!code->layout->is_relocatable) {
        put_u8(&code->bytes, X86_RELATIVE_OPERAND);
        code_put_field(code, word, FIELD_RELATIVE + (unsigned)size, 4);
    } else {
        PUT(code, 0x04, 0x25);
        x86_put_sum(code, word, 0);
    }
    put_uint(&code->bytes, (uint64_t)amount, size);
}

static bool only_adds(const Sequence *sequence)
{
    for (size_t i = 0; i < sequence->count; i++)
        if (sequence->actions[i].kind > ACTION_ADD)
            return false;
    return !sequence->keeps_flags;
}

/* Until it has begun, a sequence stands for the position before it, if that is a plain one. */
static void mark_probes(Code *code, Position at, uint32_t state)
{
    code_mark(code, with_state(at, WAY_IN_PROBES | state | (at.state & ~(uint32_t)WAY_PLAIN ? WAY_MIDWAY : 0)));
}

/* The first of the scratch registers that is not in the set, or `otherwise`. */
static unsigned register_outside(uint64_t set, unsigned otherwise)
{
    static const uint8_t scratch[] = {R10, R11, R9, R8, RCX, RDX, RSI, RDI, RAX};
    for (size_t i = 0; i < COUNT_OF(scratch); i++)
        if (!(set & x86_register_bit(scratch[i])))
            return scratch[i];
    return otherwise;
}

/* What is out of line is called, so that the usual path need not save its registers. */
static bool is_inlined(const Action *action, bool is_aside)
{
    return action->snippet && action->snippet->can_inline && (!is_aside || !action->probe);
}

static uint64_t registers_changed(const Action *action, bool is_aside)
{
    uint64_t changed = action->kind == ACTION_SET ? x86_register_bit((unsigned)action->subject) : 0;
    for (size_t i = 0; i < action->value_count; i++)
        changed |= x86_formula_changes(&action->values[i]);
    if (action->kind < ACTION_CALL)
        return changed;
    if (!is_inlined(action, is_aside))
        return changed | x86_register_bit(RAX);
    for (size_t i = 0; i < action->value_count; i++)
        changed |= x86_register_bit(x86_argument_registers[i]);
    return changed | action->snippet->written;
}

static Prober start_prober(Code *code, const Sequence *sequence)
{
    Prober prober = {code, sequence, .saves_flags = sequence->keeps_flags};
    uint64_t needed = sequence->live;
    const Action *aside_end = sequence->actions;
    for (const Action *action = sequence->actions; action < sequence->actions + sequence->count; action++) {
        prober.changed |= registers_changed(action, action < aside_end);
        prober.has_records |= action->kind == ACTION_RECORD;
        needed |= action->kind == ACTION_SET ? x86_register_bit((unsigned)action->subject) : 0;
        for (const Formula *value = action->values; value < action->values + action->value_count; value++) {
            needed |= x86_register_bit(value->base) | x86_register_bit(value->index);
            prober.saves_flags |= value->kind == FORMULA_TAKEN;
        }
        if (action->kind == ACTION_IF && action >= aside_end)
            aside_end = action + 1 + action->amount;
    }
    prober.changed |= prober.saves_flags ? x86_register_bit(RAX) : 0;
    if (prober.has_records) {
        uint64_t taken = (needed & ~prober.changed) | (prober.changed & x86_register_bit(R11)); /* formulas use r11 */
        prober.cursor = register_outside(taken | x86_register_bit(RAX), R10);
        prober.spare = register_outside(taken | x86_register_bit(prober.cursor), R9);
        prober.spare = prober.spare == prober.cursor ? R10 : prober.spare;
        prober.changed |= x86_register_bit(prober.cursor) | x86_register_bit(prober.spare);
    }
    prober.saved = prober.changed & needed;
    prober.dirty = prober.saves_flags ? x86_register_bit(RAX) : 0;
    return prober;
}

static uint32_t state_of(const Prober *prober)
{
    return (uint32_t)prober->saved << X86_PROBE_SAVED_SHIFT | (prober->saves_flags ? X86_PROBE_FLAGS : 0);
}

static void put_saved_registers(const Prober *prober, unsigned opcode)
{
    for (uint64_t rest = prober->saved; rest; rest &= rest - 1) {
        Source reg = (Source)__builtin_ctzll(rest);
        x86_put_operation(prober->code, true, opcode, reg, x86_slot_of(reg));
    }
}

static void put_saves(Prober *prober)
{
    Code *code = prober->code;
    put_saved_registers(prober, OP_STORE);
    if (prober->saves_flags) {
        x86_put_flags_to_rax(code);
        x86_put_operation(code, false, OP_STORE, RAX, window_operand(PROBE_FLAGS));
    }
}

/* Loading what the last sequence has just stored would take longer than most blocks. A register that the program has no
 * use for often still holds it, and the processor need not wait for a comparison that it can predict. */
static void put_cursor(Prober *prober)
{
    Code *code = prober->code;
    bool may_hold_it = !((prober->saved | prober->dirty) & x86_register_bit(prober->cursor));
    size_t kept = 0;
    if (may_hold_it) {
        x86_put_operation(code, true, OP_CMP, prober->cursor, window_operand(PROBE_CURSOR));
        kept = x86_put_short_branch(code, SHORT_JUMP_IF | IF_EQUAL);
        prober->has_changed_flags = true;
    }
    x86_put_operation(code, true, OP_LOAD, prober->cursor, window_operand(PROBE_CURSOR));
    if (may_hold_it)
        x86_land_short_branch(code, kept);
    prober->dirty |= x86_register_bit(prober->cursor);
}

/* A record's values are aligned to 4 bytes only. */
static void put_value(Prober *prober, const Formula *value, int32_t offset)
{
    Code *code = prober->code;
    if (!code->checks_alignment) {
        x86_store_formula(prober, value, memory_operand(prober->cursor, offset), prober->spare);
        return;
    }
    x86_put_formula(prober, value, prober->spare);
    x86_put_operation(code, false, OP_STORE, prober->spare, memory_operand(prober->cursor, offset));
    x86_put_operation(code, true, OP_SHIFT, EXTEND_SHIFT_RIGHT, register_operand(prober->spare));
    put_u8(&code->bytes, 32);
    x86_put_operation(code, false, OP_STORE, prober->spare, memory_operand(prober->cursor, offset + 4));
    prober->has_changed_flags = true;
}

/* Writes the records that come in a row, with one move of the cursor. Gives the last. */
static const Action *put_records(Prober *prober, const Action *action, const Action *end)
{
    Code *code = prober->code;
    put_cursor(prober);
    int32_t size = 0;
    for (; action < end && action->kind == ACTION_RECORD; action++) {
        x86_put_operation(code, false, OP_MOVE_CONSTANT, 0, memory_operand(prober->cursor, size));
        x86_put_sum(code, (Place){PLACE_SITE, (uint64_t)action->subject},
                    (int64_t)action->value_count << RECORD_ID_BITS);
        size += (int32_t)sizeof(uint32_t);
        for (size_t i = 0; i < action->value_count; i++, size += (int32_t)sizeof(uint64_t))
            put_value(prober, &action->values[i], size);
    }
    put_with_constant(code, EXTEND_ADD, register_operand(prober->cursor), size);
    x86_put_operation(code, true, OP_STORE, prober->cursor, window_operand(PROBE_CURSOR));
    return action - 1;
}

static void put_inlined(Prober *prober, const Action *action)
{
    for (size_t i = 0; i < action->value_count; i++)
        x86_put_formula(prober, &action->values[i], x86_argument_registers[i]);
    put_bytes(&prober->code->bytes, action->snippet->code.data, action->snippet->code.size);
    prober->dirty |= action->snippet->written;
}

static void put_call(Prober *prober, const Action *action)
{
    Code *code = prober->code;
    for (int32_t i = 0; i < action->value_count; i++)
        x86_store_formula(prober, &action->values[i], window_operand(PROBE_ARGUMENTS + 8 * i), RAX);
    x86_put_constant(code, RAX, action->probe);
    x86_put_operation(code, true, OP_STORE, RSP, x86_slot_of(RSP));
    x86_put_wide_stack(code, OP_LEA, RSP, -X86_RED_ZONE); /* a handler on the alternate stack stays there for now */
    put_with_constant(code, EXTEND_COMPARE, window_operand(PROBE_ALTERNATE + 8), 0);
    x86_put_operation(code, true, OP_MOVE_IF | IF_EQUAL, RSP, window_operand(PROBE_STACK));
    x86_put_operation(code, false, OP_INDIRECT, EXTEND_CALL, memory_operand(NO_REGISTER, PROBES_START + PROBES_CALLER));
    x86_put_operation(code, true, OP_LOAD, RSP, x86_slot_of(RSP));
    prober->dirty |= x86_register_bit(RAX);
}

/* Gives the last action that it wrote, if any. */
static const Action *put_actions(Prober *prober, const Action *action, const Action *end, bool is_aside)
{
    const Action *last = NULL;
    for (; action < end; action += 1 + (action->kind == ACTION_IF ? action->amount : 0)) {
        if (action->kind <= ACTION_ADD)
            put_add(prober->code, action);
        else if (action->kind == ACTION_RECORD)
            action = put_records(prober, action, end);
        else
            (is_inlined(action, is_aside) ? put_inlined : put_call)(prober, action);
        prober->has_changed_flags = true;
        if (action->kind == ACTION_SET) {
            x86_put_operation(prober->code, true, OP_STORE, RAX, x86_slot_of((Source)action->subject));
            prober->dirty |= x86_register_bit((unsigned)action->subject);
        } else if (action->kind == ACTION_IF) {
            PUT(prober->code, 0x84, 0xc0); /* test %al, %al */
            x86_put_jump_if(prober->code, IF_NOT_EQUAL, label_of(prober->sequence, LABEL_THEN, action));
            bind(prober, LABEL_RESUME, action);
            prober->dirty = prober->changed;
        }
        last = action;
    }
    return last;
}

void x86_put_sequence(Code *code, const Sequence *sequence, Position at)
{
    code_mark(code, at);
    if (only_adds(sequence)) {
        mark_probes(code, at, X86_PROBE_ONLY_ADDS);
        for (size_t i = 0; i < sequence->count; i++)
            put_add(code, &sequence->actions[i]);
        return;
    }
    Prober prober = start_prober(code, sequence);
    mark_probes(code, at, state_of(&prober));
    put_saves(&prober);
    const Action *last = put_actions(&prober, sequence->actions, sequence->actions + sequence->count, false);
    if (prober.has_records && last->kind != ACTION_RECORD)
        x86_put_operation(code, true, OP_LOAD, prober.cursor, window_operand(PROBE_CURSOR));
    if (prober.has_records)
        x86_put_operation(code, true, OP_CMP, prober.cursor, window_operand(PROBE_LIMIT));
    else
        put_with_constant(code, EXTEND_COMPARE, window_operand(PROBE_LIMIT), 0);

    mark_probes(code, at, state_of(&prober) | X86_PROBE_TAIL | WAY_MIDWAY);
    x86_put_jump_if(code, prober.has_records ? IF_ABOVE_OR_EQUAL : IF_EQUAL, label_of(sequence, LABEL_SERVICE, NULL));
    bind(&prober, LABEL_TAIL, NULL);
    if (prober.saves_flags)
        x86_put_saved_flags(code);
    put_saved_registers(&prober, OP_LOAD);
}

void x86_put_aside(Code *code, const Sequence *sequence, Position at)
{
    if (only_adds(sequence))
        return;
    Prober prober = start_prober(code, sequence);
    mark_probes(code, at, X86_PROBE_ASIDE | WAY_MIDWAY);
    for (const Action *action = sequence->actions; action < sequence->actions + sequence->count; action++) {
        if (action->kind != ACTION_IF)
            continue;
        bind(&prober, LABEL_THEN, action);
        prober.dirty = prober.changed;
        prober.has_changed_flags = true;
        put_actions(&prober, action + 1, action + 1 + action->amount, true);
        x86_put_jump(code, label_of(sequence, LABEL_RESUME, action));
    }
    bind(&prober, LABEL_SERVICE, NULL);
    x86_put_operation(code, true, OP_STORE, R11, window_operand(PROBE_ARGUMENTS));
    x86_put_wide_place(code, OP_LEA, R11, label_of(sequence, LABEL_TAIL, NULL));
    x86_put_operation(code, false, OP_INDIRECT, EXTEND_JUMP,
                      memory_operand(NO_REGISTER, PROBES_START + PROBES_SERVICE));
}

void x86_put_guard(Code *code, Guard guard, const Action *action, Place target)
{
    if (guard == GUARD_ALARM)
        put_with_constant(code, EXTEND_ADD, window_operand(action->subject), -action->amount);
    else
        x86_put_window_access(code, OP_CMP, RSP, PROBE_WRAP_LIMIT);
    x86_put_jump_if(code,
                    guard == GUARD_ALARM           ? IF_NEGATIVE
                    : guard == GUARD_WRAP_RETURNED ? IF_ABOVE
                                                   : IF_ABOVE_OR_EQUAL,
                    target);
}

void x86_put_capture(Code *code, unsigned reg, Source captured)
{
    x86_put_window_access(code, OP_STORE, reg, PROBE_CAPTURED + 8U * (captured - FIRST_CAPTURED));
}
