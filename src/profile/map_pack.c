/* map_pack.c: neighbouring regions, compressed together and apart from all others.
 *
 * Code that runs tends to lie together, so a short run needs few of a large module's packs. Within a pack, values of
 * one kind stay side by side. docs/profile-format.md has the layout. */
#include "profile/frame.h"
#include "profile/map.h"
#include "profile/map_streams.h"

/* The pack starts with a column for each of these numbers, which every region has. */
enum { COLUMN_ADDRESS, COLUMN_COUNTERS, COLUMN_STREAM_SIZES, COLUMN_COUNT = COLUMN_STREAM_SIZES + STREAM_COUNT };

MapPack map_pack_of(const MapRegion *regions, size_t first, size_t count)
{
    MapPack pack = {.first_region = first, .region_count = count};
    uint64_t start = UINT64_MAX, end = 0;
    for (size_t id = first; id < first + count; id++) {
        Span span = map_region_span(&regions[id]);
        pack.counter_count += regions[id].counter_count;
        if (span.size && span.start < start)
            start = span.start;
        if (span.size && span.start + span.size > end)
            end = span.start + span.size;
    }
    pack.span = start < end ? (Span){start, end - start} : (Span){0};
    return pack;
}

Slice pack_encode(Arena *arena, Arena *scratch, const ModuleMap *map, const MapPack *pack)
{
    Buffer columns[COLUMN_COUNT], pieces[1 + STREAM_COUNT];
    buffers_start(scratch, columns, COUNT_OF(columns));
    buffers_start(scratch, pieces, COUNT_OF(pieces));
    uint64_t address = map->base;
    for (size_t i = 0; i < pack->region_count; i++) {
        const MapRegion *region = &map->regions.items[pack->first_region + i];
        put_uleb(&columns[COLUMN_ADDRESS], region->address - address);
        address = region->address;
        put_uleb(&columns[COLUMN_COUNTERS], region->counter_count);
        GraphStreams streams = streams_split(region->graph);
        for (size_t kind = 0; kind < STREAM_COUNT; kind++) {
            put_uleb(&columns[COLUMN_STREAM_SIZES + kind], streams.of[kind].size);
            put_bytes(&pieces[1 + kind], streams.of[kind].data, streams.of[kind].size);
        }
    }
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        put_sized(&pieces[0], buffer_slice(&columns[i]));
    for (size_t kind = 0; kind < STREAM_COUNT; kind++)
        put_uleb(&pieces[0], pieces[1 + kind].size);
    return frame_compress(arena, CONTENT_NUMBERS, pieces, COUNT_OF(pieces));
}

static bool are_read(const Reader *readers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!read_exactly(&readers[i]))
            return false;
    return true;
}

static const MapRegion *decode_regions(Arena *arena, Reader in, uint64_t address, const MapPack *pack)
{
    /* Joining copies no more than the content holds, so the graphs never move. */
    size_t content_size = reader_left(&in);
    Reader columns[COLUMN_COUNT], streams[STREAM_COUNT];
    uint64_t sizes[STREAM_COUNT], counter_count = 0;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        columns[i] = reader_of(get_sized(&in));
    for (size_t kind = 0; kind < STREAM_COUNT; kind++)
        sizes[kind] = get_uleb(&in);
    for (size_t kind = 0; kind < STREAM_COUNT; kind++)
        streams[kind] = reader_of(get_slice(&in, sizes[kind]));
    if (!read_exactly(&in) || pack->region_count > reader_left(&columns[COLUMN_ADDRESS]))
        return NULL;

    MapRegion *regions = ARENA_NEW(arena, MapRegion, pack->region_count);
    Buffer graphs = {.arena = arena};
    put_space(&graphs, content_size);
    graphs.size = 0;
    for (MapRegion *region = regions; region < regions + pack->region_count; region++) {
        GraphStreams parts;
        for (size_t kind = 0; kind < STREAM_COUNT; kind++) {
            parts.of[kind] = get_slice(&streams[kind], get_number(&columns[COLUMN_STREAM_SIZES + kind]));
            if (columns[COLUMN_STREAM_SIZES + kind].failed)
                return NULL;
        }
        size_t start = graphs.size;
        streams_join(&graphs, &parts);
        address = get_address_after(&columns[COLUMN_ADDRESS], address);
        *region = (MapRegion){
            address, "", {graphs.data + start, graphs.size - start}, get_below(&columns[COLUMN_COUNTERS], UINT32_MAX)};
        counter_count += region->counter_count;
    }
    bool sound = are_read(columns, COLUMN_COUNT) && are_read(streams, STREAM_COUNT);
    return sound && counter_count == pack->counter_count ? regions : NULL;
}

const MapRegion *map_unpack(Arena *arena, const ModuleMap *map, const MapPack *pack)
{
    if (map->regions.count)
        return &map->regions.items[pack->first_region];
    Arena scratch = {0};
    const MapRegion *regions = decode_regions(arena, frame_open(&scratch, pack->frame), map->base, pack);
    arena_free(&scratch);
    return regions;
}
