/* probes.h: a tool's probes inside the program, and what they leave for its results. Assembly includes this too.
 *
 * The probes and their own runtime (runtime/probe/) are linked into one image at a fixed low address, which any copy
 * can reach. Each thread has a ProbeThread at the start of its window, with the tool's per-thread variables just below,
 * as the ELF rules for thread-local storage lay them out. */
#ifndef INLAY_ABI_PROBES_H
#define INLAY_ABI_PROBES_H

#include "abi/module.h"

#define PROBES_START 0x100000
#define PROBES_END 0x1e0000
#define PROBES_MOST_VARIABLES 0x100000 /* bytes for each thread */

/* A window reaches this far below its start, for those and their chunk's header. */
#define PROBES_BELOW_WINDOW (PROBES_MOST_VARIABLES + LARGEST_PAGE)

#define PROBES_STACK_END 0xc0000 /* in the window */
#define PROBES_FIRST_SIGNAL_EVENT 16

/* Offsets in a ProbeThread. The busiest come first, where instructions are shortest. */
#define PROBE_CURSOR 8
#define PROBE_LIMIT 16
#define PROBE_FLAGS 32
#define PROBE_SAVED 40
#define PROBE_ARGUMENTS 296
#define PROBE_STACK 344
#define PROBE_BACK 352
#define PROBE_CAPTURED 360
#define PROBE_NUMBER 2416
#define PROBE_WRAP_LIMIT 2424
#define PROBE_ODD_FLAGS 2432
#define PROBE_ALTERNATE 2592
#define PROBE_CLOCK 2624
#define PROBE_PATIENCE 2656
#define PROBE_SUMS 2720

/* Offsets in a ProbeHeader. */
#define PROBES_CALLER 0
#define PROBES_SERVICE 8
#define PROBES_TRAITS 104

#ifndef __ASSEMBLER__
#include "abi/word.h"

#include <stdbool.h>
#include <stddef.h>

/* A record is a uint32_t, with its site's id in the low bits and the number of its values above, and then those values,
 * of 8 bytes each. A site's id is the offset of its word in the window. */
enum { RECORD_ID_BITS = 27 };

static inline uint32_t record_size(uint32_t value_count)
{
    return (uint32_t)(sizeof(uint32_t) + value_count * sizeof(uint64_t));
}

/* Under `inlay run`, a thread fills these buffers in turn, and the consumer empties them. A buffer counts as full
 * once less than RECORD_SLACK is left. */
enum { RING_BUFFERS = 16, RING_BUFFER_SIZE = 1 << 18, RECORD_SLACK = 1 << 14 };

/* In the size of a block in a CHUNK_STREAM: the block holds no records, but the chunks of the thread that made those
 * before it, starting with its CHUNK_THREAD. Each chunk is its size in bytes and then runs, until it is whole. A run
 * is a number of words that are 0, a number of other words, and those. All of these have 32 bits. */
#define STREAM_THREAD 0x80000000U

enum { MOST_REGISTERS = 32, MOST_ARGUMENTS = 6, MOST_CAPTURED = 256 };

/* An add to a word waits several cycles for the one before, which is longer than most blocks take. So what many blocks
 * add to is spread over stripes. */
enum { CLOCK_STRIPES = 4, PATIENCE_STRIPES = 8, MOST_SUMS = 4, SUM_STRIPES = 32 };

/* What the copy keeps between its instructions. A signal handler must leave it as it was. */
typedef struct {
    uint64_t flags, saved[MOST_REGISTERS];        /* the program's, during probes */
    uint64_t arguments[MOST_ARGUMENTS];           /* of a probe that is called */
    WordSlot stack;                               /* the top of the probes' own */
    WordSlot back;                                /* where the copy goes on after service */
    _Alignas(8) uint64_t captured[MOST_CAPTURED]; /* values for a probe later in the block */
} ProbeScratch;

/* It takes the last page of a CHUNK_THREAD (profile.h). Addresses in it are those of the program's process. */
typedef struct { // NOLINT(clang-analyzer-optin.performance.Padding): `consumed` has a cache line to itself
    WordSlot self;
    WordSlot cursor; /* where the next record goes; all before it in the buffer are whole */
    WordSlot limit;  /* from here on the copy asks for service; 0 while a signal waits */
    WideSlot alarm;  /* in instructions executed */
    ProbeScratch scratch;
    int16_t summed[MOST_SUMS]; /* where the variable is that each row of `sums` belongs to, or 0 */
    uint64_t number;           /* in the profile */
    WordSlot wrap_limit;       /* the lowest place on the stack that holds the return address of a wrapped call */
    WordSlot odd_flags;        /* the program's flags during a call, if C could not run with them; else 0 */

    /* The buffer being filled, which lies in a CHUNK_RING. Its records are not wanted if `discards`. */
    WordSlot buffer;
    _Alignas(8) uint32_t discards;
    uint32_t has_ended;
    uint32_t filled_sizes[RING_BUFFERS];
    /* How many buffers have been handed over, and emptied. The one being filled is number `produced`, modulo
     * RING_BUFFERS; if `buffer` is another, it has just been handed over. `consumed` is a futex, which needs waking if
     * `is_waiting`. A rewritten program has one buffer, and counts its CHUNK_STREAM blocks in `produced`. */
    uint32_t produced, is_waiting;
    _Alignas(64) uint32_t consumed;
    WideSlot ticks_per_second, first_tick, first_nanosecond; /* the last two are of one moment */
    WordSlot alternate_start, alternate_size; /* of the alternate stack, while a handler may be running there; else 0 */

    _Alignas(64) int64_t clock[CLOCK_STRIPES]; /* together, the instructions executed */
    int64_t patience[PATIENCE_STRIPES];        /* loops use it up; once one is negative, the alarm is looked at */
    uint64_t sums[MOST_SUMS][SUM_STRIPES];     /* what is yet to be added to those variables */
} ProbeThread;

static inline uint64_t thread_executed(const ProbeThread *thread)
{
    uint64_t executed = 0;
    for (size_t i = 0; i < CLOCK_STRIPES; i++)
        executed += (uint64_t)thread->clock[i];
    return executed;
}

/* Brings the per-thread variables below it up to date. */
static inline void gather_sums(ProbeThread *thread, size_t variables_room)
{
    for (size_t row = 0; row < MOST_SUMS; row++) {
        ptrdiff_t offset = thread->summed[row];
        for (size_t i = 0; offset <= -8 && (size_t)-offset <= variables_room && i < SUM_STRIPES; i++) {
            uint64_t word;
            __builtin_memcpy(&word, (char *)thread + offset, sizeof word);
            word += thread->sums[row][i];
            thread->sums[row][i] = 0;
            __builtin_memcpy((char *)thread + offset, &word, sizeof word);
        }
    }
}

/* What the runtime of `run` or `rewrite` does for the probes'. */
typedef struct {
    /* Maps a new chunk of the calling thread, of `size` bytes with its header, at `address` unless that is 0. Gives the
     * header's address, or 0 after noting the loss. */
    uintptr_t (*map_chunk)(uint32_t kind, size_t size, uintptr_t address);
    /* Wakes the consumer, and gives whether it is still there; NULL in a rewritten program. */
    bool (*wake_consumer)(void);
    /* What a return address on the stack stands for; NULL under `run`, where all are original. */
    uintptr_t (*original_address)(uintptr_t address);
    /* For inlay_program_time; NULL in a rewritten program, which never waits. */
    uint64_t (*read_clock)(bool is_shared);
} ProbeHost;

typedef enum {
    PROBES_PROGRAM_START, /* a ProbeHost */
    PROBES_PROGRAM_END,
    PROBES_THREAD_START, /* its window, its number, and whether it is idle: nobody will read what it does */
    PROBES_THREAD_END,
    PROBES_THREAD_GONE,                        /* it will run no more probes */
    PROBES_FORK,                               /* in the child, before its thread starts */
    PROBES_MODULE_START,                       /* its addresses */
    PROBES_SITES,                              /* the offset and size of some sites' words in the windows */
    PROBES_SIGNAL = PROBES_FIRST_SIGNAL_EVENT, /* its number, the original address, and the context's */
    PROBES_SIGNAL_RETURN,                      /* the original address, and the context's */
} ProbeEvent;

/* At PROBES_START. Code and constants follow, and then, from a page boundary, the variables. */
typedef struct {
    WordSlot caller, service; /* the copy's ways in */
    WordSlot notify;          /* void (ProbeEvent, uintptr_t, uintptr_t, uintptr_t), with signals blocked */
    WordSlot hold_signal;     /* see held_signals.c */
    WordSlot code, code_end, data, data_end, end;
    WordSlot variables, variables_size, variables_room; /* the per-thread ones: their initial values, and their size */
    WideSlot identity, traits;                          /* `inlay` fills these in */
} ProbeHeader;

extern const ProbeHeader inlay_header; /* only within the image */

enum { PROBES_USE_VECTORS = 1, PROBES_WATCH_ENDS = 2, PROBES_PRINT = 4 };

_Static_assert(offsetof(ProbeThread, scratch.arguments) == PROBE_ARGUMENTS &&
                   offsetof(ProbeThread, scratch.captured) == PROBE_CAPTURED &&
                   offsetof(ProbeThread, odd_flags) == PROBE_ODD_FLAGS && offsetof(ProbeThread, clock) == PROBE_CLOCK &&
                   offsetof(ProbeThread, sums) == PROBE_SUMS &&
                   offsetof(ProbeThread, alternate_start) == PROBE_ALTERNATE && sizeof(ProbeThread) <= 4096,
               "assembly knows these offsets");
#endif

#endif
