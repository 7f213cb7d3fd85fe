/* profile.h: the profile file, as a running program writes it. docs/profile-format.md is the full description.
 *
 * The file is a header page and then chunks, each a whole number of pages. The program maps the chunks and counts
 * straight into them, so the file is complete at every moment and needs no finishing. All is little-endian. */
#ifndef INLAY_ABI_PROFILE_H
#define INLAY_ABI_PROFILE_H

#include <stdint.h>

#define PROFILE_MAGIC "INLAYPRF"

enum { PROFILE_VERSION = 2, PROFILE_PAGE = 4096, PROFILE_COMMAND_SIZE = 2048 };

/* What the program could not record. */
enum {
    PROFILE_LOST_THREAD = 1, /* some thread's counters are not in the file */
    PROFILE_LOST_MODULE = 2, /* some module's counters are not in the file */
    PROFILE_LOST_EVENT = 4,  /* some events are not in the file */
    PROFILE_LOST_PROBES = 8, /* some of the tool's probes did not run, or their records did not arrive */
};

/* A process's place in a parallel job (rank.h). All zero outside one. */
typedef struct {
    uint32_t number_plus_one;
    uint32_t count; /* of the job's ranks; 0 if the launcher does not say */
    uint64_t job;   /* a hash of the launcher's name for the job; 0 if it has none */
} ProfileRank;

typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t lost;    /* PROFILE_LOST_* */
    uint64_t end;     /* where the last complete chunk ends; the file may be longer */
    uint64_t created; /* nanoseconds since 1970 */
    uint32_t pid;     /* of the process that writes the file; it goes on writing after an exec */
    uint32_t parent_pid;
    uint32_t module_count; /* modules and threads are numbered from 0 as they appear */
    uint32_t thread_count;
    uint32_t command_size;
    uint32_t failure;                   /* under `inlay run`, the errno of the first write that failed; or 0 */
    char command[PROFILE_COMMAND_SIZE]; /* the first arguments, each ending in a zero; the last may be cut short */
    ProfileRank rank;
} ProfileHeader;

typedef enum {
    CHUNK_MODULE = 1, /* the payload is the module's map (src/profile/map.h) */
    CHUNK_COUNTERS,   /* the payload is one thread's uint64_t counters for one module */
    CHUNK_EVENTS,     /* the payload is an array of ProfileEvent */
    CHUNK_RECORDS,    /* the payload is part of the log that `inlay run` keeps (src/profile/records.h) */
    /* A tool's probes leave these four (probes.h). Under `inlay run` they are not in the profile but in the
     * supervisor's store. The last three belong to the latest CHUNK_THREAD that has their thread's number. */
    CHUNK_THREAD,  /* the tool's per-thread variables, and then a page for the ProbeThread */
    CHUNK_KEPT,    /* memory from inlay_keep */
    CHUNK_RING,    /* from its second page on, buffers of RING_BUFFER_SIZE bytes */
    CHUNK_STREAM,  /* coded buffers and gone threads, each after its uint32_t size and padded to 4; a size of 0 ends */
    CHUNK_RESULTS, /* what the tool made of them (src/profile/results.h) */
    CHUNK_TERMS,   /* all that a program built with `inlay cc -t formula` leaves (terms.h) */
} ChunkKind;

/* The payload follows this header. A module's chunk comes before its counters. */
typedef struct {
    uint32_t kind;
    uint32_t module;
    uint64_t size; /* of the whole chunk */
    uint64_t payload_size;
    uint32_t thread;
    uint32_t tid;          /* the kernel's id of the first thread that used these counters */
    uint32_t thread_reuse; /* how many later threads took them over, each after the one before had ended */
    uint32_t unused;
    uint64_t address; /* where the chunk was mapped: for counters, as an offset in the window */
    uint64_t base;    /* for a rewritten module's counters: the module's lowest address in the process */
    uint64_t extent;  /* and how far its addresses reach from there */
} ChunkHeader;

/* A signal can take a thread out of a block, or put it into one, at any instruction, and so can a computed jump.
 * A cut counts such departures less such arrivals, just before the instruction at its address. */
typedef enum {
    EVENT_CUT_BEFORE = 1, /* a cut that comes before the counter in the block's body */
    EVENT_CUT_AFTER,      /* one that comes after it; without such a counter the two kinds mean the same */
    EVENT_MISS,           /* times that control went to this address in the original code, unobserved */
} EventKind;

/* A key of zero is an empty slot. The values of equal keys add up. */
typedef struct {
    uint64_t key;
    int64_t value;
} ProfileEvent;

/* A key holds, from bit 0: an offset from the module's base address, the thread, the module and the kind. */
enum { EVENT_THREAD_SHIFT = 32, EVENT_MODULE_SHIFT = 48, EVENT_KIND_SHIFT = 60 };
enum { PROFILE_MAX_THREADS = 1 << 16, PROFILE_MAX_MODULES = 1 << 12 };

static inline uint64_t event_key(EventKind kind, uint32_t module, uint32_t thread, uint32_t offset)
{
    return (uint64_t)kind << EVENT_KIND_SHIFT | (uint64_t)module << EVENT_MODULE_SHIFT |
           (uint64_t)thread << EVENT_THREAD_SHIFT | offset;
}

#endif
