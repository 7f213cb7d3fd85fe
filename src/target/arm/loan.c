/* loan.c: find registers for a sequence, and mark the way back from each of its steps. */
#include "target/arm/arm.h"

/* A linker may put a veneer, which changes ip, into any call. */
const Convention arm_convention = {
    .usable = ARM_USABLE,
    .scratch = ARM_CALLER_SAVED,
    .arguments = ARM_CALLER_SAVED & ~(1 << ARM_IP),
    .transient = 1 << ARM_IP,
    .results = 1 << ARM_R0 | 1 << ARM_R1,
    .veneer = ARM_IP,
    .carrier = ARM_IP,
};

ArmLoan arm_start_loan(Code *code, Position at, unsigned avoided)
{
    code_mark(code, at);
    return (ArmLoan){code, at, .taken = avoided | (code->is_based ? arm_bit(code->base) : 0)};
}

/* The low registers are kept for last, as some instructions can use no others. */
unsigned arm_borrow(ArmLoan *loan, unsigned choices)
{
    unsigned dead = (unsigned)loan->code->free & choices & ~loan->taken;
    unsigned reg = dead ? highest_register(dead) : (unsigned)__builtin_ctz(ARM_LOW_REGISTERS & choices & ~loan->taken);
    loan->taken |= arm_bit(reg);
    loan->pushed |= dead ? 0 : arm_bit(reg);
    return reg;
}

void arm_mark_step(const ArmLoan *loan)
{
    code_mark(loan->code, with_state(loan->at, (loan->at.state & WAY_OPAQUE) | WAY_MIDWAY | loan->state));
}

void arm_save(ArmLoan *loan)
{
    if (!loan->pushed)
        return;
    arm_put_push(loan->code, loan->pushed);
    loan->state |= loan->pushed << ARM_WAY_PUSHED_SHIFT;
    arm_mark_step(loan);
}

void arm_commit(ArmLoan *loan)
{
    loan->at.state |= WAY_OPAQUE;
    arm_mark_step(loan);
}

void arm_give_back(ArmLoan *loan)
{
    arm_put_pop(loan->code, loan->pushed);
    loan->state &= ~((uint32_t)ARM_LOW_REGISTERS << ARM_WAY_PUSHED_SHIFT);
    loan->pushed = 0;
}

uint32_t arm_stack_excess(uint32_t state)
{
    return 4 * (uint32_t)__builtin_popcount(state & (ARM_LOW_REGISTERS << ARM_WAY_PUSHED_SHIFT | ARM_WAY_SLOT));
}
