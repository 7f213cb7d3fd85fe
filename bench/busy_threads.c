/* busy_threads.c: N threads that each do the same work, in the same code, on data of their own.
 *
 * Natively the time does not depend on N while there are cores to spare, so any growth comes from shared counters. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_THREADS = 64, STARTS = 1500000 };

static __attribute__((noinline)) uint64_t collatz_steps(uint64_t n)
{
    uint64_t steps = 0;
    for (; n != 1; steps++)
        n = n & 1 ? 3 * n + 1 : n / 2;
    return steps;
}

static void *work(void *result)
{
    uint64_t steps = 0;
    for (uint64_t n = 1; n <= STARTS; n++)
        steps += collatz_steps(n);
    *(uint64_t *)result = steps;
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[MAX_THREADS];
    uint64_t steps[MAX_THREADS];
    long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MAX_THREADS) {
        (void)fputs("usage: busy_threads COUNT\n", stderr);
        return 2;
    }
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, work, &steps[i]) != 0)
            abort();
    for (long i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        printf("%lu\n", steps[i]);
    }
    return 0;
}
