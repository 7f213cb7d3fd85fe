/* handlers.c: a signal's handler runs probes too, so what the interrupted code keeps in the scratch is put aside. */
#include "runtime/probe/probe.h"

/* Handlers that never return leave their entries behind, so the oldest are written over. */
void inlay_enter_handler(const SignalContext *context)
{
    enum { HANDLER_ROOM = 128 * 1024 };
    Private *private = this_private();
    ProbeThread *thread = this_thread();
    size_t index = private->signals_seen++ % NESTED_SIGNALS;
    private->interrupted[index].context = (uintptr_t)context;
    private->interrupted[index].scratch = thread->scratch;
    inlay_note_stack(context, false);
    /* A handler that was not rewritten has broken into probes. */
    if ((uintptr_t)context - (thread->self + STACK_START) < STACK_END - STACK_START)
        thread->scratch.stack = ((uintptr_t)context - HANDLER_ROOM) & ~(uintptr_t)15;
}

void inlay_leave_handler(const SignalContext *context)
{
    Private *private = this_private();
    inlay_note_stack(context, true);
    for (size_t age = 1; age <= NESTED_SIGNALS && age <= private->signals_seen; age++) {
        size_t index = (private->signals_seen - age) % NESTED_SIGNALS;
        if (private->interrupted[index].context == (uintptr_t)context) {
            this_thread()->scratch = private->interrupted[index].scratch;
            private->signals_seen -= age;
            return;
        }
    }
}
