/* launch.c: start the supervisor and the program, and stand in for the program until it ends.
 *
 * The program is a child in the same process group, so the terminal reaches it directly. What is sent to this process
 * alone is passed on, and when the program stops or ends, so does this process. */
#include "profile/job.h"
#include "run/server.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* What the program must find as this process found it. */
typedef struct {
    sigset_t mask;
    struct sigaction on_child;
} Inherited;

/* The file that a shell would run. If there is none, the first that exists, so that the error is about that. */
static const char *find_in_path(Arena *arena, const char *name)
{
    const char *folders = getenv("PATH"), *existing = NULL;
    if (strchr(name, '/') || !*name)
        return name;
    for (folders = folders ? folders : "/usr/local/bin:/usr/bin:/bin";; folders++) {
        int length = (int)strcspn(folders, ":");
        const char *path = arena_printf(arena, "%.*s/%s", length ? length : 1, length ? folders : ".", name);
        struct stat status;
        bool is_file = stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
        if (is_file && access(path, X_OK) == 0)
            return path;
        existing = !existing && is_file ? path : existing;
        folders += length;
        if (!*folders)
            return existing;
    }
}

/* Without its launcher's variables, each rank of a parallel job would take itself for the only one. */
static char **clean_environment(Arena *arena)
{
    static const char *const kept[] = {"PATH", "HOME"};
    VEC(char *) environment = {0};
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        const char *value = getenv(kept[i]);
        if (value)
            VEC_PUSH(arena, environment, arena_printf(arena, "%s=%s", kept[i], value));
    }
    VEC_PUSH(arena, environment, arena_printf(arena, "LANG=C.UTF-8"));
    bool is_rank = rank_number(rank_of_process(getpid())) != NO_RANK;
    for (char **assignment = environ; is_rank && *assignment; assignment++)
        if (is_launchers_variable(*assignment))
            VEC_PUSH(arena, environment, *assignment);
    VEC_PUSH(arena, environment, NULL);
    return environment.items;
}

/* Gives errno if the exec fails. */
static int become_program(Arena *arena, const RunOptions *options, const char *path, const Inherited *inherited,
                          pid_t supervisor, int channel)
{
    FirstExec first = {.pid = getpid()};
    char is_followed = false;
    memcpy(&first.signal_mask, &inherited->mask, sizeof first.signal_mask);
    sigaction(SIGCHLD, &inherited->on_child, NULL);
    if (options->is_repeatable)
        personality((unsigned long)personality(UINT32_MAX) | ADDR_NO_RANDOMIZE);
    prctl(PR_SET_PTRACER, supervisor);
    if (send(channel, &first, sizeof first, MSG_NOSIGNAL) == sizeof first)
        (void)recv(channel, &is_followed, 1, 0);
    sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
    execvpe(path, options->command, options->is_repeatable ? clean_environment(arena) : environ);
    return errno;
}

static void take_default_action(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

_Noreturn void end_like(int wait_status)
{
    enum { SIGNAL_STATUS = 128 };
    if (WIFEXITED(wait_status))
        _exit(WEXITSTATUS(wait_status));
    prctl(PR_SET_DUMPABLE, 0); /* the program's core must not be overwritten */
    take_default_action(WTERMSIG(wait_status));
    _exit(SIGNAL_STATUS + WTERMSIG(wait_status));
}

/* The terminal signals the whole group, but a hang-up goes only to the leader of the session. */
static bool is_for_program(const siginfo_t *info, pid_t program)
{
    if (info->si_code == SI_KERNEL)
        return info->si_signo == SIGALRM || (info->si_signo == SIGHUP && getsid(0) == getpid());
    return info->si_code <= 0 && info->si_pid != program;
}

static int wait_for(pid_t program, const sigset_t *all)
{
    for (;;) {
        siginfo_t info;
        int status;
        if (sigwaitinfo(all, &info) > 0 && is_for_program(&info, program))
            kill(program, info.si_signo);
        while (waitpid(program, &status, WNOHANG | WUNTRACED) == program) {
            if (!WIFSTOPPED(status))
                return status;
            take_default_action(WSTOPSIG(status));
        }
    }
}

/* Gives its process id, 0 if the tool needs none, or -1. `socket` leads to it. */
static pid_t start_consumer(const RunOptions *options, SessionFile session, const ProfileWriter *writer, int *socket)
{
    int ends[2];
    *socket = -1;
    if (session.store < 0)
        return 0;
    pid_t consumer = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (consumer == 0)
        consume(options, session, writer, ends[1]);
    if (consumer > 0 && close(ends[1]) == 0)
        *socket = ends[0];
    return consumer;
}

/* A tool may take long over its results, or for ever, so the user can interrupt it. The signal that ended the program
 * may come here twice, so the first second does not count. Gives whether the supervisor has spoken. */
static bool wait_for_consumer(int channel, pid_t consumer)
{
    enum { GRACE_MILLISECONDS = 1000 };
    sigset_t interruptions;
    sigemptyset(&interruptions);
    sigaddset(&interruptions, SIGINT);
    sigaddset(&interruptions, SIGQUIT);
    sigaddset(&interruptions, SIGTERM);
    struct pollfd waited[] = {{channel, POLLIN, 0}, {-1, POLLIN, 0}};
    if (poll(waited, 1, GRACE_MILLISECONDS) > 0)
        return true;
    while (sigtimedwait(&interruptions, NULL, &(struct timespec){0}) > 0)
        ;
    waited[1].fd = signalfd(-1, &interruptions, SFD_CLOEXEC);
    TEMP_FAILURE_RETRY(poll(waited, COUNT_OF(waited), -1));
    if (!waited[0].revents)
        kill(-consumer, SIGKILL);
    return waited[0].revents;
}

/* The tool's first part runs in the supervisor, and can have damaged its memory. */
static void explain_silence(const Tool *tool, pid_t supervisor, Error *err)
{
    int status = 0;
    if (waitpid(supervisor, &status, 0) == supervisor && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        error_set(err,
                  "inlay-server was killed, so the tool '%s' has no results; check the limits on memory and run again",
                  tool->definition->name);
    else
        error_set(err, "inlay-server %s%s, perhaps as the tool '%s' was instrumenting; check that part of it",
                  WIFSIGNALED(status) ? "crashed with SIG" : "ended early",
                  WIFSIGNALED(status) ? sigabbrev_np(WTERMSIG(status)) : "", tool->definition->name);
}

/* Waits until the profile is ready. False if the tool has failed. A supervisor that lives always answers. */
static bool hear_supervisor(Arena *arena, const Tool *tool, ProfileHeader *header, int channel, pid_t supervisor,
                            pid_t consumer, Error *err)
{
    bool was_interrupted = consumer && !wait_for_consumer(channel, consumer);
    Buffer payload = {.arena = arena};
    uint32_t kind = message_receive(channel, true, &payload);
    if (kind == MESSAGE_CLOSED)
        __atomic_fetch_or(&header->lost, PROFILE_LOST_EVENT, __ATOMIC_RELAXED);
    if (kind == MESSAGE_CLOSED ? !consumer : apart_outcome(kind, buffer_slice(&payload), err))
        return true;
    if (was_interrupted)
        error_set(err, "the tool '%s' was interrupted before it had its results", tool->definition->name);
    else if (kind == MESSAGE_CLOSED)
        explain_silence(tool, supervisor, err);
    return false;
}

static bool launch(Arena *arena, const RunOptions *options, const char *path, ProfileWriter *writer, RunResult *result,
                   Error *err)
{
    const Target *target = host_target();
    SessionFile session;
    if (!session_create(target, options, &session, err))
        return false;
    Inherited inherited;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &inherited.mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.on_child);
    int channel[2], feed;
    (void)fflush(NULL);
    pid_t consumer = start_consumer(options, session, writer, &feed);
    pid_t supervisor = consumer >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) == 0 ? fork() : -1;
    if (supervisor == 0)
        serve(options, target, session, writer, channel[1], feed, path);
    if (feed >= 0)
        close(feed);
    pid_t program = supervisor > 0 && close(channel[1]) == 0 ? fork() : -1;
    if (program == 0) {
        session.shared->exec_error = become_program(arena, options, path, &inherited, supervisor, channel[0]);
        _exit(EXIT_FAILURE);
    }
    if (program < 0)
        return fail(err, "cannot start a process: %s; raise the limits that `ulimit -a` shows", strerror(errno));

    result->wait_status = wait_for(program, &all);
    char byte = 0;
    (void)send(channel[0], &byte, 1, MSG_NOSIGNAL);
    session_ring(session.shared);
    result->has_tool_failed =
        !hear_supervisor(arena, options->tool, writer->header, channel[0], supervisor, consumer, &result->tool_failure);
    result->exec_error = session.shared->exec_error;
    result->matched_patterns = session.shared->matched_patterns;
    return true;
}

bool run_program(const RunOptions *options, ProfileWriter *writer, RunResult *result, Error *err)
{
    Arena arena = {0};
    const char *path = find_in_path(&arena, options->command[0]);
    *result = (RunResult){.exec_error = ENOENT};
    bool is_launched = !path || !*path || launch(&arena, options, path, writer, result, err);
    arena_free(&arena);
    return is_launched;
}
