/* rewrite.c: `inlay rewrite`. Either all the outputs appear or none does. */
#include "rewrite/rewrite.h"

#include "cli/cli.h"
#include "cli/firmware.h"
#include "cli/tools.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    RewriteOptions options;
    char **inputs;
    size_t count;
    const char *output;
} Command;

static int print_help(void)
{
    (void)fputs("usage: inlay rewrite [-t TOOL] [--precise] FILE... -o OUT\n\n"
                "Make instrumented copies of executables and shared libraries. They run without Inlay,\n"
                "and write a profile to $INLAY_PROFILE, or else to inlay.PID.prof.\n\n"
                "  -o, --output OUT  the new file; a folder if there are several, or if OUT is one\n"
                "  -t, --tool TOOL   what to observe: NAME or FILE.c, then any ,key=value (default: count)\n"
                "      --precise     keep original return addresses on the stack; slower, and chosen\n"
                "                    automatically for programs known to read them\n"
                "      --shared-counters\n"
                "                    count atomically, for all threads together; much slower, and needed\n"
                "                    only for the libraries of a program that uses the %gs register,\n"
                "                    or %fs on i386\n",
                stdout);
    print_firmware_help();
    print_tools();
    (void)fputs("\nExample:\n"
                "  inlay rewrite /usr/bin/xz /usr/lib/x86_64-linux-gnu/liblzma.so.5 -o counted\n"
                "  LD_LIBRARY_PATH=counted INLAY_PROFILE=xz.prof counted/xz -c big.txt >/dev/null\n",
                stdout);
    return STATUS_OK;
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool check_outputs(const Command *request, const char **paths, Error *err)
{
    for (size_t i = 0; i < request->count; i++) {
        for (size_t j = 0; j < request->count; j++) {
            if (file_is_same(paths[i], request->inputs[j]))
                return fail(err, "%s: is an input, and inputs are never changed; choose another output", paths[i]);
            if (j < i && strcmp(paths[i], paths[j]) == 0)
                return fail(err, "%s: both %s and %s would be written there; rewrite them into different folders",
                            paths[i], request->inputs[j], request->inputs[i]);
        }
    }
    return true;
}

static bool write_all(Arena *arena, const Command *request, const char **paths, Error *err)
{
    OutputFile *outputs = ARENA_NEW(arena, OutputFile, request->count);
    FirmwareUse use = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < request->count; i++)
        ok =
            rewrite_file(request->inputs[i], paths[i], &request->options, &outputs[i], &use, err) && tool_is_sound(err);
    for (size_t i = 0; i < request->count; i++) {
        ok = ok && output_commit(&outputs[i], err);
        output_discard(&outputs[i]);
    }
    if (ok && use.ram)
        print_firmware_use(paths[0], &request->options.firmware, &use);
    return ok;
}

static bool rewrite_all(Arena *arena, const Command *request, Error *err)
{
    const char *output = request->output, **paths = ARENA_NEW(arena, const char *, request->count);
    bool has_slash = output[strlen(output) - 1] == '/',
         into_folder = request->count > 1 || has_slash || is_folder(output);
    for (size_t i = 0; i < request->count; i++)
        paths[i] = into_folder
                       ? arena_printf(arena, "%s%s%s", output, has_slash ? "" : "/", basename(request->inputs[i]))
                       : output;
    if (!check_outputs(request, paths, err))
        return false;
    bool makes_folder = into_folder && !is_folder(output);
    if (makes_folder && mkdir(output, ACCESSPERMS) != 0)
        return fail(err, "%s: cannot make this folder: %s; choose another output", output, strerror(errno));
    bool written = write_all(arena, request, paths, err);
    if (!written && makes_folder)
        rmdir(output);
    return written;
}

int command_rewrite(int argc, char **argv)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"tool", required_argument, NULL, 't'},
        {"precise", no_argument, NULL, 'p'},
        {"shared-counters", no_argument, NULL, 's'},
        {"flash", required_argument, NULL, OPTION_FLASH},
        {"ram", required_argument, NULL, OPTION_RAM},
        {"vectors", required_argument, NULL, OPTION_VECTORS},
        {"write", required_argument, NULL, OPTION_WRITE},
        {"include", required_argument, NULL, OPTION_FUNCTIONS + PATTERN_INCLUDE},
        {"exclude", required_argument, NULL, OPTION_FUNCTIONS + PATTERN_EXCLUDE},
        {"dump-at", required_argument, NULL, OPTION_FUNCTIONS + PATTERN_WITHIN},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    Command request = {.options.firmware.vectors = ANY_ADDRESS};
    Error err;
    const char *tool = "count";
    for (int code; (code = getopt_long(argc, argv, ":o:t:h", options, NULL)) != -1;) {
        if (code == 'o')
            request.output = optarg;
        else if (code == 't')
            tool = optarg;
        else if (code == 's')
            request.options.shares_counters = true;
        else if (code == 'p')
            request.options.precise = true;
        else if (code < OPTION_FLASH)
            return code == 'h' ? print_help() : report_bad_option(argv, code);
        else if (!take_firmware_option(code, optarg, &request.options.firmware, &err))
            return report_usage(argv[0], "%s", err.message);
    }
    request.inputs = argv + optind;
    request.count = (size_t)(argc - optind);
    if (request.options.firmware.is_given && request.count > 1)
        return report_usage(argv[0], "rewrite one firmware image at a time");
    if (!request.count)
        return report_usage(argv[0], "name an executable or a shared library to rewrite");
    if (!request.output || !*request.output)
        return report_usage(argv[0], "name the output with -o");
    Arena arena = {0};
    Tool loaded;
    request.options.tool = &loaded;
    int status = load_tool(&arena, target_of_file(request.inputs[0]), tool, &loaded);
    if (status == STATUS_OK && !rewrite_all(&arena, &request, &err))
        status = report_failure(&err);
    const char *import = status == STATUS_OK ? tool_missed_import() : NULL;
    if (import)
        (void)fprintf(stderr,
                      "inlay: the tool looks for %s, which is in a library; rewrite that too, or match the "
                      "stub '%s@plt'\n",
                      import, import);
    arena_free(&arena);
    return status;
}
