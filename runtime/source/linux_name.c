/* linux_name.c: choose the file that a process writes, by the rules of a rewritten program (docs/rewrite.md).
 *
 * A process holds a lock on its profile. A newcomer that finds the name locked adds its process id to it, and one that
 * finds a finished profile there renames that. After an exec, a process finds its own file again and adds to it. */
#include "abi/rank.h"
#include "runtime/source/linux.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_ATTEMPTS = 100, OPEN_FLAGS = O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, OWNER_ONLY = 0600 };

typedef enum { FILE_EMPTY, FILE_MINE, FILE_FINISHED, FILE_IN_USE, FILE_OTHER } Occupant;

size_t inlay_read_file(const char *path, char *buffer, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = file < 0 ? 0 : read(file, buffer, size);
    if (file >= 0)
        close(file);
    return got < 0 ? 0 : (size_t)got;
}

uint64_t inlay_start_time(void)
{
    enum { START_TIME_FIELD = 20 }; /* counted from the end of the command's name */
    char status[512];
    status[inlay_read_file("/proc/self/stat", status, sizeof status - 1)] = 0;
    const char *at = strrchr(status, ')');
    for (int field = 0; at && field < START_TIME_FIELD; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

static void add_text(Path *path, const char *text)
{
    strncat(path->bytes, text, sizeof path->bytes - 1 - strlen(path->bytes));
}

static void add_number(Path *path, const char *before, uint32_t number)
{
    char digits[16], *first = digits + sizeof digits - 1;
    *first = 0;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    add_text(path, before);
    add_text(path, first);
}

void inlay_read_request(Process *process, ProfileHeader *header)
{
    static const char name[] = "INLAY_PROFILE=";
    const char *value = NULL;
    RankVariables variables = {{0}, {0}};
    for (char **assignment = environ; assignment && *assignment; assignment++) { /* a shell has its own getenv */
        rank_note_variable(&variables, *assignment);
        if (!value && strncmp(*assignment, name, sizeof name - 1) == 0)
            value = *assignment + sizeof name - 1;
    }
    Path *request = &process->request;
    process->is_default = !value || !*value;
    process->is_discarded = getauxval(AT_SECURE) || (value && strcmp(value, "/dev/null") == 0);
    /* The program may change folder before its threads and children need the file. */
    if ((!value || *value != '/') && getcwd(request->bytes, PATH_MAX))
        add_text(request, "/");
    add_text(request, value && *value ? value : "inlay");
    header->command_size = (uint32_t)inlay_read_file("/proc/self/cmdline", header->command, sizeof header->command);
    header->rank = rank_from(&variables);
    if (rank_has_peers(header->rank))
        add_number(request, RANK_INFIX, header->rank.number_plus_one - 1);
}

static Occupant find_occupant(int file, const char *path, uint32_t *pid)
{
    struct stat opened, named;
    if ((flock(file, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) || fstat(file, &opened) || stat(path, &named) ||
        opened.st_ino != named.st_ino)
        return FILE_IN_USE;
    if (!S_ISREG(opened.st_mode) || !opened.st_size)
        return S_ISREG(opened.st_mode) ? FILE_EMPTY : FILE_OTHER;
    char magic[sizeof PROFILE_MAGIC - 1];
    uint64_t start_time = 0;
    if (pread(file, magic, sizeof magic, 0) != sizeof magic || memcmp(magic, PROFILE_MAGIC, sizeof magic) != 0 ||
        pread(file, pid, sizeof *pid, offsetof(ProfileHeader, pid)) < 0 ||
        pread(file, &start_time, sizeof start_time, PROFILE_PAGE - sizeof start_time) < 0)
        return FILE_OTHER;
    return *pid == (uint32_t)getpid() && start_time && start_time == inlay_start_time() ? FILE_MINE : FILE_FINISHED;
}

static const char *name_for(Process *process, uint32_t pid, uint32_t attempt)
{
    process->path = process->request;
    add_number(&process->path, ".", pid);
    if (attempt)
        add_number(&process->path, "-", attempt);
    add_text(&process->path, process->is_default ? ".prof" : "");
    return process->path.bytes;
}

/* The new name is first taken with an empty file, so that nothing is replaced. */
static bool set_aside(Process *process, uint32_t pid)
{
    int file = -1;
    errno = EEXIST;
    for (uint32_t attempt = 0; file < 0 && errno == EEXIST; attempt++)
        file = open(name_for(process, pid, attempt), OPEN_FLAGS | O_CREAT | O_EXCL, OWNER_ONLY);
    return file >= 0 && close(file) == 0 && rename(process->request.bytes, process->path.bytes) == 0;
}

/* Fails with EAGAIN if another process is using the name. */
static int claim_requested(Process *process)
{
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        process->path = process->request;
        int file = open(process->path.bytes, OPEN_FLAGS | O_CREAT, OWNER_ONLY);
        if (file < 0)
            return file;
        uint32_t pid = 0;
        Occupant occupant = find_occupant(file, process->path.bytes, &pid);
        if (occupant == FILE_EMPTY || occupant == FILE_MINE)
            return file;
        errno = occupant == FILE_IN_USE ? EAGAIN : EEXIST;
        int error_number = occupant == FILE_FINISHED && set_aside(process, pid) ? 0 : errno;
        close(file);
        if ((errno = error_number))
            return -1;
    }
    errno = EAGAIN;
    return -1;
}

/* Goes through the names with this process's id: to its own earlier file, or else to the first that is free. */
static int claim_numbered(Process *process, bool may_create)
{
    for (uint32_t attempt = 0, pid;; attempt++) {
        const char *path = name_for(process, (uint32_t)getpid(), attempt);
        int file = may_create ? open(path, OPEN_FLAGS | O_CREAT | O_EXCL, OWNER_ONLY) : -1;
        if (file >= 0)
            flock(file, LOCK_EX | LOCK_NB);
        if (file >= 0 || (may_create && errno != EEXIST))
            return file;
        file = open(path, OPEN_FLAGS | O_NOFOLLOW);
        if (file >= 0 ? find_occupant(file, path, &pid) == FILE_MINE : !may_create)
            return file;
        if (file >= 0)
            close(file);
    }
}

int inlay_claim_file(Process *process, bool is_child)
{
    if (is_child || process->is_default)
        return claim_numbered(process, true);
    int file = claim_numbered(process, false);
    if (file < 0)
        file = claim_requested(process);
    return file < 0 && errno == EAGAIN ? claim_numbered(process, true) : file;
}
