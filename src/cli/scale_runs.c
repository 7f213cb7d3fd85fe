/* scale_runs.c: each run is a process group of its own, which can be ended whole. It writes into a folder for
 * unfinished work, and its profiles move out of there only if it succeeds, so that a kept run is always a whole one. */
#include "cli/scale_runs.h"
#include "base/file.h"
#include "report/spell.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <wordexp.h>

enum { SECONDS_TO_END = 2, SHOWN_OUTPUT = 1000, CANNOT_START = 127 };

typedef VEC(char *) Words;

typedef struct {
    Arena *arena;
    const RunPlan *plan;
    const Grid *grid;
    double sizes[MOST_PARAMETERS];
    const char *self, *workplace, *log;
    sigset_t awaited, earlier_mask;
    int interruption; /* the signal that told this process to stop */
} Runner;

static char *with_sizes(Arena *arena, const char *text, const Grid *grid, const double *sizes)
{
    char *result = arena_printf(arena, "%s", text);
    for (size_t i = 0; i < grid->count; i++) {
        const char *mark = arena_printf(arena, "{%s}", grid->names[i]);
        for (const char *at; (at = strstr(result, mark));)
            result = arena_printf(arena, "%.*s%s%s", (int)(at - result), result, size_text(arena, sizes[i]),
                                  at + strlen(mark));
    }
    return result;
}

/* As a shell would, but running nothing. */
static bool split_launcher(Arena *arena, const char *launcher, Words *words, Error *err)
{
    wordexp_t split;
    if (wordexp(launcher, &split, WRDE_NOCMD) != 0)
        return fail(err,
                    "--launcher '%s' is not a program and its arguments; check its quotes, and its names in braces",
                    launcher);
    for (size_t i = 0; i < split.we_wordc; i++)
        VEC_PUSH(arena, *words, arena_printf(arena, "%s", split.we_wordv[i]));
    wordfree(&split);
    return true;
}

/* The first word in braces that is the whole of an argument, and so was surely meant as a parameter. */
static const char *stray_mark(Arena *arena, const RunPlan *plan, const Grid *grid, const double *sizes)
{
    for (char *const *word = plan->command; *word && grid->count; word++) {
        const char *text = with_sizes(arena, *word, grid, sizes);
        if (strlen(text) == 3 && text[0] == '{' && text[1] >= 'a' && text[1] <= 'z' && text[2] == '}')
            return text;
    }
    return NULL;
}

bool plan_check(Arena *arena, const RunPlan *plan, const Grid *grid, Error *err)
{
    for (size_t i = 0; i < grid->count; i++) {
        const char *mark = arena_printf(arena, "{%s}", grid->names[i]),
                   *texts[] = {plan->setup, plan->launcher, plan->input};
        bool is_used = false;
        for (char *const *word = plan->command; *word; word++)
            is_used |= strstr(*word, mark) != NULL;
        for (size_t j = 0; j < COUNT_OF(texts); j++)
            is_used |= texts[j] && strstr(texts[j], mark);
        if (!is_used)
            return fail(err, "no argument uses the parameter '%s'; write %s where its size belongs", grid->names[i],
                        mark);
    }
    double sizes[MOST_PARAMETERS];
    grid_values(grid, 0, sizes);
    const char *stray = stray_mark(arena, plan, grid, sizes);
    if (stray)
        return fail(err, "the argument %s names no parameter; give its sizes, as in --param %c=100,200,400,800", stray,
                    stray[1]);
    return !plan->launcher || split_launcher(arena, with_sizes(arena, plan->launcher, grid, sizes), &(Words){0}, err);
}

static bool redirect(int stream, const char *path, int flags)
{
    int file = open(path, flags | O_CLOEXEC, 0666);
    if (file < 0)
        dprintf(STDERR_FILENO, "%s: cannot open: %s\n", path, strerror(errno));
    return file >= 0 && dup2(file, stream) == stream;
}

/* Fixed addresses keep alignment and pointer hashes from adding noise. */
static _Noreturn void become(const Runner *runner, char *const *words, const char *input)
{
    setpgid(0, 0);
    personality(ADDR_NO_RANDOMIZE);
    sigprocmask(SIG_SETMASK, &runner->earlier_mask, NULL);
    if (redirect(STDERR_FILENO, runner->log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND) &&
        redirect(STDOUT_FILENO, "/dev/null", O_WRONLY) && redirect(STDIN_FILENO, input, O_RDONLY)) {
        execvp(words[0], words);
        dprintf(STDERR_FILENO, "%s: cannot run: %s\n", words[0], strerror(errno));
    }
    _exit(CANNOT_START);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* False if the time is up or a signal comes first. The child is not reaped, so its number stays its group's. */
static bool await(Runner *runner, pid_t child, double seconds)
{
    for (double deadline = now() + seconds;;) {
        siginfo_t ended = {0};
        if (waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid)
            return true;
        double left = fmin(deadline - now(), 3600);
        if (left <= 0)
            return false;
        int number =
            sigtimedwait(&runner->awaited, NULL, &(struct timespec){(time_t)left, (long)(fmod(left, 1) * 1e9)});
        if (number > 0 && number != SIGCHLD) {
            runner->interruption = number;
            return false;
        }
    }
}

/* NULL if it went well; else what happened. */
static const char *execute(Runner *runner, char *const *words, const char *input, bool ignores_status)
{
    Arena *arena = runner->arena;
    pid_t child = fork();
    if (child < 0)
        return arena_printf(arena, "could not be started: %s", strerror(errno));
    if (!child)
        become(runner, words, input);
    setpgid(child, child);
    bool has_ended = await(runner, child, runner->plan->timeout ? runner->plan->timeout : INFINITY);
    if (!has_ended) {
        kill(-child, SIGTERM);
        await(runner, child, SECONDS_TO_END);
        kill(-child, SIGKILL);
    }
    int status = 0;
    waitpid(child, &status, 0);
    if (!has_ended)
        return runner->interruption
                   ? "was interrupted"
                   : arena_printf(arena, "timed out after %g s, which --timeout can raise", runner->plan->timeout);
    if (WIFSIGNALED(status))
        return arena_printf(arena, "failed: it was ended by signal %d (%s)", WTERMSIG(status),
                            strsignal(WTERMSIG(status)));
    enum { FIRST_OWN_STATUS = 125 };
    if (!WEXITSTATUS(status) ||
        (ignores_status && (WEXITSTATUS(status) < FIRST_OWN_STATUS || WEXITSTATUS(status) > CANNOT_START)))
        return NULL;
    return arena_printf(arena, "failed with status %d", WEXITSTATUS(status));
}

/* The end of what the run wrote to standard error, on lines of its own. */
static const char *last_words(const Runner *runner)
{
    MappedFile log;
    if (!file_map(runner->log, &log, &(Error){{0}}))
        return "";
    size_t size = log.bytes.size < SHOWN_OUTPUT ? log.bytes.size : SHOWN_OUTPUT;
    char *tail = size ? arena_printf(runner->arena, "%.*s", (int)size, log.bytes.data + log.bytes.size - size) : NULL;
    file_unmap(&log);
    const char *text = "";
    for (const char *line; (line = strsep(&tail, "\n"));)
        text = *line ? arena_printf(runner->arena, "%s\n  | %s", text, printable(runner->arena, line)) : text;
    return text;
}

/* Moves or else deletes the files in `from` whose names start with `name`, and gives how many there were. */
static size_t move_files(Arena *arena, const char *from, const char *name, const char *to)
{
    size_t count = 0;
    DIR *folder = opendir(from);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *path = arena_printf(arena, "%s/%s", from, entry->d_name);
        if (has_prefix(entry->d_name, name))
            count += (to ? rename(path, arena_printf(arena, "%s/%s", to, entry->d_name)) : unlink(path)) == 0;
    }
    if (folder)
        closedir(folder);
    return count;
}

static bool list_words(const Runner *runner, Pass pass, const char *profile, Words *words, Error *err)
{
    Arena *arena = runner->arena;
    const RunPlan *plan = runner->plan;
    if (plan->launcher &&
        !split_launcher(arena, with_sizes(arena, plan->launcher, runner->grid, runner->sizes), words, err))
        return false;
    const char *const observer[] = {
        runner->self, "run", "-q", "-t", pass_tool(pass), "-o", profile, plan->is_repeatable ? "--repeatable" : "-q",
        "--"};
    for (size_t i = 0; i < COUNT_OF(observer) && pass != PASS_FORMULA; i++)
        VEC_PUSH(arena, *words, (char *)observer[i]);
    for (char *const *word = plan->command; *word; word++)
        VEC_PUSH(arena, *words, with_sizes(arena, *word, runner->grid, runner->sizes));
    VEC_PUSH(arena, *words, NULL);
    return true;
}

/* The setup comes before every run, since a program may use up its input. */
static bool run_once(Runner *runner, size_t point, Pass pass, size_t finished, Error *err)
{
    Arena *arena = runner->arena;
    const RunPlan *plan = runner->plan;
    const Grid *grid = runner->grid;
    const char *profile = kept_run_path(arena, runner->workplace, grid, point, pass), *name = basename(profile);
    Words words = {0};
    if (!list_words(runner, pass, profile, &words, err))
        return false;
    const char *what = "--setup", *trouble = NULL;
    if (plan->setup)
        trouble =
            execute(runner, (char *[]){"/bin/sh", "-c", with_sizes(arena, plan->setup, grid, runner->sizes), NULL},
                    "/dev/null", false);
    if (!trouble) {
        what = arena_printf(arena, "the run of %s", with_sizes(arena, plan->command[0], grid, runner->sizes));
        if (pass == PASS_FORMULA)
            setenv("INLAY_PROFILE", profile, 1);
        trouble = execute(runner, words.items,
                          plan->input ? with_sizes(arena, plan->input, grid, runner->sizes) : "/dev/null",
                          plan->ignores_status);
    }
    if (!trouble) {
        move_files(arena, plan->folder, name, NULL);
        if (move_files(arena, runner->workplace, name, plan->folder))
            return true;
        trouble = pass == PASS_FORMULA
                      ? "left no formulas; build it with 'inlay cc -t formula', or give sizes with --param"
                      : "left no profile; check that the launcher starts what follows it";
    }
    const char *kept =
        finished ? arena_printf(arena, "; %s kept in %s",
                                quantity(arena, finished, "finished run is", "finished runs are"), plan->folder)
                 : "";
    return fail(err, "%s%s%s %s%s%s", what, grid->count ? " at " : "", point_text(arena, grid, runner->sizes), trouble,
                kept, last_words(runner));
}

static bool run_all(Runner *runner, PassSet passes, Error *err)
{
    size_t points = grid_point_count(runner->grid), finished = 0;
    for (size_t point = 0; point < points; point++) {
        grid_values(runner->grid, point, runner->sizes);
        if (!runner->plan->is_quiet && runner->grid->count)
            (void)fprintf(stderr, "inlay: [%zu/%zu] running at %s\n", point + 1, points,
                          point_text(runner->arena, runner->grid, runner->sizes));
        for (Pass pass = 0; pass < PASS_KINDS; pass++)
            if (passes >> pass & 1 && !run_once(runner, point, pass, finished++, err))
                return false;
    }
    return true;
}

bool plan_run(Arena *arena, const RunPlan *plan, const Grid *grid, PassSet passes, Error *err)
{
    char self[PATH_MAX], folder[PATH_MAX];
    bool is_new = mkdir(plan->folder, 0777) == 0;
    char *workplace = (is_new || errno == EEXIST) && realpath(plan->folder, folder)
                          ? arena_printf(arena, "%s/unfinished.XXXXXX", folder)
                          : NULL;
    if (!workplace || !mkdtemp(workplace) || !realpath("/proc/self/exe", self))
        return fail(err, "%s: cannot keep the runs there: %s; name another folder with --keep", plan->folder,
                    strerror(errno));
    Runner runner = {
        arena, plan, grid, .self = self, .workplace = workplace, .log = arena_printf(arena, "%s/stderr", workplace)};
    const int stoppers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigemptyset(&runner.awaited);
    sigaddset(&runner.awaited, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(stoppers); i++) {
        struct sigaction action;
        if (sigaction(stoppers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&runner.awaited, stoppers[i]);
    }
    (void)signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &runner.awaited, &runner.earlier_mask);
    bool is_done = run_all(&runner, passes, err);
    move_files(arena, workplace, "", NULL);
    rmdir(workplace);
    if (is_new)
        rmdir(plan->folder); /* unless it holds a run */
    if (runner.interruption) {
        (void)fprintf(stderr, "inlay: %s\n", err->message);
        (void)raise(runner.interruption);
    }
    sigprocmask(SIG_SETMASK, &runner.earlier_mask, NULL);
    return is_done;
}
