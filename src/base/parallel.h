/* parallel.h: spread independent jobs over the machine's processors. */
#ifndef INLAY_BASE_PARALLEL_H
#define INLAY_BASE_PARALLEL_H

#include "base/arena.h"

enum { MAX_WORKERS = 16 };

/* The memory that jobs leave their results in: an arena for each worker. Zeroed, it is ready for use. */
typedef struct {
    Arena arenas[MAX_WORKERS];
} Workers;

/* `kept` lasts as long as the Workers; `scratch` is freed after the job. */
typedef void Job(void *context, size_t index, Arena *kept, Arena *scratch);

/* Runs the job for each index below `count`, in no particular order, and waits for all. */
void workers_run(Workers *workers, size_t count, Job *job, void *context);
void workers_free(Workers *workers);

#endif
