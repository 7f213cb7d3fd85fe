/* earlier.c: the counts of an earlier profile, for a tool that keeps to what was hot.
 *
 * They are kept by instruction, since `run` and `rewrite` need not cut the same code into the same blocks. A file is
 * known by its content, so a rebuilt one has no counts and a moved one keeps them. */
#include "base/sorted.h"
#include "profile/counts.h"
#include "tool/code_knowledge.h"

#include <xxhash.h>

typedef struct {
    uint64_t address, count;
} Executed;

typedef struct {
    uint64_t content_hash;
    VEC(Executed) instructions; /* by address */
} EarlierFile;

struct InlayProfile {
    VEC(EarlierFile) files;
    VEC(uint64_t) counts; /* of every instruction that ran, rising */
    uint64_t total;
};

static Arena kept; /* a tool has no way to close a profile */

static EarlierFile *find_file(const InlayProfile *earlier, uint64_t content_hash)
{
    VEC_EACH (file, earlier->files)
        if (file->content_hash == content_hash)
            return file;
    return NULL;
}

static void add_region(EarlierFile *file, const RegionCounts *region)
{
    VEC_EACH (block, region->graph.blocks) {
        uint64_t address = block->address;
        for (uint32_t i = block->first; i < block->first + block->instructions; i++) {
            if (region->flow.instructions[i])
                VEC_PUSH(&kept, file->instructions, (Executed){address, region->flow.instructions[i]});
            address += region->graph.lengths.items[i];
        }
    }
}

static void add_module(InlayProfile *earlier, const ModuleCounts *module)
{
    const ModuleMap *map = &module->module->map;
    if (!find_file(earlier, map->content_hash))
        VEC_PUSH(&kept, earlier->files, (EarlierFile){.content_hash = map->content_hash});
    EarlierFile *file = find_file(earlier, map->content_hash);
    for (size_t pack = 0; pack < map->packs.count; pack++)
        for (size_t i = 0; module->packs[pack].counts && i < map->packs.items[pack].region_count; i++)
            if (module->packs[pack].counts[i])
                add_region(file, module->packs[pack].counts[i]);
}

/* One file is several modules if it ran under several names. */
static void sum_by_address(EarlierFile *file)
{
    VEC_SORT(file->instructions);
    Executed *sums = file->instructions.items;
    size_t count = 0;
    VEC_EACH (executed, file->instructions) {
        if (count && sums[count - 1].address == executed->address)
            sums[count - 1].count += executed->count;
        else
            sums[count++] = *executed;
    }
    file->instructions.count = count;
}

static const InlayProfile *keep_counts(const Counts *counts)
{
    InlayProfile *earlier = ARENA_NEW(&kept, InlayProfile, 1);
    VEC_EACH (module, counts->modules)
        if (!is_generated(&module->module->map))
            add_module(earlier, module);
    VEC_EACH (file, earlier->files) {
        sum_by_address(file);
        VEC_EACH (executed, file->instructions) {
            VEC_PUSH(&kept, earlier->counts, executed->count);
            earlier->total += executed->count;
        }
        inlay_depend_on(&file->content_hash, sizeof file->content_hash);
        inlay_depend_on(file->instructions.items, file->instructions.count * sizeof(Executed));
    }
    VEC_SORT(earlier->counts);
    return earlier;
}

static bool has_counts(const Counts *counts, const char *path, Error *err)
{
    VEC_EACH (module, counts->modules)
        if (module->executed)
            return true;
    return fail(err, "%s: the profile has no instruction counts; make one with 'inlay run -t count'", path);
}

const InlayProfile *inlay_open_profile(const char *path)
{
    Profile profile = {.detail = DETAIL_REGIONS};
    Counts counts = {0};
    Error err;
    const InlayProfile *earlier = NULL;
    if (profile_add_file(&profile, path, &err) && counts_solve(&profile.arena, &profile, &counts, &err) &&
        has_counts(&counts, path, &err))
        earlier = keep_counts(&counts);
    else
        inlay_fail("%s", err.message);
    counts_free(&counts);
    profile_free(&profile);
    return earlier;
}

uint64_t inlay_earlier_count(const InlayProfile *profile, InlayBlock block)
{
    const Flow *flow = block.module->flow;
    Knowledge *knowledge = knowledge_of(block.module);
    if (!knowledge->content_hash)
        knowledge->content_hash = XXH3_64bits(flow->image->file.data, flow->image->file.size);
    const EarlierFile *file = find_file(profile, knowledge->content_hash);
    if (!file)
        return 0;
    uint64_t address = block_address(flow, block.id);
    size_t index = VEC_COUNT_BELOW(file->instructions, address);
    bool has_run = index < file->instructions.count && file->instructions.items[index].address == address;
    return has_run ? file->instructions.items[index].count : 0;
}

uint64_t inlay_hot_count(const InlayProfile *profile, double share)
{
    /* Measured from the cold end, so that a share of 1 leaves out nothing, however the total rounds. */
    double spare = (1 - share) * (double)profile->total;
    uint64_t colder = 0;
    VEC_EACH (count, profile->counts) {
        colder += *count;
        if ((double)colder > spare)
            return *count;
    }
    return UINT64_MAX;
}
