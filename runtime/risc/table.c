/* table.c: the look-up table that holds distances (abi/module.h). */
#include "runtime/lookup.h"

static uint32_t *entry_for(const ModuleDescriptor *module, uintptr_t address)
{
    uintptr_t start = module_address(module, module->code) & ~(uintptr_t)(DISTANCE_TABLE_ALIGNMENT - 1);
    return &MODULE_PART(uint32_t, module, table)[(address - start) / sizeof(uint32_t)];
}

void prepare_table(const ModuleDescriptor *module)
{
    (void)module;
}

uintptr_t read_table(const ModuleDescriptor *module, uintptr_t address)
{
    uint32_t entry = *entry_for(module, address);
    return entry ? address + entry / 2 : 0;
}

void fill_table(const ModuleDescriptor *module, uintptr_t address, uintptr_t target)
{
    *entry_for(module, address) = (uint32_t)(2 * (target - address) + 1);
}
