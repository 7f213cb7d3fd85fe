// what: ends by SIGKILL, so counts survive only if they are already outside the process
// build: gcc -O2 {src} -o {out}
// needs: static
// ends: signal 9
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "case.h"

// Called exactly 111 times.
static OPAQUE long collatz(long n)
{
    return n & 1 ? 3 * n + 1 : n / 2;
}

int main(void)
{
    int steps = 0;
    for (long n = 27; n != 1; n = collatz(n))
        steps++;
    CHECK(steps == 111);
    printf("steps %d\n", steps);
    fflush(stdout);
    raise(SIGKILL);
    return 1;
}
