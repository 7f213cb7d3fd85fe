/* core.h: the runtime of `inlay cc`, which is C99 and uses no library. It has three layers:
 *
 *     core.c, calls.c       modules, threads, counters and calls
 *     a store               where the profile's chunks are: pool.c, or linux_file.c
 *     a system              threads, locks and the clock: linux.c, kernel.c, or bare.c on top of a port (port.h)
 *
 * `inlay` joins the files that a program needs into one, so the names of their static functions must all differ. */
#ifndef INLAY_RUNTIME_SOURCE_CORE_H
#define INLAY_RUNTIME_SOURCE_CORE_H

#include "abi/profile.h"
#include "abi/source.h"
#include "runtime/source/probes.h"

#include <stdbool.h>
#include <stddef.h>

#ifdef __GNUC__
#define OUT_OF_LINE __attribute__((__noinline__))
#define SELDOM(condition) __builtin_expect(!!(condition), 0)
#else
#define OUT_OF_LINE
#define SELDOM(condition) (condition)
#endif

/* It outlives its unit, which may be unloaded. */
typedef struct Module {
    struct Module *next;
    const unsigned char *map; /* the store's copy */
    size_t map_size;
    uint32_t number;
} Module;

typedef struct Context {
    SourceContext record;
    struct Context *caller, *target;
    struct Context *recent;     /* the callee that was called last */
    struct Context *next_alike; /* in its bucket */
    uint32_t number;
} Context;

typedef struct {
    SourceSpan *items;
    unsigned long used, capacity; /* `used` goes on past the end */
} SpanBlock;

/* A thread's part in `calls` and `trace`. */
typedef struct {
    Context *context; /* NULL until its first call */
    SourceThread *record;
    Context *root, **buckets;
    Context *free_contexts, *contexts_end;
    uint32_t context_count;
    SpanBlock *spans;
    uint64_t most_depth, least_ticks, span_count;
    struct inlay_settings settings;
} Calls;

typedef struct Thread {
    Calls calls;
    struct Thread *next;
    uint32_t id, number;
    uint32_t reuse;
    uintptr_t handle; /* the system's own */
    uint32_t room;
    inlay_word **counters; /* by module number, for `room` modules */
} Thread;

typedef struct {
    ProfileHeader *header;
    Module *modules;
    Thread *threads;
    uint32_t thread_count;
    SourceThread measures; /* the first moment, and the costs once they are known */
} Recorder;

/* How much to take at a time. */
typedef struct {
    unsigned long buckets; /* a power of two */
    unsigned long open_calls;
    unsigned long first_block, largest_block; /* of contexts or spans, in bytes */
} Appetite;

/* core.c. The thread with this id, which is added if it is new; or NULL. */
Thread *inlay_find_thread(uint32_t id);
/* These need the lock. */
Module *inlay_module_of(Recorder *recorder, const struct inlay_unit *unit);
void *inlay_thread_chunk(Recorder *recorder, const Thread *thread, ChunkKind kind, uint32_t module, size_t size);

/* calls.c. Gives the time since the thread's last event to the function that it is in. */
void inlay_settle_calls(Thread *thread);
/* In a child of fork. */
void inlay_forget_calls(Thread *thread);

/* The store. It needs the lock, and gives zeroed memory that is never freed, or NULL. */
extern const Appetite inlay_appetite;
void *inlay_store_memory(size_t size);
/* Gives the chunk's payload, which is `content` or a copy of it unless that is NULL. */
void *inlay_store_chunk(const ChunkHeader *header, const void *content);
void inlay_store_reuse(const Thread *thread);

/* The system. The lock also keeps out signals and interrupts. It gives NULL if the runtime cannot be entered now. */
Recorder *inlay_system_lock(void);
void inlay_system_unlock(void);
/* The thread whose counters, or whose calls, the caller is to use. The second may have to differ from the first. */
Thread *inlay_system_counting_thread(void);
Thread *inlay_system_calling_thread(void);
bool inlay_system_has_ended(const Thread *thread);
/* Keeps out what would run probes on the same thread, if that is cheap. Otherwise they take care of themselves. */
unsigned long inlay_system_hold(void);
void inlay_system_release(unsigned long held);
/* Adds 1 and gives the old value, in a way that nothing on the same thread can come between. */
unsigned long inlay_system_take_one(unsigned long *number);
uint64_t inlay_system_ticks(void);
uint64_t inlay_system_nanoseconds(void);
/* The calling thread, if it is known, needs no holding, and can use the second, which makes no call; or else NULL. */
Thread *inlay_system_quick_thread(void);
uint64_t inlay_system_quick_ticks(void);

#endif
