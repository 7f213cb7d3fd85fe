/* profile_name.c: the operations of profile_naming.h, by system calls. */
#include "runtime/linux/files.h"
#include "runtime/linux/process.h"
#include "runtime/profile_naming.h"

#include <linux/fs.h>
#include <linux/time.h>

enum { TICKS = 100 };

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

static Occupant naming_examine(long file, const char *path, uint32_t *pid)
{
    struct statx opened = {0}, named = {0};
    if (get_status(file, "", &opened) < 0 || get_status(AT_FDCWD, path, &named) < 0 || opened.stx_ino != named.stx_ino)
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

static const char *naming_set_path(const Naming *naming, const char *suffix)
{
    Text *path = naming->path;
    text_cut(path, 0);
    text_add(path, naming->request);
    text_add(path, suffix);
    return path->bytes;
}

static long naming_open(const char *path, int flags)
{
    return open_file(path, O_RDWR | flags);
}

static void naming_close(long file)
{
    SYSTEM(SYS_close, file);
}

static bool naming_lock(long file)
{
    return SYSTEM(SYS_flock, file, LOCK_EX | LOCK_NB) != -EWOULDBLOCK;
}

static void naming_make_private(long file)
{
    SYSTEM(SYS_fchmod, file, S_IRUSR | S_IWUSR);
}

static long naming_remove(const char *path)
{
    return SYSTEM(SYS_unlinkat, AT_FDCWD, path, 0);
}

static long naming_rename(const char *from, const char *to, bool may_replace)
{
    return SYSTEM(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, may_replace ? 0 : RENAME_NOREPLACE);
}

long claim_profile(Profile *profile, const Launch *launch, bool is_child)
{
    Naming naming = {launch->request.bytes, launch->is_default, (uint32_t)SYSTEM(SYS_getpid), &profile->path};
    return claim_by_name(&naming, is_child);
}
