/* signals.h: signal handlers in a rewritten module. */
#ifndef INLAY_RUNTIME_X86_64_SIGNALS_H
#define INLAY_RUNTIME_X86_64_SIGNALS_H

#include "runtime/x86_64/context.h"

#pragma GCC visibility push(hidden)

/* Called as a handler starts, if its arguments look like the kernel's. */
void on_signal_entry(SignalFrame *frame, int number, uintptr_t door);
/* Called as it returns. Gives the address to go on at. */
uintptr_t on_signal_return(SignalContext *context);

#pragma GCC visibility pop

#endif
