/* returns.h: whether a call is sure to come back, once. Flow needs no counter after such a call. */
#ifndef INLAY_SOURCE_RETURNS_H
#define INLAY_SOURCE_RETURNS_H

#include "source/syntax.h"

typedef enum {
    RETURNS_AT_ONCE, /* a built-in that is no call at all */
    RETURNS_ONCE,
    RETURNS_PERHAPS,
    RETURNS_NEVER,
    RETURNS_AGAIN, /* as setjmp does, or elsewhere, as fork and swapcontext do */
} Returning;

/* Set the first two, and zero the rest. */
typedef struct {
    Arena *arena;
    const Syntax *syntax;
    uint8_t *verdicts; /* for each function */
} Returns;

Returning call_returning(Returns *returns, const SyntaxNode *call);
/* It has no loop, no jump and no call that may not return, so a thread is unlikely to be cut off in it. */
bool runs_through(Returns *returns, const SyntaxNode *node);

#endif
