/* terms.h: the graph that a program built with `inlay cc -t formula` left (abi/terms.h), with all its ranks as one. */
#ifndef INLAY_MODEL_TERMS_H
#define INLAY_MODEL_TERMS_H

#include "abi/terms.h"
#include "base/error.h"
#include "base/keys.h"

typedef struct TermNode TermNode;

/* Data, if it has neither. */
typedef struct {
    TermNode *node;
    bool is_number;
    int64_t number;
} TermOperand;

struct TermNode {
    NodeKind kind;
    size_t index; /* nodes are numbered as they were first made */
    TermOperand operands[3], next;
    uint64_t count, bytes;
    const char *file, *function;
    uint32_t line, number, value;
};

/* Set `arena` and leave the rest zero. */
typedef struct {
    Arena *arena;
    VEC(TermNode *) nodes;
    Keys keys, text_keys;
    VEC(const char *) texts;
    uint64_t peak_bytes; /* the greatest */
    bool is_cut_short;
} TermGraph;

/* Adds a CHUNK_TERMS. False if it is damaged. Each node's operands are then of the kinds that it needs, or data. */
bool terms_add(TermGraph *graph, Slice payload);

static inline bool is_context(const TermNode *node)
{
    return node->kind >= CONTEXT_ROOT && node->kind < EVENT_REPEAT;
}

/* For a context or an event: the context that it is in, or NULL. */
static inline TermNode *outer_context(const TermNode *node)
{
    return node->operands[0].node;
}

static inline bool context_is_within(const TermNode *context, const TermNode *outer)
{
    while (context && context != outer)
        context = outer_context(context);
    return context == outer;
}

#endif
