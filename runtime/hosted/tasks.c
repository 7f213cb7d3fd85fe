/* tasks.c: new threads, new processes and new programs. */
#include "runtime/hosted/hosted.h"

#include <linux/prctl.h>
#include <linux/sched.h>

enum { GUEST_STACK_GAP = 1024 };

/* Any of the calls that make a task, as clone or clone3, with a stack that can be changed. */
typedef struct {
    long call[6];
    struct clone_args arguments;
    uint64_t flags;
    uintptr_t child_stack; /* where the program wants the child's stack pointer */
} Cloning;

static bool describe_cloning(const Control *control, Cloning *out)
{
    const uintptr_t *r = control->registers;
    *out = (Cloning){{SYS_clone, (long)r[RDI], (long)r[RSI], (long)r[RDX], (long)r[R10], (long)r[R8]},
                     .child_stack = r[RSI]};
    if (r[RAX] == SYS_fork || r[RAX] == SYS_vfork)
        *out = (Cloning){{SYS_clone, SIGCHLD | (r[RAX] == SYS_vfork ? CLONE_VM | CLONE_VFORK : 0)}, .child_stack = 0};
    out->flags = (uint64_t)out->call[1];
    if (r[RAX] == SYS_clone3) {
        size_t size = r[RSI] < sizeof out->arguments ? r[RSI] : sizeof out->arguments;
        if (size < CLONE_ARGS_SIZE_VER0 || !is_readable((const void *)r[RDI]) ||
            !is_readable((const char *)r[RDI] + size - sizeof(uint64_t)))
            return false;
        memcpy(&out->arguments, (const void *)r[RDI], size);
        out->call[0] = SYS_clone3;
        out->call[1] = (long)&out->arguments;
        out->call[2] = (long)size;
        out->flags = out->arguments.flags;
        out->child_stack = out->arguments.stack + out->arguments.stack_size;
    }
    if (!out->child_stack)
        out->child_stack = r[RSP];
    return true;
}

/* With 0, the child stays on the caller's stack. */
static void set_kernel_stack(Cloning *cloning, uintptr_t top)
{
    if (cloning->call[0] == SYS_clone) {
        cloning->call[2] = (long)top;
    } else {
        cloning->arguments.stack_size = top ? PAGE : 0;
        cloning->arguments.stack = top - cloning->arguments.stack_size;
    }
}

static void keep_only(Thread *kept)
{
    Process *process = the_process();
    for (const Thread *thread = process->threads; thread; thread = thread->next)
        if (thread != kept)
            unmap_windows(thread);
    process->threads = kept;
    kept->next = NULL;
}

/* The lock is held across the call, so that the child gets the shared state whole. */
static long make_process(Control *control, Cloning *cloning)
{
    set_kernel_stack(cloning, 0);
    lock();
    uint64_t forks = ++the_process()->forks;
    const long *call = cloning->call;
    long result = SYSTEM(call[0], call[1], call[2], call[3], call[4], call[5]);
    if (result == 0) {
        the_process()->is_elsewhere |= SYSTEM(SYS_getppid) == 0;
        control->registers[RSP] = cloning->child_stack;
        control->tid = (int32_t)SYSTEM(SYS_gettid);
        control->is_guest = false;
        the_process()->random =
            (the_process()->random + forks) * UINT64_C(0xd1342543de82ef95); /* a sequence of its own */
        keep_only(control->thread);
        announce_process(control->thread);
        if (has_probes()) {
            notify_probes(PROBES_FORK, 0, 0, 0);
            start_thread_probes(control->thread);
            settle_in_window(control, control->thread);
        }
    }
    unlock();
    return result;
}

_Noreturn void start_child(Control *control)
{
    control->tid = (int32_t)SYSTEM(SYS_gettid);
    control->registers[RAX] = 0;
    if (!control->thread->has_counters) {
        lock();
        give_counters(control->thread);
        unlock();
    }
    if (!control->is_guest)
        start_thread_probes(control->thread);
    settle_in_window(control, control->thread);
    inlay_resume();
}

/* The parent waits, so the child can use its window and the rest of its stack. It counts as the parent until exec. */
static long make_guest(Control *control, Cloning *cloning)
{
    Control parent = *control, child = *control;
    SignalAction actions[SIGNALS];
    memcpy(actions, control->actions, sizeof actions);
    child.actions = cloning->flags & CLONE_SIGHAND ? control->actions : actions;
    child.is_guest = true;
    child.host = cloning->flags & CLONE_PARENT ? 0 : (int32_t)SYSTEM(SYS_getpid);
    child.registers[RSP] = cloning->child_stack;
    child.stack = (stack_pointer() - GUEST_STACK_GAP) & ~(uintptr_t)15;
    set_kernel_stack(cloning, child.stack);
    long result = inlay_clone(cloning->call, &child);
    *control = parent;
    return result;
}

/* For a task that shares its parent's memory but not its handlers. Its own threads may outlive it. */
static SignalAction *copy_actions(const SignalAction *actions)
{
    SignalAction *copy = allocate(&the_process()->memory, SIGNALS * sizeof *copy, PROT_READ | PROT_WRITE);
    return copy ? memcpy(copy, actions, SIGNALS * sizeof *copy) : NULL;
}

static long make_thread(const Control *control, Cloning *cloning)
{
    lock();
    SignalAction *actions = cloning->flags & CLONE_SIGHAND ? control->actions : copy_actions(control->actions);
    Thread *thread = actions ? claim_thread() : NULL;
    unlock();
    if (!thread)
        return -ENOMEM;
    Control *child = control_in(thread->window);
    *child = *control;
    child->registers[RSP] = cloning->child_stack;
    child->thread = thread;
    child->actions = actions;
    child->stack = thread->stack;
    child->stack_limit = UINTPTR_MAX;
    child->region_depth = 0;
    child->is_guest = false;
    set_kernel_stack(cloning, thread->stack);
    long result = inlay_clone(cloning->call, child);
    if (result < 0)
        __atomic_store_n(&thread->is_free, true, __ATOMIC_RELEASE);
    return result;
}

long make_task(Control *control)
{
    Cloning cloning;
    if (!describe_cloning(control, &cloning))
        return control->registers[RSI] < CLONE_ARGS_SIZE_VER0 ? -EINVAL : -EFAULT;
    if (!(cloning.flags & CLONE_VM))
        return make_process(control, &cloning);
    return cloning.flags & CLONE_VFORK ? make_guest(control, &cloning) : make_thread(control, &cloning);
}

/* The new image has to open the session's file, which a process that has changed its user or its root may not. */
static bool can_be_followed(void)
{
    const Process *process = the_process();
    long file = open_supervisors_file(process->session->profile, O_RDWR);
    if (file >= 0)
        SYSTEM(SYS_close, file);
    return file >= 0 && !process->is_elsewhere && SYSTEM(SYS_getppid) != 0;
}

static bool ask_to_follow(const Control *control, int folder, const char *path)
{
    Mailbox *box = open_mailbox(ASK_EXEC);
    if (!box) {
        note_loss(PROFILE_LOST_THREAD);
        return false;
    }
    box->descriptor = folder;
    box->signal_mask = ~control->deferred;
    box->flags = can_be_followed();
    memcpy(box->data, path, text_length(path) + 1);
    SYSTEM(SYS_prctl, PR_SET_PTRACER, the_process()->session->supervisor);
    bool is_followed = ask(box);
    close_mailbox(box);
    return is_followed;
}

/* The call is made with the true mask, which the new program keeps if it is not followed, or if the supervisor dies.
 * A signal that comes first has its handler run. A second attempt keeps signals out if it can, so as to get through. */
long make_exec(Control *control)
{
    const uintptr_t *r = control->registers;
    int folder = r[RAX] == SYS_execveat ? (int)r[RDI] : AT_FDCWD;
    const char *path = (const char *)(r[RAX] == SYS_execveat ? r[RSI] : r[RDI]);
    long result = SYSTEM(SYS_faccessat, folder, path, 0);
    if (result == -EFAULT || result == -ENAMETOOLONG || (result == -ENOENT && *path))
        return result;
    uint64_t pending = 0;
    SYSTEM(SYS_rt_sigpending, &pending, sizeof pending);
    if (pending & control->deferred)
        return repeat_system_call(control);
    if (!ask_to_follow(control, folder, path) || !control->repeats_exec) {
        SYSTEM(SYS_rt_sigprocmask, SIG_UNBLOCK, &control->deferred, 0, sizeof control->deferred);
        control->deferred = 0;
    }
    result = inlay_exec();
    hold_signals(control);
    control->repeats_exec = result >= 0;
    Mailbox *box = open_mailbox(ASK_CANCEL_EXEC);
    if (box)
        ask(box);
    close_mailbox(box);
    return result < 0 ? result : repeat_system_call(control);
}
