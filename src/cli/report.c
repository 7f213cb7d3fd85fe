/* report.c: `inlay report`. */
#include "cli/common.h"
#include "report/catalog.h"
#include "report/make.h"
#include "report/source/list.h"

#include <getopt.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

typedef struct {
    Arena arena;
    ReportRequest request;
    const char *output;
} Options;

static void print_help(void)
{
    puts("usage: inlay report PROFILE... [OPTION...]\n\n"
         "Shows the counts in a profile, costliest first. Several profiles are summed.\n\n"
         "  --by VIEW             what a row stands for (default: the tool's first table, or function)");
    for (size_t i = 0; view_number(i); i++)
        printf("      %-17s %s\n", view_number(i)->name, view_number(i)->summary);
    puts("  --format FORMAT       (default: text)");
    for (size_t i = 0; format_number(i); i++)
        printf("      %-17s %s\n", format_number(i)->name, format_number(i)->summary);
    printf("  -o, --output FILE     write to FILE, not to standard output\n"
           "  --top N               only the first N rows; 0 for all (default: %d for text, else all)\n"
           "  --sort COLUMN         order the rows by this column\n"
           "  --function GLOB       only the functions that match; these three can be repeated\n"
           "  --module GLOB         only the programs and libraries that match\n"
           "  --file GLOB           only the source files that match\n"
           "  --thread N            only the thread that '--by thread' numbers N\n"
           "  --annotate            the same as --by source\n"
           "  --debug-dir DIR       also look for debug files in DIR; can be repeated\n"
           "  --source-dir DIR      also look for source files in DIR; can be repeated\n"
           "  --fail-under PERCENT  end with status 3 if fewer of the lines ran\n"
           "  -t, --tool FILE.c     where the tool of a rewritten program is now\n\n"
           "Example:\n"
           "  inlay report gzip.prof --by line --format csv -o lines.csv\n",
           DEFAULT_TEXT_ROWS);
}

static int add_string(Options *options, Strings *list)
{
    VEC_PUSH(&options->arena, *list, optarg);
    return GO_ON;
}

static int set_string(const char **option, const char *value)
{
    *option = value;
    return GO_ON;
}

static int apply_option(int code, char **argv, Options *options)
{
    ReportRequest *request = &options->request;
    switch (code) {
    case 'b':
        return set_string(&request->view_name, optarg);
    case 'a':
        return set_string(&request->view_name, "source");
    case 'o':
        return set_string(&options->output, optarg);
    case 's':
        return set_string(&request->sort_column, optarg);
    case 't':
        return set_string(&request->tool_source, optarg);
    case 'F':
        return add_string(options, &request->functions);
    case 'M':
        return add_string(options, &request->modules);
    case 'L':
        return add_string(options, &request->files);
    case 'D':
        return add_string(options, &request->debug_dirs);
    case 'S':
        return add_string(options, &request->source_dirs);
    case 'f':
        request->format = find_format(optarg);
        return request->format ? GO_ON : report_usage("report", "unknown format '%s'", optarg);
    case 'n':
        request->has_top = true;
        return parse_number("report", "--top", &request->top);
    case 'T':
        request->one_thread = true;
        return parse_number("report", "--thread", &request->thread);
    case 'u':
        request->has_fail_under = true;
        return parse_percentage("report", "--fail-under", 100, &request->fail_under);
    case 'h':
        print_help();
        return STATUS_OK;
    default:
        return report_bad_option(argv, code);
    }
}

/* Gives GO_ON, or the status to end with. */
static int parse_options(int argc, char **argv, Options *options)
{
    static const struct option names[] = {
        {"by", required_argument, NULL, 'b'},
        {"annotate", no_argument, NULL, 'a'},
        {"format", required_argument, NULL, 'f'},
        {"output", required_argument, NULL, 'o'},
        {"top", required_argument, NULL, 'n'},
        {"sort", required_argument, NULL, 's'},
        {"function", required_argument, NULL, 'F'},
        {"module", required_argument, NULL, 'M'},
        {"file", required_argument, NULL, 'L'},
        {"thread", required_argument, NULL, 'T'},
        {"debug-dir", required_argument, NULL, 'D'},
        {"source-dir", required_argument, NULL, 'S'},
        {"fail-under", required_argument, NULL, 'u'},
        {"tool", required_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int code; (code = getopt_long(argc, argv, ":o:t:h", names, NULL)) != -1;) {
        int status = apply_option(code, argv, options);
        if (status != GO_ON)
            return status;
    }
    options->request.paths = argv + optind;
    options->request.path_count = (size_t)(argc - optind);
    return optind < argc ? GO_ON : report_usage("report", "name a profile");
}

static uint32_t terminal_width(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static bool write_report(FILE *out, const void *subject, Error *err)
{
    const Report *report = subject;
    return report->request->format->write(out, report, err);
}

static int check_coverage(const Report *report)
{
    Error err;
    double percentage = 0;
    if (!coverage_percentage(report, &percentage, &err))
        return report_failure(&err);
    if (percentage >= report->request->fail_under)
        return STATUS_OK;
    /* Rounded down, so that it never looks like enough. */
    (void)fprintf(stderr, "inlay: %.2f%% of the lines ran, which is under %g%%\n",
                  (double)(unsigned)(100 * percentage) / 100, report->request->fail_under);
    return STATUS_THRESHOLD;
}

/* What a tool's results print must not get into the data that another program reads. */
static bool make_report(Options *options, Report *report, Error *err)
{
    int output = options->output || options->request.format->is_for_people ? -1 : dup(STDOUT_FILENO);
    if (output >= 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    bool is_made = report_make(&options->request, report, err);
    if (output >= 0) {
        dup2(output, STDOUT_FILENO);
        close(output);
    }
    return is_made;
}

static int make_and_write(Options *options, Report *report)
{
    ReportRequest *request = &options->request;
    request->width = options->output ? 0 : terminal_width();
    Error err;
    if (!make_report(options, report, &err) || !spares_inputs(options->output, &report->profile, &err) ||
        !write_output(options->output, write_report, report, &err))
        return report->is_wrong_usage ? report_usage("report", "%s", err.message) : report_failure(&err);
    if (!request->format->is_for_people)
        VEC_EACH (note, *report->notes)
            (void)fprintf(stderr, "inlay: %s\n", *note);
    return request->has_fail_under ? check_coverage(report) : STATUS_OK;
}

int command_report(int argc, char **argv)
{
    Options options = {.request.format = &format_text};
    Report report = {0};
    int status = parse_options(argc, argv, &options);
    if (status == GO_ON)
        status = make_and_write(&options, &report);
    report_free(&report);
    arena_free(&options.arena);
    return status;
}
