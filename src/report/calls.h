/* calls.h: who called whom. From the contexts if there are any; else from what the counts determine, which is direct
 * calls and tail calls, followed through stubs where the name shows their target. */
#ifndef INLAY_REPORT_CALLS_H
#define INLAY_REPORT_CALLS_H

#include "report/names.h"

typedef struct {
    FunctionId caller; /* NO_FUNCTION for a context that nothing called */
    FunctionId callee;
    InlayPlace site; /* the instruction that made the call; it can be nowhere */
    uint64_t count;
    /* For each metric, its value during these calls, or NULL without contexts. Calls made while the callee was
     * already running add nothing, so the edges into a function add up to its inclusive value. */
    uint64_t *inclusive;
} CallEdge;

typedef VEC(CallEdge) CallEdges;

/* One for each caller, site and callee, for all threads together. No filter is applied. */
CallEdges call_edges(Arena *arena, const Report *report);
/* One for each caller and callee, with no site. */
CallEdges calls_by_pair(Arena *arena, const Report *report);

/* Whether it is an entry of a procedure linkage table. `region` can be NULL. */
bool is_stub(const MapRegion *region);

#endif
