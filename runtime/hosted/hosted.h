/* hosted.h: the runtime that `inlay run` puts into a process.
 *
 * The program's own code never runs: every original address is looked up, and translated if it is new. A thread in
 * the runtime has its registers saved in its window, and a signal that arrives meanwhile is put off until it leaves.
 * Light work runs on the program's stack without a lock. Heavy work runs with signals blocked on the thread's own
 * stack, and takes the lock if it changes what threads share. */
#ifndef INLAY_RUNTIME_HOSTED_HOSTED_H
#define INLAY_RUNTIME_HOSTED_HOSTED_H

#include "abi/hosted.h"
#include "abi/session.h"
#include "runtime/probes.h"

#pragma GCC visibility push(hidden)

enum { SIGNALS = 65, STACK_SIZE = 64 * 1024, LONGEST_INSTRUCTION = 15 };

typedef struct {
    uintptr_t handler, flags, restorer;
    uint64_t mask;
} SignalAction;

/* A signal that came while the thread was in the runtime: a copy of the frame that the kernel built for it. */
typedef struct PutOff {
    struct PutOff *next;
    uintptr_t address, size;
    int number;
    SignalFrame frame; /* and all that followed it */
} PutOff;

/* A window, its counters and a stack. Another thread can take them over when this one has ended. */
typedef struct Thread {
    struct Thread *next;
    uintptr_t window, stack;
    uintptr_t idle_window; /* whose counters nobody reads, for while the thread is outside what was selected */
    PutOff *spares;
    uint64_t waited; /* the ticks by which its own clock is behind the run's */
    uint32_t number; /* in the profile, or NO_ID */
    uint32_t is_free;
    bool has_counters;
} Thread;

/* How long a thread waits before it checks that whoever it waits for is alive. */
#define PATIENCE (&(struct timespec){.tv_nsec = 100 * 1000 * 1000})

/* At SAVED_REGISTERS in the window in use. */
typedef struct Control {
    uintptr_t registers[REGISTER_COUNT], flags, next, stack_limit;
    uint64_t deferred; /* signals that are blocked only until the thread leaves the runtime */
    uint64_t mask;     /* as it was when the thread last blocked them all */
    uintptr_t stack;
    struct Control *self;
    PutOff *put_off;       /* outermost first; while there are any, every signal is blocked */
    uint64_t handler_mask; /* what the innermost one's handler is to start with */
    Thread *thread;
    SignalAction *actions; /* as the program set them */
    uintptr_t native_from; /* the address where the thread left the copy for good, if `is_native` */
    int32_t tid;
    int32_t host; /* a guest's parent process, which it may outlive */
    uint32_t region_depth;
    bool is_native;
    bool repeats_exec; /* a signal got in before its last attempt */
    bool is_guest;     /* a child of vfork, using its parent's Thread */
} Control;

_Static_assert(SAVED_REGISTERS + offsetof(Control, put_off) == SAVED_PUT_OFF, "assembly knows these offsets");

/* Counters, with their place in every window: a module's, or those of a pool of fragments. */
typedef struct Counted {
    struct Counted *next;
    uint32_t number; /* in the profile, or NO_ID */
    uint64_t offset, size;
} Counted;

/* The copy of a module or of a fragment of generated code. It stays mapped while a thread may be in it. */
typedef struct Unit {
    ModuleDescriptor descriptor; /* first, so that one leads to the other */
    struct Unit *next;           /* among the modules, or the fragments that are not retired */
    struct Record *records;
    const Counted *counted;
    uint32_t first_event;
    bool is_dormant; /* its original cannot be run at present, or is gone */
    bool is_module;
    bool is_verified;     /* it checks its original's bytes as it runs */
    bool is_unmapped;     /* a module whose original is all gone */
    uintptr_t start, end; /* a module's bundle, or a fragment's original */
    const uint8_t *bytes; /* what that original held */
} Unit;

typedef struct Record {
    uintptr_t original, copy;
    struct Record *next_in_chain, *next_in_unit;
    const Unit *unit;
    uint32_t side; /* if not 0, `copy` is inside a block, so each use is a cut and the cache must not hold it */

} Record;

typedef struct {
    size_t count;
    Record *heads[];
} Chains;

/* What is known about some addresses that hold code. */
typedef struct {
    uintptr_t start, end;
    Unit *module;
    uint32_t flags; /* AREA_* */
} Area;

typedef struct {
    uintptr_t next, end;
} Pool;

typedef struct {
    uint32_t lock;
    uint32_t number;   /* the supervisor's, for this process */
    bool is_elsewhere; /* in another pid namespace */
    bool has_native_threads;
    bool diverts_threads; /* a handler has changed where a thread goes on */
    Session *session;
    ProfileHeader *header;
    void *store;            /* its first page; NULL if the tool has no probes */
    uint64_t random, forks; /* for --repeatable */
    uintptr_t next_hint;
    Pool memory, code;
    Thread *threads;
    Counted *counted;
    Unit *modules, *fragments;
    Unit **fragments_by_copy;
    size_t fragment_count;
    Area *areas; /* by address */
    size_t area_count;
    EventTable events[MOST_EVENT_TABLES];
    size_t event_table_count;
    SignalAction actions[SIGNALS];
    Chains *chains;
    size_t record_count;
} Process;

_Static_assert(HOSTED_PROCESS + sizeof(Process) <= HOSTED_END, "the state must end below any program");

static inline Process *the_process(void)
{
    return fixed_address(HOSTED_PROCESS);
}

static inline bool has_probes(void)
{
    return the_process()->store;
}

static inline Control *this_control(void)
{
    return (Control *)window_word(SAVED_SELF);
}

static inline Control *control_in(uintptr_t window)
{
    return (Control *)(window + SAVED_REGISTERS);
}

/* entry.S */
extern const char inlay_start[], inlay_signal[], inlay_leaving[], inlay_left[], inlay_exec_call[];
extern const int32_t inlay_entries[ENTRY_COUNT]; /* each from its own address */
/* Goes on at `next` with the saved registers. */
_Noreturn void inlay_resume(void);
/* The same, for an original address. */
_Noreturn void inlay_go_to(uintptr_t address);
_Noreturn void inlay_sigreturn(SignalContext *context);
/* Makes a clone call whose child starts on a stack that `call` names, in start_child. */
long inlay_clone(const long call[6], Control *child);
/* Makes the saved system call, unless a signal has been put off. Then it gives the call's number. */
long inlay_exec(void);
/* Uses no stack between freeing the Thread and ending. */
_Noreturn void inlay_exit(uint32_t *is_free, long status);

/* dispatch.c, called by entry.S. The light one gives false if there is heavy work to do. */
bool on_light_entry(unsigned entry, uintptr_t argument);
_Noreturn void on_heavy_entry(unsigned entry, uintptr_t argument);
/* Where to go on for an original address; that address itself if it must run, or fault, natively. */
uintptr_t enter(Control *control, uintptr_t address);
/* Notes that the thread leaves the copy at an address; or that it did not after all, since that instruction faulted. */
void set_native(Control *control, bool is_native, uintptr_t address);

/* start.c */
_Noreturn void start(const Bootstrap *bootstrap, long session_file, uintptr_t *stack);

/* support.c */
void lock(void);
void unlock(void);
/* Blocks every signal until the thread leaves the runtime. */
void hold_signals(Control *control);
/* Zeroed pages, away from where the program's own go; or 0. */
uintptr_t map_aside(size_t size, int protection);
/* Memory that is never freed; or NULL. */
void *allocate(Pool *pool, size_t size, int protection);
/* The same, for data that the program cannot go on without: never NULL. */
void *allocate_for_translation(size_t size);

/* ask.c */
/* A mailbox with the question and the asker filled in, or NULL if the supervisor is gone. */
Mailbox *open_mailbox(Question question);
/* Waits for the answer. False if it is no, or never comes. */
bool ask(Mailbox *box);
void close_mailbox(Mailbox *box);
long open_supervisors_file(int descriptor, int flags);
/* Wakes the process that takes a tool's records, and gives whether it is still there. */
bool ring_consumer(void);
/* Maps more of the file whose first page is mapped, at `address` or anywhere if that is 0. Gives 0 on failure. */
uintptr_t map_part(const void *first_page, uint64_t offset, uint64_t size, uintptr_t address);

/* clock.c */
uint64_t read_clock(bool is_shared);
/* The time between these is Inlay's, and not the program's. The second takes what the first gives. */
uint64_t begin_wait(void);
void end_wait(uint64_t start);

/* counters.c */
/* Marks the profile as incomplete; `what` is a PROFILE_LOST_* bit. */
void note_loss(uint32_t what);
/* Tells the supervisor of this process, and gives the thread counters there. */
void announce_process(Thread *thread);
Thread *new_thread(void);
void unmap_windows(const Thread *thread);
/* For the calling thread. */
void give_counters(Thread *thread);
/* A Thread for a new thread: one that is free, or else a new one. NULL if there is no memory. */
Thread *claim_thread(void);
/* Moves the calling thread's Control to the window that it should now be using. */
Control *settle_in_window(Control *control, Thread *thread);
/* NULL if the windows are full. */
const Counted *find_counted(uint32_t number, uint64_t counter_count, uint64_t preferred_offset);
/* If `may_wait`, signals must be held. Otherwise gives false where it would have to wait. */
bool record_cut(const Control *control, const Unit *unit, const Spot *spot, int departures, bool may_wait);

/* tool.c. The second leaves the thread in one of its windows; both it and the third need signals blocked. */
void start_probes(const ProbeHeader *image);
void start_thread_probes(Thread *thread);
void end_thread_probes(Thread *thread);

/* areas.c */
/* The area that holds an address, asking the supervisor if need be; or NULL. */
const Area *find_area(uintptr_t address);
/* The area of an executable address, made wide enough to hold the instruction there. */
Area widen_area(uintptr_t address);
void on_protected(uintptr_t start, uint64_t size, int protection);
void on_unmapped(uintptr_t start, uint64_t size);
void on_written(uintptr_t start, uint64_t size);
bool meets_area(uintptr_t start, uintptr_t end);

/* written_code.c. The first is light work; the second makes a call that it has picked out. */
bool may_write_code(const Control *control);
long write_code(const Control *control);

/* units.c */
/* The unit for the supervisor's answer to ASK_CODE, or NULL. */
Unit *load_module(const Mailbox *box);
Unit *load_fragment(uintptr_t address);
Unit *unit_of_copy(uintptr_t address);
/* The addresses have changed in a way that `flags` describes; 0 if they are gone. */
void review_fragments(uintptr_t start, uintptr_t end, uint32_t flags);

/* records.c */
const Record *find_record(uintptr_t address);
const Record *add_record(Unit *unit, const Spot *spot);
/* The copy of an entry in a module that is awake, or 0. */
uintptr_t module_entry(const Unit *unit, uintptr_t address);
void cache_entry(const Control *control, const Unit *unit, uintptr_t original, uintptr_t copy);
void set_dormant(Unit *unit, bool is_dormant);
/* Makes the unit dormant, with nothing to wake. */
void forget_records(Unit *unit);

/* calls.c, tasks.c, signals.c. These give the system call's result. */
long make_system_call(Control *control);
long make_task(Control *control);
long make_exec(Control *control);
_Noreturn void start_child(Control *control);
long set_signal_action(Control *control);
_Noreturn void return_from_signal(Control *control);
/* Gives the program's handler for a native thread, and 0 for a signal that was put off; otherwise does not return. */
uintptr_t on_signal(SignalFrame *frame, int number);
_Noreturn void deliver_put_off(void);

/* Has the thread come back for the same system call once a handler has run. Gives what to leave in rax. */
static inline long repeat_system_call(Control *control)
{
    enum { VISIT_SIZE = 14 };
    control->next -= VISIT_SIZE;
    return (long)control->registers[RAX];
}

static inline long pass_system_call(const Control *control)
{
    const uintptr_t *r = control->registers;
    return SYSTEM((long)r[RAX], r[RDI], r[RSI], r[RDX], r[R10], r[R8], r[R9]);
}

#pragma GCC visibility pop

#endif
