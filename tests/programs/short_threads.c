// what: as many threads as its argument says, one after another, each calling step 5 times
// build: gcc -O2 -pthread {src} -o {out}
#include <pthread.h>

#include "work.h"

static void *worker(void *unused)
{
    call_step(5);
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, worker, NULL) == 0 && pthread_join(thread, NULL) == 0);
    }
    return 0;
}
