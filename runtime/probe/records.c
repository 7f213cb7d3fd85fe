/* records.c: a thread's buffers of records, and where they go when they are full.
 *
 * Under `run` the consumer takes them from a ring, and the thread waits if that is full. A rewritten program codes
 * each into its profile. At every step, a reader that finds the thread dead can tell what has been handed over. */
#include "runtime/probe/probe.h"

#include "abi/record_codec.h"

#include <linux/futex.h>
#include <linux/time.h>

enum { PATIENCE_NANOSECONDS = 100 * 1000 * 1000, LARGEST_STREAM_CHUNK = 16 << 20, MOST_SITE_RANGES = 8192 };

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
    private->buffers = private->buffers ? private->buffers : inlay_new_chunk(CHUNK_RING, ring_size()) + PAGE;
    memcpy((void *)private->buffers, private->first_buffer, size);
    __atomic_store_n(&thread->cursor, private->buffers + size, __ATOMIC_RELEASE);
    __atomic_store_n(&thread->buffer, private->buffers, __ATOMIC_RELEASE);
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
    uintptr_t next = private->buffers + thread->produced % RING_BUFFERS * (uintptr_t)RING_BUFFER_SIZE;
    __atomic_store_n(&thread->cursor, next, __ATOMIC_RELEASE);
    __atomic_store_n(&thread->buffer, next, __ATOMIC_RELEASE);
}

static void extend_stream(Private *private, size_t wanted)
{
    size_t size = private->stream_size < LARGEST_STREAM_CHUNK ? 2 * private->stream_size : private->stream_size;
    size = size > 2 * wanted ? size : whole_pages(2 * wanted);
    if (private->stream_chunk)
        SYSTEM(SYS_munmap, private->stream_chunk, private->stream_size);
    private->stream_chunk = inlay_new_chunk(CHUNK_STREAM, size);
    private->stream_size = size;
    private->stream = private->stream_chunk + sizeof(ChunkHeader);
}

static void write_to_stream(ProbeThread *thread)
{
    Private *private = this_private();
    size_t wanted = 3 * sizeof(uint32_t) + RECORD_CODEC_BOUND(thread->cursor - thread->buffer);
    if (private->stream + wanted > private->stream_chunk + private->stream_size)
        extend_stream(private, wanted);
    private->codec = private->codec ? private->codec : inlay_allocate(sizeof(RecordCodec));
    uint32_t *block = (uint32_t *)private->stream;
    size_t size = encode_records(private->codec, (const uint32_t *)thread->buffer, (const uint32_t *)thread->cursor,
                                 (uint8_t *)(block + 1));
    uint32_t *after = block + 1 + (size + sizeof *block - 1) / sizeof *block;
    *after = 0;
    private->stream = (uintptr_t)after;
    __atomic_store_n(block, (uint32_t)size, __ATOMIC_RELEASE);
    __atomic_store_n(&thread->cursor, thread->buffer, __ATOMIC_RELEASE);
    __atomic_store_n(&thread->produced, thread->produced + 1, __ATOMIC_RELEASE);
}

/* A ring in the profile is many times larger than a short thread's records, so those move out of it. */
uintptr_t inlay_pass_on_ring(const Private *private, bool is_same_process)
{
    ProbeThread *thread = (ProbeThread *)((uintptr_t) private - PRIVATE_START);
    bool can_pass = is_same_process && !inlay_host.wake_consumer;
    if (can_pass && private->has_ring && !private->is_idle && !thread->discards && thread->cursor != thread->buffer)
        write_to_stream(thread);
    if (can_pass && !private->is_idle)
        return private->buffers;
    if (private->buffers)
        SYSTEM(SYS_munmap, private->buffers - PAGE, ring_size());
    return 0;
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
        write_to_stream(thread);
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
