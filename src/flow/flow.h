/* flow.h: a module's code, cut into regions and blocks.
 *
 * Everything that decodes is kept, and each fact says how sure it is. A wrong guess about what is code only adds
 * blocks that never run. A missed entry only makes its look-up slower. */
#ifndef INLAY_FLOW_FLOW_H
#define INLAY_FLOW_FLOW_H

#include "graph/region_graph.h"
#include "image/unwind.h"
#include "target/target.h"

/* What is known about each byte of code. */
enum {
    MARK_START = 1 << 0,    /* an instruction starts here */
    MARK_INSIDE = 1 << 1,   /* it is a later byte of one */
    MARK_TRUSTED = 1 << 2,  /* that instruction is reached from a proven entry */
    MARK_DATA = 1 << 3,     /* the program or the loader uses it as data */
    MARK_COVERED = 1 << 4,  /* it lies in a function whose size the file states */
    MARK_BOUNDARY = 1 << 5, /* such a function ends just before it */
    MARK_LEADER = 1 << 6,   /* a block starts here */
    MARK_TARGET = 1 << 7,   /* control can come here other than from the instruction before */
    MARK_FUNCTION = 1 << 8, /* a region starts here */
    MARK_PROVEN = 1 << 9,   /* the file says that control enters here */
    MARK_CALLED = 1 << 10,  /* a direct call names it */
    MARK_TAKEN = 1 << 11,   /* its address is, or seems to be, kept or exported */
    MARK_LANDING_PAD = 1 << 12,
    MARK_FOREIGN = 1 << 13, /* it must stay where it is */
    MARK_MODE = 1 << 14,    /* the instruction that starts here is in the second encoding */
    MARK_CONTEXT = 1 << 15, /* it depends on those before it, so no branch can come here */
};

enum {
    BLOCK_ENTRY = 1 << 0,           /* control may come from outside the region */
    BLOCK_ORIGINAL_RETURN = 1 << 1, /* calls to it push the original return address */
    BLOCK_OPEN_RETURN = 1 << 2,     /* such a call comes back here, perhaps from code that was not translated */
    BLOCK_COMPUTED_JUMP = 1 << 3,   /* it ends in a jump that could go to any instruction */
    BLOCK_HANDLER = 1 << 4,         /* a threaded interpreter's jumps may lead here */
};

typedef struct {
    uint32_t first, count; /* instructions */
    uint32_t taken, next;  /* the blocks that it names and that follow it, or NO_BLOCK */
    uint32_t region;
    uint8_t traits;              /* BLOCK_* */
    uint8_t flags_in, flags_out; /* the flags that are live */
    uint8_t free_spares;         /* a bit for each spare register that its last instruction may overwrite */
} Block;

enum {
    REGION_USES_RED_ZONE = 1 << 0,
    REGION_LOOKS_UP_RETURNS = 1 << 1, /* its returns may find an original address on the stack */
    REGION_JUMPS_OUT = 1 << 2,        /* it may end by jumping to code that is not known */
    REGION_HAS_LABELS = 1 << 3,       /* a pointer may lead into its middle */
    REGION_RETURNS_ODDLY = 1 << 4,    /* a return in it may not match any call */
    REGION_HAS_FRAME = 1 << 5,        /* the unwinding table covers it, or need not for it to be compiled code */
    REGION_HAS_HANDLERS = 1 << 6,
    REGION_CHECKS_ALIGNMENT = 1 << 7, /* it has an INSN_CHECKS_ALIGNMENT */
    REGION_LEAVES_RETURN = 1 << 8,    /* a caller reads the return address after it has been popped */
    REGION_THREADED = 1 << 9,         /* it is all or part of a threaded interpreter */
};

typedef struct {
    uint64_t address;
    uint32_t first_block, block_count;
    uint16_t traits; /* REGION_* */
} Region;

typedef struct {
    uint64_t address;
    VEC(uint64_t) targets; /* in the mode of the jump; if that has a condition, the last is what follows it */
    bool is_constant;
    uint8_t unbounded_step; /* an entry's size, if nothing says how many there are */
} JumpTable;

/* Sets of general registers, before a block's first instruction and after its last. */
typedef struct {
    uint64_t in, out;
    bool can_return; /* its function, from there */
} LiveRegisters;

typedef struct {
    bool is_hosted;    /* all other code is translated too, so what would upset the counters is left out */
    bool is_selective; /* but some of it may go without probes */
    bool finds_marks;  /* a mark from inlay/marks.h ends its block, as a system call does */
    /* If not 0, the image is a window onto generated code, and only what this address leads to is wanted. */
    uint64_t fragment_entry;
    bool may_change; /* the code can be written to, so a store ends its block */
} FlowOptions;

typedef struct {
    const Image *image;
    const Target *target;
    const UnwindTable *unwind;
    FlowOptions options;
    Arena *arena;
    uint64_t start, end; /* all executable bytes lie between these addresses */
    uint16_t *marks;     /* MARK_*, from `start` up to and including `end` */
    uint64_t site_bits;  /* those that are no part of the address */
    VEC(Insn) insns;     /* each block's are together */
    VEC(Block) blocks;   /* by address */
    VEC(Region) regions; /* by address */
    VEC(JumpTable) tables;
    VEC(uint64_t) foreign_code; /* where executable ranges that cannot be translated start */
    uint64_t *leader_bits;      /* with `leader_ranks`, the index from addresses to blocks */
    uint32_t *leader_ranks;
    LiveRegisters *live_registers; /* for each block, if the target has a Convention */
    uint64_t global_pointer;       /* as in a Run */
    bool uses_window;              /* the program has its own use for the register that finds the counters */
    bool has_unreadable_handlers, has_restartable_sequences;
} Flow;

/* Finds the code. The image's executable segments must span less than 4 GiB. */
void flow_discover(Arena *arena, const Image *image, const Target *target, const UnwindTable *unwind,
                   FlowOptions options, Flow *flow);
/* Works out how returns, the stack and the flags are used. If `precise`, every call pushes its original address. */
void flow_analyse(Flow *flow, bool precise);

/* The block that starts at an address, or NO_BLOCK. */
uint32_t flow_block_at(const Flow *flow, uint64_t address);
/* The same for a site, if the block is in that mode and context. */
uint32_t flow_block_for(const Flow *flow, uint64_t site);
/* The relocation of the loader's slot that an indirect branch reads its target from, or NULL. */
const Relocation *flow_slot_of(const Flow *flow, const Insn *insn);
/* If the block does nothing but jump through such a slot, perhaps after switching modes, that relocation; else NULL. */
const Relocation *flow_stub_slot(const Flow *flow, uint32_t block);
/* The slot that a block's call goes through, itself or by way of a stub; or NULL. */
const Relocation *flow_called_slot(const Flow *flow, const Block *call);
/* Whether the loader fills a slot in before any code runs, and then makes it read-only. */
bool flow_slot_is_sealed(const Flow *flow, const Relocation *slot);
/* The name of the symbol that a call or a jump reaches by way of a slot, or "". */
const char *flow_import_name(const Flow *flow, const Insn *insn);
/* If the instruction is a mark from inlay/marks.h, its kind and the name that it gives; else HOOK_NONE. */
Hook flow_mark_of(const Flow *flow, const Insn *insn, const char **name);
/* The region's name; "" if it has none. */
const char *flow_region_name(Arena *arena, const Flow *flow, const Region *region);

static inline unsigned flow_marks(const Flow *flow, uint64_t address)
{
    return address - flow->start <= flow->end - flow->start ? flow->marks[address - flow->start] : 0;
}

static inline uint64_t flow_address(const Flow *flow, uint64_t site)
{
    return site & ~flow->site_bits;
}

/* A pointer to the instruction that starts at an address. */
static inline uint64_t flow_site_at(const Flow *flow, uint64_t address)
{
    return address | (flow_marks(flow, address) & MARK_MODE ? 1 : 0);
}

static inline bool flow_starts_program(const Flow *flow, uint64_t address)
{
    return address == flow_address(flow, flow->image->header.e_entry);
}

/* The first encoding of two is the one of whole words. */
static inline unsigned flow_alignment(const Flow *flow, unsigned mode)
{
    return flow->image->mode_mask && !mode ? flow->target->word_size : flow->target->alignment;
}

static inline const Insn *block_insns(const Flow *flow, const Block *block)
{
    return &flow->insns.items[block->first];
}

static inline const Insn *block_last(const Flow *flow, const Block *block)
{
    return &flow->insns.items[block->first + block->count - 1];
}

static inline uint64_t block_address(const Flow *flow, uint32_t block)
{
    return block_insns(flow, &flow->blocks.items[block])->address;
}

static inline bool flow_is_in_plt(const Flow *flow, uint64_t address)
{
    const Section *section = image_section_at(flow->image, address);
    return section && section_is_plt(section);
}

/* Whether the block is where a function is entered by callers that skip its preamble. */
static inline bool flow_is_second_entry(const Flow *flow, uint32_t id)
{
    const Block *block = &flow->blocks.items[id];
    return id == flow->regions.items[block->region].first_block + 1 && (block->traits & BLOCK_ENTRY) &&
           (block_last(flow, block - 1)->traits & INSN_ENDS_PREAMBLE);
}

static inline bool flow_starts_function(const Flow *flow, uint32_t id)
{
    return id == flow->regions.items[flow->blocks.items[id].region].first_block || flow_is_second_entry(flow, id);
}

static inline Run flow_run(const Flow *flow, const Insn *first, size_t count)
{
    return (Run){first, count, image_bytes_at(flow->image, first->address).data, flow->global_pointer};
}

static inline Run block_run(const Flow *flow, const Block *block)
{
    return flow_run(flow, block_insns(flow, block), block->count);
}

/* The register in which a call to the block gets its own return address, if that is all that it does; or NO_REGISTER.
 */
static inline unsigned flow_thunk_register(const Flow *flow, uint32_t block)
{
    return block == NO_BLOCK || !flow->target->thunk_register
               ? NO_REGISTER
               : flow->target->thunk_register(block_run(flow, &flow->blocks.items[block]));
}

static inline const JumpTable *flow_table_of(const Flow *flow, const Insn *insn)
{
    return insn->reference_kind == REFERS_TO_TABLE ? &flow->tables.items[insn->reference] : NULL;
}

static inline bool flow_is_call(unsigned kind)
{
    return kind == FLOW_CALL || kind == FLOW_CALL_INDIRECT;
}

/* Whether control can go on to the next instruction, at once or after a call. */
static inline bool insn_continues(const Insn *insn)
{
    return insn->flow == FLOW_ON || insn->flow == FLOW_BRANCH || insn->flow == FLOW_SYSTEM ||
           flow_is_call(insn->flow) || (insn->traits & INSN_CONDITIONAL);
}

static inline uint8_t live_before(const Insn *insn, uint8_t live_after)
{
    return (uint8_t)((live_after & ~insn->writes) | insn->reads);
}

#endif
