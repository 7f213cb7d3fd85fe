/* reuse_stack.h: the reuse distance of each access, exact to its power of two.
 *
 * The distance is how many other lines were used since this one last was, which is its place in a list of lines by
 * last use. Rank 0 is place 0, and rank n the places from 2^(n-1) to below 2^n. Each line knows its rank. Moving one
 * to the front pushes just one line over each boundary before it, so an access costs the logarithm of its distance. */
#ifndef INLAY_TOOLS_REUSE_STACK_H
#define INLAY_TOOLS_REUSE_STACK_H

#include "lookup.h"

enum { FIRST_USE = 33, DISTANCE_RANKS };

typedef struct {
    uint32_t newer, older;
    uint32_t rank;
    uint32_t note; /* the caller's own; 0 at first */
} StackedLine;

/* Zeroed, it is empty. */
typedef struct {
    Lookup indices;     /* by line */
    StackedLine *lines; /* a ring, whose item 0 stands between the oldest and the newest */
    size_t capacity;
    uint32_t last_of[FIRST_USE]; /* for each rank that is full */
} ReuseStack;

static inline StackedLine *newest_line(const ReuseStack *stack)
{
    return &stack->lines[stack->lines[0].older];
}

static inline void put_in_front(ReuseStack *stack, uint32_t index, unsigned boundaries)
{
    StackedLine *lines = stack->lines;
    lines[index].newer = lines[index].rank = 0;
    lines[index].older = lines[0].older;
    lines[lines[0].older].newer = index;
    lines[0].older = index;
    for (unsigned rank = 0; rank < boundaries; rank++) {
        StackedLine *pushed = &lines[stack->last_of[rank]];
        pushed->rank = rank + 1;
        stack->last_of[rank] = pushed->newer;
    }
}

static inline void add_line(ReuseStack *stack, uint32_t index)
{
    stack->lines = with_room(stack->lines, &stack->capacity, index, sizeof *stack->lines);
    if (index == 1)
        stack->lines[0] = (StackedLine){0};
    stack->lines[index].note = 0;
    unsigned full_ranks = index == 1 ? 0 : 32 - (unsigned)__builtin_clz(index - 1);
    put_in_front(stack, index, full_ranks);
    if (index == 1ULL << full_ranks)
        stack->last_of[full_ranks] = stack->lines[0].newer;
}

/* Gives the rank of the distance, or FIRST_USE. */
static inline unsigned use_line(ReuseStack *stack, uint64_t line)
{
    uint64_t *known = lookup_at(&stack->indices, line);
    if (!*known) {
        *known = stack->indices.count;
        add_line(stack, (uint32_t)*known);
        return FIRST_USE;
    }
    uint32_t index = (uint32_t)*known;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a known line has been added
    StackedLine *lines = stack->lines, used = lines[index];
    if (used.rank == 0)
        return 0;
    if (stack->last_of[used.rank] == index)
        stack->last_of[used.rank] = used.newer;
    lines[used.newer].older = used.older;
    lines[used.older].newer = used.newer;
    put_in_front(stack, index, used.rank);
    return used.rank;
}

static inline void free_reuse_stack(ReuseStack *stack)
{
    lookup_free(&stack->indices);
    free(stack->lines);
}

#endif
