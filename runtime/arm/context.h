/* context.h: the frames that Linux builds for a signal handler on ARM. */
#ifndef INLAY_RUNTIME_ARM_CONTEXT_H
#define INLAY_RUNTIME_ARM_CONTEXT_H

#include "runtime/runtime.h"

#pragma GCC visibility push(hidden)

enum { REGISTER_SP = 13, REGISTER_LR, REGISTER_PC, REGISTER_COUNT };

/* A handler that takes one argument gets only this. For one that takes three, a SignalInfo lies before it. */
typedef struct {
    uintptr_t context_flags, link, stack[3];
    uintptr_t trap, error, old_mask, registers[REGISTER_COUNT], status, fault_address;
    uintptr_t mask[32];
    uintptr_t coprocessor_state[116];
    /* No coprocessor needs the rest of that room. */
    union {
        struct {
            SignalNote note;
            bool has_info;
        };
        uintptr_t room[12];
    };
} SignalContext;

typedef struct {
    int32_t number, error, code;
    uintptr_t address, rest[28];
} SignalInfo;

typedef struct {
    SignalContext context;
} SignalFrame;

_Static_assert(sizeof(SignalContext) == 744 && sizeof(SignalInfo) == 128, "the kernel's ucontext and siginfo");

/* The program's registers, as entry.S saves them. */
typedef struct {
    uintptr_t status, registers[REGISTER_SP];
    uintptr_t link; /* in a check, where that returns to */
    uintptr_t top;  /* in a search, the target; in a check, the program's link register */
    uintptr_t stack[];
} Saved;

/* window.c. If control is to go to a pointer in the copy that expects a base register, sets that. */
void set_base(uintptr_t pointer, uintptr_t *low_registers, uintptr_t *link);

/* signals.c */
/* If the door leads to a handler that the kernel has just called, makes that return to the runtime. */
void notice_signal(Saved *saved);
/* The thread was interrupted in the module's copy. Sets `interrupted`, and the registers unless that is opaque. */
void show_original(SignalFrame *frame, int number, const ModuleDescriptor *module, const uintptr_t *window_slots);

#pragma GCC visibility pop

#endif
