/* probe_machine.h: what the probes' runtime needs from i386. The compiler reaches per-thread variables through %gs, and
 * `inlay` turns that into %fs as it reads the linked image. */
#ifndef INLAY_RUNTIME_I386_PROBE_MACHINE_H
#define INLAY_RUNTIME_I386_PROBE_MACHINE_H

#include "runtime/script/script.h"

#include <stdarg.h>

static inline ProbeThread *this_thread(void)
{
    return __builtin_thread_pointer();
}

/* probe_entry.S */
uintptr_t inlay_program_thread_pointer(void);
#define PROGRAM_THREAD_POINTER inlay_program_thread_pointer()

static inline uint64_t read_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

/* `opcode` is that of the branch's short form, and `value` is ecx. */
static inline bool is_taken(uint32_t opcode, uint64_t flags, uint64_t value)
{
    enum { LOOP_UNLESS_ZERO = 0xe0, LOOP = 0xe2, IF_ECX_ZERO = 0xe3 };
    bool carry = flags & 1, parity = flags >> 2 & 1, zero = flags >> 6 & 1, sign = flags >> 7 & 1,
         overflow = flags >> 11 & 1;
    const bool even[] = {
        overflow, carry, zero, carry || zero, sign, parity, sign != overflow, zero || sign != overflow};
    if (opcode < LOOP_UNLESS_ZERO)
        return even[opcode / 2 % 8] != opcode % 2;
    return opcode == IF_ECX_ZERO ? value == 0 : value != 1 && (opcode == LOOP || zero == opcode % 2);
}

/* Doubles lie among the other arguments. */
typedef int Doubles;

static inline void save_doubles(Doubles *doubles)
{
    *doubles = 0;
}

static inline uint64_t next_double(const Doubles *doubles, va_list *arguments)
{
    (void)doubles;
    return va_arg(*arguments, uint64_t);
}

static inline uint64_t mask_of(SignalFrame *frame)
{
    return is_rich(frame) ? (uint64_t)frame->rich.mask[1] << 32 | frame->rich.mask[0]
                          : (uint64_t)frame->plain.high_mask << 32 | frame->plain.context.old_mask;
}

static inline void set_mask(SignalFrame *frame, uint64_t mask)
{
    *(is_rich(frame) ? &frame->rich.mask[0] : &frame->plain.context.old_mask) = (uint32_t)mask;
    *(is_rich(frame) ? &frame->rich.mask[1] : &frame->plain.high_mask) = (uint32_t)(mask >> 32);
}

static inline const int32_t *info_of(SignalFrame *frame)
{
    return is_rich(frame) ? &frame->rich.info.number : NULL;
}

static inline uintptr_t frame_start(const SignalFrame *frame)
{
    return (uintptr_t)frame;
}

static inline long sigreturn_number(const SignalFrame *frame)
{
    return is_rich(frame) ? SYS_rt_sigreturn : SYS_sigreturn;
}

/* A frame ends with the vector state, which gives its own size in bytes that the processor leaves to software. */
static inline size_t frame_size(SignalFrame *frame)
{
    enum { X87_HEAD = 112, SOFTWARE_BYTES = X87_HEAD + 464, LEGACY_SIZE = X87_HEAD + 512, HAS_SIZE = 0x46505853 };
    uintptr_t state = context_of(frame)->vector_state;
    const uint32_t *software = (const uint32_t *)(state + SOFTWARE_BYTES);
    size_t size = state + (software[0] == HAS_SIZE ? software[1] : LEGACY_SIZE) - (uintptr_t)frame;
    return size > sizeof *frame ? size : sizeof *frame;
}

/* The frame is a copy of the one at `address`. */
static inline void follow_move(SignalFrame *frame, uintptr_t address)
{
    context_of(frame)->vector_state += (uintptr_t)frame - address;
    if (is_rich(frame)) {
        frame->rich.info_address = (uintptr_t)&frame->rich.info;
        frame->rich.context_address = (uintptr_t)&frame->rich.context_flags;
    }
}

/* Sets the registers that the kernel would, to start a handler on this frame. */
static inline void prepare_handler(uintptr_t *registers, SignalFrame *frame, int number)
{
    SignalContext *start = (SignalContext *)((char *)registers - offsetof(SignalContext, registers));
    start->eax = (uintptr_t)number;
    start->edx = is_rich(frame) ? frame->rich.info_address : 0;
    start->ecx = is_rich(frame) ? frame->rich.context_address : 0;
    start->esp = start->esp_again = (uintptr_t)frame;
    start->flags &= ~(uintptr_t)(TRAP_FLAG | DIRECTION_FLAG);
    start->vector_state = 0;
}

#endif
