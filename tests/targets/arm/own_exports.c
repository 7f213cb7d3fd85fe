// what: a library with a read-only GOT calls and tail-calls its own exports, some of which the program takes over
// build: gcc -O2 -fPIC -shared -DLIBRARY -Wl,-z,now,-z,relro,-soname,$(basename {out}).so {src} -o {out}.so && gcc -O2 {src} {out}.so -Wl,-rpath,'$ORIGIN' -o {out}
#include "arm.h"

int kept(int), taken_over(int), thumb_calls(int), arm_calls(int), thumb_jumps(int), arm_jumps(int);

#ifdef LIBRARY
IN_THUMB int kept(int x)
{
    return x + 1;
}

IN_THUMB int taken_over(int x)
{
    return x + 2;
}

IN_THUMB int thumb_calls(int x)
{
    return 10 * kept(x) + taken_over(x) + arm_calls(x);
}

IN_ARM int arm_calls(int x)
{
    return 1000 * kept(x) + 100 * taken_over(x);
}

IN_THUMB int thumb_jumps(int x)
{
    return x > 2 ? arm_jumps(x - 2) : x > 1 ? kept(x) : taken_over(x);
}

IN_ARM int arm_jumps(int x)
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
    CHECK(thumb_calls(1) == 2626);
    CHECK(thumb_jumps(1) == 6 && thumb_jumps(2) == 3 && thumb_jumps(3) == 6 && thumb_jumps(4) == 3);
    puts("ok");
    return 0;
}
#endif
