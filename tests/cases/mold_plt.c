// what: lazy binding through mold's PLT, whose entries pass their number in r11
// build: gcc -O2 -fuse-ld=mold -shared -fPIC -DLIB {src} -Wl,-soname,$(basename {out}).so -o {out}.so && gcc -O2 -fuse-ld=mold {src} {out}.so -Wl,-rpath,'$ORIGIN' -o {out}
// needs: static
// ends: exit 0
#include "case.h"

long twice(long x), thrice(long x), both(long x);

#ifdef LIB
long twice(long x)
{
    return 2 * x;
}

long thrice(long x)
{
    return 3 * x;
}

long both(long x)
{
    return twice(x) + thrice(x);
}
#else
int main(void)
{
    CHECK(both(7) == 35 && twice(4) == 8);
    puts("bound");
    return 0;
}
#endif
