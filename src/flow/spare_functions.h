/* spare_functions.h: what the two analyses of the spare registers know of each function, and how they iterate. */
#ifndef INLAY_FLOW_SPARE_FUNCTIONS_H
#define INLAY_FLOW_SPARE_FUNCTIONS_H

#include "flow/discovery.h"

enum { EVERY_SPARE = UINT8_MAX };

typedef struct {
    uint8_t overwritten; /* by it or by what it calls */
    uint8_t returned;    /* read after it has returned */
    bool can_return;
    bool is_stale; /* something that it depends on has changed */
    VEC(uint32_t) callers;
} Function;

/* An analysis starts its own state with this. */
typedef struct {
    Flow *flow;
    const Summary *summaries;
    Function *functions; /* for each region */
    uint8_t all;
    /* Read by a function with a known address, after a call to one, and by a handler of any threaded interpreter. */
    uint8_t at_pointed_entry, at_pointed_return, at_handler;
    bool changed;
} Functions;

typedef void Step(Functions *functions, uint32_t block);

/* spare_functions.c */
Functions summarise_functions(Arena *arena, Flow *flow, const Summary *summaries);
void repeat_until_settled(Functions *functions, Step *step);
/* What the block reads other than to save it, to align the stack, or as a system call's possible argument. */
unsigned read_for_use(const Flow *flow, const Block *block);

/* spare_values.c. For each block: the spares that hold a value as its last instruction is made. */
const uint8_t *find_spare_values(Arena *arena, Functions functions);

static inline Function *function_of(const Functions *functions, uint32_t block)
{
    return &functions->functions[functions->flow->blocks.items[block].region];
}

static inline void include_spares(Functions *functions, uint8_t *set, unsigned more)
{
    functions->changed |= (more & functions->all & ~*set) != 0;
    *set |= (uint8_t)(more & functions->all);
}

/* The same, for a set that belongs to the function of a block, which must then be gone over again. */
static inline void include_for(Functions *functions, uint32_t block, uint8_t *set, unsigned more)
{
    function_of(functions, block)->is_stale |= (more & functions->all & ~*set) != 0;
    include_spares(functions, set, more);
}

static inline void add_returned(Functions *functions, uint32_t block, unsigned more)
{
    include_for(functions, block, &function_of(functions, block)->returned, more);
}

/* What follows a call that never returns is some other part of the function, and says nothing about the call. */
static inline bool call_comes_back(const Functions *functions, const Block *call)
{
    return call->next != NO_BLOCK && (call->taken == NO_BLOCK || function_of(functions, call->taken)->can_return);
}

#endif
