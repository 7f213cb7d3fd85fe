/* read_thumb.c: take a Thumb instruction apart, of 16 bits or of 32. */
#include "target/arm/fields.h"

static bool data(ArmOp *op, unsigned kind, unsigned d, unsigned n, bool sets_flags)
{
    op->d = is_comparison(kind) ? ARM_NONE : writes(op, d);
    op->n = kind == ARM_MOV || kind == ARM_MVN ? ARM_NONE : reads(op, n);
    arm_set_data_kind(op, kind, sets_flags || is_comparison(kind));
    return true;
}

static bool read_low_data(ArmOp *op, bool sets_flags)
{
    static const uint8_t with_byte[] = {ARM_MOV, ARM_CMP, ARM_ADD, ARM_SUB};
    if (flag(op, 13)) {
        op->immediate = (int32_t)field(op, 0, 8);
        return data(op, with_byte[field(op, 11, 2)], field(op, 8, 3), field(op, 8, 3), sets_flags);
    }
    if (field(op, 11, 2) != 3) {
        op->m = reads(op, field(op, 3, 3));
        arm_set_shift(op, field(op, 11, 2), field(op, 6, 5));
        op->is_unusual = op->word == 0;
        return data(op, ARM_MOV, field(op, 0, 3), ARM_NONE, sets_flags);
    }
    if (flag(op, 10))
        op->immediate = (int32_t)field(op, 6, 3);
    else
        op->m = reads(op, field(op, 6, 3));
    return data(op, flag(op, 9) ? ARM_SUB : ARM_ADD, field(op, 0, 3), field(op, 3, 3), sets_flags);
}

static bool read_two_registers(ArmOp *op, bool sets_flags)
{
    static const uint8_t kinds[] = {ARM_AND, ARM_EOR,        ARM_ARITHMETIC, ARM_ARITHMETIC, ARM_ARITHMETIC, ARM_ADC,
                                    ARM_SBC, ARM_ARITHMETIC, ARM_TST,        ARM_RSB,        ARM_CMP,        ARM_CMN,
                                    ARM_ORR, ARM_ARITHMETIC, ARM_BIC,        ARM_MVN};
    unsigned kind = kinds[field(op, 6, 4)], d = field(op, 0, 3), m = field(op, 3, 3);
    if (kind == ARM_RSB)
        return data(op, kind, d, m, sets_flags);
    op->m = reads(op, m);
    return data(op, kind, d, d, sets_flags);
}

static bool read_high_registers(ArmOp *op)
{
    static const uint8_t kinds[] = {ARM_ADD, ARM_CMP, ARM_MOV};
    unsigned d = field(op, 0, 3) | field(op, 7, 1) << 3;
    op->m = reads(op, field(op, 3, 4));
    if (field(op, 8, 2) == 3) {
        op->kind = flag(op, 7) ? ARM_BLX : ARM_BX;
        writes(op, flag(op, 7) ? ARM_LR : ARM_NONE);
        return !field(op, 0, 3) && !(flag(op, 7) && op->m == ARM_PC);
    }
    data(op, kinds[field(op, 8, 2)], d, d, false);
    if (op->kind == ARM_MOV && d == op->m && d != ARM_PC) { /* the no-op of Thumb-1 */
        op->kind = ARM_NOP;
        op->read = op->written = 0;
    }
    return op->kind == ARM_CMP ? !(op->read & arm_bit(ARM_PC)) : op->m != ARM_PC || d < ARM_SP || d == ARM_LR;
}

static bool transfer(ArmOp *op, unsigned reg, unsigned base, unsigned size, unsigned index, bool loads)
{
    op->n = reads(op, base);
    op->immediate = (int32_t)(index * size);
    arm_set_transfer(op, reg, size, loads);
    return true;
}

static bool list(ArmOp *op, unsigned base, unsigned registers, bool rises, bool writes_back, bool loads)
{
    op->n = reads(op, base);
    arm_set_list(op, registers, loads);
    arm_set_block(op, 4 * (unsigned)__builtin_popcount(registers), rises, false, writes_back);
    return registers != 0;
}

static bool read_if_then(ArmOp *op)
{
    enum { LAST_HINT = 5 };
    unsigned condition = field(op, 4, 4), mask = field(op, 0, 4);
    op->kind = mask ? ARM_IT : condition ? ARM_SYSTEM : ARM_NOP;
    op->immediate = (int32_t)field(op, 0, 8);
    op->is_unusual = mask ? condition == ARM_ALWAYS : condition > LAST_HINT;
    return !mask || condition < ARM_ALWAYS || (condition == ARM_ALWAYS && !(mask & (mask - 1)));
}

static bool read_miscellany(ArmOp *op)
{
    switch (field(op, 8, 4)) {
    case 0x0:
        op->immediate = (int32_t)(4 * field(op, 0, 7));
        return data(op, flag(op, 7) ? ARM_SUB : ARM_ADD, ARM_SP, ARM_SP, false);
    case 0x1:
    case 0x3:
    case 0x9:
    case 0xb:
        op->kind = ARM_CBZ;
        op->test = flag(op, 11) ? ARM_NE : ARM_EQ;
        op->immediate = (int32_t)(field(op, 3, 5) << 1 | field(op, 9, 1) << 6);
        op->m = reads(op, field(op, 0, 3));
        return true;
    case 0x2: /* extensions */
    case 0xa: /* reversals */
        op->m = reads(op, field(op, 3, 3));
        op->d = writes(op, field(op, 0, 3));
        return field(op, 6, 6) != 0x2a;
    case 0x4:
    case 0x5:
        return list(op, ARM_SP, field(op, 0, 8) | field(op, 8, 1) << ARM_LR, false, true, false);
    case 0xc:
    case 0xd:
        return list(op, ARM_SP, field(op, 0, 8) | field(op, 8, 1) << ARM_PC, true, true, true);
    case 0x6: /* SETEND and CPS */
        op->kind = ARM_SYSTEM;
        return field(op, 6, 2) == 1;
    case 0xe: /* a debugger may look at any register, and answer in r0; 0xab asks it for a system call */
        op->kind = field(op, 0, 8) == 0xab ? ARM_SVC : ARM_SYSTEM;
        op->read = (uint16_t)(arm_bit(ARM_PC) - 1);
        writes(op, ARM_R0);
        return true;
    case 0xf:
        return read_if_then(op);
    default:
        return false;
    }
}

static bool read_short_branch(ArmOp *op)
{
    unsigned condition = field(op, 8, 4);
    op->kind = condition < ARM_ALWAYS ? ARM_B : condition == ARM_ALWAYS ? ARM_TRAP : ARM_SVC;
    if (op->kind != ARM_B)
        return true;
    op->immediate = sign_extended(field(op, 0, 8) << 1, 9);
    op->test = (uint8_t)condition;
    return true;
}

static bool read_narrow(ArmOp *op, bool sets_flags)
{
    static const uint8_t sizes[] = {4, 2, 1, 1, 4, 2, 1, 2};
    unsigned low = field(op, 0, 3), base = field(op, 3, 3), high = field(op, 8, 3), byte = field(op, 0, 8);
    bool loads = flag(op, 11);
    switch (field(op, 12, 4)) {
    case 0x4:
        if (loads)
            return transfer(op, high, ARM_PC, 4, byte, true);
        return flag(op, 10) ? read_high_registers(op) : read_two_registers(op, sets_flags);
    case 0x5:
        op->m = reads(op, field(op, 6, 3));
        return transfer(op, low, base, sizes[field(op, 9, 3)], 0, field(op, 9, 3) >= 3);
    case 0x6:
        return transfer(op, low, base, 4, field(op, 6, 5), loads);
    case 0x7:
        return transfer(op, low, base, 1, field(op, 6, 5), loads);
    case 0x8:
        return transfer(op, low, base, 2, field(op, 6, 5), loads);
    case 0x9:
        return transfer(op, high, ARM_SP, 4, byte, loads);
    case 0xa:
        op->immediate = (int32_t)(4 * byte);
        return data(op, ARM_ADD, high, flag(op, 11) ? ARM_SP : ARM_PC, false);
    case 0xb:
        return read_miscellany(op);
    case 0xc:
        return list(op, high, byte, true, !loads || !(byte & arm_bit(high)), loads);
    case 0xd:
        return read_short_branch(op);
    case 0xe:
        op->kind = ARM_B;
        op->immediate = sign_extended(field(op, 0, 11) << 1, 12);
        return true;
    default:
        return read_low_data(op, sets_flags);
    }
}

/* Of the wide instructions, only loads and ADR may name the PC. */
static bool avoids_pc(const ArmOp *op)
{
    return !((op->read | op->written) & arm_bit(ARM_PC));
}

static bool read_exclusive(ArmOp *op)
{
    enum { HAS_STATUS = 4, PAIR = 3 };
    bool loads = flag(op, 20), is_word = !flag(op, 23);
    unsigned form = field(op, 4, 4);
    op->n = reads_field(op, 16);
    if (!is_word && form < 2) {
        op->kind = ARM_TABLE_BRANCH;
        op->m = reads_field(op, 0);
        op->shift = (uint8_t)form;
        op->access_size = (uint16_t)(1U << form);
        op->loads = true;
        return loads && field(op, 8, 8) == 0xf0 && op->m != ARM_PC && op->m != ARM_SP && op->n != ARM_SP;
    }
    arm_set_transfer(op, field(op, 12, 4), is_word ? 4 : 1U << form % 4, loads);
    if (is_word)
        op->immediate = (int32_t)(4 * field(op, 0, 8));
    else if (form % 4 == PAIR)
        (loads ? writes_field : reads_field)(op, 8);
    if (is_word || (form & HAS_STATUS)) {
        op->kind = ARM_EXCLUSIVE;
        writes(op, loads ? ARM_NONE : field(op, is_word ? 8 : 0, 4));
    }
    return avoids_pc(op) && (is_word || form >= HAS_STATUS);
}

static bool read_several(ArmOp *op)
{
    bool is_before = flag(op, 24), adds = flag(op, 23), writes_back = flag(op, 21), loads = flag(op, 20);
    if (!flag(op, 22))
        return list(op, field(op, 16, 4), field(op, 0, 16), adds, writes_back, loads) && is_before != adds &&
               !(op->read & arm_bit(ARM_PC)) && !(op->list & arm_bit(ARM_SP));
    if (!is_before && !writes_back)
        return read_exclusive(op);
    op->n = reads_field(op, 16);
    op->immediate = (int32_t)(4 * field(op, 0, 8));
    op->offset_field = 0xff;
    arm_set_transfer(op, field(op, 12, 4), 8, loads);
    arm_set_indexing(op, adds, is_before, writes_back);
    return (loads ? writes_field : reads_field)(op, 8) != ARM_PC && op->d != ARM_PC &&
           (op->n != ARM_PC || (loads && !writes_back));
}

static bool read_wide_data(ArmOp *op)
{
    enum { UNDEFINED = 0xff, OTHER = ARM_ARITHMETIC };
    /* Each has another meaning without a destination, or without a first operand. */
    static const uint8_t kinds[][3] = {{ARM_AND, ARM_TST, ARM_AND},
                                       {ARM_BIC, ARM_BIC, ARM_BIC},
                                       {ARM_ORR, ARM_ORR, ARM_MOV},
                                       {OTHER, OTHER, ARM_MVN},
                                       {ARM_EOR, ARM_TEQ, ARM_EOR},
                                       {UNDEFINED},
                                       {OTHER, OTHER, OTHER},
                                       {UNDEFINED},
                                       {ARM_ADD, ARM_CMN, ARM_ADD},
                                       {UNDEFINED},
                                       {ARM_ADC, ARM_ADC, ARM_ADC},
                                       {ARM_SBC, ARM_SBC, ARM_SBC},
                                       {UNDEFINED},
                                       {ARM_SUB, ARM_CMP, ARM_SUB},
                                       {ARM_RSB, ARM_RSB, ARM_RSB},
                                       {UNDEFINED}};
    const uint8_t *row = kinds[field(op, 21, 4)];
    unsigned d = field(op, 8, 4), n = field(op, 16, 4);
    bool sets_flags = flag(op, 20);
    return row[0] != UNDEFINED && !flag(op, 15) &&
           data(op,
                row[d == ARM_PC && sets_flags ? 1
                    : n == ARM_PC             ? 2
                                              : 0],
                d, n, sets_flags) &&
           avoids_pc(op);
}

static unsigned twelve_bits(const ArmOp *op)
{
    return field(op, 26, 1) << 11 | field(op, 12, 3) << 8 | field(op, 0, 8);
}

static int32_t expanded_immediate(unsigned bits)
{
    static const uint32_t patterns[] = {1, 0x00010001, 0x01000100, 0x01010101};
    return (int32_t)(bits < 0x400 ? (bits & 0xff) * patterns[bits >> 8]
                                  : rotated_right(0x80 | (bits & 0x7f), bits >> 7));
}

static bool read_plain_immediate(ArmOp *op)
{
    enum { ADDW = 0, MOVW = 4, SUBW = 10, MOVT = 12, FIRST_BIT_FIELD = 16, BFI = 22, LAST_BIT_FIELD = 28 };
    unsigned form = field(op, 20, 5), d = field(op, 8, 4), n = field(op, 16, 4);
    if (form == ADDW || form == SUBW) {
        op->immediate = (int32_t)twelve_bits(op);
        return data(op, form == ADDW ? ARM_ADD : ARM_SUB, d, n, false) && d != ARM_PC;
    }
    if (form == MOVW || form == MOVT) {
        op->immediate = (int32_t)(n << 12 | twelve_bits(op));
        return data(op, form == MOVW ? ARM_MOV : ARM_MOVT, d, d, false) && d != ARM_PC;
    }
    op->d = writes(op, d);
    reads(op, form == BFI ? d : ARM_NONE);
    op->n = reads(op, form == BFI && n == ARM_PC ? ARM_NONE : n);
    return form >= FIRST_BIT_FIELD && form <= LAST_BIT_FIELD && form % 2 == 0 && !flag(op, 26) && avoids_pc(op);
}

static bool read_control(ArmOp *op)
{
    enum { MSR = 0x38, BARRIER = 0x3b, MRS = 0x3e, UDF = 0x7f };
    unsigned form = field(op, 20, 7);
    op->kind = form == UDF ? ARM_TRAP : op->word == 0xf3af8000 ? ARM_NOP : ARM_SYSTEM;
    if ((form & ~1U) == MSR)
        reads_field(op, 16);
    if ((form & ~1U) == MRS) {
        op->d = writes_field(op, 8);
        op->flags_read = ARM_SET_FLAGS;
    }
    return form == UDF ? flag(op, 13) : ((form >= MSR && form <= BARRIER) || (form & ~1U) == MRS) && avoids_pc(op);
}

static bool read_wide_branch(ArmOp *op)
{
    unsigned sign = field(op, 26, 1), first = field(op, 13, 1), second = field(op, 11, 1), low = field(op, 0, 11) << 1;
    if (!flag(op, 14) && !flag(op, 12)) {
        if (field(op, 22, 4) >= ARM_ALWAYS)
            return read_control(op);
        op->kind = ARM_B;
        op->test = (uint8_t)field(op, 22, 4);
        op->immediate = sign_extended(sign << 20 | second << 19 | first << 18 | field(op, 16, 6) << 12 | low, 21);
        return true;
    }
    op->kind = !flag(op, 14) ? ARM_B : flag(op, 12) ? ARM_BL : ARM_BL_EXCHANGE;
    writes(op, flag(op, 14) ? ARM_LR : ARM_NONE);
    op->immediate = sign_extended(
        sign << 24 | (first ^ sign ^ 1) << 23 | (second ^ sign ^ 1) << 22 | field(op, 16, 10) << 12 | low, 25);
    return op->kind != ARM_BL_EXCHANGE || !flag(op, 0);
}

static bool read_wide_transfer(ArmOp *op)
{
    unsigned size = 1U << field(op, 21, 2), reg = field(op, 12, 4);
    bool loads = flag(op, 20), is_valid = size < (flag(op, 24) ? 4 : 8);
    op->n = reads_field(op, 16);
    if (loads && size < 4 && reg == ARM_PC)
        op->kind = ARM_PRELOAD;
    else
        arm_set_transfer(op, reg, size, loads);
    if (flag(op, 23) || op->n == ARM_PC) {
        op->immediate = (int32_t)field(op, 0, 12);
        op->offset_field = 0xfff;
        arm_set_indexing(op, flag(op, 23), true, false);
    } else if (flag(op, 11)) {
        op->immediate = (int32_t)field(op, 0, 8);
        arm_set_indexing(op, flag(op, 9), flag(op, 10), flag(op, 8));
        is_valid &= flag(op, 10) || flag(op, 8);
    } else {
        op->m = reads_field(op, 0);
        op->shift = (uint8_t)field(op, 4, 2);
        is_valid &= !field(op, 6, 5) && op->m != ARM_PC && op->m != ARM_SP;
    }
    return is_valid && (loads || avoids_pc(op));
}

/* Shifts by a register, extensions, and parallel and saturating arithmetic. */
static bool read_register_data(ArmOp *op)
{
    bool is_shift = !flag(op, 23) && !field(op, 4, 4);
    op->d = writes_field(op, 8);
    op->m = reads_field(op, 0);
    may_read_field(op, 16);
    op->flags_written = is_shift && flag(op, 20) ? ARM_SET_NZ : 0;
    return field(op, 12, 4) == 0xf && avoids_pc(op);
}

static bool read_multiply(ArmOp *op)
{
    bool is_long = flag(op, 23), divides = is_long && field(op, 4, 4) == 0xf;
    op->d = writes_field(op, 8);
    op->n = reads_field(op, 16);
    op->m = reads_field(op, 0);
    if (!is_long) {
        may_read_field(op, 12);
    } else if (!divides) {
        writes_field(op, 12);
        op->read |= flag(op, 22) ? op->written : 0;
    }
    return avoids_pc(op) && (is_long || !field(op, 6, 2));
}

static bool read_wide(ArmOp *op)
{
    switch (field(op, 25, 4)) {
    case 0x4:
        return read_several(op);
    case 0x5:
        op->m = reads_field(op, 0);
        arm_set_shift(op, field(op, 4, 2), field(op, 12, 3) << 2 | field(op, 6, 2));
        return read_wide_data(op);
    case 0x8:
    case 0xa:
        if (flag(op, 15))
            return read_wide_branch(op);
        op->immediate = expanded_immediate(twelve_bits(op));
        return read_wide_data(op);
    case 0x9:
    case 0xb:
        return flag(op, 15) ? read_wide_branch(op) : read_plain_immediate(op);
    case 0xc:
        return flag(op, 24) && !flag(op, 20) ? arm_read_vector_transfer(op) : read_wide_transfer(op);
    case 0xd:
        return flag(op, 24) ? read_multiply(op) : read_register_data(op);
    default:
        op->kind = ARM_COPROCESSOR;
        return field(op, 24, 4) == 0xf || arm_read_coprocessor(op);
    }
}

bool arm_read_thumb(Slice bytes, unsigned it_state, ArmOp *op)
{
    enum { FIRST_WIDE = 0xe800 };
    uint32_t word = bytes.size >= 2 ? (uint32_t)load_uint(bytes.data, 2) : FIRST_WIDE;
    bool is_wide = word >= FIRST_WIDE;
    if (is_wide && bytes.size < 4)
        return false;
    if (is_wide)
        word = word << 16 | (uint32_t)load_uint(bytes.data + 2, 2);
    *op = blank_operation(word, is_wide ? 4 : 2, true, it_state ? it_state >> 4 : ARM_ALWAYS);
    op->test = ARM_ALWAYS;
    if (!(is_wide ? read_wide(op) : read_narrow(op, !it_state)))
        return false;
    bool has_own_test = op->test != ARM_ALWAYS;
    if (op->kind == ARM_B && has_own_test)
        op->condition = op->test;
    bool branches = (op->kind >= ARM_B && op->kind <= ARM_TABLE_BRANCH) || (op->written & arm_bit(ARM_PC));
    return !it_state || !(has_own_test || op->kind == ARM_IT || (branches && arm_next_it_state(it_state)));
}
