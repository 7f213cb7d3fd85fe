// what: two builds of one program: {out}.new has a parse that loops 25% more, and a function that the first lacks
// build: gcc -O2 -g {src} -o {out} && gcc -O2 -g -DPARSE=12500 -DEXTRA=100 {src} -o {out}.new
#include "../cases/case.h"

#ifndef PARSE
#define PARSE 10000
#define EXTRA 0
#endif

/* A function of 2 * rounds + 2 instructions. */
#define SPIN(name, rounds)                                                                                             \
    static OPAQUE void name(void)                                                                                      \
    {                                                                                                                  \
        __asm__ volatile("mov %0, %%ecx\n1: dec %%ecx\njnz 1b" : : "i"(rounds) : "rcx", "cc");                         \
    }

SPIN(parse, PARSE)
SPIN(bulk, 60000)
SPIN(extra, EXTRA)

static volatile int levels;

static OPAQUE void descend(int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth)
        descend(depth - 1);
    else
        parse();
    levels++;
}

int main(void)
{
    descend(5);
    bulk();
    if (EXTRA)
        extra();
    return 0;
}
