/* lower.c: counts, calls and system calls as i386 sequences, with the way back from each step. */
#include "target/i386/i386.h"

/* In a module that can move, the field starts as an offset from the base. */
void i386_put_absolute(Code *code, Place place, int64_t addend)
{
    const Layout *layout = code->layout;
    code_put_field(code, place, layout->is_relocatable ? FIELD_RELOCATED : FIELD_ADDED, WORD);
    store_uint(code->bytes.data + code->bytes.size - WORD,
               (uint64_t)addend - (layout->is_relocatable ? layout->base : 0), WORD);
}

void i386_put_absolute_operand(Code *code, unsigned reg_field, Place place)
{
    put_u8(&code->bytes, operand_byte(0, reg_field, RBP));
    i386_put_absolute(code, place, 0);
}

void i386_put_stack_operand(Code *code, unsigned reg_field, int offset)
{
    bool is_short = offset == (int8_t)offset;
    PUT(code, operand_byte(is_short ? 1 : 2, reg_field, RSP), operand_byte(0, RSP, RSP));
    put_uint(&code->bytes, (uint64_t)offset, is_short ? 1 : WORD);
}

void i386_note_push(Loan *loan, uint32_t more_state)
{
    x86_set_loan_state(loan, (loan->state + I386_WAY_PUSHED) | more_state);
}

static void put_pop(Loan *loan, unsigned reg, uint32_t ended_state)
{
    put_u8(&loan->code->bytes, POP | reg);
    x86_set_loan_state(loan, (loan->state - I386_WAY_PUSHED) & ~ended_state);
}

void i386_borrow_ecx(Loan *loan)
{
    PUT(loan->code, PUSH | RCX);
    i386_note_push(loan, I386_WAY_ECX);
}

void i386_give_back_ecx(Loan *loan)
{
    put_pop(loan, RCX, I386_WAY_ECX);
}

void i386_save_flags(Loan *loan)
{
    PUT(loan->code, PUSH | RAX);
    i386_note_push(loan, I386_WAY_EAX);
    x86_put_flags_to_rax(loan->code);
    x86_set_loan_state(loan, loan->state | I386_WAY_FLAGS);
}

void i386_restore_flags(Loan *loan)
{
    if (!(loan->state & I386_WAY_FLAGS))
        return;
    x86_put_flags_from_rax(loan->code);
    put_pop(loan, RAX, I386_WAY_EAX | I386_WAY_FLAGS);
}

static void put_push_original(Code *code, uint64_t address)
{
    PUT(code, PUSH_CONSTANT);
    i386_put_absolute(code, original_place(address), 0);
}

void i386_put_copy(Code *code, const Insn *insn, const uint8_t *bytes, Position at)
{
    (void)at;
    if (insn->detail & I386_READS_PC)
        put_push_original(code, insn_end(insn)); /* of the same length */
    else
        put_bytes(&code->bytes, bytes, insn->length);
}

void i386_put_address(Code *code, unsigned result, uint64_t address)
{
    put_u8(&code->bytes, 0xb8 | result);
    i386_put_absolute(code, original_place(address), 0);
}

static void put_increment(Code *code, Place counter, int64_t offset)
{
    bool is_shared = code->layout->shares_counters;
    PUT(code, is_shared ? PREFIX_LOCK : PREFIX_FS, OP_INDIRECT, operand_byte(0, EXTEND_INCREMENT, RBP));
    (is_shared ? i386_put_absolute : x86_put_sum)(code, counter, offset);
}

/* A branch that is never taken costs far less than adding the carry. i386_put_carries gives it its target. */
void i386_put_count(Code *code, uint32_t counter, bool keeps_flags, Position at, Position after)
{
    Loan loan = {code, at, at.state & I386_WAY_PC_BITS, 0};
    code_mark(code, at);
    if (keeps_flags)
        i386_save_flags(&loan);
    put_increment(code, (Place){PLACE_COUNTER, counter}, 0);
    loan.at = after;
    x86_set_loan_state(&loan, loan.state | I386_WAY_CARRY);
    PUT(code, 0x0f, 0x80 | IF_EQUAL, 0, 0, 0, 0);
    if (keeps_flags) {
        x86_set_loan_state(&loan, loan.state & ~(uint32_t)I386_WAY_CARRY);
        i386_restore_flags(&loan);
    }
}

/* Only the last pass has fixups, which is enough, since no label follows. */
void i386_put_carries(Code *code, Position at)
{
    enum { BRANCH_SIZE = 6, JUMP = 0xe9 };
    code_mark(code, at);
    for (size_t i = 0, count = code->fixups.count; i < count; i++) {
        Fixup low = code->fixups.items[i];
        if (low.kind != PLACE_COUNTER)
            continue;
        size_t back = low.offset + WORD + BRANCH_SIZE;
        store_uint(code->bytes.data + back - WORD, code->bytes.size - back, WORD);
        put_increment(code, (Place){PLACE_COUNTER, low.value}, WORD);
        PUT(code, JUMP);
        put_uint(&code->bytes, back - (code->bytes.size + WORD), WORD);
    }
}

/* As on x86-64, the original return address goes on the stack first, and the callee drops the copy's. */
void i386_put_call(Code *code, Place target, uint64_t original, unsigned free_spares, Position at)
{
    if (original) {
        put_push_original(code, original);
        i386_note_push(&(Loan){code, at, 0, free_spares}, 0);
    }
    x86_put_plain_call(code, target);
}

void i386_put_callee_prologue(Code *code, Position at)
{
    i386_note_push(&(Loan){code, at, 0, 0}, 0);
    PUT(code, OP_LEA);
    i386_put_stack_operand(code, RSP, WORD);
}

void i386_put_check(Code *code, RuntimeEntry check, Position at)
{
    code_mark(code, with_state(at, WAY_OPAQUE));
    x86_put_plain_call(code, (Place){PLACE_RUNTIME, check});
}

static const int32_t task_starters[] = {2 /* fork */, 120 /* clone */, 190 /* vfork */, 435 /* clone3 */};

static bool starts_task(uint64_t number)
{
    bool is_found = false;
    for (size_t i = 0; i < COUNT_OF(task_starters); i++)
        is_found |= number == (uint64_t)task_starters[i];
    return is_found;
}

static void put_kernel_entry(Code *code, Run run, bool checks)
{
    const Insn *insn = &run.insns[run.count - 1];
    Position returned = {insn_end(insn), WAY_MIDWAY};
    put_bytes(&code->bytes, run_bytes(run, run.count - 1), insn->length);
    if (checks)
        i386_put_check(code, RUNTIME_CHECK_THREAD, returned);
    code_mark(code, returned);
}

/* A number that is not known is tested in ecx, which leaves the flags alone. */
void i386_put_system(Code *code, Run run, Position at)
{
    uint64_t number;
    code_mark(code, at);
    if (x86_constant_in(run, RAX, &number)) {
        put_kernel_entry(code, run, starts_task(number));
        return;
    }
    Loan loan = {code, at, 0, 0};
    size_t tests[COUNT_OF(task_starters)];
    i386_borrow_ecx(&loan);
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        PUT(code, OP_LEA, operand_byte(2, RCX, RAX));
        put_uint(&code->bytes, (uint64_t)-task_starters[i], WORD);
        tests[i] = x86_put_short_branch(code, SHORT_JUMP_IF_RCX_ZERO);
    }
    Loan watched = loan;
    i386_give_back_ecx(&loan);
    put_kernel_entry(code, run, false);
    size_t skip = x86_put_short_branch(code, SHORT_JUMP);
    for (size_t i = 0; i < COUNT_OF(tests); i++)
        x86_land_short_branch(code, tests[i]);
    x86_set_loan_state(&watched, watched.state);
    i386_give_back_ecx(&watched);
    put_kernel_entry(code, run, true);
    x86_land_short_branch(code, skip);
}
