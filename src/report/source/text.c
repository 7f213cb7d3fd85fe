/* text.c: try each place where a source file may be, and judge what is there by the profile's fingerprint.
 *
 * A profile has no fingerprint of a file that was out of reach, or whose lines came from a debug file after the run.
 * Such a file passes if it is older than everything that was made from it. */
#include "report/source/text.h"
#include "image/fingerprint.h"

static int64_t time_of_build(Finder *finder, const ProfileModule *module)
{
    const Image *original = find_local_original(finder, &module->map);
    const char *const products[] = {original ? original->path : NULL, find_debug_information(finder, &module->map).path,
                                    module->profile};
    /* The profile alone shows nothing about the time between the build and the run. */
    return products[0] || products[1] ? earliest_write(products, COUNT_OF(products)) : -1;
}

static SourceState judge(Finder *finder, const MappedFile *file, const FileUse *uses, size_t use_count)
{
    SourceState state = SOURCE_SAME;
    for (const FileUse *use = uses; use < uses + use_count; use++) {
        Slice fingerprint = map_fingerprint(&use->module->map, use->file);
        if (fingerprint.size && !has_fingerprint(file->bytes, fingerprint))
            return SOURCE_CHANGED;
        if (!fingerprint.size && !is_written_by(file, time_of_build(finder, use->module)))
            state = SOURCE_NEWER;
    }
    return state;
}

/* A tree may have been moved, so an absolute path loses as few of its folders as it takes to find a file there. */
static bool map_in_tree(Arena *arena, const char *tree, const char **path, MappedFile *file)
{
    bool is_absolute = **path == '/';
    for (const char *tail = *path; tail; tail = is_absolute ? strchr(tail + 1, '/') : NULL) {
        const char *place = arena_printf(arena, "%s/%s", tree, tail + is_absolute);
        if (map_source(place, file)) {
            *path = place;
            return true;
        }
    }
    return false;
}

/* If the source is the same, its file is left mapped. */
static SourceText find_source(Arena *arena, Finder *finder, const FileUse *uses, size_t use_count, MappedFile *file)
{
    const Strings *trees = &finder->request->source_dirs;
    SourceText text = {.state = SOURCE_MISSING, .path = uses->module->map.files.items[uses->file]};
    for (size_t i = 0; i <= trees->count; i++) {
        const char *path = text.path;
        if (i < trees->count ? !map_in_tree(arena, trees->items[i], &path, file) : !map_source(path, file))
            continue;
        SourceState state = judge(finder, file, uses, use_count);
        if (state == SOURCE_SAME)
            return (SourceText){.state = state, .path = path};
        text.state = state < text.state ? state : text.state;
        file_unmap(file);
    }
    return text;
}

static void split_lines(Arena *arena, Slice bytes, SourceText *text)
{
    for (Reader in = start_lines(bytes); reader_left(&in);) {
        Slice line = get_line(&in);
        char *copy = ARENA_NEW(arena, char, line.size + 1);
        for (size_t i = 0; i < line.size; i++)
            copy[i] = (char)(line.data[i] ? line.data[i] : ' ');
        VEC_PUSH(arena, text->lines, copy);
    }
}

SourceText load_source(Arena *arena, Finder *finder, const FileUse *uses, size_t use_count)
{
    MappedFile file = {0};
    SourceText text = find_source(arena, finder, uses, use_count, &file);
    split_lines(arena, file.bytes, &text);
    file_unmap(&file);
    return text;
}

SourceText check_source(Arena *arena, Finder *finder, const FileUse *uses, size_t use_count)
{
    MappedFile file = {0};
    SourceText text = find_source(arena, finder, uses, use_count, &file);
    file_unmap(&file);
    return text;
}

const char *explain_source_state(SourceState state)
{
    static const char *const explanations[] = {
        [SOURCE_SAME] = "",
        [SOURCE_NEWER] = "is newer than the program, and may have changed since the build; build and run again",
        [SOURCE_CHANGED] =
            "has changed since the program was built; run a new build, or give the old source with --source-dir",
        [SOURCE_MISSING] = "was not found; name its tree with --source-dir",
    };
    return explanations[state];
}
