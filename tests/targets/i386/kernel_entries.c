// what: system calls by int $0x80 and through the vDSO keep their registers, start again, and fork (count varies)
// build: gcc -O2 -static {src} -o {out}
// needs: static
// ends: exit 0
#include "../../cases/case.h"

#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* The number is not known until they run. The carry flag and ecx must come through. */
#define ENTRY(name, instruction)                                                                                       \
    OPAQUE static long name(long number, long a, long b, long c)                                                       \
    {                                                                                                                  \
        long kept = b;                                                                                                 \
        char carry;                                                                                                    \
        __asm__ volatile("stc\n" instruction "\nsetc %2"                                                               \
                         : "+a"(number), "+c"(kept), "=m"(carry)                                                       \
                         : "b"(a), "d"(c)                                                                              \
                         : "memory");                                                                                  \
        CHECK(kept == b && carry);                                                                                     \
        return number;                                                                                                 \
    }

ENTRY(by_interrupt, "int $0x80")
ENTRY(by_vdso, "call *%%gs:0x10")

static int ends[2];

static void on_alarm(int number)
{
    CHECK(write(ends[1], &(char){(char)number}, 1) == 1);
}

int main(void)
{
    long (*const entries[])(long, long, long, long) = {by_interrupt, by_vdso};
    CHECK(pipe(ends) == 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    for (int i = 0; i < 2; i++) {
        char byte = 0;
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 5000}}, NULL);
        CHECK(entries[i](SYS_read, ends[0], (long)&byte, 1) == 1 && byte == SIGALRM);
        long child = entries[i](SYS_fork, 0, 0, 0);
        if (child == 0)
            _exit(40 + i);
        int status;
        CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 40 + i);
    }
    puts("ok");
}
