// what: a PIE from gold, whose executable segment starts at the address 0, with calls through the GOT
// build: gcc -O2 -fuse-ld=gold -fno-plt {src} -o {out}
// needs: static
// ends: exit 0
#include "case.h"

void absent(void) __attribute__((weak));

int main(void)
{
    if (absent)
        absent();
    CHECK(strtol("2a", NULL, 16) == 42);
    puts("imports reached");
    return 0;
}
