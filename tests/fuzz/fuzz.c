/* fuzz.c: give libFuzzer's bytes to the reader that $FUZZ names. It works in the current folder. */
#include "base/cache.h"
#include "cli/cli.h"
#include "image/limits.h"
#include "rewrite/rewrite.h"
#include "run/bundle.h"

#include <getopt.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static Error err;

void print_tools(void)
{
}

static void write_file(const char *path, Slice bytes)
{
    FILE *file = fopen(path, "we");
    if (!file || (bytes.size && fwrite(bytes.data, bytes.size, 1, file) != 1) || fclose(file))
        abort();
}

static void translate_file(Arena *arena, Slice bytes)
{
    write_file("input", bytes);
    const Target *target = target_of_file("input");
    Tool tool;
    if (!tool_load_for(arena, target, bytes.size % 2 ? "memtrace" : "count", &tool, &err))
        return;
    OutputFile output;
    if (rewrite_file("input", "output", &(RewriteOptions){.tool = &tool}, &output, &(FirmwareUse){0}, &err))
        output_discard(&output);
    Image image;
    if (image_open(arena, "input", bytes, &image, &err) && image.header.e_machine == EM_X86_64 &&
        target == host_target() && check_translatable(&image, &err) && image_read_tables(&image, &err))
        make_module_bundle(arena, &image, target, &(RunOptions){.tool = &tool}, &(Neighbours){0});
    image_close(&image);
}

/* The bytes take the place of the file "base"'s from its unwinding tables on. */
static void translate_with_tables(Arena *arena, Slice bytes)
{
    MappedFile base;
    Image image;
    if (!file_map("base", &base, &err) || !image_open(arena, "base", base.bytes, &image, &err))
        abort();
    size_t size = base.bytes.size, start = image_segment(&image, PT_GNU_EH_FRAME)->p_offset;
    uint8_t *copy = arena_copy(arena, base.bytes.data, size);
    memcpy(copy + start, bytes.data, bytes.size < size - start ? bytes.size : size - start);
    image_close(&image);
    file_unmap(&base);
    translate_file(arena, (Slice){copy, size});
}

static void run_command(Arena *arena, int (*command)(int, char **), const char *line)
{
    VEC(char *) words = {0};
    char *rest = arena_printf(arena, "%s", line);
    while (rest)
        VEC_PUSH(arena, words, strsep(&rest, " "));
    VEC_PUSH(arena, words, NULL);
    optind = 0;
    command((int)words.count - 1, words.items);
}

static void read_profile(Arena *arena, Slice bytes)
{
    static const char *const requests[] = {"--by function", "--by instruction", "--by line",       "--by edge",
                                           "--by loop",     "--by stack",       "--by unobserved", "--by process",
                                           "--format html", "--format lcov",    "--format pprof",  "--format callgrind",
                                           "--format dot",  "--format chrome",  "--format fdata"};
    size_t choice = 0;
    for (size_t i = 0; i < bytes.size; i++)
        choice += bytes.data[i];
    write_file("input", bytes);
    run_command(arena, command_report, arena_printf(arena, "report input %s", requests[choice % COUNT_OF(requests)]));
    if (choice % 2)
        run_command(arena, command_diff, "diff input input");
    else
        run_command(arena, command_merge, "merge input input -o output");
}

static void read_cache_entry(Arena *arena, Slice bytes)
{
    Cache cache;
    CacheEntry entry;
    cache_open(&cache);
    write_file(arena_printf(arena, "%s/%032d", cache.path, 0), bytes);
    if (cache_find(&cache, (CacheKey){0}, &entry))
        cache_release(&entry);
    cache_close(&cache);
}

static void read_options(Arena *arena, Slice bytes)
{
    Tool tool;
    const char *request = arena_printf(arena, "%.*s", (int)bytes.size, (const char *)bytes.data);
    if (!strchr(request, '/')) /* it must name no file outside this folder */
        tool_load_for(arena, host_target(), request, &tool, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *name;
        void (*read)(Arena *, Slice);
    } readers[] = {{"elf", translate_file},
                   {"unwind", translate_with_tables},
                   {"profile", read_profile},
                   {"cache", read_cache_entry},
                   {"options", read_options}};
    const char *name = getenv("FUZZ");
    for (size_t i = 0; name && i < COUNT_OF(readers); i++) {
        if (strcmp(name, readers[i].name) != 0)
            continue;
        Arena arena = {0};
        readers[i].read(&arena, (Slice){data, size});
        arena_free(&arena);
        return 0;
    }
    abort();
}
