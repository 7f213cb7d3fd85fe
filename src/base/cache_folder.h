/* cache_folder.h: what the cache's entries need of its folder. */
#ifndef INLAY_BASE_CACHE_FOLDER_H
#define INLAY_BASE_CACHE_FOLDER_H

#include "base/cache.h"

/* An entry's name is its key in hexadecimal. A draft's goes on with this suffix. */
enum { KEY_DIGITS = 32 };
#define DRAFT_SUFFIX ".draft-"

/* Why another user could have written the file, or NULL. */
const char *cache_distrust(const struct stat *status);
int cache_open_file(const Cache *cache, const char *name);
/* Removes abandoned drafts, and the entries least recently used. */
void cache_shrink_to(const Cache *cache, uint64_t bytes);

#endif
