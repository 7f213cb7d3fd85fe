/* hosted.h: what code translated for `inlay run` expects of the process around it. Assembly includes this too.
 *
 * Hosted code is far from the runtime, so all that they share is at fixed low addresses or in the thread's window. */
#ifndef INLAY_ABI_HOSTED_H
#define INLAY_ABI_HOSTED_H

#include "abi/module.h"

#define HOSTED_START 0x1e0000
#define HOSTED_WATCHED_CALLS HOSTED_START /* a byte for each system call: 0, or one of the WATCHED_* below */
#define HOSTED_ENTRIES 0x1f0000           /* the addresses of the entries below */
#define HOSTED_PROCESS 0x1f0100           /* the runtime's own state */
#define HOSTED_END 0x200000
#define HOSTED_ZONE                                                                                                    \
    0x7e8000000000 /* its mappings start here if they can, so that the program's fall as they would natively */

/* The copy jumps to an entry with an argument: in r10 if a look-up failed, and otherwise in rcx. The program's values
 * of that register and of r11 are in their slots, unless it has no more use for them. */
#define ENTRY_JUMP 0      /* a look-up failed; the argument is the original target */
#define ENTRY_CALL 1      /* the same, after a push */
#define ENTRY_RETURN 2    /* the same, with the return address still on the stack */
#define ENTRY_IN_WINDOW 3 /* the same as ENTRY_JUMP; from here on, the slots are in the window */
/* Generated code may keep a heap just below its stack pointer, so these three leave the program's stack alone. */
#define ENTRY_APART 4
#define ENTRY_RETURN_APART 5
#define ENTRY_STALE 6  /* the argument is a place in the copy whose original has changed */
#define ENTRY_SYSTEM 7 /* from here on, the argument is where to go on */
#define ENTRY_HOOKS 7  /* plus a Hook */
#define ENTRY_COUNT 11

/* In the window: the thread's registers while it is in the runtime, by their numbers in instructions, and more. */
#define SAVED_REGISTERS WINDOW_CONTROL
#define SAVED_FLAGS (SAVED_REGISTERS + 128)
#define SAVED_NEXT (SAVED_REGISTERS + 136)        /* where it goes on */
#define SAVED_STACK_LIMIT (SAVED_REGISTERS + 144) /* look-ups fail while the stack pointer is above this */
#define SAVED_DEFERRED (SAVED_REGISTERS + 152)
#define SAVED_MASK (SAVED_REGISTERS + 160)
#define SAVED_STACK (SAVED_REGISTERS + 168)
#define SAVED_SELF (SAVED_REGISTERS + 176)
#define SAVED_PUT_OFF (SAVED_REGISTERS + 184)

/* After the counters comes the thread's look-up cache. For each value of the bits CACHE_INDEX of an original address,
 * it has such an address and then that of its copy. Targets are seldom within 4 bytes of each other. */
#define WINDOW_CACHE WINDOW_SIZE
#define CACHE_INDEX 0x7fffc
#define CACHE_SIZE 0x200000
#define HOSTED_WINDOW_SIZE (WINDOW_CACHE + CACHE_SIZE)

/* The x86-64 system calls that change the address space, the signal handlers or the set of threads, or that
 * --repeatable answers itself. */
#define HOSTED_WATCHED_NUMBERS                                                                                         \
    9 /* mmap */, 10 /* mprotect */, 11 /* munmap */, 13 /* rt_sigaction */, 15 /* rt_sigreturn */, 25 /* mremap */,   \
        56 /* clone */, 57 /* fork */, 58 /* vfork */, 59 /* execve */, 60 /* exit */, 67 /* shmdt */,                 \
        158 /* arch_prctl */, 318 /* getrandom */, 322 /* execveat */, 329 /* pkey_mprotect */, 435 /* clone3 */
#define WATCHED_ALWAYS 1

/* Those that can change code through /proc/self/mem; the second two are watched only once there is cause. The runtime
 * seldom wants one, and otherwise sends the thread on past a short jump, to make the call in the copy. */
#define HOSTED_OFFSET_NUMBERS 8 /* lseek */, 18 /* pwrite64 */, 296 /* pwritev */, 328 /* pwritev2 */
#define HOSTED_WRITING_NUMBERS 1 /* write */, 20                                       /* writev */
#define WATCHED_SOMETIMES 2
#define SKIP_TO_SYSTEM_CALL 2

#endif
