/* target.h: all that shared code may know about an instruction set. */
#ifndef INLAY_TARGET_TARGET_H
#define INLAY_TARGET_TARGET_H

#include "target/code.h"

typedef enum {
    FLOW_ON,
    FLOW_JUMP,
    FLOW_BRANCH,
    FLOW_CALL,
    FLOW_JUMP_INDIRECT,
    FLOW_CALL_INDIRECT,
    FLOW_RETURN,
    FLOW_SYSTEM, /* the kernel may never come back, or come back twice */
    FLOW_STOP,   /* it traps, or leaves in a way that cannot be followed */
} FlowKind;

typedef enum {
    REFERS_TO_NOTHING,
    REFERS_TO_TARGET,  /* a direct branch */
    REFERS_TO_DATA,    /* it reads or writes there; an indirect branch reads its target there */
    REFERS_TO_ADDRESS, /* it works the address out from its own; an indirect jump is given it as its target */
    REFERS_TO_NUMBER,  /* it holds a number, which may be an address in a file that does not move */
    REFERS_TO_TABLE,   /* flow analysis found its jump table; `reference` is the table's number */
} ReferenceKind;

enum {
    INSN_NO_OP = 1 << 0,        /* it can be left out */
    INSN_PADDING = 1 << 1,      /* linkers fill gaps with it */
    INSN_UNLIKELY = 1 << 2,     /* programs do not use it, so these bytes are probably data */
    INSN_STACK_RESET = 1 << 3,  /* it changes the stack pointer by an unknown amount */
    INSN_STACK_SWITCH = 1 << 4, /* the same, perhaps to another stack */
    INSN_STACK_READ = 1 << 5,   /* it reads memory at `stack_offset` from the stack pointer */
    INSN_STACK_WRITE = 1 << 6,
    INSN_STACK_ESCAPE = 1 << 7,      /* it lets the stack be reached at offsets that it does not state */
    INSN_FRAME_SET = 1 << 8,         /* it copies the stack pointer to the frame pointer */
    INSN_FRAME_BASED = 1 << 9,       /* `stack_offset` is from the frame pointer instead */
    INSN_USES_WINDOW = 1 << 10,      /* it uses the register that the counters are found through */
    INSN_LANDING = 1 << 11,          /* it only marks a place that indirect branches may reach */
    INSN_LOCKS = 1 << 12,            /* a load that starts an exclusive sequence */
    INSN_UNLOCKS = 1 << 13,          /* the conditional store that ends it */
    INSN_INDIVISIBLE = 1 << 14,      /* nothing may be put between it and the instruction before */
    INSN_SETS_GLOBAL = 1 << 15,      /* the address that it refers to becomes the global pointer */
    INSN_CALLS_HELPER = 1 << 16,     /* it links through another register, and the callee keeps nearly all */
    INSN_GUESSES_SLOT = 1 << 17,     /* on some other path, its target may come from elsewhere */
    INSN_ENDS_PREAMBLE = 1 << 18,    /* a caller that has the global pointer already may enter just after it */
    INSN_CHECKS_ALIGNMENT = 1 << 23, /* it may have the processor trap on unaligned data from here on */
    INSN_CONDITIONAL = 1 << 24,      /* a call, a return or an indirect jump that may just go on instead */
    INSN_SWITCHES_MODE = 1 << 25,    /* its target is in the other encoding */
    INSN_READS_CONSTANT = 1 << 26,   /* the data that it refers to lies among the code, and cannot change */
    INSN_OPENS_FRAME = 1 << 27,      /* it saves the link register */
    INSN_ENDS_HANDLER = 1 << 28,     /* it asks the kernel to return from a signal */
};

typedef struct {
    uint64_t address;
    int32_t reference;    /* from `address`; a REFERS_TO_NUMBER as it stands */
    int16_t stack_growth; /* in bytes, not counting what a call pushes */
    int16_t stack_offset;
    uint32_t traits; /* INSN_* */
    uint8_t length;
    uint8_t flow;                  /* FlowKind */
    uint8_t reference_kind;        /* ReferenceKind */
    uint8_t data_size;             /* of what it REFERS_TO_DATA; 0 for a word */
    uint8_t detail;                /* for the target's own use */
    uint8_t reads, writes;         /* sets of the flags, the parts of the spare registers, and the link register */
    uint8_t mode;                  /* 1 in a machine's second encoding */
    uint8_t context, next_context; /* what earlier instructions have laid down for it, and then for the next; or 0 */
} Insn;

/* A *site* is all that decoding needs: an address, with the mode as in a pointer, and the context in the top byte. */
enum { CONTEXT_SHIFT = 56 };

static inline uint64_t insn_end(const Insn *insn)
{
    return insn->address + insn->length;
}

static inline uint64_t insn_reference(const Insn *insn)
{
    return (insn->reference_kind == REFERS_TO_NUMBER ? 0 : insn->address) + (uint64_t)(int64_t)insn->reference;
}

static inline uint64_t insn_site(const Insn *insn)
{
    return insn->address | insn->mode | (uint64_t)insn->context << CONTEXT_SHIFT;
}

static inline uint64_t insn_next_site(const Insn *insn)
{
    return insn_end(insn) | insn->mode | (uint64_t)insn->next_context << CONTEXT_SHIFT;
}

static inline uint64_t insn_target_site(const Insn *insn)
{
    return insn_reference(insn) | (insn->mode ^ (insn->traits & INSN_SWITCHES_MODE ? 1U : 0U));
}

/* Instructions that follow one another in memory. `bytes` are those of the first. */
typedef struct Run {
    const Insn *insns;
    size_t count;
    const uint8_t *bytes;
    uint64_t global_pointer; /* the address of the GOT, or that of the latest INSN_SETS_GLOBAL */
} Run;

static inline const uint8_t *run_bytes(Run run, size_t index)
{
    return run.bytes + (run.insns[index].address - run.insns[0].address);
}

enum { SPARE_REGISTERS = 2 };

/* Of a set that is not empty. */
static inline unsigned highest_register(uint64_t set)
{
    return 63 - (unsigned)__builtin_clzll(set);
}

/* Sets of general registers, for a machine whose copy takes whichever are dead instead of fixed spares. */
typedef struct {
    uint64_t usable;  /* the copy may have these where they are dead */
    uint64_t scratch; /* a call keeps no value in them, by convention, and passes none but in the next */
    uint64_t arguments;
    uint64_t transient; /* those that not even a compiler that sees the callee relies on */
    uint64_t results;   /* those that a function may return a value in */
    uint8_t veneer;     /* the one that a linker may change on the way to any function */
    uint8_t carrier;    /* with put_base_step: a transient one in which calls and returns pass the base on */
} Convention;

/* What a Target's `refine` may consult. */
typedef struct {
    bool is_relocatable;
    const void *image;
    Slice (*bytes_at)(const void *image, uint64_t address);
} Surroundings;

/* Sets of general registers. One that is written only in part, or only sometimes, counts as read too. */
typedef struct {
    uint64_t read, written;
    bool may_fault;             /* other than by overflowing the stack */
    uint16_t sometimes_written; /* those that count as read for that reason alone */
    uint16_t written_if[2]; /* those of them that it writes whenever the next branch is not taken, and whenever it is */
} RegisterUse;

typedef enum {
    JUMP_TO_POINTER, /* the target was loaded or passed in */
    JUMP_COMPUTED,   /* it was worked out in some other way */
    JUMP_BY_TABLE,
} JumpKind;

/* How an indirect jump gets its target from a table. */
typedef struct {
    uint64_t table; /* 0 if the run does not show it */
    uint64_t bound; /* how many entries the index can select; 0 if the run does not show it */
    uint8_t entry_size;
    bool is_relative; /* entries are offsets from `origin`, or from the table if that is 0 */
    bool is_unsigned;
    uint8_t shift; /* they are shifted left by this */
    uint64_t origin;
    bool is_code;  /* the entries are themselves the targets */
    uint8_t mode;  /* the jump adds this to them, as to a pointer */
    bool is_whole; /* put_twin_jump writes all from the load on, with a register that those instructions leave free */
    bool bound_is_firm; /* it holds whatever came before the run */
    bool can_keep_flags;
    bool can_use_twin;    /* the instructions from the load on can be replaced with a jump through a twin table */
    uint8_t base, index;  /* registers */
    uint8_t addend;       /* the register that holds `origin`, if one does */
    int32_t displacement; /* from `base` to the table */
    uint8_t result;       /* the register that holds the target after the jump, or NO_REGISTER */
    size_t load, add;     /* the instructions that a twin replaces, beside the jump; they can be the same one */
} Dispatch;

/* A jump through a translated twin of a table. */
typedef struct {
    Dispatch dispatch;
    Run run;               /* the block */
    uint64_t table, count; /* of the original, as flow analysis found them */
    Place twin;            /* the table's address, and then an address in the copy for each entry */
    Place otherwise;       /* where to go if that analysis turns out wrong */
    const Place *cases;    /* for each entry, if the target has inline twins */
    bool keeps_flags;
} TwinJump;

/* An indirect branch or a return whose target is looked up. */
typedef struct {
    bool keeps_flags;
    uint8_t free_spares;  /* a bit for each spare register that may be overwritten */
    bool pushes_original; /* a call goes by way of `detour`, which put_indirect_detour writes */
    Place detour;
    bool leaves_address; /* a return's stays below the stack pointer, where the program may read it */
} Lookup;

typedef enum {
    RELOCATION_OTHER,
    RELOCATION_RELATIVE, /* an address in this module */
    RELOCATION_RESOLVER, /* what the function at such an address returns */
    RELOCATION_SLOT,     /* a symbol's address, in a word that only the loader writes */
    RELOCATION_LAZY_SLOT,
} RelocationKind;

typedef struct {
    uint8_t size;
    int64_t min, max; /* how far it reaches, from its own start */
} JumpForm;

/* The offsets in a window (abi/module.h) that libraries' counters prefer. */
typedef struct {
    uint32_t libraries, size;
} WindowPlan;

/* The put_* functions mark their own spans. `at` is the original instruction that they start at, and `after` what
 * holds once they have had their effect. */
typedef struct Target {
    const char *name;
    const char *folder; /* under runtime/ */
    uint16_t machine;
    uint8_t word_size;
    uint32_t page_size;  /* the largest that its kernels use */
    uint8_t alignment;   /* of instructions */
    uint8_t stub_length; /* the instructions of a stub in the PLT, leaving aside a landing mark; or 0 */
    bool is_firmware;    /* there is no system, and so no loader and no window */
    bool aligns_loops;
    bool seals_calls;        /* its runtime can redirect a SealedCall */
    bool calls_in_place;     /* a jump from the copy always reaches an original call (TranslateRequest) */
    bool has_inline_twins;   /* put_twin_jump writes the twin too */
    bool mixes_data;         /* compilers put constants among the code, and give most functions no unwinding table */
    bool callees_pop;        /* some functions take arguments off the stack as they return */
    bool has_distance_table; /* MODULE_HAS_DISTANCES; and the copy names no address but by its distance */
    bool can_share_counters; /* a program may have its own use for the window's register */
    WindowPlan window;
    uint32_t base_reach; /* with put_base_step: the bytes of counters that one load reaches from a base register */
    /* With this, `spares` are not used, and the put_* functions are told in the Code which registers are free. */
    const Convention *convention;
    /* The bit in an Insn's sets for the link register; 0 if calls push. An instruction that only saves or signs the
     * return address does not read it, and one that restores it is also an INSN_STACK_READ. A call does not count as
     * writing it. A return that does is one through some other register. */
    uint8_t link;
    /* Sets as in an Insn. The spare registers are those that calls and returns seldom need, which the copy would like.
     */
    uint8_t flags, spares[SPARE_REGISTERS];
    uint8_t static_chain; /* the spare in which a closure may be passed to any function */
    uint8_t dwarf_stack_pointer, dwarf_program_counter;
    int32_t free_red_zone; /* a region may use the stack down to this offset without meeting borrowed registers */
    uint8_t filler;        /* a byte that traps */
    JumpForm near_jump, far_jump;
    JumpForm veneer; /* for when the far jump does not reach, if that can be; it changes the Convention's `veneer` */

    const struct Describer *describer;

    const struct Probing *probes;
    const struct Assembler *assembler; /* for a target that is built on risc/risc.h */

    RelocationKind (*relocation_kind)(uint32_t type);
    /* False if the bytes are no instruction, or one that cannot be moved. */
    bool (*decode)(Slice bytes, uint64_t site, Insn *out);
    /* May be NULL. Gives the run's `last` instruction a reference that it builds together with earlier ones. That is a
     * guess, as control may come in between them. */
    void (*refine)(Run run, const Surroundings *surroundings, Insn *last);
    RegisterUse (*register_use)(const Insn *insn, const uint8_t *bytes);
    /* May be NULL. If a function is just these instructions, and does no more than leave its return address in a
     * register, that register; else NO_REGISTER. */
    unsigned (*thunk_register)(Run run);
    /* Whether it may write memory other than the stack. */
    bool (*may_store)(const Insn *insn, const uint8_t *bytes);
    /* Looks at the indirect jump that ends a run. */
    JumpKind (*classify_jump)(Run run, Dispatch *out);
    /* The constant that the call at the end of a run gets as an argument, counted from 0, or the slot in the GOT that
     * it is loaded from; or 0. */
    uint64_t (*constant_argument)(Run run, unsigned argument);
    /* Whether the run ends by asking the kernel to set or tell the register that the counters are found through. */
    bool (*asks_for_window)(Run run);

    /* Marks a span only if the copy is far, or if it writes more or fewer bytes than the instruction has. */
    void (*put_copy)(Code *code, const Insn *insn, const uint8_t *bytes, Position at);
    void (*put_padding)(Code *code, size_t size);
    void (*put_count)(Code *code, uint32_t counter, bool keeps_flags, Position at, Position after);
    /* May be NULL. The first points the Code's `base` at the region's counters. The second ends such
     * a region with what the runtime needs to do the same, on the way into a span that is WAY_BASED. */
    void (*put_base)(Code *code, Position at);
    void (*put_base_note)(Code *code);
    /* May be NULL. Ends a region with code that its other sequences seldom go to, and that is not worth a way back. */
    void (*put_last)(Code *code, Position at);
    /* May be NULL. Sets a register to another plus a distance between pages of counters, and marks no span. */
    void (*put_base_step)(Code *code, unsigned result, unsigned from, int32_t distance);
    /* May be NULL. Before a call: goes to `otherwise` unless the word holds the original address `expected`. */
    void (*put_slot_test)(Code *code, uint64_t slot, uint64_t expected, Place otherwise);
    void (*put_jump)(Code *code, Place target);
    /* The instruction's condition with another target. Gives the state that holds once the branch is decided. It
     * also writes a jump that switches modes. The other functions are given an INSN_CONDITIONAL only to copy. */
    uint32_t (*put_branch)(Code *code, const Insn *insn, const uint8_t *bytes, Place target, Position at);
    /* With an `original` return address, the target must start with put_callee_prologue. */
    void (*put_call)(Code *code, Place target, uint64_t original, unsigned free_spares, Position at);
    void (*put_callee_prologue)(Code *code, Position at);
    /* A jump or call through a word that holds an address outside the module. */
    void (*put_slot_branch)(Code *code, uint64_t slot, bool is_call);
    /* Goes to `target` if the word holds the original address `expected`. It may change what a PLT may change. */
    void (*put_slot_shortcut)(Code *code, uint64_t slot, uint64_t expected, Place target, Position at);
    void (*put_indirect)(Code *code, const Insn *insn, const uint8_t *bytes, const Lookup *lookup, Position at);
    void (*put_indirect_detour)(Code *code, const Lookup *lookup, Position at);
    /* The same as an indirect jump, but small and slow. */
    void (*put_search)(Code *code, const Insn *insn, const uint8_t *bytes, Position at);
    /* Goes to an original address that has no entry in the copy. */
    void (*put_escape)(Code *code, uint64_t pointer, Position at);
    void (*put_twin_jump)(Code *code, const TwinJump *jump, Position at);
    /* The state of a span in which register `result` does not yet hold the span's original address. */
    uint32_t (*lacks_address)(unsigned result);
    void (*put_address)(Code *code, unsigned result, uint64_t address);
    /* The system call that ends a run. After one that makes a thread or a process, the new one gets its counters. */
    void (*put_system)(Code *code, Run run, Position at);
    /* Calls one of the RUNTIME_CHECK entries, and changes nothing that the program can see. */
    void (*put_check)(Code *code, RuntimeEntry check, Position at);
    /* May be NULL. Goes to `forked` in a child of fork that has not been through a check. It may change the flags,
     * and goes there always if it needs a register and none is free. */
    void (*put_fork_test)(Code *code, Place forked);

    /* Hosted code and firmware only. */
    void (*put_hook)(Code *code, Hook hook, Position at);
    /* Hosted code only. Leaves the copy unless the original instructions are still as they were. */
    void (*put_verification)(Code *code, Slice bytes, bool keeps_flags, Position at);

    /* By how many bytes the stack pointer is below the original one in a state. */
    uint32_t (*stack_excess)(uint32_t state);
    /* False if `value` is out of the field's reach. */
    bool (*apply_fixup)(uint8_t *field, unsigned form, uint64_t address, uint64_t value);
    bool (*is_relative_field)(unsigned form);
    /* `from` has the mode, as a pointer does. */
    void (*write_jump)(uint8_t *at, const JumpForm *form, uint64_t from, uint64_t to);
} Target;

/* The target for an ELF machine number and word size, or NULL. */
const Target *find_target(unsigned machine, size_t word_size);
/* The one for the same machine without a system, or NULL. */
const Target *firmware_target(const Target *target);
/* Each in turn, and then NULL. */
const Target *target_at(size_t index);
/* The one that `inlay` itself runs on, if that is one. */
const Target *host_target(void);
/* A file that runtime/runtime.mk builds, such as "runtime.elf"; empty if the target's compiler was not there. */
Slice target_file(const Target *target, const char *name);

#endif
