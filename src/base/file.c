#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool map_descriptor(int fd, const char *path, MappedFile *file, Error *err)
{
    if (fd < 0 || fstat(fd, &file->status) != 0)
        return fail(err, "%s: cannot read: %s; check the path and its permissions", path, strerror(errno));
    if (!S_ISREG(file->status.st_mode))
        return fail(err, "%s: is %s; name a file", path,
                    S_ISDIR(file->status.st_mode) ? "a folder" : "not a regular file");
    size_t size = (size_t)file->status.st_size;
    void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
    if (data == MAP_FAILED)
        return fail(err, "%s: cannot map: %s; copy it to a local disk", path, strerror(errno));
    file->bytes = (Slice){data, size};
    return true;
}

bool file_map(const char *path, MappedFile *file, Error *err)
{
    *file = (MappedFile){0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool mapped = map_descriptor(fd, path, file, err);
    if (fd >= 0)
        close(fd);
    return mapped;
}

void file_unmap(MappedFile *file)
{
    if (file->bytes.size)
        munmap((void *)file->bytes.data, file->bytes.size);
    file->bytes = (Slice){0};
}

bool file_is_same(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool cannot_write(OutputFile *out, Error *err)
{
    error_set(err, "%s: cannot write: %s; choose an output in a writable folder with free space", out->path,
              strerror(errno));
    output_discard(out);
    return false;
}

/* To be freed; NULL if there is no memory. */
static char *path_beside(const char *path, const char *name)
{
    char *beside;
    return asprintf(&beside, "%.*s%s", (int)(basename(path) - path), path, name) < 0 ? NULL : beside;
}

static int open_named(OutputFile *out)
{
    char *name = path_beside(out->destination, ".inlay-XXXXXX");
    int fd = name ? mkostemp(name, O_CLOEXEC) : -1;
    if (fd < 0)
        free(name);
    else
        out->temporary = name;
    return fd;
}

/* A file without a name leaves nothing behind if the process is killed. It can be given one only through /proc. */
static int open_nameless(const OutputFile *out)
{
    char *folder = access("/proc/self/fd", F_OK) == 0 ? path_beside(out->destination, ".") : NULL;
    int fd = folder ? open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR) : -1;
    free(folder);
    return fd;
}

/* A link cannot replace a file, so it first gets a name that is known to be free. */
static bool give_name(OutputFile *out)
{
    char self[32];
    (void)snprintf(self, sizeof self, "/proc/self/fd/%d", fileno(out->stream));
    int placeholder = open_named(out);
    return placeholder >= 0 && close(placeholder) == 0 && unlink(out->temporary) == 0 &&
           linkat(AT_FDCWD, self, AT_FDCWD, out->temporary, AT_SYMLINK_FOLLOW) == 0;
}

static FILE *open_temporary(OutputFile *out, mode_t mode)
{
    int fd = open_nameless(out);
    if (fd < 0 && (fd = open_named(out)) < 0)
        return NULL;
    mode_t mask = umask(0);
    umask(mask);
    (void)fchmod(fd, mode & ~mask); /* some file systems have no modes */
    return fdopen(fd, "w");
}

bool output_open(OutputFile *out, const char *path, mode_t mode, Error *err)
{
    *out = (OutputFile){.path = path};
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        out->stream = fopen(path, "we");
    else if ((out->destination = strdup(path)))
        out->stream = open_temporary(out, mode);
    return out->stream || cannot_write(out, err);
}

bool output_flush(OutputFile *out, Error *err)
{
    return (fflush(out->stream) == 0 && !ferror(out->stream)) || cannot_write(out, err);
}

bool output_commit(OutputFile *out, Error *err)
{
    if (!output_flush(out, err))
        return false;
    if (out->destination && !out->temporary && !give_name(out))
        return cannot_write(out, err);
    int closed = fclose(out->stream);
    out->stream = NULL;
    if (closed != 0 || (out->temporary && rename(out->temporary, out->destination) != 0))
        return cannot_write(out, err);
    free(out->temporary);
    out->temporary = NULL;
    output_discard(out);
    return true;
}

void output_discard(OutputFile *out)
{
    if (out->stream)
        (void)fclose(out->stream);
    if (out->temporary)
        unlink(out->temporary);
    free(out->temporary);
    free(out->destination);
    *out = (OutputFile){.path = out->path};
}
