/* table.c: the look-up table with an entry for each byte of code, and one for all other addresses (abi/module.h). */
#include "runtime/lookup.h"

/* Where the table leads for an empty entry, and for an address outside the module. */
extern const char inlay_fill[] __attribute__((visibility("hidden"))),
    inlay_leave[] __attribute__((visibility("hidden")));

static uint32_t *entry_for(const ModuleDescriptor *module, uintptr_t address)
{
    return &MODULE_PART(uint32_t, module,
                        table)[table_index(address - module_data(module)->code, module->flags & MODULE_PACKS_TABLE)];
}

void prepare_table(const ModuleDescriptor *module)
{
    ModuleData *data = module_data(module);
    uint32_t *table = MODULE_PART(uint32_t, module, table);
    data->code = module_address(module, module->code);
    data->outside_index = table_outside_index(module->code_size);
    data->table_quarter = (uintptr_t)table / sizeof(uint32_t);
    data->table_origin = (uintptr_t)inlay_fill;
    table[data->outside_index] = (uint32_t)((uintptr_t)inlay_leave - (uintptr_t)inlay_fill);
}

uintptr_t read_table(const ModuleDescriptor *module, uintptr_t address)
{
    uint32_t entry = *entry_for(module, address);
    return entry ? module_data(module)->table_origin + entry : 0;
}

void fill_table(const ModuleDescriptor *module, uintptr_t address, uintptr_t target)
{
    *entry_for(module, address) = (uint32_t)(target - module_data(module)->table_origin);
}
