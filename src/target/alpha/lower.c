/* lower.c: the instructions that depend on their own address, moved into the copy. */
#include "target/alpha/alpha.h"

enum { SYS_FORK = 2, SYS_VFORK = 66, SYS_CLONE = 312 };

void alpha_put_copy(Code *code, const Insn *insn, const uint8_t *bytes, Position at)
{
    uint32_t word = risc_word(bytes);
    if (!reloads_global_pointer(word) && opcode_of(word) != OP_BR && opcode_of(word) != OP_BSR) {
        risc_put(code, word);
        return;
    }
    code_mark(code, at);
    risc_put_address(code, field_a(word),
                     opcode_of(word) == OP_LDAH ? insn->address + (uint64_t)displacement_of(word) : insn_end(insn));
}

/* A `br` that links wants the address itself, as the way to the lazy binder does. */
void alpha_put_call(Code *code, Place target, uint64_t original, unsigned free_spares, Position at)
{
    (void)free_spares;
    uint32_t word = risc_word(code->source);
    risc_put_call(code, target, opcode_of(word) == OP_BR ? at.address + RISC_WORD : original, field_a(word));
}

/* The program has loaded the target itself, so the branch stands as it is. */
void alpha_put_slot_branch(Code *code, uint64_t slot, bool is_call)
{
    (void)slot, (void)is_call;
    risc_put(code, risc_word(code->source));
}

/* The look-up that follows is as quick. */
void alpha_put_slot_shortcut(Code *code, uint64_t slot, uint64_t expected, Place target, Position at)
{
    (void)code, (void)slot, (void)expected, (void)target, (void)at;
}

void alpha_put_indirect(Code *code, const Insn *insn, const uint8_t *bytes, const Lookup *lookup, Position at)
{
    uint32_t word = risc_word(bytes);
    risc_put_transfer(code,
                      (Transfer){word, (uint8_t)field_b(word),
                                 (uint8_t)(insn->flow == FLOW_CALL_INDIRECT ? field_a(word) : NO_REGISTER),
                                 insn->flow == FLOW_RETURN && field_b(word) == RA,
                                 lookup->pushes_original ? insn_end(insn) : 0},
                      at);
}

/* The twin is a row of branches, and the one that skips it gives its address. The tests are on the address of the
 * table's entry, which shows that both the base and the index are right. */
void alpha_put_twin_jump(Code *code, const TwinJump *jump, Position at)
{
    uint32_t load = run_word(jump->run, jump->dispatch.load);
    Loan loan = risc_start_loan(code, at);
    unsigned branch = risc_take(&loan);
    risc_put(code, memory_format(OP_BR, branch, 0, (int64_t)jump->count));
    size_t twin = code->bytes.size;
    code_mark(code, with_state(at, WAY_OPAQUE));
    for (size_t i = 0; i < jump->count; i++)
        alpha_assembler.put_direct(code, jump->cases[i], NO_REGISTER);
    risc_mark_loan(&loan, WAY_MIDWAY);
    unsigned index = risc_take_or_borrow(&loan, register_set(branch) | register_set(field_b(load)));
    risc_put(code, operate(SUBQ, field_b(load), branch, index));
    alpha_put_distance_back(code, index, (Place){PLACE_ORIGINAL, jump->table - (uint64_t)displacement_of(load)}, twin);
    risc_put(code, operate_on_literal(SRL, index, (unsigned)__builtin_ctz(jump->dispatch.entry_size), index));
    risc_put(code, operate(S4ADDQ, index, branch, branch));
    alpha_assembler.put_sum(code, index, index, -(int)jump->count);
    if (loan.state) {
        risc_put(code, operate(CMOVGE, index, ALPHA_ZERO, branch));
        risc_give_back(&loan);
        risc_mark_loan(&loan, WAY_MIDWAY);
        alpha_assembler.put_branch(code, memory_format(OP_BEQ, branch, 0, 0), jump->otherwise);
    } else {
        alpha_assembler.put_branch(code, memory_format(OP_BGE, index, 0, 0), jump->otherwise);
    }
    risc_put_rest_of_dispatch(code, jump, at);
    alpha_assembler.put_through(code, branch, NO_REGISTER);
}

void alpha_put_system(Code *code, Run run, Position at)
{
    uint64_t number;
    bool may_start_task = !alpha_constant_in(run, run.count - 1, V0, &number) || number == SYS_FORK ||
                          number == SYS_VFORK || number == SYS_CLONE;
    RuntimeEntry check = may_start_task ? RUNTIME_CHECK_THREAD : RUNTIME_ENTRY_COUNT;
    risc_put_system(code, run, run_word(run, run.count - 1) == WRUNIQ ? RUNTIME_CHECK_POINTER : check, at);
}
