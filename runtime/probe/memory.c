/* memory.c: memory for probes, none of it from the program's heap. */
#include "runtime/probe/probe.h"

enum { ALIGNMENT = 16, SMALLEST_BITS = 5, LARGEST_BITS = 17, POOL_STEP = 1 << 20 };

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

/* The hint keeps it away from where the program's own mappings go. */
uintptr_t inlay_map_plain(size_t size)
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
        allocator.next = inlay_map_plain(POOL_STEP);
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
        size <= 1U << LARGEST_BITS ? allocate_small(bits_for(size)) : (Allocation *)inlay_map_plain(size);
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
    if (allocator.lock.state)
        allocator = (Allocator){0};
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
