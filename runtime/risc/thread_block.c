/* thread_block.c: find a thread's window on a machine that has no register to spare for it.
 *
 * The thread pointer leads to a control block of two words, and C libraries use at most the first. So the second holds
 * the window. But libraries reuse the blocks of threads that have ended, and do not clear that word. They do keep the
 * thread's id just below the block, and so a door trusts the word only if a table has it together with that id.
 *
 * A thread that has no thread pointer, as in a static program's first moments, is lent a block. */
#include "runtime/linux/process.h"

enum { FARTHEST_ID = 4096 };

static Thread *thread_of(const Process *process, uintptr_t window)
{
    for (size_t i = __atomic_load_n(&process->thread_count, __ATOMIC_ACQUIRE); window && i--;)
        if (process->threads[i].window == window)
            return &process->threads[i];
    return NULL;
}

static bool is_lent(const Process *process, uintptr_t block)
{
    return !block || (process->threads && block - (uintptr_t)process->threads < PROFILE_MAX_THREADS * sizeof(Thread));
}

static uintptr_t *window_slot(uintptr_t block)
{
    return (uintptr_t *)(block + RISC_WINDOW_IN_BLOCK);
}

void set_window(uintptr_t window)
{
    const Process *process = the_process();
    Thread *thread = thread_of(process, window);
    if (is_lent(process, thread_pointer()))
        set_thread_pointer((uintptr_t)thread->lent_block);
    thread->block = thread_pointer();
    *window_slot(thread->block) = window;
}

static int32_t id_in_block(uintptr_t block, intptr_t offset)
{
    return *(const int32_t *)(block + (uintptr_t)offset);
}

/* The window that the thread had before it changed its thread pointer, or 0. */
static uintptr_t earlier_window(const Process *process, int32_t tid)
{
    for (size_t i = process->is_live ? process->thread_count : 0; i--;)
        if (process->threads[i].tid == tid)
            return process->threads[i].window;
    return 0;
}

bool recall_window(void)
{
    Process *process = the_process();
    uintptr_t block = thread_pointer();
    if (block && is_lent(process, block))
        return false;
    int32_t tid = (int32_t)SYSTEM(SYS_gettid);
    const Thread *owner = thread_of(process, get_window());
    if (owner && (owner->tid == tid || !process->is_live))
        return false;
    if (owner && owner->block == block && owner->id_offset && id_in_block(block, owner->id_offset) == owner->tid) {
        /* A child of vfork takes turns with its parent, but two threads could lose each other's counts. */
        if (owner->pid == SYSTEM(SYS_getpid))
            note_loss(&process->profile, PROFILE_LOST_THREAD);
        return true;
    }
    uintptr_t window = earlier_window(process, tid);
    if (window)
        set_window(window);
    else if (block)
        *window_slot(block) = 0;
    return false;
}

/* The farthest match is taken, since a small id can also be some count. Gives 0 if there is none. */
static intptr_t find_id(uintptr_t block, int32_t tid)
{
    intptr_t offset = -FARTHEST_ID;
    if (!is_readable((const void *)(block - FARTHEST_ID)))
        offset = -(intptr_t)(block % SMALLEST_PAGE);
    for (; offset < 0; offset += (intptr_t)sizeof tid)
        if (id_in_block(block, offset) == tid)
            return offset;
    return 0;
}

void remember_window(ModuleData *data, bool has_thread_pointer)
{
    (void)has_thread_pointer;
    Process *process = the_process();
    Thread *thread = thread_of(process, get_window());
    uintptr_t block = thread_pointer();
    if (!thread || is_lent(process, block) || thread->tid != SYSTEM(SYS_gettid))
        return;
    if (!process->id_offset || !is_readable((const void *)(block + (uintptr_t)process->id_offset)) ||
        id_in_block(block, process->id_offset) != thread->tid)
        thread->id_offset = find_id(block, thread->tid);
    else
        thread->id_offset = process->id_offset;
    if (!thread->id_offset)
        return;
    process->id_offset = thread->id_offset;
    uintptr_t *known = fixed_address(WINDOW_CONTROL + RISC_KNOWN_THREADS);
    known[thread->tid % (1 << RISC_KNOWN_THREAD_BITS)] = thread->window + (uintptr_t)thread->tid;
    if (data->checks_quickly)
        data->checks_quickly = (uintptr_t)thread->id_offset;
}
