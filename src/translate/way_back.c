/* way_back.c: encode the spans of a translation for the runtime (abi/way_back.h). */
#include "base/sorted.h"
#include "translate/translate.h"

typedef struct {
    const WaySpan *span;
    uint32_t start, size; /* in the copy */
} Piece;

enum { GROUP_SPANS = 96 };

/* Shapes are counted in a table without chaining: one that loses its slot is rare anyway. */
enum { MOST_TALLY_BITS = 15, FEWEST_USES = 3, SAMPLED_REGIONS = 4096 };

typedef struct {
    WayShape shape;
    uint32_t count;
    uint32_t number; /* in the dictionary, or 0 */
} Tally;

typedef struct {
    Arena *arena;
    WayBack *out;
    Tally *tallies;
    unsigned tally_bits;
    bool is_sampling;
    Piece pieces[GROUP_SPANS];
    size_t count;
} Encoder;

static void put_shape(Encoder *encoder, WayShape shape)
{
    uint32_t hash = (shape.state * 0x9e3779b1U) ^ (shape.size * 0x85ebca6bU) ^ ((uint32_t)shape.step * 0xc2b2ae35U);
    Tally *tally = &encoder->tallies[hash * 0x27d4eb2fU >> (32 - encoder->tally_bits)];
    Buffer *out = &encoder->out->spans;
    bool is_same = memcmp(&tally->shape, &shape, sizeof shape) == 0;
    if (encoder->is_sampling) {
        if (is_same || !tally->count)
            *tally = (Tally){shape, .count = tally->count + 1};
        else
            tally->count--;
    } else if (is_same && tally->number) {
        put_uleb(out, tally->number);
    } else {
        put_u8(out, 0);
        put_uleb(out, shape.state);
        put_uleb(out, shape.size);
        put_sleb(out, shape.step);
    }
}

static void choose_shapes(Encoder *encoder)
{
    typedef struct {
        uint64_t rarity;
        Tally *tally;
    } Rank;
    VEC(Rank) ranks = {0};
    for (Tally *tally = encoder->tallies; tally < encoder->tallies + (1 << encoder->tally_bits); tally++)
        if (tally->count >= FEWEST_USES)
            VEC_PUSH(encoder->arena, ranks, (Rank){UINT32_MAX - tally->count, tally});
    VEC_SORT(ranks);
    for (uint32_t i = 0; i < ranks.count; i++) {
        ranks.items[i].tally->number = i + 1;
        VEC_PUSH(encoder->arena, encoder->out->shapes, ranks.items[i].tally->shape);
    }
}

static uint32_t original_size(const Piece *piece)
{
    return piece->span->state & WAY_LINEAR ? piece->size : 0;
}

static void flush_group(Encoder *encoder)
{
    WayGroup group = {encoder->pieces[0].start, (uint32_t)encoder->out->spans.size, .lowest = UINT32_MAX};
    for (const Piece *piece = encoder->pieces; piece < encoder->pieces + encoder->count; piece++) {
        uint32_t original = piece->span->original, end = original + original_size(piece);
        if (!way_can_enter(piece->span->state))
            continue;
        group.lowest = original < group.lowest ? original : group.lowest;
        group.highest = end > group.highest ? end : group.highest;
    }
    uint32_t expected = group.lowest;
    for (const Piece *piece = encoder->pieces; piece < encoder->pieces + encoder->count; piece++) {
        put_shape(encoder, (WayShape){piece->span->state, piece->size, (int32_t)(piece->span->original - expected)});
        expected = piece->span->original + original_size(piece);
    }
    if (!encoder->is_sampling)
        VEC_PUSH(encoder->arena, encoder->out->groups, group);
    encoder->count = 0;
}

static void set_search_bounds(WayBack *way)
{
    uint32_t reach = 0, floor = UINT32_MAX;
    VEC_EACH (group, way->groups)
        group->reach = reach = group->highest > reach ? group->highest : reach;
    for (WayGroup *group = way->groups.items + way->groups.count; group-- > way->groups.items;)
        group->floor = floor = group->lowest < floor ? group->lowest : floor;
}

static Slice instruction_starts(Arena *arena, const Flow *flow)
{
    size_t size = flow->end - flow->start;
    uint8_t *bits = ARENA_NEW(arena, uint8_t, size / 8 + 1);
    for (size_t at = 0; at < size; at++)
        bits[at / 8] |= (uint8_t)(((flow->marks[at] & (MARK_START | MARK_INSIDE)) == MARK_START) << at % 8);
    for (size_t at = 0; flow->site_bits && at < size; at += 2)
        bits[at / 8] |= (uint8_t)(((flow->marks[at] & MARK_MODE) != 0) << (at + 1) % 8);
    return (Slice){bits, size / 8 + 1};
}

static void encode_regions(Encoder *encoder, const Translation *translation, size_t stride)
{
    size_t region_count = translation->flow->regions.count;
    for (size_t id = 0; id < region_count; id += stride) {
        const RegionCode *region = &translation->regions[id];
        uint32_t region_end = id + 1 < region_count ? region[1].offset : (uint32_t)translation->size;
        VEC_EACH (span, region->spans) {
            uint32_t start = region->offset + span->offset;
            uint32_t end = span == &VEC_LAST(region->spans) ? region_end : region->offset + span[1].offset;
            if (end == start && !way_can_enter(span->state))
                continue;
            encoder->pieces[encoder->count++] = (Piece){span, start, end - start};
            if (encoder->count == GROUP_SPANS)
                flush_group(encoder);
        }
    }
    if (encoder->count)
        flush_group(encoder);
}

WayBack encode_way_back(Arena *arena, const Translation *translation)
{
    WayBack way = {.spans.arena = arena, .starts = instruction_starts(arena, translation->flow)};
    unsigned bits = 1;
    while (bits < MOST_TALLY_BITS && UINT64_C(16) << bits < translation->size)
        bits++;
    Encoder encoder = {arena, &way, ARENA_NEW(arena, Tally, 1U << bits), bits, .is_sampling = true};
    encode_regions(&encoder, translation, translation->flow->regions.count / SAMPLED_REGIONS + 1);
    choose_shapes(&encoder);
    encoder.is_sampling = false;
    encode_regions(&encoder, translation, 1);
    VEC_PUSH(arena, way.groups,
             (WayGroup){(uint32_t)translation->size, (uint32_t)way.spans.size, .lowest = UINT32_MAX});
    set_search_bounds(&way);
    return way;
}
