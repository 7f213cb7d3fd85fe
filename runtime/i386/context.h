/* context.h: the two frames that Linux builds for a signal handler on i386, with and without SA_SIGINFO. */
#ifndef INLAY_RUNTIME_I386_CONTEXT_H
#define INLAY_RUNTIME_I386_CONTEXT_H

#include "runtime/runtime.h"

#pragma GCC visibility push(hidden)

enum { STACK_POINTER = 4, REGISTER_COUNT = 8 };
enum { ZERO_FLAG = 0x40, TRAP_FLAG = 0x100, DIRECTION_FLAG = 0x400 };

typedef struct {
    uintptr_t gs, fs, es, ds;
    union {
        uintptr_t registers[REGISTER_COUNT]; /* the last by number comes first */
        struct {
            uintptr_t edi, esi, ebp, esp, ebx, edx, ecx, eax;
        };
    };
    uintptr_t trap, error, pc, cs, flags, esp_again, ss, vector_state, old_mask, fault_address;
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

typedef union {
    uintptr_t return_address;
    PlainFrame plain;
    RichFrame rich;
} SignalFrame;

/* A plain frame has two selectors there. This holds until the handler runs, which may change its arguments. */
static inline bool is_rich(const SignalFrame *frame)
{
    return frame->rich.info_address > UINT16_MAX &&
           frame->rich.context_address - frame->rich.info_address == sizeof frame->rich.info;
}

static inline SignalContext *context_of(SignalFrame *frame)
{
    return is_rich(frame) ? &frame->rich.context : &frame->plain.context;
}

static inline Kept *kept_in(SignalFrame *frame, bool is_rich)
{
    return is_rich ? &frame->rich.info.kept : &frame->plain.kept;
}

#define FRAME_OF_HANDLER(context, handler) ((SignalFrame *)((char *)(context)-offsetof(RichFrame, context_flags)))
#define REGISTER_IN(context, number) ((context)->registers[REGISTER_COUNT - 1 - (number)])

static inline void set_flags(SignalContext *context, uintptr_t flags)
{
    context->flags = flags;
}

/* context.c. The thread was interrupted in the module's copy. Notes where, and sets the registers unless that is
 * opaque. */
void show_original(SignalFrame *frame, int number, const ModuleDescriptor *module, const uintptr_t *window_slots);

#pragma GCC visibility pop

#endif
