/* read_terms.c: the parameters are those that the run marked, and the number of ranks if it used MPI. */
#include "profile/job.h"
#include "report/growth/read.h"
#include "report/spell.h"

#define RANKS_NAME "ranks"

static bool add_parameter(Growth *growth, const char *path, const char *name, double size, Error *err)
{
    Grid *grid = &growth->grid;
    Settings settings = {0};
    const char *shown = printable(growth->arena, name);
    if (!settings_parse(growth->arena, arena_printf(growth->arena, "%s=1", name), &settings, err) ||
        strcmp(settings.items->name, name) != 0)
        return fail(err, "%s: '%s' is no name for a parameter; use letters, digits and '_' in inlay_param", path,
                    shown);
    if (size <= 0)
        return fail(err, "%s: the parameter '%s' is %.0f, which shows nothing; run with a size such as 20", path, shown,
                    size);
    if (!grid_add(grid, name, size, err))
        return false;
    return grid->axes[grid_find(grid, name)].count == 1 ||
           fail(err, "%s: the parameter '%s' had several values; mark each input once, with a name of its own", path,
                shown);
}

static bool find_parameters(Growth *growth, const char *path, TermsOfRun *run, size_t processes, Error *err)
{
    Grid *grid = &growth->grid;
    const char *ranks_name = NULL;
    bool uses_mpi = processes > 1;
    VEC_EACH (each, run->all.nodes) {
        const TermNode *node = *each;
        uses_mpi |= node->kind == TERM_RANKS || node->kind == TERM_RANK || node->kind == EVENT_MESSAGE;
        if (node->kind != TERM_PARAMETER)
            continue;
        if (!add_parameter(growth, path, node->function, (double)node->operands[0].number, err))
            return false;
        ranks_name = node->operands[1].is_number ? node->function : ranks_name;
    }
    if (uses_mpi && !ranks_name && !add_parameter(growth, path, ranks_name = RANKS_NAME, (double)processes, err))
        return false;
    run->ranks = ranks_name ? grid_find(grid, ranks_name) : grid->count;
    return grid->count ||
           fail(err, "%s: the run marked no parameter; mark its inputs, as in n = inlay_param(\"n\", atoi(argv[1]))",
                path);
}

static const Slice *stored_terms(const ProfileRun *run)
{
    VEC_EACH (chunk, run->tool_chunks)
        if (chunk->header.kind == CHUNK_TERMS)
            return &chunk->payload;
    return NULL;
}

static bool read_ranks(Growth *growth, const char *path, Profile *profile, TermsOfRun *out, Error *err)
{
    Arena *arena = growth->arena;
    ProfileFiles found;
    if (!job_find_files(arena, (char *const[]){(char *)path}, 1, &found, err))
        return false;
    if (found.lost)
        return fail(err, "%s: the profiles of some ranks are missing; run the job again", path);
    *out = (TermsOfRun){.all.arena = arena, .highest.arena = arena};
    VEC_EACH (file, found.files) {
        if (!profile_add_file(profile, file->path, err))
            return false;
        const ProfileRun *run = &VEC_LAST(profile->runs);
        const Slice *terms = stored_terms(run);
        growth->command = growth->command ? growth->command : command_line(arena, run->command);
        if (!terms)
            return fail(err,
                        "%s: has no formulas; build the program with 'inlay cc -t formula', or give sizes with --param",
                        file->path);
        if (!terms_add(&out->all, *terms))
            return profile_damaged(err, file->path, "its terms are not valid");
        if (out->all.peak_bytes > out->highest.peak_bytes) {
            out->highest = (TermGraph){.arena = arena};
            terms_add(&out->highest, *terms);
            out->highest_rank = run->rank == NO_RANK ? 0 : run->rank;
        }
    }
    if (out->all.is_cut_short)
        return fail(err,
                    "%s: the run took too many different paths to derive formulas from; use a smaller size, or fit "
                    "with --param",
                    path);

    return find_parameters(growth, path, out, found.files.count, err);
}

bool read_terms(Growth *growth, const char *path, TermsOfRun *out, Error *err)
{
    Profile profile = {.detail = DETAIL_PACKS};
    bool is_read = read_ranks(growth, path, &profile, out, err);
    profile_free(&profile);
    return is_read;
}
