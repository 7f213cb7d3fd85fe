/* module_map.c: gather what reports need to know about a module while the original file is at hand. */
#include "image/fingerprint.h"
#include "image/lines.h"
#include "translate/describe.h"

#include <stdlib.h>
#include <xxhash.h>

static const char *absolute_path(Arena *arena, const char *path)
{
    char *resolved = realpath(path, NULL);
    const char *kept = arena_printf(arena, "%s", resolved ? resolved : path);
    free(resolved);
    return kept;
}

static void add_lines(Arena *arena, const char *path, ModuleMap *map)
{
    LineTable lines = read_lines(arena, path);
    const char *debug_path = lines.rows.count ? NULL : find_debug_file(arena, path);
    if (debug_path)
        lines = read_lines(arena, debug_path);
    const char *const products[] = {path, debug_path};
    int64_t built = earliest_write(products, COUNT_OF(products));
    for (size_t i = 0; i < lines.files.count; i++) {
        const char *file = lines.files.items[i];
        Slice digest = lines.digests.items[i];
        VEC_PUSH(arena, map->files, file);
        VEC_PUSH(arena, map->fingerprints, digest.size ? digest : take_fingerprint(arena, file, built));
    }
    VEC_EACH (row, lines.rows)
        VEC_PUSH(arena, map->lines, (MapLine){row->address, row->file, row->line});
    VEC_EACH (row, lines.openings)
        map_offer_opening(arena, map, (MapLine){row->address, row->file, row->line});
}

static void add_filler(Arena *arena, ModuleMap *map, const Flow *flow, const Block *block, bool is_guess)
{
    uint64_t start = block_insns(flow, block)->address, end = insn_end(block_last(flow, block));
    MapFiller *last = map->fillers.count ? &VEC_LAST(map->fillers) : NULL;
    uint64_t last_end = last ? last->span.start + last->span.size : map->base;
    start = start < last_end ? last_end : start; /* blocks can overlap */
    if (start >= end)
        return;
    if (last && start == last_end && last->is_guess == is_guess)
        last->span.size += end - start;
    else
        VEC_PUSH(arena, map->fillers, (MapFiller){{start, end - start}, is_guess});
}

/* A compiler that does not optimise gives a statement such as `break` one short no-op, and that is real code. */
static bool is_padding(const Flow *flow, const Block *block)
{
    const Insn *insns = block_insns(flow, block);
    for (size_t i = 0; i < block->count; i++)
        if (!(insns[i].traits & INSN_PADDING))
            return false;
    return block->count > 1 || insns->length > 1 || !(insns->traits & INSN_NO_OP);
}

static void add_fillers(Arena *arena, const Flow *flow, ModuleMap *map)
{
    VEC_EACH (region, flow->regions) {
        bool is_stub = flow_is_in_plt(flow, region->address);
        bool is_guess = !is_stub && !(flow_marks(flow, region->address) & (MARK_TRUSTED | MARK_COVERED | MARK_CALLED));
        const Block *blocks = &flow->blocks.items[region->first_block];
        for (const Block *block = blocks; block < blocks + region->block_count; block++)
            if (is_stub || is_guess || is_padding(flow, block))
                add_filler(arena, map, flow, block, is_guess);
    }
}

Slice encode_module_map(Arena *arena, const Translation *translation, const MapFacts *facts)
{
    const Flow *flow = translation->flow;
    const Image *image = flow->image;
    Arena scratch = {0};
    ModuleMap map = {
        .path = absolute_path(&scratch, image->path),
        .tool = facts->tool,
        .content_hash = XXH3_64bits(image->file.data, image->file.size),
        .build_id = image_note(image, ELF_NOTE_GNU, NT_GNU_BUILD_ID),
        .base = image->base,
        .site_count = translation->sites.count,
        .sites = map_encode_sites(&scratch, translation->sites),
    };
    for (size_t id = 0; id < flow->regions.count; id++) {
        const Region *region = &flow->regions.items[id];
        const RegionCode *code = &translation->regions[id];
        VEC_PUSH(
            &scratch, map.regions,
            (MapRegion){region->address, flow_region_name(&scratch, flow, region), code->graph, code->counter_count});
    }
    for (size_t i = 0; i < facts->gap_count; i++)
        VEC_PUSH(&scratch, map.gaps, facts->gaps[i]);
    if (translation->counter_count || map.site_count) {
        add_lines(&scratch, map.path, &map);
        add_fillers(&scratch, flow, &map);
    }
    Slice encoded = map_encode(arena, &map);
    arena_free(&scratch);
    return encoded;
}
