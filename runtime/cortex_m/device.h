/* device.h: what firmware's runtime, and that of its probes, both need of the processor and the world outside. */
#ifndef INLAY_RUNTIME_CORTEX_M_DEVICE_H
#define INLAY_RUNTIME_CORTEX_M_DEVICE_H

#include "abi/firmware.h"

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

/* The operations of semihosting. */
enum { DEBUGGER_OPEN = 0x01, DEBUGGER_WRITE = 0x05, DEBUGGER_EXIT = 0x18, DEBUGGER_EXIT_EXTENDED = 0x20 };

/* Gives the mask as it was. Code without privileges cannot change it. */
static inline uint32_t mask_interrupts(void)
{
    uint32_t mask;
    __asm__ volatile("mrs %0, primask\ncpsid i" : "=r"(mask) : : "memory");
    return mask;
}

static inline void restore_interrupts(uint32_t mask)
{
    __asm__ volatile("msr primask, %0" : : "r"(mask) : "memory");
}

/* send.c. `file` keeps the debugger's handle. */
void send_to(const FirmwareDescriptor *descriptor, int32_t *file, bool is_console, const void *bytes, size_t size);

static inline void send_out(const FirmwareDescriptor *descriptor, const void *bytes, size_t size)
{
    send_to(descriptor, &((FirmwareState *)descriptor->state)->file, false, bytes, size);
}

#pragma GCC visibility pop

#endif
