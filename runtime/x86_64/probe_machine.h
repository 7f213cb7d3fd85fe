/* probe_machine.h: what the probes' runtime needs from x86-64. The compiler reaches per-thread variables through %fs,
 * and `inlay` turns that into %gs as it reads the linked image. */
#ifndef INLAY_RUNTIME_X86_64_PROBE_MACHINE_H
#define INLAY_RUNTIME_X86_64_PROBE_MACHINE_H

#include "context.h"

#include <stdarg.h>

static inline ProbeThread *this_thread(void)
{
    return __builtin_thread_pointer();
}

/* The registers of a thread that has asked for service, by their numbers. */
typedef struct Served {
    uintptr_t registers[REGISTER_COUNT], flags;
} Served;

/* probe_entry.S */
_Noreturn void inlay_sigreturn(SignalContext *context);

/* A function with variable arguments gets its first doubles in registers, and the rest among the other arguments. */
typedef struct {
    uint64_t in_registers[8];
    size_t used;
} Doubles;

static inline __attribute__((always_inline)) void save_doubles(Doubles *doubles)
{
    __asm__ volatile(".irp n, 0, 1, 2, 3, 4, 5, 6, 7\nmovq %%xmm\\n, 8 * \\n(%1)\n.endr"
                     : "=m"(doubles->in_registers)
                     : "r"(doubles));
    /* Probes that only pass doubles on compile without vector registers, and then put them all on the stack. */
    doubles->used = inlay_header.traits & PROBES_USE_VECTORS ? 0 : sizeof doubles->in_registers / sizeof(uint64_t);
}

static inline uint64_t next_double(Doubles *doubles, va_list *arguments)
{
    if (doubles->used < sizeof doubles->in_registers / sizeof(uint64_t))
        return doubles->in_registers[doubles->used++];
    const uint64_t *on_stack = (*arguments)->overflow_arg_area;
    (*arguments)->overflow_arg_area = (void *)(on_stack + 1);
    return *on_stack;
}

#endif
