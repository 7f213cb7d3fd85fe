/* stops.h: the places in a region where the copy does a tool's bidding, and what it does at each. */
#ifndef INLAY_TRANSLATE_STOPS_H
#define INLAY_TRANSLATE_STOPS_H

#include "tool/probes.h"

/* A block's spots, in order. The one before its instruction number n is SPOT_BODY + n. */
enum { SPOT_RETURN, SPOT_ARRIVAL, SPOT_BODY, SPOT_TAKEN = INT32_MAX - 3, SPOT_NEXT, SPOT_LEAVE, SPOT_CASE };

/* At one spot, things happen in this order. */
typedef enum {
    STAGE_GUARDED,
    STAGE_COUNTS,
    STAGE_AFTER,
    STAGE_MEASURES,
    STAGE_REQUESTS,
    STAGE_CAPTURE,
    STAGE_SKIP,
    STAGES
} Stage;

/* An action that has its spot. For a capture, `subject` is the register and `amount` the Source that it becomes. */
typedef struct {
    uint64_t key; /* from stop_key */
    Action action;
    uint8_t guard, depth;
} Errand;

typedef struct {
    uint64_t key;
    Guard guard;
    Sequence sequence; /* a capture or a skip is its only action */
} Stop;

/* A stop has two labels of its own just before its sequence's, for the way out of line and the way back. */
enum { GUARD_LABELS = 2 };

/* The owner of SPOT_CASE is a case, and not a block. */
static inline uint64_t stop_key(uint32_t owner, uint32_t spot, Stage stage)
{
    return (uint64_t)owner << 35 | (uint64_t)spot << 3 | stage;
}

static inline uint32_t key_owner(uint64_t key)
{
    return (uint32_t)(key >> 35);
}

static inline uint32_t key_spot(uint64_t key)
{
    return (uint32_t)(key >> 3);
}

static inline Stage key_stage(uint64_t key)
{
    return (Stage)(key & 7);
}

#endif
