/* report.c: read, solve and gather; and from that, a view's table. */
#include "report/report.h"
#include "profile/job.h"
#include "report/filter.h"
#include "report/gather.h"
#include "report/source/list.h"
#include "report/spell.h"
#include "report/views.h"

#include <stdarg.h>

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

/* Each tool keeps its figures in its own way, so a sum would leave some out. `none` has none to lose. */
static bool check_tools(const Profile *profile, Error *err)
{
    const char *first_tool = NULL, *first_path = NULL;
    VEC_EACH (run, profile->runs) {
        const char *tool = tool_of_run(profile, run);
        if (!tool || strcmp(tool, "none") == 0)
            continue;
        if (first_tool && !is_same_tool(tool, first_tool))
            return fail(err, "%s: was made with '-t %s', but %s with '-t %s'; report on the two apart", run->path, tool,
                        first_path, first_tool);
        first_tool = tool;
        first_path = run->path;
    }
    return true;
}

static bool gather_files(Report *report, Error *err)
{
    const ReportRequest *request = report->request;
    ProfileFiles found;
    if (!job_find_files(report->arena, request->paths, request->path_count, &found, err))
        return false;
    report->profile.lost = found.lost;
    VEC_EACH (note, found.notes)
        report_note(report, "%s", *note);
    VEC_EACH (file, found.files)
        if (!gather_file(&report->profile, file->path, request->tool_source, &report->results, err))
            return false;
    return check_tools(&report->profile, err);
}

bool report_read(const ReportRequest *request, Report *report, Error *err)
{
    Profile *profile = &report->profile;
    Arena *arena = &profile->arena;
    *report = (Report){.request = request,
                       .arena = arena,
                       .profile = {.detail = request->needs_lines ? DETAIL_LINES : DETAIL_REGIONS,
                                   .one_thread = request->one_thread,
                                   .only_thread = request->thread},
                       .results.arena = arena};
    report->functions = function_index_new(arena);
    report->notes = ARENA_NEW(arena, Notes, 1);
    if (!gather_files(report, err))
        return false;
    results_credit_functions(&report->results);
    report->origin = describe_origin(arena, profile);
    if (!add_debug_information(report, err) || !counts_solve(arena, profile, &report->counts, err))
        return false;
    if (request->one_thread && !profile->threads.count && !explain_nothing_counted(arena, &report->counts))
        return fail(err, "%s: has no thread %u; '--by thread' lists the threads", request->paths[0], request->thread);
    return true;
}

void report_free(Report *report)
{
    counts_free(&report->counts);
    profile_free(&report->profile);
}

bool report_table(const Report *report, const View *view, Table *table, Error *err)
{
    *table = table_new(report->arena, view->columns);
    if (!view->add_rows(table, report, err))
        return false;
    table_merge(table, generated_path);
    if (!view->applies_filters && has_filters(report->request))
        filter_rows(table, report->request);
    if (!table->is_in_order)
        table_sort(table);
    return true;
}

size_t rows_shown(const ReportRequest *request, const Table *table)
{
    size_t top = request->top;
    if (!request->has_top && request->format->is_for_people && (table->sorted_by || table->is_in_order))
        top = DEFAULT_TEXT_ROWS;
    return top && top < table->rows.count ? top : table->rows.count;
}

void report_note(const Report *report, const char *format, ...)
{
    char note[sizeof(Error)];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    VEC_PUSH(report->arena, *report->notes, printable(report->arena, note));
}

bool report_has_flow(const Report *report)
{
    VEC_EACH (module, report->counts.modules)
        if (module->is_counted)
            return true;
    return false;
}
