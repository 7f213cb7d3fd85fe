/* fingerprint.c: hash source by its lines, so that a checkout with other line ends is still the same source.
 *
 * Only the compiler knows what it read. Where it does not say, the file's time is the one witness that it has not been
 * edited since the build, as it is for make. From then on the hash stands in for the time, so touching does no harm. */
#include "image/fingerprint.h"

#include <xxhash.h>

/* From libiberty, which does not install this header. */
void *md5_buffer(const char *buffer, size_t size, void *digest);

static int64_t written_at(const struct stat *status)
{
    const int64_t second = 1000000000, latest = INT64_MAX / second - 1;
    int64_t seconds = status->st_mtim.tv_sec;
    return (seconds < 0 ? 0 : seconds > latest ? latest : seconds) * second + status->st_mtim.tv_nsec;
}

int64_t earliest_write(const char *const *paths, size_t count)
{
    int64_t earliest = INT64_MAX;
    struct stat status;
    for (size_t i = 0; i < count; i++)
        if (paths[i] && stat(paths[i], &status) == 0 && written_at(&status) < earliest)
            earliest = written_at(&status);
    return earliest == INT64_MAX ? 0 : earliest;
}

bool is_written_by(const MappedFile *file, int64_t time)
{
    return written_at(&file->status) <= time;
}

bool map_source(const char *path, MappedFile *file)
{
    struct stat status;
    Error ignored;
    /* Merely opening a device can have effects. */
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= LARGEST_SOURCE &&
           file_map(path, file, &ignored);
}

Reader start_lines(Slice text)
{
    static const char mark[] = "\xef\xbb\xbf";
    Reader in = reader_of(text);
    if (text.size >= strlen(mark) && memcmp(text.data, mark, strlen(mark)) == 0)
        get_slice(&in, strlen(mark));
    return in;
}

Slice get_line(Reader *in)
{
    const uint8_t *start = in->at, *end = memchr(start, '\n', reader_left(in));
    in->at = end ? end + 1 : in->end;
    end = end ? end : in->end;
    return (Slice){start, (size_t)(end - start) - (end > start && end[-1] == '\r')};
}

/* The lines, each ending in LF. Most files are like that already, and need no copy. */
static Slice plain_text(Arena *arena, Slice text)
{
    Reader in = start_lines(text);
    if (!reader_left(&in) || (in.end[-1] == '\n' && !memchr(in.at, '\r', reader_left(&in))))
        return get_slice(&in, reader_left(&in));
    Buffer plain = {.arena = arena};
    while (reader_left(&in)) {
        Slice line = get_line(&in);
        put_bytes(&plain, line.data, line.size);
        put_u8(&plain, '\n');
    }
    return buffer_slice(&plain);
}

static uint64_t hash_lines(Slice text)
{
    Arena scratch = {0};
    Slice plain = plain_text(&scratch, text);
    uint64_t hash = XXH3_64bits(plain.data, plain.size);
    arena_free(&scratch);
    return hash;
}

Slice take_fingerprint(Arena *arena, const char *path, int64_t built)
{
    MappedFile file;
    if (*path != '/' || !map_source(path, &file))
        return (Slice){0};
    Buffer out = {.arena = arena};
    if (is_written_by(&file, built))
        put_uint(&out, hash_lines(file.bytes), sizeof(uint64_t));
    file_unmap(&file);
    return buffer_slice(&out);
}

static bool has_md5(Slice text, Slice wanted)
{
    uint32_t digest[MD5_SIZE / sizeof(uint32_t)];
    return memcmp(md5_buffer((const char *)text.data, text.size, digest), wanted.data, MD5_SIZE) == 0;
}

bool has_fingerprint(Slice text, Slice fingerprint)
{
    if (fingerprint.size != MD5_SIZE)
        return fingerprint.size == sizeof(uint64_t) &&
               load_uint(fingerprint.data, fingerprint.size) == hash_lines(text);
    Arena scratch = {0};
    bool matches = has_md5(text, fingerprint) || has_md5(plain_text(&scratch, text), fingerprint);
    arena_free(&scratch);
    return matches;
}
