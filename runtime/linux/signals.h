/* signals.h: signal handlers in a rewritten module, on any machine. */
#ifndef INLAY_RUNTIME_LINUX_SIGNALS_H
#define INLAY_RUNTIME_LINUX_SIGNALS_H

#include "context.h"

#pragma GCC visibility push(hidden)

/* Places in the frame that the kernel has built. */
typedef struct {
    void *context; /* it tells this signal from others */
    uintptr_t *pc;
    SignalNote *note;
} Interruption;

/* Called as a handler starts at `door`, once the machine is sure of the frame. The caller then makes the handler return
 * to the runtime instead of to `restorer`. */
void enter_handler(SignalFrame *frame, Interruption signal, int number, uintptr_t door, uintptr_t restorer);
/* Called as it returns. Gives the address to go on at. */
uintptr_t leave_handler(Interruption signal);

#pragma GCC visibility pop

#endif
