/* profile_naming.h: choose the file that a process writes, without ever overwriting another's.
 *
 * A process holds a lock on its profile for as long as it has it mapped. If the name that was asked for is locked,
 * the newcomer adds its process id to it. If it holds a finished profile, that one is renamed in the same way, so the
 * name always leads to the newest run. After an exec, a process finds its own file again and adds to it.
 *
 * The runtime of rewritten programs makes system calls itself, and that of `inlay cc` uses the C library. So each
 * includes this after its own error numbers and O_ flags, and defines the operations below. A negative result is an
 * error number. */
#ifndef INLAY_RUNTIME_PROFILE_NAMING_H
#define INLAY_RUNTIME_PROFILE_NAMING_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *request; /* with `is_default`, all but the process id and the ending */
    bool is_default;
    uint32_t pid;
    void *path; /* where naming_set_path keeps the name */
} Naming;

/* FILE_PLANTED is empty too, but another user's. */
typedef enum { FILE_EMPTY, FILE_PLANTED, FILE_MINE, FILE_FINISHED, FILE_IN_USE, FILE_OTHER } Occupant;

/* Sets the path to the request and the suffix, and gives it. */
static const char *naming_set_path(const Naming *naming, const char *suffix);
/* For reading and writing. A new file is for its owner alone. */
static long naming_open(const char *path, int flags);
static void naming_close(long file);
/* False if another process has the lock. */
static bool naming_lock(long file);
static void naming_make_private(long file);
static long naming_remove(const char *path);
/* Gives -EINVAL where it cannot promise not to replace a file. */
static long naming_rename(const char *from, const char *to, bool may_replace);
/* Of a locked file, which is in use if `path` no longer leads to it. `pid` gets the writer of a profile. */
static Occupant naming_examine(long, const char *path, uint32_t *pid);

static Occupant find_occupant(long file, const char *path, uint32_t *pid)
{
    return naming_lock(file) ? naming_examine(file, path, pid) : FILE_IN_USE;
}

static char *prepend_number(char *first, uint32_t number)
{
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return first;
}

static const char *set_numbered_path(const Naming *naming, uint32_t pid, uint32_t attempt)
{
    static const char ending[] = ".prof";
    char suffix[32], *first = suffix + sizeof suffix - 1;
    *first = 0;
    for (unsigned i = naming->is_default ? sizeof ending - 1 : 0; i > 0; i--)
        *--first = ending[i - 1];
    if (attempt) {
        first = prepend_number(first, attempt);
        *--first = '-';
    }
    first = prepend_number(first, pid);
    *--first = '.';
    return naming_set_path(naming, first);
}

/* Some file systems cannot rename without replacing, so there the new name is first taken with an empty file. */
static long set_aside(const Naming *naming, uint32_t pid)
{
    long result = -EEXIST;
    for (uint32_t attempt = 0; result == -EEXIST; attempt++) {
        const char *name = set_numbered_path(naming, pid, attempt);
        result = naming_rename(naming->request, name, false);
        if (result == -EINVAL && (result = naming_open(name, O_CREAT | O_EXCL)) >= 0) {
            naming_close(result);
            result = naming_rename(naming->request, name, true);
        }
    }
    naming_set_path(naming, "");
    return result;
}

/* Gives -EAGAIN if another process is using the name. */
static long claim_requested(const Naming *naming)
{
    enum { MOST_ATTEMPTS = 100 };
    const char *path = naming_set_path(naming, "");
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        long file = naming_open(path, O_CREAT);
        if (file < 0)
            return file;
        uint32_t pid = 0;
        Occupant occupant = find_occupant(file, path, &pid);
        /* Another user could read a file of theirs, so it is made anew; but some file systems have no owners. */
        if (occupant == FILE_EMPTY || occupant == FILE_MINE || (occupant == FILE_PLANTED && attempt)) {
            naming_make_private(file);
            return file;
        }
        long result = occupant == FILE_PLANTED    ? naming_remove(path)
                      : occupant == FILE_FINISHED ? set_aside(naming, pid)
                      : occupant == FILE_IN_USE   ? -EAGAIN
                                                  : -EEXIST;
        naming_close(file);
        if (result < 0)
            return result;
    }
    return -EAGAIN;
}

/* Goes through the names with this process's id: to its own earlier file, or else to the first that is free. */
static long claim_numbered(const Naming *naming, bool may_create)
{
    for (uint32_t attempt = 0;; attempt++) {
        const char *path = set_numbered_path(naming, naming->pid, attempt);
        long file = may_create ? naming_open(path, O_CREAT | O_EXCL) : -EEXIST;
        if (file >= 0)
            naming_lock(file);
        if (file != -EEXIST)
            return file;
        file = naming_open(path, O_NOFOLLOW);
        uint32_t pid;
        if (file >= 0 && find_occupant(file, path, &pid) == FILE_MINE)
            return file;
        if (file >= 0)
            naming_close(file);
        else if (!may_create)
            return file;
    }
}

/* Opens and locks this process's file, and sets the path. Gives the descriptor or an error. */
static long claim_by_name(const Naming *naming, bool is_child)
{
    if (is_child || naming->is_default)
        return claim_numbered(naming, true);
    long file = claim_numbered(naming, false);
    if (file < 0)
        file = claim_requested(naming);
    return file == -EAGAIN ? claim_numbered(naming, true) : file;
}

#endif
