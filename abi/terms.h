/* terms.h: what a program built with `inlay cc -t formula` records: one graph of nodes, each with up to three operands.
 *
 * A *term* says how an integer was computed. A *context* says how control came to a place: by which calls, loops and
 * outcomes of branches. An *event* counts something in a context. Equal nodes are one, and in a loop each variable that
 * changes is a symbol, so all passes meet the same nodes and the graph is as small as the program. */
#ifndef INLAY_ABI_TERMS_H
#define INLAY_ABI_TERMS_H

#include <stdint.h>

typedef enum {
    /* Terms. */
    TERM_PARAMETER, /* its site has the name, and the operand is the value; a second one says that it is TERM_RANKS */
    TERM_RANK,
    TERM_RANKS, /* the operand is the value */
    TERM_SUM,   /* with a third operand, it is right only if it is not negative and fits in that many bits */
    TERM_DIFFERENCE,
    TERM_PRODUCT,
    TERM_QUOTIENT, /* rounded down */
    TERM_REMAINDER,
    TERM_RATIO,
    TERM_POWER,
    TERM_LOG2,
    TERM_FLOOR,
    TERM_CEILING,
    TERM_SELECTION, /* the second if the first is above 0, and else the third */
    TERM_CARRIED,   /* a variable at the start of a pass: its loop or function, its first term, and a number */
    TERM_GUARDED,   /* given that control came to a context, from the third operand's or from the root: the second */
    TERM_FINAL,     /* given that a context was the way out of the loop that is the third operand: the second */

    /* Contexts, whose first operand is the one that they are in. */
    CONTEXT_ROOT,
    CONTEXT_CALL,
    CONTEXT_FUNCTION,
    CONTEXT_LOOP,
    CONTEXT_BRANCH,  /* it compares the other two operands */
    CONTEXT_SWITCH,  /* on the second */
    CONTEXT_UNKNOWN, /* the site's value is an UnknownCause */

    /* Events, likewise. */
    EVENT_REPEAT, /* the loop or function that is the second operand starts another pass */
    EVENT_ITERATION,
    EVENT_FLOPS,      /* as many as the site's value */
    EVENT_ALLOCATION, /* of the second operand's bytes */
    EVENT_RELEASE,    /* of a block from the event that is the second operand */
    EVENT_MESSAGE,    /* of the second operand's bytes, to the third; if the site's value is 1, how many is data */
    EVENT_UNOBSERVED, /* the site's function is not instrumented, or is as its POINTED_* value says; it has no context
                       */
    NODE_KINDS
} NodeKind;

typedef enum { UNKNOWN_CALLER, UNKNOWN_JUMP, UNKNOWN_EXIT, UNKNOWN_ENDING, UNKNOWN_CAUSES } UnknownCause;

/* The value of a branch's site. It asks if the second operand is below the third, unless it has BRANCH_EQUALS. */
enum {
    BRANCH_HOLDS = 1,
    BRANCH_EQUALS = 2,
    BRANCH_MAY_LEAVE = 4, /* it can decide whether the innermost loop goes on */
    BRANCH_IS_CHECK = 8,  /* it looks like a check for failure, which does not depend on the size */
    BRANCH_OF_ADDRESSES = 16,
};

/* A library function whose address is taken, so that calls of it can go unnoticed. */
enum { POINTED_SENDER = 1, POINTED_ALLOCATOR, POINTED_RELEASER };

/* As the third operand of a TERM_SUM: no size is too large. */
enum { AMPLE_BITS = 64 };

/* A pointer's term counts elements, from a multiple of this that stands for where it came from. */
enum { ADDRESS_SPACING = 1 << 24 };

/* The value of a function's site: it calls itself, and so carries its parameters as a loop does its variables. */
enum { FUNCTION_RECURSES = 1 };

/* An operand is 0 for a value that depends on data, twice a number plus 1, or twice a node's index plus 2. */
typedef int64_t StoredOperand;

/* The payload of a CHUNK_TERMS is this, then the nodes, each after its operands, and then their texts. */
typedef struct {
    uint64_t node_count;
    uint64_t peak_bytes;
    uint64_t is_cut_short; /* there was no room for more nodes */
} StoredTerms;

typedef struct {
    StoredOperand operands[3];
    StoredOperand next; /* TERM_CARRIED: what it was at the end of every pass; or itself if none ended */
    uint64_t count, bytes;
    uint32_t kind;
    /* The rest is its site. A branch's two outcomes have the same number. Each node has two texts: file and function.
     */
    uint32_t line, number, value;
} StoredNode;

#endif
