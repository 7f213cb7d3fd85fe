/* way_back.c: encode the spans of a translation for the runtime (abi/way_back.h). */
#include "translate/translate.h"

typedef struct {
    const WaySpan *span;
    uint32_t start, size; /* in the copy */
} Piece;

typedef struct {
    Arena *arena;
    WayBack *out;
    Piece pieces[WAY_GROUP_SPANS];
    size_t count;
} Encoder;

static uint32_t original_size(const Piece *piece)
{
    return piece->span->state & WAY_LINEAR ? piece->size : 0;
}

static void flush_group(Encoder *encoder)
{
    Buffer *out = &encoder->out->spans;
    WayGroup group = {encoder->pieces[0].start, (uint32_t)out->size, .lowest = UINT32_MAX};
    for (const Piece *piece = encoder->pieces; piece < encoder->pieces + encoder->count; piece++) {
        uint32_t original = piece->span->original, end = original + original_size(piece);
        if (!way_can_enter(piece->span->state))
            continue;
        group.lowest = original < group.lowest ? original : group.lowest;
        group.highest = end > group.highest ? end : group.highest;
    }
    uint32_t expected = group.lowest;
    for (const Piece *piece = encoder->pieces; piece < encoder->pieces + encoder->count; piece++) {
        int32_t step = (int32_t)(piece->span->original - expected);
        bool is_short = step >= 0 && step < WAY_LONG_STEP;
        put_uleb(out, (uint64_t)piece->span->state << WAY_STEP_BITS | (uint64_t)(is_short ? step : WAY_LONG_STEP));
        if (!is_short)
            put_sleb(out, step);
        put_uleb(out, piece->size);
        expected = piece->span->original + original_size(piece);
    }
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
    return (Slice){bits, size / 8 + 1};
}

WayBack encode_way_back(Arena *arena, const Translation *translation)
{
    size_t region_count = translation->flow->regions.count;
    WayBack way = {.spans.arena = arena, .starts = instruction_starts(arena, translation->flow)};
    Encoder encoder = {arena, .out = &way};
    for (size_t id = 0; id < region_count; id++) {
        const RegionCode *region = &translation->regions[id];
        uint32_t region_end = id + 1 < region_count ? region[1].offset : (uint32_t)translation->size;
        VEC_EACH (span, region->spans) {
            uint32_t start = region->offset + span->offset;
            uint32_t end = span == &VEC_LAST(region->spans) ? region_end : region->offset + span[1].offset;
            if (end == start && !way_can_enter(span->state))
                continue;
            encoder.pieces[encoder.count++] = (Piece){span, start, end - start};
            if (encoder.count == WAY_GROUP_SPANS)
                flush_group(&encoder);
        }
    }
    if (encoder.count)
        flush_group(&encoder);
    VEC_PUSH(arena, way.groups,
             (WayGroup){(uint32_t)translation->size, (uint32_t)way.spans.size, .lowest = UINT32_MAX});
    set_search_bounds(&way);
    return way;
}
