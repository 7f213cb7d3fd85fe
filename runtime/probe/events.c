/* events.c: the starts and ends of the program, its threads and its modules. */
#include "runtime/probe/probe.h"

ProbeHost inlay_host;
int16_t inlay_summed[MOST_SUMS]; /* `inlay` fills this in */

static size_t forks; /* among this process and its ancestors */

uintptr_t inlay_original_address(uintptr_t address)
{
    return inlay_host.original_address ? inlay_host.original_address(address) : address;
}

/* The window's last thread has gone. Gives whether the next can use its CHUNK_THREAD. Under `run` that may already be
 * another thread's, and after fork it is the parent's. */
static bool clear_window(Private *private, ChunkHeader *own, size_t own_size)
{
    bool streams = private->forks == forks && !inlay_host.wake_consumer && !private->is_idle;
    if (streams)
        inlay_save_last_records();
    bool is_moved = streams && inlay_stream_thread(own, own_size);
    if (!streams || private->is_idle)
        inlay_drop_ring(&private->holdings);
    if (!is_moved)
        inlay_drop_chunks(&private->holdings);
    inlay_free(private->wraps);
    memset(private, 0, offsetof(Private, holdings));
    private->held.number = 0;
    return is_moved;
}

static void start_thread(uintptr_t window, uint64_t number, bool is_idle)
{
    Private *private = (Private *)(window + PRIVATE_START);
    size_t size = whole_pages(sizeof(ChunkHeader) + inlay_header.variables_room) + PAGE;
    uintptr_t start = window + PAGE - size;
    bool has_chunk = false;
    if (is_readable(private))
        has_chunk = clear_window(private, (ChunkHeader *)start, size);
    else if (!map_memory((uintptr_t) private, sizeof *private, PROT_READ | PROT_WRITE) ||
             !map_memory(window + STACK_START, STACK_END - STACK_START, PROT_READ | PROT_WRITE))
        give_up("there is no memory for its probes");
    if (!has_chunk && (is_idle || !inlay_host.map_chunk(CHUNK_THREAD, size, start)) &&
        !map_memory(start, size, PROT_READ | PROT_WRITE))
        give_up("there is no memory for its probes");
    memcpy((void *)(window - inlay_header.variables_room), (const void *)inlay_header.variables,
           inlay_header.variables_size);
    ProbeThread *thread = (ProbeThread *)window;
    thread->self = window;
    thread->number = number;
    memcpy(thread->summed, inlay_summed, sizeof inlay_summed);
    thread->scratch.stack = window + STACK_END;
    thread->wrap_limit = UINTPTR_MAX;
    private->is_unselected = private->is_idle = is_idle;
    private->tid = SYSTEM(SYS_gettid);
    private->forks = forks;
}

/* The compiler may read the thread pointer as early as it likes, so this is apart from the function that sets it. */
static __attribute__((noipa)) void greet_thread(void)
{
    static bool has_started;
    inlay_set_alarm(INT64_MAX);
    inlay_start_records();
    inlay_note_time();
    if (!__atomic_exchange_n(&has_started, true, __ATOMIC_RELAXED) && inlay_on_program_start)
        inlay_on_program_start();
    if (inlay_on_thread_start)
        inlay_on_thread_start();
}

static __attribute__((noipa)) void end_thread(bool ends_program)
{
    static bool has_ended;
    Private *private = this_private();
    gather_sums(this_thread(), inlay_header.variables_room);
    if (!private->has_said_end && inlay_on_thread_end)
        inlay_on_thread_end();
    private->has_said_end = true;
    if (ends_program && inlay_on_program_end && !__atomic_exchange_n(&has_ended, true, __ATOMIC_RELAXED))
        inlay_on_program_end();
}

static __attribute__((noipa)) void on_thread_event(ProbeEvent event, uintptr_t a, uintptr_t b, uintptr_t c)
{
    if (event == PROBES_THREAD_GONE) {
        inlay_note_time();
        __atomic_store_n(&this_thread()->has_ended, true, __ATOMIC_RELEASE);
    } else if (event == PROBES_MODULE_START && inlay_on_module_start) {
        inlay_on_module_start(a, b);
    } else if (event == PROBES_SIGNAL) {
        inlay_enter_handler((const SignalContext *)c);
        if (inlay_on_signal)
            inlay_on_signal((int)a, b);
    } else if (event == PROBES_SIGNAL_RETURN) {
        if (inlay_on_signal_return)
            inlay_on_signal_return(a);
        inlay_leave_handler((const SignalContext *)b);
    }
}

void inlay_notify(ProbeEvent event, uintptr_t a, uintptr_t b, uintptr_t c)
{
    switch (event) {
    case PROBES_PROGRAM_START:
        inlay_host = *(const ProbeHost *)a;
        inlay_start_time();
        if (inlay_header.traits & PROBES_PRINT)
            inlay_start_printing();
        break;
    case PROBES_THREAD_START:
        start_thread(a, b, c);
        greet_thread();
        break;
    case PROBES_PROGRAM_END:
    case PROBES_THREAD_END:
        end_thread(event == PROBES_PROGRAM_END);
        break;
    case PROBES_FORK:
        forks++;
        inlay_reset_allocator();
        if (inlay_on_fork)
            inlay_on_fork();
        break;
    case PROBES_SITES:
        inlay_note_sites(a, b);
        break;
    default:
        on_thread_event(event, a, b, c);
    }
}

/* A child of vfork runs as its parent's thread, which does not end with it. */
FOR_THE_COPY void inlay_before_system_call(uint64_t number, uint64_t argument);
void inlay_before_system_call(uint64_t number, uint64_t argument)
{
    if (number == SYS_close && inlay_header.traits & PROBES_PRINT)
        inlay_before_close(argument);
    if ((number == SYS_exit || number == SYS_exit_group) && this_private()->tid == SYSTEM(SYS_gettid))
        end_thread(number == SYS_exit_group);
}

uint32_t inlay_thread(void)
{
    return (uint32_t)this_thread()->number;
}
