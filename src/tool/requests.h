/* requests.h: what the files behind inlay/instrument.h share. */
#ifndef INLAY_TOOL_REQUESTS_H
#define INLAY_TOOL_REQUESTS_H

#include "tool/module.h"

/* An InlayPoint's kind is a PointKind, or one of these. */
enum { POINT_EXITS = POINT_NEXT + 1, POINT_ENTRIES, POINT_NEVER };

enum { DEEPEST_CONDITION = 8 };

typedef struct {
    InlayProbe name;
    uint32_t address;
    Snippet *snippet;
    size_t parameter_count;
} KnownProbe;

typedef struct Drafts {
    VEC(KnownProbe) probes;
    /* The conditions that the next request may depend on, outermost first, each by a number of its own. */
    uint32_t open_conditions[DEEPEST_CONDITION], open_count, condition_count;
    uint32_t add_count;
    const Insn *decoded; /* whose accesses these are */
    size_t access_count;
    Access accesses[MOST_ACCESSES];
} Drafts;

static inline const Probing *probing_of(const InlayModule *module)
{
    return module->flow->target->probes;
}

/* For a call or a return. One with a condition is made after its POINT_TAKEN. */
static inline bool is_before(InlayPoint point)
{
    return point.kind == POINT_BEFORE || point.kind == POINT_TAKEN;
}

/* points.c. Where the call or system call that ends a block comes back. */
InlayPoint return_point(InlayBlock caller);

/* values.c. Fails the tool if the value cannot be had at the point. */
Value resolve_value(InlayPoint point, InlayValue packed);
Formula stack_level(InlayPoint point);
Formula return_address(InlayPoint point);
InlayValue value_of_note(void);
InlayValue value_of_formula(Formula formula);

/* requests.c. The address of a function in the probes' image. */
uint32_t probe_address(InlayModule *module, const char *name);
/* Calls a function of the probes' runtime if the guard is true. A `destination` other than NO_SOURCE gets its result.
 */
void request_guarded(InlayPoint point, Guard guard, Source destination, const char *name, const InlayValue *values,
                     size_t count);

#endif
