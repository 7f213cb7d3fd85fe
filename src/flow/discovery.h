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

typedef struct {
    Flow *flow;
    Arena *scratch;
    AddressList trusted;       /* still to decode, reached from proven entries */
    AddressList doubtful;      /* the same, reached from guesses */
    AddressList overlaid;      /* the same, though they may lie inside other instructions */
    VEC(CodePointer) pointers; /* numbers that may be addresses of code */
    VEC(PendingJump) jumps;
    /* Each has a bit for every 4 bytes of the image. */
    uint8_t *referenced; /* some instruction names this address */
    uint8_t *in_tables;  /* it is an entry of a jump table that only jumps use */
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
void add_proven_entry(Discovery *discovery, uint64_t address, unsigned marks);
void gather_seeds(Discovery *discovery);

/* explore.c */
void add_target(Discovery *discovery, uint64_t address, unsigned marks, bool is_trusted);

/* Has the target refine the last of `count` instructions that follow one another. */
void refine_last(const Flow *flow, Insn *insns, size_t count);
/* Whether the bytes at an address look like code that fits in with what is known. */
bool is_plausible(const Flow *flow, uint64_t address);
void explore_all(Discovery *discovery);

/* tables.c */
void resolve_jumps(Discovery *discovery);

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
    bool is_slot_branch;
} Summary;

/* stack.c, liveness.c, spares.c, registers.c */
void analyse_stack(Flow *flow, bool precise);
Summary *summarise_blocks(Arena *arena, const Flow *flow);
void analyse_flags(Flow *flow, const Summary *summaries);
void analyse_spares(Flow *flow, const Summary *summaries);
void analyse_registers(Flow *flow, const Summary *summaries);

#endif
