// what: absolute jump tables, function addresses as immediates, and integers that only look like code addresses
// build: gcc -O2 -fno-pie -no-pie {src} -o {out}
// needs: static
// ends: exit 0
#include <stdio.h>
#include <stdlib.h>

#include "case.h"

#define OPS(X) X(100, x + 9) X(101, x * 5) X(102, x ^ 0x33) X(104, x >> 2) X(105, -x) X(106, (x * x)) X(108, x | 64)
#define CASE(n, e)                                                                                                     \
    case n:                                                                                                            \
        return (e);
#define SHIFTED(n, e)                                                                                                  \
    case n - 104:                                                                                                      \
        return (e) + 1;
#define TEST(n, e)                                                                                                     \
    if (op == n)                                                                                                       \
        return (e);

static OPAQUE unsigned reference(volatile int op, unsigned x)
{
    OPS(TEST);
    return 0;
}
static OPAQUE unsigned biased(int op, unsigned x)
{
    switch (op) {
        OPS(CASE)
    }
    return 0;
}
static OPAQUE unsigned negative(int op, unsigned x)
{
    switch (op) {
        OPS(SHIFTED)
    }
    return 1;
}
static OPAQUE unsigned apply(unsigned (*f)(int, unsigned), int op, unsigned x)
{
    return f(op, x);
}

// Plain numbers that fall inside the text segment and must keep their values.
#define FOUR(n) n, n + 16, n + 32, n + 48
#define SIXTEEN(n) FOUR(n), FOUR(n + 64), FOUR(n + 128), FOUR(n + 192)
static volatile unsigned long numbers[] = {SIXTEEN(0x401000), SIXTEEN(0x401100), SIXTEEN(0x401200)};

int main(void)
{
    unsigned sum = 0;
    for (unsigned i = 0; i < 150; i++) {
        int op = 98 + i % 13;
        unsigned want = reference(op, i);
        CHECK(apply(biased, op, i) == want);
        CHECK(apply(negative, op - 104, i) == want + 1);
        sum += want;
    }
    for (unsigned i = 0; i < 48; i++)
        CHECK(numbers[i] / 16 == 0x40100 + i);
    printf("tables %u\nnumbers unchanged\n", sum);
    return 0;
}
