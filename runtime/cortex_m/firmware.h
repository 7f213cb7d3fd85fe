/* firmware.h: the runtime in rewritten Cortex-M firmware. It has no system to ask, and runs on the firmware's stack. */
#ifndef INLAY_RUNTIME_CORTEX_M_FIRMWARE_H
#define INLAY_RUNTIME_CORTEX_M_FIRMWARE_H

#include "abi/firmware.h"
#include "abi/profile.h"

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

extern const FirmwareDescriptor inlay_descriptor;

static inline FirmwareState *the_state(void)
{
    return (FirmwareState *)inlay_descriptor.state;
}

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

/* For entry.S. */
void on_reset(void);
uint32_t look_up(uint32_t pointer);
void on_semihosting(uint32_t operation);
void on_dump(void);

#pragma GCC visibility pop

#endif
