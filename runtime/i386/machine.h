/* machine.h: what the rest of the runtime needs from i386.
 *
 * A thread's window is the base of a segment: the last of the three that the kernel keeps for each thread, since C
 * libraries take the first that is free. */
#ifndef INLAY_RUNTIME_I386_MACHINE_H
#define INLAY_RUNTIME_I386_MACHINE_H

#include "runtime/runtime.h"

#include <asm/ldt.h>
#include <sys/syscall.h>

#pragma GCC visibility push(hidden)

/* Its branches go through the window, so two threads cannot share one even at the price of lost counts. */
#define CAN_SHARE_WINDOW false

/* system_call.S */
long system_call(long number, long a, long b, long c, long d, long e, long f);
/* entry.S. Calls a function on another stack, and keeps the floating-point registers from it. */
void call_on_stack(void (*function)(void *), void *argument, void *stack_top);

static inline uintptr_t thread_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("mov %%gs:0, %0" : "=r"(pointer));
    return pointer;
}

/* A word in the calling thread's window. */
static inline uintptr_t window_word(uintptr_t offset)
{
    uintptr_t word;
    __asm__ volatile("mov %%fs:(%1), %0" : "=r"(word) : "r"(offset) : "memory");
    return word;
}

static inline struct user_desc window_segment(void)
{
    enum { LAST_OF_64_BIT_KERNEL = 14, LAST_OF_32_BIT_KERNEL = 8 };
    struct user_desc segment = {.entry_number = LAST_OF_64_BIT_KERNEL};
    if (system_call(SYS_get_thread_area, (long)&segment, 0, 0, 0, 0, 0) < 0) {
        segment.entry_number = LAST_OF_32_BIT_KERNEL;
        system_call(SYS_get_thread_area, (long)&segment, 0, 0, 0, 0, 0);
    }
    return segment;
}

static inline uintptr_t get_window(void)
{
    return window_segment().base_addr;
}

static inline void set_window(uintptr_t window)
{
    enum { ALL_PAGES = 0xfffff, USER_LEVEL = 3 };
    struct user_desc segment = {window_segment().entry_number, window,      ALL_PAGES, .seg_32bit = 1,
                                .limit_in_pages = 1,           .useable = 1};
    system_call(SYS_set_thread_area, (long)&segment, 0, 0, 0, 0, 0);
    __asm__ volatile("mov %0, %%fs" : : "r"(segment.entry_number << 3 | USER_LEVEL) : "memory");
}

/* Adds to a field of the copy that holds an offset or an address. */
static inline void add_to_field(uint8_t *field, int64_t shift)
{
    *(uint32_t __attribute__((aligned(1), may_alias)) *)field += (uint32_t)shift;
}

#pragma GCC visibility pop

#endif
