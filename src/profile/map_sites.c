/* map_sites.c: the sites of a module's map. Each is its address less the one before, and its sized facts. */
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

bool map_next_site(Reader *in, MapSite *site)
{
    site->address += (uint64_t)get_sleb(in);
    site->facts = get_sized(in);
    return !in->failed;
}
