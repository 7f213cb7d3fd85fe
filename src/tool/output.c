/* output.c: the calls with which a tool adds results. They check what it passes, since its author is a user too. */
#include "tool/output.h"
#include "base/file.h"

#include <errno.h>
#include <inlay/tool.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { FILE_MODE = 0600 }; /* as the profile's */

typedef struct {
    const char *ending;
    OutputFile file;
} ToolFile;

static struct {
    Results *results; /* NULL outside the results part */
    const char *profile_path;
    VEC(ToolFile) files;
} output;

void tool_output_start(Results *results, const char *profile_path)
{
    output.results = results;
    output.profile_path = profile_path;
}

static void forget_output(void)
{
    memset(&output, 0, sizeof output);
}

bool tool_output_finish(Error *err)
{
    bool sound = true;
    VEC_EACH (opened, output.files) {
        if (sound)
            sound = output_commit(&opened->file, err);
        else
            output_discard(&opened->file);
    }
    forget_output();
    return sound;
}

void tool_output_abandon(void)
{
    VEC_EACH (opened, output.files)
        if (opened->file.temporary)
            unlink(opened->file.temporary);
}

/* The tool holds the stream, so that stays, and the copy takes the place of its descriptor. */
static bool branch_file(OutputFile *file, Error *err)
{
    OutputFile copy;
    file->temporary = NULL;
    if (!output_open(&copy, file->path, FILE_MODE, err))
        return false;
    file->temporary = copy.temporary;
    int from = fileno(file->stream), to = fileno(copy.stream);
    off_t done = 0;
    ssize_t copied;
    while ((copied = sendfile(to, from, &done, INT32_MAX)) > 0)
        ;
    return (copied == 0 && lseek(to, lseek(from, 0, SEEK_CUR), SEEK_SET) >= 0 && dup2(to, from) >= 0) ||
           fail(err, "%s: cannot write: %s; make room and run again", file->path, strerror(errno));
}

void tool_output_branch(void)
{
    Error err;
    VEC_EACH (opened, output.files)
        if (opened->file.destination && !branch_file(&opened->file, &err))
            inlay_fail("%s", err.message);
}

/* Fails the tool unless the condition holds. */
static bool require(bool condition, const char *call, const char *complaint)
{
    if (!condition)
        inlay_fail("%s: %s", call, complaint);
    return condition;
}

static bool is_collecting(const char *call)
{
    return require(output.results, call, "it belongs in the results part; call it in `start` or later");
}

static bool is_metric(const char *call, InlayMetric metric)
{
    return is_collecting(call) && require(metric.id && metric.id <= output.results->metrics.count, call,
                                          "the metric is not one from inlay_metric");
}

static uint32_t number_of(const InlayThread *thread)
{
    return thread ? thread->number : NO_THREAD;
}

InlayMetric inlay_metric(const char *name, InlayCombination combination)
{
    if (!is_collecting(__func__) || !require(name && *name, __func__, "a metric needs a name") ||
        !require(combination == INLAY_SUM || combination == INLAY_MAXIMUM, __func__, "use INLAY_SUM or INLAY_MAXIMUM"))
        return (InlayMetric){0};
    uint32_t id = results_metric(output.results, name, combination);
    if (output.results->metrics.items[id].combination != combination)
        inlay_fail("%s: '%s' is both a sum and a maximum; give the two different names", __func__, name);
    if (id >= MOST_RESULT_COLUMNS)
        inlay_fail("%s: a tool can have %d metrics; put the rest in a table", __func__, MOST_RESULT_COLUMNS);
    return (InlayMetric){id + 1};
}

void inlay_add(InlayMetric metric, const InlayThread *thread, InlayPlace place, uint64_t value)
{
    if (is_metric(__func__, metric) && value)
        results_add_at_point(output.results, metric.id - 1,
                             results_point(output.results, (ResultPoint){place, number_of(thread)}), value);
}

InlayContext inlay_context(const InlayThread *thread, InlayContext caller, InlayPlace call, InlayPlace function)
{
    if (!is_collecting(__func__) ||
        !require(caller.id <= output.results->contexts.count, __func__, "the caller is not one from inlay_context"))
        return INLAY_NO_CONTEXT;
    ResultContext context = {call, function, caller.id - 1, number_of(thread)};
    return (InlayContext){results_context(output.results, context) + 1};
}

void inlay_add_in_context(InlayMetric metric, InlayContext context, uint64_t value)
{
    if (is_metric(__func__, metric) && require(context.id && context.id <= output.results->contexts.count, __func__,
                                               "the context is not one from inlay_context"))
        results_add_in_context(output.results, metric.id - 1, context.id - 1, value);
}

void inlay_add_span(const InlayThread *thread, InlayPlace function, uint32_t depth, uint64_t start, uint64_t duration)
{
    enum { MOST_LOOSE_SPANS = 1 << 14 };
    if (!is_collecting(__func__))
        return;
    VEC_PUSH(output.results->arena, output.results->spans,
             (ResultSpan){start, duration, function, number_of(thread), depth});
    if (output.results->spans.count == MOST_LOOSE_SPANS)
        results_pack_spans(output.results);
}

InlayTable *inlay_table(const char *name, const char *summary, const InlayColumn *columns)
{
    if (!is_collecting(__func__) || !require(name && *name && columns, __func__, "a table needs a name and columns"))
        return NULL;
    size_t count = 0;
    while (columns[count].name)
        count++;
    ResultTable *table = results_table(output.results, name, summary ? summary : "", columns, count);
    if (!table)
        inlay_fail("%s: '%s' needs 1 to %d columns, the same each time, with at most one cost and one place", __func__,
                   name, MOST_RESULT_COLUMNS);
    return table;
}

void inlay_add_row(InlayTable *table, const InlayCell *cells)
{
    if (is_collecting(__func__) && require(table, __func__, "the table is not one from inlay_table"))
        results_add_row(output.results, table, cells);
}

void inlay_note(const char *format, ...)
{
    if (!is_collecting(__func__))
        return;
    char *note;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&note, format, arguments);
    va_end(arguments);
    if (require(length >= 0, __func__, "the note cannot be formatted")) {
        results_note(output.results, note);
        free(note);
    }
}

FILE *inlay_open_output(const char *ending)
{
    if (!is_collecting(__func__) ||
        !require(ending && *ending && !strchr(ending, '/'), __func__, "give an ending such as \".txt\", with no '/'"))
        return NULL;
    VEC_EACH (opened, output.files)
        if (strcmp(opened->ending, ending) == 0)
            return opened->file.stream;
    Arena *arena = output.results->arena;
    const char *path = output.profile_path ? arena_printf(arena, "%s%s", output.profile_path, ending) : "/dev/null";
    ToolFile opened = {.ending = arena_printf(arena, "%s", ending)};
    Error err;
    if (!output_open(&opened.file, path, FILE_MODE, &err)) {
        inlay_fail("%s", err.message);
        return NULL;
    }
    VEC_PUSH(arena, output.files, opened);
    return opened.file.stream;
}
