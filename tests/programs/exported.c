// what: calls whose numbers are known, a jump table, a second thread, and two local functions of one name
// build: gcc -O2 -g -DSECOND -c {src} -o {out}.o && gcc -O2 -g -pthread -Wl,-q {src} {out}.o -o {out}
#include <pthread.h>
#include <stdlib.h>

#define APART __attribute__((noinline, noipa))

enum { ROUNDS = 70, THREAD_ROUNDS = 30, BLOCK_SIZE = 1000 };

int through_pointer(int value);

#ifdef SECOND

APART static int namesake(int value)
{
    while (value % 5)
        value++;
    return value;
}

int through_pointer(int value)
{
    return namesake(value) + 1;
}

#else

static volatile int sink;
static void *volatile block;

APART static int namesake(int value)
{
    if (value % 3 == 0)
        sink = value;
    return value + 1;
}

APART static int choose(int value)
{
    switch (value % 7) {
    case 0:
        return namesake(value);
    case 1:
        return value * 5;
    case 2:
        return sink;
    case 3:
        return value ^ 77;
    case 4:
        return value - 9;
    case 5:
        return value / 3;
    default:
        return 1;
    }
}

APART static void descend(long depth)
{
    if (depth)
        descend(depth - 1);
    sink++;
}

APART static void allocate(void)
{
    block = malloc(BLOCK_SIZE);
    free(block);
    sink++;
}

APART static void *in_thread(void *unused)
{
    for (int i = 0; i < THREAD_ROUNDS; i++)
        sink = choose(i);
    return unused;
}

int main(int argc, char **argv)
{
    int (*volatile pointer)(int) = through_pointer;
    for (int i = 0; i < ROUNDS; i++) {
        sink = choose(i) + pointer(i);
        allocate();
    }
    descend(argc > 1 ? strtol(argv[1], NULL, 10) : 3);
    pthread_t thread;
    return pthread_create(&thread, NULL, in_thread, NULL) || pthread_join(thread, NULL);
}

#endif
