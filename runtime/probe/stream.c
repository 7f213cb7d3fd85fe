/* stream.c: what a rewritten program adds to its profile for a window: full buffers, and the threads that have gone.
 *
 * A thread's own chunks are mostly zeros, and many times the size of a short thread's findings. So when its window is
 * taken over, they are packed into the stream, cleared, and used again. A block counts once its first word is stored,
 * so a reader finds each thread exactly once, whenever the process dies. */
#include "runtime/probe/probe.h"

#include "abi/record_codec.h"

enum { LARGEST_STEP = 16 << 20, MOST_KEPT_TO_PACK = 1 << 20 };

typedef struct Coder {
    RecordCodec codec;
    uint8_t block[RECORD_CODEC_BOUND(RING_BUFFER_SIZE)];
} Coder;

/* Gives room for a block's contents. Chunks grow with the stream, so that they are few and yet nearly full. */
static uint32_t *open_block(Holdings *held, size_t size)
{
    size_t wanted = size + 3 * sizeof(uint32_t);
    if (wanted > held->stream_chunk + held->stream_size - held->stream) {
        if (held->stream_chunk)
            SYSTEM(SYS_munmap, held->stream_chunk, held->stream_size);
        size_t step = held->streamed / 4 < LARGEST_STEP ? (size_t)(held->streamed / 4) : LARGEST_STEP;
        held->stream_size = whole_pages(sizeof(ChunkHeader) + wanted + step);
        held->stream_chunk = inlay_new_chunk(CHUNK_STREAM, held->stream_size);
        held->stream = held->stream_chunk + sizeof(ChunkHeader);
    }
    return (uint32_t *)held->stream + 1;
}

static void close_block(Holdings *held, size_t size, uint32_t kind)
{
    uint32_t *block = (uint32_t *)held->stream;
    held->stream = (uintptr_t)(block + 1 + (size + sizeof *block - 1) / sizeof *block);
    held->streamed += size;
    __atomic_store_n(block, (uint32_t)size | kind, __ATOMIC_RELEASE);
}

void inlay_stream_buffer(void)
{
    ProbeThread *thread = this_thread();
    Holdings *held = &this_private()->holdings;
    held->coder = held->coder ? held->coder : inlay_allocate(sizeof(Coder));
    size_t size = encode_records(&held->coder->codec, (const uint32_t *)thread->buffer,
                                 (const uint32_t *)thread->cursor, held->coder->block);
    memcpy(open_block(held, size), held->coder->block, size);
    close_block(held, size, 0);
    __atomic_store_n(&thread->cursor, thread->buffer, __ATOMIC_RELEASE);
    __atomic_store_n(&thread->produced, thread->produced + 1, __ATOMIC_RELEASE);
}

/* Gives how many words the chunk takes, as abi/probes.h describes them. With `out` it writes them too. */
static size_t pack_chunk(const void *chunk, size_t size, uint32_t *out)
{
    const uint32_t *at = chunk, *end = at + size / sizeof *at;
    size_t count = 1;
    if (out)
        *out = (uint32_t)size;
    while (at < end) {
        const uint32_t *first = at, *last;
        while (first < end && !*first)
            first++;
        for (last = first; last < end && (*last || (last + 1 < end && last[1]));)
            last++;
        if (out) {
            out[count] = (uint32_t)(first - at);
            out[count + 1] = (uint32_t)(last - first);
            memcpy(out + count + 2, first, (size_t)(last - first) * sizeof *first);
        }
        count += 2 + (size_t)(last - first);
        at = last;
    }
    return count;
}

static size_t pack_thread(const Holdings *held, const ChunkHeader *own, size_t own_size, uint32_t *out)
{
    size_t count = pack_chunk(own, own_size, out);
    for (size_t i = 0; i < held->kept_in_use; i++)
        count += pack_chunk((const void *)held->kept[i].address, held->kept[i].size, out ? out + count : NULL);
    return count * sizeof *out;
}

bool inlay_stream_thread(ChunkHeader *own, size_t own_size)
{
    Private *private = this_private();
    Holdings *held = &private->holdings;
    if (own->kind != CHUNK_THREAD || held->kept_size > MOST_KEPT_TO_PACK)
        return false;
    memset(&this_thread()->scratch, 0, sizeof(ProbeScratch));
    uint32_t *block = open_block(held, pack_thread(held, own, own_size, NULL));
    if (private->is_idle)
        return false;
    close_block(held, pack_thread(held, own, own_size, block), STREAM_THREAD);
    memset(own + 1, 0, own_size - sizeof *own);
    for (size_t i = 0; i < held->kept_in_use; i++)
        memset((ChunkHeader *)held->kept[i].address + 1, 0, held->kept[i].size - sizeof *own);
    held->kept_in_use = 0;
    own->tid = (uint32_t)SYSTEM(SYS_gettid);
    __atomic_store_n(&own->thread_reuse, own->thread_reuse + 1, __ATOMIC_RELEASE);
    return true;
}
