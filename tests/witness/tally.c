/* tally.c: see tally.h. */
#include "tally.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_FILES = 1024, PATH_SIZE = 1024, MAX_RECORDS = 1 << 25, WITNESS_FAILED = 125 };

typedef struct {
    uint64_t file, offset, count;
} Record;

/* Most of it stays a hole in the file. */
typedef struct {
    uint64_t file_count, record_count;
    char paths[MAX_FILES][PATH_SIZE];
    Record records[MAX_RECORDS];
} Tally;

typedef struct {
    uint64_t start, end, offset, file;
} Mapping;

static Tally *tally;
static Mapping known[MAX_FILES];
static size_t known_count;

_Noreturn void witness_fail(const char *what)
{
    (void)fprintf(stderr, "witness: %s: %s\n", what, strerror(errno));
    _exit(WITNESS_FAILED);
}

static void require_room(uint64_t used, uint64_t capacity)
{
    if (used == capacity) {
        errno = ENOBUFS;
        witness_fail("the tally is full");
    }
}

void tally_create(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
    if (fd < 0 || ftruncate(fd, sizeof *tally) != 0)
        witness_fail(path);
    tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (tally == MAP_FAILED)
        witness_fail(path);
    close(fd);
}

void tally_detach(void)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE;
    if (mmap(tally, sizeof *tally, PROT_READ | PROT_WRITE, flags, -1, 0) == MAP_FAILED)
        witness_fail("mmap");
}

static uint64_t file_number(const char *path)
{
    for (uint64_t i = 0; i < tally->file_count; i++)
        if (strcmp(tally->paths[i], path) == 0)
            return i;
    require_room(tally->file_count, MAX_FILES);
    (void)snprintf(tally->paths[tally->file_count], PATH_SIZE, "%s", path);
    return tally->file_count++;
}

static char *skip_field(char *text)
{
    text += strspn(text, " ");
    return text + strcspn(text, " ");
}

/* Each line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". Code from no file gets the empty path. */
static Mapping find_mapping(pid_t pid, uint64_t address)
{
    char line[2 * PATH_SIZE];
    (void)snprintf(line, sizeof line, "/proc/%d/maps", pid);
    FILE *maps = fopen(line, "r");
    if (!maps)
        witness_fail(line);
    Mapping found = {.file = file_number("")};
    while (fgets(line, sizeof line, maps)) {
        char *at;
        uint64_t start = strtoull(line, &at, 16);
        uint64_t end = strtoull(at + 1, &at, 16);
        if (address < start || address >= end)
            continue;
        uint64_t offset = strtoull(skip_field(at), &at, 16);
        at = skip_field(skip_field(at));
        at[strcspn(at, "\n")] = '\0';
        found = (Mapping){start, end, offset, file_number(at + strspn(at, " "))};
        break;
    }
    (void)fclose(maps);
    return found;
}

void tally_forget_mappings(void)
{
    int spare = open("/", O_PATH); /* they could not be read again without one */
    if (spare >= 0 && close(spare) == 0)
        known_count = 0;
}

/* Remembering them also serves QEMU once the program has forbidden new descriptors. */
static const Mapping *mapping_at(pid_t pid, uint64_t address)
{
    for (size_t i = 0; i < known_count; i++)
        if (address >= known[i].start && address < known[i].end)
            return &known[i];
    known_count %= MAX_FILES;
    known[known_count] = find_mapping(pid, address);
    return &known[known_count++];
}

static uint64_t *add_counter(const Mapping *mapping, uint64_t address)
{
    require_room(tally->record_count, MAX_RECORDS);
    Record *record = &tally->records[tally->record_count++];
    *record = (Record){.file = mapping->file, .offset = address - mapping->start + mapping->offset};
    return &record->count;
}

uint64_t *tally_add_counter(pid_t pid, uint64_t address)
{
    return add_counter(mapping_at(pid, address), address);
}

uint64_t *tally_add_plain_counter(uint64_t address)
{
    return add_counter(&(Mapping){.file = file_number("")}, address);
}
