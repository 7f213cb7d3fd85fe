/* signals.h: signal handlers in a rewritten module. */
#ifndef INLAY_RUNTIME_X86_64_SIGNALS_H
#define INLAY_RUNTIME_X86_64_SIGNALS_H

#include "abi/x86_64.h"
#include "runtime/x86_64/context.h"

#pragma GCC visibility push(hidden)

/* What entry.S puts on the stack. */
typedef struct {
    uintptr_t rbx, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, flags;
    uintptr_t next; /* where the entry will return to */
    char red_zone[X86_RED_ZONE];
    uintptr_t stack[]; /* the program's */
} Saved;

/* Whether a door's arguments are those that the kernel gives a handler. */
static inline bool may_be_handler(const Saved *saved)
{
    const SignalFrame *frame = (const SignalFrame *)saved->stack;
    return saved->rdx == (uintptr_t)&frame->context && saved->rsi == (uintptr_t)&frame->info;
}

/* If there are probes, signals must be blocked, and `mask` is what they were. */
void on_signal_entry(SignalFrame *frame, int number, uintptr_t door, uint64_t mask);
/* Gives where to go on. */
uintptr_t on_signal_return(SignalContext *context);

#pragma GCC visibility pop

#endif
