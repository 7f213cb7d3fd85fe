/* probes.c: put the image of a tool's probes at its fixed address. */
#include "runtime/probes.h"

void load_probes(const ProbeHeader *image, ProbeHost host)
{
    const uintptr_t start = FIXED_BASE + PROBES_START;
    if (!map_if_free(start, whole_pages(image->end) - start))
        give_up("the addresses from 0x100000 to 0x1e0000" ABOVE_FIXED_BASE " are not free");
    memcpy(fixed_address(start), image, image->data_end - start);
    if (SYSTEM(SYS_mprotect, start, image->data - start, PROT_READ | PROT_EXEC) < 0)
        give_up("the system forbids making its probes executable");
    notify_probes(PROBES_PROGRAM_START, (uintptr_t)&host, 0, 0);
}

void introduce_module(const ModuleDescriptor *module, uintptr_t offset)
{
    size_t first_site = module->counter_count - module->site_count;
    uintptr_t code = module_address(module, module->code);
    notify_probes(PROBES_SITES, offset + sizeof(ChunkHeader) + first_site * sizeof(uint64_t),
                  module->site_count * sizeof(uint64_t), 0);
    notify_probes(PROBES_MODULE_START, code, code + module->code_size, 0);
}
