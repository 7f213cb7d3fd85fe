// what: ends in abort, after a SIGABRT handler that returns; exit handlers must not run
// build: gcc -O2 {src} -o {out}
// needs: static
// ends: signal 6
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "case.h"

static void on_abort(int sig)
{
    if (sig != SIGABRT || write(1, "handler ran\n", 12) != 12)
        _exit(1);
}
static void on_exit_called(void)
{
    _exit(1);
}

int main(void)
{
    // A tool that catches fatal signals must not let its own handlers show.
    struct sigaction old;
    CHECK(sigaction(SIGSEGV, NULL, &old) == 0 && old.sa_handler == SIG_DFL);
    CHECK(signal(SIGABRT, on_abort) == SIG_DFL);
    CHECK(atexit(on_exit_called) == 0);

    volatile int sum = 0;
    for (int i = 0; i < 1000; i++)
        sum += i;
    CHECK(sum == 499500);
    printf("sum %d\n", sum);
    fflush(stdout);
    abort();
}
