// what: four threads that each call one function 5,000 times
// build: gcc -O2 -pthread {src} -o {out}
#include <pthread.h>

enum { THREADS = 4, CALLS = 5000 };

__attribute__((noipa)) static void work(void)
{
}

static void *repeat(void *unused)
{
    for (int i = 0; i < CALLS; i++)
        work();
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    int failure = 0;
    for (int i = 0; i < THREADS; i++)
        failure |= pthread_create(&threads[i], NULL, repeat, NULL);
    for (int i = 0; i < THREADS && !failure; i++)
        failure |= pthread_join(threads[i], NULL);
    return failure;
}
