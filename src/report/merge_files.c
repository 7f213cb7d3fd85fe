/* merge_files.c: open one input at a time, as a report would, and give it to the merger. */
#include "report/merge_files.h"
#include "base/sorted.h"
#include "profile/claim.h"
#include "profile/merge.h"
#include "report/gather.h"

#include <errno.h>

enum { OWNER_ONLY = 0600 };

static bool check_files(const MergeRequest *request, Error *err)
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

static bool merge_inputs(Arena *arena, const MergeRequest *request, ProfileWriter *writer, Error *err)
{
    typedef struct {
        uint64_t rank;
        const char *path;
    } Input;
    VEC(Input) inputs = {0};
    VEC_EACH (file, request->inputs.files)
        VEC_PUSH(arena, inputs, (Input){file->rank.number_plus_one, file->path});
    VEC_SORT(inputs);
    Merger *merger = merger_new(arena, writer);
    bool sound = true;
    for (size_t i = 0; sound && !writer->failure && i < inputs.count; i++) {
        Profile profile = {0};
        Results results = {.arena = &profile.arena};
        sound = gather_file(&profile, inputs.items[i].path, request->tool_source, &results, err) &&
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

bool merge_files(Arena *arena, const MergeRequest *request, Error *err)
{
    OutputFile file;
    if (!check_files(request, err) || !output_open(&file, request->output, OWNER_ONLY, err))
        return false;
    ProfileHeader first;
    claim_inspect(request->inputs.files.items[0].path, &first);
    Slice command = {(uint8_t *)first.command, first.command_size};
    ProfileWriter writer;
    bool sound = !writer_open_in(&writer, fileno(file.stream), command) || merge_inputs(arena, request, &writer, err);
    sound = sound && (!writer.failure || explain_failure(request->output, writer.failure, err));
    writer_close(&writer);
    if (!sound)
        output_discard(&file);
    return sound && output_commit(&file, err);
}
