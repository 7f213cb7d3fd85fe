/* paths.h: Ball and Larus's numbering of the paths through a graph.
 *
 * Some links are cut, which leaves no cycle. A path begins at a start, and goes on until it takes a cut link or comes
 * to a node with no links. Its number is its start's `first_number` plus the values of its links, the cut one included.
 * The numbers are 0, 1, 2 and so on, so a program can add up the values as it goes and count in an array. */
#ifndef INLAY_GRAPH_PATHS_H
#define INLAY_GRAPH_PATHS_H

#include "base/bytes.h"

/* As the end of a link: it leads out of the graph. */
#define OUT_OF_GRAPH UINT32_MAX

typedef struct {
    uint32_t from, to;
    float frequency; /* a guess; of a node's links, the most frequent gets the value 0 */
    bool is_cut;     /* the caller may set it; the node that a cut link leads to becomes a start */
    uint64_t value;
} PathLink;

typedef struct {
    uint64_t address;
    bool is_start; /* the caller sets it for each node that can be entered other than by a link */
    uint64_t first_number;
    uint64_t path_count; /* from here on */
    uint32_t first_link, link_count;
} PathNode;

typedef struct {
    VEC(PathNode) nodes;
    VEC(PathLink) links; /* grouped by rising `from` */
    uint64_t path_count;
} PathGraph;

/* Cuts the links that close loops. It also cuts all links into a node if they would together lead to more than `limit`
 * paths, which keeps the number of paths from growing exponentially. `limit` is below 2^32. */
void number_paths(Arena *scratch, PathGraph *graph, uint64_t limit);

typedef struct {
    VEC(uint32_t) nodes;
    uint32_t next; /* where its cut link leads, or OUT_OF_GRAPH */
} Path;

/* False if no path has this number. */
bool find_path(Arena *arena, const PathGraph *graph, uint64_t number, Path *path);

/* All that find_path needs, and the nodes' addresses as distances from `base`. */
Slice encode_paths(Arena *arena, const PathGraph *graph, uint64_t base);
/* False if the bytes are damaged. */
bool decode_paths(Arena *arena, Slice bytes, uint64_t base, PathGraph *graph);

#endif
