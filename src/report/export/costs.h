/* costs.h: what the exports share: each function's figures, whether flow or a tool's metrics gave them. */
#ifndef INLAY_REPORT_EXPORT_COSTS_H
#define INLAY_REPORT_EXPORT_COSTS_H

#include "report/calls.h"
#include "report/views.h"

typedef struct {
    const char *name; /* printable */
    InlayCombination combination;
    const Metric *metric; /* NULL for the instructions that flow gives */
    uint64_t total;       /* of the listed functions */
} Measure;

/* Here and below, a pointer to figures has one for each measure. */
typedef struct {
    uint64_t calls;
    uint64_t *self;
    uint64_t *inclusive; /* zero for a measure that has no contexts */
    bool passes;         /* the filters */
    FunctionList regions;
    VEC(uint32_t) points; /* of the results */
} FunctionCosts;

/* A key for sorting, which puts the greatest value first, and the index of what has the value. */
typedef struct {
    uint64_t key;
    uint32_t id;
} Ranked;

typedef VEC(Ranked) Ranking;

static inline Ranked ranked(uint64_t value, size_t id)
{
    return (Ranked){~value, (uint32_t)id};
}

/* It lives in the report's arena. */
typedef struct {
    const Report *report;
    VEC(Measure) measures;    /* the first ranks: it is the one that --sort names, or else the tool's first */
    FunctionCosts *functions; /* by FunctionId */
    size_t function_count;
    Ranking listed;  /* the functions that pass and have a figure, costliest first */
    CallEdges calls; /* those with a caller, and an end that passes. `inclusive` is by measure, and never NULL. */
} Costs;

typedef enum {
    ANY_MEASURES,    /* even none */
    SOME_MEASURES,   /* it fails if there are none */
    SUMMED_MEASURES, /* the same, but without peaks, for readers that add up whatever they get */
} WantedMeasures;

bool gather_costs(const Report *report, WantedMeasures wanted, Costs *costs, Error *err);

static inline bool has_contexts(const Measure *measure)
{
    return measure->metric && measure->metric->in_contexts.count;
}

uint64_t *new_figures(Arena *arena, const Costs *costs);
void add_figures(const Costs *costs, uint64_t *sum, const uint64_t *part);
bool has_figures(const Costs *costs, const uint64_t *figures);

typedef struct {
    uint64_t address;
    uint64_t count; /* how often the instruction ran, if flow was counted */
    uint64_t *figures;
} PlaceCosts;

typedef VEC(PlaceCosts) PlaceList;

/* The instructions of the function's graphs and the places of its metrics, once each and by rising address. */
PlaceList places_of_function(Arena *arena, const Costs *costs, FunctionId id);

typedef struct {
    SourceLine line;
    PlaceCosts sum; /* with the first address and the greatest count */
} LineCosts;

typedef VEC(LineCosts) LineList;

/* Those places, line by line. All that have no line are one. */
LineList lines_of_function(Arena *arena, const Costs *costs, FunctionId id);

/* The calls with their sites taken together: one for each caller and callee. */
CallEdges calls_between_functions(const Costs *costs);
/* By the first measure if it has contexts, or else by count. */
Ranking rank_calls(const Costs *costs, const CallEdges *calls);

/* The module of the program that was started, or else the first that is no library; or NULL. */
const ModuleCounts *main_module(const Report *report);

#endif
