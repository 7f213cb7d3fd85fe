// what: calls step 100 times, prints its pid, waits for a line, then calls step 20 times and runs a shell
// build: gcc -O2 {src} -o {out}
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

static void leave(int number)
{
    _exit(number);
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "";
    if (strcmp(how, "catch") == 0)
        CHECK(signal(SIGTERM, leave) != SIG_ERR && signal(SIGINT, leave) != SIG_ERR);
    call_step(100);
    if (strcmp(how, "daemon") == 0)
        CHECK(daemon(1, 1) == 0);
    printf("%d is ready\n", getpid());
    char line[16];
    CHECK(fflush(stdout) == 0 && fgets(line, sizeof line, stdin));
    call_step(20);
    return system("echo done") != 0; /* NOLINT(cert-env33-c) */
}
