/* map_sites.c: the sites of a module's map. Each is its address less the one before, and its sized facts. */
#include "profile/frame.h"
#include "profile/map.h"
#include "profile/map_streams.h"

Slice map_encode_sites(Arena *arena, SiteList sites)
{
    Buffer out = {.arena = arena};
    uint64_t address = 0;
    VEC_EACH (site, sites) {
        put_sleb(&out, (int64_t)(site->address - address));
        put_sized(&out, site->facts);
        address = site->address;
    }
    return buffer_slice(&out);
}

bool map_decode_sites(Arena *arena, const ModuleMap *map, SiteList *sites)
{
    Arena scratch = {0};
    Reader in = frame_open(&scratch, map->sites);
    *sites = (SiteList){0};
    for (MapSite site = {0}; !in.failed && reader_left(&in);) {
        site.address += (uint64_t)get_sleb(&in);
        Slice facts = get_sized(&in);
        site.facts = (Slice){facts.size ? arena_copy(arena, facts.data, facts.size) : NULL, facts.size};
        VEC_PUSH(arena, *sites, site);
    }
    bool sound = read_exactly(&in) && sites->count == map->site_count;
    arena_free(&scratch);
    return sound;
}
