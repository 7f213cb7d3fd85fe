// what: forced unwinding by pthread_exit and by pthread_cancel, blocked and spinning (count varies)
// build: gcc -O2 -pthread -fexceptions -fnon-call-exceptions {src} -o {out}
// needs: static
// ends: exit 0
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "case.h"

enum { EXITS, BLOCKS, SPINS };
static char order[8];
static _Atomic int ready;

static void note(void *text)
{
    strcat(order, text);
}
static void note_variable(char **text)
{
    note(*text);
}

// The signal arrives at an arbitrary instruction here, and unwinding starts from it.
static OPAQUE void spin(void)
{
    for (ready = 1;;)
        __builtin_ia32_pause();
}

static OPAQUE void inner(long how)
{
    __attribute__((cleanup(note_variable))) char *name = "i";
    if (how == EXITS)
        pthread_exit(order);
    if (how == SPINS) {
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
        spin();
    }
    for (ready = 1;;)
        pause();
}

static void *outer(void *how)
{
    pthread_cleanup_push(note, "o");
    inner((long)how);
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void)
{
    for (long how = EXITS; how <= SPINS; how++) {
        pthread_t thread;
        void *result;
        order[0] = 0;
        ready = 0;
        CHECK(pthread_create(&thread, NULL, outer, (void *)how) == 0);
        if (how != EXITS) {
            while (!ready)
                usleep(50);
            CHECK(pthread_cancel(thread) == 0);
        }
        CHECK(pthread_join(thread, &result) == 0);
        CHECK(result == (how == EXITS ? order : PTHREAD_CANCELED));
        CHECK(strcmp(order, "io") == 0);
        printf("thread %ld cleaned up: %s\n", how, order);
    }
    return 0;
}
