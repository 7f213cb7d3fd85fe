/* dump.c: send the state out, with the counters as they were at one moment.
 *
 * The processor stands still while a debugger reads. The firmware's function is counted like any other, and interrupts
 * go on, so the counters that those can reach are first set aside. */
#include "runtime/cortex_m/firmware.h"

#include "abi/state_sum.h"

static void take_snapshot(void)
{
    const FirmwareRange *range = (const FirmwareRange *)inlay_descriptor.ranges;
    const uint64_t *counters = (const uint64_t *)inlay_descriptor.counters;
    volatile uint64_t *kept = (uint64_t *)inlay_descriptor.snapshot;
    for (const FirmwareRange *end = range + inlay_descriptor.range_count; range < end; range++)
        for (uint32_t i = 0; i < range->count; i++)
            *kept++ = counters[range->first + i];
}

static void send_by_writer(FirmwareState *state)
{
    const FirmwareDescriptor *descriptor = &inlay_descriptor;
    const FirmwareProbes *places = (const FirmwareProbes *)(descriptor->probes + sizeof(ProbeHeader));
    state->checksum = state_checksum(state, descriptor, (const FirmwareRange *)descriptor->ranges,
                                     descriptor->probes ? places->window : 0);
    send_out(descriptor, state, state->header.size);
    state->checksum = 0;
}

/* Code without privileges cannot keep a handler from counting meanwhile. Then the state goes again, with no sum. */
static void send_to_debugger(FirmwareState *state)
{
    int32_t file = state->file;
    state->header.kind = PACKET_STILL_STATE;
    state->checksum = still_state_checksum(state);
    send_to(&inlay_descriptor, &file, false, state, state->header.size);
    bool has_changed = !mask_interrupts() && state->checksum != still_state_checksum(state);
    state->header.kind = PACKET_STATE;
    state->file = file;
    if (has_changed)
        send_out(&inlay_descriptor, state, state->header.size);
}

/* The writer may itself pass a place that asks for a dump. A handler would change what probes keep, so those wait. */
void on_dump(void)
{
    FirmwareState *state = the_state();
    uint32_t mask = mask_interrupts();
    if (!state->sending) {
        take_snapshot();
        state->sending = SENDING_STATE;
        if (inlay_descriptor.writer && !inlay_descriptor.probes)
            restore_interrupts(mask);
        if (inlay_descriptor.writer)
            send_by_writer(state);
        else
            send_to_debugger(state);
        state->sending = 0;
    }
    restore_interrupts(mask);
}

void on_semihosting(uint32_t operation)
{
    if (operation != DEBUGGER_EXIT && operation != DEBUGGER_EXIT_EXTENDED)
        return;
    notify_probes(PROBES_PROGRAM_END, 0);
    on_dump();
}
