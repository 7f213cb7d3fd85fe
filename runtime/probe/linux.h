/* linux.h: the probes' runtime in a process. Include probe.h rather than this.
 *
 * It is the same under `run` and `rewrite`, whose own runtimes tell it of events and give it chunks. Its code runs on
 * the probes' stack, where a signal is held back until the probes are done, or else with signals blocked. */
#ifndef INLAY_RUNTIME_PROBE_LINUX_H
#define INLAY_RUNTIME_PROBE_LINUX_H

#include "runtime/linux/system.h"

#include "probe_machine.h"

enum { MOST_KEPT_CHUNKS = 256, MOST_SITE_RANGES = 8192, NESTED_SIGNALS = 8, LARGEST_FRAME = 4 * SMALLEST_PAGE };

/* A signal that came during probes, with a copy of the frame that the kernel built for it. */
typedef struct {
    int number; /* or 0 */
    uintptr_t handler, address, size, frame_offset;
    uint64_t mask; /* that its handler is to start with */
    _Alignas(64) uint8_t frame[LARGEST_FRAME];
} HeldSignal;

/* A window's chunks, which its next thread may go on using. */
typedef struct {
    uintptr_t buffers; /* the first of the ring's */
    struct Coder *coder;
    uintptr_t stream; /* where the next block goes */
    uintptr_t stream_chunk;
    uint64_t streamed;
    size_t stream_size, kept_size, kept_count, kept_in_use;
    struct {
        uintptr_t address, size;
    } kept[MOST_KEPT_CHUNKS];
} Holdings;

/* What a thread has that the results have no use for. It and the probes' stack lie in the window. */
typedef struct {
    bool is_unselected; /* it stands in while the thread is outside what is measured */
    bool is_idle;       /* nobody will read its records */
    bool has_said_end, has_ring, is_in_script;
    long tid;
    size_t forks;             /* tells the process that it started in from a child */
    uintptr_t kept, kept_end; /* what is left of the latest chunk of kept memory */
    size_t wrap_count, wrap_capacity, wraps_passed, signals_seen;
    Wrap *wraps;
    Holdings holdings; /* all before this starts as 0 in each thread */
    struct {
        uintptr_t context;
        ProbeScratch scratch;
    } interrupted[NESTED_SIGNALS];
    HeldSignal held;
    uint8_t first_buffer[2 * RECORD_SLACK]; /* until there is a ring */
} Private;

enum {
    PRIVATE_START = PAGE + SMALLEST_PAGE * (PAGE == SMALLEST_PAGE),
    STACK_START = 0x40000,
    STACK_END = PROBES_STACK_END
};

_Static_assert(PRIVATE_START + sizeof(Private) < STACK_START, "a gap must guard the stack");

static inline Private *this_private(void)
{
    return (Private *)((char *)this_thread() + PRIVATE_START);
}

/* From here on the buffer counts as full. */
static inline uintptr_t record_limit(void)
{
    const Private *private = this_private();
    return private->has_ring ? this_thread()->buffer + RING_BUFFER_SIZE - RECORD_SLACK
                             : (uintptr_t) private->first_buffer + 1;
}

extern ProbeHost inlay_host;

/* probe_entry.S */
extern const char inlay_leaving[], inlay_left[];

/* events.c */
void inlay_notify(ProbeEvent event, uintptr_t a, uintptr_t b, uintptr_t c);

/* held_signals.c */
void inlay_hold_signal(SignalFrame *frame, int number, uintptr_t handler);
_Noreturn void inlay_deliver_signal(const Served *served);
/* Notes the alternate stack, if a handler may be running there. */
void inlay_note_stack(const SignalContext *context, bool is_leaving);

/* handlers.c */
void inlay_enter_handler(const SignalContext *context);
void inlay_leave_handler(const SignalContext *context);

/* records.c */
void inlay_start_records(void);
/* These two are for the window's last thread, which has gone. The first is only for a rewritten program. */
void inlay_save_last_records(void);
void inlay_drop_ring(Holdings *held);
void inlay_serve(const Served *served);

/* stream.c */
void inlay_stream_buffer(void);
/* Moves what the window's last thread left in its CHUNK_THREAD and its kept memory, so that the next can have those.
 * False if they must stay as they are. */
bool inlay_stream_thread(ChunkHeader *own, size_t own_size);

/* memory.c */
uintptr_t inlay_map_plain(size_t size);
void inlay_reset_allocator(void);

/* chunks.c */
/* A chunk of whole pages; plain memory if the thread is idle or the chunk cannot be had. */
uintptr_t inlay_new_chunk(ChunkKind kind, size_t size);
/* All but the ring. */
void inlay_drop_chunks(Holdings *held);

/* descriptor.c */
extern long inlay_print_descriptor; /* or an error */
void inlay_start_printing(void);
FOR_THE_COPY void inlay_before_close(uint64_t descriptor);

/* time.c */
void inlay_start_time(void);
/* Notes the rate of the ticks, which is known better the longer the process has run. */
void inlay_note_time(void);

#endif
