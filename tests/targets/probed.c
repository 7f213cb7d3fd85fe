// what: calls and accesses to memory that arithmetic can count, for the tools
// build: gcc -O2 -fno-tree-vectorize -fno-optimize-sibling-calls {src} -o {out}
#include "../cases/case.h"

#include <setjmp.h>
#include <stdint.h>

enum { LINES = 512, LINE = 64 };

static _Alignas(LINE) uint32_t words[LINES * LINE / sizeof(uint32_t)];
static jmp_buf back;

OPAQUE void fill(volatile uint32_t *word, int count, int stride)
{
    for (int i = 0; i < count; i++, word += stride)
        *word = (uint32_t)i;
}

OPAQUE long fibonacci(long n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

OPAQUE void escape(void)
{
    longjmp(back, 1);
}

OPAQUE long leaf(long n)
{
    return n + 1;
}

OPAQUE long outer(void)
{
    if (!setjmp(back))
        escape();
    return leaf(1) + leaf(2) + fibonacci(10);
}

int main(void)
{
    fill(words, LINES, LINE / sizeof *words);
    printf("%ld %ld\n", outer(), leaf(6));
    return 0;
}
