/* risc.h: what machines with 4-byte instructions, 64-bit registers and a link register have in common.
 *
 * None of them has a spare register, or an instruction that adds to memory. So each sequence here takes the registers
 * that are dead, and borrows others only if there are too few. None changes the flags. A machine supplies an Assembler,
 * and puts the risc_* functions in its Target. */
#ifndef INLAY_TARGET_RISC_RISC_H
#define INLAY_TARGET_RISC_RISC_H

#include "abi/module.h"
#include "abi/risc.h"
#include "target/describe.h"
#include "target/probing.h"

enum { RISC_WORD = 4, BASE_REACH = 32768 };

typedef struct Assembler {
    uint8_t stack_pointer, link;
    uint32_t no_op, jump;           /* instructions; the second has no target yet */
    uint8_t jump_form, branch_form; /* of the Fixups for put_direct and if_zero */

    void (*put_access)(Code *code, bool stores, unsigned reg, unsigned base, int offset);
    /* The addend is small, or a multiple of 4,096. */
    void (*put_sum)(Code *code, unsigned result, unsigned reg, int addend);
    void (*put_place)(Code *code, unsigned result, Place place);
    /* Loads the word at a fixed low address, which is just above a multiple of 64 KiB. */
    void (*put_fixed_load)(Code *code, unsigned result, uint32_t address);
    /* These two may be NULL. Each moves the stack pointer by a frame, and stores or loads its first slot. */
    void (*put_push)(Code *code, unsigned reg);
    void (*put_pop)(Code *code, unsigned reg);
    /* With NO_REGISTER for the `link`, these are jumps. */
    void (*put_direct)(Code *code, Place target, unsigned link);
    void (*put_through)(Code *code, unsigned reg, unsigned link);
    /* `word` is any conditional branch. */
    void (*put_branch)(Code *code, uint32_t word, Place target);
    /* A branch with no target yet. */
    uint32_t (*if_zero)(unsigned reg);

    /* Loads the address of the thread's window. It may change the `spare` register, and on some machines must. */
    void (*put_window)(Code *code, unsigned result, unsigned spare);
    /* The register that put_window changes beside its result, and can keep in `spare`; or NO_REGISTER. */
    uint8_t window_needs;
    /* Moves from the window to a page of counters, at `offset` in their chunk. For the offset 0 it is one instruction.
     */
    void (*put_counter_page)(Code *code, unsigned reg, uint32_t offset);

    /* The three steps of a look-up. The first gives 0 if the table covers the address, and the second its entry. */
    void (*put_range_test)(Code *code, unsigned result, unsigned address);
    void (*put_entry_load)(Code *code, unsigned result, unsigned address);
    void (*put_entry_sum)(Code *code, unsigned result, unsigned address, unsigned entry);
} Assembler;

static inline uint64_t register_set(unsigned reg)
{
    return reg < 64 ? UINT64_C(1) << reg : 0;
}

static inline uint32_t risc_word(const uint8_t *bytes)
{
    return (uint32_t)load_uint(bytes, RISC_WORD);
}

static inline uint32_t run_word(Run run, size_t index)
{
    return risc_word(run_bytes(run, index));
}

/* The bits from `low` up to and including `high`. */
static inline unsigned bits(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & (UINT32_MAX >> (31 - high + low));
}

static inline int32_t signed_bits(uint32_t word, unsigned high, unsigned low)
{
    return (int32_t)(word << (31 - high)) >> (31 - high + low);
}

static inline const Assembler *assembler_of(const Code *code)
{
    return code->layout->target->assembler;
}

static inline uint64_t table_start(const Layout *layout)
{
    return layout->code - layout->code % DISTANCE_TABLE_ALIGNMENT;
}

/* words.c */
void risc_put(Code *code, uint32_t word);
void risc_put_for(Code *code, uint32_t word, Place place, unsigned form);
/* Replaces `count` bits of an instruction from `low` on. False if the value does not fit as a signed number. */
bool risc_set_field(uint8_t *at, unsigned low, unsigned count, int64_t value);
/* Points the branch at one offset in the code to another. */
void risc_aim(Code *code, size_t branch, unsigned form, size_t target);
/* The last instruction before `index` that writes a register; or `index`, if there is none near or a call is between.
 */
size_t risc_find_writer(const Target *target, Run run, size_t index, unsigned reg);
/* Where a direct branch leads; for any other instruction, the next. */
Formula risc_direct_target(const Insn *insn);
/* Of a function that takes `count` in the registers from `first` on, and the rest on the stack. */
Formula risc_argument(unsigned index, unsigned first, unsigned count, unsigned stack_pointer);
void risc_refer(Insn *insn, ReferenceKind kind, uint64_t address);
InlayClass risc_class_of(const Insn *insn);
void risc_put_padding(Code *code, size_t size);
uint32_t risc_stack_excess(uint32_t state);
bool risc_is_relative_field(unsigned form);

/* borrow.c. A Loan follows the registers that a sequence has taken, and marks its spans. */
typedef struct {
    Code *code;
    Position at;
    uint64_t free;
    uint32_t state; /* RISC_WAY_* */
    bool is_silent; /* it marks no spans */
} Loan;

Loan risc_start_loan(Code *code, Position at);
void risc_mark_loan(const Loan *loan, uint32_t more);
/* A free register, or NO_REGISTER. */
unsigned risc_take(Loan *loan);
/* The same, but it borrows one outside the set if need be; at most twice. */
unsigned risc_take_or_borrow(Loan *loan, uint64_t in_use);
void risc_borrow(Loan *loan, unsigned reg);
void risc_give_back(Loan *loan);
/* Calls the runtime, which changes nothing that the program can see. Either register can be NO_REGISTER. */
void risc_call_runtime(Code *code, RuntimeEntry entry, unsigned argument, unsigned result, Position at);

/* lower.c */
void risc_put_count(Code *code, uint32_t counter, bool keeps_flags, Position at, Position after);
void risc_put_base(Code *code, Position at);
void risc_put_base_step(Code *code, unsigned result, unsigned from, int32_t distance);
void risc_put_base_note(Code *code);
/* One that is free, or else one that a stub may change on the way to a function; never the `link`. */
unsigned risc_register_for_leaving(const Code *code, uint64_t free, unsigned link);
void risc_put_jump(Code *code, Place target);
/* `word` is a conditional branch, and `opposite` the one with the other condition. */
void risc_put_branch(Code *code, uint32_t word, uint32_t opposite, unsigned form, uint32_t reach, Place target);
uint32_t risc_move_branch(Code *code, const Insn *insn, const uint8_t *bytes, Place target, Position at);
void risc_put_call(Code *code, Place target, uint64_t original, unsigned link);
void risc_put_callee_prologue(Code *code, Position at);
void risc_put_address(Code *code, unsigned result, uint64_t address);
void risc_put_check(Code *code, RuntimeEntry check, Position at);
void risc_put_fork_test(Code *code, Place forked);
void risc_put_escape(Code *code, uint64_t address, Position at);
/* The system call that ends a run, and then a check unless that is RUNTIME_ENTRY_COUNT. */
void risc_put_system(Code *code, Run run, RuntimeEntry check, Position at);

void risc_put_sequence(Code *code, const Sequence *sequence, Position at);

/* indirect.c. A jump, call or return to the original address in a register. */
typedef struct {
    uint32_t word; /* an instruction that goes there with no look-up */
    uint8_t reg;
    uint8_t link;        /* or NO_REGISTER */
    bool is_return;      /* then nothing reads the register afterwards */
    uint64_t returns_to; /* if not 0, the original address for the link register; `word` is then not used */
} Transfer;

void risc_put_transfer(Code *code, Transfer transfer, Position at);
/* Writes the instructions of a twin jump from its load on, but for the jump and those whose results are dead. */
void risc_put_rest_of_dispatch(Code *code, const TwinJump *jump, Position at);
void risc_put_search(Code *code, const Insn *insn, const uint8_t *bytes, Position at);
void risc_put_no_detour(Code *code, const Lookup *lookup, Position at);

/* The members of a Target that are the same for all these machines. */
#define RISC_TARGET                                                                                                    \
    .word_size = 8, .base_reach = BASE_REACH, .page_size = 65536, .alignment = RISC_WORD, .has_distance_table = true,  \
    .window = {NARROW_WINDOW_LIBRARIES, RISC_WINDOW_SIZE}, .put_padding = risc_put_padding,                            \
    .put_count = risc_put_count, .put_base = risc_put_base, .put_base_note = risc_put_base_note,                       \
    .put_base_step = risc_put_base_step, .put_jump = risc_put_jump, .put_branch = risc_move_branch,                    \
    .put_callee_prologue = risc_put_callee_prologue, .put_indirect_detour = risc_put_no_detour,                        \
    .put_search = risc_put_search, .put_escape = risc_put_escape, .put_address = risc_put_address,                     \
    .put_check = risc_put_check, .put_fork_test = risc_put_fork_test, .stack_excess = risc_stack_excess,               \
    .is_relative_field = risc_is_relative_field

/* And those of a Probing. */
#define RISC_PROBING                                                                                                   \
    .register_count = 32, .dwarf_registers = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,          \
                                              16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31},         \
    .make_snippet = script_make_snippet, .put_sequence = risc_put_sequence, .put_aside = script_put_aside

#endif
