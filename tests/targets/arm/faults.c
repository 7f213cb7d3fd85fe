// what: handlers of faults in both encodings and in an IT block see the original PC, and move it to the other encoding
// build: gcc -O2 {src} -o {out}
#include "arm.h"

#include <signal.h>
#include <ucontext.h>

enum { THUMB = 0x20, IT_STATE = 0x0600fc00 };

int thumb_loads(const int *), arm_loads(const int *), thumb_traps(void);
extern const char faults_in_thumb[], faults_in_arm[], faults_as_trap[], arm_rescue[];

ARM_ASSEMBLY("thumb thumb_loads\n"
             "    cmp r0, #0\n"
             "    itte eq\n"
             "faults_in_thumb: ldreq r0, [r0]\n"
             "    addeq r0, #1\n"
             "    movne r0, #0\n"
             "    bx lr\n"
             "arm arm_loads\n"
             "faults_in_arm: ldr r0, [r0]\n"
             "    add r0, r0, #2\n"
             "    bx lr\n"
             "thumb thumb_traps\n"
             "    movs r0, #5\n"
             "faults_as_trap: udf #0\n"
             "arm unused\n"
             "    mov r0, #0\n"
             "arm_rescue: add r0, r0, #30\n"
             "    bx lr\n");

static const int forty = 40;
static const char *volatile expected;

IN_ARM static void mend_pointer(int number, siginfo_t *info, void *data)
{
    mcontext_t *context = &((ucontext_t *)data)->uc_mcontext;
    CHECK(number == SIGSEGV && !info->si_addr && context->arm_pc == (unsigned long)expected);
    CHECK((context->arm_cpsr & THUMB) == (expected == faults_in_thumb ? THUMB : 0));
    CHECK(!(context->arm_cpsr & IT_STATE) == (expected != faults_in_thumb));
    context->arm_r0 = (unsigned long)&forty;
}

static void go_to_rescue(int number, siginfo_t *info, void *data)
{
    mcontext_t *context = &((ucontext_t *)data)->uc_mcontext;
    CHECK(number == SIGILL && info->si_addr == faults_as_trap && context->arm_pc == (unsigned long)faults_as_trap);
    context->arm_pc = (unsigned long)arm_rescue;
    context->arm_cpsr &= ~(unsigned long)THUMB;
}

int main(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = mend_pointer, .sa_flags = SA_SIGINFO}, NULL);
    sigaction(SIGILL, &(struct sigaction){.sa_sigaction = go_to_rescue, .sa_flags = SA_SIGINFO}, NULL);
    expected = faults_in_thumb;
    CHECK(thumb_loads(NULL) == 41);
    expected = faults_in_arm;
    CHECK(arm_loads(NULL) == 42);
    CHECK(thumb_traps() == 35);
    puts("ok");
    return 0;
}
