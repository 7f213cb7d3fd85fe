// what: a library makes the fork system call itself; step runs 103 times in the parent and 20 in the child
// build: gcc -O2 -fPIC -shared -DLIBRARY {src} -o {out}.so && gcc -O2 {src} {out}.so -o {out}
#define _GNU_SOURCE
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t split(void);
/* Gives 1 in the child. */
int split_with_flag(pid_t *child);

#ifdef LIBRARY
pid_t split(void)
{
    return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

int split_with_flag(pid_t *child)
{
    return (*child = split()) == 0;
}
#else
#include "work.h"

static OPAQUE pid_t split_by_tail_call(void)
{
    return split();
}

static OPAQUE pid_t fork_by_tail_call(void)
{
    return _Fork();
}

int main(int argc, char **argv)
{
    pid_t (*volatile pointer)(void) = split;
    CHECK(argc == 2);
    call_step(100);
    pid_t child = strcmp(argv[1], "import") == 0    ? split()
                  : strcmp(argv[1], "pointer") == 0 ? pointer()
                  : strcmp(argv[1], "tail") == 0    ? split_by_tail_call()
                  : strcmp(argv[1], "_Fork") == 0   ? fork_by_tail_call()
                                                    : -1;
    if (strcmp(argv[1], "flag") == 0)
        split_with_flag(&child);
    if (child == 0) {
        call_step(20);
        _exit(0);
    }
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    call_step(3);
    printf("%d\n", child);
    return 0;
}
#endif
