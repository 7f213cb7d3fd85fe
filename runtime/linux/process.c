/* process.c: set up the shared state, and bring each new module, thread and child process into it.
 *
 * There is no constructor to wait for: ifunc resolvers run before any. Whichever door is used first does the work. */
#include "runtime/linux/process.h"

#define SIGNATURE_BASE UINT64_C(0x79616c6e49000000)

enum { STACK_SIZE = 64 * 1024, PATIENCE = 100000, NO_SUCH_ADVICE = -1 };

static void map_process(void)
{
    Process *process = the_process();
    if (map_if_free((uintptr_t)process, sizeof *process)) {
        SYSTEM(SYS_madvise, process, PAGE, MADV_WIPEONFORK);
        if (SYSTEM(SYS_madvise, process, PAGE, NO_SUCH_ADVICE) == 0)
            process->emulated_pid = (int32_t)SYSTEM(SYS_getpid);
        __atomic_store_n(&process->signature, SIGNATURE_BASE + RUNTIME_VERSION, __ATOMIC_RELEASE);
        return;
    }
    uint64_t signature = 0; /* another thread may have only just mapped it */
    for (int tries = 0; tries < PATIENCE && is_readable(&process->signature); tries++) {
        if ((signature = __atomic_load_n(&process->signature, __ATOMIC_ACQUIRE)) != 0)
            break;
        SYSTEM(SYS_sched_yield);
    }
    if (signature >> 16 != SIGNATURE_BASE >> 16)
        give_up("the addresses from " SPELLED(WINDOW_CONTROL) " to 0x100000" ABOVE_FIXED_BASE " are not free");
    if (signature != SIGNATURE_BASE + RUNTIME_VERSION)
        give_up("its modules come from different versions of Inlay; rewrite them all with one");
}

/* An emulator may ignore all advice. There a child of vfork has its own memory too, so a new id can only mean a fork.
 */
static void wipe_if_forked(Process *process)
{
    if (!process->emulated_pid || process->emulated_pid == SYSTEM(SYS_getpid))
        return;
    process->emulated_pid = (int32_t)SYSTEM(SYS_getpid);
    memset(process->first_page, 0, SMALLEST_PAGE);
    for (size_t i = 0; i < process->thread_count; i++)
        *(Control *)(process->threads[i].window + WINDOW_CONTROL) = (Control){0};
}

typedef struct {
    void (*function)(Process *, void *);
    void *argument;
} Task;

static void on_fork(void);
static void attach_slowly(Process *process, void *start);

static void run_locked(void *argument)
{
    const Task *task = argument;
    Process *process = the_process();
    for (uint32_t tid = (uint32_t)SYSTEM(SYS_gettid), none = 0;
         !__atomic_compare_exchange_n(&process->lock, &none, tid, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED); none = 0)
        SYSTEM(SYS_sched_yield);
    process->profile.descriptor = -1;
    task->function(process, task->argument);
    finish_writing(&process->profile);
    bool must_watch =
        !process->watches_forks && (inlay_descriptor.flags & (MODULE_HAS_LOADER | MODULE_IS_LIBC)) == MODULE_HAS_LOADER;
    process->watches_forks |= (inlay_descriptor.flags & (MODULE_HAS_LOADER | MODULE_IS_LIBC)) != 0;
    __atomic_store_n(&process->lock, 0, __ATOMIC_RELEASE);
    if (must_watch)
        watch_forks(process, on_fork);
    if (task->function == attach_slowly &&
        (inlay_descriptor.flags & (MODULE_HAS_LOADER | MODULE_IS_LIBC | MODULE_CALLS_CLONE)) == MODULE_HAS_LOADER)
        watch_ends(process);
    if (task->function == attach_slowly && (inlay_descriptor.flags & MODULE_SETS_CANCELLING))
        watch_cancellation(process);
}

/* If the program has used up its address space, its own stack has to do. */
void run_exclusively(void (*function)(Process *, void *), void *argument)
{
    Task task = {function, argument};
    uint64_t mask = block_signals();
    uintptr_t stack = map_memory(0, STACK_SIZE, PROT_READ | PROT_WRITE);
    if (stack) {
        call_on_stack(run_locked, &task, (void *)(stack + STACK_SIZE));
        SYSTEM(SYS_munmap, stack, STACK_SIZE);
    } else {
        run_locked(&task);
    }
    restore_signals(mask);
}

/* A child of fork starts a profile of its own, with the modules that it has inherited. */
static void become_live(Process *process, const uintptr_t *start)
{
    bool is_child = process->has_started;
    recall_window();
    if (!is_child)
        read_launch(&process->launch, start);
    start_profile(process, is_child);
    keep_only_this_thread(process);
    for (Module *module = process->modules; module < process->modules + process->module_count; module++) {
        module->is_in_profile = false;
        if (is_loaded(module))
            publish_module(process, module);
        else
            for (size_t i = 0; i < process->thread_count; i++)
                map_counters(process, module, &process->threads[i]);
    }
    process->has_started = process->is_live = true;
    if (process->probes_identity)
        notify_probes(PROBES_FORK, 0, 0, 0);
    if (process->thread_count)
        start_thread_probes(process);
}

static bool has_own_window(void)
{
    return (inlay_descriptor.flags & MODULE_OWNS_WINDOW) || recall_window() ||
           CONTROL_WORD(tid) == (uintptr_t)SYSTEM(SYS_gettid);
}

static void attach_slowly(Process *process, void *start)
{
    if (!process->is_live)
        become_live(process, start);
    const ModuleData *data = module_data(&inlay_descriptor);
    bool is_new = !data->is_attached;
    if (is_new)
        add_module(process, &inlay_descriptor);
    if (!has_own_window())
        add_thread(process);
    if (is_new && inlay_descriptor.probes)
        introduce_module(&inlay_descriptor, process->modules[data->index].offset);
}

static void restart_in_child(Process *process, void *unused)
{
    (void)unused;
    if (!process->is_live)
        become_live(process, NULL);
}

/* This may run in a copy of the runtime whose module is gone, so it must not look for that module's data. */
static void on_fork(void)
{
    wipe_if_forked(the_process());
    run_exclusively(restart_in_child, NULL);
}

void attach(const uintptr_t *start, bool has_thread_pointer)
{
    ModuleData *data = module_data(&inlay_descriptor);
    bool is_attached = __atomic_load_n(&data->is_attached, __ATOMIC_ACQUIRE);
    if (!is_attached)
        map_process();
    wipe_if_forked(the_process());
    if (!is_attached || !the_process()->is_live || !has_own_window())
        run_exclusively(attach_slowly, (void *)start);
    remember_window(data, has_thread_pointer);
}
