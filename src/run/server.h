/* server.h: the supervisor of a run. It holds all that is too heavy to put inside the program: the translator, the
 * cache, the profile's layout, and the ptrace calls that carry the runtime across an exec. It has one thread. */
#ifndef INLAY_RUN_SERVER_H
#define INLAY_RUN_SERVER_H

#include "abi/session.h"
#include "base/cache.h"
#include "run/bundle.h"

#include <sys/types.h>

/* The session's file holds the Session and then the hosted runtime. */
typedef struct {
    int descriptor;
    Session *shared;
    Slice bootstrap; /* its code */
    uint64_t runtime_offset, runtime_size;
} SessionFile;

typedef struct {
    uint32_t module;
    uint64_t offset;
} CounterChunk;

/* One thread's place in the profile. Its index is its number there. */
typedef struct {
    uint32_t tid;
    VEC(CounterChunk) chunks;
} Seat;

typedef struct {
    uint32_t number, program;
    pid_t pid;
    bool has_ended;
    Slice command;
    VEC(uint32_t) seats;
    size_t seats_taken;
} Process;

typedef struct {
    const char *path;
    uint32_t rank; /* ranks never take over each other's counters */
    VEC(uint32_t) processes;
    size_t next_to_probe;
} Program;

/* A file that has been asked about. */
typedef struct {
    struct stat status;
    const char *path;
    uint32_t flags; /* AREA_MODULE and more, if it has a bundle */
    uint32_t number;
    CacheEntry bundle;
    uint64_t base, end;
    VEC(GElf_Phdr) segments;
} ModuleFile;

/* An exec that has been asked about. */
typedef struct {
    pid_t pid, tid;
    uint32_t process;
    uint64_t signal_mask;
    char *path;
    NativeReason reason; /* 0 if it is being followed */
} Exec;

typedef struct {
    uint64_t key; /* 0 in an empty slot */
    uint32_t pool, first_counter, first_event;
} KnownFragment;

typedef struct {
    uint32_t pool, next_counter, next_event;
    bool has_pool;
    KnownFragment *known;
    size_t count, capacity;
} Fragments;

enum { MOST_EXECS = 256 };

typedef struct {
    Arena arena;
    const RunOptions *options;
    const Target *target;
    SessionFile session;
    ProfileWriter *writer;
    Cache cache;
    int terminal; /* for progress; negative if there is none */
    VEC(Program) programs;
    VEC(Process) processes;
    VEC(Seat) seats;
    VEC(ModuleFile) modules;
    VEC(uint64_t) counter_counts; /* by module number */
    VEC(uint64_t) event_tables;
    Fragments fragments;
    Exec execs[MOST_EXECS]; /* a `tid` of 0 is a free entry */
    size_t next_exec;
    VEC(pid_t) starting; /* processes that have been given the runtime but have not yet spoken */
} Server;

/* session.c */
bool session_create(const Target *target, const RunOptions *options, SessionFile *out, Error *err);
void session_ring(Session *session);

/* server.c. Serves until every process has gone. `channel` is a socket to the command (launch.c). */
_Noreturn void serve(const RunOptions *options, const Target *target, SessionFile session, ProfileWriter *writer,
                     int channel, const char *program);

/* What the command's child sends before its exec. The answer is one byte: whether it will be followed. */
typedef struct {
    pid_t pid;
    uint64_t signal_mask;
} FirstExec;

/* The answer_* functions fill in the mailbox, and give whether the request is granted. */

/* processes.c */
bool answer_process(Server *server, Mailbox *box);
bool answer_thread(Server *server, Mailbox *box);
bool answer_counters(Server *server, Mailbox *box);
bool answer_event_table(Server *server, Mailbox *box);
bool answer_native(Server *server, Mailbox *box);
void note_counter_count(Server *server, uint32_t module, uint64_t count);
bool is_alive(pid_t pid);

/* modules.c, fragments.c */
bool answer_code(Server *server, Mailbox *box);
bool answer_fragment(Server *server, Mailbox *box);
FragmentOrigin find_origin(Server *server, pid_t tid, const FragmentCode *code);

/* exec.c */
bool follow_exec(Server *server, Exec exec, int folder, const char *path, bool is_possible);
bool answer_exec(Server *server, Mailbox *box);
bool answer_cancel_exec(Server *server, Mailbox *box);
/* Deals with the traced threads that have stopped or ended. Gives whether any exec is still being followed. */
bool tend_execs(Server *server);

#endif
