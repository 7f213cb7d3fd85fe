/* stack_limit.c: linked into a program for ARMv8-M, which then faults if its stack pointer falls too far. */
#include "board.h"

extern char stack_top[];

enum { STACK_SIZE = 64 << 10 };

static uintptr_t wanted_limit(void)
{
    return (uintptr_t)stack_top - STACK_SIZE;
}

static void check_limit(void)
{
    uintptr_t limit;
    __asm__ volatile("mrs %0, msplim" : "=r"(limit));
    CHECK(limit == wanted_limit());
}

__attribute__((constructor)) static void set_limit(void)
{
    __asm__ volatile("msr msplim, %0" : : "r"(wanted_limit()));
    CHECK(atexit(check_limit) == 0);
}
