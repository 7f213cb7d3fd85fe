/* fields.c: patch a copy whose counters, or whose original, could not be put where it assumes. */
#include "machine.h"

void shift_fields(const ModuleDescriptor *module, int64_t list, uint64_t size, int64_t shift)
{
    uint8_t *field = MODULE_PART(uint8_t, module, copy);
    const uint8_t *at = (const uint8_t *)module_address(module, list);
    for (const uint8_t *end = at + size; shift && at < end;) {
        uint64_t item = next_uleb(&at);
        field += item / 2;
        add_to_field(field, item % 2 ? -shift : shift);
    }
}
