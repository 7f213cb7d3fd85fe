/* indirect.c: branches whose target is an original address, known only at run time.
 *
 *             test the range; if the table covers the address, go to `inside`
 *             go to the address as it stands
 *     empty:  have the runtime search, and go to `found`
 *     inside: load the entry; if it is 0, go to `empty`; add it
 *     found:  go there
 *
 * The last step needs a register that is dead at the target. A call has its link register. Where there is none at all,
 * the original code runs, and the runtime records that. */
#include "target/risc/risc.h"

/* A branch to be aimed later. */
static size_t put_if_zero(Code *code, unsigned reg)
{
    risc_put(code, assembler_of(code)->if_zero(reg));
    return code->bytes.size - RISC_WORD;
}

static size_t put_skip(Code *code)
{
    risc_put(code, assembler_of(code)->jump);
    return code->bytes.size - RISC_WORD;
}

static void put_going(Code *code, const Transfer *transfer, unsigned reg)
{
    if (transfer->returns_to)
        risc_put_address(code, transfer->link, transfer->returns_to);
    if (reg == transfer->reg && !transfer->returns_to)
        risc_put(code, transfer->word);
    else
        assembler_of(code)->put_through(code, reg, transfer->returns_to ? NO_REGISTER : transfer->link);
}

static void put_look_up(Loan loan, const Transfer *transfer, unsigned temporary, unsigned result)
{
    Code *code = loan.code;
    const Assembler *assembler = assembler_of(code);
    bool comes_back = transfer->link != NO_REGISTER && !transfer->returns_to;
    assembler->put_range_test(code, temporary, transfer->reg);
    size_t inside = put_if_zero(code, temporary), outside = 0;
    Loan ended = loan;
    risc_give_back(&ended);
    risc_mark_loan(&ended, WAY_MIDWAY);
    if (comes_back) {
        assembler->put_sum(code, result, transfer->reg, 0);
        outside = put_skip(code);
    } else {
        put_going(code, transfer, transfer->reg);
    }

    size_t empty = code->bytes.size;
    ended = loan;
    risc_give_back(&ended);
    risc_call_runtime(code, RUNTIME_SEARCH, transfer->reg, result, loan.at);
    size_t found = put_skip(code);

    risc_aim(code, inside, assembler->branch_form, code->bytes.size);
    risc_mark_loan(&loan, WAY_MIDWAY);
    assembler->put_entry_load(code, temporary, transfer->reg);
    risc_aim(code, put_if_zero(code, temporary), assembler->branch_form, empty);
    assembler->put_entry_sum(code, result, transfer->reg, temporary);
    /* The search may have counted an arrival, and the register may no longer hold the target. */
    loan.at = with_state(loan.at, WAY_OPAQUE);
    risc_give_back(&loan);
    risc_mark_loan(&loan, 0);
    risc_aim(code, found, assembler->jump_form, code->bytes.size);
    if (comes_back)
        risc_aim(code, outside, assembler->jump_form, code->bytes.size);
    put_going(code, transfer, result);
}

static void put_unobserved(Loan loan, const Transfer *transfer)
{
    Code *code = loan.code;
    unsigned temporary = risc_take_or_borrow(&loan, register_set(transfer->reg));
    assembler_of(code)->put_range_test(code, temporary, transfer->reg);
    size_t inside = put_if_zero(code, temporary);
    Loan ended = loan;
    risc_give_back(&ended);
    risc_mark_loan(&ended, WAY_MIDWAY);
    put_going(code, transfer, transfer->reg);
    risc_aim(code, inside, assembler_of(code)->branch_form, code->bytes.size);
    risc_give_back(&loan);
    risc_call_runtime(code, RUNTIME_ESCAPE, transfer->reg, NO_REGISTER, loan.at);
    put_going(code, transfer, transfer->reg);
}

void risc_put_transfer(Code *code, Transfer transfer, Position at)
{
    const Convention *convention = code->layout->target->convention;
    Loan loan = risc_start_loan(code, at);
    uint64_t target = register_set(transfer.reg), link = register_set(transfer.link);
    if (transfer.returns_to && target == link) { /* the target must be out of the way */
        transfer.reg = (uint8_t)risc_register_for_leaving(code, loan.free, transfer.link);
        assembler_of(code)->put_sum(code, transfer.reg, transfer.link, 0);
        target = register_set(transfer.reg);
        code->live_after &= ~target;
        loan.at = with_state(at, WAY_OPAQUE);
        risc_mark_loan(&loan, 0);
    }
    loan.free = (loan.free | register_set(code->is_based ? code->base : NO_REGISTER)) & ~target & ~link;
    bool is_target_dead = (target & convention->usable & ~code->live_after) || target == link || transfer.is_return;
    unsigned result = link && link != target && !transfer.returns_to ? transfer.link : risc_take(&loan);
    if (result != NO_REGISTER) {
        put_look_up(loan, &transfer, result, result);
    } else if (is_target_dead) {
        unsigned temporary = risc_take_or_borrow(&loan, target | link);
        put_look_up(loan, &transfer, temporary, transfer.reg);
    } else {
        put_unobserved(loan, &transfer);
    }
}

static bool is_wanted(const Code *code, Run run, size_t index)
{
    const Target *target = code->layout->target;
    uint64_t live = code->live_after;
    for (size_t i = run.count - 1; i-- > index;) {
        RegisterUse use = target->register_use(&run.insns[i], run_bytes(run, i));
        bool is_dead = use.written && !(use.written & (live | ~target->convention->usable)) && !run.insns[i].writes &&
                       !target->may_store(&run.insns[i], run_bytes(run, i)) && (!use.may_fault || i == 0);
        if (i == index)
            return !is_dead;
        live = is_dead ? live : use.read | (live & ~use.written);
    }
    return true;
}

void risc_put_rest_of_dispatch(Code *code, const TwinJump *jump, Position at)
{
    size_t load = jump->dispatch.load;
    Run run = {jump->run.insns + load, jump->run.count - load, run_bytes(jump->run, load), jump->run.global_pointer};
    code->free = 0;
    for (size_t i = 0; i + 1 < run.count; i++) {
        if (!is_wanted(code, run, i))
            continue;
        code_mark(code, with_state(at, WAY_OPAQUE));
        code->layout->target->put_copy(code, &run.insns[i], run_bytes(run, i), with_state(at, WAY_OPAQUE));
    }
}

void risc_put_search(Code *code, const Insn *insn, const uint8_t *bytes, Position at)
{
    code->layout->target->put_indirect(code, insn, bytes, &(Lookup){.pushes_original = false}, at);
}

void risc_put_no_detour(Code *code, const Lookup *lookup, Position at)
{
    (void)code, (void)lookup, (void)at;
}
