/* rank.h: a process's place in a parallel job, from the variables that MPI launchers and Slurm set.
 *
 * `inlay run` and rewritten programs must name their profiles alike, so both use this. It needs no library. */
#ifndef INLAY_ABI_RANK_H
#define INLAY_ABI_RANK_H

#include "abi/profile.h"

#include <stdbool.h>

/* A rank's profile has the name that was asked for, this, and the rank. */
#define RANK_INFIX ".rank"

typedef enum {
    VARIABLE_OMPI_RANK,
    VARIABLE_OMPI_SIZE,
    VARIABLE_PMI_RANK,
    VARIABLE_PMI_ID, /* MPICH's rank under `-pmi-port` */
    VARIABLE_PMI_SIZE,
    VARIABLE_PMI_JOB,
    VARIABLE_PMIX_RANK,
    VARIABLE_PMIX_JOB,
    VARIABLE_SLURM_RANK,
    VARIABLE_SLURM_STEP_SIZE,
    VARIABLE_SLURM_SIZE,
    VARIABLE_SLURM_JOB,
    VARIABLE_SLURM_STEP,
    RANK_VARIABLE_COUNT
} RankVariable;

/* Zero it, and note each assignment of the environment. */
typedef struct {
    uint32_t numbers[RANK_VARIABLE_COUNT]; /* each value plus 1; 0 unless it is a number that an int can hold */
    uint64_t hashes[RANK_VARIABLE_COUNT];  /* 0 if it is not set */
} RankVariables;

static inline uint32_t rank_number_plus_one(const char *text)
{
    uint64_t number = 0;
    const char *at = text;
    for (; *at >= '0' && *at <= '9' && number <= INT32_MAX; at++)
        number = 10 * number + (uint64_t)(*at - '0');
    return at > text && !*at && number <= INT32_MAX ? (uint32_t)number + 1 : 0;
}

/* FNV-1a. */
static inline uint64_t rank_hash(const char *text)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * UINT64_C(0x100000001b3);
    return hash;
}

static inline void rank_note_variable(RankVariables *variables, const char *assignment)
{
    static const char names[RANK_VARIABLE_COUNT][24] = {
        [VARIABLE_OMPI_RANK] = "OMPI_COMM_WORLD_RANK=",
        [VARIABLE_OMPI_SIZE] = "OMPI_COMM_WORLD_SIZE=",
        [VARIABLE_PMI_RANK] = "PMI_RANK=",
        [VARIABLE_PMI_ID] = "PMI_ID=",
        [VARIABLE_PMI_SIZE] = "PMI_SIZE=",
        [VARIABLE_PMI_JOB] = "PMI_JOBID=",
        [VARIABLE_PMIX_RANK] = "PMIX_RANK=",
        [VARIABLE_PMIX_JOB] = "PMIX_NAMESPACE=",
        [VARIABLE_SLURM_RANK] = "SLURM_PROCID=",
        [VARIABLE_SLURM_STEP_SIZE] = "SLURM_STEP_NUM_TASKS=",
        [VARIABLE_SLURM_SIZE] = "SLURM_NTASKS=",
        [VARIABLE_SLURM_JOB] = "SLURM_JOB_ID=",
        [VARIABLE_SLURM_STEP] = "SLURM_STEP_ID=",
    };
    for (int i = 0; i < RANK_VARIABLE_COUNT; i++) {
        const char *name = names[i], *value = assignment;
        for (; *name && *name == *value; name++)
            value++;
        if (!*name && !variables->hashes[i]) {
            variables->numbers[i] = rank_number_plus_one(value);
            variables->hashes[i] = rank_hash(assignment);
        }
    }
}

/* A size that does not hold the rank belongs to some other launcher. */
static inline ProfileRank rank_among(uint32_t rank_plus_one, uint32_t size_plus_one, uint64_t job)
{
    return (ProfileRank){rank_plus_one, size_plus_one > rank_plus_one ? size_plus_one - 1 : 0, job};
}

/* A batch script and salloc's shell are task 0 too, but of no numbered step; and a lone task is no parallel job. */
static inline ProfileRank rank_in_slurm(const RankVariables *variables)
{
    const uint32_t *numbers = variables->numbers;
    uint32_t size = numbers[numbers[VARIABLE_SLURM_STEP_SIZE] ? VARIABLE_SLURM_STEP_SIZE : VARIABLE_SLURM_SIZE];
    ProfileRank rank = rank_among(numbers[VARIABLE_SLURM_RANK], size,
                                  variables->hashes[VARIABLE_SLURM_JOB] ^ variables->hashes[VARIABLE_SLURM_STEP]);
    bool is_script = rank.number_plus_one == 1 && numbers[VARIABLE_SLURM_JOB] && !numbers[VARIABLE_SLURM_STEP];
    return !rank.number_plus_one || is_script || rank.count == 1 ? (ProfileRank){0} : rank;
}

/* Slurm comes last: under an MPI launcher, its variables are those of the launcher's helper on each node. */
static inline ProfileRank rank_from(const RankVariables *variables)
{
    const uint32_t *numbers = variables->numbers;
    const uint64_t *hashes = variables->hashes;
    uint32_t pmi_rank = numbers[numbers[VARIABLE_PMI_RANK] ? VARIABLE_PMI_RANK : VARIABLE_PMI_ID];
    if (numbers[VARIABLE_OMPI_RANK])
        return rank_among(numbers[VARIABLE_OMPI_RANK], numbers[VARIABLE_OMPI_SIZE], hashes[VARIABLE_PMIX_JOB]);
    if (pmi_rank)
        return rank_among(pmi_rank, numbers[VARIABLE_PMI_SIZE], hashes[VARIABLE_PMI_JOB]);
    if (numbers[VARIABLE_PMIX_RANK]) /* PMIx has no variable for the size */
        return rank_among(numbers[VARIABLE_PMIX_RANK], 0, hashes[VARIABLE_PMIX_JOB]);
    return rank_in_slurm(variables);
}

/* Whether other ranks may want the same name for their profiles. */
static inline bool rank_has_peers(ProfileRank rank)
{
    return rank.number_plus_one && rank.count != 1;
}

#endif
