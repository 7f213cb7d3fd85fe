/* stop.inc: for the entry that calls inlay_stop (script.h). */

/* The most of the program's stack that inlay_stop uses. */
#define STOP_DEPTH 128

/* Stores that far down, once the scratch is filled. So if the stack is to overflow, it does so here, where no signal is
 * blocked and the sequence can still start again. */
.macro try_stack store:vararg
    .globl inlay_trying_stack
inlay_trying_stack:
    \store
.endm
