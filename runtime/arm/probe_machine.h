/* probe_machine.h: what the probes' runtime needs from ARMv7. While it has a frame, the PC there has the Thumb bit. */
#ifndef INLAY_RUNTIME_ARM_PROBE_MACHINE_H
#define INLAY_RUNTIME_ARM_PROBE_MACHINE_H

#include "runtime/arm/probe_values.h"
#include "runtime/script/script.h"

#include <linux/time.h>

static inline ProbeThread *this_thread(void)
{
    return (ProbeThread *)get_window();
}

/* Programs may not read the processor's own counters. */
static inline uint64_t read_ticks(void)
{
    return clock_now(CLOCK_MONOTONIC);
}

static inline uint64_t mask_of(const SignalFrame *frame)
{
    return (uint64_t)frame->context.mask[1] << 32 | frame->context.mask[0];
}

static inline void set_mask(SignalFrame *frame, uint64_t mask)
{
    frame->context.mask[0] = (uint32_t)mask;
    frame->context.mask[1] = (uint32_t)(mask >> 32);
}

static inline uintptr_t frame_start(const SignalFrame *frame)
{
    return (uintptr_t)frame - (frame->context.has_info ? sizeof(SignalInfo) : 0);
}

static inline const int32_t *info_of(const SignalFrame *frame)
{
    return frame->context.has_info ? (const int32_t *)frame_start(frame) : NULL;
}

static inline long sigreturn_number(const SignalFrame *frame)
{
    return frame->context.has_info ? SYS_rt_sigreturn : SYS_sigreturn;
}

static inline size_t frame_size(const SignalFrame *frame)
{
    return (uintptr_t)(frame + 1) - frame_start(frame);
}

/* A frame holds no address of its own. */
static inline void follow_move(const SignalFrame *frame, uintptr_t address)
{
    (void)frame, (void)address;
}

/* Sets the registers that the kernel would, to start a handler on this frame. */
static inline void prepare_handler(uintptr_t *registers, const SignalFrame *frame, int number)
{
    SignalContext *start = (SignalContext *)((char *)registers - offsetof(SignalContext, registers));
    registers[0] = (uintptr_t)number;
    registers[1] = frame->context.has_info ? frame_start(frame) : 0;
    registers[2] = (uintptr_t)frame;
    registers[LINK] = frame->context.note.restorer;
    registers[STACK_POINTER] = frame_start(frame);
    set_flags(start, 0);
}

#endif
