/* walk.h: the state of the walk that builds a function's control flow, for its several files.
 *
 * At any moment control is either in an open block, or on some loose ways that the next block will take up. */
#ifndef INLAY_SOURCE_WALK_H
#define INLAY_SOURCE_WALK_H

#include "source/control.h"

typedef VEC(uint32_t) WayList;

typedef struct {
    uint32_t block;
    bool has_default;
} OpenSwitch;

typedef struct {
    uint64_t offset; /* of the label's name */
    uint32_t index;  /* of its block, or of the way that goes to it */
} LabelUse;

typedef struct {
    Arena *arena;
    const SourceCode *code;
    Returns *returns;
    Control control;
    const char *obstacle;

    uint32_t block; /* or NO_BLOCK */
    bool may_leave; /* the open block has a call that may not return */
    WayList loose;
    uint32_t next_slot; /* for the next step, if that opens a block */
    uint32_t unordered_depth;
    bool has_cleanup; /* a jump from here may call a variable's cleanup */

    WayList *breaks, *continues;
    OpenSwitch *in_switch;
    const SyntaxNode *region; /* the OpenMP construct that the walk has just gone into */
    VEC(LabelUse) labels, gotos;
    Keys reentry_names;
} Walk;

/* walk.c */
uint32_t new_slot(Walk *walk, SlotKind kind, const SyntaxNode *node);
/* Adds a step, in a new block if none is open or control may have left it. */
void add_step(Walk *walk, uint32_t offset);
/* The same, but any open block will do. */
void extend_block(Walk *walk, uint32_t offset);
uint32_t add_way(Walk *walk, ControlWay way);
/* Closes the open block, and gives the ways that control is on. Nothing is loose afterwards. */
WayList take_ways(Walk *walk);
/* Control goes on from these ways too. */
void resume(Walk *walk, WayList ways);
void join_ways(Walk *walk, WayList *into, WayList more);
void lead_ways(Walk *walk, WayList ways, uint32_t block);
/* Control leaves the function from the open block, which this gives. */
uint32_t leave_function(Walk *walk);

/* The same from wherever control is. Any step that this takes is at the offset. */
void run_off(Walk *walk, uint32_t offset);

/* walk_expressions.c */
typedef struct {
    WayList if_true, if_false;
} Outcomes;

void walk_expression(Walk *walk, const SyntaxNode *node);
void walk_opaque(Walk *walk, const SyntaxNode *node);
Outcomes walk_condition(Walk *walk, const SyntaxNode *node);

/* walk_statements.c */
void walk_statement(Walk *walk, const SyntaxNode *node);

/* walk_openmp.c */
bool is_construct(const Walk *walk, const SyntaxNode *statement);
void walk_construct(Walk *walk, const SyntaxNode *statement);

#endif
