#include "translate/describe.h"

#include "abi/profile.h"

#include <xxhash.h>

uint64_t counter_chunk_size(const Translation *translation)
{
    return align_up(sizeof(ChunkHeader) + (translation->counter_count + translation->sites.count) * sizeof(uint64_t),
                    translation->flow->target->page_size);
}

/* A program's counters start the window. Libraries, translated apart, spread out by their hashes and seldom meet. */
uint64_t preferred_counter_offset(const Translation *translation, const ModuleDescriptor *descriptor)
{
    const Target *target = translation->flow->target;
    uint64_t size = counter_chunk_size(translation), room = target->window.size - target->window.libraries;
    if (descriptor->flags & MODULE_IS_PROGRAM)
        return WINDOW_COUNTERS;
    return target->window.libraries +
           (size < room ? descriptor->identity % ((room - size) / target->page_size) * target->page_size : 0);
}

static int64_t next_place(TableSpace *space, size_t alignment)
{
    put_padding(space->out, alignment);
    return (int64_t)(space->address + space->out->size - space->origin);
}

static int64_t put_table(TableSpace *space, const void *data, size_t size)
{
    uint64_t padding = -space->vacant_address % sizeof(uint64_t), address = space->vacant_address + padding;
    if (size && padding + size <= space->vacant_size) {
        memcpy(space->vacant + padding, data, size);
        space->vacant += padding + size;
        space->vacant_address += padding + size;
        space->vacant_size -= padding + size;
        return (int64_t)(address - space->origin);
    }
    int64_t place = next_place(space, sizeof(uint64_t));
    put_bytes(space->out, data, size);
    return place;
}

static void put_pointers(const Translation *translation, TableSpace *space, Placement *placement,
                         ModuleDescriptor *descriptor)
{
    int64_t place = next_place(space, COPY_ALIGNMENT);
    if (translation->layout.is_relocatable) {
        descriptor->pointer_sources = place;
        descriptor->pointer_count = translation->pointer_count;
        translation_put_pointers(translation, placement, space->origin, sizeof(int32_t), space->out);
    } else {
        placement->pointers = space->origin + (uint64_t)place;
        translation_put_pointers(translation, placement, 0, translation->flow->target->word_size, space->out);
    }
}

static uint64_t put_fields(const Translation *translation, bool of_counters, TableSpace *space, int64_t *place)
{
    *place = next_place(space, 1);
    size_t start = space->out->size;
    translation_put_fields(translation, of_counters, space->out);
    return space->out->size - start;
}

static void put_sealed_calls(const Translation *translation, TableSpace *space, ModuleDescriptor *descriptor)
{
    Arena scratch = {0};
    VEC(SealedCall) calls = {0};
    for (size_t id = 0; id < translation->flow->regions.count; id++) {
        int64_t start = descriptor->copy + translation->regions[id].offset;
        VEC_EACH (call, translation->regions[id].sealed_calls)
            VEC_PUSH(&scratch, calls,
                     (SealedCall){(int32_t)(call->slot->address - space->origin),
                                  (int32_t)(call->slot->value - space->origin), (int32_t)(start + call->site),
                                  (int32_t)(start + call->otherwise)});
    }
    descriptor->sealed_calls = calls.count ? put_table(space, calls.items, calls.count * sizeof *calls.items) : 0;
    descriptor->sealed_call_count = calls.count;
    arena_free(&scratch);
}

/* Hosted code looks up every return, in every process, so it cannot wait for a search of the way back. */
static void put_entries(const Translation *translation, TableSpace *space, ModuleDescriptor *descriptor)
{
    const Flow *flow = translation->flow;
    Arena scratch = {0};
    size_t count = translation->layout.code_size / ENTRY_STRIDE + 1;
    EntryIndex *index = ARENA_NEW(&scratch, EntryIndex, count);
    VEC(uint32_t) entries = {0};
    for (uint32_t id = 0; id < flow->blocks.count; id++) {
        if (!translation->blocks[id].is_entry)
            continue;
        uint64_t offset = block_address(flow, id) - flow->start;
        EntryIndex *item = &index[offset / ENTRY_STRIDE];
        item->first = item->bits ? item->first : (uint32_t)entries.count;
        item->bits |= 1U << offset % ENTRY_STRIDE;
        VEC_PUSH(&scratch, entries, translation_entry(translation, id));
    }
    descriptor->entry_index = put_table(space, index, count * sizeof *index);
    descriptor->entries = put_table(space, entries.items, entries.count * sizeof *entries.items);
    arena_free(&scratch);
}

/* The two large tables, which are made side by side. */
typedef struct {
    const Translation *translation;
    const MapFacts *facts;
    WayBack way;
    Slice map;
} Tables;

static void make_table(void *context, size_t index, Arena *kept, Arena *scratch)
{
    Tables *tables = context;
    if (index == 0) {
        tables->way = encode_way_back(kept, tables->translation);
    } else {
        Slice map = encode_module_map(scratch, tables->translation, tables->facts);
        tables->map = (Slice){arena_copy(kept, map.data, map.size), map.size};
    }
}

void describe_translation(const Translation *translation, const MapFacts *facts, bool counters_can_move,
                          TableSpace *space, Placement *placement, ModuleDescriptor *descriptor)
{
    const Layout *layout = &translation->layout;
    descriptor->base = (int64_t)(layout->base - space->origin);
    descriptor->code = (int64_t)(layout->code - space->origin);
    descriptor->code_size = layout->code_size;
    descriptor->copy = (int64_t)(placement->copy - space->origin);
    descriptor->copy_size = translation->size;
    descriptor->site_count = translation->sites.count;
    descriptor->counter_count = translation->counter_count + descriptor->site_count;

    Workers workers = {0};
    Tables tables = {translation, .facts = facts};
    workers_run(&workers, facts ? 2 : 1, make_table, &tables);
    const WayBack *way = &tables.way;
    put_pointers(translation, space, placement, descriptor);
    descriptor->starts = put_table(space, way->starts.data, way->starts.size);
    descriptor->way_groups = put_table(space, way->groups.items, way->groups.count * sizeof(WayGroup));
    descriptor->way_group_count = way->groups.count - 1;
    descriptor->way_shapes = put_table(space, way->shapes.items, way->shapes.count * sizeof(WayShape));
    descriptor->way_spans = put_table(space, way->spans.data, way->spans.size);
    descriptor->map = put_table(space, tables.map.data, tables.map.size);
    descriptor->map_size = tables.map.size;
    descriptor->identity = XXH3_64bits(tables.map.data, tables.map.size);
    workers_free(&workers);

    put_sealed_calls(translation, space, descriptor);
    if (layout->is_hosted && !layout->is_far)
        put_entries(translation, space, descriptor);
    if (counters_can_move)
        descriptor->counter_fields_size = put_fields(translation, true, space, &descriptor->counter_fields);
    if (layout->is_relocatable)
        descriptor->original_fields_size = put_fields(translation, false, space, &descriptor->original_fields);
}
