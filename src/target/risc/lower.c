/* lower.c: counts, direct branches and system calls, with the way back from each step. */
#include "target/risc/risc.h"
#include "target/script.h"

/* Gives the register in which put_window can keep what it would overwrite, if that is needed. */
static unsigned take_spare_for_window(Loan *loan, unsigned result, uint64_t free)
{
    uint64_t needs = register_set(assembler_of(loan->code)->window_needs);
    return needs & ~free & ~register_set(result) ? risc_take_or_borrow(loan, needs | register_set(result))
                                                 : NO_REGISTER;
}

/* A signal handler may run the same code, so a thread that it interrupts must load the counter again. */
void risc_put_count(Code *code, uint32_t counter, bool keeps_flags, Position at, Position after)
{
    (void)keeps_flags;
    const Assembler *assembler = assembler_of(code);
    if (at.state & WAY_PENDING)
        at = with_state(at, WAY_OPAQUE);
    Loan loan = risc_start_loan(code, at);
    uint32_t offset = code->counters + counter * (uint32_t)sizeof(uint64_t);
    bool has_base = code->is_based && offset - code->page < BASE_REACH;
    uint64_t needs = register_set(assembler->window_needs);
    unsigned base = has_base ? code->base : risc_take_or_borrow(&loan, needs & ~code->free);
    unsigned value = risc_take_or_borrow(&loan, register_set(base) | (needs & ~code->free));
    uint32_t page = has_base ? code->page : offset - offset % BASE_REACH;
    if (!has_base) {
        bool must_keep = needs & ~code->free;
        risc_mark_loan(&loan, must_keep ? WAY_OPAQUE : 0);
        assembler->put_window(code, base, must_keep ? value : NO_REGISTER);
        assembler->put_counter_page(code, base, page);
    }
    risc_mark_loan(&loan, RISC_WAY_REWINDS);
    assembler->put_access(code, false, value, base, (int)(offset - page));
    assembler->put_sum(code, value, value, 1);
    assembler->put_access(code, true, value, base, (int)(offset - page));
    loan.at = after;
    risc_give_back(&loan);
}

void risc_put_base(Code *code, Position at)
{
    const Assembler *assembler = assembler_of(code);
    Loan loan = risc_start_loan(code, at);
    unsigned spare = take_spare_for_window(&loan, code->base, code->free);
    if (spare != NO_REGISTER)
        risc_mark_loan(&loan, WAY_OPAQUE);
    assembler->put_window(code, code->base, spare);
    risc_mark_loan(&loan, 0);
    assembler->put_counter_page(code, code->base, code->page);
    risc_give_back(&loan);
}

void risc_put_base_step(Code *code, unsigned result, unsigned from, int32_t distance)
{
    if (distance || result != from)
        assembler_of(code)->put_sum(code, result, from, distance);
}

void risc_put_base_note(Code *code)
{
    risc_put(code, RISC_BASE_NOTE | code->base);
    risc_put(code, code->page);
    assembler_of(code)->put_counter_page(code, code->base, 0);
}

static bool is_out_of_reach(const Code *code, Place target)
{
    const Layout *layout = code->layout;
    return target.kind != PLACE_LABEL &&
           (layout->is_spread || (target.kind == PLACE_ORIGINAL && target.value - layout->code > layout->code_size));
}

unsigned risc_register_for_leaving(const Code *code, uint64_t free, unsigned link)
{
    const Convention *convention = code->layout->target->convention;
    if (free & ~register_set(link))
        return highest_register(free & ~register_set(link));
    return link == convention->veneer ? highest_register(convention->transient & ~register_set(link))
                                      : convention->veneer;
}

static void put_far_jump(Code *code, Place target, uint64_t free, unsigned link)
{
    const Assembler *assembler = assembler_of(code);
    if (!is_out_of_reach(code, target)) {
        assembler->put_direct(code, target, NO_REGISTER);
        return;
    }
    unsigned reg = risc_register_for_leaving(code, free, link);
    assembler->put_place(code, reg, target);
    assembler->put_through(code, reg, NO_REGISTER);
}

void risc_put_jump(Code *code, Place target)
{
    put_far_jump(code, target, code->free, NO_REGISTER);
}

void risc_put_branch(Code *code, uint32_t word, uint32_t opposite, unsigned form, uint32_t reach, Place target)
{
    size_t start = code->bytes.size;
    if (code_is_near(code, target, reach)) {
        risc_put_for(code, word, target, form);
        return;
    }
    risc_put(code, opposite);
    risc_put_jump(code, target);
    risc_aim(code, start, form, code->bytes.size);
}

uint32_t risc_move_branch(Code *code, const Insn *insn, const uint8_t *bytes, Place target, Position at)
{
    size_t start = code->bytes.size;
    assembler_of(code)->put_branch(code, risc_word(bytes), target);
    code_mark_moved(code, at, start, insn->length);
    return WAY_MIDWAY;
}

/* The link register is dead until the call, and so needs no way back. */
void risc_put_call(Code *code, Place target, uint64_t original, unsigned link)
{
    const Assembler *assembler = assembler_of(code);
    if (original) {
        risc_put_address(code, link, original);
        put_far_jump(code, target, code->free, link);
    } else if (is_out_of_reach(code, target)) {
        assembler->put_place(code, link, target);
        assembler->put_through(code, link, link);
    } else {
        assembler->put_direct(code, target, link);
    }
}

void risc_put_callee_prologue(Code *code, Position at)
{
    (void)code, (void)at;
}

void risc_put_address(Code *code, unsigned result, uint64_t address)
{
    assembler_of(code)->put_place(code, result, (Place){PLACE_ORIGINAL, address});
}

void risc_put_check(Code *code, RuntimeEntry check, Position at)
{
    risc_call_runtime(code, check, NO_REGISTER, NO_REGISTER, at);
}

/* The whole word that holds the flag is wiped. The callee may have left the counters' page in the carrier. */
void risc_put_fork_test(Code *code, Place forked)
{
    enum { FLAG = PROCESS_IS_LIVE(sizeof(uint64_t)) - WINDOW_CONTROL + RISC_WINDOW_CONTROL };
    const Assembler *assembler = assembler_of(code);
    uint64_t free = code->free & ~register_set(code->layout->target->convention->carrier);
    if (!free) {
        risc_put_jump(code, forked);
        return;
    }
    assembler->put_fixed_load(code, highest_register(free), FLAG - FLAG % sizeof(uint64_t));
    assembler->put_branch(code, assembler->if_zero(highest_register(free)), forked);
}

void risc_put_escape(Code *code, uint64_t address, Position at)
{
    const Assembler *assembler = assembler_of(code);
    Loan loan = risc_start_loan(code, with_state(at, WAY_OPAQUE));
    risc_borrow(&loan, assembler->link);
    risc_put_address(code, assembler->link, address);
    assembler->put_access(code, true, assembler->link, assembler->stack_pointer, RISC_FRAME_SECOND);
    risc_put_call(code, (Place){PLACE_RUNTIME, RUNTIME_ESCAPE}, 0, assembler->link);
    risc_give_back(&loan);
    risc_mark_loan(&loan, 0);
    put_far_jump(code, (Place){PLACE_ORIGINAL, address}, 0, NO_REGISTER);
}

void risc_put_sequence(Code *code, const Sequence *sequence, Position at)
{
    const Assembler *assembler = assembler_of(code);
    Loan loan = risc_start_loan(code, at);
    loan.is_silent = true;
    script_mark(code, at, 0);
    risc_borrow(&loan, assembler->link);
    assembler->put_fixed_load(code, assembler->link, PROBES_START + PROBES_CALLER);
    assembler->put_through(code, assembler->link, assembler->link);
    script_mark(code, at, SCRIPT_TAIL | RISC_WAY_LOWERED);
    size_t skip = code->bytes.size;
    risc_put(code, assembler->jump);
    script_put(code, sequence);
    risc_aim(code, skip, assembler->jump_form, code->bytes.size);
    risc_give_back(&loan);
}

void risc_put_system(Code *code, Run run, RuntimeEntry check, Position at)
{
    code_mark(code, at);
    risc_put(code, run_word(run, run.count - 1));
    if (check != RUNTIME_ENTRY_COUNT)
        risc_put_check(code, check, (Position){insn_end(&run.insns[run.count - 1]), 0});
}
