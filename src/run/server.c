/* server.c: the supervisor's life: leave the terminal, answer questions, and end with the last process. */
#include "run/server.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NAP_NANOSECONDS = 100 * 1000 * 1000, SPINS = 2000 };

static Session *session_to_ring;

static void on_child(int number)
{
    (void)number;
    __atomic_fetch_add(&session_to_ring->doorbell, 1, __ATOMIC_SEQ_CST);
}

/* A tool may print as it instruments, so the user's streams stay open for as long as the command holds them too. */
static void detach(Server *server, int channel)
{
    server->terminal = isatty(STDERR_FILENO) ? STDERR_FILENO : -1;
    int kept[] = {STDOUT_FILENO,
                  STDERR_FILENO,
                  channel,
                  server->session.descriptor,
                  server->session.store,
                  server->feed.socket,
                  server->writer->descriptor};
    leave_terminal("inlay-server", kept, COUNT_OF(kept));
    struct rlimit files; /* each module keeps one open */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    session_to_ring = server->session.shared;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = on_child}, NULL);
}

static void introduce(const Server *server)
{
    Session *session = server->session.shared;
    _Static_assert(sizeof(pthread_mutex_t) <= sizeof session->lifeline, "the lifeline holds a mutex");
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init((pthread_mutex_t *)session->lifeline, &attributes);
    pthread_mutex_lock((pthread_mutex_t *)session->lifeline);
    session->supervisor = getpid();
    session->profile = server->writer->descriptor;
    session->store = server->session.store;
    (void)snprintf(session->descriptors, sizeof session->descriptors, "/proc/%d/fd/", session->supervisor);
}

static bool answer_all(Server *server)
{
    static bool (*const answers[])(Server *, Mailbox *) = {
        [ASK_PROCESS] = answer_process,
        [ASK_THREAD] = answer_thread,
        [ASK_COUNTERS] = answer_counters,
        [ASK_CODE] = answer_code,
        [ASK_EVENT_TABLE] = answer_event_table,
        [ASK_FRAGMENT] = answer_fragment,
        [ASK_EXEC] = answer_exec,
        [ASK_CANCEL_EXEC] = answer_cancel_exec,
        [ASK_NOTE_NATIVE] = answer_native,
        [ASK_TOOL_CHUNK] = answer_tool_chunk,
    };
    Session *session = server->session.shared;
    bool was_asked = false;
    for (Mailbox *box = session->boxes;
         box < session->boxes + __atomic_load_n(&session->boxes_used, __ATOMIC_ACQUIRE) &&
         box < session->boxes + MAILBOXES;
         box++) {
        if (__atomic_load_n(&box->state, __ATOMIC_ACQUIRE) != BOX_ASKING)
            continue;
        box->is_granted = box->question < COUNT_OF(answers) && answers[box->question](server, box);
        __atomic_store_n(&box->state, BOX_ANSWERED, __ATOMIC_RELEASE);
        syscall(SYS_futex, &box->state, FUTEX_WAKE, 1, NULL, NULL, 0);
        was_asked = true;
    }
    return was_asked;
}

/* Its parent may never collect it, or may itself need a mailbox first. */
static bool is_zombie(pid_t tid)
{
    char path[64], text[128] = "";
    (void)snprintf(path, sizeof path, "/proc/%d/stat", tid);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    const char *name_end = file >= 0 && read(file, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    if (file >= 0)
        close(file);
    return name_end && has_prefix(name_end, ") Z");
}

static bool has_free_mailbox(const Session *session)
{
    for (const Mailbox *box = session->boxes; box < session->boxes + MAILBOXES; box++)
        if (__atomic_load_n(&box->state, __ATOMIC_RELAXED) == BOX_FREE)
            return true;
    return false;
}

/* A thread that is killed while it asks leaves its mailbox taken. */
static void free_abandoned_mailboxes(Session *session)
{
    for (uint32_t i = 0; i < session->boxes_used && i < MAILBOXES; i++) {
        Mailbox *box = &session->boxes[i];
        pid_t tid = __atomic_load_n(&box->tid, __ATOMIC_ACQUIRE);
        if (tid > 0 && (!is_alive(tid) || is_zombie(tid)) &&
            __atomic_compare_exchange_n(&box->tid, &tid, 0, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
            __atomic_store_n(&box->state, BOX_FREE, __ATOMIC_RELEASE);
    }
}

/* Each process holds a shared lock on the session's file through its mapping. */
static bool has_processes(Server *server)
{
    bool is_starting = tend_execs(server);
    VEC_EACH (pid, server->starting)
        is_starting |= is_alive(*pid);
    return is_starting || flock(server->session.descriptor, LOCK_EX | LOCK_NB) != 0;
}

/* Questions come in bursts, and waking a sleeping process takes longer than most answers. Gives false after a nap. */
static bool wait_for_doorbell(Session *session, uint32_t last_rung, bool expects_more)
{
    for (int spins = 0; expects_more && spins < SPINS; spins++) {
        if (__atomic_load_n(&session->doorbell, __ATOMIC_ACQUIRE) != last_rung)
            return true;
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
    __atomic_store_n(&session->is_asleep, true, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &session->doorbell, FUTEX_WAIT, last_rung, &(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL,
            0);
    __atomic_store_n(&session->is_asleep, false, __ATOMIC_SEQ_CST);
    return __atomic_load_n(&session->doorbell, __ATOMIC_ACQUIRE) != last_rung;
}

/* The command sends a byte when the program has ended, and waits for the channel to close. If the command was killed
 * instead, the program goes with it, as it would have natively. Gives whether the program may still be running. */
static bool tend_command(int channel, int program)
{
    char byte;
    ssize_t got = recv(channel, &byte, 1, MSG_DONTWAIT);
    if (got == 0) {
        syscall(SYS_pidfd_send_signal, program, SIGKILL, NULL, 0);
        poll(&(struct pollfd){program, POLLIN, 0}, 1, NAP_NANOSECONDS / 1000 / 1000);
    }
    return got < 0;
}

static void dismiss_command(Server *server, int channel)
{
    if (channel < 0)
        return;
    const char *failure = server->feed.failure ? server->feed.failure : "";
    server->terminal = -1;
    silence_streams(STDIN_FILENO, STDERR_FILENO);
    message_send(channel, *failure ? OUTCOME_FAILURE : OUTCOME_RESULTS,
                 (Slice){(const uint8_t *)failure, strlen(failure)}, (Slice){0});
    close(channel);
}

_Noreturn void serve(const RunOptions *options, const Target *target, SessionFile session, ProfileWriter *writer,
                     int channel, int consumer, const char *program)
{
    Server server = {
        .options = options, .target = target, .session = session, .writer = writer, .feed.socket = consumer};
    detach(&server, channel);
    introduce(&server);
    FirstExec first;
    if (recv(channel, &first, sizeof first, MSG_WAITALL) != sizeof first)
        _exit(EXIT_FAILURE);
    int first_process = (int)syscall(SYS_pidfd_open, first.pid, 0);
    char is_followed = follow_exec(&server, (Exec){first.pid, first.pid, NO_ID, .signal_mask = first.signal_mask},
                                   AT_FDCWD, program, true);
    (void)send(channel, &is_followed, 1, 0);
    cache_open(&server.cache);
    start_feed(&server);

    for (;;) {
        uint32_t rung = __atomic_load_n(&session.shared->doorbell, __ATOMIC_ACQUIRE);
        bool was_asked = answer_all(&server);
        tend_execs(&server);
        tend_consumer(&server);
        if (channel < 0 || !tend_command(channel, first_process)) {
            if (!has_processes(&server))
                break;
            if (channel >= 0)
                collect_results(&server, NOTICE_INTERIM);
            dismiss_command(&server, channel);
            channel = -1;
        }
        if (!wait_for_doorbell(session.shared, rung, was_asked) || !has_free_mailbox(session.shared))
            free_abandoned_mailboxes(session.shared);
    }
    if (!session.shared->exec_error) /* else the tool's earlier files must stay, as the earlier profile does */
        collect_results(&server, NOTICE_END);
    flock(writer->descriptor, LOCK_UN);
    dismiss_command(&server, channel);
    _exit(EXIT_SUCCESS);
}
