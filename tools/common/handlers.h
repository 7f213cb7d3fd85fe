/* handlers.h: set a thread's work in progress aside while a signal's handler runs.
 *
 * The handler is no part of that work, and may never return to it. The tool first defines the type `Aside`. */
#ifndef INLAY_TOOLS_HANDLERS_H
#define INLAY_TOOLS_HANDLERS_H

/* The tool defines these too. */
static Aside set_aside(void);
static void take_up(Aside aside);

/* What the handlers that did not return have left is overwritten in time. */
enum { MOST_HANDLERS = 16 };

INLAY_PER_THREAD Aside interrupted[MOST_HANDLERS];
INLAY_PER_THREAD uint64_t handlers;

INLAY_ON(signal, __attribute__((unused)) int number, __attribute__((unused)) uint64_t pc)
{
    interrupted[handlers++ % MOST_HANDLERS] = set_aside();
}

INLAY_ON(signal_return, __attribute__((unused)) uint64_t pc)
{
    take_up(interrupted[--handlers % MOST_HANDLERS]);
}

#endif
