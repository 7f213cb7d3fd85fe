/* formula.c: work out a value for a probe, from the program's registers or from where they wait. */
#include "target/x86/sequence.h"

enum { OP_SET_IF = 0x0f90, OP_WITH_BYTE = 0x83 };

void x86_put_operation(Code *code, bool is_wide, unsigned opcode, unsigned reg, Operand operand)
{
    bool has_base = operand.base != NO_REGISTER, has_index = operand.index != NO_REGISTER;
    unsigned extension = (is_wide ? 8U : 0) | (reg >= R8 ? 4U : 0) | (has_index && operand.index >= R8 ? 2U : 0) |
                         (has_base && operand.base >= R8 ? 1U : 0);
    if (operand.is_in_window)
        put_u8(&code->bytes, 0x65);
    if (extension || (opcode & ~0xfU) == OP_SET_IF) /* without it, four of the byte registers are others */
        put_u8(&code->bytes, 0x40 | extension);
    if (opcode > UINT8_MAX)
        put_u8(&code->bytes, opcode >> 8);
    put_u8(&code->bytes, opcode);
    unsigned base = has_base ? operand.base & 7 : RBP;
    size_t size = !has_base || operand.offset != (int8_t)operand.offset ? 4 : operand.offset || base == RBP;
    bool is_scaled = !operand.is_register && (has_index || !has_base || base == RSP);
    unsigned mode = operand.is_register ? 3 : !has_base ? 0 : size == 4 ? 2 : (unsigned)size;
    put_u8(&code->bytes, mode << 6 | (reg & 7) << 3 | (is_scaled ? RSP : base));
    if (is_scaled)
        put_u8(&code->bytes,
               (unsigned)__builtin_ctz(operand.scale) << 6 | (has_index ? operand.index & 7 : RSP) << 3 | base);
    put_uint(&code->bytes, (uint64_t)operand.offset, operand.is_register ? 0 : size);
}

static void put_move_opcode(Code *code, unsigned reg, bool is_wide)
{
    if (is_wide || reg >= R8)
        put_u8(&code->bytes, 0x40U | (is_wide ? 8U : 0) | (reg >= R8 ? 1U : 0));
    put_u8(&code->bytes, 0xb8 | (reg & 7));
}

void x86_put_constant(Code *code, unsigned reg, int64_t value)
{
    bool is_wide = value != (uint32_t)value;
    put_move_opcode(code, reg, is_wide);
    put_uint(&code->bytes, (uint64_t)value, is_wide ? 8 : 4);
}

Operand x86_slot_of(Source source)
{
    return window_operand(source >= FIRST_CAPTURED ? PROBE_CAPTURED + 8 * (source - FIRST_CAPTURED)
                                                   : PROBE_SAVED + 8 * source);
}

static bool is_at_hand(const Prober *prober, Source source)
{
    return source < FIRST_CAPTURED && !(prober->dirty & x86_register_bit(source));
}

static Operand operand_of(const Prober *prober, Source source)
{
    return is_at_hand(prober, source) ? register_operand(source) : x86_slot_of(source);
}

/* Gives a register that has the source's value: its own, or else `spare`. */
static unsigned fetch(Prober *prober, Source source, unsigned spare)
{
    if (is_at_hand(prober, source))
        return source;
    x86_put_operation(prober->code, true, OP_LOAD, spare, x86_slot_of(source));
    prober->dirty |= x86_register_bit(spare);
    return spare;
}

static void add_to(Prober *prober, unsigned result, Operand operand)
{
    x86_put_operation(prober->code, true, OP_ADD, result, operand);
    prober->has_changed_flags = true;
}

static void put_sum(Prober *prober, const Formula *formula, unsigned result)
{
    Code *code = prober->code;
    bool is_wide = !(formula->traits & FORMULA_IS_NARROW);
    Operand sum = {NO_REGISTER, NO_REGISTER, formula->scale, .offset = (int32_t)formula->offset};
    if (formula->base == NO_SOURCE && formula->index == NO_SOURCE) {
        x86_put_constant(code, result, is_wide ? formula->offset : (uint32_t)formula->offset);
    } else if (is_at_hand(prober, formula->index) ? formula->index != result
                                                  : is_at_hand(prober, formula->base) && formula->base != result) {
        sum.index = fetch(prober, formula->index, result);
        sum.base = fetch(prober, formula->base, result);
        bool is_copy = is_wide && sum.index == NO_REGISTER && !sum.offset;
        if (!is_copy || sum.base != result)
            x86_put_operation(code, is_wide, is_copy ? OP_LOAD : OP_LEA, result,
                              is_copy ? register_operand(sum.base) : sum);
    } else { /* the one register must do for both */
        sum.index = fetch(prober, formula->index, result);
        x86_put_operation(code, true, OP_LEA, result, sum);
        prober->dirty |= x86_register_bit(result);
        if (formula->base != NO_SOURCE)
            add_to(prober, result, operand_of(prober, formula->base));
        if (!is_wide)
            x86_put_operation(code, false, OP_LOAD, result, register_operand(result));
    }
}

void x86_put_saved_flags(Code *code)
{
    x86_put_operation(code, false, OP_LOAD, RAX, window_operand(PROBE_FLAGS));
    x86_put_flags_from_rax(code);
}

/* `loop` and its kin are taken unless the count comes to 0, and jrcxz only if it is 0. */
static void put_condition(Prober *prober, const Formula *formula, unsigned result)
{
    enum { LOOP_UNLESS_EQUAL = 0xe0, LOOP = 0xe2 };
    Code *code = prober->code;
    unsigned opcode = (unsigned)formula->offset;
    if (prober->has_changed_flags)
        x86_put_saved_flags(code);
    prober->dirty |= x86_register_bit(result) | (prober->has_changed_flags ? x86_register_bit(RAX) : 0);
    x86_put_constant(code, result, opcode >= LOOP);
    if (opcode < LOOP)
        x86_put_operation(code, false,
                          OP_SET_IF | (opcode < LOOP_UNLESS_EQUAL    ? opcode & 0xf
                                       : opcode == LOOP_UNLESS_EQUAL ? IF_NOT_EQUAL
                                                                     : IF_EQUAL),
                          0, register_operand(result));
    prober->has_changed_flags = opcode >= LOOP_UNLESS_EQUAL;
    if (opcode < LOOP_UNLESS_EQUAL)
        return;
    x86_put_operation(code, !(formula->traits & FORMULA_IS_NARROW), OP_WITH_BYTE, EXTEND_COMPARE,
                      operand_of(prober, formula->base));
    put_u8(&code->bytes, opcode != SHORT_JUMP_IF_RCX_ZERO);
    size_t stands =
        x86_put_short_branch(code, SHORT_JUMP_IF | (opcode == SHORT_JUMP_IF_RCX_ZERO ? IF_EQUAL : IF_NOT_EQUAL));
    x86_put_constant(code, result, 0);
    x86_land_short_branch(code, stands);
}

/* rdx may hold an argument already, so it waits in r11. */
static void put_time(Prober *prober, unsigned result)
{
    enum { EXTEND_SHIFT_LEFT = 4 };
    Code *code = prober->code;
    x86_put_operation(code, true, OP_LOAD, R11, register_operand(RDX));
    PUT(code, 0x0f, 0x31); /* rdtsc */
    x86_put_operation(code, true, OP_SHIFT, EXTEND_SHIFT_LEFT, register_operand(RDX));
    put_u8(&code->bytes, 32);
    add_to(prober, RAX, register_operand(RDX));
    x86_put_operation(code, true, OP_LOAD, RDX, register_operand(R11));
    x86_put_operation(code, true, OP_LOAD, result, register_operand(RAX));
    prober->dirty |= x86_register_bit(RAX) | x86_register_bit(R11);
}

uint64_t x86_formula_changes(const Formula *formula)
{
    return (formula->kind == FORMULA_TIME || formula->kind == FORMULA_TAKEN ? x86_register_bit(RAX) : 0) |
           (formula->kind == FORMULA_TIME || (formula->traits & FORMULA_IN_THREAD) ? x86_register_bit(R11) : 0);
}

void x86_put_formula(Prober *prober, const Formula *formula, unsigned result)
{
    Code *code = prober->code;
    switch ((FormulaKind)formula->kind) {
    case FORMULA_SYSTEM_RESULT: /* here a failure is negative already */
    case FORMULA_SUM:
        put_sum(prober, formula, result);
        break;
    case FORMULA_ORIGINAL:
        x86_put_address(code, result, (uint64_t)formula->offset);
        break;
    case FORMULA_SITE:
        put_move_opcode(code, result, false);
        x86_put_sum(code, (Place){PLACE_SITE, (uint64_t)formula->offset}, 0);
        break;
    case FORMULA_TAKEN:
        put_condition(prober, formula, result);
        break;
    case FORMULA_WORD:
        x86_put_operation(code, true, OP_LOAD, result, window_operand((int32_t)formula->offset));
        break;
    case FORMULA_TIME:
        put_time(prober, result);
        break;
    case FORMULA_EXECUTED:
        x86_put_operation(code, true, OP_LOAD, result, window_operand(PROBE_CLOCK));
        for (int32_t i = 1; i < CLOCK_STRIPES; i++)
            add_to(prober, result, window_operand(PROBE_CLOCK + 8 * i));
        if (formula->offset)
            x86_put_operation(code, true, OP_LEA, result, memory_operand(result, (int32_t)formula->offset));
        break;
    }
    prober->dirty |= x86_register_bit(result);
    if (formula->traits & FORMULA_IN_THREAD) {
        PUT(code, 0xf3, 0x49, 0x0f, 0xae, 0xc3); /* rdfsbase %r11 */
        add_to(prober, result, register_operand(R11));
        prober->dirty |= x86_register_bit(R11);
    }
    if (formula->traits & FORMULA_LOADS)
        x86_put_operation(code, true, OP_LOAD, result, memory_operand(result, 0));
}

void x86_store_formula(Prober *prober, const Formula *formula, Operand place, unsigned spare)
{
    bool is_simple = formula->kind == FORMULA_SUM && !formula->traits && formula->index == NO_SOURCE;
    if (is_simple && formula->base == NO_SOURCE && formula->offset == (int32_t)formula->offset) {
        x86_put_operation(prober->code, true, OP_MOVE_CONSTANT, 0, place);
        put_uint(&prober->code->bytes, (uint64_t)formula->offset, 4);
    } else if (is_simple && formula->base != NO_SOURCE && !formula->offset) {
        x86_put_operation(prober->code, true, OP_STORE, fetch(prober, formula->base, spare), place);
    } else {
        x86_put_formula(prober, formula, spare);
        x86_put_operation(prober->code, true, OP_STORE, spare, place);
    }
}
