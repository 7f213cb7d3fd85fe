// what: a storm of signals, in both kinds of frame, sees only original addresses and changes no register (count varies)
// build: gcc -O2 -D_GNU_SOURCE -fPIE -pie {src} -o {out}
// needs: static
// ends: exit 0
#include "../../cases/case.h"

#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>

enum { ROUNDS = 500000, LAPS = 4, MARK_EAX = 0x1111, MARK_ECX = 0x2222 };

/* Every kind of sequence in the copy, with eax, ecx and the carry flag fixed from `steady` to `steady_end`. */
__asm__(".text\n.globl churn, steady, steady_end, churn_leaf\n.type churn, @function\n"
        "churn: push %ebx\n push %esi\n mov 12(%esp), %esi\n call 1f\n"
        "1: pop %ebx\n lea churn_leaf - 1b(%ebx), %edx\n lea 3f - 1b(%ebx), %ebx\n"
        "mov $0x1111, %eax\n mov $0x2222, %ecx\n stc\n"
        "steady: call *%edx\n jnc 4f\n jmp *%ebx\n"
        "3: jnc 4f\n dec %esi\n jnz steady\n"
        "steady_end: add %ecx, %eax\n4: pop %esi\n pop %ebx\n ret\n"
        ".type churn_leaf, @function\nchurn_leaf: jc 5f\n ud2\n5: ret\n");
int churn(int rounds);
extern char steady[], steady_end[];

static volatile int strays, signals;
static int (*volatile busy)(int) = churn;

static void check_context(const greg_t *registers)
{
    char *pc = (char *)registers[REG_EIP];
    if (pc >= steady && pc < steady_end)
        strays += registers[REG_EAX] != MARK_EAX || registers[REG_ECX] != MARK_ECX || !(registers[REG_EFL] & 1);
    signals++;
    strays += busy(1) != MARK_EAX + MARK_ECX;
}

static void on_rich(int number, siginfo_t *info, void *context)
{
    strays += info->si_signo != number;
    check_context(((ucontext_t *)context)->uc_mcontext.gregs);
}

/* Without SA_SIGINFO, the registers follow the number on the stack. */
static void on_plain(int number, mcontext_t context)
{
    (void)number;
    check_context(context.gregs);
}

static void skip_fault(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    CHECK(number == SIGILL && info->si_addr == (void *)registers[REG_EIP] && *(short *)info->si_addr == 0x0b0f);
    registers[REG_EIP] += 2;
    registers[REG_EAX] = 7;
}

int main(int count, char **arguments)
{
    sigaction(SIGILL, &(struct sigaction){.sa_sigaction = skip_fault, .sa_flags = SA_SIGINFO}, NULL);
    int result = 0;
    __asm__ volatile("ud2" : "+a"(result));
    CHECK(result == 7);
    struct sigaction actions[] = {{.sa_sigaction = on_rich, .sa_flags = SA_SIGINFO}, {.sa_handler = (void *)on_plain}};
    for (int lap = 0; lap < LAPS; lap++) {
        sigaction(SIGALRM, &actions[lap % 2], NULL);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
        CHECK(churn(ROUNDS) == MARK_EAX + MARK_ECX);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    CHECK(!strays);
    if (count > 1 && arguments[1][0])
        printf("%d\n", LAPS * ROUNDS + signals);
}
