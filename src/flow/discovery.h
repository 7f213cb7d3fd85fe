/* discovery.h: the state that the steps of flow_discover share. */
#ifndef INLAY_FLOW_DISCOVERY_H
#define INLAY_FLOW_DISCOVERY_H

#include "flow/flow.h"

typedef VEC(uint64_t) AddressList;

typedef struct {
    uint64_t value, source;
} CodePointer;

/* An indirect jump whose table has not been looked for yet. */
typedef struct {
    uint32_t run_start, jump; /* instructions */
    bool is_trusted;
} PendingJump;

/* What follows a call, and may be data if that never returns. */
typedef struct {
    uint64_t site;
    bool is_trusted;
} PendingReturn;

typedef struct {
    Flow *flow;
    Arena *scratch;
    AddressList trusted;       /* sites still to decode, reached from proven entries */
    AddressList doubtful;      /* the same, reached from guesses */
    AddressList overlaid;      /* the same, though they may lie inside other instructions */
    VEC(CodePointer) pointers; /* numbers that may be addresses of code */
    VEC(CodePointer) labels;   /* those that have no mode, and led to no code when they were tried */
    VEC(PendingJump) jumps;
    VEC(PendingReturn) returns;
    /* Each has a bit for every 4 bytes of the image. */
    uint8_t *referenced; /* some instruction names this address */
    uint8_t *in_tables;  /* it is an entry of a jump table that only jumps use */
    uint8_t *open_jumps; /* an indirect jump is here whose targets are not known */
    const Section *got;
} Discovery;

static inline bool is_code(const Flow *flow, uint64_t address)
{
    return address - flow->start < flow->end - flow->start && !(flow->marks[address - flow->start] & MARK_FOREIGN);
}

static inline void add_marks(Flow *flow, uint64_t address, unsigned marks)
{
    if (address - flow->start <= flow->end - flow->start)
        flow->marks[address - flow->start] |= (uint16_t)marks;
}

/* Whether an instruction that starts there is the one that the site stands for. */
static inline bool agrees_with_code(const Flow *flow, uint64_t site)
{
    unsigned marks = flow_marks(flow, flow_address(flow, site));
    return !(marks & MARK_START) || (marks & (MARK_MODE | MARK_CONTEXT)) == (site & flow->site_bits ? MARK_MODE : 0);
}

static inline void add_pointer(Discovery *discovery, uint64_t value, uint64_t source)
{
    VEC_PUSH(discovery->scratch, discovery->pointers, (CodePointer){value, source});
}

static inline bool has_bit(const Discovery *discovery, const uint8_t *bits, uint64_t address)
{
    const Image *image = discovery->flow->image;
    uint64_t offset = address - image->base;
    return offset < image->end - image->base && (bits[offset / 32] >> offset / 4 % 8 & 1);
}

static inline void set_bit(const Discovery *discovery, uint8_t *bits, uint64_t address)
{
    const Image *image = discovery->flow->image;
    uint64_t offset = address - image->base;
    if (offset < image->end - image->base)
        bits[offset / 32] |= (uint8_t)(1U << offset / 4 % 8);
}

/* seeds.c */
void add_range_marks(Flow *flow, uint64_t address, uint64_t size, unsigned marks);
void add_proven_entry(Discovery *discovery, uint64_t site, unsigned marks);
void add_landing_pads(Discovery *discovery, const Frame *frame, uint64_t mode);
void gather_seeds(Discovery *discovery);

/* explore.c */
void add_target(Discovery *discovery, uint64_t site, unsigned marks, bool is_trusted);
/* False also for an instruction that the copy could not run. */
bool decode_at(const Flow *flow, Slice bytes, uint64_t site, Insn *insn);

/* Has the target refine the last of `count` instructions that follow one another. */
void refine_last(const Flow *flow, Insn *insns, size_t count);
/* Whether the bytes at an address look like code that fits in with what is known. */
bool is_plausible(const Flow *flow, uint64_t site);
void explore_all(Discovery *discovery);

/* mixed.c */
/* The same as is_plausible, but strict enough to tell the first encoding from the second. */
bool looks_like_entry(const Flow *flow, uint64_t site);
/* The address, with the mode that the code there has or seems to have. */
uint64_t guess_site(const Flow *flow, uint64_t address);
/* Whether code that nothing leads to is more of the function before it, which has a jump that might. */
bool continues_function(const Discovery *discovery, uint64_t site);
void note_open_jump(Discovery *discovery, const PendingJump *jump);
bool runs_into_data(const Flow *flow, uint64_t site);
/* Whether all the instructions that this one lays down a context for can be had in that context. */
bool can_keep_group(const Flow *flow, const Insn *opener);
void put_off_return(Discovery *discovery, PendingReturn item);
/* Takes the lowest of those, and gives whether it is code. */
bool resume_after_call(Discovery *discovery, PendingReturn *out);
void add_index_entries(Discovery *discovery);
void prove_functions(Flow *flow);

/* tables.c */
void resolve_jumps(Discovery *discovery);
void trim_tables(Discovery *discovery);

/* blocks.c */
void build_blocks(Flow *flow);

/* imports.c */
bool never_returns(const char *import);
bool prepares_signal_action(const char *import);
/* Whether compiled code counts on an imported function to keep registers that others need not. */
bool keeps_registers(const char *import);
/* Which argument of an imported function is a function that it calls; negative if none is. */
int callback_argument(const char *import);
/* The address in this module that the word at `address` holds once it is loaded, or 0. */
uint64_t pointer_at(const Flow *flow, uint64_t address);

/* What a block does, for the analyses that go over all blocks many times. */
typedef struct {
    uint8_t read, written; /* as in an Insn, by the block as a whole */
    uint8_t flow;
    bool is_pointed_to; /* it starts a function whose address is known */
    bool is_slot_branch, is_conditional;
} Summary;

/* stack.c, threaded.c, liveness.c, spares.c, registers.c */
void analyse_stack(Flow *flow, bool precise);
void find_threaded_code(Flow *flow);
bool is_threaded_jump(const Flow *flow, const Block *block);
Summary *summarise_blocks(Arena *arena, const Flow *flow);
void analyse_flags(Flow *flow, const Summary *summaries);
void analyse_spares(Flow *flow, const Summary *summaries);
void analyse_registers(Flow *flow, const Summary *summaries);

#endif
