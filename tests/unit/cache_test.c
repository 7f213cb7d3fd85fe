/* cache_test.c: the cache gives back what was stored or nothing, stays private and bounded, and survives kills. */
#include "unit.h"

#include "base/cache.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { KIB = 1 << 10, MIB = 1 << 20, NOBODY = 65534 };

static Cache cache;

static void reopen(void)
{
    cache_close(&cache);
    cache_open(&cache);
}

static int open_new_cache(void **folder)
{
    if (enter_new_folder(folder) != 0 || setenv("XDG_CACHE_HOME", *folder, 1) != 0 || setenv("HOME", *folder, 1) != 0)
        return -1;
    unsetenv("INLAY_CACHE_LIMIT");
    cache_open(&cache);
    return 0;
}

static int remove_cache(void **folder)
{
    cache_close(&cache);
    return remove_folder(folder);
}

static CacheKey key(unsigned number)
{
    return (CacheKey){.low = number, .high = 7};
}

static const char *path_of(unsigned number)
{
    return arena_printf(&arena, "inlay/0000000000000007%016x", number);
}

static Slice contents(unsigned number, size_t size)
{
    uint8_t *bytes = ARENA_NEW(&arena, uint8_t, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(number + i % 251);
    return (Slice){bytes, size};
}

/* Both through the entry's own mapping and through a new one, as code. */
static bool holds(const CacheEntry *entry, Slice want)
{
    void *code = mmap(NULL, want.size + 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, entry->descriptor, 0);
    return code != MAP_FAILED && entry->contents.size == want.size && memcmp(code, want.data, want.size) == 0 &&
           memcmp(entry->contents.data, want.data, want.size) == 0 && munmap(code, want.size + 1) == 0 &&
           fcntl(entry->descriptor, F_GETFD) == FD_CLOEXEC;
}

static void store(unsigned number, size_t size)
{
    CacheEntry entry;
    Slice bytes = contents(number, size);
    CHECK("stored", cache_store(&cache, key(number), bytes, &entry) && holds(&entry, bytes));
    cache_release(&entry);
}

static bool is_found(unsigned number, size_t size)
{
    CacheEntry entry;
    if (!cache_find(&cache, key(number), &entry))
        return false;
    CHECK("found as stored", holds(&entry, contents(number, size)));
    cache_release(&entry);
    return true;
}

static size_t file_count(void)
{
    glob_t found;
    size_t count = glob("inlay/*", 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static struct stat status_of(const char *path)
{
    struct stat status;
    CHECK(path, stat(path, &status) == 0);
    return status;
}

static void test_round_trip(void **state)
{
    (void)state;
    static const size_t sizes[] = {0, 1, 4095, 4096, MIB + 1};
    for (unsigned i = 0; i < COUNT_OF(sizes); i++) {
        CHECK("before", !is_found(i, sizes[i]));
        store(i, sizes[i]);
        reopen();
        CHECK("after", is_found(i, sizes[i]));
        CHECK("private", (status_of(path_of(i)).st_mode & ALLPERMS) == 0600);
    }
    CHECK("private", (status_of("inlay").st_mode & ALLPERMS) == 0700);
    CHECK("counted", cache_usage(&cache).entries == COUNT_OF(sizes) && file_count() == COUNT_OF(sizes));
}

static void test_damage(void **state)
{
    (void)state;
    enum { SIZE = 40 };
    store(1, SIZE);
    off_t file_size = status_of(path_of(1)).st_size;
    for (off_t at = 0; at < file_size; at++) {
        const char *row = arena_printf(&arena, "byte %ld", at);
        uint8_t byte = 0;
        int file = open(path_of(1), O_RDWR);
        CHECK(row, pread(file, &byte, 1, at) == 1 && pwrite(file, &(uint8_t){byte ^ 1}, 1, at) == 1);
        CHECK(row, !is_found(1, SIZE));
        CHECK(row, ftruncate(file, at) == 0 && close(file) == 0 && !is_found(1, SIZE));
        store(1, SIZE);
        CHECK(row, is_found(1, SIZE));
    }
    CHECK("another key's entry", link(path_of(1), path_of(2)) == 0 && !is_found(2, SIZE));
    CHECK("a pipe", mkfifo(path_of(3), 0600) == 0 && !is_found(3, SIZE));
    CHECK("open to others", chmod(path_of(1), 0602) == 0 && !is_found(1, SIZE));
}

static void test_folder_of_others(void **state)
{
    (void)state;
    static const struct {
        mode_t mode;
        bool used;
    } cases[] = {{0720, false}, {0702, false}, {0500, true}, {0755, true}};
    store(1, KIB);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *row = arena_printf(&arena, "mode %o", cases[i].mode);
        CHECK(row, chmod("inlay", cases[i].mode) == 0);
        reopen();
        CHECK(row, is_found(1, KIB) == cases[i].used);
        store(2, KIB);
        CHECK(row, cases[i].used ? !(status_of("inlay").st_mode & 077) : cache.problem && file_count() == 1);
    }
    /* Only root can give a folder away. */
    if (chown("inlay", NOBODY, NOBODY) == 0 && geteuid() != NOBODY) {
        reopen();
        CHECK("another owner", !is_found(1, KIB));
        setenv("XDG_CACHE_HOME", arena_printf(&arena, "%s/inlay", (char *)*state), 1);
        reopen();
        CHECK("nothing is made in it", cache.folder < 0 && access("inlay/inlay", F_OK) != 0);
    }
}

static void test_settings(void **state)
{
    static const struct {
        const char *text;
        uint64_t mib;
        bool bad;
    } limits[] = {{"", 2048, false},  {"0", 0, false},    {"5000", 5000, false},
                  {"-1", 2048, true}, {"1G", 2048, true}, {"17592186044416", 2048, true}};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        setenv("INLAY_CACHE_LIMIT", limits[i].text, 1);
        reopen();
        CHECK(limits[i].text, cache.limit == limits[i].mib * MIB && cache.limit_is_bad == limits[i].bad);
    }
    setenv("XDG_CACHE_HOME", "relative", 1);
    reopen();
    check_text("under HOME", cache.path, arena_printf(&arena, "%s/.cache/inlay", (char *)*state));
    CHECK("made", cache.folder >= 0);
    unsetenv("HOME");
    reopen();
    store(1, KIB);
    CHECK("no folder", cache.problem && !is_found(1, KIB));
}

static void test_eviction(void **state)
{
    (void)state;
    enum { SIZE = 300 * KIB };
    cache.limit = MIB;
    for (unsigned i = 1; i <= 3; i++) {
        store(i, SIZE);
        CHECK("aged", utimensat(AT_FDCWD, path_of(i), (struct timespec[]){{i, 0}, {i, 0}}, 0) == 0);
    }
    CHECK("used again", is_found(1, SIZE));
    store(4, SIZE);
    CHECK("least recent goes", !is_found(2, SIZE) && is_found(1, SIZE) && is_found(3, SIZE) && is_found(4, SIZE));
    store(5, MIB);
    CHECK("too big to keep", !is_found(5, MIB) && file_count() == 3);
    cache.limit = 0;
    store(6, 1);
    CHECK("nothing is kept", file_count() == 0);
}

static void test_entry_outlives_its_file(void **state)
{
    (void)state;
    CacheEntry entry;
    Error err;
    store(1, KIB);
    CHECK("found", cache_find(&cache, key(1), &entry));
    store(1, 1);
    write_file("inlay/notes", contents(0, 1));
    CHECK("cleared", cache_clear(&cache, &err) && !is_found(1, 1) && cache_usage(&cache).bytes == 0);
    CHECK("other files stay", file_count() == 1);
    CHECK("unchanged", holds(&entry, contents(1, KIB)));
    cache_release(&entry);
}

static void test_folder_that_forbids_code(void **state)
{
    (void)state;
    CacheEntry entry;
    struct stat status;
    cache.forbids_code = true;
    store(1, KIB);
    CHECK("kept", cache_find(&cache, key(1), &entry) && holds(&entry, contents(1, KIB)));
    CHECK("a copy", fstat(entry.descriptor, &status) == 0 && status.st_nlink == 0);
    cache_release(&entry);
}

/* The limit on file size kills the writer in the middle of its entry, or else makes the write fail. */
static int store_without_room(sighandler_t action)
{
    int status = 0;
    if (fork() == 0) {
        CacheEntry entry;
        (void)signal(SIGXFSZ, action);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){KIB, KIB});
        _exit(cache_store(&cache, key(1), contents(1, MIB), &entry));
    }
    wait(&status);
    return status;
}

static void test_interrupted_writers(void **state)
{
    (void)state;
    CHECK("failed write", store_without_room(SIG_IGN) == 0 && file_count() == 0);
    for (int i = 0; i < 3; i++)
        CHECK("killed", WIFSIGNALED(store_without_room(SIG_DFL)) && !is_found(1, MIB) && file_count() == 1);
    int busy = open(arena_printf(&arena, "%s.draft-1-1", path_of(3)), O_RDWR | O_CREAT, 0600);
    CHECK("a live writer", flock(busy, LOCK_EX) == 0);
    store(2, KIB);
    CHECK("only its draft stays", file_count() == 2 && cache_usage(&cache).entries == 1);
    close(busy);
}

static bool churn(unsigned seed)
{
    seed_random(seed);
    for (int i = 0; i < 200; i++) {
        unsigned number = random_below(6);
        Slice bytes = contents(number, 20 * KIB);
        CacheEntry entry;
        if (!cache_find(&cache, key(number), &entry) && !cache_store(&cache, key(number), bytes, &entry))
            return false;
        if (!holds(&entry, bytes))
            return false;
        cache_release(&entry);
    }
    return true;
}

static void test_concurrent_use(void **state)
{
    (void)state;
    enum { WRITERS = 4 };
    cache.limit = 70 * KIB;
    for (unsigned i = 0; i < WRITERS; i++)
        if (fork() == 0)
            _exit(!churn(i));
    for (int i = 0, status; i < WRITERS; i++)
        CHECK("each got its entries", wait(&status) > 0 && status == 0);
    store(9, 20 * KIB);
    CHECK("bounded", file_count() <= 3 && is_found(9, 20 * KIB));
}

#define CACHE_TEST(test) cmocka_unit_test_setup_teardown(test, open_new_cache, remove_cache)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CACHE_TEST(test_round_trip),
        CACHE_TEST(test_damage),
        CACHE_TEST(test_folder_of_others),
        CACHE_TEST(test_settings),
        CACHE_TEST(test_eviction),
        CACHE_TEST(test_entry_outlives_its_file),
        CACHE_TEST(test_folder_that_forbids_code),
        CACHE_TEST(test_interrupted_writers),
        CACHE_TEST(test_concurrent_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
