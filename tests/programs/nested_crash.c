// what: crashes three calls deep, with no frame pointers, through a direct, an indirect and a libc call
// build: gcc -O2 -g -fno-optimize-sibling-calls {src} -o {out}
// ends: signal 11
#include "../cases/case.h"

static int *volatile nowhere;

static OPAQUE int innermost(int seed)
{
    volatile int frame[40];
    for (int i = 0; i < 40; i++)
        frame[i] = seed + i;
    return frame[seed] + *nowhere;
}

static int (*volatile indirect)(int) = innermost;

static OPAQUE int middle(const void *a, const void *b)
{
    return indirect(*(const int *)a) - *(const int *)b;
}

static OPAQUE int outer(void)
{
    int values[] = {2, 1};
    qsort(values, 2, sizeof *values, middle);
    return values[0];
}

int main(void)
{
    return outer() + 1;
}
