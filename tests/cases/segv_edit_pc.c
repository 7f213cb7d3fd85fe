// what: SIGSEGV, SIGILL, SIGFPE and SIGTRAP handlers that check the exact PC and registers, then change them
// build: gcc -O2 {src} -o {out}
// needs: static
// ends: exit 0
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#include "case.h"

long bad_load(void), bad_opcode(void), bad_divide(void), breakpoint(void);
extern const char at_load[], at_opcode[], at_divide[], after_breakpoint[];

// Each fault is in the middle of a block; the handler resumes two bytes past the reported PC.
ASSEMBLY(".macro begin name; fn \\name; mov $77, %eax; mov $8, %ecx; xor %edx, %edx; .endm\n"
         ".macro finish; add $1, %rax; ret; .endm\n"
         "    begin bad_load\n"
         "at_load:\n"
         "    mov (%rcx), %eax\n"
         "    finish\n"
         "    begin bad_opcode\n"
         "at_opcode:\n"
         "    ud2\n"
         "    finish\n"
         "    begin bad_divide\n"
         "at_divide:\n"
         "    div %edx\n"
         "    finish\n"
         "    begin breakpoint\n"
         "    int3\n"
         "after_breakpoint:\n"
         "    xor %eax, %eax\n"
         "    finish\n");

static const char *volatile seen_pc;
static void *volatile seen_address;

static void repair(int sig, siginfo_t *info, void *context)
{
    greg_t *reg = ((ucontext_t *)context)->uc_mcontext.gregs;
    seen_pc = (const char *)reg[REG_RIP];
    seen_address = info->si_addr;
    reg[REG_RAX] += 1000 * sig;
    reg[REG_RIP] += 2;
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = repair, .sa_flags = SA_SIGINFO};
    static const int signals[] = {SIGSEGV, SIGILL, SIGFPE, SIGTRAP};
    for (int i = 0; i < 4; i++)
        CHECK(sigaction(signals[i], &action, NULL) == 0);
    for (int round = 0; round < 3; round++) {
        CHECK(bad_load() == 1000 * SIGSEGV + 78 && seen_pc == at_load && seen_address == (void *)8);
        CHECK(bad_opcode() == 1000 * SIGILL + 78 && seen_pc == at_opcode && seen_address == at_opcode);
        CHECK(bad_divide() == 1000 * SIGFPE + 78 && seen_pc == at_divide && seen_address == at_divide);
        CHECK(breakpoint() == 1000 * SIGTRAP + 78 && seen_pc == after_breakpoint);
    }
    puts("12 faults repaired");
    return 0;
}
