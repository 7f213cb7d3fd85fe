/* operands.c: what probes can be told about an instruction. */
#include "target/arm/arm.h"

enum { ARGUMENT_REGISTERS = 4, MOST_SCALE_SHIFT = 7 };

/* n, plus a constant and a register that is shifted to the left. */
static Formula sum_of(const Insn *insn, const ArmOp *op, unsigned n, int32_t offset, unsigned m)
{
    Formula sum = {offset,           (Source)n, (Source)m, FORMULA_SUM, (uint8_t)(m == ARM_NONE ? 1 : 1U << op->shift),
                   FORMULA_IS_NARROW};
    if (n == ARM_PC) {
        sum.kind = FORMULA_ORIGINAL;
        sum.base = NO_SOURCE;
        sum.offset += arm_pc_value(op, insn->address);
    }
    return sum;
}

static Formula with_own(Formula formula, unsigned own)
{
    formula.offset += (int64_t)own << ARM_OWN_SHIFT;
    formula.traits |= FORMULA_IS_OWN;
    return formula;
}

static bool has_plain_operand(const ArmOp *op)
{
    return op->m == ARM_NONE || (!op->subtracts && op->shift_kind == ARM_LSL && op->shift <= MOST_SCALE_SHIFT);
}

static Formula address_of(const Insn *insn, const ArmOp *op)
{
    bool has_operand = !op->adds_afterwards && has_plain_operand(op);
    return sum_of(insn, op, op->n, has_operand ? op->immediate : 0, has_operand ? op->m : ARM_NONE);
}

size_t arm_accesses(const Insn *insn, const uint8_t *bytes, Access out[MOST_ACCESSES])
{
    ArmOp op = arm_operation(insn, bytes);
    if (!op.loads && !op.stores)
        return 0;
    bool is_plain = op.adds_afterwards || has_plain_operand(&op);
    *out = (Access){
        address_of(insn, &op), op.access_size, op.loads, op.stores, .count = is_plain ? NO_SOURCE : op.m, NO_SOURCE};
    if (out->address.kind == FORMULA_ORIGINAL && out->address.index != NO_SOURCE)
        out->address = with_own(out->address, ARM_ALWAYS);
    if (!is_plain || op.condition != ARM_ALWAYS)
        out->measure = op.access_size | (uint64_t)op.condition << ARM_MEASURE_CONDITION_SHIFT |
                       (uint64_t)op.shift_kind << ARM_MEASURE_KIND_SHIFT |
                       (uint64_t)op.shift << ARM_MEASURE_AMOUNT_SHIFT | (op.subtracts ? ARM_MEASURE_SUBTRACTS : 0);
    return 1;
}

/* It is 0 for the few kinds of arithmetic that no compiler branches with. */
static Formula computed_target(const Insn *insn, const ArmOp *op)
{
    if (op->kind == ARM_TABLE_BRANCH)
        return (Formula){arm_pc_value(op, insn->address),
                         op->n == ARM_PC ? NO_SOURCE : op->n,
                         op->m,
                         FORMULA_ORIGINAL,
                         (uint8_t)op->access_size,
                         0};
    if (op->loads && (op->adds_afterwards || has_plain_operand(op))) {
        Formula word = address_of(insn, op);
        word.offset += op->access_size - 4;
        word.traits |= FORMULA_LOADS;
        return word;
    }
    if (op->kind == ARM_BX || op->kind == ARM_BLX || (op->kind == ARM_MOV && op->m != ARM_NONE && !op->shift))
        return sum_of(insn, op, op->m, 0, ARM_NONE);
    if (op->kind == ARM_ADD && has_plain_operand(op) && op->m != ARM_PC)
        return sum_of(insn, op, op->n, op->immediate, op->m);
    return op->kind == ARM_SUB && op->m == ARM_NONE ? sum_of(insn, op, op->n, -op->immediate, ARM_NONE)
                                                    : formula_of(FORMULA_SUM, NO_SOURCE, 0);
}

Formula arm_target_of(const Insn *insn, const uint8_t *bytes)
{
    if (insn->reference_kind == REFERS_TO_TARGET || insn->flow == FLOW_ON || insn->flow == FLOW_SYSTEM ||
        insn->flow == FLOW_STOP)
        return formula_of(FORMULA_ORIGINAL, NO_SOURCE,
                          (int64_t)(insn->reference_kind == REFERS_TO_TARGET ? insn_reference(insn) : insn_end(insn)));
    ArmOp op = arm_operation(insn, bytes);
    return with_own(computed_target(insn, &op),
                    op.condition | (op.kind == ARM_TABLE_BRANCH ? ARM_OWN_IS_TABLE : ARM_OWN_HAS_MODE));
}

int32_t arm_popped_by(const Insn *insn, const uint8_t *bytes)
{
    ArmOp op = arm_operation(insn, bytes);
    return op.n == ARM_SP && op.writes_back ? op.step : 0;
}

Formula arm_condition_of(const Insn *insn, const uint8_t *bytes)
{
    ArmOp op = arm_operation(insn, bytes);
    return op.kind == ARM_CBZ ? formula_of(FORMULA_TAKEN, op.m, ARM_TESTS_ZERO | op.test)
                              : formula_of(FORMULA_TAKEN, NO_SOURCE, op.condition);
}

Formula arm_argument(unsigned index, bool is_before_call)
{
    (void)is_before_call;
    if (index < ARGUMENT_REGISTERS)
        return formula_of(FORMULA_SUM, (Source)index, 0);
    return (Formula){4 * (int64_t)(index - ARGUMENT_REGISTERS), ARM_SP, NO_SOURCE, FORMULA_SUM, 1, FORMULA_LOADS};
}
