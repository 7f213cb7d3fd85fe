/* context.h: the frames that Linux builds for a signal handler on Alpha.
 *
 * A handler that asks for information gets a full one. Any other gets just the registers, with code to return after. */
#ifndef INLAY_RUNTIME_ALPHA_CONTEXT_H
#define INLAY_RUNTIME_ALPHA_CONTEXT_H

#include "runtime/linux/system.h"
#include "runtime/risc/signal_info.h"

#pragma GCC visibility push(hidden)

enum { FIRST_ARGUMENT = 16, LINK = 26, PROCEDURE = 27, STACK_POINTER = 30, REGISTER_COUNT = 32 };

/* The copy lowers the stack pointer with one instruction, and stores with the next. */
#define LOWERED_BEFORE_PUSH RISC_FRAME
#define CODE_BEFORE_PUSH 4

/* The runtime knows either frame by this part. */
typedef struct {
    uintptr_t is_on_stack;
    uint64_t mask;
    uintptr_t pc, status, registers[REGISTER_COUNT];
    uint64_t floating[35];
    uintptr_t is_full; /* the kernel leaves this word and the next three unused */
    uintptr_t unused[3], fault_address, traps[5];
} SignalContext, SignalFrame;

typedef struct {
    SignalInfo info;
    uintptr_t context_flags, link, short_mask, stack[3];
    SignalContext context;
    uint64_t mask;
    uint32_t code[4];
} FullFrame;

_Static_assert(sizeof(SignalContext) == 648 && offsetof(FullFrame, context) == 176, "the kernel's frames");

/* Where a handler returns to, for a short frame and for a full one. */
extern const uint32_t inlay_signal_return[], inlay_full_signal_return[];

static inline FullFrame *full_frame(SignalFrame *frame)
{
    return frame->is_full ? (FullFrame *)((char *)frame - offsetof(FullFrame, context)) : NULL;
}

static inline SignalContext *context_of(SignalFrame *frame)
{
    return frame;
}

/* In a short frame it takes the place of details of the trap, and of code that C libraries do not use. */
static inline SignalNote *note_of(SignalFrame *frame)
{
    return frame->is_full ? &full_frame(frame)->info.note : fixed_address((uintptr_t)frame->traps);
}

static inline void set_flags(SignalContext *context, uintptr_t flags)
{
    (void)context, (void)flags;
}

/* Of the instruction that a signal is about. */
static inline uintptr_t *fault_address_of(SignalFrame *frame)
{
    return frame->is_full ? &full_frame(frame)->info.address : &frame->fault_address;
}

static inline SignalFrame *frame_of_context(void *context)
{
    SignalFrame *frame = &((FullFrame *)((char *)context - offsetof(FullFrame, context_flags)))->context;
    frame->is_full = true;
    return frame;
}

/* The frame that the kernel has entered a function with, or NULL. It points the third argument into that. */
static inline SignalFrame *find_signal_frame(void *stack, const uintptr_t *registers, uintptr_t link)
{
    enum { USER_MODE = 8 };
    FullFrame *full = stack;
    uintptr_t second = registers[FIRST_ARGUMENT + 1], third = registers[FIRST_ARGUMENT + 2];
    bool is_full = second == (uintptr_t)stack && third == (uintptr_t)&full->context_flags;
    SignalFrame *frame = is_full ? &full->context : stack;
    if (!(is_full || (!second && third == (uintptr_t)stack && link != (uintptr_t)(frame + 1))) ||
        !is_readable(&frame->is_full) || frame->status != USER_MODE || frame->registers[REGISTER_COUNT - 1])
        return NULL;
    frame->is_full = is_full;
    return frame;
}

static inline const uint32_t *signal_return_for(const SignalFrame *frame)
{
    return frame->is_full ? inlay_full_signal_return : inlay_signal_return;
}

/* Just after a system call, whose number is gone. */
static inline bool may_be_new_task(const uintptr_t *registers)
{
    return registers[0] == 0;
}

/* Where the instruction leads if it is a direct jump; else 0. */
static inline uintptr_t jump_target(const uint32_t *instruction)
{
    return *instruction >> 21 == 0x61f ? (uintptr_t)(instruction + 1 + ((int32_t)(*instruction << 11) >> 11)) : 0;
}

/* The register that a load writes to. */
static inline unsigned loaded_register(uint32_t instruction)
{
    return (instruction >> 21) % REGISTER_COUNT;
}

#include "runtime/risc/context.h"

#pragma GCC visibility pop

#endif
