/* cache.h: translations and compiled tools, kept between runs, in the user's cache folder. */
#ifndef INLAY_BASE_CACHE_H
#define INLAY_BASE_CACHE_H

#include "base/file.h"

typedef struct {
    uint64_t low, high;
} CacheKey;

/* An entry whose checksum has been verified. The contents start at offset 0 of the file, so they can be mapped. They
 * stay as they are for as long as the descriptor is open, even if the entry is evicted or replaced. */
typedef struct {
    int descriptor; /* close-on-exec; it can be reopened through /proc/PID/fd */
    Slice contents; /* mapped */
} CacheEntry;

typedef struct {
    int folder; /* negative if there is no usable folder; then nothing is found and nothing is kept */
    char *path;
    uint64_t limit;      /* in bytes */
    bool limit_is_bad;   /* $INLAY_CACHE_LIMIT is no number of MiB, so the default stands */
    bool forbids_code;   /* the folder is mounted noexec, so entries are handed out as copies in memory */
    const char *problem; /* why there is no usable folder */
} Cache;

typedef struct {
    uint64_t entries, bytes;
} CacheUsage;

/* Opens, or makes, $XDG_CACHE_HOME/inlay or ~/.cache/inlay. */
void cache_open(Cache *cache);
void cache_close(Cache *cache);

/* The key for what this very build of Inlay makes of `input`, given these other facts. */
CacheKey cache_key(Slice facts, Slice input);

/* False if there is no such entry, or it is damaged. */
bool cache_find(const Cache *cache, CacheKey key, CacheEntry *entry);
/* Keeps `contents`, evicting the entries least recently used to stay under the limit. If they cannot be kept, the
 * entry is an anonymous file in memory. False only if that fails too. */
bool cache_store(const Cache *cache, CacheKey key, Slice contents, CacheEntry *entry);
/* Lets one process make an entry while others that want it wait, though not for ever. Look for the entry again once the
 * turn has come. The result is for cache_end_turn. */
int cache_await_turn(const Cache *cache, CacheKey key);
void cache_end_turn(const Cache *cache, CacheKey key, int turn);
/* Unmaps the contents and closes the descriptor. */
void cache_release(CacheEntry *entry);

CacheUsage cache_usage(const Cache *cache);
/* Removes every entry, and no other file. */
bool cache_clear(const Cache *cache, Error *err);

#endif
