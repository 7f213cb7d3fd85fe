/* merge.c: `inlay merge`. */
#include "cli/cli.h"
#include "report/merge_files.h"
#include "report/spell.h"

#include <getopt.h>

static int print_help(void)
{
    (void)fputs("usage: inlay merge PROFILE... -o OUT\n\n"
                "Sum profiles of one tool into one, whose reports are those of them all. Ranks stay apart.\n\n"
                "  -o, --output OUT   the new profile\n"
                "  -t, --tool FILE.c  where the tool of a rewritten program is now\n\n"
                "Example:\n"
                "  inlay merge test-*.prof -o all.prof\n",
                stdout);
    return STATUS_OK;
}

int command_merge(int argc, char **argv)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"tool", required_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    MergeRequest request = {0};
    for (int code; (code = getopt_long(argc, argv, ":o:t:h", options, NULL)) != -1;) {
        if (code != 'o' && code != 't')
            return code == 'h' ? print_help() : report_bad_option(argv, code);
        *(code == 'o' ? &request.output : &request.tool_source) = optarg;
    }
    if (optind == argc || !request.output)
        return report_usage(argv[0], optind == argc ? "name the profiles to merge" : "name the output with -o");
    Arena arena = {0};
    Error err;
    bool done = job_find_files(&arena, argv + optind, (size_t)(argc - optind), &request.inputs, &err) &&
                merge_files(&arena, &request, &err);
    for (size_t i = 0; done && i < request.inputs.notes.count; i++)
        (void)fprintf(stderr, "inlay: %s\n", printable(&arena, request.inputs.notes.items[i]));
    arena_free(&arena);
    return done ? STATUS_OK : report_failure(&err);
}
