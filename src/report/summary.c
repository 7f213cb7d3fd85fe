/* summary.c: every run waits for this, so it reads no names or lines and keeps nothing but totals. */
#include "report/summary.h"
#include "report/gather.h"
#include "report/spell.h"
#include "report/views.h"

#include <malloc.h>

/* Otherwise the memory for each pack goes back to the kernel, and must be faulted in again for the next. */
static void keep_freed_memory(void)
{
    enum { KEPT = 16 << 20 };
    mallopt(M_TRIM_THRESHOLD, KEPT);
    mallopt(M_MMAP_THRESHOLD, KEPT);
}

/* The instructions where they were counted, and the tool's first metric where it has a total to show. */
static const char *headline(Arena *arena, const Counts *counts, const Results *results, uint64_t executed)
{
    const char *instructions =
        explain_nothing_counted(arena, counts) ? NULL : quantity(arena, executed, "instruction", "instructions");
    const Metric *first = results->metrics.items;
    if (first && first->at_points.count && first->combination == INLAY_SUM &&
        !(instructions && strcmp(first->name, "instructions") == 0))
        return arena_printf(arena, "%s%s%s %s", instructions ? instructions : "", instructions ? " and " : "",
                            grouped(arena, metric_total(first)), printable(arena, first->name));
    if (instructions)
        return instructions;
    return stored_results(&counts->profile->runs.items[0]) ? "the tool ran" : "nothing was counted";
}

static void print_totals(FILE *out, Arena *arena, const Counts *counts, const Results *results)
{
    const Profile *profile = counts->profile;
    const ProcessCounts *sums = count_by_process(arena, profile, counts->executed_by_thread);
    uint64_t executed = 0, processes = 0, threads = 0;
    for (size_t i = 0; i < profile->processes.count; i++) {
        executed += sums[i].executed;
        processes += profile->processes.items[i].count;
        threads += sums[i].threads;
    }
    (void)fprintf(out, "inlay: %s in %s and %s\n", headline(arena, counts, results, executed),
                  quantity(arena, processes, "process", "processes"), quantity(arena, threads, "thread", "threads"));
    VEC_EACH (note, results->notes)
        (void)fprintf(out, "inlay: %s\n", printable(arena, *note));
}

static void print_unobserved(FILE *out, Arena *arena, const Counts *counts)
{
    Notes notes = {0};
    summarise_unobserved(arena, counts, &notes);
    const char *line = "inlay:";
    VEC_EACH (note, notes)
        line = arena_printf(arena, "%s %s", line, *note);
    if (notes.count)
        (void)fprintf(out, "%s\n", line);
}

static void print_place(FILE *out, Arena *arena, const Profile *profile, const char *path)
{
    if (!profile->files.items[0].status.st_nlink) {
        (void)fputs("inlay: the profile was not kept; name a file with -o to see more\n", out);
        return;
    }
    const char *typed = arena_printf(arena, "%s%s", *path == '-' ? "./" : "", path);
    (void)fprintf(out, "inlay: the profile is %s; to see more: inlay report %s\n", printable(arena, path),
                  printable(arena, command_line(arena, (Slice){(const uint8_t *)typed, strlen(typed)})));
}

static bool read_outline(const ProfileRun *run, Results *results, Error *err)
{
    const Slice *stored = stored_results(run);
    return !stored || results_decode_outline(*stored, results) || results_damaged(run, err);
}

bool report_summary(const char *profile_path, FILE *out, Error *err)
{
    keep_freed_memory();
    Profile profile = {.detail = DETAIL_PACKS};
    Counts counts = {0};
    Results results = {.arena = &profile.arena};
    bool sound = profile_add_file(&profile, profile_path, err) && read_outline(profile.runs.items, &results, err) &&
                 counts_solve(&profile.arena, &profile, &counts, err);
    if (sound) {
        print_totals(out, &profile.arena, &counts, &results);
        print_unobserved(out, &profile.arena, &counts);
        print_place(out, &profile.arena, &profile, profile_path);
    }
    counts_free(&counts);
    profile_free(&profile);
    return sound;
}
