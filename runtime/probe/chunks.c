/* chunks.c: memory that lies in the profile, so that the results can read what probes keep there. */
#include "runtime/probe/probe.h"

enum { ALIGNMENT = 16, SMALLEST_KEPT_CHUNK = 16 << 10, LARGEST_KEPT_CHUNK = 64 << 20 };

uintptr_t inlay_new_chunk(ChunkKind kind, size_t size)
{
    Private *private = this_private();
    uint64_t mask = block_signals();
    uintptr_t chunk = private->is_idle ? 0 : inlay_host.map_chunk(kind, size, 0);
    restore_signals(mask);
    private->is_idle = !chunk;
    return chunk ? chunk : inlay_map_plain(size);
}

void inlay_drop_chunks(Holdings *held)
{
    for (size_t i = 0; i < held->kept_count; i++)
        SYSTEM(SYS_munmap, held->kept[i].address, held->kept[i].size);
    if (held->stream_chunk)
        SYSTEM(SYS_munmap, held->stream_chunk, held->stream_size);
    inlay_free(held->coder);
    memset(&held->coder, 0, offsetof(Holdings, kept) - offsetof(Holdings, coder));
}

/* Chunks grow with what has been kept so far, so that short threads take little of the profile. */
static void take_kept_chunk(Private *private, size_t wanted)
{
    Holdings *held = &private->holdings;
    uintptr_t chunk = 0;
    size_t size = 0;
    while (held->kept_in_use < held->kept_count && size <= sizeof(ChunkHeader) + wanted) {
        chunk = held->kept[held->kept_in_use].address;
        size = held->kept[held->kept_in_use++].size;
    }
    if (size <= sizeof(ChunkHeader) + wanted) {
        size_t step = held->kept_size / 2 < LARGEST_KEPT_CHUNK ? held->kept_size / 2 : LARGEST_KEPT_CHUNK;
        size = whole_pages(sizeof(ChunkHeader) + wanted + step + SMALLEST_KEPT_CHUNK);
        chunk = inlay_new_chunk(CHUNK_KEPT, size);
        held->kept_size += size;
        if (held->kept_count < MOST_KEPT_CHUNKS) {
            held->kept[held->kept_count].address = chunk;
            held->kept[held->kept_count].size = size;
            held->kept_in_use = ++held->kept_count;
        }
    }
    private->kept = chunk + sizeof(ChunkHeader);
    private->kept_end = chunk + size;
}

void *inlay_keep(size_t size)
{
    Private *private = this_private();
    if (size > INTPTR_MAX / 2)
        give_up("there is no memory for its probes");
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (size >= private->kept_end - private->kept) {
        take_kept_chunk(private, size);
        inlay_note_time();
    }
    private->kept += size;
    return (void *)(private->kept - size);
}
