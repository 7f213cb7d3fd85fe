/* probe_events.c: run the probes for a script, for reset and for the exit, if they can have the processor. */
#include "runtime/probe/probe.h"
#include "runtime/script/steps.h"

bool inlay_has_stack_limits;

static bool is_paused(void)
{
    return the_state()->sending || (the_state()->troubles & TROUBLE_NO_MEMORY);
}

void inlay_stop(const void *script)
{
    if (is_paused()) {
        inlay_run_counts(script);
        return;
    }
    inlay_follow_handlers();
    inlay_run_script(script);
    if (this_thread()->cursor >= record_limit())
        inlay_empty_buffer();
}

void inlay_pass(const Script *script)
{
    if (!is_paused())
        the_state()->troubles |= this_thread()->scratch.back ? TROUBLE_BROKEN_INTO : TROUBLE_UNPRIVILEGED;
    inlay_run_counts(script);
}

/* Only the part number tells, and all those of ARMv7-M start with the same digit. */
static bool is_later_than_v7(void)
{
    enum { PART_DIGIT_SHIFT = 12, V7_DIGIT = 0xc };
    const volatile uint32_t *cpuid = (const volatile uint32_t *)0xe000ed00;
    return (*cpuid >> PART_DIGIT_SHIFT & 0xf) != V7_DIGIT;
}

/* The runtime has cleared the RAM. */
static void set_up(void)
{
    ProbeThread *thread = this_thread();
    memcpy((void *)inlay_header.data, (const void *)inlay_places.data, inlay_places.data_size);
    memcpy((char *)thread - inlay_header.variables_room, (const void *)inlay_header.variables,
           inlay_header.variables_size);
    thread->self = (uintptr_t)thread;
    thread->cursor = thread->buffer = inlay_places.buffer;
    thread->scratch.stack = inlay_places.stack + inlay_places.stack_size;
    thread->wrap_limit = UINTPTR_MAX;
    this_private()->heap = inlay_places.stack;
    inlay_has_stack_limits = is_later_than_v7();
}

static void start(const void *nothing)
{
    (void)nothing;
    inlay_set_alarm(INT64_MAX);
    inlay_note_sites(inlay_places.sites, inlay_places.sites_size);
    if (inlay_on_program_start)
        inlay_on_program_start();
    if (inlay_on_thread_start)
        inlay_on_thread_start();
    if (inlay_on_module_start)
        inlay_on_module_start(the_descriptor()->code, the_descriptor()->code + the_descriptor()->code_size);
}

/* A C library may try a second way to exit. */
static void end(const void *nothing)
{
    (void)nothing;
    if (this_thread()->has_ended)
        return;
    this_thread()->has_ended = true;
    if (inlay_on_thread_end)
        inlay_on_thread_end();
    if (inlay_on_program_end)
        inlay_on_program_end();
}

void inlay_notify(ProbeEvent event, uintptr_t subject)
{
    volatile WordSlot *back = &this_thread()->scratch.back;
    uint32_t mask = mask_interrupts();
    if (event == PROBES_PROGRAM_START)
        set_up();
    if (!*back && !is_paused()) {
        *back = (uintptr_t)__builtin_return_address(0);
        inlay_call_on_stack((const void *)subject, event == PROBES_PROGRAM_START ? start
                                                   : event == PROBES_SIGNAL      ? inlay_start_handler
                                                                                 : end);
        *back = 0;
    }
    restore_interrupts(mask);
}

uint32_t inlay_thread(void)
{
    return 0;
}

uint64_t inlay_program_time(InlayClock clock)
{
    (void)clock;
    return read_ticks();
}

uint64_t inlay_ticks_per_second(void)
{
    return read_ticks() + 1;
}
