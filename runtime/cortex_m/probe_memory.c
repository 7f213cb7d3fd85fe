/* probe_memory.c: memory for probes in firmware, where every byte counts.
 *
 * Kept memory makes the state longer, and so is part of each dump. The heap grows down to meet it. */
#include "runtime/probe/probe.h"

enum { ALIGNMENT = 8 };

typedef struct {
    _Alignas(ALIGNMENT) size_t size; /* with this header */
    bool is_free;
} Block;

static uintptr_t state_end(void)
{
    return (uintptr_t)the_state() + the_state()->header.size;
}

static size_t rounded(size_t size)
{
    if (size > inlay_places.stack - (uintptr_t)the_state())
        give_up("there is no memory for its probes");
    return (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

static void expect_room(size_t size)
{
    if (size > this_private()->heap - state_end())
        give_up("there is no memory for its probes");
}

void *inlay_keep(size_t size)
{
    size = rounded(size);
    expect_room(size);
    void *memory = memset((void *)state_end(), 0, size);
    the_state()->header.size += size;
    return memory;
}

static Block *block_after(const Block *block)
{
    return (Block *)((uintptr_t)block + block->size);
}

static bool is_in_heap(const Block *block)
{
    return (uintptr_t)block < inlay_places.stack;
}

/* The upper end of the first free run that is long enough, or NULL. */
static Block *reuse(size_t size)
{
    for (Block *block = (Block *)this_private()->heap; is_in_heap(block); block = block_after(block)) {
        while (block->is_free && is_in_heap(block_after(block)) && block_after(block)->is_free)
            block->size += block_after(block)->size;
        if (block->is_free && block->size >= size) {
            block->size -= size;
            return block_after(block);
        }
    }
    return NULL;
}

void *inlay_allocate(size_t size)
{
    size = rounded(size) + sizeof(Block);
    Block *block = reuse(size);
    if (!block) {
        expect_room(size);
        block = (Block *)(this_private()->heap -= size);
    }
    memset(block, 0, size);
    block->size = size;
    return block + 1;
}

void inlay_free(void *memory)
{
    Private *private = this_private();
    if (memory)
        ((Block *)memory)[-1].is_free = true;
    while (is_in_heap((Block *)private->heap) && ((Block *)private->heap)->is_free)
    private->heap += ((Block *)private->heap)->size;
}

uintptr_t inlay_original_address(uintptr_t address)
{
    return address;
}

/* Elsewhere a read could fault, or work a device. */
size_t inlay_read(void *to, uint64_t address, size_t size)
{
    const FirmwareRange *range = (const FirmwareRange *)inlay_places.readable;
    for (const FirmwareRange *end = range + inlay_places.readable_count; range < end; range++) {
        if (address - range->first >= range->count)
            continue;
        size_t left = range->count - ((uintptr_t)address - range->first);
        size = size < left ? size : left;
        memcpy(to, (const void *)(uintptr_t)address, size);
        return size;
    }
    return 0;
}
