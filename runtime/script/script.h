/* script.h: the part of probe_machine.h that is the same on every machine whose probes are scripts. */
#ifndef INLAY_RUNTIME_SCRIPT_SCRIPT_H
#define INLAY_RUNTIME_SCRIPT_SCRIPT_H

#include "context.h"
#include "runtime/script/steps.h"

typedef struct Served Served;

/* held_signals.c. The machine's entry calls this on the program's stack, and again with NULL while the thread's limit
 * is 0. */
void inlay_stop(const void *script);

/* probe_entry.S */
extern const char inlay_trying_stack[]; /* see stop.inc */
void inlay_call_on_stack(const void *argument, void (*function)(const void *), uintptr_t stack_top);
void inlay_call_keeping_vectors(const void *argument, void (*function)(const void *), uintptr_t stack_top);
_Noreturn void inlay_sigreturn(uintptr_t frame, long number);

#endif
