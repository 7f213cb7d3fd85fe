// what: a call into libc is made 5 times, and then faults 3 times on a stack that is not there; the handler jumps out
// build: gcc -O2 {src} -o {out}
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>

enum { STACK_SIZE = 1 << 16 };

void call_on(char *stack);
extern const char at_call[];
__asm__(".globl call_on, at_call\n.type call_on, @function\ncall_on: .cfi_startproc\n"
        "push %rbx; mov %rsp, %rbx; mov %rdi, %rsp\n"
        "at_call: call getpid@plt\n"
        "mov %rbx, %rsp; pop %rbx; ret\n.cfi_endproc\n.size call_on, . - call_on");

static sigjmp_buf restart;
static volatile int faults_at_call;

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    faults_at_call += ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] == (greg_t)at_call;
    siglongjmp(restart, 1);
}

int main(void)
{
    static char alternate[STACK_SIZE];
    char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK}, NULL);
    for (int i = 0; i < 5; i++)
        call_on(stack + STACK_SIZE);
    mprotect(stack, STACK_SIZE, PROT_NONE);
    for (volatile int i = 0; i < 3; i++)
        if (!sigsetjmp(restart, 1))
            call_on(stack + STACK_SIZE);
    printf("%d\n", faults_at_call);
}
