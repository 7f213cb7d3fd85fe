/* window.h: the part of machine.h for a thread whose window is noted in its thread control block. */
#ifndef INLAY_RUNTIME_RISC_WINDOW_H
#define INLAY_RUNTIME_RISC_WINDOW_H

#include "abi/risc.h"

#define WINDOW_IN_THREAD_BLOCK

/* Until recall_window has looked at it, this can be anything. */
static inline uintptr_t get_window(void)
{
    uintptr_t block = thread_pointer();
    return block ? *(const volatile uintptr_t *)(block + RISC_WINDOW_IN_BLOCK) : 0;
}

/* A word in the calling thread's window. */
static inline uint64_t window_word(uintptr_t offset)
{
    return *(const volatile uint64_t *)(get_window() + offset);
}

/* thread_block.c */
void set_window(uintptr_t window);

/* entry.S. Calls a function on another stack, and keeps the floating-point registers from it. */
void call_on_stack(void (*function)(void *), void *argument, void *stack_top);

#endif
