/* collect.c: `inlay collect`. */
#include "rewrite/collect.h"

#include "base/file.h"
#include "cli/common.h"

#include <getopt.h>

static int print_help(void)
{
    (void)fputs("usage: inlay collect FIRMWARE DUMP -o PROFILE\n\n"
                "Make a profile of what rewritten firmware has counted. FIRMWARE is the output of\n"
                "'inlay rewrite'. DUMP is what it sent out, or a copy of its RAM, among any other bytes.\n\n"
                "  -o, --output PROFILE  the file to write\n\n"
                "Example:\n"
                "  inlay collect counted.elf inlay.dump -o app.prof\n"
                "  inlay report app.prof\n",
                stdout);
    return STATUS_OK;
}

static bool write_profile(FILE *out, const void *subject, Error *err)
{
    const Buffer *profile = subject;
    (void)err;
    (void)fwrite(profile->data, 1, profile->size, out);
    return true;
}

int command_collect(int argc, char **argv)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'}, {"help", no_argument, NULL, 'h'}, {0}};
    const char *output = NULL;
    for (int code; (code = getopt_long(argc, argv, ":o:h", options, NULL)) != -1; output = optarg)
        if (code != 'o')
            return code == 'h' ? print_help() : report_bad_option(argv, code);
    if (argc - optind != 2 || !output || !*output)
        return report_usage(argv[0], argc - optind != 2 ? "name the rewritten firmware and its dump"
                                                        : "name the output with -o");
    const char *firmware = argv[optind], *dump = argv[optind + 1];
    Arena arena = {0};
    Buffer profile = {.arena = &arena};
    Error err;
    const char *loss = NULL;
    bool is_input = file_is_same(output, firmware) || file_is_same(output, dump);
    bool done =
        (!is_input || fail(&err, "%s: is an input, and inputs are never changed; choose another output", output)) &&
        collect_profile(firmware, dump, &profile, &loss, &err) && write_output(output, write_profile, &profile, &err);
    if (done && loss)
        (void)fprintf(stderr, "inlay: %s: the profile is incomplete: %s\n", dump, loss);
    arena_free(&arena);
    return done ? STATUS_OK : report_failure(&err);
}
