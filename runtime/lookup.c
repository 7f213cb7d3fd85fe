/* lookup.c: find an original address in the copy when the look-up table does not have it yet. */
#include "runtime/lookup.h"

void prepare_lookup(const ModuleDescriptor *module)
{
    prepare_table(module);
    const int32_t *sources = MODULE_PART(const int32_t, module, pointer_sources);
    uintptr_t *pointers = MODULE_PART(uintptr_t, module, pointers);
    for (size_t i = 0; i < module->pointer_count; i++)
        pointers[i] = module_address(module, sources[i]);
}

void record_cut(const ModuleDescriptor *module, const Spot *spot, int departures)
{
    if ((spot->state & WAY_SIDE) && module->counter_count > module->site_count)
        record_event(module, cut_kind(spot->state), spot->original, departures);
}

/* A jump past probes is reported, but stays in the copy: the original may have a door's bytes there. */
uintptr_t enter_spot(const ModuleDescriptor *module, const Spot *spot)
{
    if (spot->state == WAY_ENTRY) {
        fill_table(module, spot->original, spot->copy);
        return spot->copy;
    }
    record_cut(module, spot, -1);
    if (!spot->copy || ((module->flags & MODULE_NEEDS_WHOLE_BLOCKS) && !diverts_threads()))
        record_event(module, EVENT_MISS, spot->original, 1);
    return spot->copy ? spot->copy : spot->original;
}

uintptr_t enter_copy(const ModuleDescriptor *module, uintptr_t address)
{
    uintptr_t known = read_table(module, address);
    if (known)
        return known;
    Spot spot = spot_for_original(module, address, WAY_ENTRY);
    return enter_spot(module, &spot);
}

uintptr_t look_up(uintptr_t address)
{
    return is_in_code(&inlay_descriptor, address) ? enter_copy(&inlay_descriptor, address) : address;
}
