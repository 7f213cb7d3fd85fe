// what: caller-saved integer and SSE registers kept live across calls to a known leaf (-fipa-ra)
// build: gcc -O2 -fipa-ra -fno-tree-vectorize {src} -o {out}
// needs: static
// ends: exit 0
#include <stdio.h>
#include <stdlib.h>

#include "case.h"

// The compiler sees which registers `known` leaves alone; it must assume the ABI for `unknown`.
static __attribute__((noinline)) unsigned long known(unsigned long x)
{
    return x * 3 + 1;
}
static OPAQUE unsigned long unknown(unsigned long x)
{
    return x * 3 + 1;
}

#define MIXER(name, leaf)                                                                                              \
    static OPAQUE unsigned long name(unsigned long a, double p)                                                        \
    {                                                                                                                  \
        unsigned long b = a + 1, c = a + 2, d = a + 3, e = a + 4, f = a + 5, g = a + 6;                                \
        unsigned long h = a + 7, i = a + 8, j = a + 9, k = a + 10;                                                     \
        double q = p * 2, r = p * 3;                                                                                   \
        for (int n = 0; n < 200; n++) {                                                                                \
            a = leaf(a ^ k);                                                                                           \
            b += a;                                                                                                    \
            c ^= b;                                                                                                    \
            d += c;                                                                                                    \
            e ^= d;                                                                                                    \
            f += e;                                                                                                    \
            g ^= f;                                                                                                    \
            h += g;                                                                                                    \
            i ^= h;                                                                                                    \
            j += i;                                                                                                    \
            k ^= j;                                                                                                    \
            p += 0.5;                                                                                                  \
            q += p;                                                                                                    \
            r += q;                                                                                                    \
        }                                                                                                              \
        return a + b + c + d + e + f + g + h + i + j + k + (long)r;                                                    \
    }
MIXER(tight, known)
MIXER(loose, unknown)

int main(void)
{
    unsigned long got = tight(5, 1.5);
    CHECK(got == loose(5, 1.5));
    printf("mix %lx\n", got);
    return 0;
}
