/* count.c: add one to a 64-bit counter, whose upper word is touched only on a carry. */
#include "target/arm/arm.h"

#include <stdlib.h>

void arm_put_base_step(Code *code, unsigned result, unsigned from, int32_t distance)
{
    for (uint32_t rest = (uint32_t)abs(distance), part; rest; rest -= part, from = result) {
        part = rest & 0xffU << (__builtin_ctz(rest) & ~1);
        arm_put_immediate(code, distance < 0 ? ARM_SUB : ARM_ADD, result, from, part, false);
    }
    arm_put_move(code, result, from);
}

/* A signal handler may add to the same counter. So once that is loaded, the count must start again, or else its span
 * says how far back the load is. */
static void put_increment(Code *code, const ArmCounting *counting, const ArmLoan *loan, unsigned value, unsigned page,
                          int32_t offset, bool sets_flags)
{
    for (uint32_t step = 0; step < 3; step++) {
        if (loan && (loan->at.state & WAY_OPAQUE))
            code_mark(code, with_state(loan->at, WAY_OPAQUE | loan->state | step << ARM_WAY_LOADED_SHIFT));
        else if (loan && step == 1)
            arm_mark_step(loan);
        if (step == 1)
            counting->put_addition(code, value, sets_flags);
        else
            arm_put_transfer(code, step == 0, value, page, offset);
    }
}

void arm_put_count(Code *code, const ArmCounting *counting, uint32_t counter, bool keeps_flags, Position at,
                   Position after)
{
    uint32_t offset = code->counters + counter * (uint32_t)sizeof(uint64_t), in_page = offset % ARM_COUNTER_PAGE;
    bool tests_zero = keeps_flags && code->mode, saves_flags = keeps_flags && !code->mode;
    bool has_page = code->is_based && offset - in_page == code->page;
    ArmLoan loan = arm_start_loan(code, at.state & WAY_PENDING ? with_state(at, WAY_OPAQUE) : at, 0);
    unsigned value = arm_borrow(&loan, tests_zero ? ARM_LOW_REGISTERS : ARM_USABLE);
    unsigned page = has_page ? code->base : arm_borrow(&loan, ARM_USABLE);
    unsigned flags = saves_flags ? arm_borrow(&loan, ARM_USABLE) : ARM_NONE;
    arm_save(&loan);
    if (saves_flags) {
        arm_put_flags_to(code, flags);
        loan.state |= (flags + 1) << ARM_WAY_FLAGS_SHIFT;
    }
    if (code->is_based)
        arm_put_base_step(code, page, code->base, (int32_t)(offset - in_page - code->page));
    else
        counting->put_page(code, page, offset - in_page);
    put_increment(code, counting, &loan, value, page, (int32_t)in_page, !tests_zero);

    loan.at = after;
    arm_commit(&loan);
    size_t skip = tests_zero ? arm_put_skip_unless_zero(code, value) : arm_put_skip(code, ARM_CC);
    put_increment(code, counting, NULL, value, page, (int32_t)in_page + 4, false);
    arm_land(code, skip);
    loan.at = after;
    if (loan.state)
        arm_mark_step(&loan);
    if (saves_flags)
        arm_put_flags_from(code, flags);
    arm_give_back(&loan);
}
