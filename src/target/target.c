#include "target/target.h"

extern const Target target_x86_64;

const Target *find_target(unsigned machine, size_t word_size)
{
    static const Target *const targets[] = {&target_x86_64};
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (targets[i]->machine == machine && targets[i]->word_size == word_size)
            return targets[i];
    return NULL;
}
