/* path_table.h: the table of results in which both `paths` tools leave their counts, and from which `--by path` is
 * made. A row describes its path in full, so the table can be merged and read without the numbering. */
#ifndef INLAY_PROFILE_PATH_TABLE_H
#define INLAY_PROFILE_PATH_TABLE_H

#include "graph/paths.h"

#include <inlay/results.h>

#define PATH_TABLE "path-blocks"
#define PATH_TABLE_SUMMARY "each thread's paths, as lists of blocks"

/* `blocks` has hexadecimal addresses with spaces between them. `next` is that of the block to which a cut link leads,
 * or "" if the path leaves its function. */
enum { PATH_PLACE, PATH_THREAD, PATH_NUMBER, PATH_COUNT, PATH_BLOCKS, PATH_NEXT, PATH_COLUMN_COUNT };

/* They end with one that has no name. */
extern const InlayColumn path_columns[PATH_COLUMN_COUNT + 1];

/* Fills in the last two cells of a row from its PATH_NUMBER. False if no path has that number. */
bool describe_path(Arena *arena, const PathGraph *graph, InlayCell *cells);

#endif
