/* firmware.h: the runtime in rewritten Cortex-M firmware. It has no system to ask, and runs on the firmware's stack. */
#ifndef INLAY_RUNTIME_CORTEX_M_FIRMWARE_H
#define INLAY_RUNTIME_CORTEX_M_FIRMWARE_H

#include "abi/probes.h"
#include "abi/profile.h"
#include "runtime/cortex_m/device.h"

#pragma GCC visibility push(hidden)

extern const FirmwareDescriptor inlay_descriptor;

static inline FirmwareState *the_state(void)
{
    return (FirmwareState *)inlay_descriptor.state;
}

static inline void notify_probes(ProbeEvent event, uintptr_t subject)
{
    if (inlay_descriptor.probes)
        ((void (*)(ProbeEvent, uintptr_t))((const ProbeHeader *)inlay_descriptor.probes)->notify)(event, subject);
}

/* For entry.S. */
void on_reset(void);
void on_exception(const uint32_t *frame);
uint32_t look_up(uint32_t pointer);
void on_semihosting(uint32_t operation);
void on_dump(void);

#pragma GCC visibility pop

#endif
