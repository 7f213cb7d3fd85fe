// what: timer signals on an alternate stack interrupt a call-free loop at arbitrary instructions (count varies)
// build: gcc -O2 {src} -o {out}
// needs: static
// ends: exit 0
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <ucontext.h>

#include "case.h"

// Loops until *stop is set; returns 0 if its carry flag and red-zone slot always survived.
long spin(volatile int *stop);
extern const char spin_end[];

ASSEMBLY("fn spin\n"
         "    xor %eax, %eax\n"
         "    xor %edx, %edx\n"
         "1:  inc %rdx\n"
         "    mov %rdx, -8(%rsp)\n"
         "    stc\n"
         "    jmp 2f\n"
         "2:  adc $0, %rax\n"
         "    pause\n"
         "    cmp -8(%rsp), %rax\n"
         "    jne 3f\n"
         "    cmpl $0, (%rdi)\n"
         "    je 1b\n"
         "3:  sub -8(%rsp), %rax\n"
         "    ret\n"
         "spin_end:\n");

static char alternate[65536];
static volatile int stop, wrong_stack, in_loop;

static void tick(int sig, siginfo_t *info, void *context)
{
    char here, *pc = (char *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    (void)sig, (void)info;
    wrong_stack |= &here < alternate || &here >= alternate + sizeof alternate;
    in_loop += pc >= (char *)spin && pc < spin_end;
    stop = 1;
}

int main(void)
{
    stack_t stack = {.ss_sp = alternate, .ss_size = sizeof alternate};
    struct sigaction action = {.sa_sigaction = tick, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    CHECK(sigaltstack(&stack, NULL) == 0 && sigaction(SIGALRM, &action, NULL) == 0);

    // A tick may come before the loop starts, so the delay grows until ten have landed inside it.
    for (int round = 0; in_loop < 10 && round < 200; round++) {
        struct itimerval once = {.it_value.tv_usec = 20 + round * round};
        stop = 0;
        CHECK(setitimer(ITIMER_REAL, &once, NULL) == 0);
        CHECK(spin(&stop) == 0);
    }
    CHECK(in_loop == 10 && !wrong_stack);
    printf("%d ticks inside the loop\n", in_loop);
    return 0;
}
