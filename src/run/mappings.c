/* mappings.c: read /proc/PID/maps, and open the files that it names. */
#include "run/mappings.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The kernel writes a line break as \012, but a backslash as it is. So a file that has this very name keeps it. */
static void restore_line_breaks(char *path)
{
    static const char escape[] = "\\012";
    char *at = strstr(path, escape);
    if (!at || access(path, F_OK) == 0)
        return;
    for (; at; at = strstr(at, escape)) {
        *at++ = '\n';
        memmove(at, at + strlen(escape) - 1, strlen(at + strlen(escape) - 1) + 1);
    }
}

/* Gives the rest of the line. */
static char *parse_range(char *line, Mapping *out)
{
    out->start = strtoull(line, &line, 16);
    out->end = strtoull(line + 1, &line, 16);
    return line;
}

static bool parse_mapping(char *line, uint64_t address, Mapping *out)
{
    static const char deleted[] = " (deleted)";
    char *at = parse_range(line, out);
    if (address < out->start || address >= out->end || strlen(at) < sizeof " rwxp")
        return false;
    memcpy(out->permissions, at + 1, sizeof out->permissions);
    out->offset = strtoull(at + sizeof " rwxp", &at, 16);
    at += 1 + strcspn(at + 1, " ");
    out->inode = strtoull(at, &at, 10);
    at += strspn(at, " ");
    size_t length = strcspn(at, "\n");
    if (length >= sizeof deleted && has_prefix(at + length - strlen(deleted), deleted))
        length -= strlen(deleted);
    out->path = strndup(at, length);
    if (out->path)
        restore_line_breaks(out->path);
    return out->path != NULL;
}

static FILE *open_maps(pid_t tid)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/maps", tid);
    return fopen(path, "re");
}

bool find_mapping(pid_t tid, uint64_t address, Mapping *out)
{
    FILE *maps = open_maps(tid);
    if (!maps)
        return false;
    char *line = NULL;
    size_t capacity = 0, lines = 0;
    while (getline(&line, &capacity, maps) > 0 && ++lines && !parse_mapping(line, address, out) &&
           out->start <= address)
        ;
    free(line);
    (void)fclose(maps);
    return lines != 0;
}

Spans list_mappings(Arena *arena, pid_t tid)
{
    Spans spans = {0};
    FILE *maps = open_maps(tid);
    if (!maps)
        return spans;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;) {
        Mapping mapping;
        parse_range(line, &mapping);
        VEC_PUSH(arena, spans, (Span){mapping.start, mapping.end - mapping.start});
    }
    free(line);
    (void)fclose(maps);
    return spans;
}

/* The path may by now name another file, or mean something only under the process's own root. */
bool map_file_of(pid_t tid, const Mapping *mapping, MappedFile *file)
{
    Arena scratch = {0};
    const char *paths[] = {mapping->path, arena_printf(&scratch, "/proc/%d/root%s", tid, mapping->path),
                           arena_printf(&scratch, "/proc/%d/exe", tid)};
    bool is_found = false;
    for (size_t i = 0; i < COUNT_OF(paths) && !is_found; i++) {
        Error ignored;
        is_found = file_map(paths[i], file, &ignored) && file->status.st_ino == mapping->inode;
        if (!is_found)
            file_unmap(file);
    }
    arena_free(&scratch);
    return is_found;
}
