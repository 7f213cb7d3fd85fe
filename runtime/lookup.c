/* lookup.c: find an original address in the copy when the look-up table does not have it yet. */
#include "runtime/lookup.h"

static uint32_t *table_of(const ModuleDescriptor *module)
{
    return MODULE_PART(uint32_t, module, table);
}

void prepare_lookup(const ModuleDescriptor *module)
{
    ModuleData *data = module_data(module);
    data->code = module_address(module, module->code);
    data->outside_index = table_outside_index(module->code_size);
    data->table_quarter = (uintptr_t)table_of(module) / sizeof(uint32_t);
    data->table_origin = (uintptr_t)inlay_fill;
    table_of(module)[data->outside_index] = (uint32_t)((uintptr_t)inlay_leave - (uintptr_t)inlay_fill);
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

uintptr_t enter_copy(const ModuleDescriptor *module, uintptr_t address, uint32_t wanted)
{
    const ModuleData *data = module_data(module);
    uint32_t *entry = &table_of(module)[table_index(address - data->code, module->flags & MODULE_PACKS_TABLE)];
    if (wanted == WAY_ENTRY && *entry)
        return data->table_origin + *entry;
    Spot spot = spot_for_original(module, address, wanted);
    if (spot.state == WAY_ENTRY)
        *entry = (uint32_t)(spot.copy - data->table_origin);
    else if (spot.copy)
        record_cut(module, &spot, -1);
    else
        record_event(module, EVENT_MISS, address, 1);
    return spot.copy ? spot.copy : address;
}

uintptr_t look_up(uintptr_t address)
{
    return is_in_code(&inlay_descriptor, address) ? enter_copy(&inlay_descriptor, address, WAY_ENTRY) : address;
}
