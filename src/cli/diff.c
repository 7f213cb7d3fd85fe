/* diff.c: `inlay diff`. */
#include "report/diff/diff.h"

#include "cli/common.h"
#include "report/catalog.h"

#include <getopt.h>
#include <math.h>

enum { GREATEST_LIMIT = 1000000 };

typedef struct {
    const char *name, *summary;
    void (*write)(FILE *out, const Diff *diff);
    bool is_for_people; /* it shows only the top rows unless asked */
} DiffFormat;

static const DiffFormat formats[] = {
    {"text", "aligned columns", diff_write_text, true},
    {"markdown", "a table for a pull request or a job's summary", diff_write_markdown, true},
    {"json", "one object, with the total, the functions and the notes", diff_write_json, false},
};

typedef struct {
    Arena arena;
    DiffRequest request;
    const DiffFormat *format;
    const char *output;
    bool has_top;
    uint32_t top;
    Diff diff;
} Command;

static int print_help(void)
{
    puts("usage: inlay diff OLD NEW [OPTION...]\n\n"
         "Compare two profiles function by function, even if the program was rebuilt between them.\n\n"
         "  --fail-above PERCENT  end with status 3 if the total grew by more; with --function, if\n"
         "                        any one of those functions did\n"
         "  --function GLOB       only the functions that match; can be repeated\n"
         "  --module GLOB         only the programs and libraries that match; can be repeated\n"
         "  --min-share PERCENT   only the functions that have this much of the total, before or after\n"
         "  --inclusive           count each function with all that it calls; needs '-t calls'\n"
         "  --metric NAME         compare this column (default: instructions, or else the tool's first)\n"
         "  --allow-unobserved    compare even if some code ran without being counted\n"
         "  --format FORMAT       (default: text)");
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        printf("      %-17s %s\n", formats[i].name, formats[i].summary);
    printf("  -o, --output FILE     write to FILE, not to standard output\n"
           "  --top N               only the first N rows; 0 for all (default: %d, but all for json)\n"
           "  --debug-dir DIR       also look for debug files in DIR; can be repeated\n"
           "  -t, --tool FILE.c     where the tool of a rewritten program is now\n\n"
           "Example:\n"
           "  inlay diff main.prof branch.prof --function '*' --min-share 1 --fail-above 10\n",
           DEFAULT_TEXT_ROWS);
    return STATUS_OK;
}

static int choose_format(Command *command)
{
    for (command->format = formats; command->format < formats + COUNT_OF(formats); command->format++)
        if (strcmp(command->format->name, optarg) == 0)
            return GO_ON;
    return report_usage("diff", "unknown format '%s'", optarg);
}

static int parse_millionths(const char *option, double most, uint64_t *millionths)
{
    double percentage = 0;
    int status = parse_percentage("diff", option, most, &percentage);
    *millionths = status == GO_ON ? (uint64_t)llround(percentage * PERCENT) : 0;
    return status;
}

static int apply_option(int code, char **argv, Command *command)
{
    DiffRequest *request = &command->request;
    switch (code) {
    case 'a':
        request->has_limit = true;
        return parse_millionths("--fail-above", GREATEST_LIMIT, &request->limit);
    case 's':
        return parse_millionths("--min-share", 100, &request->least_share);
    case 'n':
        command->has_top = true;
        return parse_number("diff", "--top", &command->top);
    case 'f':
        return choose_format(command);
    case 'F':
    case 'M':
    case 'D': {
        Strings *list = code == 'F' ? &request->functions : code == 'M' ? &request->modules : &request->debug_dirs;
        VEC_PUSH(&command->arena, *list, optarg);
        return GO_ON;
    }
    case 'i':
    case 'u':
        *(code == 'i' ? &request->is_inclusive : &request->allows_unobserved) = true;
        return GO_ON;
    case 'm':
    case 'o':
    case 't':
        *(code == 'm' ? &request->metric : code == 'o' ? &command->output : &request->tool_source) = optarg;
        return GO_ON;
    default:
        return code == 'h' ? print_help() : report_bad_option(argv, code);
    }
}

/* Gives GO_ON, or the status to end with. */
static int parse_options(int argc, char **argv, Command *command)
{
    static const struct option options[] = {
        {"fail-above", required_argument, NULL, 'a'},
        {"function", required_argument, NULL, 'F'},
        {"module", required_argument, NULL, 'M'},
        {"min-share", required_argument, NULL, 's'},
        {"inclusive", no_argument, NULL, 'i'},
        {"metric", required_argument, NULL, 'm'},
        {"allow-unobserved", no_argument, NULL, 'u'},
        {"format", required_argument, NULL, 'f'},
        {"output", required_argument, NULL, 'o'},
        {"top", required_argument, NULL, 'n'},
        {"debug-dir", required_argument, NULL, 'D'},
        {"tool", required_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int code; (code = getopt_long(argc, argv, ":o:t:h", options, NULL)) != -1;) {
        int status = apply_option(code, argv, command);
        if (status != GO_ON)
            return status;
    }
    if (argc - optind != SIDES)
        return report_usage(argv[0], "name two profiles, the old and the new ('inlay merge' makes one of several)");
    memcpy(command->request.paths, argv + optind, sizeof command->request.paths);
    size_t top = command->has_top ? command->top : command->format->is_for_people ? DEFAULT_TEXT_ROWS : 0;
    command->request.top = top ? top : SIZE_MAX;
    return GO_ON;
}

static bool write_diff(FILE *out, const void *subject, __attribute__((unused)) Error *err)
{
    const Command *command = subject;
    command->format->write(out, &command->diff);
    return true;
}

/* A log should say why the job failed, even if the comparison went to a file or to another program. */
static int compare(Command *command)
{
    Error err;
    const Diff *diff = &command->diff;
    if (!diff_make(&command->request, &command->diff, &err) ||
        !spares_inputs(command->output, &diff->reports[OLD].profile, &err) ||
        !spares_inputs(command->output, &diff->reports[NEW].profile, &err) ||
        !write_output(command->output, write_diff, command, &err))
        return report_failure(&err);
    if (diff->over_count && (command->output || command->format != formats))
        (void)fprintf(stderr, "inlay: %s\n", diff_verdict(&command->arena, diff));
    return diff->over_count ? STATUS_THRESHOLD : STATUS_OK;
}

int command_diff(int argc, char **argv)
{
    Command command = {.format = formats};
    int status = parse_options(argc, argv, &command);
    if (status == GO_ON)
        status = compare(&command);
    diff_free(&command.diff);
    arena_free(&command.arena);
    return status;
}
