/* context.h: the frames that Linux builds for a signal handler on ARM. */
#ifndef INLAY_RUNTIME_ARM_CONTEXT_H
#define INLAY_RUNTIME_ARM_CONTEXT_H

#include "runtime/runtime.h"

#pragma GCC visibility push(hidden)

enum { STACK_POINTER = 13, LINK, REGISTER_COUNT };
enum { STATUS_THUMB_SHIFT = 5, STATUS_IT_STATE = 0x0600fc00 };

/* A handler that takes one argument gets only this. For one that takes three, a SignalInfo lies before it. */
typedef struct {
    uintptr_t context_flags, link, stack[3];
    uintptr_t trap, error, old_mask, registers[REGISTER_COUNT], pc, status, fault_address;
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
    uintptr_t status, registers[STACK_POINTER];
    uintptr_t link; /* in a check, where that returns to */
    uintptr_t top;  /* in a search, the target; in a check, the program's link register */
    uintptr_t stack[];
} Saved;

static inline SignalContext *context_of(SignalFrame *frame)
{
    return &frame->context;
}

/* The thread is then outside any IT block. */
static inline void set_flags(SignalContext *context, uintptr_t flags)
{
    const uintptr_t own = 0xf80f0000;
    context->status = (context->status & ~(own | STATUS_IT_STATE)) | (flags & own);
}

/* The rest of the runtime takes a PC to be a code pointer, so the Thumb bit moves there while that is at work. */
static inline SignalFrame *open_frame(SignalContext *context)
{
    context->pc |= context->status >> STATUS_THUMB_SHIFT & 1;
    context->status &= ~(1U << STATUS_THUMB_SHIFT);
    return (SignalFrame *)context;
}

static inline void close_frame(SignalContext *context)
{
    context->status |= (context->pc & 1) << STATUS_THUMB_SHIFT;
    context->pc = plain_address(context->pc);
}

/* A handler that is held back must later be started in the same way. */
#define FRAME_OF_HANDLER(context, handler)                                                                             \
    ((context)->has_info = true, (context)->note.restorer = (uintptr_t)__builtin_return_address(0), open_frame(context))
#define CLOSE_FRAME close_frame

/* window.c. If control is to go to a pointer in the copy that expects a base register, sets that. */
void set_base(uintptr_t pointer, uintptr_t *low_registers, uintptr_t *link);

/* signals.c */
/* If the door leads to a handler that the kernel has just called, makes that return to the runtime. */
void notice_signal(Saved *saved);
/* The thread was interrupted in the module's copy. Sets `interrupted`, and the registers unless that is opaque. */
void show_original(SignalFrame *frame, int number, const ModuleDescriptor *module, const uintptr_t *window_slots);

#pragma GCC visibility pop

#endif
