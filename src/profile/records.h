/* records.h: the log in which `inlay run` notes processes, threads, generated code and what ran natively.
 *
 * A record's size is stored last, so a reader sees all of it or none, even while the writer runs or after it was
 * killed. A record refers only to earlier ones. docs/profile-format.md has the payloads. */
#ifndef INLAY_PROFILE_RECORDS_H
#define INLAY_PROFILE_RECORDS_H

#include "profile/map.h"

typedef enum {
    RECORD_RUN = 1,
    RECORD_PROCESS, /* starts with a count that changes in place */
    RECORD_THREAD,
    RECORD_POOL,
    RECORD_FRAGMENT,
    RECORD_NATIVE, /* starts with a count that changes in place */
    /* A merged profile has these three. */
    RECORD_SOLVED,
    RECORD_MISS,
    RECORD_ALL_RUNS, /* replaces what RECORD_RUN says */
} RecordKind;

/* The payload follows, and then padding up to the next multiple of RECORD_ALIGNMENT. */
typedef struct {
    uint32_t size; /* of this header and the payload; 0 ends the chunk's part of the log */
    uint32_t kind;
} RecordHeader;

enum { RECORD_ALIGNMENT = 8 };

/* Why a program, or the rest of a thread, ran natively. */
typedef enum {
    NATIVE_PRIVILEGED = 1, /* set-user-id, set-group-id or file capabilities */
    NATIVE_ARCHITECTURE,   /* not x86-64 */
    NATIVE_UNTRACEABLE,    /* ptrace was refused, or the runtime could not be put in */
    NATIVE_REWRITTEN,      /* it is already instrumented */
    NATIVE_CODE,           /* a thread met code that cannot be translated, or that uses %gs */
} NativeReason;

/* The module whose file has the very instructions of a fragment, as when the program has patched some other part. */
typedef struct {
    uint32_t module_plus_one; /* or 0 */
    uint64_t bias;            /* the fragment's addresses less the module's */
} FragmentOrigin;

/* A piece of generated code. Fragments can overlap, and several can come and go at one address. */
typedef struct {
    uint32_t pool;
    uint32_t first_counter; /* its regions' counters follow one another from here in the pool */
    /* An event of the pool with the offset `first_event + n` is at the address `base + n`, for n below `size`.
     * Both `first_counter` and `first_event` rise from one fragment of a pool to the next. */
    uint32_t first_event, size;
    uint64_t base;
    const MapRegion *regions;
    size_t region_count;
    FragmentOrigin origin;
} Fragment;

/* Names a module, or a fragment by its pool and its index there. */
typedef struct {
    uint32_t module, fragment;
} CodeNumber;

#endif
