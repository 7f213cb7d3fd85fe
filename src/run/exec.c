/* exec.c: carry the runtime across an exec.
 *
 * The program really is exec'd, so its auxiliary vector, environment and /proc/self/exe are its own. The thread is
 * traced only for that one call. When it stops in the new image, the bootstrap code is put over the page of the entry
 * point and the thread is let go. A program that cannot be treated so runs natively, and the profile says so. */
#include "run/server.h"

#include "abi/hosted.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Offsets in a tracee's registers. <sys/user.h> has them only on an x86-64 host. */
enum { USER_RIP = 16 * 8, USER_CS = 17 * 8 };
enum { CODE_SEGMENT_64 = 0x33 };

/* The path as this process can reach it. */
static char *locate(pid_t pid, int folder, const char *path)
{
    Arena scratch = {0};
    const char *start = *path == '/'         ? "root"
                        : folder == AT_FDCWD ? "cwd/"
                                             : arena_printf(&scratch, "fd/%d%s", folder, *path ? "/" : "");
    const char *rest =
        has_prefix(path, "/proc/self/") ? path + strlen("/proc/self/") : arena_printf(&scratch, "%s%s", start, path);
    char *resolved = realpath(arena_printf(&scratch, "/proc/%d/%s", pid, rest), NULL);
    arena_free(&scratch);
    return resolved ? resolved : strdup(path);
}

/* Under ptrace, such a program would run without its privileges. */
static bool is_privileged(const char *path)
{
    struct stat status;
    return (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
            ((status.st_mode & S_ISUID) || (status.st_mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP))) ||
           getxattr(path, "security.capability", NULL, 0) > 0;
}

/* The first thread's windows must fit under `ulimit -v`, and leave as much again as one for everything else. */
static bool has_room(const Server *server, pid_t pid)
{
    struct rlimit limit;
    rlim_t windows = server->session.shared->is_selective ? 2 : 1;
    return prlimit(pid, RLIMIT_AS, NULL, &limit) != 0 || limit.rlim_cur >= (windows + 1) * HOSTED_WINDOW_SIZE;
}

static Exec *find_exec(Server *server, pid_t tid)
{
    for (Exec *exec = server->execs; exec < server->execs + MOST_EXECS; exec++)
        if (exec->tid == tid)
            return exec;
    return NULL;
}

static void forget(Exec *exec)
{
    if (!exec)
        return;
    free(exec->path);
    *exec = (Exec){0};
}

/* Nothing says when a native exec has succeeded, so those entries are overwritten in turn. */
static Exec *free_entry(Server *server)
{
    for (size_t tries = 0; tries < MOST_EXECS; tries++) {
        Exec *exec = &server->execs[server->next_exec++ % MOST_EXECS];
        if (!exec->tid || exec->reason) {
            forget(exec);
            return exec;
        }
    }
    return NULL;
}

bool follow_exec(Server *server, Exec exec, int folder, const char *path, bool is_possible)
{
    if (exec.tid)
        forget(find_exec(server, exec.tid));
    Exec *entry = exec.tid ? free_entry(server) : NULL;
    exec.path = locate(exec.pid, folder, path);
    if (exec.path && is_privileged(exec.path))
        exec.reason = NATIVE_PRIVILEGED;
    else if (!entry || !is_possible || !has_room(server, exec.pid) ||
             ptrace(PTRACE_SEIZE, exec.tid, NULL, PTRACE_O_TRACEEXEC) != 0)
        exec.reason = NATIVE_UNTRACEABLE;
    if (exec.reason && exec.path)
        writer_add_native(server->writer, exec.path, exec.reason, 1);
    if (entry)
        *entry = exec;
    else
        free(exec.path);
    return !exec.reason;
}

bool answer_exec(Server *server, Mailbox *box)
{
    box->data[PATH_MAX] = 0;
    Exec exec = {box->pid, box->tid, box->process, .signal_mask = box->signal_mask};
    return follow_exec(server, exec, box->descriptor, (const char *)box->data, box->flags);
}

/* The signal to pass on to a stopped thread, if that is why it stopped. */
static intptr_t pending_signal(int status)
{
    return status >> 16 ? 0 : WSTOPSIG(status);
}

bool answer_cancel_exec(Server *server, Mailbox *box)
{
    Exec *exec = box->tid ? find_exec(server, box->tid) : NULL;
    if (!exec)
        return false;
    int status = 0;
    if (exec->reason && exec->path)
        writer_add_native(server->writer, exec->path, exec->reason, -1);
    if (!exec->reason && ptrace(PTRACE_INTERRUPT, exec->tid, NULL, NULL) == 0 &&
        TEMP_FAILURE_RETRY(waitpid(exec->tid, &status, __WALL)) > 0 && WIFSTOPPED(status))
        ptrace(PTRACE_DETACH, exec->tid, NULL, pending_signal(status));
    forget(exec);
    return true;
}

static bool poke(pid_t pid, uint64_t address, const void *data, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(long))
        if (ptrace(PTRACE_POKEDATA, pid, address + done, load_uint((const uint8_t *)data + done, sizeof(long))) != 0)
            return false;
    return true;
}

static NativeReason inject(const Server *server, pid_t pid, const Exec *exec)
{
    const SessionFile *session = &server->session;
    errno = 0;
    uint64_t entry = (uint64_t)ptrace(PTRACE_PEEKUSER, pid, (long)USER_RIP, NULL);
    long segment = ptrace(PTRACE_PEEKUSER, pid, (long)USER_CS, NULL);
    if (errno)
        return NATIVE_UNTRACEABLE;
    if (segment != CODE_SEGMENT_64)
        return NATIVE_ARCHITECTURE;
    Bootstrap bootstrap = {session->runtime_offset, session->runtime_size, entry, exec->signal_mask, ""};
    (void)snprintf(bootstrap.path, sizeof bootstrap.path, "/proc/%d/fd/%d", getpid(), session->descriptor);
    uint64_t page = entry - entry % server->target->page_size;
    uint64_t all_signals = UINT64_MAX; /* until the runtime is ready */
    bool is_injected = poke(pid, page, session->bootstrap.data, session->bootstrap.size) &&
                       poke(pid, page + session->bootstrap.size, &bootstrap, sizeof bootstrap) &&
                       ptrace(PTRACE_POKEUSER, pid, (long)USER_RIP, page) == 0;
    if (is_injected)
        ptrace(PTRACE_SETSIGMASK, pid, sizeof all_signals, &all_signals);
    return is_injected ? 0 : NATIVE_UNTRACEABLE;
}

/* A thread that was not its process's first has taken that one's id. */
static void on_exec(Server *server, pid_t pid)
{
    unsigned long former_tid = 0;
    ptrace(PTRACE_GETEVENTMSG, pid, NULL, &former_tid);
    Exec *exec = former_tid ? find_exec(server, (pid_t)former_tid) : NULL;
    if (exec) {
        if (exec->process < server->processes.count && server->processes.items[exec->process].pid == pid)
            server->processes.items[exec->process].has_ended = true;
        NativeReason reason = inject(server, pid, exec);
        if (reason) {
            ptrace(PTRACE_SETSIGMASK, pid, sizeof exec->signal_mask, &exec->signal_mask);
            writer_add_native(server->writer, exec->path ? exec->path : "", reason, 1);
        } else {
            VEC_PUSH(&server->arena, server->starting, pid);
        }
    }
    forget(exec);
    ptrace(PTRACE_DETACH, pid, NULL, NULL);
}

bool tend_execs(Server *server)
{
    int status;
    pid_t tid;
    while ((tid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        if (!WIFSTOPPED(status))
            forget(find_exec(server, tid));
        else if (status >> 16 == PTRACE_EVENT_EXEC)
            on_exec(server, tid);
        else
            ptrace(status >> 16 == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP ? PTRACE_LISTEN : PTRACE_CONT, tid,
                   NULL, pending_signal(status));
    }
    return tid == 0;
}
