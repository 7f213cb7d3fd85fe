/* cache.c: a folder with a file for each entry, named after its key.
 *
 * An entry is written as a draft and renamed into place, and no file is changed after that, so readers take no lock.
 * A writer holds a lock on its draft; one that is not locked was left by a kill, and the next writer removes it.
 * Nothing is synced: what a power cut tears fails the checksum, like any other damage. The checksum is no
 * defence against forgery, which is why the folder must be one that only the user can write.
 *
 * A file's modification time is that of its last use. Writers that race may each leave the folder over its limit by
 * their own entry, until the next one comes. */
#include "base/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>
#ifdef __x86_64__
#include <xxh_x86dispatch.h> /* the same hash, with the widest vectors that the processor has */
#endif

enum { MIB_SHIFT = 20, DEFAULT_LIMIT_MIB = 2048, KEY_DIGITS = 32 };
#define DRAFT_SUFFIX ".draft-"

typedef struct {
    CacheKey key;
    uint64_t size, checksum; /* of the contents, which come first */
} Trailer;

typedef struct {
    char text[KEY_DIGITS + 48];
} Name;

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

static const char *distrust(const struct stat *status)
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
    } else if (!(cache->problem = distrust(&status))) {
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

CacheKey cache_key(Slice facts, Slice input)
{
    struct stat self = {0};
    stat("/proc/self/exe", &self);
    const int64_t build[] = {self.st_size, self.st_mtim.tv_sec, self.st_mtim.tv_nsec};
    uint64_t seed = XXH3_64bits_withSeed(build, sizeof build, XXH3_64bits(INLAY_VERSION, sizeof INLAY_VERSION));
    XXH128_hash_t hash =
        XXH3_128bits_withSeed(input.data, input.size, XXH3_64bits_withSeed(facts.data, facts.size, seed));
    return (CacheKey){hash.low64, hash.high64};
}

static Name entry_name(CacheKey key)
{
    Name name;
    (void)snprintf(name.text, sizeof name.text, "%016" PRIx64 "%016" PRIx64, key.high, key.low);
    return name;
}

/* The time tells apart threads, and processes that have one number in different containers. */
static Name draft_name(CacheKey key)
{
    Name name = entry_name(key);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    (void)snprintf(name.text + KEY_DIGITS, sizeof name.text - KEY_DIGITS, DRAFT_SUFFIX "%d-%ld", gettid(), now.tv_nsec);
    return name;
}

static int open_file(const Cache *cache, const char *name)
{
    return openat(cache->folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
}

static void remove_if_abandoned(const Cache *cache, const char *draft)
{
    int file = open_file(cache, draft);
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
        if (strncmp(name + KEY_DIGITS, DRAFT_SUFFIX, strlen(DRAFT_SUFFIX)) == 0) {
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

static void shrink_to(const Cache *cache, uint64_t bytes)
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

static Trailer trailer_for(CacheKey key, Slice contents)
{
    return (Trailer){key, contents.size, XXH3_64bits(contents.data, contents.size)};
}

static bool write_all(int file, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(file, (const char *)data + done, size - done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            return false;
    }
    return true;
}

static bool write_entry(int file, Slice contents, const Trailer *trailer)
{
    return write_all(file, contents.data, contents.size) && write_all(file, trailer, sizeof *trailer);
}

/* Takes over the descriptor, and closes it on failure. */
static bool map_entry(int file, size_t size, int flags, CacheEntry *entry)
{
    const uint8_t *data = mmap(NULL, size + sizeof(Trailer), PROT_READ, MAP_PRIVATE | flags, file, 0);
    if (data == MAP_FAILED) {
        close(file);
        return false;
    }
    *entry = (CacheEntry){file, {data, size}};
    return true;
}

void cache_release(CacheEntry *entry)
{
    if (entry->contents.data) {
        munmap((void *)entry->contents.data, entry->contents.size + sizeof(Trailer));
        close(entry->descriptor);
    }
    *entry = (CacheEntry){.descriptor = -1};
}

static bool keep_in_memory(Slice contents, const Trailer *trailer, CacheEntry *entry)
{
    int file = memfd_create("inlay-translation", MFD_CLOEXEC);
    if (file < 0)
        return false;
    if (write_entry(file, contents, trailer))
        return map_entry(file, contents.size, 0, entry);
    close(file);
    return false;
}

static bool map_if_trusted(const Cache *cache, CacheKey key, CacheEntry *entry)
{
    int file = open_file(cache, entry_name(key).text);
    if (file < 0)
        return false;
    struct stat status;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && !distrust(&status) &&
        (size_t)status.st_size >= sizeof(Trailer))
        return map_entry(file, (size_t)status.st_size - sizeof(Trailer), MAP_POPULATE, entry);
    close(file);
    return false;
}

bool cache_find(const Cache *cache, CacheKey key, CacheEntry *entry)
{
    CacheEntry found;
    if (cache->folder < 0 || !map_if_trusted(cache, key, &found))
        return false;
    Trailer trailer = trailer_for(key, found.contents);
    bool intact = memcmp(found.contents.data + found.contents.size, &trailer, sizeof trailer) == 0;
    if (intact)
        (void)futimens(found.descriptor, NULL);
    if (intact && !cache->forbids_code) {
        *entry = found;
        return true;
    }
    bool copied = intact && keep_in_memory(found.contents, &trailer, entry);
    cache_release(&found);
    return copied;
}

/* Gives a descriptor of the whole entry, or -1. */
static int keep_in_folder(const Cache *cache, Slice contents, const Trailer *trailer)
{
    uint64_t size = contents.size + sizeof *trailer;
    if (cache->folder < 0)
        return -1;
    shrink_to(cache, size <= cache->limit ? cache->limit - size : cache->limit);
    if (size > cache->limit)
        return -1;
    Name draft = draft_name(trailer->key);
    int file = openat(cache->folder, draft.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return -1;
    /* A draft that is taken for abandoned just before this is not kept, but its descriptor still serves. */
    (void)flock(file, LOCK_EX | LOCK_NB);
    bool written = write_entry(file, contents, trailer);
    if (!written || renameat(cache->folder, draft.text, cache->folder, entry_name(trailer->key).text) != 0)
        (void)unlinkat(cache->folder, draft.text, 0);
    if (written)
        return file;
    close(file);
    return -1;
}

bool cache_store(const Cache *cache, CacheKey key, Slice contents, CacheEntry *entry)
{
    Trailer trailer = trailer_for(key, contents);
    int file = keep_in_folder(cache, contents, &trailer);
    if (file >= 0 && cache->forbids_code)
        close(file);
    else if (file >= 0)
        return map_entry(file, contents.size, 0, entry);
    return keep_in_memory(contents, &trailer, entry);
}

/* It is named as a draft, so that it is cleared away after a kill. */
static Name turn_name(CacheKey key)
{
    Name name = entry_name(key);
    (void)snprintf(name.text + KEY_DIGITS, sizeof name.text - KEY_DIGITS, DRAFT_SUFFIX "turn");
    return name;
}

/* The ranks of a parallel job all start at once, and would each translate every library. */
int cache_await_turn(const Cache *cache, CacheKey key)
{
    enum { PAUSE_MICROSECONDS = 5000, MOST_PAUSES = 6000 };
    if (cache->folder < 0 || !cache->limit)
        return -1;
    int turn = openat(cache->folder, turn_name(key).text, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
    for (int i = 0; turn >= 0 && i < MOST_PAUSES && flock(turn, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; i++)
        usleep(PAUSE_MICROSECONDS);
    return turn;
}

void cache_end_turn(const Cache *cache, CacheKey key, int turn)
{
    if (turn < 0)
        return;
    (void)unlinkat(cache->folder, turn_name(key).text, 0);
    close(turn);
}
