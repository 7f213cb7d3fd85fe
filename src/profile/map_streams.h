/* map_streams.h: an encoded graph is a few streams, each holding one kind of value.
 *
 * A pack gathers the like streams of its regions, since bytes of one kind compress best side by side. */
#ifndef INLAY_PROFILE_MAP_STREAMS_H
#define INLAY_PROFILE_MAP_STREAMS_H

#include "profile/map.h"

typedef enum {
    STREAM_OUTLINE, /* span, totals, cases and whatever is unusual about a block */
    STREAM_SHAPES,  /* a byte for each block: its ending and its counters */
    STREAM_SIZES,   /* how many instructions each block has */
    STREAM_LENGTHS, /* a byte for each instruction */
    STREAM_JUMPS,   /* targets in the region */
    STREAM_TARGETS, /* targets outside it */
    STREAM_COUNT
} StreamKind;

typedef struct {
    Slice of[STREAM_COUNT];
} GraphStreams;

/* Appends a MapRegion's `graph`: nothing at all if the outline is empty. */
void streams_join(Buffer *out, const GraphStreams *streams);
/* The reverse. Streams that are missing come out empty. */
GraphStreams streams_split(Slice graph);

/* The pack's frame. */
Slice pack_encode(Arena *arena, Arena *scratch, const ModuleMap *map, const MapPack *pack);

static inline void buffers_start(Arena *arena, Buffer *buffers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buffers[i] = (Buffer){.arena = arena};
}

/* A uleb. Nearly all take one byte, and those need no call. */
static inline uint64_t get_number(Reader *in)
{
    return in->at < in->end && *in->at <= INT8_MAX ? *in->at++ : get_uleb(in);
}

/* A size and then that many bytes. */
static inline void put_sized(Buffer *out, Slice bytes)
{
    put_uleb(out, bytes.size);
    put_bytes(out, bytes.data, bytes.size);
}

static inline Slice get_sized(Reader *in)
{
    return get_slice(in, get_number(in));
}

/* A number that must be below `limit`. Otherwise the reader fails and gives 0. */
static inline uint32_t get_below(Reader *in, uint64_t limit)
{
    uint64_t value = get_number(in);
    if (value < limit && value <= UINT32_MAX)
        return (uint32_t)value;
    in->failed = true;
    return 0;
}

/* Adds a stored difference. The reader fails if the sum is not an address. */
static inline uint64_t get_address_after(Reader *in, uint64_t previous)
{
    uint64_t address = previous + get_uleb(in);
    in->failed |= address < previous;
    return address;
}

static inline bool read_exactly(const Reader *in)
{
    return !in->failed && reader_left(in) == 0;
}

#endif
