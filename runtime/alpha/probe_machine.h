/* probe_machine.h: what the probes' runtime needs from Alpha. The window is in s5, which the compiler leaves alone.
 * `inlay` turns each read of the thread pointer into an offset from that, as it reads the linked image. */
#ifndef INLAY_RUNTIME_ALPHA_PROBE_MACHINE_H
#define INLAY_RUNTIME_ALPHA_PROBE_MACHINE_H

#include "runtime/script/script.h"

#include <linux/time.h>
#include <stdarg.h>

static inline ProbeThread *this_thread(void)
{
    ProbeThread *thread;
    __asm__("mov $14, %0" : "=r"(thread));
    return thread;
}

/* The processor's own counter has only 32 bits. */
static inline uint64_t read_ticks(void)
{
    return clock_now(CLOCK_MONOTONIC);
}

/* The bits of one of the program's floating-point registers. */
static inline uint64_t floating_register(unsigned number)
{
    extern const ProbeHeader inlay_header;
    uint64_t all[REGISTER_COUNT];
    if (number == REGISTER_COUNT - 1)
        return 0;
    if (inlay_header.traits & PROBES_USE_VECTORS)
        return ((const uint64_t *)this_thread()->scratch.stack - REGISTER_COUNT)[number];
    __asm__ volatile(".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, "
                     "24, 25, 26, 27, 28, 29, 30\n"
                     "stt $f\\n, 8 * \\n(%1)\n.endr"
                     : "=m"(all)
                     : "r"(all));
    return all[number];
}

/* `branch` is the instruction, and `value` the register that it tests, if that is a general one. */
static inline bool is_taken(uint32_t branch, uint64_t flags, uint64_t value)
{
    (void)flags;
    if (!(branch >> 29 & 1)) {
        value = floating_register((branch >> 21) % REGISTER_COUNT);
        value = value << 1 ? value : 0;
    }
    const bool tests[] = {value % 2 == 0, value == 0, (int64_t)value < 0, (int64_t)value <= 0};
    return tests[(branch >> 26) % 4] != (branch >> 28 & 1);
}

/* Each of a function's first six arguments has a general register and a floating-point one. */
typedef struct {
    uint64_t in_registers[6];
} Doubles;

static inline __attribute__((always_inline)) void save_doubles(Doubles *doubles)
{
    __asm__ volatile(".irp n, 16, 17, 18, 19, 20, 21\nstt $f\\n, 8 * (\\n - 16)(%1)\n.endr"
                     : "=m"(*doubles)
                     : "r"(doubles));
}

static inline uint64_t next_double(const Doubles *doubles, va_list *arguments)
{
    size_t position = (size_t)arguments->__offset / sizeof(uint64_t);
    uint64_t in_general = va_arg(*arguments, uint64_t);
    return position < sizeof *doubles / sizeof(uint64_t) ? doubles->in_registers[position] : in_general;
}

static inline uint64_t mask_of(SignalFrame *frame)
{
    return frame->is_full ? full_frame(frame)->mask : frame->mask;
}

static inline void set_mask(SignalFrame *frame, uint64_t mask)
{
    *(frame->is_full ? &full_frame(frame)->mask : &frame->mask) = mask;
}

static inline const int32_t *info_of(SignalFrame *frame)
{
    return frame->is_full ? &full_frame(frame)->info.number : NULL;
}

static inline uintptr_t frame_start(SignalFrame *frame)
{
    return frame->is_full ? (uintptr_t)full_frame(frame) : (uintptr_t)frame;
}

static inline long sigreturn_number(const SignalFrame *frame)
{
    return frame->is_full ? SYS_rt_sigreturn : SYS_sigreturn;
}

static inline size_t frame_size(const SignalFrame *frame)
{
    return frame->is_full ? sizeof(FullFrame) : sizeof *frame + sizeof((FullFrame *)0)->code;
}

/* No part of a frame points to another. */
static inline void follow_move(SignalFrame *frame, uintptr_t address)
{
    (void)frame, (void)address;
}

/* Sets the registers that the kernel would, to start a handler on this frame. */
static inline void prepare_handler(uintptr_t *registers, SignalFrame *frame, int number)
{
    FullFrame *full = full_frame(frame);
    registers[FIRST_ARGUMENT] = (uintptr_t)number;
    registers[FIRST_ARGUMENT + 1] = (uintptr_t)full;
    registers[FIRST_ARGUMENT + 2] = full ? (uintptr_t)&full->context_flags : (uintptr_t)frame;
    registers[LINK] = note_of(frame)->restorer;
    registers[PROCEDURE] = note_of(frame)->shown_address;
    registers[STACK_POINTER] = frame_start(frame);
}

#endif
