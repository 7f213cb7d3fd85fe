/* machine.h: what the rest of the runtime needs from x86-64. */
#ifndef INLAY_RUNTIME_X86_64_MACHINE_H
#define INLAY_RUNTIME_X86_64_MACHINE_H

#include "runtime/runtime.h"

#include <asm/prctl.h>
#include <sys/syscall.h>

#pragma GCC visibility push(hidden)

static inline long system_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline uintptr_t thread_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

static inline __attribute__((always_inline)) uintptr_t stack_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("mov %%rsp, %0" : "=r"(pointer));
    return pointer;
}

/* A word in the calling thread's window. */
static inline uint64_t window_word(uintptr_t offset)
{
    uint64_t word;
    __asm__ volatile("mov %%gs:(%1), %0" : "=r"(word) : "r"(offset) : "memory");
    return word;
}

static inline uintptr_t get_window(void)
{
    uintptr_t window = 0;
    system_call(SYS_arch_prctl, ARCH_GET_GS, (long)&window, 0, 0, 0, 0);
    return window;
}

static inline void set_window(uintptr_t window)
{
    system_call(SYS_arch_prctl, ARCH_SET_GS, (long)window, 0, 0, 0, 0);
}

/* Adds to a field of the copy that holds an offset. */
static inline void add_to_field(uint8_t *field, int64_t shift)
{
    uint32_t offset;
    __builtin_memcpy(&offset, field, sizeof offset);
    offset += (uint32_t)shift;
    __builtin_memcpy(field, &offset, sizeof offset);
}

/* entry.S. Calls a function on another stack, and keeps the floating-point registers from it. */
void call_on_stack(void (*function)(void *), void *argument, void *stack_top);

#pragma GCC visibility pop

#endif
