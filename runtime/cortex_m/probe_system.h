/* probe_system.h: the probes' runtime in firmware. Include runtime/probe/probe.h rather than this.
 *
 * Handlers and tasks together are one thread. Probes run with interrupts masked, on a stack of their own, and while
 * they do, the scratch's `back` is not 0. */
#ifndef INLAY_RUNTIME_CORTEX_M_PROBE_SYSTEM_H
#define INLAY_RUNTIME_CORTEX_M_PROBE_SYSTEM_H

#include "runtime/arm/probe_values.h"
#include "runtime/cortex_m/device.h"

enum { STACK_POINTER = 13, PAGE = 4096, SMALLEST_PAGE = PAGE, MOST_SITE_RANGES = 1, MOST_NESTED_HANDLERS = 32 };

typedef struct {
    size_t wrap_count, wrap_capacity, wraps_passed;
    Wrap *wraps;
    uintptr_t heap; /* its lowest address */
    int32_t console;
    /* An exception's number stands for its handler, and 0 for any task. */
    struct Suspended *suspended; /* the latest first */
    bool has_owner;              /* no handler has started since the last script... */
    uint16_t owner;              /* ...which was this one's */
    uintptr_t owner_stack;
    bool uses_process_stack; /* the task does, that was last seen to run */
    uintptr_t left_task;     /* while handlers run: the one that they interrupted... */
    uintptr_t process_stack; /* ...and where they were last seen to have that stack */
    uint16_t depth, active[MOST_NESTED_HANDLERS];
} Private;

_Static_assert(sizeof(ProbeThread) + sizeof(Private) <= FIRMWARE_WINDOW_COUNTERS, "both come before the counters");

extern const FirmwareProbes inlay_places;

static inline ProbeThread *this_thread(void)
{
    return (ProbeThread *)inlay_places.window;
}

static inline Private *this_private(void)
{
    return (Private *)(this_thread() + 1);
}

static inline const FirmwareDescriptor *the_descriptor(void)
{
    return (const FirmwareDescriptor *)inlay_places.descriptor;
}

static inline FirmwareState *the_state(void)
{
    return (FirmwareState *)the_descriptor()->state;
}

static inline uintptr_t record_limit(void)
{
    return inlay_places.buffer_limit;
}

/* The counter of cycles is optional, belongs to the debugger, and has a rate that nothing in the file tells. */
static inline uint64_t read_ticks(void)
{
    the_state()->troubles |= TROUBLE_NO_CLOCK;
    return 0;
}

/* probe_entry.S. The second returns from the first, at any depth. */
void inlay_call_on_stack(const void *argument, void (*function)(const void *));
_Noreturn void inlay_abandon_stack(void);

/* The firmware goes on without its probes. */
static inline _Noreturn void give_up(const char *cause)
{
    (void)cause;
    the_state()->troubles |= TROUBLE_NO_MEMORY;
    inlay_abandon_stack();
}

/* probe_events.c, for probe_entry.S. inlay_pass is for a script that cannot have the probes to itself. */
extern bool inlay_has_stack_limits;
void inlay_stop(const void *script);
void inlay_pass(const Script *script);
void inlay_notify(ProbeEvent event, uintptr_t subject);

/* probe_handlers.c */
void inlay_start_handler(const void *frame);
/* Before each script. */
void inlay_follow_handlers(void);

#endif
