/* report.c: read, solve, fill the table, and explain whatever the table leaves out. */
#include "report/report.h"
#include "report/spell.h"

#define LINES_REMEDY "build with -g or install the debug package, then rewrite and run again"

const View *const all_views[] = {&view_module, &view_function, &view_block,      &view_edge, &view_instruction,
                                 &view_line,   &view_thread,   &view_unobserved, NULL};

static void note_uncounted_modules(Report *report, const Counts *counts)
{
    Arena *arena = &report->profile.arena;
    for (size_t i = 0; i < counts->modules.count; i++) {
        const ModuleMap *map = &counts->modules.items[i].module->map;
        if (!counts->modules.items[i].is_counted)
            VEC_PUSH(arena, report->notes,
                     arena_printf(arena, "The tool '%s' counts nothing in %s; rewrite it with '-t count' for counts.",
                                  printable(arena, map->tool), printable(arena, map->path)));
    }
}

/* Fails if code ran and none of it has a line. */
static bool note_missing_lines(Report *report, const Counts *counts, Error *err)
{
    Arena *arena = &report->profile.arena;
    uint64_t unexplained = -report->table.total_cost;
    for (size_t i = 0; i < counts->modules.count; i++) {
        const ModuleCounts *module = &counts->modules.items[i];
        const char *path = printable(arena, module->module->map.path);
        if (!module->executed)
            continue;
        if (!report->table.rows.count)
            return fail(err, "%s: no line information for the code that ran in %s; " LINES_REMEDY,
                        module->module->profile, path);
        if (module->module->map.lines.count)
            unexplained += module->executed;
        else
            VEC_PUSH(arena, report->notes,
                     arena_printf(arena, "No line information for %s (instructions executed: %s); " LINES_REMEDY ".",
                                  path, grouped(arena, module->executed)));
    }
    if (unexplained)
        VEC_PUSH(arena, report->notes,
                 arena_printf(arena, "Instructions executed that belong to no line: %s.", grouped(arena, unexplained)));
    return true;
}

static bool counts_anything(const Counts *counts)
{
    for (size_t i = 0; i < counts->modules.count; i++)
        if (counts->modules.items[i].is_counted)
            return true;
    return false;
}

static bool add_notes(Report *report, const View *view, const Counts *counts, Error *err)
{
    Arena *arena = &report->profile.arena;
    if (view == &view_unobserved) {
        if (!report->table.rows.count)
            VEC_PUSH(arena, report->notes, "Nothing ran unobserved in the instrumented modules.");
        return true;
    }
    note_uncounted_modules(report, counts);
    if (view->needs_lines && !note_missing_lines(report, counts, err))
        return false;
    if (!report->table.rows.count && (counts_anything(counts) || !counts->modules.count))
        VEC_PUSH(arena, report->notes, "No instructions were counted.");
    summarise_unobserved(arena, counts, &report->notes);
    return true;
}

bool report_make(const ReportRequest *request, Report *report, Error *err)
{
    const View *view = request->view;
    *report = (Report){.profile = {.with_lines = view->needs_lines,
                                   .one_thread = request->one_thread,
                                   .only_thread = request->thread}};
    Profile *profile = &report->profile;
    for (size_t i = 0; i < request->path_count; i++)
        if (!profile_add_file(profile, request->paths[i], err))
            return false;

    Counts counts;
    if (!counts_solve(&profile->arena, profile, &counts, err))
        return false;
    if (request->one_thread && !profile->threads.count && counts_anything(&counts))
        return fail(err, "%s: has no thread %u; '--by thread' lists the threads", request->paths[0], request->thread);

    report->table = table_new(&profile->arena, view->columns);
    view->add_rows(&report->table, &counts);
    table_sort(&report->table);
    return add_notes(report, view, &counts, err);
}

void report_free(Report *report)
{
    profile_free(&report->profile);
}
