// what: no symbols, relocations or .eh_frame, with functions reachable only through disguised pointers
// build: gcc -O2 -fno-pie -no-pie -fno-asynchronous-unwind-tables -fcf-protection=none -falign-functions=1 -s -Wl,--no-eh-frame-hdr {src} -o {out} && objcopy -R .eh_frame {out}
// needs: static
// ends: exit 0
#include <stdio.h>
#include <stdlib.h>

#include "case.h"

static OPAQUE int cube(int x)
{
    return x * x * x;
}
static OPAQUE __attribute__((noreturn)) void finish(int total)
{
    printf("total %d\n", total);
    exit(0);
}
static OPAQUE int halve(int x)
{
    return x / 2;
}
static OPAQUE int descending(const void *a, const void *b)
{
    return *(const int *)b - *(const int *)a;
}

// The linker adds the bias, so the true addresses appear nowhere in the file.
enum { BIAS = 0x1234567 };
static char *volatile disguised[] = {(char *)cube + BIAS, (char *)halve + BIAS};

int main(void)
{
    int value[20], total = 0;
    for (int i = 0; i < 20; i++)
        value[i] = ((int (*)(int))(disguised[i & 1] - BIAS))(i);
    qsort(value, 20, sizeof *value, descending);
    for (int i = 0; i < 20; i++)
        total += value[i];
    CHECK(value[0] == 5832 && value[19] == 0 && total == 16245);
    finish(total);
}
