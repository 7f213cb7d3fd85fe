/* firmware.c: start counting, and find original addresses in the copy. */
#include "runtime/cortex_m/firmware.h"

enum { THUMB = 1 };

/* The stores are volatile, or the compiler would call the memset that is not there. */
void on_reset(void)
{
    const FirmwareDescriptor *descriptor = &inlay_descriptor;
    volatile uint64_t *word = (uint64_t *)the_state(), *end = word + descriptor->state_size / sizeof *word;
    while (word < end)
        *word++ = 0;
    the_state()->header = (PacketHeader){DUMP_MAGIC, descriptor->identity, PACKET_STATE, descriptor->state_size};
    notify_probes(PROBES_PROGRAM_START, 0);
}

void on_exception(const uint32_t *frame)
{
    notify_probes(PROBES_SIGNAL, (uintptr_t)frame);
}

static void note_miss(uint32_t address)
{
    FirmwareState *state = the_state();
    uint32_t mask = mask_interrupts(), i = 0;
    while (i < MOST_FIRMWARE_MISSES && state->misses[i].times && state->misses[i].address != address)
        i++;
    if (i == MOST_FIRMWARE_MISSES) {
        state->lost |= PROFILE_LOST_EVENT;
    } else {
        state->misses[i].address = address;
        state->misses[i].times += state->misses[i].times < UINT32_MAX;
    }
    restore_interrupts(mask);
}

/* A pointer without the Thumb bit must fault as it would have. */
uint32_t look_up(uint32_t pointer)
{
    const FirmwareDescriptor *descriptor = &inlay_descriptor;
    const FirmwareEntry *entries = (const FirmwareEntry *)descriptor->entries;
    uint32_t address = pointer - THUMB, after = 0;
    if (!(pointer & THUMB) || address - descriptor->code >= descriptor->code_size ||
        address - descriptor->copy < descriptor->copy_size)
        return pointer;
    for (uint32_t end = descriptor->entry_count; after < end;) {
        uint32_t middle = (after + end) / 2;
        if (entries[middle].original <= address)
            after = middle + 1;
        else
            end = middle;
    }
    if (after && entries[after - 1].copy && entries[after - 1].original == address)
        return entries[after - 1].copy | THUMB;
    if (!after || entries[after - 1].copy)
        note_miss(address);
    return pointer;
}
