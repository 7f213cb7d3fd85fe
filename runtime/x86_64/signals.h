/* signals.h: the frame that Linux builds for a signal handler on x86-64. */
#ifndef INLAY_RUNTIME_X86_64_SIGNALS_H
#define INLAY_RUNTIME_X86_64_SIGNALS_H

#include "runtime/runtime.h"

#pragma GCC visibility push(hidden)

typedef struct {
    uintptr_t context_flags, link, stack[3];
    uintptr_t r8_to_r15[8], rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip, flags;
    uint16_t segments[4];
    uintptr_t error, trap, old_mask, fault_address, vector_state;
    /* The kernel reserves eight words here and never reads them. */
    uintptr_t restorer;
    const ModuleDescriptor *module; /* whose copy was interrupted, or NULL */
    Spot interrupted;
    uintptr_t shown_address, unused[2];
    uint64_t mask;
} SignalContext;

typedef struct {
    uintptr_t return_address;
    SignalContext context;
    struct {
        int32_t number, error, code;
        uintptr_t address;
    } info;
} SignalFrame;

_Static_assert(sizeof(SignalContext) == 304, "the kernel's struct ucontext");

/* Called as a handler starts, if its arguments look like the kernel's. */
void on_signal_entry(SignalFrame *frame, int number);
/* Called as it returns. Gives the address to go on at. */
uintptr_t on_signal_return(SignalContext *context);

#pragma GCC visibility pop

#endif
