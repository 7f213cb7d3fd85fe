/* results.h: what a tool found: metrics at places and in contexts, spans, tables and notes.
 *
 * In the results of one file, modules and threads have that file's numbers. In those gathered for a Profile, they are
 * indices of its modules and threads, and generated code is in GENERATED_MODULE. */
#ifndef INLAY_PROFILE_RESULTS_H
#define INLAY_PROFILE_RESULTS_H

#include "base/keys.h"

#include <inlay/results.h>

#define GENERATED_MODULE (INLAY_NOWHERE - 1)
#define NO_THREAD UINT32_MAX
#define NO_CONTEXT UINT32_MAX

/* The limit on the metrics of one file, and on the columns of a table. */
enum { MOST_RESULT_COLUMNS = 256 };

/* An array that ends early: the rest is zero. Read it with value_of. */
typedef VEC(uint64_t) Values;

typedef struct {
    const char *name;
    InlayCombination combination;
    Values at_points;    /* for each of the points */
    Values in_contexts;  /* for each context, without its callees */
    bool is_by_function; /* results_credit_functions made `at_points`, so they say nothing of blocks or lines */
} Metric;

/* Where values were added. No two are the same. */
typedef struct {
    InlayPlace place;
    uint32_t thread; /* or NO_THREAD */
} ResultPoint;

typedef struct {
    InlayPlace call, function;
    uint32_t caller; /* an earlier context, or NO_CONTEXT */
    uint32_t thread; /* or NO_THREAD */
} ResultContext;

typedef struct {
    uint64_t start, duration; /* in nanoseconds */
    InlayPlace function;
    uint32_t thread; /* or NO_THREAD */
    uint32_t depth;
} ResultSpan;

typedef struct InlayTable {
    const char *name, *summary;
    VEC(InlayColumn) columns;
    VEC(InlayCell) cells; /* row after row */
    Keys rows;
} ResultTable;

/* Set `arena` and leave the rest zero. */
typedef struct {
    Arena *arena;
    VEC(Metric) metrics;
    VEC(ResultPoint) points;
    VEC(ResultContext) contexts;
    VEC(ResultSpan) spans; /* in no order */
    Buffer packed_spans;   /* more of them, which only results_encode sees */
    VEC(ResultTable *) tables;
    VEC(const char *) notes;
    Keys metric_keys, point_keys, context_keys, table_keys, note_keys;
    Buffer row_key;
} Results;

static inline uint64_t value_of(const Values *values, size_t index)
{
    return index < values->count ? values->items[index] : 0;
}

static inline uint64_t combine_values(InlayCombination combination, uint64_t a, uint64_t b)
{
    if (combination == INLAY_SUM)
        return a + b;
    return a > b ? a : b;
}

static inline bool results_are_empty(const Results *results)
{
    return !results->metrics.count && !results->contexts.count && !results->spans.count && !results->tables.count &&
           !results->notes.count;
}

/* These give the index of the thing, which is added if it is new. All strings are copied. */
uint32_t results_metric(Results *results, const char *name, InlayCombination combination);
uint32_t results_point(Results *results, ResultPoint point);
uint32_t results_context(Results *results, ResultContext context);
void results_add_at_point(Results *results, uint32_t metric, uint32_t point, uint64_t value);
void results_add_in_context(Results *results, uint32_t metric, uint32_t context, uint64_t value);
/* A note that is there already is not repeated. */
void results_note(Results *results, const char *note);

/* NULL if the columns are not valid, or differ from those of an earlier table of this name. */
ResultTable *results_table(Results *results, const char *name, const char *summary, const InlayColumn *columns,
                           size_t column_count);
void results_add_row(Results *results, ResultTable *table, const InlayCell *cells);

/* NULL if there is none. */
const Metric *results_find_metric(const Results *results, const char *name);
const ResultTable *results_find_table(const Results *results, const char *name);

/* The sum, or the maximum, of its values at points. */
uint64_t metric_total(const Metric *metric);

/* The new number for each old one. A module beyond the list is nowhere. What belongs to a thread that is beyond the
 * list, or that becomes NO_THREAD, is left out. */
typedef struct {
    const uint32_t *modules, *threads;
    size_t module_count, thread_count;
    bool drops_threadless; /* also leave out what belongs to no thread, but for tables and notes */
} Renumbering;

/* False if the two disagree on what a metric or a table is. `sum` keeps no pointer into `part`. */
bool results_add(Results *sum, const Results *part, const Renumbering *numbers);

/* Gives each metric that has values only in contexts the same values at the contexts' functions. */
void results_credit_functions(Results *results);

/* The payload of a CHUNK_RESULTS: docs/profile-format.md. */
Slice results_encode(Arena *arena, const Results *results);
/* Encodes the spans so far, which then take a fraction of the room. */
void results_pack_spans(Results *results);
/* Into empty results. The contexts are not indexed, so no more can be added. False if the bytes are damaged. */
bool results_decode(Slice encoded, Results *results);
/* Only the notes, and the metrics with their values at points. */
bool results_decode_outline(Slice encoded, Results *results);

/* For each context, the metric's value in it and in all that it called. */
uint64_t *results_inclusive(Arena *arena, const Results *results, const Metric *metric);
/* `groups` has a number below `group_count` for each context, such as that of its function. This marks the contexts
 * that have no ancestor in their group. Their inclusive values add up to the group's, with recursion counted once. */
bool *results_outermost(Arena *arena, const Results *results, const uint32_t *groups, size_t group_count);
/* For each group, the metric's inclusive value in those of its contexts that are marked. */
uint64_t *results_inclusive_by_group(Arena *arena, const Results *results, const Metric *metric, const bool *is_marked,
                                     const uint32_t *groups, size_t group_count);

#endif
