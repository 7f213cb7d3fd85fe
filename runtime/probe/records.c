/* records.c: a thread's buffers of records, and where they go when they are full.
 *
 * Under `run` the consumer takes them from a ring, and the thread waits if that is full. A rewritten program codes
 * each into its profile. At every step, a reader that finds the thread dead can tell what has been handed over. */
#include "runtime/probe/probe.h"

#include <linux/futex.h>
#include <linux/time.h>

enum { PATIENCE_NANOSECONDS = 100 * 1000 * 1000, MOST_SITE_RANGES = 8192 };

/* Of the words of each module's sites, in the window. */
static struct {
    uint32_t offset, size;
} site_ranges[MOST_SITE_RANGES];
static size_t site_range_count;

static uintptr_t true_limit(void)
{
    const Private *private = this_private();
    return private->has_ring ? this_thread()->buffer + RING_BUFFER_SIZE - RECORD_SLACK
                             : (uintptr_t) private->first_buffer + 1;
}

static void set_limit(void)
{
    volatile uintptr_t *limit = &this_thread()->limit;
    *limit = true_limit();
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

static void empty_buffer(void)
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
    if (this_thread()->cursor >= true_limit())
        empty_buffer();
    if (!*(volatile int *)&this_private()->held.number)
        return;
    this_thread()->limit = true_limit();
    inlay_deliver_signal(served);
}

void inlay_emit(uint64_t site_id, const uint64_t *values, size_t count)
{
    ProbeThread *thread = this_thread();
    count = count < INLAY_MOST_VALUES ? count : INLAY_MOST_VALUES;
    *(uint32_t *)thread->cursor = (uint32_t)(count << RECORD_ID_BITS | site_id % (1U << RECORD_ID_BITS));
    memcpy((void *)(thread->cursor + sizeof(uint32_t)), values, count * sizeof *values);
    __atomic_store_n(&thread->cursor, thread->cursor + sizeof(uint32_t) + count * sizeof *values, __ATOMIC_RELEASE);
    if (thread->cursor >= true_limit())
        empty_buffer();
}

void inlay_keep_records(bool keeps)
{
    ProbeThread *thread = this_thread();
    if (keeps == !thread->discards)
        return;
    if (!this_private()->has_ring)
        start_ring();
    empty_buffer();
    thread->discards = !keeps;
}

void inlay_note_sites(uint64_t offset, uint64_t size)
{
    for (size_t i = 0; i < site_range_count; i++)
        if (site_ranges[i].offset == offset)
            return;
    if (site_range_count == MOST_SITE_RANGES)
        give_up("it has too many modules");
    site_ranges[site_range_count].offset = (uint32_t)offset;
    site_ranges[site_range_count].size = (uint32_t)size;
    __atomic_store_n(&site_range_count, site_range_count + 1, __ATOMIC_RELEASE);
}

void inlay_emit_counts(void)
{
    for (size_t i = 0; i < __atomic_load_n(&site_range_count, __ATOMIC_ACQUIRE); i++) {
        uint64_t id = site_ranges[i].offset;
        for (uint64_t *word = inlay_site_word(id), *end = inlay_site_word(id + site_ranges[i].size); word < end;
             word++, id += sizeof *word) {
            if (!*word)
                continue;
            inlay_emit(id, word, 1);
            *word = 0;
        }
    }
}
