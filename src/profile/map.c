/* map.c: a module's map as one zstd frame of tagged sections.
 *
 * A reader skips the tags that it does not know, so a later version can add sections. Addresses are stored as
 * differences, and values of one kind stay together. docs/profile-format.md has the layout. */
#include "profile/map.h"
#include "profile/map_streams.h"

#include <zstd.h>

typedef enum {
    SECTION_MODULE = 1,
    SECTION_REGIONS,
    SECTION_NAMES,
    SECTION_GAPS,
    SECTION_FILES,
    SECTION_LINE_ADDRESSES,
    SECTION_LINE_NUMBERS,
    SECTION_STREAMS, /* and the tags after it: one for each StreamKind */
    SECTION_COUNT = SECTION_STREAMS + STREAM_COUNT
} SectionTag;

enum { COMPRESSION_LEVEL = 1, LARGEST_WINDOW_LOG = 23, LARGEST_MAP = 1 << 30 };

static void encode_regions(Buffer *sections, const ModuleMap *map)
{
    Buffer *out = &sections[SECTION_REGIONS];
    uint64_t address = map->base;
    VEC_EACH (region, map->regions) {
        put_uleb(out, region->address - address);
        address = region->address;
        put_uleb(out, region->counter_count);
        put_string(&sections[SECTION_NAMES], region->name);
        GraphStreams streams = streams_split(region->graph);
        for (size_t kind = 0; kind < STREAM_COUNT; kind++) {
            put_uleb(out, streams.of[kind].size);
            put_bytes(&sections[SECTION_STREAMS + kind], streams.of[kind].data, streams.of[kind].size);
        }
    }
}

static void encode_gaps(Buffer *out, const ModuleMap *map)
{
    uint64_t address = map->base;
    VEC_EACH (gap, map->gaps) {
        put_uleb(out, gap->address - address);
        put_uleb(out, gap->kind);
        address = gap->address;
    }
}

static void encode_lines(Buffer *sections, const ModuleMap *map)
{
    for (size_t i = 0; i < map->files.count; i++)
        put_string(&sections[SECTION_FILES], map->files.items[i]);
    Buffer *numbers = &sections[SECTION_LINE_NUMBERS];
    MapLine previous = {0};
    VEC_EACH (row, map->lines) {
        bool changes_file = row->file != previous.file;
        put_uleb(&sections[SECTION_LINE_ADDRESSES], row->address - previous.address);
        put_sleb(numbers, 2 * ((int64_t)row->line - previous.line) + changes_file);
        if (changes_file)
            put_uleb(numbers, row->file);
        previous = *row;
    }
}

static Slice compress(Arena *arena, Slice plain)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    size_t capacity = ZSTD_compressBound(plain.size), size = 0;
    uint8_t *packed = ARENA_NEW(arena, uint8_t, capacity);
    if (context) {
        ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
        size = ZSTD_compress2(context, packed, capacity, plain.data, plain.size);
    }
    ZSTD_freeCCtx(context);
    /* With that much room zstd can only fail for lack of memory, which ends the process as in any arena. */
    if (!size || ZSTD_isError(size))
        arena_alloc(arena, SIZE_MAX, 1);
    return (Slice){packed, size};
}

Slice map_encode(Arena *arena, const ModuleMap *map)
{
    Arena scratch = {0};
    Buffer sections[SECTION_COUNT];
    for (size_t tag = 0; tag < SECTION_COUNT; tag++)
        sections[tag] = (Buffer){.arena = &scratch};

    Buffer *module = &sections[SECTION_MODULE];
    put_string(module, map->path);
    put_string(module, map->tool);
    put_uint(module, map->content_hash, sizeof map->content_hash);
    put_sized(module, map->build_id);
    put_uleb(module, map->base);
    encode_regions(sections, map);
    encode_gaps(&sections[SECTION_GAPS], map);
    encode_lines(sections, map);

    Buffer plain = {.arena = &scratch};
    for (size_t tag = 0; tag < SECTION_COUNT; tag++) {
        if (sections[tag].size) {
            put_uleb(&plain, tag);
            put_sized(&plain, buffer_slice(&sections[tag]));
        }
    }
    Slice packed = compress(arena, buffer_slice(&plain));
    arena_free(&scratch);
    return packed;
}

/* The output grows as it is produced, because the size in a damaged frame's header can be anything. */
static bool decompress(Slice packed, Buffer *plain)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context)
        return false;
    ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, LARGEST_WINDOW_LOG);
    ZSTD_inBuffer in = {packed.data, packed.size, 0};
    size_t step = ZSTD_DStreamOutSize(), awaited;
    bool filled;
    do {
        ZSTD_outBuffer out = {put_space(plain, step), step, 0};
        awaited = ZSTD_decompressStream(context, &out, &in);
        plain->size -= step - out.pos;
        filled = out.pos == step;
    } while (awaited && !ZSTD_isError(awaited) && (filled || in.pos < in.size) && plain->size < LARGEST_MAP);
    ZSTD_freeDCtx(context);
    return awaited == 0 && in.pos == in.size;
}

/* Adds a stored difference. The reader fails if the sum is not an address. */
static uint64_t get_address_after(Reader *in, uint64_t previous)
{
    uint64_t address = previous + get_uleb(in);
    in->failed |= address < previous;
    return address;
}

static bool has_more(const Reader *in)
{
    return !in->failed && reader_left(in);
}

/* Gives a reader of a copy of the rest of the section, for strings that must outlive the decompressed map. */
static Reader keep_section(Arena *arena, Reader *section)
{
    Slice rest = get_slice(section, reader_left(section));
    return reader_of((Slice){arena_copy(arena, rest.data, rest.size), rest.size});
}

static bool decode_module(Arena *arena, Reader *section, ModuleMap *map)
{
    Reader in = keep_section(arena, section);
    map->path = get_string(&in);
    map->tool = get_string(&in);
    map->content_hash = get_uint(&in, sizeof map->content_hash);
    map->build_id = get_sized(&in);
    map->base = get_uleb(&in);
    return read_exactly(&in);
}

static bool decode_regions(Arena *arena, Reader *sections, ModuleMap *map)
{
    Reader *in = &sections[SECTION_REGIONS], names = keep_section(arena, &sections[SECTION_NAMES]);
    Buffer graphs = {.arena = arena};
    uint64_t address = map->base;
    while (has_more(in) && !names.failed) {
        address = get_address_after(in, address);
        MapRegion region = {.address = address, .name = get_string(&names), .counter_count = get_below(in, UINT32_MAX)};
        GraphStreams streams;
        for (size_t kind = 0; kind < STREAM_COUNT; kind++)
            streams.of[kind] = get_slice(&sections[SECTION_STREAMS + kind], get_uleb(in));
        size_t start = graphs.size;
        streams_join(&graphs, &streams);
        region.graph.size = graphs.size - start;
        VEC_PUSH(arena, map->regions, region);
    }
    /* Only now has the buffer stopped moving. */
    Reader joined = reader_of(buffer_slice(&graphs));
    VEC_EACH (region, map->regions)
        region->graph = get_slice(&joined, region->graph.size);
    return read_exactly(&names);
}

static void decode_gaps(Arena *arena, Reader *in, ModuleMap *map)
{
    for (MapGap gap = {.address = map->base}; has_more(in);) {
        gap.address = get_address_after(in, gap.address);
        gap.kind = get_below(in, GAP_CODE + 1);
        VEC_PUSH(arena, map->gaps, gap);
    }
}

static bool decode_lines(Arena *arena, Reader *sections, ModuleMap *map)
{
    Reader files = keep_section(arena, &sections[SECTION_FILES]);
    while (has_more(&files))
        VEC_PUSH(arena, map->files, get_string(&files));
    Reader *addresses = &sections[SECTION_LINE_ADDRESSES], *numbers = &sections[SECTION_LINE_NUMBERS];
    for (MapLine row = {0}; has_more(addresses) && !numbers->failed;) {
        int64_t step = get_sleb(numbers);
        row.address = get_address_after(addresses, row.address);
        row.line += (uint32_t)(step >> 1);
        if (step & 1)
            row.file = get_below(numbers, UINT64_MAX);
        if (row.line && row.file >= map->files.count)
            return false;
        VEC_PUSH(arena, map->lines, row);
    }
    return !files.failed;
}

static bool decode_sections(Arena *arena, Slice plain, bool with_lines, ModuleMap *map)
{
    Reader sections[SECTION_COUNT] = {0}, in = reader_of(plain);
    while (has_more(&in)) {
        uint64_t tag = get_uleb(&in);
        Slice section = get_sized(&in);
        bool is_lines = tag >= SECTION_FILES && tag <= SECTION_LINE_NUMBERS;
        if (tag >= SECTION_MODULE && tag < SECTION_COUNT && (with_lines || !is_lines))
            sections[tag] = reader_of(section);
    }
    bool sound = !in.failed && decode_module(arena, &sections[SECTION_MODULE], map) &&
                 decode_regions(arena, sections, map) && decode_lines(arena, sections, map);
    decode_gaps(arena, &sections[SECTION_GAPS], map);
    for (size_t tag = 0; tag < SECTION_COUNT; tag++)
        sound = sound && read_exactly(&sections[tag]);
    return sound;
}

bool map_decode(Arena *arena, Slice bytes, bool with_lines, ModuleMap *map)
{
    *map = (ModuleMap){0};
    Arena scratch = {0};
    Buffer plain = {.arena = &scratch};
    bool sound = decompress(bytes, &plain) && decode_sections(arena, buffer_slice(&plain), with_lines, map);
    arena_free(&scratch);
    return sound;
}
