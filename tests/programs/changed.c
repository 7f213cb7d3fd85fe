// what: functions for a tool to change, and to watch
// build: gcc -O2 -pthread {src} -o {out}
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>

#define APART __attribute__((noipa))

static jmp_buf escape;
static volatile long noise;

APART long doubled_argument(long n)
{
    return n + 1;
}
APART long negated_result(long n)
{
    return n + 1;
}
APART long replaced(long a, long b)
{
    return a + b;
}
APART long given_to_snippet(long n)
{
    return n;
}
APART long eight(long a, long b, long c, long d, long e, long f, long g, long h)
{
    return a + b + c + d + e + f + g + h;
}
APART void make_noise(void)
{
    noise++;
}

APART long calls_skipped(void)
{
    make_noise();
    return noise;
}

APART long finish(long n)
{
    if (n < 0)
        longjmp(escape, 1);
    return n;
}

APART long wrapped(long n)
{
    if (n <= 1)
        return finish(n);
    long inner = wrapped(n - 1);
    noise = 0;
    return inner;
}

APART long system_call(void)
{
    long result = SYS_getpid;
    __asm__ volatile("syscall" : "+a"(result) : "D"(77) : "rcx", "r11", "memory");
    return result;
}

static void on_signal(int number)
{
    noise = number;
}
static void *idle(void *argument)
{
    return argument;
}

int main(void)
{
    printf("argument %ld\n", doubled_argument(20));
    printf("result %ld\n", negated_result(20));
    printf("replaced %ld\n", replaced(6, 7));
    printf("skipped %ld\n", calls_skipped());
    if (!setjmp(escape))
        wrapped(-1);
    printf("wrapped %ld\n", wrapped(3));
    printf("system %ld\n", system_call());
    eight(1, 2, 3, 4, 5, 6, 7, 8);
    given_to_snippet(given_to_snippet(5) + 1);
    if (signal(SIGUSR1, on_signal) == SIG_ERR || raise(SIGUSR1))
        return 1;
    pthread_t thread;
    return pthread_create(&thread, NULL, idle, NULL) || pthread_join(thread, NULL);
}
