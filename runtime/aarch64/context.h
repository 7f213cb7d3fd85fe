/* context.h: the frame that Linux builds for a signal handler on AArch64. */
#ifndef INLAY_RUNTIME_AARCH64_CONTEXT_H
#define INLAY_RUNTIME_AARCH64_CONTEXT_H

#include "runtime/linux/system.h"
#include "runtime/risc/signal_info.h"

#pragma GCC visibility push(hidden)

enum { FIRST_ARGUMENT = 0, FRAME_POINTER = 29, LINK = 30, STACK_POINTER = 31, REGISTER_COUNT = 32 };

typedef struct {
    uintptr_t context_flags, link, stack[3];
    uint64_t mask, unused[15];
    _Alignas(16) uintptr_t fault_address;
    uintptr_t registers[REGISTER_COUNT], pc, flags;
    _Alignas(16) uint32_t records[1024]; /* of the vector state, each after its kind and size */
} SignalContext;

/* The kernel fills `info` in only for a handler that asks for it. */
typedef struct {
    SignalInfo info;
    SignalContext context;
} SignalFrame;

_Static_assert(offsetof(SignalFrame, context.registers) == 312 && sizeof(SignalFrame) == 4688,
               "the kernel's rt_sigframe");

static inline SignalContext *context_of(SignalFrame *frame)
{
    return &frame->context;
}

static inline SignalNote *note_of(SignalFrame *frame)
{
    return &frame->info.note;
}

static inline void set_flags(SignalContext *context, uintptr_t flags)
{
    context->flags = (context->flags & ~(UINT64_C(0xf) << 28)) | flags;
}

/* Of the instruction that a signal is about. */
static inline uintptr_t *fault_address_of(SignalFrame *frame)
{
    return &frame->info.address;
}

/* The frame that the kernel has entered a function with, or NULL. It points the frame pointer past that, at a record
 * of the interrupted frame. */
static inline SignalFrame *find_signal_frame(void *stack, const uintptr_t *registers, uintptr_t link)
{
    enum { VECTORS = 0x46508001, LARGEST = 256 << 10 };
    (void)link;
    SignalFrame *frame = stack;
    const uintptr_t *record = (const uintptr_t *)registers[FRAME_POINTER];
    const SignalContext *context = &frame->context;
    bool is_frame = (uintptr_t)record - (uintptr_t)(frame + 1) < LARGEST && is_readable(context->records) &&
                    context->records[0] == VECTORS && is_readable(record) &&
                    record[0] == context->registers[FRAME_POINTER];
    return is_frame ? frame : NULL;
}

extern const uint32_t inlay_signal_return[];

/* Where its handler is to return to. */
static inline const uint32_t *signal_return_for(const SignalFrame *frame)
{
    (void)frame;
    return inlay_signal_return;
}

/* Just after a system call. */
static inline bool may_be_new_task(const uintptr_t *registers)
{
    return registers[0] == 0 && (registers[8] == SYS_clone || registers[8] == SYS_clone3);
}

/* Where the instruction leads if it is a direct jump; else 0. */
static inline uintptr_t jump_target(const uint32_t *instruction)
{
    return *instruction >> 26 == 5 ? (uintptr_t)(instruction + ((int32_t)(*instruction << 6) >> 6)) : 0;
}

/* The register that a load writes to. */
static inline unsigned loaded_register(uint32_t instruction)
{
    return instruction % REGISTER_COUNT;
}

static inline SignalFrame *frame_of_context(void *context)
{
    return (SignalFrame *)((char *)context - offsetof(SignalFrame, context));
}

#include "runtime/risc/context.h"

#pragma GCC visibility pop

#endif
