// what: calls step a different power of ten times in each part of two marked regions, and in another thread
// build: gcc -O2 -pthread -I"$(dirname {src})/../../include" {src} -o {out}
#include <inlay/marks.h>
#include <pthread.h>

#include "work.h"

static void *other_thread(void *unused)
{
    call_step(10000);
    INLAY_BEGIN("worker");
    call_step(1000);
    INLAY_END("worker");
    return unused;
}

int main(void)
{
    call_step(100000);
    INLAY_BEGIN("outer");
    call_step(1);
    for (int i = 0; i < 2; i++) {
        INLAY_BEGIN("inner");
        call_step(10);
        INLAY_END("inner");
    }
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, other_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
    call_step(100);
    INLAY_END("outer");
    call_step(100000);
    printf("%ld\n", steps);
    return 0;
}
