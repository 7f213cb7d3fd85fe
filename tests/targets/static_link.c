// what: a static program, with the C library's start-up, formatting and jumps inside it
// build: gcc -O2 -static {src} -o {out}
#include "../cases/case.h"

#include <setjmp.h>
#include <signal.h>
#include <string.h>

static sigjmp_buf back;

static void jump_back(int number)
{
    siglongjmp(back, number);
}

int main(int argc, char **argv)
{
    char text[100];
    CHECK(argv[0] && signal(SIGUSR1, jump_back) != SIG_ERR);
    int number = sigsetjmp(back, 1);
    if (!number)
        CHECK(raise(SIGUSR1) != 0);
    CHECK(snprintf(text, sizeof text, "%d %5.2f %s %lx", number == SIGUSR1, argc / 3.0, "text", 1000L / argc) > 0);
    CHECK(strcmp(text, "1  0.33 text 3e8") == 0);
    return puts(text) < 0;
}
