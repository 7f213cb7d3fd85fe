/* memory.c: memory for probes, none of it from the program's heap. */
#include "runtime/probe/probe.h"

#include <linux/futex.h>

enum { ALIGNMENT = 16, SMALLEST_BITS = 5, LARGEST_BITS = 17, POOL_STEP = 1 << 20 };
enum { SMALLEST_KEPT_CHUNK = 16 << 10, LARGEST_KEPT_CHUNK = 64 << 20 };
enum { UNLOCKED, LOCKED, CONTENDED };

/* What comes before each allocation. Small ones are powers of two, kept on a list for their size once they are free. */
typedef struct Allocation {
    _Alignas(ALIGNMENT) size_t size;
    struct Allocation *next_free;
} Allocation;

typedef struct {
    InlayLock lock;
    uintptr_t next, end;
    Allocation *free[LARGEST_BITS + 1];
} Allocator;

static Allocator allocator;

void inlay_lock(InlayLock *lock)
{
    uint32_t expected = UNLOCKED;
    if (__atomic_compare_exchange_n(&lock->state, &expected, LOCKED, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return;
    while (__atomic_exchange_n(&lock->state, CONTENDED, __ATOMIC_ACQUIRE) != UNLOCKED)
        SYSTEM(SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, CONTENDED);
}

void inlay_unlock(InlayLock *lock)
{
    if (__atomic_exchange_n(&lock->state, UNLOCKED, __ATOMIC_RELEASE) == CONTENDED)
        SYSTEM(SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}

/* The hint keeps it away from where the program's own mappings go. */
static uintptr_t map_plain(size_t size)
{
    static uintptr_t hint = (uintptr_t)(sizeof hint == 4 ? 0x60000000 : 0x7d0000000000);
    long address = size > INTPTR_MAX / 2
                       ? -ENOMEM
                       : map_pages(__atomic_fetch_add(&hint, whole_pages(size), __ATOMIC_RELAXED), size,
                                   PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (is_error(address))
        give_up("there is no memory for its probes");
    return (uintptr_t)address;
}

static unsigned bits_for(size_t size)
{
    return size <= 1U << SMALLEST_BITS ? SMALLEST_BITS : 64 - (unsigned)__builtin_clzll(size - 1);
}

static Allocation *allocate_small(unsigned bits)
{
    size_t size = (size_t)1 << bits;
    inlay_lock(&allocator.lock);
    Allocation *reused = allocator.free[bits];
    if (reused) {
        allocator.free[bits] = reused->next_free;
    } else if (allocator.end - allocator.next < size) {
        allocator.next = map_plain(POOL_STEP);
        allocator.end = allocator.next + POOL_STEP;
    }
    Allocation *allocation = reused ? reused : (Allocation *)((allocator.next += size) - size);
    inlay_unlock(&allocator.lock);
    return reused ? memset(reused, 0, size) : allocation;
}

void *inlay_allocate(size_t size)
{
    size = size < INTPTR_MAX ? size + sizeof(Allocation) : size;
    Allocation *allocation =
        size <= 1U << LARGEST_BITS ? allocate_small(bits_for(size)) : (Allocation *)map_plain(size);
    allocation->size = size;
    return allocation + 1;
}

void inlay_free(void *memory)
{
    if (!memory)
        return;
    Allocation *allocation = (Allocation *)memory - 1;
    if (allocation->size > 1U << LARGEST_BITS) {
        SYSTEM(SYS_munmap, allocation, allocation->size);
        return;
    }
    Allocation **list = &allocator.free[bits_for(allocation->size)];
    inlay_lock(&allocator.lock);
    allocation->next_free = *list;
    *list = allocation;
    inlay_unlock(&allocator.lock);
}

/* The fork may have cut off another thread in the middle of a change. */
void inlay_reset_allocator(void)
{
    if (allocator.lock.state != UNLOCKED)
        allocator = (Allocator){0};
}

uintptr_t inlay_new_chunk(ChunkKind kind, size_t size)
{
    Private *private = this_private();
    uint64_t mask = block_signals();
    uintptr_t chunk = private->is_idle ? 0 : inlay_host.map_chunk(kind, size, 0);
    restore_signals(mask);
    private->is_idle = !chunk;
    return chunk ? chunk : map_plain(size);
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

size_t inlay_read(void *to, uint64_t address, size_t size)
{
    size_t readable = 0;
    uintptr_t start = address > UINTPTR_MAX ? 0 : (uintptr_t)address;
    for (uintptr_t page = start & ~(uintptr_t)(SMALLEST_PAGE - 1);
         readable < size && page && is_readable((const void *)page); page += SMALLEST_PAGE)
        readable = page + SMALLEST_PAGE - start < size ? page + SMALLEST_PAGE - start : size;
    memcpy(to, (const void *)start, readable);
    return readable;
}
