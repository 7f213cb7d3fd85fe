// what: three threads that each sweep a megabyte of their own and then a page, the second thread twice as often
// build: gcc -O2 -g -pthread {src} -o {out}
#include <pthread.h>
#include <semaphore.h>

#include "../cases/case.h"

enum { THREADS = 3, LINE = 64, LARGE = 1 << 20, SMALL = 1 << 12, LARGE_SWEEPS = 8, SMALL_SWEEPS = 4096 };

static _Alignas(SMALL) char memory[THREADS][LARGE + SMALL];

/* Four instructions and one read for each line. */
#define SWEEP(start, size)                                                                                             \
    const char *at = (start);                                                                                          \
    __asm__ volatile("1: addb (%0), %%al; add %2, %0; cmp %1, %0; jne 1b"                                              \
                     : "+r"(at)                                                                                        \
                     : "r"(at + (size)), "i"(LINE)                                                                     \
                     : "eax")

static OPAQUE void sweep_large(const char *start)
{
    SWEEP(start, LARGE);
}

static OPAQUE void sweep_small(const char *start)
{
    SWEEP(start, SMALL);
}

/* Threads are numbered as they start, so this keeps the numbers the same in every run. */
static sem_t has_started;

static void *worker(void *start)
{
    CHECK(sem_post(&has_started) == 0);
    for (int pass = 0; pass < (start == memory[1] ? 2 : 1); pass++) {
        for (int i = 0; i < LARGE_SWEEPS; i++)
            sweep_large(start);
        for (int i = 0; i < SMALL_SWEEPS; i++)
            sweep_small((char *)start + LARGE);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    CHECK(sem_init(&has_started, 0, 0) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, worker, memory[i]) == 0 && sem_wait(&has_started) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    return 0;
}
