/* read_a32.c: take an instruction of the 32-bit ARM encoding apart. */
#include "target/arm/fields.h"

static bool avoids_pc(const ArmOp *op)
{
    return !((op->read | op->written) & arm_bit(ARM_PC));
}

static bool read_data(ArmOp *op)
{
    unsigned kind = field(op, 21, 4);
    bool has_no_first = kind == ARM_MOV || kind == ARM_MVN, shifts_by_register = !flag(op, 25) && flag(op, 4);
    op->d = is_comparison(kind) ? ARM_NONE : writes_field(op, 12);
    op->n = has_no_first ? ARM_NONE : reads_field(op, 16);
    op->is_unusual = (has_no_first && field(op, 16, 4)) || (is_comparison(kind) && field(op, 12, 4)) || !op->word;
    if (flag(op, 25))
        op->immediate = (int32_t)rotated_right(field(op, 0, 8), 2 * field(op, 8, 4));
    else
        op->m = reads_field(op, 0);
    if (shifts_by_register)
        reads_field(op, 8);
    else if (!flag(op, 25))
        arm_set_shift(op, field(op, 5, 2), field(op, 7, 5));
    arm_set_data_kind(op, kind, flag(op, 20));
    if (shifts_by_register) {
        op->kind = ARM_ARITHMETIC;
        return avoids_pc(op);
    }
    if (kind == ARM_MOV && op->d == op->m && op->d != ARM_PC && !op->shift && !flag(op, 20)) { /* the old no-op */
        op->kind = ARM_NOP;
        op->read = op->written = 0;
    }
    return op->d != ARM_PC || !flag(op, 20); /* that returns from an exception */
}

static bool multiply(ArmOp *op, bool is_long, bool accumulates)
{
    op->d = writes_field(op, 16);
    op->n = reads_field(op, 0);
    op->m = reads_field(op, 8);
    if (is_long)
        writes_field(op, 12);
    if (accumulates)
        op->read |= (uint16_t)(is_long ? op->written : arm_bit(field(op, 12, 4)));
    return avoids_pc(op);
}

static bool read_synchronisation(ArmOp *op)
{
    static const uint8_t sizes[] = {4, 8, 1, 2};
    bool loads = flag(op, 20), is_swap = !flag(op, 23);
    unsigned reg = field(op, loads ? 12 : 0, 4), size = sizes[field(op, 21, 2)];
    op->n = reads_field(op, 16);
    arm_set_transfer(op, reg, size, loads);
    if (size == 8)
        (loads ? writes : reads)(op, reg + 1);
    if (is_swap || flag(op, 9)) {
        op->kind = ARM_EXCLUSIVE;
        op->loads |= is_swap;
        writes_field(op, 12);
    }
    return avoids_pc(op) && (is_swap ? !field(op, 20, 2) && !field(op, 8, 4) : field(op, 10, 2) == 3);
}

static bool finish_transfer(ArmOp *op)
{
    arm_set_indexing(op, flag(op, 23), flag(op, 24), !flag(op, 24) || flag(op, 21));
    op->is_unusual = !flag(op, 24) && flag(op, 21); /* unprivileged */
    if (op->stores && op->d == ARM_PC)
        reads_field(op, 12);
    return op->m != ARM_PC && !(op->writes_back && op->n == ARM_PC) && (op->d != ARM_PC || op->access_size == 4);
}

static bool read_extra_transfer(ArmOp *op)
{
    unsigned form = field(op, 5, 2), reg = field(op, 12, 4);
    bool is_pair = !flag(op, 20) && form > 1, loads = is_pair ? form == 2 : flag(op, 20);
    op->n = reads_field(op, 16);
    arm_set_transfer(op, reg, is_pair ? 8 : form == 2 ? 1 : 2, loads);
    if (is_pair)
        (loads ? writes : reads)(op, reg + 1);
    if (flag(op, 22)) {
        op->immediate = (int32_t)(field(op, 8, 4) << 4 | field(op, 0, 4));
        op->offset_field = 0xf0f;
    } else {
        op->m = reads_field(op, 0);
    }
    return finish_transfer(op) && (!is_pair || (reg % 2 == 0 && reg != ARM_LR));
}

static void read_offset(ArmOp *op)
{
    op->n = reads_field(op, 16);
    if (flag(op, 25)) {
        op->m = reads_field(op, 0);
        arm_set_shift(op, field(op, 5, 2), field(op, 7, 5));
    } else {
        op->immediate = (int32_t)field(op, 0, 12);
        op->offset_field = 0xfff;
    }
}

static bool read_miscellany(ArmOp *op)
{
    enum { STATUS, BX_OR_CLZ, BLX = 3, CRC = 4, SATURATING = 5, BKPT = 7 };
    unsigned form = field(op, 4, 3), variant = field(op, 21, 2);
    if (form == STATUS) {
        op->kind = ARM_SYSTEM;
        op->flags_read = flag(op, 21) ? 0 : ARM_SET_FLAGS;
        return (flag(op, 21) ? reads_field(op, 0) : writes_field(op, 12)) != ARM_PC;
    }
    if (form == BKPT) {
        op->kind = ARM_TRAP;
        return variant == 1;
    }
    op->m = reads_field(op, 0);
    if ((form == BX_OR_CLZ || form == BLX) && variant == 1) {
        op->kind = form == BLX ? ARM_BLX : ARM_BX;
        writes(op, form == BLX ? ARM_LR : ARM_NONE);
        return field(op, 8, 12) == 0xfff && (form != BLX || op->m != ARM_PC);
    }
    op->d = writes_field(op, 12);
    may_read_field(op, 16);
    return avoids_pc(op) && (form == CRC || form == SATURATING || (form == BX_OR_CLZ && variant == 3));
}

static bool read_register_forms(ArmOp *op)
{
    bool is_special = field(op, 23, 2) == 2 && !flag(op, 20);
    if (flag(op, 7) && flag(op, 4)) {
        if (field(op, 5, 2))
            return read_extra_transfer(op);
        if (flag(op, 24))
            return read_synchronisation(op);
        op->flags_written = flag(op, 20) ? ARM_SET_NZ : 0;
        return multiply(op, flag(op, 23) || field(op, 21, 3) == 2, flag(op, 21) || field(op, 21, 3) == 2);
    }
    if (!is_special)
        return read_data(op);
    if (!flag(op, 7))
        return read_miscellany(op);
    unsigned form = field(op, 21, 2); /* of a multiplication of halfwords */
    return multiply(op, form == 2, form != 3 && !(form == 1 && flag(op, 5)));
}

static bool read_immediate_forms(ArmOp *op)
{
    if (field(op, 23, 2) != 2 || flag(op, 20))
        return read_data(op);
    if (flag(op, 21)) {
        op->kind = field(op, 0, 28) == 0x320f000 ? ARM_NOP : ARM_SYSTEM;
        return field(op, 12, 4) == 0xf;
    }
    op->kind = flag(op, 22) ? ARM_MOVT : ARM_MOV;
    op->immediate = (int32_t)(field(op, 16, 4) << 12 | field(op, 0, 12));
    op->d = writes_field(op, 12);
    op->n = reads(op, flag(op, 22) ? op->d : ARM_NONE);
    return avoids_pc(op);
}

static bool read_media(ArmOp *op)
{
    enum { SIGNED_MULTIPLY = 2, BIT_FIELD = 3, LONG = 4, BFI = 2, UDF = 0x1f };
    unsigned group = field(op, 23, 2), form = field(op, 20, 3);
    if (field(op, 20, 5) == UDF && field(op, 5, 3) == 7) {
        op->kind = ARM_TRAP;
        return true;
    }
    if (group == SIGNED_MULTIPLY || (group == BIT_FIELD && form == 0))
        return multiply(op, form == LONG, form == LONG || field(op, 12, 4) != ARM_PC);
    op->d = writes_field(op, 12);
    if (group == BIT_FIELD && form / 2 == BFI) {
        reads(op, op->d);
        may_read_field(op, 0);
        return avoids_pc(op);
    }
    op->m = reads_field(op, 0);
    bool saturates = group == 1 && flag(op, 21) && (!flag(op, 5) || (field(op, 5, 3) == 1 && !flag(op, 20)));
    if (group != BIT_FIELD && !saturates)
        may_read_field(op, 16);
    return avoids_pc(op);
}

static bool read_list(ArmOp *op)
{
    unsigned list = field(op, 0, 16);
    op->n = reads_field(op, 16);
    arm_set_list(op, list, flag(op, 20));
    arm_set_block(op, 4 * (unsigned)__builtin_popcount(list), flag(op, 23), flag(op, 24) == flag(op, 23), flag(op, 21));
    return list && op->n != ARM_PC && !flag(op, 22);
}

static bool read_unconditional(ArmOp *op)
{
    op->condition = ARM_ALWAYS;
    if (field(op, 25, 3) == 1) {
        op->kind = ARM_COPROCESSOR;
        return true;
    }
    if (field(op, 25, 3) == 5) {
        op->kind = ARM_BL_EXCHANGE;
        op->immediate = sign_extended(field(op, 0, 24) << 2 | field(op, 24, 1) << 1, 26);
        writes(op, ARM_LR);
        return true;
    }
    if (field(op, 24, 4) == 4 && !flag(op, 20))
        return arm_read_vector_transfer(op);
    if (field(op, 8, 20) == 0x57ff0 || (field(op, 0, 28) & ~0x200U) == 0x1010000) { /* barriers, and SETEND */
        op->kind = ARM_SYSTEM;
        return true;
    }
    if (field(op, 26, 2) == 3)
        return field(op, 24, 4) != 0xf && arm_read_coprocessor(op);
    op->kind = ARM_PRELOAD;
    read_offset(op);
    arm_set_indexing(op, flag(op, 23), true, false);
    return field(op, 26, 2) == 1 && field(op, 20, 2) == 1 && field(op, 12, 4) == 0xf && op->m != ARM_PC;
}

bool arm_read_a32(Slice bytes, ArmOp *op)
{
    if (bytes.size < 4)
        return false;
    uint32_t word = (uint32_t)load_uint(bytes.data, 4);
    *op = blank_operation(word, 4, false, word >> 28);
    if (op->condition > ARM_ALWAYS)
        return read_unconditional(op);
    switch (field(op, 25, 3)) {
    case 0:
        return read_register_forms(op);
    case 1:
        return read_immediate_forms(op);
    case 2:
    case 3:
        if (flag(op, 25) && flag(op, 4))
            return read_media(op);
        read_offset(op);
        arm_set_transfer(op, field(op, 12, 4), flag(op, 22) ? 1 : 4, flag(op, 20));
        return finish_transfer(op);
    case 4:
        return read_list(op);
    case 5:
        op->kind = flag(op, 24) ? ARM_BL : ARM_B;
        op->immediate = sign_extended(field(op, 0, 24) << 2, 26);
        writes(op, flag(op, 24) ? ARM_LR : ARM_NONE);
        return true;
    default:
        op->kind = ARM_SVC;
        return field(op, 24, 4) == 0xf || arm_read_coprocessor(op);
    }
}
