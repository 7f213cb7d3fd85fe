/* file.h: map an input; replace an output atomically. */
#ifndef INLAY_BASE_FILE_H
#define INLAY_BASE_FILE_H

#include "base/bytes.h"
#include "base/error.h"

#include <stdio.h>
#include <sys/stat.h>

typedef struct {
    Slice bytes;
    struct stat status;
} MappedFile;

/* Maps a regular file for reading. */
bool file_map(const char *path, MappedFile *file, Error *err);
void file_unmap(MappedFile *file);

/* True if both paths exist and name one file. */
bool file_is_same(const char *a, const char *b);

/* An output that appears whole, under its name, only when it is committed. A device or a pipe is written directly. */
typedef struct {
    FILE *stream;
    const char *path;
    char *destination; /* NULL if it is written directly */
    char *temporary;   /* its name until then, if it has one */
} OutputFile;

/* `mode` is reduced by the umask. */
bool output_open(OutputFile *out, const char *path, mode_t mode, Error *err);
/* Flushes the stream and reports any error that writing to it met. After a failure the output is discarded. */
bool output_flush(OutputFile *out, Error *err);
/* Flushes and closes the output, whether or not that works. */
bool output_commit(OutputFile *out, Error *err);
void output_discard(OutputFile *out);

#endif
