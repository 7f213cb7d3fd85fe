/* threads.c: give each thread a window onto counters of its own.
 *
 * Nothing says when a thread ends. The first few threads keep their counters for good; after that a new thread takes
 * over those of one that is found to be gone, so the profile grows with the threads alive at once and no further.
 * A window is never unmapped, because a new thread starts out with its creator's. */
#include "runtime/linux/process.h"

#ifndef CAN_SHARE_WINDOW
#define CAN_SHARE_WINDOW true
#endif

enum { THREADS_KEPT_APART = 32, BYTES_KEPT_APART = 64 << 20, PROBES = 32 };

uint32_t new_thread_number(Process *process)
{
    ProfileHeader *header = process->profile.header;
    if (!header)
        return 0;
    return header->thread_count < PROFILE_MAX_THREADS ? header->thread_count++ : PROFILE_MAX_THREADS - 1;
}

void map_counters(Process *process, const Module *module, const Thread *thread)
{
    uintptr_t address = thread->window + module->offset;
    ChunkHeader chunk = {CHUNK_COUNTERS,
                         module->number,
                         .payload_size = module->counter_count * sizeof(uint64_t),
                         thread->number,
                         (uint32_t)thread->tid,
                         .address = module->offset,
                         .base = module->base,
                         .extent = (uintptr_t)module->descriptor - module->base};
    if (!module->size || (module->is_in_profile && append_chunk(&process->profile, chunk, NULL, address)))
        return;
    if (module->is_in_profile)
        note_loss(&process->profile, PROFILE_LOST_THREAD);
    if (!map_memory(address, module->size, PROT_READ | PROT_WRITE))
        give_up("there is no memory for its counters");
}

static void take_window(Thread *thread)
{
    thread->pid = (int32_t)SYSTEM(SYS_getpid);
    thread->tid = (int32_t)SYSTEM(SYS_gettid);
    *(Control *)(thread->window + WINDOW_CONTROL) =
        (Control){.tid = (uintptr_t)thread->tid, thread->number, thread->window};
    set_window(thread->window);
}

static Thread *find_ended_thread(Process *process)
{
    for (size_t probes = 0; process->threads && probes < PROBES && probes < process->thread_count; probes++) {
        Thread *thread = &process->threads[process->next_to_probe++ % process->thread_count];
        if (SYSTEM(SYS_tgkill, thread->pid, thread->tid, 0) == -ESRCH)
            return thread;
    }
    return NULL;
}

static bool take_over(Process *process)
{
    Thread *thread = find_ended_thread(process);
    if (!thread)
        return false;
    for (const Module *module = process->modules; module < process->modules + process->module_count; module++)
        if (module->size)
            ((ChunkHeader *)(thread->window + module->offset))->thread_reuse++;
    take_window(thread);
    start_thread_probes(process);
    return true;
}

/* The offset from which a window's addresses are its own. */
static uintptr_t window_start(const Process *process)
{
    return process->probes_identity ? (uintptr_t)-PROBES_BELOW_WINDOW : WINDOW_CONTROL;
}

/* With 32 bits, only the first window can be large. When a second is needed, the libraries that the program starts with
 * are known, and a little room is left for more. */
static void trim_first_window(Process *process)
{
    uintptr_t size = NARROW_WINDOW_SIZE;
    for (const Module *module = process->modules; module < process->modules + process->module_count; module++)
        size = module->offset + module->size > size ? module->offset + module->size : size;
    size += NARROW_WINDOW_SIZE;
    if (size >= process->window_size)
        return;
    SYSTEM(SYS_munmap, process->threads[0].window + size, process->window_size - size);
    process->window_size = size;
}

static uintptr_t reserve_window(const Process *process)
{
    uintptr_t start = map_memory(0, process->window_size - window_start(process), PROT_NONE);
    uintptr_t control = start - window_start(process) + WINDOW_CONTROL;
    if (!start || !map_memory(control, PAGE, PROT_READ | PROT_WRITE))
        return 0;
    SYSTEM(SYS_madvise, control, PAGE, MADV_WIPEONFORK);
    return control - WINDOW_CONTROL;
}

void add_thread(Process *process)
{
    const ProfileHeader *header = process->profile.header;
    bool prefers_reuse = process->thread_count >= THREADS_KEPT_APART || !header || header->end > BYTES_KEPT_APART ||
                         process->profile.failure;
    if (prefers_reuse && take_over(process))
        return;
    if (sizeof(uintptr_t) == 4 && process->thread_count == 1)
        trim_first_window(process);
    if (!process->threads)
        process->threads = (Thread *)map_memory(0, PROFILE_MAX_THREADS * sizeof(Thread), PROT_READ | PROT_WRITE);
    uintptr_t window = process->threads && process->thread_count < PROFILE_MAX_THREADS ? reserve_window(process) : 0;
    if (!window) {
        if (take_over(process))
            return;
        if (!CONTROL_WORD(window) || process->probes_identity || !CAN_SHARE_WINDOW)
            give_up("there is no memory for its counters");
        note_loss(&process->profile, PROFILE_LOST_THREAD); /* it goes on sharing its creator's */
        return;
    }
    Thread *thread = &process->threads[process->thread_count++];
    *thread = (Thread){window, .number = new_thread_number(process)};
    take_window(thread);
    for (const Module *module = process->modules; module < process->modules + process->module_count; module++)
        map_counters(process, module, thread);
    start_thread_probes(process);
}

void keep_only_this_thread(Process *process)
{
    uintptr_t window = process->thread_count ? get_window() : 0;
    bool has_window = false;
    for (size_t i = 0; i < process->thread_count; i++) {
        if (process->threads[i].window == window)
            has_window = true;
        else
            SYSTEM(SYS_munmap, process->threads[i].window + window_start(process),
                   process->window_size - window_start(process));
    }
    process->thread_count = has_window;
    if (!has_window)
        return;
    process->threads[0] = (Thread){window, .number = new_thread_number(process)};
    take_window(&process->threads[0]);
}
