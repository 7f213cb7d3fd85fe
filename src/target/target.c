#include "target/target.h"

#include <elf.h>
#include <link.h>

extern const Target target_i386, target_x86_64, target_aarch64, target_arm, target_cortex_m, target_alpha;

static const Target *const targets[] = {&target_x86_64, &target_aarch64,  &target_i386,
                                        &target_arm,    &target_cortex_m, &target_alpha};

const Target *target_at(size_t index)
{
    return index < COUNT_OF(targets) ? targets[index] : NULL;
}

const Target *find_target(unsigned machine, size_t word_size)
{
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (targets[i]->machine == machine && targets[i]->word_size == word_size)
            return targets[i];
    return NULL;
}

const Target *firmware_target(const Target *target)
{
    for (size_t i = 0; target && i < COUNT_OF(targets); i++)
        if (targets[i]->machine == target->machine && targets[i]->is_firmware)
            return targets[i];
    return NULL;
}

const Target *host_target(void)
{
    extern const ElfW(Ehdr) own_header __asm__("__ehdr_start");
    const Target *target = find_target(own_header.e_machine, sizeof(void *));
    return target ? target : targets[0];
}
