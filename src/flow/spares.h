#ifndef INLAY_FLOW_SPARES_H
#define INLAY_FLOW_SPARES_H
#include "flow/discovery.h"
#define BLOCK_LABEL BLOCK_ENTRY
typedef struct {
    uint8_t overwritten; /* by it or by what it calls */
    uint8_t returned;    /* read after it has returned */
    uint8_t saved;       /* read by it before they are written, perhaps only to restore them */
    bool can_return;
    bool is_exported; /* for ordinary calls, which may lose the spares on their way through the loader */
    bool is_stale;    /* something that it depends on has changed */

    VEC(uint32_t) callers;
} Function;

typedef struct {
    Flow *flow;
    const Summary *summaries;
    Function *functions; /* for each region */
    uint8_t *live;       /* at each block's start, leaving aside what its function returns */
    uint8_t all;
    uint8_t at_pointed_entry,
        at_pointed_return; /* read at once, by a function with a known address or after a call to one */
    uint8_t at_handler;    /* of any threaded interpreter */
    void *context;
    bool has_doubts, changed;
} Spares;

static inline void include_spares(Spares *spares, uint8_t *set, unsigned more)
{
    spares->changed |= (more & spares->all & ~*set) != 0;
    *set |= (uint8_t)(more & spares->all);
}

typedef void Step(Spares *spares, uint32_t block);
void repeat_until_settled(Spares *spares, Step *step);
unsigned read_as_argument(const Flow *flow, const Block *block);
bool call_comes_back(const Spares *spares, const Block *call);
uint8_t *find_spare_values(Arena *arena, Spares *spares);
#endif
