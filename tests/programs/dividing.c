// what: a leaf function divides many times in each of its 100 calls
// build: gcc -O2 {src} -o {out}
#include "../cases/case.h"

OPAQUE long digit_sum(long number, long base)
{
    long sum = 0;
    for (; number; number /= base)
        sum += number % base;
    return sum;
}

OPAQUE long outer(void)
{
    return digit_sum(0xfffff, 2) + 1;
}

int main(void)
{
    for (int i = 0; i < 100; i++)
        CHECK(outer() == 21);
    return 0;
}
