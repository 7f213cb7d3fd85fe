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

static FILE *open_temporary(OutputFile *out, mode_t mode)
{
    const char *slash = strrchr(out->destination, '/');
    int folder_length = slash ? (int)(slash + 1 - out->destination) : 0;
    char *name;
    if (asprintf(&name, "%.*s.inlay-XXXXXX", folder_length, out->destination) < 0)
        return NULL;
    int fd = mkostemp(name, O_CLOEXEC);
    if (fd < 0) {
        free(name);
        return NULL;
    }
    out->temporary = name;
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
