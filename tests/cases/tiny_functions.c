// what: adjacent functions of one to four bytes, too small for a jump, called through pointers and by libc
// build: gcc -Os -fcf-protection=none {src} -o {out}
// needs: static
// ends: exit 0
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "case.h"

static OPAQUE void empty_a(void)
{
}
static OPAQUE void empty_b(void)
{
}
static OPAQUE void empty_c(void)
{
}
static OPAQUE int zero(int x)
{
    (void)x;
    return 0;
}
static OPAQUE void empty_d(void)
{
}
static OPAQUE int same(int x)
{
    return x;
}
static OPAQUE int next(int x)
{
    return x + 1;
}
static OPAQUE void empty_e(void)
{
}

static void (*volatile empties[])(void) = {empty_a, empty_b, empty_c, empty_d, empty_e};
static int (*volatile valued[])(int) = {zero, same, next};

int main(void)
{
    int sum = 0;
    for (int i = 0; i < 5; i++) {
        for (int j = 0; j < i; j++)
            CHECK(empties[i] != empties[j]);
        for (int n = 0; n < 10 * (i + 1); n++)
            empties[i]();
    }
    for (int i = 0; i < 30; i++)
        sum += valued[i % 3](i);
    CHECK(sum == 310);

    static pthread_once_t once = PTHREAD_ONCE_INIT;
    CHECK(pthread_once(&once, empty_b) == 0);
    CHECK(atexit(empty_c) == 0);
    printf("sum %d\n", sum);
    return 0;
}
