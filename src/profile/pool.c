/* pool.c: each fragment of generated code becomes a small module of its own.
 *
 * Fragments overlap and follow one another at the same address, so an address alone does not name an instruction.
 * Within one fragment it does, and from there on generated code is solved like any other. */
#include "base/sorted.h"
#include "profile/file_reader.h"

const char generated_path[] = "[generated]";

bool pool_add_fragment(FileReader *in, const Fragment *fragment)
{
    Profile *profile = in->profile;
    Pool *pool = numbered_pool(in, fragment->pool);
    MapPack pack = map_pack_of(fragment->regions, 0, fragment->region_count);
    if (!pool || fragment->first_counter + pack.counter_count > pool->capacity)
        return false;
    const PoolFragment *last = pool->fragments.count ? &VEC_LAST(pool->fragments) : &(PoolFragment){0};
    if (fragment->first_event < last->first_event || fragment->first_counter < last->first_counter)
        return false;
    VEC_PUSH(&in->scratch, pool->fragments,
             (PoolFragment){fragment->first_event, fragment->base, fragment->size, fragment->first_counter,
                            (uint32_t)pack.counter_count, (uint32_t)profile->modules.count});
    ModuleMap map = {.path = generated_path,
                     .tool = pool->tool,
                     .regions = {(MapRegion *)fragment->regions, fragment->region_count, fragment->region_count},
                     .packs = {arena_copy(&profile->arena, &pack, sizeof pack), fragment->region_count != 0, 1}};
    VEC_PUSH(&profile->arena, profile->modules,
             (ProfileModule){
                 .map = map, .profile = in->path, .counter_count = pack.counter_count, .origin = fragment->origin});
    return true;
}

void pool_find_origins(const FileReader *in)
{
    VEC_EACH (pool, in->pools) {
        VEC_EACH (fragment, pool->fragments) {
            uint32_t *origin = &in->profile->modules.items[fragment->module].origin.module_plus_one;
            *origin = *origin - 1 < PROFILE_MAX_MODULES ? in->modules[*origin - 1] : 0;
        }
    }
}

static Tally *add_tally(Profile *profile, const PoolFragment *fragment, const CounterChunk *chunk)
{
    ProfileModule *module = &profile->modules.items[fragment->module];
    VEC_PUSH(&profile->arena, module->tallies,
             (Tally){.thread = chunk->thread, .counters = chunk->counters + fragment->first_counter});
    return &VEC_LAST(module->tallies);
}

void pool_add_tallies(Profile *profile, const Pool *pool, const CounterChunk *chunk)
{
    VEC_EACH (fragment, pool->fragments)
        if (!counters_are_zero(chunk->counters + fragment->first_counter, fragment->counter_count))
            add_tally(profile, fragment, chunk);
}

const PoolFragment *pool_fragment_at(const Pool *pool, uint32_t offset)
{
    size_t count = VEC_COUNT_BELOW(pool->fragments, (uint64_t)offset + 1);
    const PoolFragment *fragment = count ? &pool->fragments.items[count - 1] : NULL;
    return fragment && offset - fragment->first_event < fragment->size ? fragment : NULL;
}

Tally *fragment_tally(Profile *profile, const PoolFragment *fragment, const CounterChunk *chunk)
{
    VEC_EACH (tally, profile->modules.items[fragment->module].tallies)
        if (tally->thread == chunk->thread)
            return tally;
    return add_tally(profile, fragment, chunk);
}
