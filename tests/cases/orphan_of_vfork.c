// what: a child of vfork goes on after its parent is killed, with a thread in the middle of sigaction (count varies)
// build: gcc -O2 -pthread {src} -o {out}
// needs: process
// ends: exit 0
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "case.h"

enum { ROUNDS = 10 };

static volatile int is_busy;

static void *set_handlers(void *unused)
{
    while (signal(SIGUSR1, SIG_IGN) != SIG_ERR)
        is_busy = 1;
    return unused;
}

// NOLINTBEGIN(clang-analyzer-*vfork,clang-analyzer-unix.Vfork)
static void leave_orphan(int done)
{
    pthread_t thread;
    pid_t parent = getpid();
    CHECK(pthread_create(&thread, NULL, set_handlers, NULL) == 0);
    while (!is_busy)
        usleep(100);
    if (vfork() == 0 && kill(parent, SIGKILL) == 0)
        while (getppid() == parent)
            usleep(100);
    _exit(signal(SIGUSR1, SIG_DFL) == SIG_ERR || write(done, "", 1) != 1);
}
// NOLINTEND(clang-analyzer-*vfork,clang-analyzer-unix.Vfork)

int main(void)
{
    int done[2];
    CHECK(pipe(done) == 0);
    for (int i = 0; i < ROUNDS; i++) {
        char byte;
        if (fork() == 0)
            leave_orphan(done[1]);
        CHECK(read(done[0], &byte, 1) == 1);
    }
    puts("ok");
}
