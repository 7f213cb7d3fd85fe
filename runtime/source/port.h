/* port.h: what the runtime needs from a board or an operating system that it has never met.
 *
 * Define these five functions in a file that is not instrumented. cortex_m.c and stdio.c are examples. */
#ifndef INLAY_RUNTIME_SOURCE_PORT_H
#define INLAY_RUNTIME_SOURCE_PORT_H

/* The time in nanoseconds, which never goes back. Only `calls` and `trace` read it, and with interrupts masked. */
unsigned long long inlay_port_clock(void);

/* Gets the profile, in order and in pieces. An `offset` of 0 starts a new one, and a `size` of 0 ends it. */
void inlay_port_write(unsigned long offset, const void *bytes, unsigned long size);

/* Keeps interrupts and other threads out, and gives what undoes that. It must nest. */
unsigned long inlay_port_mask(void);
void inlay_port_unmask(unsigned long previous);

/* A number for the running thread, whose calls the runtime then keeps apart from others'. 0 if there are no threads. */
unsigned long inlay_port_thread(void);

/* The runtime's own: has the profile written now. It can be called any number of times. */
void inlay_write_profile(void);

#endif
