// what: PIC jump tables: bounds-checked, masked with no check, and with the base hoisted out of a loop
// build: gcc -O2 -fPIE -pie {src} -o {out}
// needs: static
// ends: exit 0
#include <stdio.h>
#include <stdlib.h>

#include "case.h"

#define OPS(X)                                                                                                         \
    X(0, x + 11)                                                                                                       \
    X(1, x * 3) X(2, x ^ 0x5a5a) X(3, x >> 1) X(4, ~x) X(5, (x * x) + 1) X(6, x - 77) X(7, x << 3 | x >> 29)
#define CASE(n, e)                                                                                                     \
    case n:                                                                                                            \
        x = (e);                                                                                                       \
        break;
#define TEST(n, e)                                                                                                     \
    if (op == n)                                                                                                       \
        return (e);

// The volatile selector keeps this one a chain of comparisons.
static OPAQUE unsigned reference(volatile unsigned op, unsigned x)
{
    OPS(TEST);
    return x;
}

static OPAQUE unsigned bounded(unsigned op, unsigned x)
{
    switch (op) {
        OPS(CASE)
    }
    return x;
}
static OPAQUE unsigned masked(unsigned op, unsigned x)
{
    switch (op & 7) {
        OPS(CASE)
    }
    return x;
}

static OPAQUE unsigned hoisted(const unsigned char *ops, int n, unsigned x)
{
    for (int i = 0; i < n; i++)
        switch (ops[i]) {
            OPS(CASE);
        default:
            __builtin_unreachable();
        }
    return x;
}

int main(void)
{
    unsigned char ops[200];
    unsigned want = 1;
    for (unsigned i = 0; i < sizeof ops; i++) {
        CHECK(bounded(i % 11, i) == reference(i % 11, i));
        CHECK(masked(i, want) == reference(i & 7, want));
        ops[i] = (i * 5 + i / 8) & 7;
        want = reference(ops[i], want);
    }
    CHECK(hoisted(ops, sizeof ops, 1) == want);
    printf("three tables agree: %u\n", want);
    return 0;
}
