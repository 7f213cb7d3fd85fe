/* exception_index.c: write ARM's unwinding index for the original code, the runtime and the copy together.
 *
 * A region's copy shares the rules of its original. Only a table that ends with call sites is written afresh. */
#include "rewrite/frames.h"

typedef struct {
    Arena *arena;
    VEC(IndexEntry) entries;
} Index;

static void put_distance(Buffer *out, uint64_t address, uint64_t place)
{
    put_uint(out, (place - (address + out->size)) & INT32_MAX, 4);
}

/* An entry that says the same as the one before is left out. */
static void add_entry(Index *index, uint64_t address, IndexEntry entry)
{
    entry.address = address;
    if (!entry.word || !index->entries.count || VEC_LAST(index->entries).word != entry.word)
        VEC_PUSH(index->arena, index->entries, entry);
}

static void add_moved_entries(Index *index, const ExceptionIndex *source, uint64_t bias)
{
    VEC_EACH (entry, source->entries)
        add_entry(index, entry->address + bias, (IndexEntry){.word = entry->word, .table = entry->table + bias});
}

static uint64_t put_table(Buffer *out, uint64_t address, const FrameSources *sources, const RegionCode *region,
                          const IndexEntry *entry)
{
    put_padding(out, 4);
    uint64_t table = address + out->size;
    put_distance(out, address, entry->personality);
    put_bytes(out, entry->rules.data, entry->rules.size);
    Arena scratch = {0};
    Frame frame = frame_of_entry(entry);
    put_call_sites(&scratch, out, address, sources, region, &frame);
    arena_free(&scratch);
    return table;
}

size_t put_exception_index(Buffer *out, uint64_t address, const FrameSources *sources)
{
    static const IndexEntry barrier = {.word = INDEX_CANNOT_UNWIND};
    const Translation *translation = sources->translation;
    const Flow *flow = translation->flow;
    Index index = {.arena = out->arena};
    add_moved_entries(&index, &flow->unwind->index, 0);
    add_entry(&index, sources->runtime_address, barrier);
    add_moved_entries(&index, &sources->runtime->index, sources->runtime_address);
    for (size_t id = 0; id < flow->regions.count; id++) {
        const RegionCode *region = &translation->regions[id];
        const IndexEntry *original = index_entry_at(&flow->unwind->index, flow->regions.items[id].address);
        IndexEntry entry = original ? *original : barrier;
        if (!region->code.size)
            continue;
        if (entry.handlers)
            entry.table = put_table(out, address, sources, region, &entry);
        add_entry(&index, sources->copy + region->offset, entry);
    }
    add_entry(&index, sources->copy + translation->size, barrier);

    put_padding(out, 4);
    size_t start = out->size;
    VEC_EACH (entry, index.entries) {
        put_distance(out, address, entry->address);
        if (entry->word)
            put_uint(out, entry->word, 4);
        else
            put_distance(out, address, entry->table);
    }
    return start;
}
