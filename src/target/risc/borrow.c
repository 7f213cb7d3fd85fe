/* borrow.c: take registers for a few instructions, and say at each step how to get them back. */
#include "target/risc/risc.h"

Loan risc_start_loan(Code *code, Position at)
{
    code_mark(code, at);
    return (Loan){code, at, code->free, 0, false};
}

void risc_mark_loan(const Loan *loan, uint32_t more)
{
    uint32_t state = (loan->at.state & ~(uint32_t)WAY_PLAIN) | (loan->state ? WAY_MIDWAY : 0) | loan->state;
    if (!loan->is_silent)
        code_mark(loan->code, with_state(loan->at, state | more));
}

static void set_state(Loan *loan, uint32_t state)
{
    loan->state = state;
    risc_mark_loan(loan, 0);
}

/* The region's base register is taken last, since the runtime may have to set it. */
unsigned risc_take(Loan *loan)
{
    uint64_t others = loan->free & ~register_set(loan->code->base);
    unsigned reg = loan->free ? highest_register(others ? others : loan->free) : NO_REGISTER;
    loan->free &= ~register_set(reg);
    return reg;
}

unsigned risc_take_or_borrow(Loan *loan, uint64_t in_use)
{
    const Code *code = loan->code;
    loan->free &= ~in_use;
    if (loan->free)
        return risc_take(loan);
    unsigned reg = highest_register(code->layout->target->convention->usable & ~in_use & ~register_set(code->base));
    risc_borrow(loan, reg);
    return reg;
}

static unsigned slot_of(const Loan *loan, unsigned shift)
{
    return (loan->state >> shift & RISC_WAY_SLOT_MASK) - 1;
}

void risc_borrow(Loan *loan, unsigned reg)
{
    const Assembler *assembler = assembler_of(loan->code);
    unsigned stack = assembler->stack_pointer;
    if (loan->state) {
        assembler->put_access(loan->code, true, reg, stack, RISC_FRAME_SECOND);
        set_state(loan, loan->state | (reg + 1) << RISC_WAY_SECOND_SHIFT);
        return;
    }
    if (assembler->put_push) {
        assembler->put_push(loan->code, reg);
    } else {
        assembler->put_sum(loan->code, stack, stack, -RISC_FRAME);
        set_state(loan, RISC_WAY_LOWERED);
        assembler->put_access(loan->code, true, reg, stack, RISC_FRAME_FIRST);
    }
    set_state(loan, RISC_WAY_LOWERED | (reg + 1) << RISC_WAY_FIRST_SHIFT);
}

/* The slots still hold the values until the stack pointer rises, so the state need not change before that. */
void risc_give_back(Loan *loan)
{
    const Assembler *assembler = assembler_of(loan->code);
    unsigned stack = assembler->stack_pointer, first = slot_of(loan, RISC_WAY_FIRST_SHIFT);
    if (!loan->state)
        return;
    risc_mark_loan(loan, 0);
    if (loan->state >> RISC_WAY_SECOND_SHIFT)
        assembler->put_access(loan->code, false, slot_of(loan, RISC_WAY_SECOND_SHIFT), stack, RISC_FRAME_SECOND);
    if (assembler->put_pop) {
        assembler->put_pop(loan->code, first);
    } else {
        assembler->put_access(loan->code, false, first, stack, RISC_FRAME_FIRST);
        assembler->put_sum(loan->code, stack, stack, RISC_FRAME);
    }
    loan->state = 0;
}

void risc_call_runtime(Code *code, RuntimeEntry entry, unsigned argument, unsigned result, Position at)
{
    const Assembler *assembler = assembler_of(code);
    Loan loan = risc_start_loan(code, with_state(at, WAY_OPAQUE));
    risc_borrow(&loan, assembler->link);
    if (argument != NO_REGISTER)
        assembler->put_access(code, true, argument, assembler->stack_pointer, RISC_FRAME_SECOND);
    risc_put_call(code, (Place){PLACE_RUNTIME, entry}, 0, assembler->link);
    if (result != NO_REGISTER)
        assembler->put_access(code, false, result, assembler->stack_pointer, RISC_FRAME_SECOND);
    if (result == assembler->link)
        assembler->put_sum(code, assembler->stack_pointer, assembler->stack_pointer, RISC_FRAME);
    else
        risc_give_back(&loan);
    code_mark(code, loan.at);
}
