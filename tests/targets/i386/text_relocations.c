// what: code that is not position-independent in a program that is, so that the loader changes its instructions
// build: gcc -O2 -fno-pic -c {src} -o {out}.o && gcc -pie -Wl,-z,notext {out}.o -o {out} && rm {out}.o
// needs: static
// ends: exit 0
#include "../../cases/case.h"

static int numbers[] = {5, 3, 9, 1, 7};

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int main(void)
{
    qsort(numbers, sizeof numbers / sizeof *numbers, sizeof *numbers, compare);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        printf("%d\n", numbers[i]);
}
