// what: static data too large for a branch to cross, between the code and its copy, with callbacks in both encodings
// build: gcc -O2 -s {src} -o {out}
#include "arm.h"

static int numbers[10 << 20];

IN_ARM static int rising(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

IN_THUMB static int falling(const void *a, const void *b)
{
    return *(const int *)b - *(const int *)a;
}

int main(void)
{
    int *last = numbers + sizeof numbers / sizeof *numbers - 16;
    for (int i = 0; i < 16; i++)
        last[i] = i * 7 % 16;
    qsort(last, 16, sizeof *last, rising);
    CHECK(last[3] == 3);
    qsort(last, 16, sizeof *last, falling);
    CHECK(last[3] == 12);
    puts("ok");
    return 0;
}
