// what: the division helpers link through t9 and keep the temporaries
// build: gcc -O2 {src} -o {out}
#include "../../cases/case.h"

/* More values than the saved registers hold are live across each division. */
OPAQUE long mix(long a, long b, long c, long d, long e, long f)
{
    long g = a * b, h = c * d, i = e * f, j = a * f, k = b * e, l = c * f, m = d * e;
    long quotient = g / c + (int)h % (int)e + (long)((unsigned long)i / (unsigned long)b);
    return quotient + (a ^ g) + (b ^ h) + (c ^ i) + (d ^ j) + (e ^ k) + (f ^ l) + m;
}

int main(void)
{
    for (int round = 0; round < 3; round++) /* the first binds the helpers */
        CHECK(mix(7, 11, 13, 17, 19, 23) ==
              5 + 12 + 39 + (7 ^ 77) + (11 ^ 221) + (13 ^ 437) + (17 ^ 161) + (19 ^ 209) + (23 ^ 299) + 323);
    puts("ok");
    return 0;
}
