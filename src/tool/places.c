/* places.c: from the ids and addresses of a process to sites and places.
 *
 * A site's id is the offset of its word in the window. Counters start on a page there, so a module's sites fall on
 * pages alike in every process: each module has one array of whole pages, and one table is pointed at those. */
#include "tool/places.h"

#include "abi/module.h"
#include "profile/frame.h"
#include "profile/places.h"
#include "tool/place_names.h"

enum { WORDS_PER_PAGE = PROFILE_PAGE / sizeof(uint64_t), WINDOW_PAGES = WINDOW_SIZE / PROFILE_PAGE };

_Static_assert(PROFILE_PAGE == 1 << INLAY_PAGE_BITS_ && WINDOW_SIZE == 1 << INLAY_ID_BITS_, "a batch knows these");

typedef struct {
    uint32_t number; /* the first, if several have one map */
    ProfileModule stored;
    ModuleCounts counts; /* only for finding functions; zero until one is asked for */
    ModuleSites sites;
    InlaySiteInfo *pages;
    size_t first_page, page_count; /* within its counter chunk */
} Module;

typedef struct {
    const Module *module;
    size_t first_page; /* of its sites, in the window */
} SitePages;

typedef struct {
    const Module *module;
    uint64_t base, size;
} LoadedModule;

struct ProcessLayout {
    uint32_t number;
    VEC(SitePages) sites;
    VEC(LoadedModule) loaded; /* the latest last */
};

/* The public functions take no handle, so this is the process's. */
static struct {
    Arena arena;
    Module *modules[PROFILE_MAX_MODULES];
    uint32_t layout_count;
    InlaySiteInfo nowhere[WORDS_PER_PAGE];
    InlaySiteInfo *table[WINDOW_PAGES];
    const ProcessLayout *in_table;
    Keys named_places;
    VEC(const char *) names;
} places;

static Module *module_numbered(uint32_t number)
{
    return number < PROFILE_MAX_MODULES ? places.modules[number] : NULL;
}

static void make_nowhere(InlaySiteInfo *sites, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sites[i].place.module = INLAY_NOWHERE;
}

static Module *new_module(uint32_t number, size_t first_word, size_t site_count)
{
    size_t first = sizeof(ChunkHeader) / sizeof(uint64_t) + first_word, within_page = first % WORDS_PER_PAGE;
    Module *module = places.modules[number] = ARENA_NEW(&places.arena, Module, 1);
    module->number = number;
    module->first_page = first / WORDS_PER_PAGE;
    module->page_count = site_count ? align_up(within_page + site_count, WORDS_PER_PAGE) / WORDS_PER_PAGE : 0;
    module->pages = ARENA_NEW(&places.arena, InlaySiteInfo, module->page_count * WORDS_PER_PAGE);
    make_nowhere(module->pages, module->page_count * WORDS_PER_PAGE);
    module->sites = (ModuleSites){site_count ? module->pages + within_page : NULL, site_count, first_word};
    return module;
}

size_t places_add_sites(uint32_t pool, uint32_t first, Slice sites, FragmentOrigin origin)
{
    const Module *owner = module_numbered(origin.module_plus_one - 1);
    ModuleSites all = places_sites_of(pool);
    size_t next = first;
    MapSite site = {0};
    for (Reader in = reader_of(sites); next < all.count && map_next_site(&in, &site); next++)
        all.items[next] = (InlaySiteInfo){
            .place = owner ? (InlayPlace){owner->number, site.address - origin.bias} : (InlayPlace){pool, site.address},
            .facts = site.facts.size ? arena_copy(&places.arena, site.facts.data, site.facts.size) : NULL,
            .facts_size = site.facts.size,
        };
    return next - first;
}

bool places_add_module(uint32_t number, Slice map)
{
    for (uint32_t earlier = 0; earlier < number; earlier++) {
        Module *same = places.modules[earlier];
        if (same && same->stored.encoded.size == map.size && !memcmp(same->stored.encoded.data, map.data, map.size)) {
            places.modules[number] = same;
            return true;
        }
    }
    ProfileModule stored = {.encoded = map};
    if (!map_decode(&places.arena, map, DETAIL_PACKS, &stored.map) ||
        stored.map.site_count > WINDOW_SIZE / sizeof(uint64_t))
        return false;
    VEC_EACH (pack, stored.map.packs)
        stored.counter_count += pack->counter_count;
    new_module(number, stored.counter_count, stored.map.site_count)->stored = stored;
    Arena scratch = {0};
    Reader sites = frame_open(&scratch, stored.map.sites);
    bool sound = places_add_sites(number, 0, (Slice){sites.at, reader_left(&sites)}, (FragmentOrigin){0}) ==
                 stored.map.site_count;
    arena_free(&scratch);
    return sound;
}

void places_add_pool(uint32_t number, uint32_t first_word, uint32_t site_count)
{
    new_module(number, first_word, site_count)->stored.map.path = generated_path;
}

ModuleSites places_sites_of(uint32_t module)
{
    return module_numbered(module) ? module_numbered(module)->sites : (ModuleSites){0};
}

ProcessLayout *layout_new(const ProcessLayout *parent)
{
    ProcessLayout *layout = ARENA_NEW(&places.arena, ProcessLayout, 1);
    layout->number = places.layout_count++;
    if (parent)
        VEC_EACH (loaded, parent->loaded)
            VEC_PUSH(&places.arena, layout->loaded, *loaded);
    return layout;
}

uint32_t layout_number(const ProcessLayout *layout)
{
    return layout->number;
}

static void set_pages(const SitePages *sites, bool is_present)
{
    for (size_t i = 0; i < sites->module->page_count; i++)
        places.table[sites->first_page + i] = is_present ? sites->module->pages + i * WORDS_PER_PAGE : places.nowhere;
}

void layout_add_counters(ProcessLayout *layout, uint32_t module, uint64_t offset)
{
    SitePages added = {module_numbered(module), offset / PROFILE_PAGE};
    if (!added.module || (added.first_page += added.module->first_page) + added.module->page_count > WINDOW_PAGES)
        return;
    VEC_EACH (known, layout->sites)
        if (known->module == added.module && known->first_page == added.first_page)
            return;
    VEC_PUSH(&places.arena, layout->sites, added);
    if (layout == places.in_table)
        set_pages(&added, true);
}

InlaySiteInfo *const *layout_pages(const ProcessLayout *layout)
{
    if (layout == places.in_table)
        return places.table;
    if (places.in_table) {
        VEC_EACH (sites, places.in_table->sites)
            set_pages(sites, false);
    } else {
        make_nowhere(places.nowhere, WORDS_PER_PAGE);
        for (size_t i = 0; i < WINDOW_PAGES; i++)
            places.table[i] = places.nowhere;
    }
    VEC_EACH (sites, layout->sites)
        set_pages(sites, true);
    places.in_table = layout;
    return places.table;
}

/* It leaves the table alone, which a batch of another process may be using. */
InlaySiteInfo *layout_find_site(const ProcessLayout *layout, uint64_t id)
{
    uint64_t page = id / PROFILE_PAGE, word = id % PROFILE_PAGE / sizeof(uint64_t);
    if (layout == places.in_table && page < WINDOW_PAGES)
        return &places.table[page][word];
    VEC_EACH (sites, layout->sites)
        if (page - sites->first_page < sites->module->page_count)
            return &sites->module->pages[(page - sites->first_page) * WORDS_PER_PAGE + word];
    return places.nowhere;
}

void layout_add_module(ProcessLayout *layout, uint32_t module, uint64_t base, uint64_t size)
{
    LoadedModule added = {module_numbered(module), base, size};
    size_t kept = 0;
    VEC_EACH (loaded, layout->loaded)
        if (loaded->module != added.module || loaded->base != base)
            layout->loaded.items[kept++] = *loaded;
    layout->loaded.count = kept;
    if (added.module)
        VEC_PUSH(&places.arena, layout->loaded, added);
}

InlayPlace layout_place_of(const ProcessLayout *layout, uint64_t address)
{
    for (size_t i = layout->loaded.count; i--;) {
        const LoadedModule *loaded = &layout->loaded.items[i];
        if (address - loaded->base < loaded->size)
            return (InlayPlace){loaded->module->number, address - loaded->base + loaded->module->stored.map.base};
    }
    return (InlayPlace){INLAY_NOWHERE, address};
}

uint64_t layout_address_of(const ProcessLayout *layout, InlayPlace place)
{
    for (size_t i = layout->loaded.count; i--;) {
        const LoadedModule *loaded = &layout->loaded.items[i];
        if (loaded->module->number == place.module)
            return place.address - loaded->module->stored.map.base + loaded->base;
    }
    return place.address;
}

const char *inlay_place_module(InlayPlace place)
{
    const Module *module = module_numbered(place.module);
    return module ? module->stored.map.path : "";
}

static const MapRegion *find_function(Module *module, uint64_t address)
{
    ModuleMap *map = &module->stored.map, named;
    if (!module->counts.module && !is_generated(map) &&
        map_decode(&places.arena, module->stored.encoded, DETAIL_REGIONS, &named)) {
        *map = named;
        module->counts = (ModuleCounts){&module->stored, ARENA_NEW(&places.arena, PackCounts, map->packs.count),
                                        .is_counted = module->stored.counter_count != 0};
    }
    return module->counts.module ? counts_function_at(&places.arena, &module->counts, address) : NULL;
}

static const char *name_function(InlayPlace place)
{
    Module *module = module_numbered(place.module);
    const MapRegion *region = module ? find_function(module, place.address) : NULL;
    return region ? function_name(&places.arena, &module->stored.map, region)
                  : bare_address_name(&places.arena, inlay_place_module(place), place.address);
}

const char *inlay_place_function(InlayPlace place)
{
    uint32_t id = key_number(&places.arena, &places.named_places, KEY_OF(place.module, place.address));
    if (id == places.names.count)
        VEC_PUSH(&places.arena, places.names, name_function(place));
    return places.names.items[id];
}
