// what: calls step 100 times, then 7 after exec; or 20 after fork or vfork, or 7 after spawn, and 3 in the parent
// build: gcc -O2 {src} -o {out}
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static pid_t vfork_and_step(void)
{
    pid_t child = vfork(); /* NOLINT: vfork is what is tested */
    if (child == 0) {
        call_step(20); /* NOLINT */
        _exit(0);
    }
    return child;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (strcmp(argv[1], "after-exec") == 0) {
        call_step(7);
        return 0;
    }
    call_step(100);
    if (strcmp(argv[1], "exec") == 0)
        CHECK(execl("/proc/self/exe", argv[0], "after-exec", (char *)NULL) == 0);

    pid_t child;
    if (strcmp(argv[1], "spawn") == 0) {
        CHECK(posix_spawn(&child, argv[0], NULL, NULL, (char *[]){argv[0], "after-exec", NULL}, NULL) == 0);
    } else if (strcmp(argv[1], "vfork") == 0) {
        child = vfork_and_step();
    } else if ((child = fork()) == 0) {
        call_step(20);
        return 0;
    }
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    call_step(3);
    printf("%d\n", child);
    return 0;
}
