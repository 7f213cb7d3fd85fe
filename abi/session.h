/* session.h: the memory that the processes under `inlay run` share with their supervisor.
 *
 * Programs close descriptors, so requests go through mailboxes here, and both sides wait on futexes. */
#ifndef INLAY_ABI_SESSION_H
#define INLAY_ABI_SESSION_H

#include "abi/module.h"

enum { MAILBOXES = 16, MAILBOX_DATA = 1 << 20, SESSION_PATH = 48 };

/* How much generated code around an address is sent to be translated. */
enum { FRAGMENT_BEFORE = 1024, FRAGMENT_AFTER = 4096 };

/* A pool has this many counters for flow. If the tool has probes, as many follow for sites. */
enum { POOL_COUNTERS = 1 << 15 };

#define NO_ID UINT32_MAX

typedef enum { BOX_FREE, BOX_CLAIMED, BOX_ASKING, BOX_ANSWERED } BoxState;

typedef enum {
    ASK_PROCESS,     /* this process, new from exec or fork, wants a `process` */
    ASK_THREAD,      /* it wants a `thread` */
    ASK_COUNTERS,    /* where in the profile are those of `thread` and `module`, for `address` in the window? The answer
                        is `offset`. */
    ASK_EVENT_TABLE, /* where is the one numbered `size`? The answer is `offset`. */
    ASK_CODE, /* what is at `address`? The answer is an area from `start` to `end`, and perhaps a module, whose base is
                 then `address`. */
    ASK_FRAGMENT, /* translate the `size` bytes in `data`, which came from `start`, beginning at `address`. The bundle
                     replaces them, and holds at `offset` those from `start` to `end` that it used. */
    ASK_EXEC,     /* `data` is the program that this thread is about to run; is it to be followed? */
    ASK_CANCEL_EXEC, /* that failed */
    ASK_NOTE_NATIVE, /* one more thread, or one fewer if `flags` is 0, runs natively in this process */
    ASK_TOOL_CHUNK,  /* `thread` wants `size` bytes of the store for a chunk of the kind `flags`; the answer is `offset`
                      */
} Question;

/* What an area of memory is. */
enum {
    AREA_EXECUTABLE = 1,
    AREA_WRITABLE = 2,
    AREA_SHARED = 4,
    AREA_KNOWN = 8,    /* the supervisor has been asked about it */
    AREA_MODULE = 16,  /* it holds a file's code, unchanged */
    AREA_FOREIGN = 32, /* its code cannot be run from a copy */
    AREA_FIXED = 64,   /* the module's bundle works only at its preferred place */
    AREA_FILE = 128,   /* it is a private mapping of a file, which the program may have changed */
};

/* A bundle is a ModuleDescriptor followed by the copy and its tables. A module's is in a file, and a fragment's in the
 * mailbox. For a fragment, `base` and `code` count from the address 0. */
typedef struct {
    uint32_t state; /* BoxState */
    uint32_t question;
    int32_t pid, tid, parent_pid; /* 0 if the process is in another namespace, where they mean something else */
    uint32_t is_granted;
    uint32_t process, thread, module;
    uint32_t flags; /* AREA_* */
    uint32_t first_event;
    int32_t descriptor; /* the supervisor's, for a module's bundle */
    uint64_t address, start, end, offset, size;
    uint64_t counter_count;    /* of the pool that a fragment counts in */
    uint64_t place, extent;    /* where a module's bundle would best be, and how much address space it needs there */
    uint64_t reach, reach_end; /* the addresses that it could be put between instead */
    uint64_t identity;         /* as in its descriptor */
    uint64_t signal_mask;
    _Alignas(64) uint8_t data[MAILBOX_DATA];
} Mailbox;

/* In ticks. The two change together. */
typedef struct {
    _Alignas(16) uint64_t skipped;
    uint64_t last_read; /* up to date only while a thread waits */
} ClockState;

enum { WHOLE_SHARE = 1024 };

/* The clock that leaves out waits for translation (runtime/hosted/clock.c). */
typedef struct {
    _Alignas(64) ClockState state;
    uint32_t waiters;
    uint32_t busy_share;  /* of the time that the latest module took, in which the program went on working */
    uint32_t never_skips; /* the other ranks of a job have runs of their own, and share its timeline */
} RunClock;

typedef struct {
    uint32_t doorbell;
    uint32_t boxes_used;                  /* none past these has ever been claimed */
    uint32_t is_asleep;                   /* the supervisor needs waking */
    int32_t supervisor;                   /* its process id */
    int32_t profile;                      /* its descriptor for the profile */
    int32_t store;                        /* and for the chunks of a tool's probes; its first page is not used */
    uint64_t probes_offset;               /* of their image, from the start of the runtime; 0 if there is none */
    uint32_t is_repeatable, is_selective; /* with the second, threads count only when a hook tells them to */
    uint32_t prefers_reuse; /* the profile is large enough that new threads should take over old counters */
    int32_t exec_error;     /* of the first program */
    uint64_t matched_patterns;
    char descriptors[SESSION_PATH]; /* the folder of the supervisor's descriptors, with a slash */
    /* A robust mutex that the supervisor holds. The kernel clears the owner in its first word if the supervisor dies.
     */
    _Alignas(64) uint32_t lifeline[16];
    RunClock clock;
    Mailbox boxes[MAILBOXES];
} Session;

/* After an exec, the supervisor puts the runtime's bootstrap code on the page of the program's entry point, followed
 * by this. That code maps the runtime from the session's file, and the runtime gets the page back. */
typedef struct {
    uint64_t runtime_offset, runtime_size;
    uint64_t entry, signal_mask;
    char path[SESSION_PATH + 16];
} Bootstrap;

#endif
