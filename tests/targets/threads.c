// what: threads at once, then threads in turn on reused and on dirty stacks, all in one function (count varies)
// build: gcc -O2 -pthread {src} -o {out}
#include "../cases/case.h"

#include <pthread.h>
#include <string.h>

enum { AT_ONCE = 4, IN_TURN = 40, CALLS = 20000, STACK_SIZE = 1 << 18 };

static _Thread_local long total;

OPAQUE void counted(long value)
{
    total += value;
}

static void *work(void *unused)
{
    for (long i = 0; i < CALLS; i++)
        counted(i);
    CHECK(total == (long)CALLS * (CALLS - 1) / 2);
    return unused;
}

int main(void)
{
    pthread_t threads[AT_ONCE];
    for (int i = 0; i < AT_ONCE; i++)
        CHECK(pthread_create(&threads[i], NULL, work, NULL) == 0);
    for (int i = 0; i < AT_ONCE; i++)
        pthread_join(threads[i], NULL);
    static _Alignas(64) char stack[STACK_SIZE];
    pthread_attr_t dirty;
    pthread_attr_init(&dirty);
    pthread_attr_setstack(&dirty, memset(stack, 0x5a, sizeof stack), sizeof stack);
    for (int i = 0; i < IN_TURN; i++) {
        CHECK(pthread_create(threads, i % 8 ? NULL : &dirty, work, NULL) == 0);
        pthread_join(threads[0], NULL);
    }
    printf("%d calls\n", (AT_ONCE + IN_TURN) * CALLS);
    return 0;
}
