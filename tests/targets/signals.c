// what: a timer's handler runs the code that it interrupts, on both stacks, and sometimes jumps out (count varies)
// build: gcc -O2 {src} -o {out}
#include "../cases/case.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

enum { SIGNALS = 300, CALLS_IN_HANDLER = 3 };

static volatile sig_atomic_t signals;
static sigjmp_buf out;

OPAQUE unsigned counted(unsigned value)
{
    switch (value % 8) {
    case 0:
        return value + 3;
    case 1:
        return value * 5 + 1;
    case 2:
        return value ^ 0x55;
    case 3:
        return value + (value >> 3) + 1;
    case 4:
        return value * 9 + 2;
    case 5:
        return ~value;
    default:
        return value + 5;
    }
}

static unsigned (*volatile pointer)(unsigned) = counted;

static void set_timer(long microseconds)
{
    setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

/* It stops the timer itself, since a slow handler can leave no time for anything else. */
static void plain(int number)
{
    for (unsigned i = 0; i < CALLS_IN_HANDLER; i++)
        pointer(i * (unsigned)number);
    if (++signals == SIGNALS)
        set_timer(0);
}

static void informed(int number, siginfo_t *info, void *context)
{
    CHECK(info->si_signo == number && context);
    plain(number);
}

static void leaving(int number)
{
    siglongjmp(out, number);
}

/* Gives how often `counted` was called. */
static long storm(const struct sigaction *action)
{
    long calls = 0;
    signals = 0;
    sigaction(SIGALRM, action, NULL);
    set_timer(200);
    for (unsigned direct = 1, indirect = 1; signals < SIGNALS; calls += 2)
        CHECK((direct = counted(direct)) == (indirect = pointer(indirect)));
    return calls + (long)signals * CALLS_IN_HANDLER;
}

int main(int argc, char **argv)
{
    static char stack[1 << 17];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    long calls = storm(&(struct sigaction){.sa_handler = plain});
    calls += storm(&(struct sigaction){.sa_sigaction = informed, .sa_flags = SA_SIGINFO | SA_ONSTACK});
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = leaving}, NULL);
    if (!sigsetjmp(out, 1))
        for (set_timer(1000);;)
            ;
    set_timer(0);
    printf("%ld calls\n", argc > 1 && argv[1] ? calls : 0);
    return 0;
}
