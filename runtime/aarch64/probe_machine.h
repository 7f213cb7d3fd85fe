/* probe_machine.h: what the probes' runtime needs from AArch64. The window is in x28, which the compiler leaves alone.
 * `inlay` turns each read of the thread pointer into an offset from that, as it reads the linked image. */
#ifndef INLAY_RUNTIME_AARCH64_PROBE_MACHINE_H
#define INLAY_RUNTIME_AARCH64_PROBE_MACHINE_H

#include "runtime/arm/conditions.h"
#include "runtime/script/script.h"

#include <stdarg.h>

static inline ProbeThread *this_thread(void)
{
    ProbeThread *thread;
    __asm__("mov %0, x28" : "=r"(thread));
    return thread;
}

static inline uint64_t read_ticks(void)
{
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

/* `branch` is the instruction, and `value` the register that it tests, if any. */
static inline bool is_taken(uint32_t branch, uint64_t flags, uint64_t value)
{
    bool is_wide = branch >> 31, if_not_zero = branch >> 24 & 1;
    if (branch >> 30 & 1)
        return arm_condition_holds(branch % 16, flags);
    uint64_t mask = branch >> 25 & 1 ? UINT64_C(1) << ((is_wide ? 32 : 0) + (branch >> 19) % 32)
                    : is_wide        ? UINT64_MAX
                                     : UINT32_MAX;
    return ((value & mask) != 0) == if_not_zero;
}

/* A function with variable arguments gets its first doubles in registers, and the rest among the other arguments. */
typedef struct {
    uint64_t in_registers[8];
    size_t used;
} Doubles;

static inline __attribute__((always_inline)) void save_doubles(Doubles *doubles)
{
    __asm__ volatile(".arch_extension fp\n.irp n, 0, 1, 2, 3, 4, 5, 6, 7\nstr d\\n, [%1, 8 * \\n]\n.endr"
                     : "=m"(doubles->in_registers)
                     : "r"(doubles));
    doubles->used = 0;
}

static inline uint64_t next_double(Doubles *doubles, va_list *arguments)
{
    if (doubles->used < sizeof doubles->in_registers / sizeof(uint64_t))
        return doubles->in_registers[doubles->used++];
    const uint64_t *on_stack = arguments->__stack;
    arguments->__stack = (void *)(on_stack + 1);
    return *on_stack;
}

static inline uint64_t mask_of(const SignalFrame *frame)
{
    return frame->context.mask;
}

static inline void set_mask(SignalFrame *frame, uint64_t mask)
{
    frame->context.mask = mask;
}

static inline const int32_t *info_of(SignalFrame *frame)
{
    return &frame->info.number;
}

static inline uintptr_t frame_start(const SignalFrame *frame)
{
    return (uintptr_t)frame;
}

static inline long sigreturn_number(const SignalFrame *frame)
{
    (void)frame;
    return SYS_rt_sigreturn;
}

/* The record that says where more records are, if the vector state is too large for the context; or NULL. Those start
 * right after the record that follows it. */
static inline uint32_t *extra_record(SignalFrame *frame)
{
    enum { EXTRA = 0x45585401 };
    uint32_t *record = frame->context.records;
    while (record[0] && record[0] != EXTRA)
        record += record[1] / sizeof *record;
    return record[0] ? record : NULL;
}

enum { EXTRA_RECORD_WORDS = 12, FRAME_RECORD_SIZE = 16 };

static inline size_t frame_size(SignalFrame *frame)
{
    const uint32_t *extra = extra_record(frame);
    size_t size = extra ? (uintptr_t)(extra + EXTRA_RECORD_WORDS) + extra[4] - (uintptr_t)frame : 0;
    return (size > sizeof *frame ? size : sizeof *frame) + FRAME_RECORD_SIZE;
}

/* The frame is a copy of the one at `address`. */
static inline void follow_move(SignalFrame *frame, uintptr_t address)
{
    uint32_t *extra = extra_record(frame);
    if (extra)
        *(uintptr_t *)(extra + 2) += (uintptr_t)frame - address;
}

/* Sets the registers that the kernel would, to start a handler on this frame. */
static inline void prepare_handler(uintptr_t *registers, SignalFrame *frame, int number)
{
    uintptr_t *record = (uintptr_t *)((uintptr_t)frame + frame_size(frame) - FRAME_RECORD_SIZE);
    record[0] = frame->context.registers[FRAME_POINTER] = this_thread()->scratch.saved[FRAME_POINTER];
    record[1] = this_thread()->scratch.saved[LINK];
    registers[0] = (uintptr_t)number;
    registers[1] = (uintptr_t)&frame->info;
    registers[2] = (uintptr_t)&frame->context;
    registers[FRAME_POINTER] = (uintptr_t)record;
    registers[LINK] = note_of(frame)->restorer;
    registers[STACK_POINTER] = (uintptr_t)frame;
}

#endif
