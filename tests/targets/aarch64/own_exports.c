// what: a library with a read-only GOT calls and tail-calls its own exports, one of which the program takes over
// build: gcc -O2 -fPIC -shared -DLIBRARY -Wl,-z,now,-z,relro,-soname,$(basename {out}).so {src} -o {out}.so && gcc -O2 {src} {out}.so -Wl,-rpath,'$ORIGIN' -o {out}
#include "../../cases/case.h"

int kept(int), taken_over(int), calls(int), jumps(int);

#ifdef LIBRARY
int kept(int x)
{
    return x + 1;
}

int taken_over(int x)
{
    return x + 2;
}

int calls(int x)
{
    return 10 * kept(x) + taken_over(x);
}

int jumps(int x)
{
    return x > 1 ? kept(x) : taken_over(x);
}
#else
int taken_over(int x)
{
    return x + 5;
}

int main(void)
{
    CHECK(calls(1) == 26 && jumps(1) == 6 && jumps(2) == 3);
    puts("ok");
    return 0;
}
#endif
