/* machine.h: what the rest of the runtime needs from AArch64. */
#ifndef INLAY_RUNTIME_AARCH64_MACHINE_H
#define INLAY_RUNTIME_AARCH64_MACHINE_H

#include "runtime/runtime.h"

#include <sys/syscall.h>

#pragma GCC visibility push(hidden)

static inline long system_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c, x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e, x5 __asm__("x5") = f, x8 __asm__("x8") = number;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8) : "memory");
    return x0;
}

static inline uintptr_t thread_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer));
    return pointer;
}

static inline void set_thread_pointer(uintptr_t pointer)
{
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
}

/* What the instruction adds to the window, on the way to a counter. */
static inline uintptr_t offset_in_field(uint32_t instruction)
{
    return (uintptr_t)(instruction >> 10 & 0xfff) << 12;
}

static inline void write_instruction(uintptr_t address, uint32_t instruction)
{
    *(uint32_t *)address = instruction;
    __asm__ volatile("dc cvau, %0; dsb ish; ic ivau, %0; dsb ish; isb" : : "r"(address) : "memory");
}

static inline void add_to_field(uint8_t *field, int64_t shift)
{
    write_instruction((uintptr_t)field, *(uint32_t *)field + ((uint32_t)(shift / 4096) << 10));
}

#define SEALS_CALLS

static inline void write_jump(uintptr_t from, uintptr_t to)
{
    write_instruction(from, 0x14000000 | (uint32_t)((to - from) / 4 % (1U << 26)));
}

#include "runtime/risc/window.h"

#pragma GCC visibility pop

#endif
