/* encode.c: write single instructions, in whichever encoding the region has.
 *
 * Conditions in Thumb code are written afresh. An IT instruction grows to cover each conditional instruction that
 * directly follows its block, so anything may be put between the members of an original block. */
#include "target/arm/arm.h"

#define ALWAYS_BITS ((uint32_t)ARM_ALWAYS << 28)

enum { THUMB_NOP = 0xbf00, NARROW_MOST = 0xffff };

static void put_word(Code *code, uint32_t word)
{
    if (code->mode && word <= NARROW_MOST)
        put_uint(&code->bytes, word, 2);
    else
        arm_store_word(put_space(&code->bytes, 4), word, code->mode);
}

void arm_put(Code *code, uint32_t thumb, uint32_t a32)
{
    put_word(code, code->mode ? thumb : a32);
}

void arm_put_with_field(Code *code, Place place, unsigned form, uint32_t word)
{
    code_put_field(code, place, form, 0);
    put_word(code, word);
}

void arm_put_room_for_it(Code *code)
{
    code->group_start = (uint32_t)code->bytes.size;
    put_word(code, THUMB_NOP);
    code->group_end = (uint32_t)code->bytes.size;
}

/* The mask has the low bit of each condition after the first, and then a one. */
static bool join_it_block(Code *code, unsigned condition)
{
    if (!code->group_end || code->group_end != code->bytes.size)
        return false;
    uint8_t *state = code->bytes.data + code->group_start;
    unsigned end = *state & -*state & 0xfU;
    if (!*state)
        *state = (uint8_t)(condition << 4 | 8);
    else if (end > 1 && *state >> 5 == condition >> 1)
        *state = (uint8_t)((*state & ~end) | (condition & 1 ? end : 0) | end >> 1);
    else
        return false;
    return true;
}

void arm_put_conditional(Code *code, uint32_t word, unsigned condition)
{
    if (!code->mode) {
        put_word(code, word >> 28 > ARM_ALWAYS ? word : condition << 28 | (word & 0x0fffffff));
        return;
    }
    if (!join_it_block(code, condition)) {
        arm_put_room_for_it(code);
        join_it_block(code, condition);
    }
    put_word(code, word);
    code->group_end = (uint32_t)code->bytes.size;
}

void arm_put_padding(Code *code, size_t size)
{
    for (size_t end = code->bytes.size + size; code->bytes.size < end;)
        arm_put(code, THUMB_NOP, 0xe320f000);
}

static uint32_t wide_move(const Code *code, unsigned d, uint32_t half, bool is_top)
{
    uint32_t word =
        code->mode ? (is_top ? 0xf2c00000 : 0xf2400000) | d << 8 : (is_top ? 0xe3400000 : 0xe3000000) | d << 12;
    return arm_with_half(word, half, code->mode);
}

void arm_put_move(Code *code, unsigned d, unsigned m)
{
    if (d != m)
        arm_put(code, 0x4600 | (d & 8) << 4 | m << 3 | (d & 7), 0xe1a00000 | d << 12 | m);
}

void arm_put_constant(Code *code, unsigned d, uint32_t value, unsigned condition)
{
    for (unsigned is_top = 0; is_top <= (value > UINT16_MAX); is_top++) {
        uint32_t word = wide_move(code, d, value >> 16 * is_top, is_top);
        if (condition == ARM_ALWAYS)
            put_word(code, word);
        else
            arm_put_conditional(code, word, condition);
    }
}

void arm_put_place(Code *code, unsigned d, Place place, uint32_t addend)
{
    bool is_relative = code->layout->is_relocatable;
    if (is_relative)
        addend -= code->mode ? 8 + 4 : 8 + 8;
    arm_put_with_field(code, place, (is_relative ? ARM_FIELD_RELATIVE_PAIR : ARM_FIELD_PAIR) + (unsigned)code->mode,
                       wide_move(code, d, addend, false));
    put_word(code, wide_move(code, d, addend >> 16, true));
    if (is_relative)
        arm_put_data(code, ARM_ADD, d, d, ARM_PC, ARM_LSL, 0);
}

/* All but the second operand. */
static uint32_t data_word(const Code *code, ArmKind kind, unsigned d, unsigned n, bool sets_flags)
{
    uint32_t flags = sets_flags || kind == ARM_CMP ? 1U << 20 : 0;
    if (!code->mode)
        return ALWAYS_BITS | (uint32_t)kind << 21 | flags | (kind == ARM_MOV ? 0 : n << 16) |
               (kind == ARM_CMP ? 0 : d << 12);
    uint32_t operation = kind == ARM_ADD ? 8 : kind == ARM_SUB || kind == ARM_CMP ? 13 : 2;
    return operation << 21 | flags | (kind == ARM_MOV ? ARM_PC : n) << 16 | (kind == ARM_CMP ? ARM_PC : d) << 8;
}

void arm_put_data(Code *code, ArmKind kind, unsigned d, unsigned n, unsigned m, ArmShift shift_kind, unsigned shift)
{
    uint32_t word = data_word(code, kind, d, n, false) | m, type = shift ? shift_kind : ARM_LSL;
    bool is_narrow = kind == ARM_ADD && d == n && !shift;
    arm_put(code,
            is_narrow ? 0x4400 | (d & 8) << 4 | m << 3 | (d & 7)
                      : 0xea000000 | word | shift / 4 << 12 | shift % 4 << 6 | type << 4,
            word | shift << 7 | type << 5);
}

/* Both encodings have a byte at any even place. */
static unsigned immediate_shift(uint32_t value)
{
    return value <= UINT8_MAX ? 0 : (unsigned)__builtin_ctz(value) & ~1U;
}

bool arm_is_immediate(uint32_t value)
{
    return value >> immediate_shift(value) <= UINT8_MAX;
}

void arm_put_immediate(Code *code, ArmKind kind, unsigned d, unsigned n, uint32_t value, bool sets_flags)
{
    uint32_t word = data_word(code, kind, d, n, sets_flags), shift = immediate_shift(value), bits = value;
    if (value > UINT8_MAX) {
        unsigned zeros = (unsigned)__builtin_clz(value);
        bits = (zeros + 8) << 7 | (value >> (24 - zeros) & 0x7f);
    }
    arm_put(code, 0xf0000000 | word | bits >> 11 << 26 | (bits >> 8 & 7) << 12 | (bits & 0xff),
            word | 1U << 25 | (32 - shift) % 32 / 2 << 8 | value >> shift);
}

void arm_put_transfer(Code *code, bool loads, unsigned reg, unsigned base, int32_t offset)
{
    uint32_t operands = (loads ? 1U << 20 : 0) | base << 16 | reg << 12;
    if (offset < 0)
        arm_put(code, 0xf8400c00 | operands | (uint32_t)-offset, 0xe5000000 | operands | (uint32_t)-offset);
    else
        arm_put(code, 0xf8c00000 | operands | (uint32_t)offset, 0xe5800000 | operands | (uint32_t)offset);
}

/* A wide list must have two members. */
static void put_stack_list(Code *code, unsigned list, unsigned extra, const uint32_t forms[4])
{
    if (!list)
        return;
    uint32_t thumb = list & (list - 1) ? forms[1] | list : forms[2] | (uint32_t)__builtin_ctz(list) << 12;
    if (!(list & ~(ARM_LOW_REGISTERS | arm_bit(extra))))
        thumb = forms[0] | (list & ARM_LOW_REGISTERS) | (list >> extra) << 8;
    arm_put(code, thumb, forms[3] | list);
}

void arm_put_push(Code *code, unsigned list)
{
    put_stack_list(code, list, ARM_LR, (const uint32_t[]){0xb400, 0xe92d0000, 0xf84d0d04, 0xe92d0000});
}

void arm_put_pop(Code *code, unsigned list)
{
    put_stack_list(code, list, ARM_PC, (const uint32_t[]){0xbc00, 0xe8bd0000, 0xf85d0b04, 0xe8bd0000});
}

void arm_put_flags_to(Code *code, unsigned reg)
{
    arm_put(code, 0xf3ef8000 | reg << 8, 0xe10f0000 | reg << 12);
}

void arm_put_flags_from(Code *code, unsigned reg)
{
    arm_put(code, 0xf3808800 | reg << 16, 0xe128f000 | reg);
}

enum { CBZ_REACH = 126, NARROW_IF_REACH = 250, NARROW_REACH = 2040, WIDE_IF_REACH = (1 << 20) - 8 };

#define THUMB_WIDE_JUMP 0xf0009000

static void put_thumb_jump_if(Code *code, unsigned condition, Place target)
{
    bool is_close = code_is_near(code, target, NARROW_IF_REACH),
         is_in_reach = code_is_near(code, target, WIDE_IF_REACH);
    if (is_close) {
        arm_put_with_field(code, target, ARM_FIELD_NARROW_IF, 0xd000 | condition << 8);
    } else if (is_in_reach) {
        arm_put_with_field(code, target, ARM_FIELD_WIDE_IF, 0xf0008000 | condition << 22);
    } else {
        size_t skip = arm_put_skip(code, condition ^ 1);
        arm_put_with_field(code, target, ARM_FIELD_WIDE, THUMB_WIDE_JUMP);
        arm_land(code, skip);
    }
}

/* The runtime is Thumb code, but each entry that is jumped to has an ARM instruction before it that switches. */
void arm_put_jump_if(Code *code, unsigned condition, Place target)
{
    if (!code->mode)
        arm_put_with_field(code, target, target.kind == PLACE_RUNTIME ? ARM_FIELD_BRANCH_AHEAD : ARM_FIELD_BRANCH,
                           condition << 28 | 0x0a000000);
    else if (condition != ARM_ALWAYS)
        put_thumb_jump_if(code, condition, target);
    else if (code_is_near(code, target, NARROW_REACH))
        arm_put_with_field(code, target, ARM_FIELD_NARROW, 0xe000);
    else
        arm_put_with_field(code, target, ARM_FIELD_WIDE, THUMB_WIDE_JUMP);
}

void arm_put_jump(Code *code, Place target)
{
    arm_put_jump_if(code, ARM_ALWAYS, target);
}

static size_t put_test_of_zero(Code *code, unsigned test, unsigned reg)
{
    put_word(code, 0xb100 | test << 11 | reg);
    return code->bytes.size - 2;
}

/* Both ways ask the same questions about distances, as every pass must. */
void arm_put_jump_if_zero(Code *code, unsigned test, unsigned reg, Place target)
{
    bool is_close = code_is_ahead(code, target, CBZ_REACH), is_narrow = code_is_near(code, target, NARROW_REACH - 2);
    if (is_close) {
        arm_put_with_field(code, target, ARM_FIELD_CBZ, 0xb100 | test << 11 | reg);
        return;
    }
    size_t skip = put_test_of_zero(code, test ^ 1, reg);
    arm_put_with_field(code, target, is_narrow ? ARM_FIELD_NARROW : ARM_FIELD_WIDE,
                       is_narrow ? 0xe000 : THUMB_WIDE_JUMP);
    arm_land(code, skip);
}

void arm_put_link(Code *code, Place target, bool changes_mode)
{
    changes_mode = target.kind == PLACE_RUNTIME ? !code->mode : changes_mode;
    if (code->mode)
        arm_put_with_field(code, target, ARM_FIELD_WIDE, changes_mode ? 0xf000c000 : 0xf000d000);
    else
        arm_put_with_field(code, target, ARM_FIELD_BRANCH, changes_mode ? 0xfa000000 : 0xeb000000);
}

unsigned arm_misalignment(Code *code)
{
    code->is_aligned = true;
    return (unsigned)(code->bytes.size - code->aligned_offset) % 4;
}

/* Its size does not depend on its alignment, as no piece of code may grow from one pass to the next. */
void arm_put_exchange(Code *code, Place target)
{
    unsigned before = code->mode ? arm_misalignment(code) : 0, after = code->mode ? 2 - before : 0;
    arm_put_padding(code, before);
    arm_put(code, 0x4778, 0xe24ff003); /* bx pc; sub pc, pc, #3 */
    arm_put_padding(code, code->mode ? 2 : 0);
    code->mode = !code->mode;
    arm_put_with_field(code, target, code->mode ? ARM_FIELD_WIDE : ARM_FIELD_BRANCH,
                       code->mode ? THUMB_WIDE_JUMP : 0xea000000);
    code->mode = !code->mode;
    arm_put_padding(code, after);
}

size_t arm_put_skip(Code *code, unsigned condition)
{
    size_t skip = code->bytes.size;
    arm_put(code, condition == ARM_ALWAYS ? 0xe000 : 0xd000 | condition << 8, condition << 28 | 0x0a000000);
    return skip;
}

size_t arm_put_skip_unless_zero(Code *code, unsigned reg)
{
    return put_test_of_zero(code, ARM_NE, reg);
}

void arm_land(Code *code, size_t skip)
{
    uint8_t *branch = code->bytes.data + skip;
    unsigned form = branch[1] >> 4 == 0xb   ? ARM_FIELD_CBZ
                    : branch[1] >> 4 == 0xd ? ARM_FIELD_NARROW_IF
                                            : ARM_FIELD_NARROW;
    arm_apply_fixup(branch, code->mode ? form : ARM_FIELD_BRANCH, skip, code->bytes.size);
    code->group_end = 0;
}
