/* debug_file.h: tell which ELF files belong to one build, and find a build's debug file on the local disk. */
#ifndef INLAY_IMAGE_DEBUG_FILE_H
#define INLAY_IMAGE_DEBUG_FILE_H

#include "base/bytes.h"

#define DEBUG_ROOT "/usr/lib/debug"

typedef VEC(const char *) FileNames;

/* How much a file tells about its code. */
typedef enum { TELLS_NOTHING, TELLS_SYMBOLS, TELLS_LINES } DebugLevel;

/* What an ELF file says of itself. Of any other file, or a missing one, all but `path` is zero. */
typedef struct {
    const char *path;
    const char *build_id; /* in hexadecimal, or NULL */
    const char *link;     /* the debug file's name, or NULL */
    uint32_t link_checksum;
    DebugLevel level;
} Identity;

Identity read_identity(Arena *arena, const char *path);
/* In hexadecimal; NULL if it is empty. */
const char *spell_build_id(Arena *arena, Slice build_id);
/* Where a tree that is ordered by build id keeps a debug file. */
const char *path_by_build_id(Arena *arena, const char *tree, const char *build_id);

/* Whether the candidate has more to tell than `best`, and is a debug file of the owner's build. */
bool is_better_debug_file(const Identity *candidate, const Identity *best, const Identity *owner);
/* The best of the files that the owner's build id and debug link lead to, under `root` or beside the owner. Its level
 * is TELLS_NOTHING and its path NULL if there is none. */
Identity find_debug_file_under(Arena *arena, const char *root, const Identity *owner);

/* The separate debug file that belongs to the ELF file at `path`, found by build id or debug link; or NULL. */
const char *find_debug_file(Arena *arena, const char *path);

#endif
