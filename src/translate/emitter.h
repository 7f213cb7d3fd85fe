/* emitter.h: a region's code being written. */
#ifndef INLAY_TRANSLATE_EMITTER_H
#define INLAY_TRANSLATE_EMITTER_H

#include "translate/plan.h"

/* Where a stop was written, for its parts that go out of line. */
typedef struct {
    Position at;
    uint64_t frame;
    bool is_written;
} StopPlace;

typedef struct {
    const Plan *plan;
    const Flow *flow;
    const Target *target;
    Code code;
    uint32_t *decided_states; /* for each block: the state once its branch is decided */
    StopPlace *stop_places;
    Run block; /* the latest that the target was told of */
} Emitter;

/* Where an edge leads: to a block of this region, to another region's entry, or to code that was not translated. */
typedef struct {
    uint32_t local, global;
    uint64_t address;
    uint8_t mode;
} Destination;

/* emit_registers.c */
/* Tells a target with a Convention what it may use in writing the next thing. */
void set_registers(Emitter *emitter, uint64_t live, bool is_based);
void stand_before(Emitter *emitter, uint32_t id, size_t index);
void stand_at_end(Emitter *emitter, uint32_t id);
void stand_at(Emitter *emitter, Destination to, bool is_based);
void emit_base(Emitter *emitter, uint32_t id, Position at);
void emit_base_on_edge(Emitter *emitter, uint32_t id, EdgeKind kind, Destination to);
const Carry *carry_of(const Emitter *emitter, uint32_t global);
/* The page of counters that the call before a block leaves in the carrier, if the block has a use for it. */
uint32_t returned_page(const Emitter *emitter, uint32_t id);
/* Hands the base over to a block in another region, if both have it. Gives the place to go to. */
Place emit_handover(Emitter *emitter, uint32_t global);

/* emit_edges.c */
void emit_goto(Emitter *emitter, Destination to);
void emit_branch_count(Emitter *emitter, uint32_t id, EdgeKind kind, Destination to);
bool is_copied(const Emitter *emitter, uint32_t id, const Insn *insn);
bool has_taken_code(const Emitter *emitter, uint32_t id);
void emit_taken_code(Emitter *emitter, uint32_t id);
bool has_case_code(const Emitter *emitter, uint32_t choice);
void emit_case_code(Emitter *emitter, uint32_t choice);

/* emit_entries.c */
bool takes_original_return(const Emitter *emitter, uint32_t global);
bool has_prologue(const Emitter *emitter, uint32_t id);
void emit_prologue(Emitter *emitter, uint32_t id);
/* Gives the position after it. */
Position emit_way_in(Emitter *emitter, uint32_t id);
void emit_entry_code(Emitter *emitter, uint32_t id);
bool has_inline_prologue(const Emitter *emitter, uint32_t id);
void emit_head(Emitter *emitter, uint32_t id);
void emit_jump_to_entry(Emitter *emitter, uint32_t id, uint32_t state);
void emit_door(Emitter *emitter, uint32_t id);

/* emit_dispatch.c */
Place case_place(const Emitter *emitter, const Twin *twin, uint64_t address);
void emit_dispatch(Emitter *emitter, uint32_t id, Run run);
void emit_failed_dispatch(Emitter *emitter, uint32_t id);

/* emit_transfers.c */
/* Writes the last instruction of a block, if that is not simply copied. */
void emit_transfer(Emitter *emitter, uint32_t id, Run run);
void emit_aside(Emitter *emitter, uint32_t id);
/* The way taken by an instruction with a condition. A call comes back here, and so from outside the region. */
void emit_conditional_transfer(Emitter *emitter, uint32_t id);

/* emit_forks.c. The first follows the block's call, and the second is out of line. */
void emit_fork_watch(Emitter *emitter, uint32_t id);
void emit_forked(Emitter *emitter, uint32_t id);

/* emit_stops.c */
bool has_stops(const Plan *plan, uint32_t owner, uint32_t spot);
bool is_skipped(const Plan *plan, uint32_t id, uint32_t spot);
/* Writes the stops at a spot, and updates `at`. Gives whether they took in the counter there, if there is one: then
 * `after` holds. Otherwise the counter is still to come. */
bool emit_stops(Emitter *emitter, uint32_t owner, uint32_t spot, Position *at, Position after);
void emit_stop_asides(Emitter *emitter);

#endif
