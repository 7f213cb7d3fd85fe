// what: a child that shares memory but not signal handlers sets one, as LeakSanitizer's does (count varies)
// build: gcc -O2 {src} -o {out}
// needs: process
// ends: exit 0
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "case.h"

static volatile int in_parent, in_child;

static void parents_handler(int number)
{
    in_parent += number == SIGUSR1;
}

static void childs_handler(int number)
{
    in_child += number == SIGUSR1;
}

static int child(void *unused)
{
    return unused || signal(SIGUSR1, childs_handler) != parents_handler || raise(SIGUSR1);
}

int main(void)
{
    static char stack[1 << 17];
    int status;
    signal(SIGUSR1, parents_handler);
    CHECK(waitpid(clone(child, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL), &status, 0) > 0 && status == 0);
    raise(SIGUSR1);
    CHECK(in_parent == 1 && in_child == 1);
    puts("ok");
}
