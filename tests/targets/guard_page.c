// what: runs into a stack guard with frames of many sizes; the handler lifts the guard or jumps out (count varies)
// build: gcc -O2 {src} -o {out}
#include "../cases/case.h"

#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>

enum { GUARD_SIZE = 8192, LARGEST_FRAME = 640, FRAME_STEP = 8 };

static char *guard;
static sigjmp_buf out;
static volatile sig_atomic_t jumps_out, overflows;
static long calls;

/* Gives the number of frames that it took to pass the guard. */
static OPAQUE long counted(size_t size)
{
    volatile char frame[size];
    calls++;
    frame[0] = 1;
    long deeper = (uintptr_t)frame < (uintptr_t)guard ? 0 : counted(size);
    __asm__ volatile("" : : "r"(frame) : "memory"); /* the frame must outlive the call */
    return deeper + 1;
}

static void on_overflow(int number, siginfo_t *info, void *context)
{
    (void)context;
    CHECK((uintptr_t)info->si_addr - (uintptr_t)guard < GUARD_SIZE);
    CHECK(mprotect(guard, GUARD_SIZE, PROT_READ | PROT_WRITE) == 0);
    overflows++;
    if (jumps_out)
        siglongjmp(out, number);
}

static OPAQUE void overflow(size_t size)
{
    long before = calls;
    overflows = 0;
    CHECK(mprotect(guard, GUARD_SIZE, PROT_NONE) == 0);
    if (!sigsetjmp(out, 1)) {
        long frames = counted(size);
        CHECK(frames == calls - before);
    }
    CHECK(overflows == 1);
}

int main(int argc, char **argv)
{
    static char alternate[1 << 17];
    struct sigaction action = {.sa_sigaction = on_overflow, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    CHECK(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL) == 0);
    CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
    guard = (char *)(((uintptr_t)&action & -(uintptr_t)GUARD_SIZE) - 3 * GUARD_SIZE);
    bool tells = argc > 1 && argv[1];
    for (size_t size = FRAME_STEP; size <= LARGEST_FRAME; size += FRAME_STEP) {
        jumps_out = !tells && size / FRAME_STEP % 3 == 0; /* which may cut a call short before it has counted itself */
        overflow(size);
    }
    printf("%ld calls\n", tells ? calls : 0);
    return 0;
}
