/* machine.h: what the rest of the runtime needs from ARMv7. */
#ifndef INLAY_RUNTIME_ARM_MACHINE_H
#define INLAY_RUNTIME_ARM_MACHINE_H

#include "abi/arm.h"
#include "runtime/runtime.h"

#include <sys/syscall.h>

#define WINDOW_REACH ARM_WINDOW_SIZE
#define SEALS_CALLS

_Static_assert(FIXED_BASE == ARM_FIXED_BASE, "target.mk and `inlay` agree");

#pragma GCC visibility push(hidden)

/* system_call.S */
long system_call(long number, long a, long b, long c, long d, long e, long f);
/* entry.S. Calls a function on another stack, and keeps the floating-point registers from it. */
void call_on_stack(void (*function)(void *), void *argument, void *stack_top);

static inline uintptr_t thread_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("mrc p15, 0, %0, c13, c0, 3" : "=r"(pointer));
    return pointer;
}

/* Linux keeps this register for each thread, and hands it on to new ones. It is 0 in a new program. */
static inline uintptr_t get_window(void)
{
    uintptr_t directory;
    __asm__ volatile("mrc p15, 0, %0, c13, c0, 2" : "=r"(directory));
    return directory ? directory - ARM_DIRECTORY : FIXED_BASE;
}

/* A word in the calling thread's window. */
static inline uintptr_t window_word(uintptr_t offset)
{
    return *(const volatile uintptr_t *)(get_window() + offset);
}

/* window.c */
void set_window(uintptr_t window);
/* From a code pointer, to an address less than 4 MiB further on. */
void write_jump(uintptr_t from, uintptr_t to);
/* Adds to a field of the copy that holds an offset. */
void add_to_field(uint8_t *field, int64_t shift);

#pragma GCC visibility pop

#endif
