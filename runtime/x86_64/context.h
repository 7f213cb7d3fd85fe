/* context.h: the frame that Linux builds for a signal handler on x86-64. */
#ifndef INLAY_RUNTIME_X86_64_CONTEXT_H
#define INLAY_RUNTIME_X86_64_CONTEXT_H

#include "runtime/runtime.h"

#pragma GCC visibility push(hidden)

typedef struct {
    uintptr_t context_flags, link, stack[3];
    uintptr_t r8_to_r15[8], rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip, flags;
    uint16_t segments[4];
    uintptr_t error, trap, old_mask, fault_address, vector_state;
    /* The kernel reserves eight words here and never reads them. */
    SignalNote note;
    uintptr_t seal;        /* shows that the runtime wrote these words */
    uint64_t handler_mask; /* the mask that the handler started with, if the seal is HAS_HANDLER_MASK */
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

#define HAS_HANDLER_MASK UINT64_C(0x6b73616d79616c6e)

enum { STACK_BASE, STACK_FLAGS, STACK_LENGTH }; /* the words of a context's alternate stack */
enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, REGISTER_COUNT = 16 };

enum { TRAP_FLAG = 0x100, DIRECTION_FLAG = 0x400, RESUME_FLAG = 0x10000 };

/* The flags that a handler starts with. */
static inline uintptr_t handler_flags(uintptr_t interrupted)
{
    return interrupted & ~(uintptr_t)(TRAP_FLAG | DIRECTION_FLAG | RESUME_FLAG);
}

/* frame.c */
uintptr_t *register_in(SignalContext *context, unsigned number);
bool is_fault(const SignalFrame *frame, int number);
bool has_extended_state(uintptr_t vector_state);
bool is_on_alternate_stack(const SignalContext *context, uintptr_t address);
size_t size_of_frame(const SignalFrame *frame);
/* `kept` is a copy of the frame that was at `address`. Puts it where the kernel would with the stack pointer `top`: on
 * the alternate stack again, or below the red zone. */
SignalFrame *move_frame(const SignalFrame *kept, uintptr_t address, size_t size, uintptr_t top);
/* After a sigreturn to the context, the alternate stack is as a handler would find it. */
void disarm_alternate_stack(SignalContext *context);

/* probing.c. `find` gives the module of a copy, or NULL. */
bool is_in_probes(uintptr_t address, const ModuleDescriptor *(*find)(uintptr_t));

/* context.c */
void restore_flags(SignalContext *context, uintptr_t as_in_rax);
/* The thread was interrupted in the module's copy. Sets `interrupted`, and the registers unless that is opaque. */
void show_original(SignalFrame *frame, int number, const ModuleDescriptor *module, const uintptr_t *window_slots);

#pragma GCC visibility pop

#endif
