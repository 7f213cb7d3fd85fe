/* state_sum.h: the checksum of a state that firmware sends (firmware.h).
 *
 * Its own function for that is counted like any other, so the sum leaves out what that changes: the counters that have
 * been copied to the snapshot, and the probes' scratch. */
#ifndef INLAY_ABI_STATE_SUM_H
#define INLAY_ABI_STATE_SUM_H

#include "abi/firmware.h"
#include "abi/probes.h"

typedef struct {
    const FirmwareState *state;
    uint32_t offset, value;
} StateSum;

/* Adds the words up to the offset `end`, and then passes over `skipped` bytes. */
static inline void extend_sum(StateSum *sum, uint32_t end, uint32_t skipped)
{
    end = end < sum->state->header.size ? end : sum->state->header.size;
    for (; sum->offset < end; sum->offset += sizeof(uint32_t))
        sum->value = add_to_checksum(sum->value, *(const uint32_t *)((const char *)sum->state + sum->offset));
    sum->offset += skipped;
}

/* `window` is 0 without probes. The result is never 0. */
static inline uint32_t state_checksum(const FirmwareState *state, const FirmwareDescriptor *descriptor,
                                      const FirmwareRange *ranges, uint32_t window)
{
    enum { COUNTER = sizeof(uint64_t) };
    StateSum sum = {state, sizeof *state, state->sending};
    if (window)
        extend_sum(&sum, window - descriptor->state + (uint32_t)offsetof(ProbeThread, scratch), sizeof(ProbeScratch));
    for (const FirmwareRange *range = ranges; range < ranges + descriptor->range_count; range++)
        extend_sum(&sum, descriptor->counters - descriptor->state + range->first * COUNTER, range->count * COUNTER);
    extend_sum(&sum, state->header.size, 0);
    return sum.value ? sum.value : 1;
}

/* Of a PACKET_STILL_STATE. */
static inline uint32_t still_state_checksum(const FirmwareState *state)
{
    StateSum sum = {state, 0, 0};
    extend_sum(&sum, offsetof(FirmwareState, checksum), sizeof state->checksum);
    extend_sum(&sum, state->header.size, 0);
    return sum.value;
}

#endif
