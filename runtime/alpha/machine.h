/* machine.h: what the rest of the runtime needs from Alpha. */
#ifndef INLAY_RUNTIME_ALPHA_MACHINE_H
#define INLAY_RUNTIME_ALPHA_MACHINE_H

#include "runtime/runtime.h"

#include <sys/syscall.h>

#pragma GCC visibility push(hidden)

/* The kernel says in a3 whether the result is an error. */
static inline long system_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long v0 __asm__("$0") = number, a0 __asm__("$16") = a, a1 __asm__("$17") = b, a2 __asm__("$18") = c;
    register long a3 __asm__("$19") = d, a4 __asm__("$20") = e, a5 __asm__("$21") = f;
    __asm__ volatile("callsys"
                     : "+r"(v0), "+r"(a0), "+r"(a1), "+r"(a2), "+r"(a3), "+r"(a4), "+r"(a5)
                     :
                     : "$1", "$2", "$3", "$4", "$5", "$6", "$7", "$8", "$22", "$23", "$24", "$25", "$27", "$28",
                       "memory");
    return a3 ? -v0 : v0;
}

static inline uintptr_t thread_pointer(void)
{
    register uintptr_t v0 __asm__("$0");
    __asm__ volatile("call_pal 0x9e" : "=r"(v0));
    return v0;
}

static inline void set_thread_pointer(uintptr_t pointer)
{
    register uintptr_t a0 __asm__("$16") = pointer;
    __asm__ volatile("call_pal 0x9f" : : "r"(a0) : "memory");
}

/* What the instruction adds to the window, on the way to a counter. */
static inline uintptr_t offset_in_field(uint32_t instruction)
{
    return (uintptr_t)(instruction & 0xffff) << 16;
}

static inline void add_to_field(uint8_t *field, int64_t shift)
{
    *(uint32_t *)field += (uint32_t)(shift / 65536);
    __asm__ volatile("call_pal 0x86" : : : "memory"); /* imb */
}

#include "runtime/risc/window.h"

#pragma GCC visibility pop

#endif
