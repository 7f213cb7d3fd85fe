// what: a handler sees the original address of a fault, changes a register, and goes on past it in the middle of a block
// build: gcc -O2 {src} -o {out}
#include "../../cases/case.h"

#include <signal.h>
#include <ucontext.h>

long load_or_five(const long *);
extern const char faults_on_load[];

ASSEMBLY("fn load_or_five\n"
         "    .cfi_startproc\n"
         "    mov x2, 3\n"
         ".globl faults_on_load; faults_on_load:\n"
         "    ldr x1, [x0]\n"
         "    mov x0, 0\n"
         "1:  add x0, x0, x1\n"
         "    subs x2, x2, 1\n"
         "    b.ne 1b\n"
         "    ret\n"
         "    .cfi_endproc\n");

static void skip(int number, siginfo_t *info, void *context)
{
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    CHECK(number == SIGSEGV && !info->si_addr && machine->pc == (unsigned long)faults_on_load && machine->regs[2] == 3);
    machine->regs[1] = 5;
    machine->regs[16] = machine->regs[17] = 1;
    machine->pc += 4;
}

int main(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = skip, .sa_flags = SA_SIGINFO}, NULL);
    for (int i = 0; i < 3; i++)
        CHECK(load_or_five(NULL) == 15);
    puts("ok");
    return 0;
}
