/* profile_name.c: choose the file that a process writes, without ever overwriting another's.
 *
 * A process holds a lock on its profile for as long as it has it mapped. If the name that was asked for is locked,
 * the newcomer adds its process id to it. If it holds a finished profile, that one is renamed in the same way, so the
 * name always leads to the newest run. After an exec, a process finds its own file again and adds to it. */
#include "runtime/linux/files.h"
#include "runtime/linux/process.h"

#include <linux/fs.h>
#include <linux/time.h>

enum { MOST_ATTEMPTS = 100, TICKS = 100 };

typedef enum { FILE_EMPTY, FILE_PLANTED, FILE_MINE, FILE_FINISHED, FILE_IN_USE, FILE_OTHER } Occupant;

/* Process ids come round again, in containers at every run. */
static bool started_before(uint64_t time)
{
    enum { START_TIME_FIELD = 20 }; /* counted from the end of the command's name */
    char status[1024];
    size_t size = read_small_file("/proc/self/stat", status, sizeof status), at = size;
    while (at && status[at - 1] != ')')
        at--;
    for (int field = 0; at < size && field < START_TIME_FIELD; at++)
        field += status[at] == ' ';
    uint64_t ticks = 0;
    for (; at < size && status[at] != ' '; at++)
        ticks = 10 * ticks + (uint64_t)(status[at] - '0');
    return size && clock_now(CLOCK_REALTIME) - (clock_now(CLOCK_BOOTTIME) - ticks * (NANOSECONDS / TICKS)) <= time;
}

static Occupant find_occupant(long file, const char *path, uint32_t *pid)
{
    struct statx opened = {0}, named = {0};
    if (SYSTEM(SYS_flock, file, LOCK_EX | LOCK_NB) == -EWOULDBLOCK || get_status(file, "", &opened) < 0 ||
        get_status(AT_FDCWD, path, &named) < 0 || opened.stx_ino != named.stx_ino)
        return FILE_IN_USE;
    if (!S_ISREG(opened.stx_mode))
        return FILE_OTHER;
    if (opened.stx_size == 0)
        return opened.stx_uid == own_user() ? FILE_EMPTY : FILE_PLANTED;
    ProfileHeader header = {0};
    transfer_at(SYS_preadv, file, &(struct iovec){&header, sizeof header}, 1, 0);
    if (!same_bytes(header.magic, PROFILE_MAGIC, sizeof header.magic))
        return FILE_OTHER;
    *pid = header.pid;
    bool is_mine = header.version == PROFILE_VERSION && header.pid == (uint32_t)SYSTEM(SYS_getpid) &&
                   header.end <= opened.stx_size && started_before(header.created);
    return is_mine ? FILE_MINE : FILE_FINISHED;
}

static void name_for(Text *name, const Launch *launch, uint32_t pid, uint32_t attempt)
{
    text_cut(name, 0);
    text_add(name, launch->request.bytes);
    text_add(name, ".");
    text_add_number(name, pid);
    if (attempt) {
        text_add(name, "-");
        text_add_number(name, attempt);
    }
    text_add(name, launch->is_default ? ".prof" : "");
}

/* Some file systems cannot rename without replacing, so the new name is first taken with an empty file. */
static long set_aside(const Launch *launch, uint32_t pid)
{
    Text name;
    long file = -EEXIST;
    for (uint32_t attempt = 0; file == -EEXIST; attempt++) {
        name_for(&name, launch, pid, attempt);
        file = SYSTEM(SYS_renameat2, AT_FDCWD, launch->request.bytes, AT_FDCWD, name.bytes, RENAME_NOREPLACE);
        if (file == -EINVAL && (file = open_file(name.bytes, O_WRONLY | O_CREAT | O_EXCL)) >= 0) {
            SYSTEM(SYS_close, file);
            file = SYSTEM(SYS_renameat2, AT_FDCWD, launch->request.bytes, AT_FDCWD, name.bytes, 0);
        }
    }
    return file;
}

/* Gives -EAGAIN if another process is using the name. */
static long claim_requested(Profile *profile, const Launch *launch)
{
    text_cut(&profile->path, 0);
    text_add(&profile->path, launch->request.bytes);
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        long file = open_file(profile->path.bytes, O_RDWR | O_CREAT);
        if (file < 0)
            return file;
        uint32_t pid = 0;
        Occupant occupant = find_occupant(file, profile->path.bytes, &pid);
        /* Another user could read a file of theirs, so it is made anew; but some file systems have no owners. */
        if (occupant == FILE_EMPTY || occupant == FILE_MINE || (occupant == FILE_PLANTED && attempt)) {
            SYSTEM(SYS_fchmod, file, S_IRUSR | S_IWUSR);
            return file;
        }
        long result = occupant == FILE_PLANTED    ? SYSTEM(SYS_unlinkat, AT_FDCWD, profile->path.bytes, 0)
                      : occupant == FILE_FINISHED ? set_aside(launch, pid)
                      : occupant == FILE_IN_USE   ? -EAGAIN
                                                  : -EEXIST;
        SYSTEM(SYS_close, file);
        if (result < 0)
            return result;
    }
    return -EAGAIN;
}

/* Goes through the names with this process's id: to its own earlier file, or else to the first that is free. */
static long claim_numbered(Profile *profile, const Launch *launch, bool may_create)
{
    for (uint32_t attempt = 0;; attempt++) {
        name_for(&profile->path, launch, (uint32_t)SYSTEM(SYS_getpid), attempt);
        long file = may_create ? open_file(profile->path.bytes, O_RDWR | O_CREAT | O_EXCL) : -EEXIST;
        if (file >= 0)
            SYSTEM(SYS_flock, file, LOCK_EX | LOCK_NB);
        if (file != -EEXIST)
            return file;
        file = open_file(profile->path.bytes, O_RDWR | O_NOFOLLOW);
        uint32_t pid;
        if (file >= 0 && find_occupant(file, profile->path.bytes, &pid) == FILE_MINE)
            return file;
        if (file >= 0)
            SYSTEM(SYS_close, file);
        else if (!may_create)
            return file;
    }
}

long claim_profile(Profile *profile, const Launch *launch, bool is_child)
{
    if (is_child || launch->is_default)
        return claim_numbered(profile, launch, true);
    long file = claim_numbered(profile, launch, false);
    if (file < 0)
        file = claim_requested(profile, launch);
    return file == -EAGAIN ? claim_numbered(profile, launch, true) : file;
}
