/* context.h: the part of a machine's context.h that runtime/risc supplies. */
#ifndef INLAY_RUNTIME_RISC_CONTEXT_H
#define INLAY_RUNTIME_RISC_CONTEXT_H

/* What a machine's entry.S puts on the stack: the registers by their numbers, and the flags in place of the last. The
 * link register leads back into the copy, whose frame (abi/risc.h) follows. */
typedef struct {
    uintptr_t registers[REGISTER_COUNT];
    uintptr_t link, argument;
    char rest_of_frame[RISC_FRAME - 2 * sizeof(uintptr_t)];
    uintptr_t stack[]; /* the program's */
} Saved;

/* The thread was interrupted in the module's copy. Sets the note's `interrupted`, and the registers unless that is
 * opaque. */
void show_original(SignalFrame *frame, int number, const ModuleDescriptor *module, const uintptr_t *unused);

/* A handler that is held back must later be started with the same return address, and with its own. */
static inline SignalFrame *frame_of_handler(void *context, uintptr_t handler, uintptr_t restorer)
{
    SignalFrame *frame = frame_of_context(context);
    *note_of(frame) = (SignalNote){restorer, .shown_address = handler};
    return frame;
}

#define FRAME_OF_HANDLER(context, handler)                                                                             \
    frame_of_handler(context, (uintptr_t)(handler), (uintptr_t)__builtin_return_address(0))

#endif
