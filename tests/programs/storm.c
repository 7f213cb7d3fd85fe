// what: threads that two kinds of signal keep interrupting, also in each other's handlers; prints its calls of `step`
// build: gcc -O2 -pthread {src} -o {out}
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 3, SIGNALS = 3000, STACK_SIZE = 1 << 16 };

static _Atomic long calls;
static _Thread_local volatile int signals;

__attribute__((noipa)) static double step(double x)
{
    calls++;
    return x + 1;
}

static void on_signal(int number)
{
    signals = signals + (number == SIGUSR1);
    if (step(step(number)) != number + 2)
        abort();
}

static void *work(void *unused)
{
    sigaltstack(&(stack_t){.ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE}, NULL);
    timer_t timers[2];
    for (int i = 0; i < 2; i++) {
        struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = i ? SIGUSR2 : SIGUSR1};
        event._sigev_un._tid = gettid();
        struct timespec period = {.tv_nsec = i ? 71000 : 53000};
        if (timer_create(CLOCK_MONOTONIC, &event, &timers[i]) ||
            timer_settime(timers[i], 0, &(struct itimerspec){period, period}, NULL))
            abort();
    }
    double sum = 0;
    for (long i = 1; signals < SIGNALS; i++)
        if ((sum = step(sum)) != (double)i)
            abort();
    for (int i = 0; i < 2; i++)
        timer_delete(timers[i]);
    return unused;
}

int main(int argc, char **argv)
{
    (void)argv;
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = argc > 1 ? SA_ONSTACK : 0};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, work, NULL))
            abort();
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", calls);
    return 0;
}
