/* unit.h: what the unit tests share: cmocka, checks that name their row, seeded numbers and a folder to work in. */
#ifndef INLAY_TESTS_UNIT_H
#define INLAY_TESTS_UNIT_H

#include "base/bytes.h"

#include <ftw.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

/* The product has a `fail` of its own. */
#undef fail

static inline _Noreturn void check_failed(const char *row, const char *condition, const char *file, int line)
{
    print_error("%s: not so: %s\n", row, condition);
    _fail(file, line);
    abort(); /* not reached, which the compiler cannot see */
}

#define CHECK(row, condition) ((condition) ? (void)0 : check_failed((row), #condition, __FILE__, __LINE__))

static inline void check_text(const char *row, const char *got, const char *want)
{
    if (strcmp(got, want) != 0)
        print_error("got:\n%s\nwant:\n%s\n", got, want);
    CHECK(row, strcmp(got, want) == 0);
}

/* Everything that a test allocates. */
static Arena arena;

static unsigned short random_state[3];

/* Gives a name for the row. */
static inline const char *seed_random(unsigned seed)
{
    memcpy(random_state, (unsigned short[]){0x330e, (unsigned short)seed, 0x1234}, sizeof random_state);
    return arena_printf(&arena, "seed %u", seed);
}

static inline uint32_t random_below(size_t limit)
{
    return (uint32_t)(erand48(random_state) * (double)limit);
}

static inline bool one_in(uint32_t odds)
{
    return random_below(odds) == 0;
}

static inline void write_file(const char *path, Slice bytes)
{
    FILE *file = fopen(path, "w");
    CHECK(path, file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size && fclose(file) == 0);
}

static inline int enter_new_folder(void **folder)
{
    const char *parent = getenv("TMPDIR");
    *folder = mkdtemp(arena_printf(&arena, "%s/inlay-unit-XXXXXX", parent ? parent : "/tmp"));
    return *folder ? chdir(*folder) : -1;
}

static inline int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static inline int remove_folder(void **folder)
{
    enum { OPEN_FOLDERS = 8 };
    return nftw(*folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

#endif
