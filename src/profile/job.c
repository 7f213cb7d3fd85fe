/* job.c: name the profiles of a job's ranks, and find them again.
 *
 * Ranks never wait for each other here, so a name's files can be from several jobs. Each header has the job's size and
 * the launcher's name for it, and the newest file says which job the name stands for. */
#include "profile/job.h"
#include "base/sorted.h"
#include "profile/claim.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

ProfileRank rank_of_process(pid_t pid)
{
    char path[64], *assignment = NULL;
    (void)snprintf(path, sizeof path, "/proc/%d/environ", pid);
    RankVariables variables = {0};
    FILE *environment = fopen(path, "re");
    for (size_t room = 0; environment && getdelim(&assignment, &room, 0, environment) > 0;)
        rank_note_variable(&variables, assignment);
    if (environment)
        (void)fclose(environment);
    free(assignment);
    return rank_from(&variables);
}

bool is_launchers_variable(const char *assignment)
{
    static const char *const prefixes[] = {"PMI",    "MPI",    "OMPI_", "OPAL_", "PRTE_",
                                           "HYDRA_", "I_MPI_", "SLURM", "UCX_",  "FI_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (has_prefix(assignment, prefixes[i]))
            return true;
    return false;
}

static const char *rank_path(Arena *arena, const char *name, uint32_t rank)
{
    return arena_printf(arena, "%s" RANK_INFIX "%u", name, rank);
}

const char *job_path(Arena *arena, const char *name, ProfileRank rank)
{
    return rank_has_peers(rank) ? rank_path(arena, name, rank_number(rank)) : name;
}

static ProfileFile inspect(const char *path)
{
    ProfileHeader header;
    bool is_running = claim_inspect(path, &header) == HOLDS_RUNNING_PROFILE;
    return (ProfileFile){path, header.created, header.rank, is_running};
}

typedef struct {
    uint64_t number;
    ProfileFile file;
} RankFile;

typedef VEC(RankFile) RankFiles;

/* By rank. A folder can be large, so it is not listed for a name that is a profile and has no first rank. */
static RankFiles list_ranks(Arena *arena, const char *name, bool is_profile)
{
    RankFiles ranks = {0};
    if (is_profile && access(rank_path(arena, name, 0), F_OK) != 0)
        return ranks;
    const char *last = basename(name), *start = arena_printf(arena, "%s" RANK_INFIX, last);
    DIR *folder = opendir(arena_printf(arena, "%.*s.", (int)(last - name), name));
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        bool is_alike = has_prefix(entry->d_name, start);
        uint32_t number = is_alike ? rank_number_plus_one(entry->d_name + strlen(start)) - 1 : NO_RANK;
        if (number != NO_RANK && strcmp(entry->d_name, rank_path(arena, last, number)) == 0)
            VEC_PUSH(arena, ranks, (RankFile){number, inspect(rank_path(arena, name, number))});
    }
    if (folder)
        closedir(folder);
    VEC_SORT(ranks);
    return ranks;
}

static void drop_if_finished(const char *path)
{
    ProfileHeader header;
    if (claim_inspect(path, &header) == HOLDS_FINISHED_PROFILE)
        unlink(path);
}

void job_drop_earlier(const char *name, ProfileRank rank)
{
    bool has_peers = rank_has_peers(rank);
    if (has_peers && rank_number(rank))
        return;
    Arena arena = {0};
    RankFiles ranks = list_ranks(&arena, name, !has_peers);
    VEC_EACH (other, ranks)
        if (rank_has_peers(other->file.rank) && (!has_peers || (rank.count && other->number >= rank.count)))
            drop_if_finished(other->file.path);
    if (has_peers)
        drop_if_finished(name);
    arena_free(&arena);
}

static bool is_one_job(ProfileRank a, ProfileRank b)
{
    return a.count == b.count && a.job == b.job;
}

/* Gives the number of ranks in the job, if the name stands for one and that is known; or else 0. */
static uint32_t add_name(Arena *arena, const char *name, ProfileFiles *found)
{
    ProfileFile plain = inspect(name), newest = plain;
    RankFiles ranks = list_ranks(arena, name, plain.created != 0);
    VEC_EACH (rank, ranks)
        newest = rank->file.created > newest.created ? rank->file : newest;
    if (newest.path == name) {
        VEC_PUSH(arena, found->files, plain);
        return 0;
    }
    const char *left_out = plain.created ? name : NULL;
    VEC_EACH (rank, ranks) {
        if (!rank->file.created || is_one_job(rank->file.rank, newest.rank)) /* the reader explains a damaged one */
            VEC_PUSH(arena, found->files, rank->file);
        else if (!left_out)
            left_out = rank->file.path;
    }
    if (left_out)
        VEC_PUSH(arena, found->notes,
                 arena_printf(arena, "Profiles of earlier runs, such as %s, are left out.", left_out));
    return newest.rank.count;
}

/* The ranks can be spread over several names, as when each was told a name of its own. */
static void note_missing_ranks(Arena *arena, ProfileFiles *found, uint32_t wanted)
{
    VEC(uint64_t) present = {0};
    VEC_EACH (file, found->files)
        if (rank_number(file->rank) < wanted)
            VEC_PUSH(arena, present, rank_number(file->rank));
    VEC_SORT(present);
    uint32_t different = 0, first_missing = 0;
    VEC_EACH (rank, present) {
        different += rank == present.items || *rank != rank[-1];
        first_missing += *rank == first_missing;
    }
    if (different == wanted)
        return;
    found->lost = PROFILE_LOST_THREAD;
    VEC_PUSH(arena, found->notes,
             arena_printf(arena, "Only %u of the job's %u ranks left a profile; rank %u did not.", different, wanted,
                          first_missing));
}

/* The length of NAME in a rank's path, or 0. */
static size_t job_name_length(const ProfileFile *file)
{
    size_t length = 0;
    for (const char *at = basename(file->path); rank_has_peers(file->rank) && (at = strstr(at, RANK_INFIX)); at++)
        length = (size_t)(at - file->path);
    return length;
}

/* A pattern such as NAME.* also catches what a larger job left behind. */
static bool check_jobs(const ProfileFiles *found, Error *err)
{
    for (size_t i = 1; i < found->files.count; i++) {
        const ProfileFile *file = &found->files.items[i], *before = file - 1;
        size_t length = job_name_length(file);
        if (length && length == job_name_length(before) && memcmp(file->path, before->path, length) == 0 &&
            !is_one_job(file->rank, before->rank))
            return fail(err,
                        "%s: is from another run of the job than %s; name only one run's files, or %.*s for the "
                        "latest",
                        file->path, before->path, (int)length, file->path);
    }
    return true;
}

bool job_find_files(Arena *arena, char *const *names, size_t count, ProfileFiles *found, Error *err)
{
    *found = (ProfileFiles){0};
    uint32_t most_ranks = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t ranks = add_name(arena, names[i], found);
        most_ranks = ranks > most_ranks ? ranks : most_ranks;
    }
    note_missing_ranks(arena, found, most_ranks);
    return check_jobs(found, err);
}
