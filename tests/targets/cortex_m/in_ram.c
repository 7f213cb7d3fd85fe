// what: a function that runs in RAM, which is left as it is, and calls back into flash
// build: gcc -O2 {src} -o {out}
#include "board/board.h"

OPAQUE int twice(int value)
{
    return 2 * value;
}

OPAQUE __attribute__((section(".in_ram"))) int in_ram(int value)
{
    return twice(value) + 1;
}

int main(void)
{
    printf("%d\n", in_ram(in_ram(5)));
    return 0;
}
