// what: two threads that tally their calls of `step` in the file "tallies", while the first loads code and starts programs
// build: gcc -O2 -pthread {src} -o {out}
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { ROUNDS = 4, CALLS = 200000 };

__attribute__((noipa)) static void step(volatile long *tally)
{
    ++*tally;
}

static void *work(void *tally)
{
    for (int i = 0; i < CALLS; i++)
        step(tally);
    return NULL;
}

int main(void)
{
    long *tallies = mmap(NULL, 2 * sizeof *tallies, PROT_READ | PROT_WRITE, MAP_SHARED, open("tallies", O_RDWR), 0);
    for (int round = 0; round < ROUNDS; round++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, &tallies[1]) || dlclose(dlopen("libm.so.6", RTLD_NOW)))
            return 1;
        work(&tallies[0]);
        if (round == 1 && system(":")) // NOLINT(cert-env33-c)
            return 1;
        pthread_join(thread, NULL);
    }
    puts("done");
    return 0;
}
