/* inlay/results.h: the part of a tool that turns observations into results. Include <inlay/tool.h> rather than this.
 *
 * It runs in `inlay`, in one thread, with all of libc: beside the program under `inlay run`, and in `inlay report` for
 * a rewritten program. It gets all that was recorded even if the program crashes. What it adds with the functions
 * below goes into the reports. */
#ifndef INLAY_RESULTS_H
#define INLAY_RESULTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define INLAY_NOWHERE UINT32_MAX

/* An original address, as in the module's file. */
typedef struct {
    uint32_t module; /* or INLAY_NOWHERE */
    uint64_t address;
} InlayPlace;

/* A site, as the results see it. There is one for all threads and processes, and it lasts to the end. */
typedef struct {
    InlayPlace place;
    const void *facts; /* from inlay_attach */
    size_t facts_size;
    void *state; /* the tool's own; NULL at first */
} InlaySiteInfo;

typedef struct {
    uint32_t number;  /* as reports show it */
    uint32_t process; /* the same for the threads of one process; exec starts another */
    uint32_t pid, tid;
    uint32_t reuse;    /* in a run of very many threads, how many earlier ones had this number and its site words */
    uint64_t executed; /* once it has ended, if the tool counts instructions */
    void *state;       /* the tool's own; NULL at first */
} InlayThread;

typedef uint64_t InlayWord __attribute__((aligned(4), may_alias));

typedef struct {
    InlayThread *thread;
    InlaySiteInfo *site;
    const InlayWord *values;
    size_t count;
} InlayRecord;

/* Some of one thread's records, in order. Batches of different threads come in no particular order. */
typedef struct {
    InlayThread *thread;
    const uint32_t *next, *end; /* these three are Inlay's own */
    InlaySiteInfo *const *pages;
} InlayBatch;

enum { INLAY_ID_BITS_ = 27, INLAY_PAGE_BITS_ = 12 };

/* False when the batch is used up. */
static inline bool inlay_next_record(InlayBatch *batch, InlayRecord *record)
{
    if (batch->next >= batch->end)
        return false;
    uint32_t head = *batch->next, id = head % (1U << INLAY_ID_BITS_);
    record->thread = batch->thread;
    record->site = &batch->pages[id >> INLAY_PAGE_BITS_][id % (1U << INLAY_PAGE_BITS_) / sizeof(uint64_t)];
    record->values = (const InlayWord *)(batch->next + 1);
    record->count = head >> INLAY_ID_BITS_;
    batch->next += 1 + 2 * record->count;
    return batch->next <= batch->end;
}

/* The site with an id that a probe of this thread was given. One that is unknown is nowhere. */
InlaySiteInfo *inlay_find_site(const InlayThread *thread, uint64_t site_id);
/* Between an address in the thread's process and a place. What is in no module is nowhere, and keeps its address.
 * Where modules have been unloaded and loaded, the latest counts; a site's place is always right. */
InlayPlace inlay_place_of(const InlayThread *thread, uint64_t address);
uint64_t inlay_address_in(const InlayThread *thread, InlayPlace place);

const char *inlay_place_module(InlayPlace place);
/* The name of the function that holds it, as reports show it. */
const char *inlay_place_function(InlayPlace place);

/* A pointer to the thread's copy of an INLAY_PER_THREAD variable. It and kept memory can be read in `thread_end`. */
#define INLAY_OF_THREAD(thread, variable)                                                                              \
    ((const __typeof__(variable) *)inlay_thread_variable(thread, #variable, sizeof(variable)))
const void *inlay_thread_variable(const InlayThread *thread, const char *name, size_t size);
/* Turns a pointer from inlay_keep into one that works here; NULL unless all `size` bytes are kept memory. */
const void *inlay_kept(const InlayThread *thread, const void *pointer, size_t size);

/* From ticks to nanoseconds; a moment becomes one on the system's monotonic clock. */
uint64_t inlay_nanoseconds(const InlayThread *thread, uint64_t ticks);
uint64_t inlay_moment(const InlayThread *thread, uint64_t ticks);

/* A metric is a column in the standard views. The tool's first one ranks the rows. */
typedef enum { INLAY_SUM, INLAY_MAXIMUM } InlayCombination;
typedef struct {
    uint32_t id;
} InlayMetric;

/* The same name gives the same metric. */
InlayMetric inlay_metric(const char *name, InlayCombination combination);
/* `thread` can be NULL, for a figure that belongs to no one thread. */
void inlay_add(InlayMetric metric, const InlayThread *thread, InlayPlace place, uint64_t value);

/* A context is a function together with the calls that led to it. Contexts give the views `caller` and `stack`,
 * inclusive columns, and flame graphs. In them, the metrics named "calls" and "instructions" mean what they say. */
typedef struct {
    uint32_t id;
} InlayContext;

#define INLAY_NO_CONTEXT ((InlayContext){0})

/* The same arguments give the same context. `call` is the instruction that made the call, and can be nowhere. */
InlayContext inlay_context(const InlayThread *thread, InlayContext caller, InlayPlace call, InlayPlace function);
/* The function's own share, without that of its callees. */
void inlay_add_in_context(InlayMetric metric, InlayContext context, uint64_t value);

/* One call on a timeline, for the view `call`. Times are in nanoseconds. */
void inlay_add_span(const InlayThread *thread, InlayPlace function, uint32_t depth, uint64_t start, uint64_t duration);

/* A table of the tool's own is a view, which `--by NAME` shows. The first is the profile's default view. */
typedef enum {
    INLAY_COLUMN_COST,   /* a count that ranks the rows and has a total; at most one */
    INLAY_COLUMN_COUNT,  /* any other count that adds up */
    INLAY_COLUMN_PEAK,   /* one of which only the greatest matters */
    INLAY_COLUMN_NUMBER, /* a number that names something */
    INLAY_COLUMN_ADDRESS,
    INLAY_COLUMN_TEXT,
    INLAY_COLUMN_PLACE, /* shown as the columns module, address and function; at most one */
} InlayColumnType;

typedef struct {
    const char *name;
    InlayColumnType type;
} InlayColumn;

typedef union {
    uint64_t number;
    const char *text; /* it is copied */
    InlayPlace place;
} InlayCell;

typedef struct InlayTable InlayTable;

/* The columns end with one that has no name. Rows that differ only in their costs, counts and peaks become one. */
InlayTable *inlay_table(const char *name, const char *summary, const InlayColumn *columns);
#define INLAY_ROW(table, ...) inlay_add_row(table, (const InlayCell[]){__VA_ARGS__})
void inlay_add_row(InlayTable *table, const InlayCell *cells);

/* A sentence for the summary of `inlay run`, and for below the reports. */
void inlay_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A file named as the profile with this ending added. It replaces any earlier one, whole, after `finish`; do not close
 * it. NULL means that the tool has failed, with the reason. */
FILE *inlay_open_output(const char *ending);

#endif
