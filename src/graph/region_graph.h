/* region_graph.h: the control flow of one region, as a network in which flow is conserved.
 *
 * Every block is two nodes, joined by an edge for its body. One more node, the outside, stands for all other code.
 * A call is flow to the outside and its return is flow from there, so no call is assumed to return: exit, longjmp,
 * exceptions and fork cannot upset the balance. Jumps through a table meet in a node for that table.
 * Counters on the edges outside any spanning tree then determine all the others. */
#ifndef INLAY_GRAPH_REGION_GRAPH_H
#define INLAY_GRAPH_REGION_GRAPH_H

#include "base/arena.h"

/* In place of a block's index: the block is not in this region. */
#define NO_BLOCK UINT32_MAX

typedef enum {
    END_FALL,     /* runs on into `next` */
    END_JUMP,     /* goes to `taken` */
    END_BRANCH,   /* goes to `taken` or `next` */
    END_CALL,     /* leaves for `target`; a return is an entry of the block after it */
    END_LEAVE,    /* leaves for an address not known beforehand: a return, an indirect call or jump, a system call */
    END_DISPATCH, /* goes through `table`, or else leaves */
} Ending;

/* Within a block, the edges are numbered in this order. */
typedef enum {
    EDGE_ENTRY,    /* from the outside to the block */
    EDGE_BODY,     /* through the block */
    EDGE_TAKEN,    /* to `taken`, or to the outside */
    EDGE_NEXT,     /* to `next`, or to the outside */
    EDGE_LEAVE,    /* to the outside */
    EDGE_DISPATCH, /* to the block's table */
    EDGE_CASE,     /* from a table to a block, or to the outside */
} EdgeKind;

typedef struct {
    uint64_t address;
    uint64_t target;       /* END_JUMP, END_BRANCH, END_CALL: the address that the last instruction names */
    uint32_t first;        /* index of its first instruction in the region's `lengths` */
    uint32_t instructions; /* at least 1 */
    uint32_t taken, next;  /* the blocks at `target` and just past this one, where the ending has them; or NO_BLOCK */
    uint32_t table;        /* END_DISPATCH */
    uint8_t ending;        /* Ending */
    uint8_t counted;       /* a bit, 1 << EdgeKind, for each of the block's edges that has a counter */
    bool is_entry;
    /* END_CALL, END_JUMP: the block at `target` is a stub that only jumps on, or a thunk, and this block did that in
     * its stead. Each run of the last instruction here is also an entry to, and a run of, that block. */
    bool skips_stub;
    bool mode;            /* it is in the machine's second encoding, such as Thumb */
    bool is_second_entry; /* its entries are calls of the function too, by callers that skip the first block */
} GraphBlock;

typedef struct {
    uint64_t address;
    uint32_t table;
    uint32_t block; /* or NO_BLOCK */
    bool counted;
} GraphCase;

typedef struct {
    VEC(GraphBlock) blocks; /* by rising address; blocks may overlap, but no two instructions start at one address */
    VEC(uint8_t) lengths;   /* of each instruction, block by block */
    VEC(GraphCase) cases;   /* by table, then by rising address */
    uint32_t table_count;
} RegionGraph;

typedef struct {
    uint32_t from, to; /* nodes */
    uint32_t owner;    /* the index of its case for EDGE_CASE, else of its block */
    uint8_t kind;      /* EdgeKind */
    bool counted;
} Edge;

typedef VEC(Edge) EdgeList;

enum { NODE_OUTSIDE = 0 };

static inline uint32_t node_before(uint32_t block)
{
    return block == NO_BLOCK ? NODE_OUTSIDE : 1 + 2 * block;
}

static inline uint32_t node_after(uint32_t block)
{
    return 2 + 2 * block;
}

static inline uint32_t node_of_table(const RegionGraph *graph, uint32_t table)
{
    return 1 + 2 * (uint32_t)graph->blocks.count + table;
}

static inline uint32_t graph_node_count(const RegionGraph *graph)
{
    return node_of_table(graph, graph->table_count);
}

/* Lists the edges of each block in turn and then those of the cases. Counters are numbered in this order. */
EdgeList graph_edges(Arena *arena, const RegionGraph *graph);

#endif
