/* fingerprint.h: tell whether a source file still has the text that a program was built from.
 *
 * A fingerprint is known by its size. MD5_SIZE bytes are the MD5 that the compiler took of the file. Eight are a hash
 * of its lines, which was taken later from a file that was no newer than the program. None at all means no knowledge.
 */
#ifndef INLAY_IMAGE_FINGERPRINT_H
#define INLAY_IMAGE_FINGERPRINT_H

#include "base/file.h"

enum { MD5_SIZE = 16, LARGEST_SOURCE = 256 << 20 };

/* When the first of these files was last written, in nanoseconds; 0 if none exists. NULL paths are passed over. */
int64_t earliest_write(const char *const *paths, size_t count);
bool is_written_by(const MappedFile *file, int64_t time);

/* False unless it is a regular file of at most LARGEST_SOURCE bytes. */
bool map_source(const char *path, MappedFile *file);
/* Of a source file's bytes: all but a byte order mark. */
Reader start_lines(Slice text);
/* The next line, without its LF or CRLF. Call it while the reader has bytes left. */
Slice get_line(Reader *in);

/* Empty unless the path is absolute, and its file can be read and was last written by the time `built`. */
Slice take_fingerprint(Arena *arena, const char *path, int64_t built);
bool has_fingerprint(Slice text, Slice fingerprint);

#endif
