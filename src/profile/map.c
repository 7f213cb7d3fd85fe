/* map.c: a module's map as tagged sections, each compressed alone so that a reader pays only for what it needs.
 *
 * A reader skips the tags that it does not know, so a later version can add sections. Addresses are stored as
 * differences, and values of one kind stay together. docs/profile-format.md has the layout. */
#include "profile/map.h"
#include "base/parallel.h"
#include "profile/frame.h"
#include "profile/map_streams.h"

typedef enum {
    SECTION_MODULE = 1,
    SECTION_INDEX,
    SECTION_NAMES,
    SECTION_GAPS,
    SECTION_FILES,
    SECTION_LINE_ADDRESSES,
    SECTION_LINE_NUMBERS,
    SECTION_PACKS, /* not one frame but one for each pack */
    SECTION_SITE_COUNT,
    SECTION_SITES,
    SECTION_FINGERPRINTS,
    SECTION_OPENINGS,
    SECTION_FILLERS,
    SECTION_COUNT
} SectionTag;

/* Smaller packs compress worse; larger ones make a reader decompress more that never ran. */
enum { USUAL_PACKS = 32, SMALLEST_PACK = 24 * 1024, LARGEST_PACK = 320 * 1024, REGION_OVERHEAD = 16 };

static size_t choose_pack_size(const ModuleMap *map)
{
    size_t size = 0;
    VEC_EACH (region, map->regions)
        size += region->graph.size;
    size /= USUAL_PACKS;
    return size < SMALLEST_PACK ? SMALLEST_PACK : size > LARGEST_PACK ? LARGEST_PACK : size;
}

static void divide_into_packs(Arena *arena, ModuleMap *map)
{
    size_t first = 0, size = 0, pack_size = choose_pack_size(map);
    for (size_t id = 0; id < map->regions.count; id++) {
        size += REGION_OVERHEAD + map->regions.items[id].graph.size;
        if (size >= pack_size || id + 1 == map->regions.count) {
            VEC_PUSH(arena, map->packs, map_pack_of(map->regions.items, first, id + 1 - first));
            first = id + 1;
            size = 0;
        }
    }
}

static void encode_pack(void *context, size_t index, Arena *kept, Arena *scratch)
{
    ModuleMap *map = context;
    map->packs.items[index].frame = pack_encode(kept, scratch, map, &map->packs.items[index]);
}

static void encode_regions(Arena *scratch, Buffer *sections, const ModuleMap *map)
{
    ModuleMap packed = {.base = map->base, .regions = map->regions};
    Workers workers = {0};
    divide_into_packs(scratch, &packed);
    workers_run(&workers, packed.packs.count, encode_pack, &packed);
    Buffer *index = &sections[SECTION_INDEX];
    VEC_EACH (pack, packed.packs) {
        put_uleb(index, pack->region_count);
        put_uleb(index, pack->counter_count);
        put_uleb(index, pack->span.start);
        put_uleb(index, pack->span.size);
        put_uleb(index, pack->frame.size);
        put_bytes(&sections[SECTION_PACKS], pack->frame.data, pack->frame.size);
    }
    workers_free(&workers);
    VEC_EACH (region, map->regions)
        put_string(&sections[SECTION_NAMES], region->name);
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

static void encode_fillers(Buffer *out, const ModuleMap *map)
{
    uint64_t end = map->base;
    VEC_EACH (filler, map->fillers) {
        put_uleb(out, filler->span.start - end);
        put_uleb(out, 2 * filler->span.size + filler->is_guess);
        end = filler->span.start + filler->span.size;
    }
}

static void encode_openings(Buffer *out, const ModuleMap *map)
{
    uint64_t address = 0;
    VEC_EACH (row, map->openings) {
        put_uleb(out, row->address - address);
        put_uleb(out, row->file);
        put_uleb(out, row->line);
        address = row->address;
    }
}

static void encode_lines(Buffer *sections, const ModuleMap *map)
{
    for (size_t i = 0; i < map->files.count; i++)
        put_string(&sections[SECTION_FILES], map->files.items[i]);
    VEC_EACH (fingerprint, map->fingerprints)
        put_sized(&sections[SECTION_FINGERPRINTS], *fingerprint);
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

Slice map_encode(Arena *arena, const ModuleMap *map)
{
    Arena scratch = {0};
    Buffer sections[SECTION_COUNT];
    buffers_start(&scratch, sections, SECTION_COUNT);

    Buffer *module = &sections[SECTION_MODULE];
    put_string(module, map->path);
    put_string(module, map->tool);
    put_uint(module, map->content_hash, sizeof map->content_hash);
    put_sized(module, map->build_id);
    put_uleb(module, map->base);
    encode_regions(&scratch, sections, map);
    encode_gaps(&sections[SECTION_GAPS], map);
    encode_fillers(&sections[SECTION_FILLERS], map);
    encode_lines(sections, map);
    encode_openings(&sections[SECTION_OPENINGS], map);
    if (map->site_count)
        put_uleb(&sections[SECTION_SITE_COUNT], map->site_count);
    put_bytes(&sections[SECTION_SITES], map->sites.data, map->sites.size);

    Buffer out = {.arena = arena};
    for (size_t tag = 0; tag < SECTION_COUNT; tag++) {
        const Buffer *section = &sections[tag];
        ContentKind kind = tag == SECTION_NAMES || tag == SECTION_FILES ? CONTENT_TEXT : CONTENT_NUMBERS;
        if (section->size) {
            put_uleb(&out, tag);
            put_sized(&out, tag == SECTION_PACKS ? buffer_slice(section) : frame_compress(&scratch, kind, section, 1));
        }
    }
    arena_free(&scratch);
    return buffer_slice(&out);
}

static bool has_more(const Reader *in)
{
    return !in->failed && reader_left(in);
}

static bool decode_module(Reader in, ModuleMap *map)
{
    map->path = get_string(&in);
    map->tool = get_string(&in);
    map->content_hash = get_uint(&in, sizeof map->content_hash);
    map->build_id = get_sized(&in);
    map->base = get_uleb(&in);
    return read_exactly(&in);
}

static bool decode_index(Arena *arena, Reader in, Reader frames, ModuleMap *map)
{
    for (MapPack pack = {0}; has_more(&in) && !frames.failed;) {
        pack.first_region += pack.region_count;
        pack.first_counter += pack.counter_count;
        pack.region_count = get_below(&in, UINT32_MAX);
        pack.counter_count = get_below(&in, UINT32_MAX - pack.first_counter);
        pack.span.start = get_uleb(&in);
        pack.span.size = get_uleb(&in);
        pack.frame = get_slice(&frames, get_uleb(&in));
        in.failed |= !pack.region_count || !pack.frame.size;
        VEC_PUSH(arena, map->packs, pack);
    }
    return read_exactly(&in) && read_exactly(&frames);
}

static bool decode_regions(Arena *arena, Reader names, ModuleMap *map)
{
    const ModuleMap packed = *map;
    VEC_EACH (pack, map->packs) {
        const MapRegion *regions = map_unpack(arena, &packed, pack);
        if (!regions || (map->regions.count && regions->address < VEC_LAST(map->regions).address))
            return false;
        for (size_t i = 0; i < pack->region_count; i++) {
            VEC_PUSH(arena, map->regions, regions[i]);
            VEC_LAST(map->regions).name = get_string(&names);
        }
    }
    return read_exactly(&names);
}

static bool decode_gaps(Arena *arena, Reader in, ModuleMap *map)
{
    for (MapGap gap = {.address = map->base}; has_more(&in);) {
        gap.address = get_address_after(&in, gap.address);
        gap.kind = get_below(&in, GAP_FUNCTION + 1);
        VEC_PUSH(arena, map->gaps, gap);
    }
    return read_exactly(&in);
}

static bool decode_fillers(Arena *arena, Reader in, ModuleMap *map)
{
    for (uint64_t end = map->base; has_more(&in);) {
        uint64_t start = get_address_after(&in, end), size_and_kind = get_uleb(&in);
        end = start + size_and_kind / 2;
        in.failed |= end < start;
        VEC_PUSH(arena, map->fillers, (MapFiller){{start, end - start}, size_and_kind % 2});
    }
    return read_exactly(&in);
}

static bool decode_openings(Arena *arena, Reader in, ModuleMap *map)
{
    for (MapLine row = {0}; has_more(&in);) {
        row.address = get_address_after(&in, row.address);
        row.file = get_below(&in, map->files.count);
        row.line = get_below(&in, UINT64_MAX);
        VEC_PUSH(arena, map->openings, row);
    }
    return read_exactly(&in);
}

static bool decode_lines(Arena *arena, Arena *scratch, const Slice *sections, ModuleMap *map)
{
    Reader files = frame_open(arena, sections[SECTION_FILES]);
    while (has_more(&files))
        VEC_PUSH(arena, map->files, get_string(&files));
    Reader fingerprints = frame_open(arena, sections[SECTION_FINGERPRINTS]);
    while (has_more(&fingerprints) && map->fingerprints.count < map->files.count)
        VEC_PUSH(arena, map->fingerprints, get_sized(&fingerprints));
    Reader addresses = frame_open(scratch, sections[SECTION_LINE_ADDRESSES]);
    Reader numbers = frame_open(scratch, sections[SECTION_LINE_NUMBERS]);
    for (MapLine row = {0}; has_more(&addresses) && !numbers.failed;) {
        int64_t step = get_sleb(&numbers);
        row.address = get_address_after(&addresses, row.address);
        row.line += (uint32_t)(step >> 1);
        if (step & 1)
            row.file = get_below(&numbers, UINT64_MAX);
        if (row.line && row.file >= map->files.count)
            return false;
        VEC_PUSH(arena, map->lines, row);
    }
    return read_exactly(&files) && read_exactly(&fingerprints) && read_exactly(&addresses) && read_exactly(&numbers) &&
           decode_openings(arena, frame_open(scratch, sections[SECTION_OPENINGS]), map) &&
           decode_fillers(arena, frame_open(scratch, sections[SECTION_FILLERS]), map);
}

static bool decode_site_count(Reader in, ModuleMap *map)
{
    map->site_count = has_more(&in) ? get_below(&in, UINT32_MAX) : 0;
    return read_exactly(&in);
}

bool map_decode(Arena *arena, Slice bytes, MapDetail detail, ModuleMap *map)
{
    *map = (ModuleMap){0};
    Slice sections[SECTION_COUNT] = {0};
    Reader in = reader_of(bytes);
    while (has_more(&in)) {
        uint64_t tag = get_uleb(&in);
        Slice section = get_sized(&in);
        if (tag < SECTION_COUNT)
            sections[tag] = section;
    }
    Arena scratch = {0};
    map->sites = sections[SECTION_SITES];
    map->has_lines = sections[SECTION_LINE_ADDRESSES].size;
    bool sound =
        !in.failed && decode_site_count(frame_open(&scratch, sections[SECTION_SITE_COUNT]), map) &&
        decode_module(frame_open(arena, sections[SECTION_MODULE]), map) &&
        decode_index(arena, frame_open(arena, sections[SECTION_INDEX]), reader_of(sections[SECTION_PACKS]), map) &&
        decode_gaps(arena, frame_open(arena, sections[SECTION_GAPS]), map) &&
        (detail < DETAIL_REGIONS || decode_regions(arena, frame_open(arena, sections[SECTION_NAMES]), map)) &&
        (detail < DETAIL_LINES || decode_lines(arena, &scratch, sections, map));
    arena_free(&scratch);
    return sound;
}
