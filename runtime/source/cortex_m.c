/* cortex_m.c: the port for Cortex-M. The clock is SysTick, and the profile goes to the debugger by semihosting.
 *
 * All but the masking is weak, so that a board can have a better clock, a serial line, or threads. */
#include "runtime/source/port.h"

#include <stddef.h>
#include <stdint.h>

/* That of QEMU's mps2 boards. */
#ifndef INLAY_CLOCK_HZ
#define INLAY_CLOCK_HZ 25000000
#endif

typedef struct {
    uint32_t control, reload, current;
} SysTick;

enum { TICK_ENABLE = 1, TICK_FROM_PROCESSOR = 4, TICK_WRAPPED = 1 << 16, LONGEST_RELOAD = 0xffffff };
enum { HOST_OPEN = 1, HOST_CLOSE = 2, HOST_WRITE = 5, MODE_WRITE_BINARY = 5 };

/* The compiler calls these for the runtime's structures, and the firmware may have no library. */
__attribute__((used)) static void *memcpy(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = ((const char *)from)[i];
    return to;
}

__attribute__((used)) static void *memset(void *to, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = (char)byte;
    return to;
}

/* It starts the timer unless the program has. It sees one wrap at most between two readings. */
__attribute__((weak)) unsigned long long inlay_port_clock(void)
{
    enum { FRACTION_BITS = 16 };
    static const uint64_t per_tick = (UINT64_C(1000000000) << FRACTION_BITS) / (INLAY_CLOCK_HZ);
    static uint64_t nanoseconds;
    static uint32_t fraction, previous;
    volatile SysTick *timer = (volatile SysTick *)0xe000e010;
    uint32_t control = timer->control, current = timer->current;
    if (!(control & TICK_ENABLE)) {
        timer->reload = LONGEST_RELOAD;
        timer->current = current = previous = 0;
        timer->control = TICK_ENABLE | TICK_FROM_PROCESSOR;
    } else if (timer->control & TICK_WRAPPED) {
        control = TICK_WRAPPED;
        current = timer->current;
    }
    uint32_t period = timer->reload + 1;
    current = current ? current : period; /* the flag is set on reaching 0, so that starts the next period */
    uint32_t ticks = previous ? previous - current + (control & TICK_WRAPPED || current > previous ? period : 0) : 0;
    previous = current;
    uint64_t elapsed = (ticks <= 2 * period ? ticks : 0) * per_tick + fraction;
    fraction = (uint32_t)elapsed % (1U << FRACTION_BITS);
    return nanoseconds += elapsed >> FRACTION_BITS;
}

static uintptr_t ask_host(uintptr_t operation, uintptr_t first, uintptr_t second, uintptr_t third)
{
    const uintptr_t arguments[] = {first, second, third};
    register uintptr_t r0 __asm__("r0") = operation;
    register const uintptr_t *r1 __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

__attribute__((weak)) void inlay_port_write(unsigned long offset, const void *bytes, unsigned long size)
{
    static const char name[] = "inlay.prof";
    static uintptr_t file;
    if (!offset)
        file = ask_host(HOST_OPEN, (uintptr_t)name, MODE_WRITE_BINARY, sizeof name - 1);
    ask_host(size ? HOST_WRITE : HOST_CLOSE, file, (uintptr_t)bytes, size);
}

unsigned long inlay_port_mask(void)
{
    unsigned long previous;
    __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(previous) : : "memory");
    return previous;
}

void inlay_port_unmask(unsigned long previous)
{
    __asm__ volatile("msr primask, %0" : : "r"(previous) : "memory");
}

__attribute__((weak)) unsigned long inlay_port_thread(void)
{
    return 0;
}
