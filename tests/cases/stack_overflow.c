// what: overflows the main stack twice: recovers once on an alternate stack, then dies (count varies)
// build: gcc -O2 {src} -o {out}
// needs: static
// ends: signal 11
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "case.h"

enum { LIMIT = 512 * 1024 };
static sigjmp_buf recovery;
static char *volatile deepest, *volatile fault;

static OPAQUE int recurse(int depth)
{
    volatile char frame[200];
    frame[0] = depth;
    deepest = (char *)__builtin_frame_address(0);
    return depth < 0 ? 0 : recurse(depth + 1) + frame[0];
}

static void on_overflow(int sig, siginfo_t *info, void *context)
{
    (void)context;
    fault = info->si_addr;
    siglongjmp(recovery, sig);
}

int main(void)
{
    static char alternate[65536];
    struct sigaction action = {.sa_sigaction = on_overflow, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND};
    CHECK(setrlimit(RLIMIT_STACK, &(struct rlimit){LIMIT, LIMIT}) == 0);
    CHECK(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL) == 0);
    CHECK(sigaction(SIGSEGV, &action, NULL) == 0);

    if (!sigsetjmp(recovery, 1))
        recurse(0);
    CHECK(fault && labs(deepest - fault) < 4096);
    puts("recovered once");
    fflush(stdout);
    recurse(0);
    return 1;
}
