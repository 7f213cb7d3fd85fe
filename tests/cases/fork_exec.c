// what: fork, vfork, posix_spawn and exec of /proc/self/exe, with a failed exec and an empty environment
// build: gcc -O2 {src} -o {out}
// needs: static
// ends: exit 0
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

static const char self[] = "/proc/self/exe";
static char *no_environment[] = {NULL};
static volatile int touched;

static OPAQUE int work(int n)
{
    volatile int sum = 0;
    for (int i = 1; i <= n; i++)
        sum += i;
    return sum;
}

static int status_of(pid_t child)
{
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

int main(int argc, char **argv, char **envp)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    if (argc > 1) {
        CHECK(strcmp(argv[0], "renamed") == 0 && envp[0] == NULL);
        puts(argv[1]);
        return work(atoi(argv[2]));
    }

    pid_t child = fork();
    if (child == 0) {
        touched = 1;
        exit(work(4));
    }
    CHECK(status_of(child) == 10 && !touched);
    puts("forked");

    char *vfork_args[] = {"renamed", "vforked", "5", NULL};
    if ((child = vfork()) == 0) {
        touched = 1; // the child borrows the parent's memory
        execve(self, vfork_args, no_environment);
        _exit(127);
    }
    CHECK(status_of(child) == 15 && touched);

    char *spawn_args[] = {"renamed", "spawned", "6", NULL};
    CHECK(posix_spawn(&child, self, NULL, NULL, spawn_args, no_environment) == 0);
    CHECK(status_of(child) == 21);
    CHECK(posix_spawn(&child, "/dev/null/absent", NULL, NULL, spawn_args, no_environment) == ENOTDIR);

    char *exec_args[] = {"renamed", "replaced", "0", NULL};
    CHECK(execve("/dev/null/absent", exec_args, no_environment) == -1 && errno == ENOTDIR);
    execve(self, exec_args, no_environment);
    return 1;
}
