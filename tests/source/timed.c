/* Calls whose times the program itself measures and prints, and recursion. */
#include <stdio.h>
#include <time.h>

int triple(int n);

#define NOW(clock) (clock_gettime(CLOCK_MONOTONIC, &clock), clock.tv_sec * 1000000000LL + clock.tv_nsec)

static void nap(void)
{
    struct timespec clock;
    printf("%lld\n", NOW(clock));
    nanosleep(&(struct timespec){0, 20000000}, NULL);
    printf("%lld\n", NOW(clock));
}

static int ping(int n);

static int pong(int n)
{
    return n ? ping(n - 1) : triple(1);
}

static int ping(int n)
{
    return pong(n) + 1;
}

static void outer(void)
{
    ping(499);
    nap();
    ping(0);
}

int main(void)
{
    struct timespec clock;
    printf("%lld\n", NOW(clock));
    outer();
    printf("%lld\n", NOW(clock));
}
