/* report.c: read, solve, fill the table, and explain whatever the table leaves out. */
#include "report/report.h"
#include "report/spell.h"

#define LINES_REMEDY "build with -g or install the debug package, then instrument and run again"

const View *const all_views[] = {&view_module, &view_function, &view_block,  &view_edge,       &view_instruction,
                                 &view_line,   &view_process,  &view_thread, &view_unobserved, NULL};

/* Fails if code ran and none of it has a line. */
static bool note_missing_lines(Report *report, const Counts *counts, Error *err)
{
    Arena *arena = &report->profile.arena;
    uint64_t unexplained = -report->table.total_cost;
    PathList paths = paths_that_ran(arena, counts);
    VEC_EACH (ran, paths) {
        const char *path = printable(arena, ran->first->map.path);
        if (!report->table.rows.count)
            return fail(err, "%s: no line information for the code that ran in %s; " LINES_REMEDY, ran->first->profile,
                        path);
        unexplained += ran->executed - ran->executed_without_lines;
        if (ran->executed_without_lines)
            VEC_PUSH(arena, report->notes,
                     arena_printf(arena, "No line information for %s (instructions executed: %s)%s.", path,
                                  grouped(arena, ran->executed_without_lines),
                                  is_generated(&ran->first->map) ? "" : "; " LINES_REMEDY));
    }
    if (unexplained)
        VEC_PUSH(arena, report->notes,
                 arena_printf(arena, "Instructions executed that belong to no line: %s.", grouped(arena, unexplained)));
    return true;
}

static const char *describe_origin(Arena *arena, const Profile *profile)
{
    enum { LONGEST_COMMAND = 100 };
    const ProfileRun *run = &profile->runs.items[0];
    const char *command = command_line(arena, run->command), *others = "";
    if (strlen(command) > LONGEST_COMMAND)
        command = arena_printf(arena, "%.*s...", LONGEST_COMMAND, command);
    if (profile->runs.count > 1)
        others =
            arena_printf(arena, "; and %s", quantity(arena, profile->runs.count - 1, "more profile", "more profiles"));
    return printable(arena, arena_printf(arena, "Command: %s%s%s%s%s", *command ? command : "-",
                                         *run->processor ? "; CPU: " : "", run->processor,
                                         run->is_repeatable ? "; repeatable" : "", others));
}

static bool add_notes(Report *report, const View *view, const Counts *counts, Error *err)
{
    Arena *arena = &report->profile.arena;
    if (view == &view_unobserved) {
        if (!report->table.rows.count)
            VEC_PUSH(arena, report->notes, "Nothing ran unobserved in the instrumented modules.");
        return true;
    }
    const char *nothing_counted = explain_nothing_counted(arena, counts);
    if (nothing_counted)
        VEC_PUSH(arena, report->notes, nothing_counted);
    if (view->needs_lines && !note_missing_lines(report, counts, err))
        return false;
    if (!report->table.rows.count && !nothing_counted)
        VEC_PUSH(arena, report->notes, "No instructions were counted.");
    summarise_unobserved(arena, counts, &report->notes);
    return true;
}

bool report_make(const ReportRequest *request, Report *report, Error *err)
{
    const View *view = request->view;
    *report = (Report){.profile = {.detail = view->needs_lines ? DETAIL_LINES : DETAIL_REGIONS,
                                   .one_thread = request->one_thread,
                                   .only_thread = request->thread}};
    Profile *profile = &report->profile;
    for (size_t i = 0; i < request->path_count; i++)
        if (!profile_add_file(profile, request->paths[i], err))
            return false;

    Counts *counts = &report->counts;
    if (!counts_solve(&profile->arena, profile, counts, err))
        return false;
    if (request->one_thread && !profile->threads.count && !explain_nothing_counted(&profile->arena, counts))
        return fail(err, "%s: has no thread %u; '--by thread' lists the threads", request->paths[0], request->thread);

    report->table = table_new(&profile->arena, view->columns);
    view->add_rows(&report->table, counts);
    table_merge(&report->table, generated_path);
    table_sort(&report->table);
    report->origin = describe_origin(&profile->arena, profile);
    return add_notes(report, view, counts, err);
}

void report_free(Report *report)
{
    counts_free(&report->counts);
    profile_free(&report->profile);
}
