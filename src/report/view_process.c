/* view_process.c: counts by process and by thread. A row stands for all those that used its counters in turn. */
#include "report/spell.h"
#include "report/views.h"

/* A process has at least one thread, even if no counters show it. */
static void count_first_threads(const Profile *profile, ProcessCounts *processes)
{
    for (size_t i = 0; i < profile->processes.count && !profile->one_thread; i++)
        if (processes[i].threads < profile->processes.items[i].count)
            processes[i].threads = profile->processes.items[i].count;
}

ProcessCounts *count_by_process(Arena *arena, const Counts *counts)
{
    const Profile *profile = counts->profile;
    ProcessCounts *processes = ARENA_NEW(arena, ProcessCounts, profile->processes.count);
    for (size_t i = 0; i < profile->threads.count; i++) {
        const ProfileThread *thread = &profile->threads.items[i];
        processes[thread->process].executed += counts->executed_by_thread[i];
        processes[thread->process].threads += (uint64_t)thread->reuse + 1;
    }
    count_first_threads(profile, processes);
    return processes;
}

static bool add_processes(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    const Counts *counts = &report->counts;
    const ProcessCounts *sums = count_by_process(table->arena, counts);
    for (size_t i = 0; i < counts->profile->processes.count; i++) {
        const ProfileProcess *process = &counts->profile->processes.items[i];
        if (sums[i].threads)
            TABLE_ADD(table, {process->number}, {process->pid}, {process->parent_pid}, {.text = process->program},
                      {.text = command_line(table->arena, process->command)}, {sums[i].executed}, {process->count},
                      {sums[i].threads});
    }
    return true;
}

const View view_process = {
    .name = "process",
    .summary = "processes, with their commands",
    .columns = {{"process", COLUMN_NUMBER},
                {"pid", COLUMN_NUMBER},
                {"parent", COLUMN_NUMBER},
                {"program", COLUMN_MODULE},
                {"command", COLUMN_FUNCTION},
                {"instructions", COLUMN_COST},
                {"processes", COLUMN_COUNT},
                {"threads", COLUMN_COUNT}},
    .add_rows = add_processes,
};

static bool add_threads(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    const Counts *counts = &report->counts;
    for (size_t i = 0; i < counts->profile->threads.count; i++) {
        const ProfileThread *thread = &counts->profile->threads.items[i];
        const ProfileProcess *process = &counts->profile->processes.items[thread->process];
        if (counts->executed_by_thread[i])
            TABLE_ADD(table, {thread->number}, {counts->executed_by_thread[i]}, {process->number}, {process->pid},
                      {thread->tid}, {(uint64_t)thread->reuse + 1}, {.text = thread->profile});
    }
    return true;
}

const View view_thread = {
    .name = "thread",
    .summary = "threads",
    .columns = {{"thread", COLUMN_NUMBER},
                {"instructions", COLUMN_COST},
                {"process", COLUMN_NUMBER},
                {"pid", COLUMN_NUMBER},
                {"tid", COLUMN_NUMBER},
                {"threads", COLUMN_COUNT},
                {"profile", COLUMN_TEXT}},
    .add_rows = add_threads,
};
