/* borrow.c: take a register for a few instructions, and say at each step how to get it back.
 *
 * It waits at the far end of the red zone. Where hosted code may have data there, it waits in the thread's window. */
#include "abi/hosted.h"
#include "target/x86/x86.h"

Loan x86_start_loan(Code *code, Position at, bool in_window)
{
    in_window |= code->layout->is_far || (code->layout->is_hosted && code->uses_red_zone);
    return (Loan){code, at, in_window ? X86_WAY_IN_WINDOW : 0, 0};
}

Loan x86_start_call_loan(Code *code, Position at, unsigned free_spares)
{
    return (Loan){code, at, code->layout->is_far ? X86_WAY_IN_WINDOW : 0, free_spares};
}

void x86_set_loan_state(Loan *loan, uint32_t state)
{
    loan->state = state;
    code_mark(loan->code, with_state(loan->at, (loan->at.state & WAY_OPAQUE) | WAY_MIDWAY | state));
}

void x86_put_window_access(Code *code, unsigned opcode, unsigned reg, unsigned offset)
{
    PUT(code, 0x65, reg >= R8 ? 0x4c : 0x48, (uint8_t)opcode, (uint8_t)((reg & 7) << 3 | 0x04), 0x25);
    put_uint(&code->bytes, offset, 4);
}

static void put_slot_access(const Loan *loan, unsigned opcode, unsigned reg)
{
    int slot = reg == RAX ? X86_SLOT_RAX : reg == R11 ? X86_SLOT_R11 : X86_SLOT_RCX;
    if (loan->state & X86_WAY_IN_WINDOW)
        x86_put_window_access(loan->code, opcode, reg, SAVED_REGISTERS + 8 * reg);
    else
        x86_put_wide_stack(loan->code, opcode, reg, slot + (loan->state & X86_WAY_PUSHED ? 8 : 0));
}

uint32_t x86_borrowed_state(const Loan *loan, unsigned reg)
{
    if (reg == R11)
        return loan->free_spares & FREE_R11 ? 0 : X86_WAY_R11;
    if (reg == R10)
        return loan->free_spares & FREE_R10 ? 0 : X86_WAY_R10;
    return reg == RCX ? X86_WAY_RCX : X86_WAY_RAX;
}

void x86_borrow(Loan *loan, unsigned reg)
{
    if (x86_borrowed_state(loan, reg))
        put_slot_access(loan, OP_STORE, reg);
    x86_set_loan_state(loan, loan->state | x86_borrowed_state(loan, reg));
}

/* The slot still holds the value, so the state need not change. */
void x86_give_back(Loan *loan, unsigned reg)
{
    if (x86_borrowed_state(loan, reg))
        put_slot_access(loan, OP_LOAD, reg);
}

void x86_put_flags_to_rax(Code *code)
{
    PUT(code, 0x9f, 0x0f, 0x90, 0xc0); /* lahf; seto %al */
}

void x86_put_flags_from_rax(Code *code)
{
    PUT(code, 0x3c, 0x81, 0x9e); /* cmp $-127, %al, which overflows if al is 1; sahf */
}

void x86_save_flags(Loan *loan)
{
    x86_borrow(loan, RAX);
    x86_put_flags_to_rax(loan->code);
    x86_set_loan_state(loan, loan->state | X86_WAY_FLAGS);
}

void x86_restore_flags(Loan *loan)
{
    if (!(loan->state & X86_WAY_FLAGS))
        return;
    x86_put_flags_from_rax(loan->code);
    x86_give_back(loan, RAX);
    x86_set_loan_state(loan, loan->state & ~(uint32_t)(X86_WAY_FLAGS | X86_WAY_RAX));
}
