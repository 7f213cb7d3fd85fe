/* cache.c: a folder with a file for each entry, named after its key.
 *
 * An entry is written as a draft and renamed into place, and no file is changed after that, so readers take no lock.
 * A writer holds a lock on its draft; one that is not locked was left by a kill, and the next writer removes it.
 * Nothing is synced: what a power cut tears fails the checksum, like any other damage. The checksum is no
 * defence against forgery, which is why the folder must be one that only the user can write. */
#include "base/cache.h"

#include "base/cache_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>
#ifdef __x86_64__
#include <xxh_x86dispatch.h> /* the same hash, with the widest vectors that the processor has */
#endif

typedef struct {
    CacheKey key;
    uint64_t size, checksum; /* of the contents, which come first */
} Trailer;

typedef struct {
    char text[KEY_DIGITS + 48];
} Name;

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
    int file = cache_open_file(cache, entry_name(key).text);
    if (file < 0)
        return false;
    struct stat status;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && !cache_distrust(&status) &&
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
    cache_shrink_to(cache, size <= cache->limit ? cache->limit - size : cache->limit);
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
