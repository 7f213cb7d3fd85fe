// what: an exec amid a stream of signals gets through, with the mask that the program set (count varies)
// build: gcc -O2 -pthread {src} -o {out}
// needs: process
// ends: exit 0
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "case.h"

static volatile int handled;
static pthread_t first;

static void on_signal(int number)
{
    handled = number;
}

/* SIGWINCH is harmless if it is still pending in the new program. */
static void *storm(void *unused)
{
    while (pthread_kill(first, SIGWINCH) == 0)
        usleep(1);
    return unused;
}

int main(int argc, char **argv)
{
    const char *rounds_left = argc > 1 ? argv[1] : "....................";
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    CHECK(!sigismember(&mask, SIGWINCH) && sigismember(&mask, SIGUSR1) == (argc > 1));
    if (!*rounds_left)
        return puts("ok") < 0;
    sigaddset(&mask, SIGUSR1);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    signal(SIGWINCH, on_signal);
    first = pthread_self();
    pthread_t sender;
    CHECK(pthread_create(&sender, NULL, storm, NULL) == 0);
    while (!handled)
        ;
    CHECK(execl("/", "/", NULL) < 0);
    CHECK(execl("/proc/self/exe", argv[0], rounds_left + 1, NULL) == 0);
}
