// what: clang and lld output: segments sharing file pages, folded functions, one section per block, RELR, no PLT
// build: clang-19 -O2 -fuse-ld=lld -fno-plt -ffunction-sections -fbasic-block-sections=all -Wl,--icf=all,--gc-sections,-z,now,-z,pack-relative-relocs {src} -o {out}
// needs: static
// ends: exit 0
#include <stdio.h>
#include <stdlib.h>

#include "case.h"
#define NOINLINE __attribute__((noinline))

// Identical bodies: the linker gives both names one address.
NOINLINE int twin_a(int x)
{
    return x * 7 + 1;
}
NOINLINE int twin_b(int x)
{
    return x * 7 + 1;
}
static int (*volatile twins[])(int) = {twin_a, twin_b};

// Becomes a table of 32-bit relative offsets that is data, not a jump table.
NOINLINE const char *name(int n)
{
    switch (n) {
    case 0:
        return "north";
    case 1:
        return "east";
    case 2:
        return "south";
    case 3:
        return "west";
    default:
        return "lost";
    }
}

NOINLINE int act(int n, int x)
{
    switch (n) {
    case 0:
        return twins[0](x);
    case 1:
        return twins[1](x) + 1;
    case 2:
        return name(x & 3)[0];
    case 3:
        return x / 3;
    case 4:
        return atoi("12") + x;
    default:
        __builtin_unreachable();
    }
}

int main(void)
{
    int sum = 0;
    for (volatile int i = 0; i < 20; i++)
        sum += act(i % 5, i);
    CHECK(sum == 1012);
    printf("sum %d\nheading %s\n", sum, name(sum & 3));
    return 0;
}
