/* stacks.h: costs as a tree, for flame graphs: that of the contexts, or else that of modules and their functions. */
#ifndef INLAY_REPORT_EXPORT_STACKS_H
#define INLAY_REPORT_EXPORT_STACKS_H

#include "report/export/costs.h"

#define NO_STACK UINT32_MAX

typedef struct {
    uint32_t parent;     /* an earlier stack, or NO_STACK */
    uint32_t depth;      /* 0 without a parent */
    FunctionId function; /* NO_FUNCTION if it stands for all of its parent's children that were left out */
    bool is_module;      /* it stands for the module of `function` */
    InlayPlace call;     /* in the parent; nowhere unless the stacks are told apart by it */
    uint64_t *self;      /* zero unless the function passes the filters */
    uint64_t *inclusive;
} Stack;

typedef VEC(Stack) Stacks;

typedef enum { BY_FUNCTION, BY_CALL_SITE } StackDetail;

/* For all threads together. Measures without contexts are zero. */
Stacks stacks_of_contexts(const Costs *costs, StackDetail detail);
Stacks stacks_of_modules(const Costs *costs);
/* Whichever suits the first measure, with as many of the costliest as --top asks for. */
Stacks stacks_to_rank(const Costs *costs);

static inline bool is_function(const Stack *stack)
{
    return !stack->is_module && stack->function != NO_FUNCTION;
}

/* The name of its function or module. It is not yet printable. */
const char *stack_label(const Costs *costs, const Stack *stack);

#endif
