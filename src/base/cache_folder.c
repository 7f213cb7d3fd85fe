/* cache_folder.c: find the cache's folder, and keep it within its limit.
 *
 * A file's modification time is that of its last use. Writers that race may each leave the folder over its limit by
 * their own entry, until the next one comes. */
#include "base/cache_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MIB_SHIFT = 20, DEFAULT_LIMIT_MIB = 2048 };

typedef struct {
    const char *name;
    uint64_t size;
    struct timespec used;
} Listed;

typedef struct {
    Arena arena;
    VEC(Listed) entries;
    uint64_t bytes;
} Listing;

static void read_limit(Cache *cache)
{
    const char *text = getenv("INLAY_CACHE_LIMIT");
    cache->limit = (uint64_t)DEFAULT_LIMIT_MIB << MIB_SHIFT;
    if (!text || !*text)
        return;
    uint64_t mib = strtoull(text, NULL, 10);
    cache->limit_is_bad = text[strspn(text, "0123456789")] || mib > UINT64_MAX >> MIB_SHIFT;
    if (!cache->limit_is_bad)
        cache->limit = mib << MIB_SHIFT;
}

/* The XDG specification has a relative path ignored. */
static char *path_under(const char *variable, const char *rest)
{
    const char *base = getenv(variable);
    char *path;
    return base && *base == '/' && asprintf(&path, "%s/%s", base, rest) >= 0 ? path : NULL;
}

/* Makes nothing in another user's folder: after `sudo -E`, that user would be left with a cache that is root's. */
static void make_folders(char *path)
{
    uid_t parent_owner = 0;
    for (char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        char separator = *end;
        *end = '\0';
        if (parent_owner == 0 || parent_owner == geteuid())
            (void)mkdir(path, S_IRWXU);
        struct stat status;
        bool exists = stat(path, &status) == 0;
        *end = separator;
        if (!exists)
            return;
        parent_owner = status.st_uid;
    }
}

const char *cache_distrust(const struct stat *status)
{
    if (status->st_uid != geteuid())
        return "it belongs to another user";
    return status->st_mode & (S_IWGRP | S_IWOTH) ? "other users can write to it" : NULL;
}

static int open_folder(int base, const char *path)
{
    return openat(base, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

void cache_open(Cache *cache)
{
    *cache = (Cache){.folder = -1, .path = path_under("XDG_CACHE_HOME", "inlay")};
    read_limit(cache);
    if (!cache->path && !(cache->path = path_under("HOME", ".cache/inlay"))) {
        cache->problem = "neither XDG_CACHE_HOME nor HOME is an absolute path";
        return;
    }
    int folder = open_folder(AT_FDCWD, cache->path);
    if (folder < 0 && errno == ENOENT) {
        make_folders(cache->path);
        folder = open_folder(AT_FDCWD, cache->path);
    }
    struct stat status;
    if (folder < 0 || fstat(folder, &status) != 0) {
        cache->problem = errno == ENOENT ? "it cannot be made" : strerror(errno);
    } else if (!(cache->problem = cache_distrust(&status))) {
        if (status.st_mode & (S_IRWXG | S_IRWXO))
            (void)fchmod(folder, status.st_mode & S_IRWXU);
        struct statvfs mount;
        cache->forbids_code = fstatvfs(folder, &mount) == 0 && (mount.f_flag & ST_NOEXEC);
        cache->folder = folder;
        return;
    }
    if (folder >= 0)
        close(folder);
}

void cache_close(Cache *cache)
{
    if (cache->folder >= 0)
        close(cache->folder);
    free(cache->path);
    *cache = (Cache){.folder = -1};
}

int cache_open_file(const Cache *cache, const char *name)
{
    return openat(cache->folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
}

static void remove_if_abandoned(const Cache *cache, const char *draft)
{
    int file = cache_open_file(cache, draft);
    if (file < 0)
        return;
    if (flock(file, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        (void)unlinkat(cache->folder, draft, 0);
    close(file);
}

/* Lists the entries, and removes abandoned drafts on the way. Files with other names are not ours to touch. */
static Listing list_entries(const Cache *cache)
{
    Listing listing = {0};
    int descriptor = open_folder(cache->folder, ".");
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder) {
        if (descriptor >= 0)
            close(descriptor);
        return listing;
    }
    for (const struct dirent *file; (file = readdir(folder));) {
        const char *name = file->d_name;
        struct stat status;
        if (strspn(name, "0123456789abcdef") != KEY_DIGITS)
            continue;
        if (has_prefix(name + KEY_DIGITS, DRAFT_SUFFIX)) {
            remove_if_abandoned(cache, name);
        } else if (!name[KEY_DIGITS] && fstatat(descriptor, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                   !S_ISDIR(status.st_mode)) {
            Listed entry = {arena_copy(&listing.arena, name, KEY_DIGITS + 1), (uint64_t)status.st_size, status.st_mtim};
            VEC_PUSH(&listing.arena, listing.entries, entry);
            listing.bytes += entry.size;
        }
    }
    closedir(folder);
    return listing;
}

static int compare_use(const void *first, const void *second)
{
    struct timespec a = ((const Listed *)first)->used, b = ((const Listed *)second)->used;
    if (a.tv_sec != b.tv_sec)
        return a.tv_sec < b.tv_sec ? -1 : 1;
    return (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

static bool remove_entry(const Cache *cache, const char *name)
{
    return unlinkat(cache->folder, name, 0) == 0 || errno == ENOENT;
}

void cache_shrink_to(const Cache *cache, uint64_t bytes)
{
    Listing listing = list_entries(cache);
    if (listing.bytes > bytes)
        qsort(listing.entries.items, listing.entries.count, sizeof(Listed), compare_use);
    VEC_EACH (entry, listing.entries)
        if (listing.bytes > bytes && remove_entry(cache, entry->name))
            listing.bytes -= entry->size;
    arena_free(&listing.arena);
}

CacheUsage cache_usage(const Cache *cache)
{
    Listing listing = list_entries(cache);
    CacheUsage usage = {listing.entries.count, listing.bytes};
    arena_free(&listing.arena);
    return usage;
}

bool cache_clear(const Cache *cache, Error *err)
{
    Listing listing = list_entries(cache);
    bool ok = true;
    VEC_EACH (entry, listing.entries)
        if (!remove_entry(cache, entry->name))
            ok = fail(err, "%s: cannot remove entries: %s; check the folder's permissions", cache->path,
                      strerror(errno));
    arena_free(&listing.arena);
    return ok;
}
