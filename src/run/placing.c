/* placing.c: a copy that cannot have its place, or its counters' place, is patched on every run, page by page.
 *
 * Modules are translated apart, so small ones spread out by their hashes. They keep to a part of the room, or they
 * would leave no gap for a large one. Each then moves on past what is known to be in the way. */
#include "run/placing.h"

#include <xxhash.h>

#define MIB (UINT64_C(1) << 20)

static uint64_t next_gap(Spans taken, uint64_t gap, uint64_t size, uint64_t alignment)
{
    VEC_EACH (span, taken)
        if (gap < span->start + span->size && span->start < gap + size)
            gap = align_up(span->start + span->size, alignment);
    return gap;
}

/* The first gap from `wanted` on, or failing that any among those that may start in `zone`, or else `wanted`. */
static uint64_t find_gap(Spans taken, Span zone, uint64_t wanted, uint64_t size, uint64_t alignment)
{
    uint64_t gap = next_gap(taken, wanted, size, alignment);
    if (gap - zone.start > zone.size)
        gap = next_gap(taken, zone.start, size, alignment);
    return gap - zone.start > zone.size ? wanted : gap;
}

/* A copy goes well below its module, where the kernel has put nothing yet. A program at a fixed low address has its
 * heap above it, so its copy goes as high as it can reach. */
uint64_t choose_place(const Image *image, uint64_t copy_size, const Neighbours *neighbours)
{
    const uint64_t reach = 1536 * MIB, gap = 256 * MIB, granule = 2 * MIB, large = 16 * MIB, for_small = 512 * MIB;
    uint64_t tables = 3 * copy_size < gap ? 3 * copy_size : gap;
    uint64_t room = align_up(copy_size + tables + 16 * MIB, granule), used = image->end - image->base + gap + room;
    if (!image_is_relocatable(image))
        return 2032 * MIB - room;
    uint64_t spread = used < reach ? reach - used : 0, skipped = 0;
    if (copy_size < large) {
        spread = spread < for_small ? spread : for_small;
        skipped = XXH3_64bits(image->file.data, image->file.size < MIB ? image->file.size : MIB) % (spread + 1);
    }
    Span zone = {neighbours->bias + image->base - gap - room - spread, spread};
    /* The kernel may align a large file to a granule, so distances differ that much from run to run. */
    uint64_t slack = copy_size < granule ? 0 : 2 * granule;
    uint64_t place = find_gap(neighbours->mappings, zone, zone.start + skipped, 2 * (copy_size + slack) + granule, 1);
    return align_up(place + slack - neighbours->bias, granule);
}

uint64_t choose_counter_offset(const Translation *translation, const ModuleDescriptor *descriptor,
                               const Neighbours *neighbours)
{
    const uint64_t large = 8 * MIB, for_small = 44 * MIB, for_pools = 2 * MIB;
    const Target *target = translation->flow->target;
    if (descriptor->flags & MODULE_IS_PROGRAM)
        return WINDOW_COUNTERS;
    uint64_t size = counter_chunk_size(translation), end = target->window.size;
    uint64_t start = size < large ? end - for_small : target->window.libraries + for_pools;
    Span zone = {start, size < end - start ? end - start - size : 0};
    uint64_t skipped =
        size < large ? descriptor->identity % (zone.size + 1) / target->page_size * target->page_size : 0;
    return find_gap(neighbours->counters, zone, start + skipped, size, target->page_size);
}
