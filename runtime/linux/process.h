/* process.h: the state that all the rewritten modules in a process share.
 *
 * It lies at a fixed low address, so a module finds it with no help from the loader. It changes only under the lock,
 * with signals blocked and on a stack of the runtime's own. */
#ifndef INLAY_RUNTIME_LINUX_PROCESS_H
#define INLAY_RUNTIME_LINUX_PROCESS_H

#include "runtime/lookup.h"
#include "runtime/probes.h"

#pragma GCC visibility push(hidden)

enum { MOST_MODULES = 1024 };

/* At WINDOW_CONTROL in each window. A child of fork sees it as zeros, and so finds that it has no window yet. */
typedef struct {
    uintptr_t negated_thread_pointer; /* of its owner; inlay_check reads this */
    uintptr_t tid, number;            /* `number` is the thread's in the profile */
    uintptr_t window;
} Control;

typedef struct {
    const ModuleDescriptor *descriptor;
    uintptr_t base, start, end; /* the last two are of its code and copy */
    uint64_t identity, counter_count;
    uintptr_t offset, size; /* of its counter chunk in every window; the size is 0 if it has none there */
    uint32_t number;        /* in the profile */
    uint32_t shared_thread; /* MODULE_OWNS_WINDOW: the thread that its counts are filed under */
    bool is_in_profile;
} Module;

/* A window and the thread that has it, or had it last. */
typedef struct {
    uintptr_t window;
    int32_t pid, tid;
    uint32_t number;
#ifdef WINDOW_IN_THREAD_BLOCK
    uintptr_t block, lent_block[2]; /* its thread pointer, and a place for that to point to if it has none */
    intptr_t id_offset;             /* where the C library keeps its id, from the block; or 0 */
#endif
} Thread;

/* What the program was started with. */
typedef struct {
    Text request; /* the absolute path that was asked for; with `is_default`, all but the process id and ending */
    bool is_default, is_discarded, is_privileged;
    ProfileRank rank;
    const void *program_headers;
    size_t program_header_count;
    uint32_t command_size;
    char command[PROFILE_COMMAND_SIZE];
} Launch;

typedef struct {
    ProfileHeader *header; /* NULL if there is no profile */
    Text path;
    uint64_t device, inode;
    long descriptor; /* open only while the lock is held; else negative */
    long failure;    /* the first error in writing it */
    bool has_complained;
    EventTable tables[MOST_EVENT_TABLES];
    size_t table_count;
} Profile;

typedef struct {
    /* This page is zeros after a fork. */
    union {
        struct {
            Control none;  /* what a thread without a window sees */
            uint32_t lock; /* the thread that holds it */
            bool is_live;
            bool diverts_threads; /* a handler has changed where a thread goes on */
        };
        char first_page[PAGE];
    };
    uint64_t signature;
    bool has_started, watches_forks, watches_ends, watches_cancellation;
    uintptr_t cancel_handler;        /* that of the C library */
    int32_t emulated_pid;            /* of the process, if fork does not wipe pages; else 0 */
    intptr_t id_offset;              /* the latest that was found for a Thread */
    uint64_t probes_identity;        /* 0 if the tool has none */
    uintptr_t lasting_copy, set_key; /* of a runtime; pthread_setspecific, once there is an `end_key` */
    unsigned end_key;
    uintptr_t window_size;
    Thread *threads;
    size_t thread_count, next_to_probe, module_count;
    Profile profile;
    Launch launch;
    Module modules[MOST_MODULES];
} Process;

_Static_assert(WINDOW_CONTROL + sizeof(Process) <= WINDOW_COUNTERS, "the shared state must end below any program");

_Static_assert(WINDOW_CONTROL + offsetof(Process, is_live) == PROCESS_IS_LIVE(sizeof(uintptr_t)), "the copy reads it");

static inline Process *the_process(void)
{
    return fixed_address(FIXED_BASE + WINDOW_CONTROL);
}

#define CONTROL_WORD(member) window_word(WINDOW_CONTROL + offsetof(Control, member))

/* process.c */
/* Makes sure that this module is set up and this thread has its own counters. `start` points to argc, or is NULL. */
void attach(const uintptr_t *start, bool has_thread_pointer);
void run_exclusively(void (*function)(Process *, void *), void *argument);

#ifdef WINDOW_IN_THREAD_BLOCK
/* Makes sure that the thread's window is a window, or 0. Gives whether it must share it with another task. */
bool recall_window(void);
/* Lets the thread pass the module's doors quickly from now on. */
void remember_window(ModuleData *data, bool has_thread_pointer);
#else
static inline bool recall_window(void)
{
    return false;
}

static inline void remember_window(const ModuleData *data, bool has_thread_pointer)
{
    if (has_thread_pointer && data->checks_quickly && CONTROL_WORD(tid))
        ((Control *)(CONTROL_WORD(window) + WINDOW_CONTROL))->negated_thread_pointer = -thread_pointer();
}
#endif

/* modules.c */
void add_module(Process *process, const ModuleDescriptor *descriptor);
void publish_module(Process *process, Module *module);
bool is_loaded(const Module *module);

/* threads.c */
void add_thread(Process *process);
void map_counters(Process *process, const Module *module, const Thread *thread);
/* After a fork: drops the parent's windows, but for the one in use, which becomes the caller's. */
void keep_only_this_thread(Process *process);
uint32_t new_thread_number(Process *process);

/* launch.c */
void read_launch(Launch *launch, const uintptr_t *start);
/* Reads a file in /proc, or as much of it as fits. Gives the size read. */
size_t read_small_file(const char *path, void *buffer, size_t size);

/* profile_name.c. Opens and locks this process's file, and sets the path. Gives the descriptor or an error. */
long claim_profile(Profile *profile, const Launch *launch, bool is_child);

/* profile_file.c */
void start_profile(Process *process, bool is_child);
/* Adds a chunk, with `payload` unless that is NULL, and maps it at `address` unless that is 0. */
bool append_chunk(Profile *profile, ChunkHeader chunk, const void *payload, uintptr_t address);
void note_loss(Profile *profile, uint32_t what);
/* Closes the descriptor and reports the first failure. */
void finish_writing(Profile *profile);

/* events.c */
void add_event_table(Profile *profile);
void drop_event_tables(Profile *profile);

/* libc.c */
uintptr_t find_in_libc(const Launch *launch, const char *name);
/* An address for a function of this runtime that holds even if its module is unloaded; or 0. */
uintptr_t lasting_address(Process *process, uintptr_t function);
/* Asks the C library to call `handler`, a function of this runtime, in each child of fork. */
void watch_forks(Process *process, void (*handler)(void));

/* tool.c */
void adopt_probes(Process *process, const ModuleDescriptor *descriptor);
/* For the calling thread, which has just been given its window. */
void start_thread_probes(const Process *process);
/* Not under the lock. */
void watch_ends(Process *process);

/* cancel.c. Not under the lock. */
void watch_cancellation(Process *process);

#pragma GCC visibility pop

#endif
