/* scale.c: `inlay scale`. */
#include "cli/common.h"
#include "cli/scale_runs.h"
#include "model/least_squares.h"
#include "report/growth/outlook.h"
#include "report/growth/read.h"
#include "report/spell.h"

#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

enum { USUAL_TIMEOUT = 600, MOST_EXCESSES_SHOWN = 10 };

typedef struct {
    const char *name;
    void (*write)(FILE *out, const Outlook *outlook);
    bool has_notes;
} ScaleFormat;

static const ScaleFormat formats[] = {
    {"text", outlook_write_text, true},
    {"csv", outlook_write_csv, false},
    {"json", outlook_write_json, false},
    {"html", outlook_write_html, true},
};

typedef struct {
    Arena arena;
    RunPlan plan; /* with no command for a refit */
    PassSet passes;
    OutlookRequest request;
    const ScaleFormat *format;
    const char *output;
    Growth growth;
    Outlook outlook;
} Command;

static int print_help(void)
{
    printf("usage: inlay scale --param NAME=SIZE,SIZE... [OPTION...] -- PROGRAM [ARG...]\n"
           "       inlay scale [OPTION...] -- PROGRAM [ARG...]\n"
           "       inlay scale [OPTION...] FOLDER\n\n"
           "Find formulas for how a program's costs grow. With --param, they are fitted to runs of any program, in\n"
           "whose arguments {NAME} becomes each size. Without it, they are derived from one run of a program that was\n"
           "built with 'inlay cc -t formula'. Given a folder of kept runs, this reports on those and runs nothing.\n\n"
           "  --param NAME=SIZE,...     a parameter and its sizes, best five or more; up to %d parameters\n"
           "  --setup COMMAND           a shell command that makes the input before each run; can have {NAME}\n"
           "  --stdin FILE              the program's standard input; can have {NAME}\n"
           "  --launcher COMMAND        what starts an MPI job, such as 'mpiexec -n {p}'\n"
           "  --tools LIST              which of calls, heap, stack, copies and mpi to run besides count\n"
           "                            (default: all, but mpi only with --launcher)\n"
           "  --timeout SECONDS         for each run; 0 for none (default: %d)\n"
           "  --ignore-status           accept a run whose status is not 0\n"
           "  --repeatable              as for 'inlay run'\n"
           "  --keep FOLDER             where to keep the runs (default: inlay-scale.PID)\n"
           "  -q, --quiet               show no progress\n"
           "  --predict NAME=SIZE,...   give the costs there, and where one term overtakes another\n"
           "  --fail-above-order ORDER  end with status 3 if a cost grows faster than, say, 'n*log(n)'\n"
           "  --function GLOB           only the functions that match; can be repeated\n"
           "  --module GLOB             only the programs and libraries that match; can be repeated\n"
           "  --metric GLOB             only the metrics that match; can be repeated\n"
           "  --top N                   only the first N functions of each metric; 0 for all\n"
           "  --format FORMAT           text, csv, json or html (default: text)\n"
           "  -o, --output FILE         write to FILE, not to standard output\n\n"
           "Example:\n"
           "  inlay scale --param n=100,200,400,800,1600 --predict n=1e6 -- ./program {n}\n",
           MOST_FITTED_PARAMETERS, USUAL_TIMEOUT);
    return STATUS_OK;
}

static int add_parameter(Command *command)
{
    Error err;
    Settings settings = {0};
    bool is_sound = settings_parse(&command->arena, optarg, &settings, &err);
    VEC_EACH (setting, settings)
        is_sound = is_sound && grid_add(&command->growth.grid, setting->name, setting->size, &err);
    return is_sound ? GO_ON : report_usage("scale", "--param: %s", err.message);
}

static int choose_tools(Command *command)
{
    command->passes = 1U << PASS_COUNT;
    for (const char *at = optarg; *at; at += *at == ',') {
        size_t length = strcspn(at, ",");
        Pass pass = pass_named(at, length);
        if (pass >= PASS_FORMULA)
            return report_usage("scale", "--tools takes count, calls, heap, stack, copies and mpi, not '%.*s'",
                                (int)length, at);
        command->passes |= 1U << pass;
        at += length;
    }
    return GO_ON;
}

static int choose_format(Command *command)
{
    for (command->format = formats; command->format < formats + COUNT_OF(formats); command->format++)
        if (strcmp(command->format->name, optarg) == 0)
            return GO_ON;
    return report_usage("scale", "unknown format '%s'; choose text, csv, json or html", optarg);
}

static int set_timeout(RunPlan *plan)
{
    char *end;
    plan->timeout = strtod(optarg, &end);
    return end > optarg && !*end && plan->timeout >= 0
               ? GO_ON
               : report_usage("scale", "--timeout needs a number of seconds, not '%s'", optarg);
}

static int apply_option(int code, char **argv, Command *command)
{
    RunPlan *plan = &command->plan;
    OutlookRequest *request = &command->request;
    Error err;
    switch (code) {
    case 'p':
        return add_parameter(command);
    case 'P':
        return settings_parse(&command->arena, optarg, &request->prediction, &err)
                   ? GO_ON
                   : report_usage("scale", "--predict: %s", err.message);
    case 't':
        return choose_tools(command);
    case 'T':
        return set_timeout(plan);
    case 'f':
        return choose_format(command);
    case 'n':
        request->has_top = true;
        return parse_number("scale", "--top", &request->top);
    case 's':
    case 'l':
    case 'i':
        *(code == 's' ? &plan->setup : code == 'l' ? &plan->launcher : &plan->input) = optarg;
        return GO_ON;
    case 'k':
    case 'a':
    case 'o':
        *(code == 'k' ? &plan->folder : code == 'a' ? &request->limit : &command->output) = optarg;
        return GO_ON;
    case 'q':
    case 'r':
    case 'I':
        *(code == 'q' ? &plan->is_quiet : code == 'r' ? &plan->is_repeatable : &plan->ignores_status) = true;
        return GO_ON;
    case 'F':
    case 'M':
    case 'm': {
        Strings *list = code == 'F' ? &request->functions : code == 'M' ? &request->modules : &request->metrics;
        VEC_PUSH(&command->arena, *list, optarg);
        return GO_ON;
    }
    default:
        return code == 'h' ? print_help() : report_bad_option(argv, code);
    }
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool names_runs(const char *word)
{
    const char *ending = strrchr(word, '.');
    return is_folder(word) || (ending && strcmp(ending, ".prof") == 0);
}

/* Options can follow a folder, but what follows a program is the program's. */
static int parse_options(int argc, char **argv, Command *command)
{
    static const struct option options[] = {
        {"param", required_argument, NULL, 'p'},    {"setup", required_argument, NULL, 's'},
        {"stdin", required_argument, NULL, 'i'},    {"launcher", required_argument, NULL, 'l'},
        {"tools", required_argument, NULL, 't'},    {"timeout", required_argument, NULL, 'T'},
        {"ignore-status", no_argument, NULL, 'I'},  {"repeatable", no_argument, NULL, 'r'},
        {"keep", required_argument, NULL, 'k'},     {"quiet", no_argument, NULL, 'q'},
        {"predict", required_argument, NULL, 'P'},  {"fail-above-order", required_argument, NULL, 'a'},
        {"function", required_argument, NULL, 'F'}, {"module", required_argument, NULL, 'M'},
        {"metric", required_argument, NULL, 'm'},   {"top", required_argument, NULL, 'n'},
        {"format", required_argument, NULL, 'f'},   {"output", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},           {0},
    };
    const char *kept = NULL;
    for (;; kept = argv[optind++]) {
        for (int code, status; (code = getopt_long(argc, argv, "+:o:qh", options, NULL)) != -1;)
            if ((status = apply_option(code, argv, command)) != GO_ON)
                return status;
        if (kept || optind == argc || strcmp(argv[optind - 1], "--") == 0 || !names_runs(argv[optind]))
            break;
    }
    if (kept && (optind < argc || command->growth.grid.count))
        return report_usage(argv[0], "%s is a folder of kept runs, so there can be no program and no --param", kept);
    if (!kept && optind == argc)
        return report_usage(argv[0], "name a program to run, or a folder of kept runs");
    command->plan.command = kept ? NULL : argv + optind;
    if (kept || !command->plan.folder)
        command->plan.folder = kept ? kept : arena_printf(&command->arena, "inlay-scale.%d", getpid());
    return GO_ON;
}

/* All that can be found wrong is, before the time for the runs is spent. */
static int make_runs(Command *command)
{
    Arena *arena = &command->arena;
    const RunPlan *plan = &command->plan;
    const Grid *grid = &command->growth.grid;
    Error err;
    if (!grid_check(grid, &err) || !plan_check(arena, plan, grid, &err) ||
        (grid->count && !outlook_check(arena, &command->request, grid, &err)))
        return report_usage("scale", "%s", err.message);
    if (!grid->count)
        command->passes = 1U << PASS_FORMULA;
    else if (!command->passes)
        command->passes = (1U << (plan->launcher ? PASS_FORMULA : PASS_MPI)) - 1;
    if ((grid->count && !least_squares_load(&err)) || !plan_run(arena, plan, grid, command->passes, &err))
        return report_failure(&err);
    if (!plan->is_quiet)
        (void)fprintf(
            stderr, "inlay: the runs are kept; to report on them again: inlay scale %s\n",
            printable(arena, command_line(arena, (Slice){(const uint8_t *)plan->folder, strlen(plan->folder)})));
    return GO_ON;
}

static bool write_outlook(FILE *out, const void *subject, __attribute__((unused)) Error *err)
{
    const Command *command = subject;
    command->format->write(out, &command->outlook);
    return true;
}

static bool spares_runs(const Command *command, Error *err)
{
    const char *output = command->output;
    Arena scratch = {0};
    const char *kept = command->plan.folder;
    bool is_run =
        output && strstr(basename(output), ".prof") &&
        (file_is_same(output, kept) || file_is_same(output, arena_printf(&scratch, "%s/%s", kept, basename(output))));
    arena_free(&scratch);
    return !is_run || fail(err, "%s: the report would overwrite this profile; choose another output", output);
}

static bool find_formulas(Command *command, Error *err)
{
    Growth *growth = &command->growth;
    const char *kept = command->plan.folder;
    bool is_one_run = !is_folder(kept);
    if (!is_one_run && !command->plan.command && !kept_runs_find(kept, growth, &command->passes, err))
        return false;
    if (growth->grid.count) {
        Observations seen = {0};
        if (!least_squares_load(err) || !read_counts(growth, kept, command->passes, &seen, err))
            return false;
        growth_fit(growth, seen);
        return true;
    }
    TermsOfRun run;
    if (!read_terms(growth, is_one_run ? kept : kept_run_path(growth->arena, kept, &growth->grid, 0, PASS_FORMULA),
                    &run, err))
        return false;
    growth_derive(growth, &run);
    return true;
}

static int report_growth(Command *command)
{
    Error err;
    const Outlook *outlook = &command->outlook;
    if (!find_formulas(command, &err))
        return report_failure(&err);
    if (!outlook_make(&command->request, &command->growth, &command->outlook, &err))
        return report_usage("scale", "%s", err.message);
    if (!spares_runs(command, &err) || !write_output(command->output, write_outlook, command, &err))
        return report_failure(&err);
    for (size_t i = 0; i < outlook->notes.count && !command->format->has_notes; i++)
        (void)fprintf(stderr, "inlay: %s\n", outlook->notes.items[i]);
    for (size_t i = 0; i < outlook->excesses.count && i < MOST_EXCESSES_SHOWN; i++)
        (void)fprintf(stderr, "inlay: %s\n", outlook->excesses.items[i]);
    if (outlook->excesses.count > MOST_EXCESSES_SHOWN)
        (void)fprintf(stderr, "inlay: and so do %zu more\n", outlook->excesses.count - MOST_EXCESSES_SHOWN);
    return outlook->excesses.count ? STATUS_THRESHOLD : STATUS_OK;
}

int command_scale(int argc, char **argv)
{
    Command command = {.plan.timeout = USUAL_TIMEOUT, .format = formats};
    command.growth.arena = &command.arena;
    int status = parse_options(argc, argv, &command);
    if (status == GO_ON && command.plan.command)
        status = make_runs(&command);
    if (status == GO_ON)
        status = report_growth(&command);
    arena_free(&command.arena);
    return status;
}
