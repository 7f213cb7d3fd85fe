/* linux_name.c: what file a process was asked to write, and the operations of profile_naming.h by the C library. */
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

#include "runtime/profile_naming.h"

enum { OWNER_ONLY = 0600 };

size_t inlay_read_file(const char *path, char *buffer, size_t size)
{
    int file = kernel_open(path, O_RDONLY | O_CLOEXEC, 0);
    ssize_t got = file < 0 ? 0 : kernel_read(file, buffer, size);
    if (file >= 0)
        kernel_close(file);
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
    size_t used = strlen(path->bytes), added = strnlen(text, sizeof path->bytes - 1 - used);
    memmove(path->bytes + used, text, added);
    path->bytes[used + added] = 0;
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
    if (rank_has_peers(header->rank)) {
        char digits[16] = "";
        add_text(request, RANK_INFIX);
        add_text(request, prepend_number(digits + sizeof digits - 1, header->rank.number_plus_one - 1));
    }
}

static Occupant naming_examine(long descriptor, const char *path, uint32_t *pid)
{
    int file = (int)descriptor;
    struct stat opened, named;
    if (fstat(file, &opened) || stat(path, &named) || opened.st_ino != named.st_ino)
        return FILE_IN_USE;
    if (!S_ISREG(opened.st_mode))
        return FILE_OTHER;
    if (!opened.st_size)
        return opened.st_uid == geteuid() ? FILE_EMPTY : FILE_PLANTED;
    char magic[sizeof PROFILE_MAGIC - 1];
    uint64_t start_time = 0;
    if (pread(file, magic, sizeof magic, 0) != sizeof magic || memcmp(magic, PROFILE_MAGIC, sizeof magic) != 0 ||
        pread(file, pid, sizeof *pid, offsetof(ProfileHeader, pid)) < 0 ||
        pread(file, &start_time, sizeof start_time, PROFILE_PAGE - sizeof start_time) < 0)
        return FILE_OTHER;
    return *pid == (uint32_t)kernel_getpid() && start_time && start_time == inlay_start_time() ? FILE_MINE
                                                                                               : FILE_FINISHED;
}

static long or_error(int result)
{
    return result < 0 ? -errno : result;
}

static const char *naming_set_path(const Naming *naming, const char *suffix)
{
    Path *path = naming->path;
    *path->bytes = 0;
    add_text(path, naming->request);
    add_text(path, suffix);
    return path->bytes;
}

static long naming_open(const char *path, int flags)
{
    return or_error(kernel_open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | flags, OWNER_ONLY));
}

static void naming_close(long file)
{
    kernel_close((int)file);
}

static bool naming_lock(long file)
{
    return or_error(kernel_flock((int)file, LOCK_EX | LOCK_NB)) != -EWOULDBLOCK;
}

static void naming_make_private(long file)
{
    fchmod((int)file, OWNER_ONLY);
}

static long naming_remove(const char *path)
{
    return or_error(kernel_unlink(path));
}

/* Not every C library has renameat2. */
static long naming_rename(const char *from, const char *to, bool may_replace)
{
    return may_replace ? or_error(rename(from, to)) : -EINVAL;
}

int inlay_claim_file(Process *process, bool is_child)
{
    Naming naming = {process->request.bytes, process->is_default, (uint32_t)kernel_getpid(), &process->path};
    long file = claim_by_name(&naming, is_child);
    if (file < 0)
        errno = (int)-file;
    return file < 0 ? -1 : (int)file;
}
