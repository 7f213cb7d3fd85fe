/* move.c: write an instruction that does not branch, or a return, at its new address.
 *
 * Only those that read the PC change. A constant literal goes along with its load, as the pool is out of reach. The
 * others get the original PC in a register. Where a block shows the sum of a literal and the PC, that is built at once.
 */
#include "target/arm/arm.h"

enum { ADDS_OFFSET = 1 << 23, BASE_SHIFT = 16 };

static Place original(uint32_t address)
{
    return (Place){PLACE_ORIGINAL, address};
}

static void put_unconditional(Code *code, uint32_t word)
{
    if (code->mode)
        arm_put(code, word, 0);
    else
        arm_put_conditional(code, word, ARM_ALWAYS);
}

static uint32_t with_base(const ArmOp *op, unsigned base, uint32_t offset)
{
    uint32_t word = op->size == 2 ? 0xf85f0000 | (uint32_t)op->d << 12 : op->word & ~(uint32_t)op->offset_field;
    return (word & ~(0xfU << BASE_SHIFT)) | base << BASE_SHIFT | ADDS_OFFSET | offset;
}

void arm_put_without_pc(Code *code, const ArmOp *op, uint64_t address, unsigned scratch)
{
    uint32_t pc = arm_pc_value(op, address);
    if (!(op->read & arm_bit(ARM_PC))) {
        put_unconditional(code, op->word);
    } else if (arm_is_literal(op)) {
        arm_put_place(code, scratch, original(pc + (uint32_t)op->immediate), 0);
        put_unconditional(code, with_base(op, scratch, 0));
    } else {
        arm_put_place(code, scratch, original(pc), 0);
        if (op->is_thumb) /* it can only be ADD */
            arm_put_data(code, ARM_ADD, op->d, op->d, scratch, ARM_LSL, 0);
        else
            put_unconditional(code, (op->word & ~op->pc_fields) | (scratch * 0x11111111 & op->pc_fields));
    }
}

/* Its size does not depend on its alignment. */
static void put_with_literal(Code *code, const ArmOp *op, const uint8_t *literal)
{
    unsigned padding = code->mode ? 2 : 0, before = code->mode ? padding - arm_misalignment(code) : 0;
    put_unconditional(code, with_base(op, ARM_PC, !code->mode ? 0 : op->offset_field == UINT8_MAX ? 1 : 4));
    size_t skip = arm_put_skip(code, ARM_ALWAYS);
    arm_put_padding(code, before);
    put_bytes(&code->bytes, literal, op->access_size);
    put_uint(&code->bytes, 0, -(unsigned)op->access_size % 4);
    arm_put_padding(code, padding - before);
    arm_land(code, skip);
}

/* An instruction of the block, if that is being written whole; or else alone. */
static Run run_around(const Code *code, const Insn *insn, const uint8_t *bytes, size_t *index)
{
    Run block = code->block ? *code->block : (Run){0};
    bool is_member = block.count && insn->address - block.insns->address <=
                                        block.insns[block.count - 1].address - block.insns->address;
    for (*index = 0; is_member && block.insns[*index].address != insn->address;)
        ++*index;
    return is_member ? block : (Run){insn, 1, .bytes = bytes};
}

static bool is_built_at_once(Run run, size_t index, const ArmOp *op, ArmValue *result)
{
    if (run.insns[index].flow != FLOW_ON || op->flags_written || !(op->read & arm_bit(ARM_PC)))
        return false;
    *result = arm_result_of(run, index);
    return result->kind != ARM_UNKNOWN;
}

static bool feeds_only_sum(Run run, size_t index, unsigned reg)
{
    for (size_t i = index + 1; i < run.count; i++) {
        RegisterUse use = arm_register_use(&run.insns[i], run_bytes(run, i));
        if (!((use.read | use.written) & arm_bit(reg)))
            continue;
        ArmOp op = arm_operation_in(run, i);
        ArmValue sum;
        return op.d == reg && op.condition == ARM_ALWAYS && is_built_at_once(run, i, &op, &sum);
    }
    return false;
}

static void put_with_scratch(Code *code, const ArmOp *op, Position at)
{
    ArmLoan loan = {code, at, .taken = op->read | op->written | (code->is_based ? arm_bit(code->base) : 0)};
    bool has_own = op->d < ARM_SP && (op->written & ~op->read & arm_bit(op->d));
    unsigned scratch = has_own ? op->d : arm_borrow(&loan, ARM_USABLE);
    arm_save(&loan);
    arm_put_without_pc(code, op, at.address, scratch);
    if (loan.pushed)
        arm_commit(&loan);
    arm_give_back(&loan);
}

static void put_reader_of_pc(Code *code, const Insn *insn, const uint8_t *bytes, const ArmOp *op, Position at)
{
    size_t index, start = code->bytes.size;
    Run run = run_around(code, insn, bytes, &index);
    ArmValue result = {0};
    bool is_known = is_built_at_once(run, index, op, &result);
    if (op->kind == ARM_PRELOAD || result.kind == ARM_NUMBER) {
        if (is_known && !feeds_only_sum(run, index, op->d))
            arm_put_constant(code, op->d, result.value, op->condition);
        code_mark_moved(code, at, start, insn->length);
        return;
    }
    code_mark(code, at);
    size_t skip = op->condition == ARM_ALWAYS ? 0 : arm_put_skip(code, op->condition ^ 1U);
    if (is_known)
        arm_put_place(code, op->d, original(result.value), 0);
    else if (arm_is_literal(op) && op->loads && (insn->traits & INSN_READS_CONSTANT))
        put_with_literal(code, op, bytes + insn->reference);
    else
        put_with_scratch(code, op, at);
    if (op->condition != ARM_ALWAYS)
        arm_land(code, skip);
}

void arm_put_copy(Code *code, const Insn *insn, const uint8_t *bytes, Position at)
{
    ArmOp op = arm_operation(insn, bytes);
    size_t start = code->bytes.size;
    if (op.kind == ARM_IT) {
        arm_put_room_for_it(code);
    } else if ((op.read & arm_bit(ARM_PC)) && op.kind != ARM_TRANSFER_LIST) {
        put_reader_of_pc(code, insn, bytes, &op, at);
    } else if (insn->flow == FLOW_RETURN && !(insn->traits & INSN_CONDITIONAL)) {
        put_unconditional(code, op.word);
    } else if (insn->context) {
        arm_put_conditional(code, op.word, op.condition);
        if (code->bytes.size - start != insn->length)
            code_mark_moved(code, at, start, insn->length);
    } else {
        put_bytes(&code->bytes, bytes, insn->length);
    }
}
