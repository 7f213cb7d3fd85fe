/* context.h: the two frames that Linux builds for a signal handler on i386, with and without SA_SIGINFO. */
#ifndef INLAY_RUNTIME_I386_CONTEXT_H
#define INLAY_RUNTIME_I386_CONTEXT_H

#include "runtime/runtime.h"

#pragma GCC visibility push(hidden)

enum { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, REGISTER_COUNT };

typedef struct {
    uintptr_t gs, fs, es, ds;
    uintptr_t edi, esi, ebp, esp, ebx, edx, ecx, eax;
    uintptr_t trap, error, eip, cs, flags, esp_again, ss, vector_state, old_mask, fault_address;
} SignalContext;

/* Each frame has words that the kernel never reads, where this is kept. */
typedef struct {
    SignalNote note;
    uintptr_t looked_up; /* I386_LOOKED_UP */
} Kept;

typedef struct {
    uintptr_t return_address;
    int number;
    SignalContext context;
    Kept kept; /* the start of what once held the floating-point state */
    char unused[624 - sizeof(Kept)];
    uint32_t high_mask;
} PlainFrame;

typedef struct {
    uintptr_t return_address;
    int number;
    uintptr_t info_address, context_address;
    struct {
        int32_t number, error, code;
        uintptr_t address;
        char more[112 - sizeof(Kept)];
        Kept kept; /* no signal has this much to tell */
    } info;
    uintptr_t context_flags, link, stack[3];
    SignalContext context;
    uint32_t mask[2];
} RichFrame;

/* The parts of either. */
typedef struct {
    uintptr_t *return_address; /* its first word */
    SignalContext *context;
    Kept *kept;
    RichFrame *rich; /* or NULL */
} SignalFrame;

static inline uintptr_t *register_in(SignalContext *context, unsigned number)
{
    return &context->eax - number;
}

/* context.c */
SignalFrame frame_at(void *start, bool is_rich);
/* The thread was interrupted in the module's copy. Notes where, and sets the registers unless that is opaque. */
void show_original(SignalFrame *frame, int number, const ModuleDescriptor *module, const uintptr_t *window_slots);

#pragma GCC visibility pop

#endif
