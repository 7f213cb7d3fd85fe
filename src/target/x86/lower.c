/* lower.c: counts, direct branches and system calls as x86-64 sequences, with the way back from each step. */
#include "abi/module.h"
#include "target/x86/x86.h"

enum { SYS_CLONE = 56, SYS_FORK = 57, SYS_VFORK = 58, SYS_CLONE3 = 435 };

/* An instruction with a counter as its operand. Where the instruction's own address is known, the offset from %gs
 * can be given relative to it, which is a byte shorter. */
static void put_counter_operation(Code *code, uint8_t opcode, unsigned reg, Place counter)
{
    enum { LOCK = 0xf0, SEGMENT_GS = 0x65 };
    PUT(code, code->layout->shares_counters ? LOCK : SEGMENT_GS, 0x48, opcode);
    if (code->layout->shares_counters || !code->layout->is_relocatable) {
        put_u8(&code->bytes, reg << 3 | X86_RELATIVE_OPERAND);
        code_put_field(code, counter, FIELD_RELATIVE, 4);
    } else {
        PUT(code, (uint8_t)(reg << 3 | 0x04), 0x25);
        x86_put_sum(code, counter, 0);
    }
}

static void put_increment(Code *code, Place counter)
{
    put_counter_operation(code, 0xff, 0, counter);
}

/* Marks a later step of a sequence that started at `at`. */
static void mark_step(Code *code, Position at, uint32_t state)
{
    code_mark(code, with_state(at, (at.state & WAY_OPAQUE) | WAY_MIDWAY | state));
}

static void put_shared_count_keeping_flags(Code *code, Place counter, Position at, Position after)
{
    x86_put_wide_stack(code, OP_LEA, RSP, -X86_RED_ZONE);
    mark_step(code, at, X86_WAY_LOWERED);
    PUT(code, 0x9c); /* pushfq */
    mark_step(code, at, X86_WAY_LOWERED | X86_WAY_PUSHED);
    put_increment(code, counter);
    mark_step(code, after, X86_WAY_LOWERED | X86_WAY_PUSHED | WAY_OPAQUE);
    PUT(code, 0x9d); /* popfq */
    mark_step(code, after, X86_WAY_LOWERED);
    x86_put_wide_stack(code, OP_LEA, RSP, X86_RED_ZONE);
}

static void put_count_keeping_flags(Code *code, Place counter, Position at, Position after)
{
    Loan loan = x86_start_loan(code, at, false);
    bool lowers = code->uses_red_zone && !code->layout->is_hosted;
    if (lowers) {
        x86_put_wide_stack(code, OP_LEA, RSP, -X86_RED_ZONE);
        x86_set_loan_state(&loan, X86_WAY_LOWERED);
    }
    x86_borrow(&loan, RCX);
    put_counter_operation(code, OP_LOAD, RCX, counter);
    PUT(code, 0x48, OP_LEA, 0x49, 0x01); /* lea 1(%rcx), %rcx */
    put_counter_operation(code, OP_STORE, RCX, counter);
    loan.at = after;
    x86_set_loan_state(&loan, loan.state);
    x86_give_back(&loan, RCX);
    if (lowers)
        x86_put_wide_stack(code, OP_LEA, RSP, X86_RED_ZONE);
}

void x86_put_count(Code *code, uint32_t counter, bool keeps_flags, Position at, Position after)
{
    Place place = {PLACE_COUNTER, counter};
    code_mark(code, at);
    if (!keeps_flags)
        put_increment(code, place);
    else if (code->layout->shares_counters)
        put_shared_count_keeping_flags(code, place, at, after);
    else
        put_count_keeping_flags(code, place, at, after);
}

uint32_t x86_put_branch(Code *code, const Insn *insn, const uint8_t *bytes, Place target, Position at)
{
    size_t opcode = 0, start = code->bytes.size;
    while (bytes[opcode] != 0x0f && bytes[opcode] != 0xc7 && (bytes[opcode] & 0xf0) != 0x70 &&
           (bytes[opcode] & 0xfc) != 0xe0)
        opcode++;
    if (bytes[opcode] == 0x0f || (bytes[opcode] & 0xf0) == 0x70) {
        x86_put_jump_if(code, (bytes[opcode] == 0x0f ? bytes[opcode + 1] : bytes[opcode]) & 0xfU, target);
        code_mark_moved(code, at, start, insn->length);
        return WAY_MIDWAY;
    }
    code_mark(code, at);
    if (bytes[opcode] == 0xc7) { /* xbegin */
        put_bytes(&code->bytes, bytes, insn->length - 4U);
        code_put_field(code, target, FIELD_RELATIVE, 4);
        return WAY_OPAQUE;
    }
    /* loop and jrcxz have only a short form, and loop cannot be run again. */
    put_bytes(&code->bytes, bytes, insn->length - 1U);
    put_u8(&code->bytes, 2);
    code_mark(code, with_state(at, WAY_OPAQUE));
    PUT(code, 0xeb, 5, 0xe9);
    code_put_field(code, target, FIELD_RELATIVE, 4);
    return WAY_OPAQUE;
}

/* The original return address goes on the stack first. The call is made too, for the sake of the return predictor,
 * and the callee drops the address that it pushes. */
void x86_put_call(Code *code, Place target, uint64_t original, unsigned free_spares, Position at)
{
    if (original && code->layout->is_relocatable) {
        Loan loan = x86_start_call_loan(code, at, free_spares);
        unsigned reg = free_spares & FREE_R11 ? R11 : free_spares & FREE_R10 ? R10 : RCX;
        x86_borrow(&loan, reg);
        x86_put_address(code, reg, original);
        x86_put_push(code, reg);
        x86_set_loan_state(&loan, loan.state | X86_WAY_PUSHED);
        x86_give_back(&loan, reg);
    } else if (original) {
        PUT(code, 0x68); /* push $original */
        put_uint(&code->bytes, original, 4);
        mark_step(code, at, X86_WAY_PUSHED);
    }
    x86_put_plain_call(code, target);
}

void x86_put_callee_prologue(Code *code, Position at)
{
    mark_step(code, at, X86_WAY_PUSHED);
    x86_put_wide_stack(code, OP_LEA, RSP, 8);
}

void x86_put_check(Code *code, RuntimeEntry check, Position at)
{
    code_mark(code, with_state(at, WAY_OPAQUE));
    x86_put_wide_stack(code, OP_LEA, RSP, -X86_RED_ZONE);
    code_mark(code, with_state(at, WAY_OPAQUE | X86_WAY_LOWERED));
    x86_put_plain_call(code, (Place){PLACE_RUNTIME, check}); /* it raises the stack pointer again */
}

void x86_put_fork_test(Code *code, Place forked)
{
    PUT(code, 0x80, 0x3c, 0x25); /* cmpb $0, is_live */
    put_uint(&code->bytes, PROCESS_IS_LIVE((size_t)code->layout->target->word_size), 4);
    put_u8(&code->bytes, 0);
    x86_put_jump_if(code, IF_EQUAL, forked);
}

static bool starts_task(uint64_t number)
{
    return number == SYS_CLONE || number == SYS_FORK || number == SYS_VFORK || number == SYS_CLONE3;
}

/* A system call overwrites rcx, so rcx is free for testing the number without changing the flags. */
void x86_put_system(Code *code, Run run, Position at)
{

    static const int32_t watched[] = {SYS_CLONE, SYS_FORK, SYS_VFORK, SYS_CLONE3};
    const Insn *insn = &run.insns[run.count - 1];
    const uint8_t *bytes = run_bytes(run, run.count - 1);
    Position returned = {insn_end(insn), WAY_MIDWAY};
    code_mark(code, at);
    if (insn->traits & INSN_NO_OP) /* a mark in the program's source */
        return;
    if (bytes[insn->length - 2] != 0x0f) { /* int */
        x86_put_copy(code, insn, bytes);
        return;
    }
    if (code->layout->is_hosted) {
        x86_put_hosted_system(code, run, at);
        return;
    }
    uint64_t number;
    bool is_known = x86_constant_in(run, RAX, &number);
    size_t tests[COUNT_OF(watched)], skip = 0;
    for (size_t i = 0; !is_known && i < COUNT_OF(watched); i++) {
        PUT(code, OP_LEA, 0x88); /* lea -number(%rax), %ecx */
        put_uint(&code->bytes, (uint64_t)-watched[i], 4);
        tests[i] = x86_put_short_branch(code, SHORT_JUMP_IF_RCX_ZERO);
    }
    if (!is_known || !starts_task(number)) {
        x86_put_copy(code, insn, bytes);
        code_mark(code, returned);
    }
    if (!is_known) {
        skip = x86_put_short_branch(code, SHORT_JUMP);
        for (size_t i = 0; i < COUNT_OF(watched); i++)
            x86_land_short_branch(code, tests[i]);
        mark_step(code, at, 0);
    }
    if (!is_known || starts_task(number)) {
        x86_put_copy(code, insn, bytes);
        x86_put_check(code, RUNTIME_CHECK_THREAD, returned);
        code_mark(code, returned);
    }
    if (skip)
        x86_land_short_branch(code, skip);
    x86_put_address(code, RCX, returned.address);
}
