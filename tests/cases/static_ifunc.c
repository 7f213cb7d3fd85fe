// what: a static glibc link, with ifuncs resolved before main, TLS, errno and a vDSO call
// build: gcc -O2 -static {src} -o {out}
// needs: static
// ends: exit 0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "case.h"

static int resolved;
static int triple(int x)
{
    return 3 * x;
}
// Runs before the thread pointer is set up.
static __attribute__((no_stack_protector)) int (*choose(void))(int)
{
    resolved++;
    return triple;
}
int scale(int) __attribute__((ifunc("choose")));

static __thread volatile int local = 5;

int main(void)
{
    int (*volatile pointer)(int) = scale;
    CHECK(resolved > 0 && scale(4) == 12 && pointer(local) == 15);

    char text[300], copy[300];
    for (volatile size_t n = 0; n < sizeof text; n += 13) {
        memset(text, 'x', n);
        text[n] = 0;
        memmove(copy, text, n + 1);
        CHECK(strlen(copy) == n && strcmp(copy, text) == 0);
    }
    strtol("99999999999999999999", NULL, 10);
    CHECK(errno == ERANGE);

    struct timespec now;
    CHECK(clock_gettime(CLOCK_MONOTONIC_COARSE, &now) == 0);
    printf("ifunc %d\nformatted %.3f %#x %-4s|\n", scale(7), 2.5, 255, "ab");
    return 0;
}
