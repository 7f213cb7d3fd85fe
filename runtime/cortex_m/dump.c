/* dump.c: send the counters out, through the debugger or through a function of the firmware's.
 *
 * The processor stands still while a debugger reads. The firmware's function is counted like any other, and interrupts
 * go on, so the counters that those can reach are first set aside. */
#include "runtime/cortex_m/firmware.h"

enum { SYS_OPEN = 0x01, SYS_WRITE = 0x05, SYS_EXIT = 0x18, SYS_EXIT_EXTENDED = 0x20, MODE_WRITE_BINARY = 5 };

static int32_t ask_debugger(uint32_t operation, uint32_t a, uint32_t b, uint32_t c)
{
    const uint32_t arguments[] = {a, b, c};
    register uint32_t r0 __asm__("r0") = operation;
    register const uint32_t *r1 __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1), "m"(arguments) : "memory");
    return (int32_t)r0;
}

static void send(const void *bytes, size_t size)
{
    FirmwareState *state = the_state();
    if (inlay_descriptor.writer) {
        ((void (*)(const void *, size_t))inlay_descriptor.writer)(bytes, size);
        return;
    }
    if (state->file <= 0)
        state->file = ask_debugger(SYS_OPEN, (uint32_t)DUMP_FILE, MODE_WRITE_BINARY, sizeof DUMP_FILE - 1);
    ask_debugger(SYS_WRITE, (uint32_t)state->file, (uint32_t)bytes, size);
}

static void take_snapshot(FirmwareState *state)
{
    const FirmwareRange *range = (const FirmwareRange *)inlay_descriptor.ranges;
    const uint64_t *counters = (const uint64_t *)(state + 1);
    volatile uint64_t *kept = (uint64_t *)inlay_descriptor.snapshot;
    for (const FirmwareRange *end = range + inlay_descriptor.range_count; range < end; range++)
        for (uint32_t i = 0; i < range->count; i++)
            *kept++ = counters[range->first + i];
}

/* The writer may itself pass a place that asks for a dump. */
void on_dump(void)
{
    FirmwareState *state = the_state();
    uint32_t mask = mask_interrupts();
    bool is_nested = state->is_sending;
    if (!is_nested)
        take_snapshot(state);
    state->is_sending = true;
    restore_interrupts(mask);
    if (is_nested)
        return;
    send(state, inlay_descriptor.state_size);
    state->is_sending = false;
}

void on_semihosting(uint32_t operation)
{
    if (operation == SYS_EXIT || operation == SYS_EXIT_EXTENDED)
        on_dump();
}
