/* fields.c: the parts of an instruction that mean the same in the ARM and Thumb encodings. */
#include "target/arm/fields.h"

/* A logical operation may or may not set the carry, so it is taken to leave it. */
void arm_set_data_kind(ArmOp *op, unsigned kind, bool sets_flags)
{
    bool is_sum = (kind >= ARM_SUB && kind <= ARM_RSC) || kind == ARM_CMP || kind == ARM_CMN;
    op->kind = (uint8_t)kind;
    if (kind >= ARM_ADC && kind <= ARM_RSC)
        op->flags_read |= ARM_SET_C;
    if (sets_flags)
        op->flags_written = is_sum ? ARM_SET_FLAGS : ARM_SET_NZ | (op->shift ? ARM_SET_C : 0);
}

void arm_set_shift(ArmOp *op, unsigned kind, unsigned amount)
{
    op->shift_kind = (uint8_t)kind;
    op->shift = (uint8_t)(amount || kind == ARM_LSL ? amount : 32);
    if (kind == ARM_ROR && !amount) /* RRX */
        op->flags_read |= ARM_SET_C;
}

static void set_direction(ArmOp *op, bool loads)
{
    op->loads = loads;
    op->stores = !loads;
}

void arm_set_transfer(ArmOp *op, unsigned reg, unsigned size, bool loads)
{
    op->kind = ARM_TRANSFER;
    op->d = loads ? writes(op, reg) : reads(op, reg);
    op->access_size = (uint16_t)size;
    set_direction(op, loads);
}

static void set_write_back(ArmOp *op, bool writes_back, int32_t step)
{
    op->writes_back = writes_back;
    if (!writes_back)
        return;
    writes(op, op->n);
    op->step = (int16_t)step;
}

void arm_set_indexing(ArmOp *op, bool adds, bool is_before, bool writes_back)
{
    op->subtracts = !adds && op->m != ARM_NONE;
    op->immediate = adds ? op->immediate : -op->immediate;
    op->adds_afterwards = !is_before;
    set_write_back(op, writes_back, op->immediate);
}

void arm_set_block(ArmOp *op, unsigned size, bool rises, bool skips_word, bool writes_back)
{
    op->access_size = (uint16_t)size;
    op->immediate = (rises ? 0 : -(int32_t)size) + (skips_word ? 4 : 0);
    set_write_back(op, writes_back, rises ? (int32_t)size : -(int32_t)size);
}

void arm_set_list(ArmOp *op, unsigned list, bool loads)
{
    op->kind = ARM_TRANSFER_LIST;
    op->list = (uint16_t)list;
    *(loads ? &op->written : &op->read) |= op->list;
    set_direction(op, loads);
}

enum { SINGLE_PRECISION = 10, DOUBLE_PRECISION = 11, SYSTEM_CONTROL = 15 };

static bool read_coprocessor_transfer(ArmOp *op, bool is_float)
{
    bool is_before = flag(op, 24), adds = flag(op, 23), writes_back = flag(op, 21);
    op->n = reads_field(op, 16);
    set_direction(op, flag(op, 20));
    if (is_float && !(is_before && !writes_back)) {
        arm_set_block(op, 4 * field(op, 0, 8), adds, false, writes_back);
        return is_before != adds && op->n != ARM_PC;
    }
    op->access_size = field(op, 8, 4) == DOUBLE_PRECISION ? 8 : 4;
    op->immediate = (int32_t)(4 * field(op, 0, 8));
    op->offset_field = 0xff;
    arm_set_indexing(op, adds, is_before, writes_back);
    return (is_before || adds || writes_back) && (op->n != ARM_PC || (is_before && !writes_back));
}

/* Or restores it. Unwinders and setjmp do so, behind a test for the hardware. */
static bool saves_wireless_mmx(const ArmOp *op)
{
    return (op->word & 0xefa00ffc) == 0xeca00100;
}

bool arm_read_coprocessor(ArmOp *op)
{
    unsigned coprocessor = field(op, 8, 4);
    bool is_float = coprocessor == SINGLE_PRECISION || coprocessor == DOUBLE_PRECISION;
    uint8_t (*use)(ArmOp *, unsigned) = flag(op, 20) ? writes_field : reads_field;
    op->kind = ARM_COPROCESSOR;
    op->is_unusual = is_float ? op->word >> 28 == 0xf : coprocessor != SYSTEM_CONTROL && !saves_wireless_mmx(op);
    if (field(op, 21, 7) == 0x62) { /* two general registers */
        op->d = use(op, 12);
        return use(op, 16) != ARM_PC && op->d != ARM_PC;
    }
    if (!flag(op, 25))
        return read_coprocessor_transfer(op, is_float);
    if (!flag(op, 4))
        return true;
    if (field(op, 12, 4) != ARM_PC) {
        op->d = use(op, 12);
        return true;
    }
    op->flags_written = ARM_SET_FLAGS;
    return flag(op, 20);
}

bool arm_read_vector_transfer(ArmOp *op)
{
    static const uint8_t registers_by_type[16] = {4, 4, 4, 4, 3, 3, 3, 1, 2, 2, 2};
    unsigned element = field(op, 10, 2) == 3 ? field(op, 6, 2) : field(op, 10, 2), after = field(op, 0, 4);
    op->kind = ARM_COPROCESSOR;
    op->n = reads_field(op, 16);
    set_direction(op, flag(op, 21));
    op->access_size = (uint16_t)(flag(op, 23) ? (field(op, 8, 2) + 1) << (element == 3 ? 2 : element)
                                              : 8U * registers_by_type[field(op, 8, 4)]);
    if (after == ARM_SP)
        op->immediate = op->access_size;
    else if (after != ARM_PC)
        op->m = reads(op, after);
    arm_set_indexing(op, true, false, after != ARM_PC);
    return op->access_size && op->n != ARM_PC;
}
