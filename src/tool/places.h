/* places.h: the modules and sites of a run, and where each process has them, as the results part needs to know. */
#ifndef INLAY_TOOL_PLACES_H
#define INLAY_TOOL_PLACES_H

#include "profile/records.h"

#include <inlay/results.h>

typedef struct ProcessLayout ProcessLayout;

/* Modules and pools have their numbers in the profile. `map` must stay. False if it is damaged. */
bool places_add_module(uint32_t number, Slice map);
void places_add_pool(uint32_t number, uint32_t first_word, uint32_t site_count);
/* The sites are from map_encode_sites, and `first` counts among the pool's. Gives how many there were. */
size_t places_add_sites(uint32_t pool, uint32_t first, Slice sites, FragmentOrigin origin);

/* A child of fork has its modules where its `parent` has them. Otherwise that is NULL. */
ProcessLayout *layout_new(const ProcessLayout *parent);
uint32_t layout_number(const ProcessLayout *layout);
/* `offset` is that of the module's counter chunk in the windows. */
void layout_add_counters(ProcessLayout *layout, uint32_t module, uint64_t offset);
/* Of the modules that have had an address, and of the addresses that a module has had, the latest counts. */
void layout_add_module(ProcessLayout *layout, uint32_t module, uint64_t base, uint64_t size);

/* InlayBatch's table from ids to sites. It holds until this is called for another layout. */
InlaySiteInfo *const *layout_pages(const ProcessLayout *layout);
InlaySiteInfo *layout_find_site(const ProcessLayout *layout, uint64_t id);
InlayPlace layout_place_of(const ProcessLayout *layout, uint64_t address);
uint64_t layout_address_of(const ProcessLayout *layout, InlayPlace place);

typedef struct {
    InlaySiteInfo *items;
    size_t count;
    size_t first_word; /* among the module's counters */
} ModuleSites;

ModuleSites places_sites_of(uint32_t module);

#endif
