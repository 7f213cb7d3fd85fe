// what: calls step 100 times, then 20 times in a child and 3 times after it; or 100 times, then 7 after an exec
// build: gcc -O2 {src} -o {out}
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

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

    pid_t child = fork();
    if (child == 0) {
        call_step(20);
        return 0;
    }
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    call_step(3);
    printf("%d\n", child);
    return 0;
}
