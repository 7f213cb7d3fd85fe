/* probes.h: how the runtimes of `run` and `rewrite` load a tool's probes (abi/probes.h), and talk to them. */
#ifndef INLAY_RUNTIME_PROBES_H
#define INLAY_RUNTIME_PROBES_H

#include "abi/probes.h"
#include "context.h"
#include "runtime/linux/system.h"

#pragma GCC visibility push(hidden)

static inline const ProbeHeader *loaded_probes(void)
{
    return fixed_address(FIXED_BASE + PROBES_START);
}

/* Signals must be blocked. */
static inline void notify_probes(ProbeEvent event, uintptr_t a, uintptr_t b, uintptr_t c)
{
    ((void (*)(ProbeEvent, uintptr_t, uintptr_t, uintptr_t))loaded_probes()->notify)(event, a, b, c);
}

/* probes.c */
void load_probes(const ProbeHeader *image, ProbeHost host);
/* Its counters are at `offset` in the windows. */
void introduce_module(const ModuleDescriptor *module, uintptr_t offset);

/* From the machine. If the signal came in the middle of probes, either changes the context to what it will be after
 * them, or does not return: the signal then comes again at `handler`. `find` gives the module of a copy, or NULL. */
void step_out_of_probes(SignalFrame *frame, int number, uintptr_t handler, const ModuleDescriptor *(*find)(uintptr_t));

static inline void hold_signal(SignalFrame *frame, int number, uintptr_t handler)
{
    ((void (*)(SignalFrame *, int, uintptr_t))loaded_probes()->hold_signal)(frame, number, handler);
}

#pragma GCC visibility pop

#endif
