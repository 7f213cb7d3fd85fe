// what: with no symbols or unwind tables, a handler known only to sigaction reads and changes the program counter
// build: gcc -O2 -s -fno-asynchronous-unwind-tables {src} -o {out}
// needs: static
// ends: exit 0
#define _GNU_SOURCE
#include <signal.h>
#include <ucontext.h>

#include "case.h"

int trap_then_fail(void);
extern const char after_trap[], succeed[];

ASSEMBLY("fn trap_then_fail\n"
         "    int3\n"
         "after_trap:\n"
         "    xor %eax, %eax\n"
         "    ret\n"
         "succeed:\n"
         "    mov $1, %eax\n"
         "    ret\n");

static void on_trap(int number, siginfo_t *info, void *context)
{
    greg_t *pc = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    if (number == info->si_signo && *pc == (greg_t)after_trap)
        *pc = (greg_t)succeed;
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
    sigemptyset(&action.sa_mask);
    sigaction(SIGTRAP, &action, NULL);
    CHECK(trap_then_fail());
    puts("the handler saw the original address");
    return 0;
}
