/* run.c: `inlay run`. It ends as the program did, so its own failures have the statuses that env and timeout use. */
#include "run/run.h"

#include "base/file.h"
#include "cli/cli.h"
#include "cli/tools.h"
#include "profile/job.h"
#include "report/spell.h"
#include "report/summary.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_INLAY_FAILED = 125, STATUS_CANNOT_EXECUTE = 126, STATUS_NOT_FOUND = 127 };
enum { OPTION_REPEATABLE = 256, OPTION_PATTERN /* plus a PatternKind */ };

static const struct option options[] = {
    {"include", required_argument, NULL, OPTION_PATTERN + PATTERN_INCLUDE},
    {"exclude", required_argument, NULL, OPTION_PATTERN + PATTERN_EXCLUDE},
    {"within", required_argument, NULL, OPTION_PATTERN + PATTERN_WITHIN},
    {"region", required_argument, NULL, OPTION_PATTERN + PATTERN_REGION},
    {"output", required_argument, NULL, 'o'},
    {"tool", required_argument, NULL, 't'},
    {"quiet", no_argument, NULL, 'q'},
    {"repeatable", no_argument, NULL, OPTION_REPEATABLE},
    {"help", no_argument, NULL, 'h'},
    {0},
};

typedef struct {
    const char *name; /* as the user gave it, or NULL */
    const char *path;
    ProfileRank rank;
} Destination;

static int print_help(void)
{
    (void)fputs("usage: inlay run [OPTION...] [--] PROGRAM [ARG...]\n\n"
                "Run a program, and every process that it starts, and write one profile for them all.\n\n"
                "  -o, --output PROFILE  where to write it (default: inlay.PID.prof); rank N of an MPI\n"
                "                        job writes PROFILE.rankN\n"
                "  -t, --tool TOOL       what to observe (default: count)\n"
                "  -q, --quiet           print no summary\n"
                "      --include GLOB    count only the modules or functions that match\n"
                "      --exclude GLOB    do not count those\n"
                "      --within GLOB     count only while a matching function is on the stack\n"
                "      --region NAME     count only between the marks of <inlay/marks.h> with this name\n"
                "      --repeatable      fixed addresses and random numbers, and a clean environment\n",
                stdout);
    print_tools();
    (void)fputs("\nExample:\n  inlay run -o sort.prof -- sort big.txt >/dev/null\n  inlay report sort.prof\n", stdout);
    return STATUS_OK;
}

static bool check_patterns(const Selection *selection, uint64_t matched)
{
    static const char *const sought[] = {"module or function", "module or function", "function", "marked region"};
    bool all_matched = true;
    for (size_t i = 0; i < selection->count; i++) {
        if (matched >> i & 1)
            continue;
        PatternKind kind = selection->patterns[i].kind;
        (void)fprintf(
            stderr, "inlay: --%s '%s' matches no %s in what ran; 'inlay report' on a run without it shows the names\n",
            options[kind].name, selection->patterns[i].glob, sought[kind]);
        all_matched = false;
    }
    return all_matched;
}

/* Nodes that share a folder can have equal process ids, so the default name has the rank too. */
static Destination choose_destination(Arena *arena, const char *name)
{
    ProfileRank rank = rank_of_process(getpid());
    if (!name)
        return (Destination){NULL, arena_printf(arena, "%s.%d.prof", job_path(arena, "inlay", rank), getpid()), rank};
    return (Destination){name, file_is_same(name, "/dev/null") ? name : job_path(arena, name, rank), rank};
}

static void point_to_other_ranks(const Destination *destination)
{
    Arena arena = {0};
    const char *name = destination->name;
    const char *all = name ? command_line(&arena, (Slice){(const uint8_t *)name, strlen(name)}) : "inlay.rank*.prof";
    (void)fprintf(stderr, "inlay: that is rank 0 alone; for all ranks: inlay report --by rank %s%s\n",
                  name && *name == '-' ? "./" : "", printable(&arena, all));
    arena_free(&arena);
}

/* The file may have been renamed by now, or be only in memory. Of a parallel job, only the first rank speaks. */
static bool summarise(const ProfileWriter *writer, const Destination *destination, Error *err)
{
    const char *path = destination->path;
    bool has_peers = rank_has_peers(destination->rank);
    if (has_peers && rank_number(destination->rank))
        return true;
    struct stat named, written;
    char descriptor[32];
    (void)snprintf(descriptor, sizeof descriptor, "/proc/self/fd/%d", writer->descriptor);
    bool is_there =
        stat(path, &named) == 0 && fstat(writer->descriptor, &written) == 0 && named.st_ino == written.st_ino;
    if (!report_summary(is_there ? path : descriptor, stderr, err))
        return false;
    if (has_peers && is_there)
        point_to_other_ranks(destination);
    return true;
}

/* A probe's fault ends the program just as one of its own would. */
static void suspect_probes(const Tool *tool, int wait_status)
{
    int number = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    if (is_users_tool(tool->identity) &&
        (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE))
        (void)fprintf(stderr,
                      "inlay: the program crashed with SIG%s; if it does not with '-t none', check the probes of "
                      "'%s', and read the program's memory with inlay_read\n",
                      sigabbrev_np(number), tool->definition->name);
}

static int run(const RunOptions *request, const Destination *destination, bool is_quiet)
{
    Error err;
    ProfileWriter writer;
    RunResult result;
    if (!writer_open(&writer, destination->path, request->command, request->is_repeatable, &err)) {
        report_failure(&err);
        return STATUS_INLAY_FAILED;
    }
    writer.header->rank = destination->rank;
    bool has_started = run_program(request, &writer, &result, &err);
    if (!has_started)
        report_failure(&err);
    bool has_run = has_started && !result.exec_error;
    bool is_whole = writer_settle(&writer, has_run, &err);
    if (is_whole && has_run && destination->name)
        job_drop_earlier(destination->name, destination->rank);
    if (has_run && result.has_tool_failed) {
        report_failure(&result.tool_failure);
        return STATUS_INLAY_FAILED;
    }
    if (!is_whole || (has_run && !is_quiet && !summarise(&writer, destination, &err)))
        report_failure(&err);
    if (!has_started)
        return STATUS_INLAY_FAILED;
    if (result.exec_error) {
        bool is_missing = result.exec_error == ENOENT || result.exec_error == ENOTDIR;
        (void)fprintf(stderr, "inlay: %s: cannot run: %s; check %s\n", request->command[0], strerror(result.exec_error),
                      is_missing ? "its name, PATH, and any interpreter that it names"
                                 : "that it is an executable program");
        return is_missing ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
    }
    if (!check_patterns(&request->selection, result.matched_patterns))
        return STATUS_INLAY_FAILED;
    if (!is_quiet)
        suspect_probes(request->tool, result.wait_status);
    end_like(result.wait_status);
}

static int parse_and_run(int argc, char **argv)
{
    RunOptions request = {0};
    Selection *selection = &request.selection;
    const char *tool = "count", *output = NULL;
    bool is_quiet = false;
    for (int code; (code = getopt_long(argc, argv, "+:o:t:qh", options, NULL)) != -1;) {
        if (code >= OPTION_PATTERN) {
            if (!selection_add(selection, (PatternKind)(code - OPTION_PATTERN), optarg))
                return report_usage(argv[0], "there can be at most %d patterns", MOST_PATTERNS);
        } else if (code == 'o') {
            output = optarg;
        } else if (code == 't') {
            tool = optarg;
        } else if (code == 'q') {
            is_quiet = true;
        } else if (code == OPTION_REPEATABLE) {
            request.is_repeatable = true;
        } else {
            return code == 'h' ? print_help() : report_bad_option(argv, code);
        }
    }
    if (optind == argc)
        return report_usage(argv[0], "name a program to run");
    Arena arena = {0};
    Tool loaded;
    request.tool = &loaded;
    if (load_tool(&arena, host_target(), tool, &loaded) != STATUS_OK)
        return STATUS_INLAY_FAILED;
    request.command = argv + optind;
    Destination destination = choose_destination(&arena, output);
    request.profile_path = file_is_same(destination.path, "/dev/null") ? NULL : destination.path;
    return run(&request, &destination, is_quiet);
}

int command_run(int argc, char **argv)
{
    int status = parse_and_run(argc, argv);
    return status == STATUS_USAGE ? STATUS_INLAY_FAILED : status;
}
