// what: exclusive pairs, with a way out between the load and the store
// build: gcc -O2 -mno-outline-atomics {src} -o {out}
#include "../../cases/case.h"

OPAQUE int swap_if(long *word, long expected, long wanted)
{
    return __atomic_compare_exchange_n(word, &expected, wanted, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

OPAQUE long add_often(long *word, int times)
{
    long sum = 0;
    for (int i = 0; i < times; i++)
        sum += __atomic_fetch_add(word, i, __ATOMIC_ACQ_REL);
    return sum;
}

int main(void)
{
    long word = 0, swaps = 0;
    for (long i = 0; i < 100; i++)
        swaps += swap_if(&word, i % 3 ? word : -1, i);
    CHECK(swaps == 66 && word == 98 && add_often(&word, 3) == 98 + 98 + 99);
    puts("ok");
    return 0;
}
