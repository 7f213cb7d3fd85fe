// what: four threads run one block a known number of times, with TLS and key destructors (count varies)
// build: gcc -O2 -pthread {src} -o {out}
// needs: static
// ends: exit 0
//
// The 3-instruction block at hot_block runs exactly 4 * N times; only the waiting varies.
// N is 5000, or the first argument: a large one exposes counters that lose updates.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "case.h"

enum { THREADS = 4 };
__thread long local_total = 100;
void count_up(long n);

ASSEMBLY("fn count_up\n"
         "    nop\n"
         ".globl hot_block\n"
         "hot_block:\n"
         "    incq %fs:local_total@tpoff\n"
         "    dec %rdi\n"
         "    jnz hot_block\n"
         "    ret\n");

static long iterations = 5000;
static _Atomic long total;
static pthread_barrier_t start;
static pthread_key_t key;

static void at_thread_exit(void *counter)
{
    total += *(long *)counter - 100;
}

static void *worker(void *unused)
{
    pthread_setspecific(key, &local_total);
    pthread_barrier_wait(&start);
    count_up(iterations);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread[THREADS];
    if (argc > 1)
        iterations = atol(argv[1]);
    CHECK(iterations > 0);
    CHECK(pthread_key_create(&key, at_thread_exit) == 0 && pthread_barrier_init(&start, NULL, THREADS) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&thread[i], NULL, worker, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(thread[i], NULL) == 0);
    CHECK(total == THREADS * iterations && local_total == 100);
    printf("hot_block ran %ld times\n", (long)total);
    return 0;
}
