/* source.h: what a program built by `inlay cc -t calls` or `-t trace` leaves in its profile.
 *
 * A thread has one CHUNK_THREAD, which holds a SourceThread and its open calls. Its CHUNK_KEPT chunks, in order, make
 * one array of contexts, and its CHUNK_STREAM chunks hold spans. Times are in ticks. */
#ifndef INLAY_ABI_SOURCE_H
#define INLAY_ABI_SOURCE_H

#include <stdint.h>

/* The `tool` of every module from `inlay cc` starts with this. */
#define SOURCE_TOOL_PREFIX "cc:"

enum { SOURCE_COST_CALLS = 64 };

typedef struct {
    uint64_t ticks, nanoseconds;
} SourceMoment;

typedef struct {
    SourceMoment first, latest; /* two readings of both clocks */
    /* What the probes of SOURCE_COST_CALLS calls add to the time of the function called, and to that of its caller. */
    uint64_t cost_within, cost_around;
    uint64_t last_event;
    uint64_t spans_left_out; /* because of the limit */
    uint64_t context_size;   /* each SourceContext is followed by the runtime's own data */
    uint64_t depth;          /* of the calls in progress; a SourceSpan follows for each, as far as there is room */
} SourceThread;

/* Context 0 is outside all instrumented functions. */
typedef struct {
    uint64_t function; /* the module's number plus 1, above 32 bits of address; 0 if the context is not in use */
    uint64_t calls;
    uint64_t ticks;  /* without its callees */
    uint64_t caller; /* an earlier context */
    uint64_t target; /* itself; or, for a call that recursion folds, the earlier context that the call goes back to */
} SourceContext;

typedef struct {
    uint64_t start, end; /* an end of 0: it is not in use, or still open */
    uint64_t place;      /* its depth, above 32 bits of its context's number */
} SourceSpan;

#endif
