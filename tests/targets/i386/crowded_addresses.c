// what: hundreds of threads at once leave most of the 32-bit address space to the program (count varies)
// build: gcc -O2 -pthread {src} -o {out}
// needs: static
// ends: exit 0
#include "../../cases/case.h"

#include <pthread.h>
#include <sys/mman.h>

enum { THREADS = 200, STACK_SIZE = 1 << 16, PIECE = 64 << 20, PIECES = 16 };

static pthread_barrier_t barrier;

static void *wait_twice(void *unused)
{
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], &attributes, wait_twice, NULL) == 0);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < PIECES; i++)
        CHECK(mmap(NULL, PIECE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    puts("ok");
}
