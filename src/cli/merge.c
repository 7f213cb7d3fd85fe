/* merge.c: `inlay merge`. */
#include "profile/merge.h"

#include "base/sorted.h"
#include "cli/cli.h"
#include "profile/claim.h"
#include "profile/job.h"
#include "report/gather.h"
#include "report/spell.h"

#include <errno.h>
#include <getopt.h>

enum { OWNER_ONLY = 0600 };

typedef struct {
    Arena arena;
    ProfileFiles inputs;
    const char *output, *tool_source;
} Request;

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

static bool check_files(const Request *request, Error *err)
{
    const char *output = request->output;
    VEC_EACH (input, request->inputs.files) {
        if (file_is_same(output, input->path))
            return fail(err, "%s: is an input, and inputs are never changed; choose another output", output);
        if (input->is_running)
            return fail(err, "%s: a running program is writing this profile; wait for it to end", input->path);
    }
    return claim_may_replace(output, err);
}

/* Only a tool that has yet to run needs the functions' names, and decoding them takes longer than all the rest. */
static bool read_input(const Request *request, const char *path, Profile *profile, Results *results, Error *err)
{
    bool sound = profile_add_file(profile, path, err);
    bool needs_names = sound && !profile->runs.items[0].is_tree && profile->runs.items[0].tool_chunks.count;
    profile_free(profile);
    profile->detail = needs_names ? DETAIL_REGIONS : DETAIL_PACKS;
    return sound && gather_file(profile, path, request->tool_source, results, err);
}

static bool merge_inputs(Request *request, ProfileWriter *writer, Error *err)
{
    typedef struct {
        uint64_t rank;
        const char *path;
    } Input;
    VEC(Input) inputs = {0};
    VEC_EACH (file, request->inputs.files)
        VEC_PUSH(&request->arena, inputs, (Input){file->rank.number_plus_one, file->path});
    VEC_SORT(inputs);
    Merger *merger = merger_new(&request->arena, writer);
    bool sound = true;
    for (size_t i = 0; sound && !writer->failure && i < inputs.count; i++) {
        Profile profile = {0};
        Results results = {.arena = &profile.arena};
        sound = read_input(request, inputs.items[i].path, &profile, &results, err) &&
                merger_add(merger, &profile, &results, err);
        profile_free(&profile);
    }
    merger_finish(merger);
    writer->header->lost |= request->inputs.lost;
    return sound;
}

static bool explain_failure(const char *output, int failure, Error *err)
{
    if (failure == EOVERFLOW)
        return fail(err, "%s: one profile can hold at most %d modules and %d programs or ranks; merge fewer profiles",
                    output, PROFILE_MAX_MODULES, PROFILE_MAX_THREADS);
    return fail(err, "%s: cannot write: %s; choose an output in a writable folder with free space", output,
                strerror(failure));
}

static bool write_merged(Request *request, Error *err)
{
    OutputFile file;
    if (!output_open(&file, request->output, OWNER_ONLY, err))
        return false;
    ProfileHeader first;
    claim_inspect(request->inputs.files.items[0].path, &first);
    Slice command = {(uint8_t *)first.command, first.command_size};
    ProfileWriter writer;
    bool sound = !writer_open_in(&writer, fileno(file.stream), command) || merge_inputs(request, &writer, err);
    sound = sound && (!writer.failure || explain_failure(request->output, writer.failure, err));
    writer_close(&writer);
    if (!sound)
        output_discard(&file);
    return sound && output_commit(&file, err);
}

int command_merge(int argc, char **argv)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"tool", required_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    Request request = {0};
    for (int code; (code = getopt_long(argc, argv, ":o:t:h", options, NULL)) != -1;) {
        if (code != 'o' && code != 't')
            return code == 'h' ? print_help() : report_bad_option(argv, code);
        *(code == 'o' ? &request.output : &request.tool_source) = optarg;
    }
    if (optind == argc || !request.output)
        return report_usage(argv[0], optind == argc ? "name the profiles to merge" : "name the output with -o");
    Error err;
    bool done = job_find_files(&request.arena, argv + optind, (size_t)(argc - optind), &request.inputs, &err) &&
                check_files(&request, &err) && write_merged(&request, &err);
    for (size_t i = 0; done && i < request.inputs.notes.count; i++)
        (void)fprintf(stderr, "inlay: %s\n", printable(&request.arena, request.inputs.notes.items[i]));
    arena_free(&request.arena);
    return done ? STATUS_OK : report_failure(&err);
}
