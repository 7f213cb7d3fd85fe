/* view_process.c: counts by process, thread and rank. A row stands for all those that used its counters in turn. */
#include "report/filter.h"
#include "report/ranks.h"
#include "report/rows.h"
#include "report/spell.h"
#include "report/views.h"

/* A process has at least one thread, even if no counters show it. */
static void count_first_threads(const Profile *profile, ProcessCounts *processes)
{
    for (size_t i = 0; i < profile->processes.count && !profile->one_thread; i++)
        if (processes[i].threads < profile->processes.items[i].count)
            processes[i].threads = profile->processes.items[i].count;
}

ProcessCounts *count_by_process(Arena *arena, const Profile *profile, const uint64_t *executed_by_thread)
{
    ProcessCounts *processes = ARENA_NEW(arena, ProcessCounts, profile->processes.count);
    for (size_t i = 0; i < profile->threads.count; i++) {
        const ProfileThread *thread = &profile->threads.items[i];
        processes[thread->process].executed += executed_by_thread[i];
        processes[thread->process].threads += (uint64_t)thread->reuse + 1;
    }
    count_first_threads(profile, processes);
    return processes;
}

static const ProfileProcess *process_of(const Profile *profile, uint32_t thread)
{
    return thread == NO_THREAD ? NULL : &profile->processes.items[profile->threads.items[thread].process];
}

static void credit_if_chosen(MetricRows *rows, RowKey key, const Cell *cells, size_t point)
{
    const Report *report = rows->report;
    if (!has_filters(report->request) ||
        function_passes(report, function_at(report, report->results.points.items[point].place)))
        rows_credit(rows, key, cells, point);
}

typedef void Filler(MetricRows *rows, const uint64_t *executed_by_thread);

static bool add_rows(Table *table, const Report *report, Filler *fill, Error *err)
{
    const uint64_t *executed = executed_within_filters(table->arena, report, err);
    if (!executed)
        return false;
    MetricRows rows = rows_start(table, report, WHOLE_FUNCTIONS);
    fill(&rows, executed);
    rows_finish(&rows);
    return true;
}

static void fill_processes(MetricRows *rows, const uint64_t *executed)
{
    const Report *report = rows->report;
    const Profile *profile = &report->profile;
    const ProcessCounts *sums = count_by_process(&rows->scratch, profile, executed);
    for (size_t i = 0; i < profile->processes.count; i++) {
        const ProfileProcess *process = &profile->processes.items[i];
        if (sums[i].threads)
            rows_add(rows, (RowKey){.first = (uintptr_t)process},
                     CELLS({process->number}, {process->pid}, {process->parent_pid}, {.text = process->program},
                           {.text = command_line(rows->table->arena, process->command)}, {sums[i].executed},
                           {process->count}, {sums[i].threads}));
    }
    for (size_t i = 0; i < report->results.points.count; i++)
        credit_if_chosen(rows,
                         (RowKey){.first = (uintptr_t)process_of(profile, report->results.points.items[i].thread)},
                         CELLS({NO_VALUE}, {NO_VALUE}, {NO_VALUE}, {.text = ""}, {.text = ""}), i);
}

static bool add_processes(Table *table, const Report *report, Error *err)
{
    return add_rows(table, report, fill_processes, err);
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
    .applies_filters = true,
};

static void describe_thread(const Report *report, uint32_t id, uint64_t executed, Cell cells[MOST_COLUMNS])
{
    const ProfileProcess *process = process_of(&report->profile, id);
    const ProfileThread *thread = process ? &report->profile.threads.items[id] : NULL;
    memcpy(cells,
           thread ? CELLS({thread->number}, {executed}, {process->number}, {process->pid}, {thread->tid},
                          {(uint64_t)thread->reuse + 1}, {.text = thread->profile})
                  : CELLS({NO_VALUE}, {0}, {NO_VALUE}, {NO_VALUE}, {NO_VALUE}, {0}, {.text = ""}),
           MOST_COLUMNS * sizeof *cells);
}

static void fill_threads(MetricRows *rows, const uint64_t *executed)
{
    const Report *report = rows->report;
    Cell cells[MOST_COLUMNS];
    for (uint32_t thread = 0; thread < report->profile.threads.count; thread++) {
        describe_thread(report, thread, executed[thread], cells);
        if (executed[thread])
            rows_add(rows, (RowKey){.first = thread}, cells);
    }
    for (size_t i = 0; i < report->results.points.count; i++) {
        uint32_t thread = report->results.points.items[i].thread;
        describe_thread(report, thread, 0, cells);
        credit_if_chosen(rows, (RowKey){.first = thread}, cells, i);
    }
}

static bool add_threads(Table *table, const Report *report, Error *err)
{
    return add_rows(table, report, fill_threads, err);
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
    .applies_filters = true,
};

static void fill_ranks(MetricRows *rows, const uint64_t *executed)
{
    const Report *report = rows->report;
    const Profile *profile = &report->profile;
    const ProcessCounts *sums = count_by_process(&rows->scratch, profile, executed);
    for (size_t i = 0; i < profile->processes.count; i++) {
        const ProfileProcess *process = &profile->processes.items[i];
        if (sums[i].threads)
            rows_add(rows, (RowKey){.first = process->rank},
                     CELLS({process->rank == NO_RANK ? NO_VALUE : process->rank}, {sums[i].executed}, {process->count},
                           {sums[i].threads}));
    }
    for (size_t i = 0; i < report->results.points.count; i++)
        credit_if_chosen(rows, (RowKey){.first = rank_of_thread(profile, report->results.points.items[i].thread)},
                         CELLS({NO_VALUE}), i);
}

static bool add_ranks(Table *table, const Report *report, Error *err)
{
    return add_rows(table, report, fill_ranks, err);
}

static const char *lacks_ranks(const Report *report)
{
    return list_ranks(report->arena, &report->profile).count
               ? NULL
               : "it is not from a parallel job; start inlay with mpiexec or srun";
}

const View view_rank = {
    .name = "rank",
    .summary = "the ranks of a parallel job",
    .columns = {{"rank", COLUMN_NUMBER},
                {"instructions", COLUMN_COST},
                {"processes", COLUMN_COUNT},
                {"threads", COLUMN_COUNT}},
    .add_rows = add_ranks,
    .obstacle = lacks_ranks,
    .applies_filters = true,
};
