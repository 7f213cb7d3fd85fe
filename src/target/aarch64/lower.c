/* lower.c: the instructions that depend on their own address, moved into the copy. */
#include "target/aarch64/aarch64.h"

enum { SYS_CLONE = 220, SYS_CLONE3 = 435 };
enum { IF_EQUAL, IF_NOT_EQUAL, IF_HIGHER_OR_SAME, IF_LOWER };

static Place original(uint64_t address)
{
    return (Place){PLACE_ORIGINAL, address};
}

/* The constant stays where it is, and is loaded through a register. */
static void put_literal_load(Code *code, const Insn *insn, uint32_t word, Position at)
{
    static const uint32_t loads[2][3] = {{0xb9400000, A64_LDR, 0xb9800000}, {0xbd400000, 0xfd400000, 0x3dc00000}};
    MemoryUse memory = a64_memory_use(word);
    Loan loan = risc_start_loan(code, at);
    if (!memory.loads)
        return;
    unsigned base = memory.use.written ? a64_d(word) : risc_take_or_borrow(&loan, 0);
    risc_put_address(code, base, insn->address + (uint64_t)memory.offset);
    risc_put(code, loads[memory.is_vector][bits(word, 31, 30)] | base << 5 | a64_d(word));
    risc_give_back(&loan);
}

void a64_put_copy(Code *code, const Insn *insn, const uint8_t *bytes, Position at)
{
    uint32_t word = risc_word(bytes);
    if (a64_is_address(word) && bits(word, 31, 31)) {
        risc_put_for(code, word, original(a64_address_of(word, insn->address)), A64_PAGE);
    } else if (a64_is_address(word) && a64_d(word) != A64_ZERO) {
        code_mark(code, at);
        risc_put_address(code, a64_d(word), a64_address_of(word, insn->address));
    } else if (matches(word, 0x3b000000, 0x18000000)) {
        put_literal_load(code, insn, word, at);
    } else {
        risc_put(code, word);
    }
}

void a64_put_call(Code *code, Place target, uint64_t original, unsigned free_spares, Position at)
{
    (void)free_spares, (void)at;
    risc_put_call(code, target, original, X30);
}

/* As the stub does it: the loader's resolver knows the slot by x16. */
void a64_put_slot_branch(Code *code, uint64_t slot, bool is_call)
{
    risc_put_address(code, X16, slot);
    a64_assembler.put_access(code, false, X17, X16, 0);
    a64_assembler.put_through(code, X17, is_call ? X30 : NO_REGISTER);
}

static void put_compare(Code *code, unsigned left, unsigned right)
{
    risc_put(code, 0xeb000000 | right << 16 | left << 5 | A64_ZERO);
}

void a64_put_slot_test(Code *code, uint64_t slot, uint64_t expected, Place otherwise)
{
    enum { LOW_MASK = 0xfff };
    risc_put_for(code, A64_ADRP | X16, original(slot), A64_PAGE);
    a64_assembler.put_access(code, false, X16, X16, (int)(slot & LOW_MASK));
    risc_put_address(code, X30, expected);
    put_compare(code, X16, X30);
    a64_assembler.put_branch(code, A64_B_IF | IF_NOT_EQUAL, otherwise);
}

/* The stub has loaded x17 already. */
void a64_put_slot_shortcut(Code *code, uint64_t slot, uint64_t expected, Place target, Position at)
{
    code_mark(code, at);
    risc_put_address(code, X16, expected);
    put_compare(code, X16, X17);
    code->free = register_set(X16);
    a64_assembler.put_branch(code, A64_B_IF | IF_EQUAL, target);
    code->free = 0;
    risc_put_address(code, X16, slot);
}

/* Checks the signature in a step of its own, and gives the register with the plain address. */
static unsigned put_authentication(Code *code, uint32_t word, Position at)
{
    enum { SECOND_KEY = 1 << 10 };
    code_mark(code, with_state(at, WAY_OPAQUE));
    if (bits(word, 22, 22)) {
        risc_put(code, word & SECOND_KEY ? 0xd50323ff : 0xd50323bf); /* autibsp, autiasp */
        return X30;
    }
    unsigned modifier = bits(word, 24, 24) ? a64_d(word) : NO_REGISTER;
    unsigned reg = code->free ? highest_register(code->free) : modifier == X17 ? X16 : X17;
    a64_assembler.put_sum(code, reg, a64_n(word), 0);
    risc_put(code, (modifier == NO_REGISTER ? 0xdac133e0 : 0xdac11000 | modifier << 5) | (word & SECOND_KEY) |
                       reg); /* autiza, autia */
    code->live_after &= ~register_set(reg);
    return reg;
}

void a64_put_indirect(Code *code, const Insn *insn, const uint8_t *bytes, const Lookup *lookup, Position at)
{
    uint32_t word = risc_word(bytes);
    unsigned reg = a64_n(word);
    if (a64_authenticates(word)) {
        reg = put_authentication(code, word, at);
        at = with_state(at, WAY_OPAQUE);
    }
    risc_put_transfer(code,
                      (Transfer){A64_BR | (word & 3 << 21) | reg << 5, (uint8_t)reg,
                                 insn->flow == FLOW_CALL_INDIRECT ? X30 : NO_REGISTER,
                                 insn->flow == FLOW_RETURN && reg == X30, lookup->pushes_original ? insn_end(insn) : 0},
                      at);
}

/* These two leave the twin's page in `entry`. The index is 32 or 64 bits wide, as `width` says in its top bit. */
static void put_twin_tests(Loan loan, const TwinJump *jump, unsigned entry, uint32_t width)
{
    Code *code = loan.code;
    const Dispatch *dispatch = &jump->dispatch;
    bool tests_base = dispatch->table != jump->table;
    risc_put(code, width | 0x7100001f | (uint32_t)jump->count << 10 | (unsigned)dispatch->index << 5); /* cmp */
    risc_put_for(code, A64_ADRP | entry, jump->twin, A64_PAGE);
    if (tests_base) {
        unsigned table = loan.free ? risc_take(&loan) : entry;
        risc_put_for(code, A64_LDR | entry << 5 | table, jump->twin, A64_ADDED_LOW);
        /* ccmp base, table, 0, lo */
        risc_put(code, 0xfa400000 | table << 16 | IF_LOWER << 12 | (unsigned)dispatch->base << 5);
        if (table == entry)
            risc_put_for(code, A64_ADRP | entry, jump->twin, A64_PAGE);
    }
    a64_assembler.put_branch(code, A64_B_IF | (tests_base ? IF_NOT_EQUAL : IF_HIGHER_OR_SAME), jump->otherwise);
}

static void put_twin_tests_keeping_flags(Code *code, const TwinJump *jump, unsigned entry, uint32_t width)
{
    const Dispatch *dispatch = &jump->dispatch;
    risc_put(code, width | 0x2a0003e0 | (unsigned)dispatch->index << 16 | entry); /* mov */
    if (width)
        a64_assembler.put_branch(code, 0xb7f80000 | entry, jump->otherwise); /* tbnz entry, 63 */
    a64_assembler.put_sum(code, entry, entry, -(int)jump->count);
    a64_assembler.put_branch(code, 0xb6f80000 | entry, jump->otherwise); /* tbz entry, 63 */
    if (dispatch->table != jump->table) {
        risc_put_address(code, entry, jump->table);
        risc_put(code, 0xca000000 | (unsigned)dispatch->base << 16 | entry << 5 | entry); /* eor */
        a64_assembler.put_branch(code, 0xb5000000 | entry, jump->otherwise);              /* cbnz */
    }
    risc_put_for(code, A64_ADRP | entry, jump->twin, A64_PAGE);
}

/* Works the twin's entry out first, while the index is still there. */
void a64_put_twin_jump(Code *code, const TwinJump *jump, Position at)
{
    const Dispatch *dispatch = &jump->dispatch;
    uint32_t width = bits(run_word(jump->run, dispatch->load), 13, 13) << 31;
    Loan loan = risc_start_loan(code, at);
    unsigned entry = risc_take(&loan);
    bool keeps_flags = jump->keeps_flags;
    for (size_t i = dispatch->load; i < jump->run.count; i++)
        keeps_flags |= jump->run.insns[i].reads & A64_FLAGS;
    if (keeps_flags)
        put_twin_tests_keeping_flags(code, jump, entry, width);
    else
        put_twin_tests(loan, jump, entry, width);
    /* add entry, entry, windex, uxtw 3 */
    risc_put(code, 0x8b204c00 | (unsigned)dispatch->index << 16 | entry << 5 | entry);
    risc_put_for(code, A64_LDR | 1 << 10 | entry << 5 | entry, jump->twin, A64_ADDED_LOW);
    risc_put_rest_of_dispatch(code, jump, at);
    a64_assembler.put_through(code, entry, NO_REGISTER);
}

void a64_put_system(Code *code, Run run, Position at)
{
    uint64_t number;
    bool is_known = a64_constant_in(run, run.count - 1, X8, &number);
    RuntimeEntry check =
        !is_known || number == SYS_CLONE || number == SYS_CLONE3 ? RUNTIME_CHECK_THREAD : RUNTIME_ENTRY_COUNT;
    risc_put_system(code, run,
                    matches(run_word(run, run.count - 1), ~31U, A64_SET_THREAD) ? RUNTIME_CHECK_POINTER : check, at);
}
