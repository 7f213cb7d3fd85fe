/* notices.h: what the supervisor tells the consumer, which is the process that runs a tool's results part.
 *
 * A notice is sent before the question that caused it is answered. So by the time that a record can be seen, all the
 * notices that explain it are in the socket. */
#ifndef INLAY_RUN_NOTICES_H
#define INLAY_RUN_NOTICES_H

#include "profile/records.h"
#include "tool/apart.h"

typedef enum {
    NOTICE_MODULE = AFTER_OUTCOMES, /* the map of `module` is at `offset` in the profile, with `size` bytes */
    NOTICE_POOL,                    /* `module` is one */
    NOTICE_SITES,    /* sites of the pool `module`, from number `offset` on, follow, from map_encode_sites */
    NOTICE_PROCESS,  /* `process` starts, in place of any before it; `parent` is NO_ID unless it was forked */
    NOTICE_LOADED,   /* `process` has `module` at `address`, for `size` bytes */
    NOTICE_COUNTERS, /* those of `thread` and `module` are at `offset` in the profile and `address` in the windows */
    NOTICE_CHUNK,    /* `thread`, which is `tid` in `pid`, has a chunk at `offset` in the store, of `size` bytes */
    NOTICE_INTERIM,  /* the program has ended, and others go on: send the results so far */
    NOTICE_END,      /* all have ended: send the results */
    NOTICE_FREED,    /* the one notice that goes the other way: `size` bytes of the store at `offset` are zero again */
} NoticeKind;

typedef struct {
    uint32_t process, parent, thread, module;
    int32_t pid, tid;
    uint64_t address, offset, size;
    FragmentOrigin origin; /* of sites */
} Notice;

#endif
