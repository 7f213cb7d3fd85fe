// what: calls step 1,000 times, then ends in the way that its argument names
// build: gcc -O2 {src} -o {out}
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

static int *volatile nowhere;

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "return";
    call_step(1000);
    printf("%ld steps\n", steps);
    CHECK(fflush(stdout) == 0);
    if (strcmp(how, "_exit") == 0)
        _exit(3);
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "kill") == 0)
        kill(getpid(), SIGKILL);
    if (strcmp(how, "crash") == 0)
        *nowhere = 1;
    if (strcmp(how, "exec") == 0)
        execl("/bin/true", "true", (char *)NULL);
    return 0;
}
