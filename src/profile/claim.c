/* claim.c: a profile is locked while it is written, and a finished one steps aside as NAME.PID.
 *
 * Rewritten programs lock and name theirs in the same way, so the two kinds of writer respect each other. No file is
 * ever renamed over another: that could lose a profile, and it makes ext4 write the file out at once. */
#include "profile/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OWNER_ONLY = 0600, MOST_ATTEMPTS = 100 };

static bool rename_to_new(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    /* Some file systems lack that, so the name is first taken with an empty file. */
    int placeholder = errno == EINVAL ? open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, OWNER_ONLY) : -1;
    if (placeholder < 0)
        return false;
    close(placeholder);
    return rename(from, to) == 0;
}

/* Gives the file's new name, or NULL. */
static const char *set_aside(const Claim *claim, uint32_t pid)
{
    const char *first = arena_printf(claim->arena, "%s.%u", claim->path, pid), *name = first;
    for (unsigned attempt = 1; !rename_to_new(claim->path, name); attempt++) {
        if (errno != EEXIST)
            return NULL;
        name = arena_printf(claim->arena, "%s-%u", first, attempt);
    }
    return name;
}

static void put_earlier_back(Claim *claim, const char *path)
{
    if (claim->earlier && rename_to_new(claim->earlier, path))
        claim->earlier = path;
}

static bool cannot_write(const Claim *claim, Error *err)
{
    return fail(err, "%s: cannot write the profile: %s; name a file in a writable folder with -o", claim->path,
                strerror(errno));
}

static bool not_a_profile(const Claim *claim, Error *err)
{
    return fail(err, "%s: exists and is not a profile; remove it, or name another file with -o", claim->path);
}

static bool in_use(const Claim *claim, Error *err)
{
    return fail(err, "%s: a running program is writing this profile; wait for it, or name another file with -o",
                claim->path);
}

static bool read_header(int file, ProfileHeader *header)
{
    *header = (ProfileHeader){0};
    if (pread(file, header, sizeof *header, 0) >= 0 && memcmp(header->magic, PROFILE_MAGIC, sizeof header->magic) == 0)
        return true;
    *header = (ProfileHeader){0};
    return false;
}

/* Makes the open file the claim's if it is empty, or sets it aside if it is a finished profile. */
static bool examine(Claim *claim, int file, bool is_first_try, Error *err)
{
    struct stat opened, named;
    if (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return in_use(claim, err);
    if (fstat(file, &opened) != 0)
        return cannot_write(claim, err);
    if (stat(claim->path, &named) != 0 || named.st_ino != opened.st_ino)
        return true; /* another writer moved it before the lock was taken */
    if (!opened.st_size && opened.st_uid != geteuid() && is_first_try) /* some file systems have no owners */
        return unlink(claim->path) == 0 ||
               fail(err, "%s: belongs to another user, who could read the profile; name another file with -o",
                    claim->path);
    if (!opened.st_size) {
        if ((opened.st_mode & ALLPERMS) != OWNER_ONLY)
            (void)fchmod(file, OWNER_ONLY); /* some file systems have no modes */
        claim->descriptor = file;
        return true;
    }
    ProfileHeader header;
    if (!read_header(file, &header))
        return not_a_profile(claim, err);
    const char *aside = set_aside(claim, header.pid);
    claim->earlier = aside ? aside : claim->earlier;
    claim->was_there = false;
    return aside || cannot_write(claim, err);
}

static bool take_file(Claim *claim, Error *err)
{
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        int file = open(claim->path, O_RDWR | O_CREAT | O_CLOEXEC, OWNER_ONLY);
        if (file < 0)
            return cannot_write(claim, err);
        bool may_go_on = examine(claim, file, attempt == 0, err);
        if (claim->descriptor >= 0)
            return true;
        close(file);
        if (!may_go_on)
            return false;
    }
    return in_use(claim, err);
}

/* It is the file behind a link that must step aside, not the link. */
static const char *behind_link(Arena *arena, const char *path)
{
    struct stat status;
    char *target = lstat(path, &status) == 0 && S_ISLNK(status.st_mode) ? realpath(path, NULL) : NULL;
    const char *kept = arena_printf(arena, "%s", target ? target : path);
    free(target);
    return kept;
}

static bool is_null_device(const struct stat *status)
{
    struct stat null;
    return S_ISCHR(status->st_mode) && stat("/dev/null", &null) == 0 && status->st_rdev == null.st_rdev;
}

static bool take_memory(Claim *claim, Error *err)
{
    claim->descriptor = memfd_create("inlay-profile", MFD_CLOEXEC);
    if (claim->descriptor < 0)
        return cannot_write(claim, err);
    claim->path = NULL;
    return true;
}

bool claim_take(Claim *claim, Arena *arena, const char *path, Error *err)
{
    struct stat status;
    *claim = (Claim){.arena = arena, .descriptor = -1, .path = path, .was_there = stat(path, &status) == 0};
    if (claim->was_there && !S_ISREG(status.st_mode))
        return is_null_device(&status) ? take_memory(claim, err) : not_a_profile(claim, err);
    claim->path = behind_link(arena, path);
    if (take_file(claim, err))
        return true;
    put_earlier_back(claim, claim->path);
    return false;
}

void claim_drop_earlier(Claim *claim)
{
    if (claim->earlier)
        unlink(claim->earlier);
}

void claim_drop_new(Claim *claim)
{
    if (!claim->path)
        return;
    /* Not by truncating: a process that still has the file mapped would get SIGBUS. */
    unlink(claim->path);
    if (claim->was_there)
        (void)mknod(claim->path, S_IFREG | OWNER_ONLY, 0);
    put_earlier_back(claim, claim->path);
}

void claim_keep_both(Claim *claim)
{
    const char *aside = claim->earlier ? set_aside(claim, (uint32_t)getpid()) : NULL;
    if (aside) {
        put_earlier_back(claim, claim->path);
        claim->path = aside;
    }
}

Holding claim_inspect(const char *path, ProfileHeader *header)
{
    struct stat status;
    *header = (ProfileHeader){0};
    if (stat(path, &status) != 0 || (S_ISREG(status.st_mode) && !status.st_size))
        return HOLDS_NOTHING;
    int file = S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return HOLDS_OTHER;
    bool is_profile = read_header(file, header);
    bool is_locked = is_profile && flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(file);
    return !is_profile ? HOLDS_OTHER : is_locked ? HOLDS_RUNNING_PROFILE : HOLDS_FINISHED_PROFILE;
}

bool claim_may_replace(const char *path, Error *err)
{
    ProfileHeader header;
    Claim claim = {.path = path};
    Holding holding = claim_inspect(path, &header);
    return holding == HOLDS_OTHER ? not_a_profile(&claim, err)
                                  : holding != HOLDS_RUNNING_PROFILE || in_use(&claim, err);
}
