/* report.c: `inlay report`. */
#include "report/report.h"
#include "cli/cli.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_TEXT_ROWS = 30, OUTPUT_MODE = 0666, GO_ON = -1 };

typedef struct {
    const char *name;
    void (*write)(FILE *out, const Table *table, size_t row_count);
    bool is_for_people; /* it shows only the top rows unless asked, and has the notes in it */
} Format;

static const Format formats[] = {{"text", write_text, true}, {"csv", write_csv, false}, {"json", write_json, false}};

typedef struct {
    ReportRequest request;
    const Format *format;
    const char *output;
    bool has_top;
    uint32_t top; /* 0 for all rows */
} Options;

static void print_help(void)
{
    puts("usage: inlay report PROFILE... [OPTION...]\n\n"
         "Shows the counts in a profile, costliest first. Several profiles are summed.\n\n"
         "  --by VIEW          what a row stands for (default: function)");
    for (const View *const *view = all_views; *view; view++)
        printf("      %-14s %s\n", (*view)->name, (*view)->summary);
    printf("  --format FORMAT    text (default), csv or json\n"
           "  -o, --output FILE  write to FILE, not to standard output\n"
           "  --top N            only the first N rows; 0 for all (default: %d for text, else all)\n"
           "  --thread N         only the thread that '--by thread' numbers N\n\n"
           "Example:\n"
           "  inlay report gzip.prof --by line --format csv -o lines.csv\n",
           DEFAULT_TEXT_ROWS);
}

static const View *find_view(const char *name)
{
    const View *const *view = all_views;
    while (*view && strcmp((*view)->name, name) != 0)
        view++;
    return *view;
}

static const Format *find_format(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    return NULL;
}

static int parse_number(const char *option, const char *text, uint32_t *number)
{
    char *end;
    unsigned long long value = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || value > UINT32_MAX)
        return report_usage("report", "%s needs a whole number from 0 to %u, not '%s'", option, UINT32_MAX, text);
    *number = (uint32_t)value;
    return GO_ON;
}

static int apply_option(int code, char **argv, Options *options)
{
    switch (code) {
    case 'b':
        options->request.view = find_view(optarg);
        return options->request.view ? GO_ON : report_usage("report", "unknown view '%s'", optarg);
    case 'f':
        options->format = find_format(optarg);
        return options->format ? GO_ON : report_usage("report", "unknown format '%s'", optarg);
    case 'o':
        options->output = optarg;
        return GO_ON;
    case 'n':
        options->has_top = true;
        return parse_number("--top", optarg, &options->top);
    case 't':
        options->request.one_thread = true;
        return parse_number("--thread", optarg, &options->request.thread);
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
        {"format", required_argument, NULL, 'f'},
        {"output", required_argument, NULL, 'o'},
        {"top", required_argument, NULL, 'n'},
        {"thread", required_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int code; (code = getopt_long(argc, argv, ":o:h", names, NULL)) != -1;) {
        int status = apply_option(code, argv, options);
        if (status != GO_ON)
            return status;
    }
    options->request.paths = argv + optind;
    options->request.path_count = (size_t)(argc - optind);
    return optind < argc ? GO_ON : report_usage("report", "name a profile");
}

static bool spares_inputs(const Options *options, Error *err)
{
    for (size_t i = 0; options->output && i < options->request.path_count; i++)
        if (file_is_same(options->output, options->request.paths[i]))
            return fail(err, "%s: the report would overwrite this profile; choose another output", options->output);
    return true;
}

static void print_report(FILE *out, const Report *report, const Options *options)
{
    const Table *table = &report->table;
    bool is_for_people = options->format->is_for_people;
    size_t top = options->top;
    if (!options->has_top && is_for_people && table_is_ranked(table))
        top = DEFAULT_TEXT_ROWS;
    options->format->write(out, table, top && top < table->rows.count ? top : table->rows.count);

    if (is_for_people)
        (void)fprintf(out, "%s%s\n", table->rows.count ? "\n" : "", report->origin);
    for (size_t i = 0; i < report->notes.count; i++)
        (void)fprintf(is_for_people ? out : stderr, "%s%s\n", is_for_people ? "" : "inlay: ", report->notes.items[i]);
}

static bool deliver(const Report *report, const Options *options, Error *err)
{
    if (!options->output) {
        print_report(stdout, report, options);
        return (fflush(stdout) == 0 && !ferror(stdout)) ||
               fail(err, "standard output: cannot write: %s; send the report elsewhere", strerror(errno));
    }
    OutputFile file;
    if (!output_open(&file, options->output, OUTPUT_MODE, err))
        return false;
    print_report(file.stream, report, options);
    return output_commit(&file, err);
}

int command_report(int argc, char **argv)
{
    Options options = {.request.view = &view_function, .format = &formats[0]};
    int status = parse_options(argc, argv, &options);
    if (status != GO_ON)
        return status;
    Report report = {0};
    Error err;
    bool done = spares_inputs(&options, &err) && report_make(&options.request, &report, &err) &&
                deliver(&report, &options, &err);
    report_free(&report);
    return done ? STATUS_OK : report_failure(&err);
}
