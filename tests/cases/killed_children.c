// what: children are killed in the middle of an exec and never collected, and another then runs (count varies)
// build: gcc -O2 {src} -o {out}
// needs: process
// ends: exit 0
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

enum { CHILDREN = 100 };

int main(void)
{
    int ready[2];
    CHECK(pipe(ready) == 0);
    for (int i = 0; i < CHILDREN; i++) {
        char byte = 0;
        pid_t child = fork();
        CHECK(child >= 0);
        if (child == 0 && write(ready[1], &byte, 1) == 1)
            for (;;)
                execl("/", "/", NULL);
        CHECK(read(ready[0], &byte, 1) == 1);
        usleep(500);
        kill(child, SIGKILL);
    }
    int status;
    pid_t last = fork();
    if (last == 0)
        _exit(0);
    CHECK(waitpid(last, &status, 0) == last && status == 0);
    puts("ok");
}
