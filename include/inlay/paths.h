/* inlay/paths.h: number the paths through a function, as Ball and Larus did. tools/paths.c shows the use.
 *
 * A path runs through calls. It ends at a return, an indirect jump, the end of a loop's pass, or where there would be
 * too many. Its number is that of its start plus the values of the exits that it takes. */
#ifndef INLAY_PATHS_H
#define INLAY_PATHS_H

#include <inlay/tool.h>

typedef struct {
    bool exists;
    bool ends;   /* the path ends with this exit */
    bool starts; /* and another starts, with the number `first` */
    uint64_t value, first;
} InlayPathExit;

typedef struct {
    bool starts; /* every run of the block starts a path, with the number `first` */
    uint64_t first;
    InlayPathExit taken, onward; /* if neither exists, a path ends with the block */
} InlayPathBlock;

/* Gives an item for each of the function's blocks, and attaches the numbering to the site, which is at the function's
 * start. Paths are cut where more than `limit` of them would join; it is below 2^32. */
const InlayPathBlock *inlay_number_paths(InlayFunction function, InlaySite site, uint64_t limit);

/* For the results: adds to the view `path`. A number that no path has is ignored. It uses the site's `state`. */
void inlay_add_path(const InlayThread *thread, InlaySiteInfo *site, uint64_t number, uint64_t count);

#endif
