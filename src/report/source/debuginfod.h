/* debuginfod.h: fetch a build's files from the servers that the user has named in DEBUGINFOD_URLS. */
#ifndef INLAY_REPORT_SOURCE_DEBUGINFOD_H
#define INLAY_REPORT_SOURCE_DEBUGINFOD_H

#include "base/arena.h"

typedef enum { FETCH_DEBUG_FILE, FETCH_EXECUTABLE } Fetch;

/* The path of a copy in the client's cache, which nothing has checked; or NULL. `build_id` may be NULL. */
const char *debuginfod_fetch(Arena *arena, Fetch what, const char *build_id);
/* Whether the user has named servers, but has not installed what it takes to ask them. */
bool debuginfod_lacks_client(void);

#endif
