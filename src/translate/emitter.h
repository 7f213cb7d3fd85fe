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

/* emit_stops.c */
bool has_stops(const Plan *plan, uint32_t owner, uint32_t spot);
bool is_skipped(const Plan *plan, uint32_t id, uint32_t spot);
/* Writes the stops at a spot, and updates `at`. Gives whether they took in the counter there, if there is one: then
 * `after` holds. Otherwise the counter is still to come. */
bool emit_stops(Emitter *emitter, uint32_t owner, uint32_t spot, Position *at, Position after);
void emit_stop_asides(Emitter *emitter);

#endif
