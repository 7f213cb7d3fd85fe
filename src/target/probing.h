/* probing.h: a tool's requests, in the terms in which a target writes them (abi/probes.h). */
#ifndef INLAY_TARGET_PROBING_H
#define INLAY_TARGET_PROBING_H

#include "abi/probes.h"
#include "abi/script.h"
#include "target/target.h"

_Static_assert((int)NO_SOURCE == NO_REGISTER, "a register is a source");

static inline Formula formula_of(FormulaKind kind, Source base, int64_t offset)
{
    return (Formula){offset, base, NO_SOURCE, (uint8_t)kind, 1, 0};
}

enum { MOST_ACCESSES = 17 };

/* A memory operand, by the registers as they are before its instruction. */
typedef struct {
    Formula address;
    uint32_t size;
    bool reads, writes;
    /* If not 0, the size varies, and the runtime's inlay_measure needs this, the address, and the next two. */
    uint64_t measure;
    Source count, other;
} Access;

/* Adds to a word of the window: the probe's value with that index if `amount` is 0, and otherwise that. */
typedef struct {
    int32_t word, amount;
    uint8_t value;
} SnippetAdd;

/* Machine code that can stand in the copy. It takes its values, and leaves any result, as a function would. */
typedef struct {
    Slice code;       /* empty if the probe cannot be put in line, or does nothing */
    uint64_t written; /* registers */
    bool can_inline;
    size_t add_count; /* 0 unless these are all that it does */
    SnippetAdd adds[MOST_SUMS];
} Snippet;

typedef struct {
    uint8_t kind; /* ActionKind */
    uint8_t value_count;
    int32_t subject, amount;
    uint32_t probe; /* its address; 0 for a snippet that is no function */
    const Snippet *snippet;
    Formula *values;
} Action;

/* All that happens at one point, with no signal handler in between. */
typedef struct {
    const Action *actions;
    size_t count;
    uint64_t live; /* registers */
    bool keeps_flags;
    uint32_t first_label; /* it has labels_for() of them */
} Sequence;

static inline uint32_t labels_for(size_t action_count)
{
    return 2 + 2 * (uint32_t)action_count;
}

/* Tests that are nearly always false, and that change only the flags. */
typedef enum {
    GUARD_NONE,
    GUARD_ALARM,         /* taking its action's `amount` from the window's word at its `subject` leaves that negative */
    GUARD_WRAP_RETURNED, /* the stack pointer is past a wrapped call's return address */
    GUARD_WRAP_RETURNS,  /* it is at or past that */
} Guard;

typedef struct Probing {
    uint8_t stack_pointer, result, system_number;
    uint8_t system_failure; /* if not 0: the register that says whether a system call's result is an error number */
    uint8_t system_arguments[6];
    uint8_t register_count, dwarf_registers[MOST_REGISTERS]; /* by their DWARF numbers */
    uint64_t callee_saved, spares[SPARE_REGISTERS];
    bool sets_stack_words;       /* ACTION_SET can have one as its place */
    uint32_t address_relocation; /* if not 0, the image can be moved by the words that have this type of relocation */
    Slice return_instruction, second_return_instruction; /* for each mode */

    /* Makes compiled code look for its per-thread variables in the window. */
    void (*use_window)(uint8_t *code, size_t size);
    /* Instead of that, where the variables follow the thread pointer and a control block: has compiled code take
     * that pointer to be `distance` below the window. But in firmware, that is under 4 KiB or a multiple of 64 KiB. */
    void (*place_variables)(uint8_t *code, size_t size, uint32_t distance);
    /* A function at `address`, or loose instructions if that is 0. */
    Snippet (*make_snippet)(Arena *arena, Slice code, uint64_t address);
    /* Gives how many there are. */
    size_t (*accesses)(const Insn *insn, const uint8_t *bytes, Access out[MOST_ACCESSES]);
    Formula (*target_of)(const Insn *insn, const uint8_t *bytes);
    Formula (*condition_of)(const Insn *insn, const uint8_t *bytes);
    Formula (*argument)(unsigned index, bool is_before_call);
    Formula return_address; /* at a function's entry */
    /* Where a return may take its address from the stack and not the link register: the bytes that it takes off. */
    int32_t (*popped_by)(const Insn *insn, const uint8_t *bytes);

    /* These mark their own spans, but not the one that follows. Each sequence needs its aside, anywhere out of line. */
    void (*put_sequence)(Code *code, const Sequence *sequence, Position at);
    void (*put_aside)(Code *code, const Sequence *sequence, Position at);
    /* These may be NULL. Then no guard is tested, and a capture is a sequence. */
    void (*put_guard)(Code *code, Guard guard, const Action *action, Place target);
    void (*put_capture)(Code *code, unsigned reg, Source captured);
} Probing;

#endif
