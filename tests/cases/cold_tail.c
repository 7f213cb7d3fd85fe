// what: a function split into hot and cold parts; direct, indirect, conditional and PLT tail calls
// build: gcc -O2 -freorder-blocks-and-partition {src} -o {out}
// needs: static
// ends: exit 0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "case.h"

static int complaints;
static OPAQUE __attribute__((cold)) void complain(void)
{
    complaints++;
}

// The rare branch moves to split.cold and jumps back into the loop.
static OPAQUE long split(int n)
{
    long sum = 0;
    for (int i = 0; i < n; i++) {
        if (i % 100 == 99) {
            complain();
            sum -= i;
        }
        sum += i;
    }
    return sum;
}

// Each returns its frame address at the bottom, which tail calls keep constant.
static void *ping(int n);
static void *(*volatile to_ping)(int) = ping;
static OPAQUE void *bottom(void)
{
    return __builtin_frame_address(0);
}
static OPAQUE void *pong(int n)
{
    return to_ping(n - 1);
}
static OPAQUE void *ping(int n)
{
    return n ? pong(n) : bottom();
}
static OPAQUE size_t length(const char *s)
{
    return strlen(s);
}

OPAQUE int negate(int x)
{
    return -x;
}
int magnitude(int x);
ASSEMBLY("fn magnitude\n"
         "    test %edi, %edi\n"
         "    js negate\n"
         "    mov %edi, %eax\n"
         "    ret\n");

int main(void)
{
    CHECK(split(1000) == 494010);
    CHECK(complaints == 10);
    CHECK(ping(5000) == ping(0));
    CHECK(length("tail") == 4);
    CHECK(magnitude(-8) == 8 && magnitude(9) == 9);
    printf("cold part ran %d times\ntail calls used no stack\n", complaints);
    return 0;
}
