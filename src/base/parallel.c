#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

/* Jobs are taken in batches, many for each worker, so that all finish at about the same time. */
enum { BATCHES = 1024 };

typedef struct {
    Job *job;
    void *context;
    size_t count, batch;
    atomic_size_t next;
} Queue;

typedef struct {
    Queue *queue;
    Arena *arena;
    pthread_t thread;
} Worker;

static void *work(void *argument)
{
    Worker *worker = argument;
    Queue *queue = worker->queue;
    Arena kept = *worker->arena; /* a private copy shares no cache line with the others */
    for (size_t first; (first = atomic_fetch_add(&queue->next, queue->batch)) < queue->count;)
        for (size_t index = first; index < first + queue->batch && index < queue->count; index++) {
            Arena scratch = {0};
            queue->job(queue->context, index, &kept, &scratch);
            arena_free(&scratch);
        }
    *worker->arena = kept;
    return NULL;
}

void workers_run(Workers *workers, size_t count, Job *job, void *context)
{
    cpu_set_t cpus;
    size_t wanted = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) : 1;
    Queue queue = {.job = job, .context = context, .count = count, .batch = count / BATCHES + 1};
    Worker team[MAX_WORKERS] = {{.queue = &queue, .arena = &workers->arenas[0]}};
    size_t started = 1;
    for (; started < wanted && started < MAX_WORKERS && started < count; started++) {
        team[started] = (Worker){.queue = &queue, .arena = &workers->arenas[started]};
        if (pthread_create(&team[started].thread, NULL, work, &team[started]) != 0)
            break;
    }
    work(&team[0]);
    while (--started)
        pthread_join(team[started].thread, NULL);
}

void workers_free(Workers *workers)
{
    for (size_t i = 0; i < MAX_WORKERS; i++)
        arena_free(&workers->arenas[i]);
}
