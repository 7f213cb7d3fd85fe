/* processor.c: ask the processor itself, since the kernel is slow to put /proc/cpuinfo together. */
#include "profile/processor.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <string.h>

const char *processor_name(Arena *arena)
{
    enum { LEAVES = 3 };
    const unsigned first_leaf = 0x80000002; /* every x86-64 processor has these */
    unsigned words[LEAVES][4];
    for (unsigned i = 0; i < LEAVES; i++)
        __cpuid(first_leaf + i, words[i][0], words[i][1], words[i][2], words[i][3]);
    char *name = memcpy(ARENA_NEW(arena, char, sizeof words + 1), words, sizeof words);
    for (size_t length = strlen(name); length && name[length - 1] == ' ';)
        name[--length] = '\0';
    return name + strspn(name, " ");
}

#else

const char *processor_name(Arena *arena)
{
    (void)arena;
    return "";
}

#endif
