/* server.h: the supervisor of a run. It holds all that is too heavy to put inside the program: the translator, the
 * cache, the profile's layout, and the ptrace calls that carry the runtime across an exec. It has one thread. */
#ifndef INLAY_RUN_SERVER_H
#define INLAY_RUN_SERVER_H

#include "abi/session.h"
#include "abi/store.h"
#include "base/cache.h"
#include "run/bundle.h"
#include "run/mappings.h"
#include "run/notices.h"

#include <sys/types.h>

/* The session's file holds the Session and then the hosted runtime. */
typedef struct {
    int descriptor;
    int store; /* for the chunks of a tool's probes; negative if it has none */
    Session *shared;
    StoreHeader *store_header;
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
    uint32_t pool, first_counter, first_event, first_site;
} KnownFragment;

/* The file that the latest fragment lay in. Reading a process's mappings for each would take most of the time. */
typedef struct {
    uint32_t process;
    Mapping mapping;
    MappedFile file;
} LatestFile;

typedef struct {
    uint32_t pool, next_counter, next_event, next_site;
    bool has_pool;
    KnownFragment *known;
    size_t count, capacity;
    LatestFile latest_file;
} Fragments;

typedef struct {
    int socket; /* to the consumer; negative if there is none */
    Buffer message;
    uint64_t store_used;
    VEC(Span) free;      /* parts of the store */
    const char *failure; /* the tool's first; or NULL */
} Feed;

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
    Feed feed;
    Exec execs[MOST_EXECS]; /* a `tid` of 0 is a free entry */
    size_t next_exec;
    VEC(pid_t) starting; /* processes that have been given the runtime but have not yet spoken */
} Server;

/* session.c */
bool session_create(const Target *target, const RunOptions *options, SessionFile *out, Error *err);
/* False if it cannot be so large. */
bool resize_memory_file(int descriptor, uint64_t size);
void session_ring(Session *session);

/* detach.c */
/* Makes this a process that no key of the terminal reaches, with no descriptors but these, and no signal blocked. The
 * standard streams that are not kept lead nowhere. */
void leave_terminal(const char *name, const int *kept, size_t count);
void silence_streams(int first, int last);

/* consumer.c. Runs the tool's results part until the supervisor, at the other end of `socket`, has no more for it. */
_Noreturn void consume(const RunOptions *options, SessionFile session, const ProfileWriter *writer, int socket);

/* server.c. Serves until every process has gone. `channel` is a socket to the command (launch.c), on which it sends any
 * failure of the tool in the end. `consumer` is as in Feed. */
_Noreturn void serve(const RunOptions *options, const Target *target, SessionFile session, ProfileWriter *writer,
                     int channel, int consumer, const char *program);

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

/* activity.c */
typedef struct {
    double start, *used; /* in seconds; the second is each process's processor time */
    size_t count;
} Activity;

Activity watch_activity(Arena *arena, const Server *server);
/* Tells the run's clock what share of the time since then the program has worked. */
void report_activity(const Server *server, Activity before);

/* modules.c, fragments.c */
bool answer_code(Server *server, Mailbox *box);
bool answer_fragment(Server *server, Mailbox *box);
FragmentOrigin find_origin(Server *server, const Mailbox *box, const FragmentCode *code);

/* feed.c */
void start_feed(Server *server);
bool answer_tool_chunk(Server *server, Mailbox *box);
void tell_consumer(Server *server, NoticeKind kind, Notice notice, Slice rest);
void tend_consumer(Server *server);
/* Waits for them, and puts them into the profile. */
void collect_results(Server *server, NoticeKind request);
/* After the tool's first part has run. Once it has failed, the program runs on, and nothing that it records is read. */
bool check_tool(Server *server);

/* exec.c */
bool follow_exec(Server *server, Exec exec, int folder, const char *path, bool is_possible);
bool answer_exec(Server *server, Mailbox *box);
bool answer_cancel_exec(Server *server, Mailbox *box);
/* Deals with the traced threads that have stopped or ended. Gives whether any exec is still being followed. */
bool tend_execs(Server *server);

#endif
