/* records.c: a thread's buffers of records, and where they go when they are full.
 *
 * Under `run` the consumer takes them from a ring, and the thread waits if that is full. A rewritten program codes
 * each into its profile. At every step, a reader that finds the thread dead can tell what has been handed over. */
#include "runtime/probe/probe.h"

#include <linux/futex.h>
#include <linux/time.h>

enum { PATIENCE_NANOSECONDS = 100 * 1000 * 1000 };

static void set_limit(void)
{
    volatile uintptr_t *limit = &this_thread()->limit;
    *limit = record_limit();
    if (*(volatile int *)&this_private()->held.number)
        *limit = 0;
}

/* The first record asks for service, so a thread that makes none needs no ring. */
void inlay_start_records(void)
{
    this_thread()->cursor = (uintptr_t)this_private()->first_buffer;
    set_limit();
}

static size_t ring_size(void)
{
    return PAGE + (inlay_host.wake_consumer ? RING_BUFFERS : 1) * RING_BUFFER_SIZE;
}

static void start_ring(void)
{
    ProbeThread *thread = this_thread();
    Private *private = this_private();
    size_t size = thread->cursor - (uintptr_t) private->first_buffer;
    private->holdings.buffers =
        private->holdings.buffers ? private->holdings.buffers : inlay_new_chunk(CHUNK_RING, ring_size()) + PAGE;
    memcpy((void *)private->holdings.buffers, private->first_buffer, size);
    __atomic_store_n(&thread->cursor, private->holdings.buffers + size, __ATOMIC_RELEASE);
    __atomic_store_n(&thread->buffer, private->holdings.buffers, __ATOMIC_RELEASE);
    private->has_ring = true;
}

static bool wake_consumer(void)
{
    uint64_t mask = block_signals();
    bool is_there = inlay_host.wake_consumer();
    restore_signals(mask);
    return is_there;
}

static uint32_t buffers_in_use(const ProbeThread *thread)
{
    return thread->produced - __atomic_load_n(&thread->consumed, __ATOMIC_SEQ_CST);
}

/* Waking costs more than a buffer, so each side lets the other get half a ring ahead. */
static void pass_to_consumer(ProbeThread *thread)
{
    Private *private = this_private();
    thread->filled_sizes[thread->produced % RING_BUFFERS] = (uint32_t)(thread->cursor - thread->buffer);
    __atomic_store_n(&thread->produced, thread->produced + 1, __ATOMIC_SEQ_CST);
    if (buffers_in_use(thread) == RING_BUFFERS / 2)
        wake_consumer();
    while (buffers_in_use(thread) >= RING_BUFFERS && !private->is_idle) {
        __atomic_store_n(&thread->is_waiting, true, __ATOMIC_SEQ_CST);
        private->is_idle = !wake_consumer();
        SYSTEM(SYS_futex, &thread->consumed, FUTEX_WAIT, thread->produced - RING_BUFFERS,
               &(struct timespec){.tv_nsec = PATIENCE_NANOSECONDS});
        __atomic_store_n(&thread->is_waiting, false, __ATOMIC_RELAXED);
    }
    uintptr_t next = private->holdings.buffers + thread->produced % RING_BUFFERS * (uintptr_t)RING_BUFFER_SIZE;
    __atomic_store_n(&thread->cursor, next, __ATOMIC_RELEASE);
    __atomic_store_n(&thread->buffer, next, __ATOMIC_RELEASE);
}

void inlay_save_last_records(void)
{
    const ProbeThread *thread = this_thread();
    if (this_private()->has_ring && !thread->discards && thread->cursor != thread->buffer)
        inlay_stream_buffer();
}

void inlay_drop_ring(Holdings *held)
{
    if (held->buffers)
        SYSTEM(SYS_munmap, held->buffers - PAGE, ring_size());
    held->buffers = 0;
}

void inlay_empty_buffer(void)
{
    ProbeThread *thread = this_thread();
    const Private *private = this_private();
    if (!private->has_ring)
        start_ring();
    else if (thread->discards || private->is_idle || thread->cursor == thread->buffer)
        thread->cursor = thread->buffer;
    else if (inlay_host.wake_consumer)
        pass_to_consumer(thread);
    else
        inlay_stream_buffer();
    inlay_note_time();
    set_limit();
}

void inlay_serve(const Served *served)
{
    if (this_thread()->cursor >= record_limit())
        inlay_empty_buffer();
    if (!*(volatile int *)&this_private()->held.number)
        return;
    this_thread()->limit = record_limit();
    inlay_deliver_signal(served);
}

void inlay_keep_records(bool keeps)
{
    ProbeThread *thread = this_thread();
    if (keeps == !thread->discards)
        return;
    if (!this_private()->has_ring)
        start_ring();
    inlay_empty_buffer();
    thread->discards = !keeps;
}
