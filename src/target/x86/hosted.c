/* hosted.c: the sequences that differ when the whole process is translated (abi/hosted.h).
 *
 * Any address may lead to any module, so all look-ups go through the thread's cache, and a failed one enters the
 * runtime. Generated code may be anywhere, and may change, so its copy reaches data through a register and checks its
 * bytes. */
#include "abi/hosted.h"
#include "target/x86/x86.h"

static void put_entry_jump(Code *code, unsigned entry)
{
    if (code->layout->is_far && entry <= ENTRY_IN_WINDOW)
        entry = entry == ENTRY_RETURN ? ENTRY_RETURN_APART : ENTRY_APART;
    PUT(code, 0xff, 0x24, 0x25); /* jmp *entry */
    put_uint(&code->bytes, HOSTED_ENTRIES + 8 * entry, 4);
}

/* An instruction whose operand is a word of the cache entry that r11 selects. */
static void put_cache_access(Code *code, bool is_wide, uint8_t opcode, unsigned reg, unsigned offset)
{
    PUT(code, 0x65, (uint8_t)(0x42 | (is_wide ? 8 : 0) | (reg >= R8 ? 4 : 0)), opcode, (uint8_t)(0x04 | (reg & 7) << 3),
        0x9d);
    put_uint(&code->bytes, WINDOW_CACHE + offset, 4); /* %gs:cache(,%r11,4) */
}

static void put_return_hit(Loan loan, bool leaves_address, unsigned popped)
{
    Code *code = loan.code;
    uint32_t state = loan.free_spares & FREE_R10 ? X86_WAY_RETURN_IN_R10 : X86_WAY_RETURN_IN_SLOT;
    if (leaves_address || popped || code->layout->is_far)
        state = 0;
    if (state == X86_WAY_RETURN_IN_SLOT)
        x86_put_wide_stack(code, OP_STORE, R10, X86_SLOT_TARGET + 8);
    put_cache_access(code, true, OP_LOAD, R11, 8);
    x86_put_return_to(&loan, R11, state, popped);
}

static void put_jump_hit(Loan loan, unsigned entry)
{
    enum { EXTEND_JUMP = 4 };
    Code *code = loan.code;
    int slot = X86_SLOT_COPY + (loan.state & X86_WAY_PUSHED ? 8 : 0);
    if (loan.free_spares & FREE_R11) {
        x86_give_back(&loan, R10);
        put_cache_access(code, false, 0xff, EXTEND_JUMP, 8);
        return;
    }
    put_cache_access(code, true, OP_LOAD, R10, 8);
    if (entry == ENTRY_IN_WINDOW)
        x86_put_window_access(code, OP_STORE, R10, SAVED_NEXT);
    else
        x86_put_wide_stack(code, OP_STORE, R10, slot);
    x86_give_back(&loan, R10);
    x86_give_back(&loan, R11);
    if (entry == ENTRY_IN_WINDOW)
        x86_put_window_access(code, 0xff, EXTEND_JUMP, SAVED_NEXT);
    else
        x86_put_branch_through_stack(code, false, slot);
}

/* Goes to the copy of the address in r10, if the cache has it. Both r10 and r11 are on loan. */
static void put_cache_search(Loan loan, unsigned entry, const Lookup *lookup, unsigned popped)
{
    Code *code = loan.code;
    size_t unwound = 0;
    if (lookup->keeps_flags)
        x86_save_flags(&loan);
    if (code->layout->watches_stack) {
        x86_put_window_access(code, OP_CMP, RSP, SAVED_STACK_LIMIT);
        unwound = x86_put_short_branch(code, SHORT_JUMP_IF | (entry == ENTRY_RETURN ? IF_ABOVE_OR_EQUAL : IF_ABOVE));
    }
    PUT(code, 0x45, 0x89, 0xd3, 0x41, 0x81, 0xe3); /* mov %r10d, %r11d; and $index, %r11d */
    put_uint(&code->bytes, CACHE_INDEX, 4);
    put_cache_access(code, true, OP_CMP, R10, 0);
    size_t missed = x86_put_short_branch(code, SHORT_JUMP_IF | IF_NOT_EQUAL);
    Loan hit = loan;
    x86_restore_flags(&hit);
    if (entry == ENTRY_RETURN)
        put_return_hit(hit, lookup->leaves_address, popped);
    else
        put_jump_hit(hit, entry);

    x86_land_short_branch(code, missed);
    if (unwound)
        x86_land_short_branch(code, unwound);
    x86_set_loan_state(&loan, loan.state);
    x86_restore_flags(&loan);
}

static void put_lookup(Loan loan, unsigned entry, const Lookup *lookup)
{
    put_cache_search(loan, entry, lookup, 0);
    put_entry_jump(loan.code, entry);
}

static Loan borrow_both(Loan loan, unsigned first, unsigned free_spares)
{
    loan.free_spares = free_spares;
    code_mark(loan.code, loan.at);
    x86_borrow(&loan, first);
    x86_borrow(&loan, R11);
    return loan;
}

static unsigned jump_entry(const Loan *loan)
{
    return loan->state & X86_WAY_IN_WINDOW ? ENTRY_IN_WINDOW : ENTRY_JUMP;
}

static void put_return(Code *code, unsigned popped, const Lookup *lookup, Position at)
{
    Loan loan = borrow_both(popped ? x86_start_loan(code, at, true) : x86_start_call_loan(code, at, 0), R10,
                            lookup->free_spares);
    x86_put_wide_stack(code, OP_LOAD, R10, 0);
    if (!popped) {
        put_lookup(loan, ENTRY_RETURN, lookup);
        return;
    }
    if (popped + 8 <= UINT16_MAX)
        put_cache_search(loan, ENTRY_RETURN, lookup, popped);
    x86_put_wide_stack(code, OP_LEA, RSP, 8 + (int)popped);
    code_mark(code, (Position){at.address, WAY_OPAQUE});
    put_entry_jump(code, ENTRY_IN_WINDOW);
}

/* A call is looked up in its detour, when all that is left to do is a jump. */
void x86_put_hosted_indirect(Code *code, const Insn *insn, const uint8_t *bytes, const Lookup *lookup, Position at)
{
    if (insn->flow == FLOW_RETURN) {
        put_return(code, x86_popped_arguments(insn, bytes), lookup, at);
        return;
    }
    bool is_call = insn->flow == FLOW_CALL_INDIRECT;
    Loan loan = borrow_both(is_call ? x86_start_call_loan(code, at, 0) : x86_start_loan(code, at, false), R10,
                            lookup->free_spares);
    x86_put_operand_load(code, R10, insn, bytes, 0);
    if (!is_call) {
        put_lookup(loan, jump_entry(&loan), lookup);
        return;
    }
    x86_put_address(code, R11, insn_end(insn));
    x86_put_push(code, R11);
    x86_set_loan_state(&loan, loan.state | X86_WAY_PUSHED);
    x86_put_plain_call(code, lookup->detour);
}

void x86_put_hosted_detour(Code *code, const Lookup *lookup, Position at)
{
    Loan loan = x86_start_call_loan(code, at, lookup->free_spares);
    uint32_t after_push = loan.state | x86_borrowed_state(&loan, R10) | x86_borrowed_state(&loan, R11) | X86_WAY_PUSHED;
    x86_set_loan_state(&loan, after_push | X86_WAY_CALLED);
    x86_put_wide_stack(code, OP_LEA, RSP, 8);
    x86_set_loan_state(&loan, after_push);
    put_lookup(loan, loan.state & X86_WAY_IN_WINDOW ? ENTRY_IN_WINDOW : ENTRY_CALL, lookup);
}

void x86_put_hosted_escape(Code *code, uint64_t address, Position at)
{
    Loan loan = borrow_both(x86_start_loan(code, at, false), R10, 0);
    x86_put_address(code, R10, address);
    put_lookup(loan, jump_entry(&loan), &(Lookup){.keeps_flags = true});
}

/* Enters the runtime with the address of what follows. */
static void put_visit(Code *code, unsigned entry)
{
    enum { JUMP_SIZE = 7 };
    PUT(code, 0x48, OP_LEA, 0x0d, JUMP_SIZE, 0, 0, 0); /* lea after(%rip), %rcx */
    put_entry_jump(code, entry);
}

void x86_put_hook(Code *code, Hook hook, Position at)
{
    borrow_both(x86_start_loan(code, at, true), RCX, 0);
    put_visit(code, ENTRY_HOOKS + hook);
}

static bool is_among(uint64_t number, const uint16_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (numbers[i] == number)
            return true;
    return false;
}

/* A system call overwrites rcx and r11, so they are free. One that is not watched is made here in the copy, where a
 * signal can interrupt it as it would the original. */
void x86_put_hosted_system(Code *code, Run run, Position at)
{
    static const uint16_t always[] = {HOSTED_WATCHED_NUMBERS},
                          sometimes[] = {HOSTED_OFFSET_NUMBERS, HOSTED_WRITING_NUMBERS};
    Position returned = {insn_end(&run.insns[run.count - 1]), WAY_MIDWAY};
    uint64_t number;
    bool is_known = x86_constant_in(run, RAX, &number) && !is_among(number, sometimes, COUNT_OF(sometimes));
    bool is_watched = is_known && is_among(number, always, COUNT_OF(always));
    size_t unwatched = 0, done = 0;
    if (!is_known) {
        PUT(code, 0x0f, 0xb7, 0xc8, 0x0f, 0xb6, 0x89); /* movzwl %ax, %ecx; movzbl watched(%rcx), %ecx */
        put_uint(&code->bytes, HOSTED_WATCHED_CALLS, 4);
        unwatched = x86_put_short_branch(code, SHORT_JUMP_IF_RCX_ZERO);
    }
    if (!is_known || is_watched) {
        put_visit(code, ENTRY_SYSTEM);
        code_mark(code, returned);
    }
    if (!is_known) {
        done = x86_put_short_branch(code, SHORT_JUMP);
        x86_land_short_branch(code, unwatched);
        code_mark(code, with_state(at, WAY_MIDWAY));
    }
    if (!is_watched) {
        PUT(code, 0x0f, 0x05); /* syscall */
        code_mark(code, returned);
    }
    if (done)
        x86_land_short_branch(code, done);
    x86_put_address(code, RCX, returned.address);
}

/* Compares the bytes at an offset from r11 with what they were. */
static void put_comparison(Code *code, const uint8_t *bytes, size_t offset, size_t size)
{
    if (size == 2)
        put_u8(&code->bytes, 0x66);
    PUT(code, 0x41, size == 1 ? 0x80 : 0x81, offset <= INT8_MAX ? 0x7b : 0xbb);
    put_uint(&code->bytes, offset, offset <= INT8_MAX ? 1 : 4);
    put_bytes(&code->bytes, bytes + offset, size);
}

/* The way out comes first, so that every comparison can branch back to it. */
void x86_put_verification(Code *code, Slice bytes, bool keeps_flags, Position at)
{
    Loan loan = x86_start_loan(code, at, true);
    code_mark(code, at);
    x86_borrow(&loan, R11);
    if (keeps_flags)
        x86_save_flags(&loan);
    x86_put_address(code, R11, at.address);
    size_t comparisons = x86_put_short_branch(code, SHORT_JUMP), stale = code->bytes.size;
    Loan leaving = loan;
    x86_restore_flags(&leaving);
    x86_borrow(&leaving, RCX);
    PUT(code, 0x48, OP_LEA, 0x0d, 0, 0, 0, 0); /* lea 0(%rip), %rcx */
    put_entry_jump(code, ENTRY_STALE);

    x86_land_short_branch(code, comparisons);
    x86_set_loan_state(&loan, loan.state);
    for (size_t offset = 0, unit; offset < bytes.size; offset += unit) {
        for (unit = 4;
             (at.address + offset) % unit || offset + unit > bytes.size;) /* the program may have alignment checks on */
            unit /= 2;
        put_comparison(code, bytes.data, offset, unit);
        bool is_near = code->bytes.size + 2 - stale <= -INT8_MIN;
        if (!is_near)
            put_u8(&code->bytes, 0x0f);
        put_u8(&code->bytes, (is_near ? SHORT_JUMP_IF : 0x80) | IF_NOT_EQUAL);
        put_uint(&code->bytes, stale - (code->bytes.size + (is_near ? 1 : 4)), is_near ? 1 : 4);
    }
    x86_restore_flags(&loan);
    x86_give_back(&loan, R11);
}

void x86_put_moved(Code *code, const Insn *insn, const uint8_t *bytes, Position at)
{
    static const unsigned spare[] = {RCX, RAX, R11};
    Decoded decoded;
    bool needs_base = code->layout->is_far && insn->detail && x86_decode_fully(bytes, insn->length, &decoded);
    for (size_t i = 0; needs_base && i < COUNT_OF(spare); i++) {
        uint8_t encoded[ZYDIS_MAX_INSTRUCTION_LENGTH];
        size_t length = x86_encode_with_base(&decoded, spare[i], 0, encoded);
        if (!length)
            continue;
        /* A push or a pop moves the stack's slots. */
        Loan loan = x86_start_loan(code, at, insn->stack_growth || (insn->traits & INSN_STACK_RESET));
        code_mark(code, at);
        x86_borrow(&loan, spare[i]);
        x86_put_address(code, spare[i], insn_reference(insn));
        put_bytes(&code->bytes, encoded, length);
        code_mark(code, with_state(at, WAY_OPAQUE));
        x86_give_back(&loan, spare[i]);
        return;
    }
    x86_put_copy(code, insn, bytes);
}
