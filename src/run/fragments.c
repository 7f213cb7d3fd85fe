/* fragments.c: translate generated code on demand, and give it counters in a pool.
 *
 * Code that comes back with the same shape at the same address, in any process, gets the counters that it had. */
#include "run/server.h"

#include <xxhash.h>

enum { FIRST_CAPACITY = 1024 };

static KnownFragment *slot_for(const Fragments *fragments, uint64_t key)
{
    size_t at = key % fragments->capacity;
    while (fragments->known[at].key && fragments->known[at].key != key)
        at = (at + 1) % fragments->capacity;
    return &fragments->known[at];
}

static void make_room(Arena *arena, Fragments *fragments)
{
    if (2 * fragments->count < fragments->capacity)
        return;
    Fragments old = *fragments;
    fragments->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    fragments->known = ARENA_NEW(arena, KnownFragment, fragments->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.known[i].key)
            *slot_for(fragments, old.known[i].key) = old.known[i];
}

static uint32_t pool_capacity(const Server *server)
{
    return server->options->tool->probes ? 2 * POOL_COUNTERS : POOL_COUNTERS;
}

static void start_pool(Server *server)
{
    Fragments *fragments = &server->fragments;
    fragments->pool = writer_add_pool(server->writer, server->options->tool->identity, pool_capacity(server));
    fragments->next_counter = fragments->next_event = fragments->next_site = 0;
    fragments->has_pool = true;
    note_counter_count(server, fragments->pool, pool_capacity(server));
    if (fragments->pool != NO_NUMBER)
        tell_consumer(server, NOTICE_POOL, (Notice){.module = fragments->pool}, (Slice){0});
}

static KnownFragment add_to_profile(Server *server, const FragmentCode *code, const MapRegion *region,
                                    FragmentOrigin origin, Slice sites, uint64_t key)
{
    Fragments *fragments = &server->fragments;
    const Image *image = &code->image;
    uint32_t site_count = (uint32_t)code->translation.sites.count;
    uint32_t size = (uint32_t)(image->end - image->base);
    if (!fragments->has_pool || fragments->next_counter + region->counter_count > POOL_COUNTERS ||
        fragments->next_site + site_count > POOL_COUNTERS || fragments->next_event > UINT32_MAX - size)
        start_pool(server);
    KnownFragment known = {key, fragments->pool, fragments->next_counter, fragments->next_event, fragments->next_site};
    if ((region->counter_count || site_count) && known.pool != NO_NUMBER)
        writer_add_fragment(server->writer, &(Fragment){known.pool, known.first_counter, known.first_event, size,
                                                        image->base, region, 1, origin});
    if (site_count)
        tell_consumer(server, NOTICE_SITES,
                      (Notice){.origin = origin, .module = known.pool, .offset = known.first_site}, sites);
    fragments->next_site += site_count;
    fragments->next_counter += region->counter_count;
    fragments->next_event += size;
    fragments->count++;
    return known;
}

static const KnownFragment *place_in_profile(Server *server, Arena *scratch, const FragmentCode *code,
                                             FragmentOrigin origin)
{
    const RegionCode *translated = code->translation.regions;
    MapRegion region = {code->flow.regions.items->address, "", translated->graph, translated->counter_count};
    Slice sites = map_encode_sites(scratch, code->translation.sites);
    uint64_t seed = region.address ^ code->image.base << 16 ^ (uint64_t)origin.module_plus_one << 48;
    uint64_t key = XXH3_64bits_withSeed(region.graph.data, region.graph.size, seed);
    key = XXH3_64bits_withSeed(sites.data, sites.size, key) | 1;
    make_room(&server->arena, &server->fragments);
    KnownFragment *known = slot_for(&server->fragments, key);
    if (!known->key)
        *known = add_to_profile(server, code, &region, origin, sites, key);
    return known;
}

bool answer_fragment(Server *server, Mailbox *box)
{
    if (box->size > FRAGMENT_BEFORE + FRAGMENT_AFTER || !box->address)
        return false;
    Arena scratch = {0};
    FragmentCode code;
    Slice bytes = {arena_copy(&scratch, box->data, box->size), box->size}, bundle = {0};
    FlowOptions options = {.is_hosted = true, .fragment_entry = box->address, .may_change = box->flags & AREA_WRITABLE};
    if (translate_fragment(&scratch, server->target, server->options, bytes, box->start, options, &code,
                           &server->session.shared->matched_patterns) &&
        code.translation.sites.count <= POOL_COUNTERS) {
        check_tool(server);
        FragmentOrigin origin = box->flags & AREA_FILE ? find_origin(server, box, &code) : (FragmentOrigin){0};
        const KnownFragment *known = place_in_profile(server, &scratch, &code, origin);
        bundle = make_fragment_bundle(&scratch, &code, known->first_counter, POOL_COUNTERS + known->first_site);
        box->module = known->pool;
        box->counter_count = pool_capacity(server);
        box->first_event = known->first_event;
        box->start = code.start;
        box->end = code.end;
        box->size = bundle.size;
        box->offset = bundle.size - (code.end - code.start);
    }
    bool fits = bundle.size && bundle.size <= sizeof box->data;
    if (fits)
        memcpy(box->data, bundle.data, bundle.size);
    translation_free(&code.translation);
    arena_free(&scratch);
    return fits;
}
