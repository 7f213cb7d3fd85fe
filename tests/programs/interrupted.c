// what: a timer interrupts calls, returns and a switch anywhere; its handler returns or jumps out; prints its own tallies
// build: gcc -O2 {src} -o {out}
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

enum { TICKS = 3000 };

/* Each is raised by a single instruction, at the label with its name, so that instruction's count is known. */
long tallies[4];
#define TALLY(n) __asm__ volatile(".globl tally_" #n "\ntally_" #n ": incq %0" : "+m"(tallies[n]))

static sigjmp_buf restart;
static volatile int ticks;

static void tick(int number)
{
    (void)number;
    if (++ticks % 3 == 0)
        siglongjmp(restart, 1); // NOLINT(bugprone-signal-handler,cert-sig30-c): this is what is being tested
}

__attribute__((noipa)) static unsigned step(unsigned x)
{
    TALLY(0);
    switch (x % 7) {
    case 0:
        TALLY(1);
        return x * 3 + 1;
    case 1:
        return x ^ 0x55;
    case 2:
        TALLY(2);
        return x + 11;
    case 3:
        return x * x + 2;
    case 4:
        return x + (x >> 3) + 1;
    default:
        return x + 5;
    }
}

static unsigned (*volatile pointer)(unsigned) = step;

int main(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL);
    if (!sigsetjmp(restart, 1))
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    while (ticks < TICKS) {
        pointer(step((unsigned)tallies[3]));
        TALLY(3);
    }
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    printf("%ld %ld %ld %ld\n", tallies[0], tallies[1], tallies[2], tallies[3]);
    return 0;
}
