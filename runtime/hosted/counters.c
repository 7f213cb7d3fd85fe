/* counters.c: each thread's window, and the parts of the profile that are mapped into it.
 *
 * Every window holds the counters of all that the process has loaded, at the same offsets. The supervisor hands out
 * the chunks. Where it cannot, the thread counts into plain memory and the profile says that counts were lost. */
#include "runtime/hosted/hosted.h"

#include <linux/resource.h>

void note_loss(uint32_t what)
{
    __atomic_fetch_or(&the_process()->header->lost, what, __ATOMIC_RELAXED);
}

static void map_counters(const Thread *thread, const Counted *counted)
{
    uintptr_t address = thread->window + counted->offset;
    Mailbox *box = thread->number != NO_ID && counted->number != NO_ID ? open_mailbox(ASK_COUNTERS) : NULL;
    if (box) {
        box->thread = thread->number;
        box->module = counted->number;
        box->address = counted->offset;
    }
    bool is_mapped = box && ask(box) && map_part(the_process()->header, box->offset, counted->size, address);
    close_mailbox(box);
    if (is_mapped)
        return;
    note_loss(PROFILE_LOST_THREAD);
    if (!map_memory(address, counted->size, PROT_READ | PROT_WRITE))
        give_up("there is no memory for its counters");
}

void give_counters(Thread *thread)
{
    Mailbox *box = open_mailbox(ASK_THREAD);
    thread->number = box && ask(box) ? box->thread : NO_ID;
    close_mailbox(box);
    thread->has_counters = true;
    for (const Counted *counted = the_process()->counted; counted; counted = counted->next)
        map_counters(thread, counted);
}

void announce_process(Thread *thread)
{
    Process *process = the_process();
    Mailbox *box = open_mailbox(ASK_PROCESS);
    if (box) {
        box->parent_pid = process->is_elsewhere ? 0 : (int32_t)SYSTEM(SYS_getppid);
        box->flags = process->modules != NULL; /* a child of fork is the same program as its parent */
    }
    process->number = box && ask(box) ? box->process : NO_ID;
    close_mailbox(box);
    give_counters(thread);
}

static size_t below_window(void)
{
    return has_probes() ? PROBES_BELOW_WINDOW : 0;
}

void unmap_windows(const Thread *thread)
{
    SYSTEM(SYS_munmap, thread->window - below_window(), below_window() + HOSTED_WINDOW_SIZE);
    SYSTEM(SYS_munmap, thread->idle_window - below_window(), below_window() + HOSTED_WINDOW_SIZE);
}

static uintptr_t new_window(int protection)
{
    the_process()->next_hint += -(the_process()->next_hint + below_window()) % CACHE_SIZE; /* for a huge page */
    uintptr_t start = map_aside(below_window() + HOSTED_WINDOW_SIZE, protection), window = start + below_window();
    bool is_mapped = start &&
                     map_memory(window + SAVED_REGISTERS - STACK_SIZE, STACK_SIZE + PAGE, PROT_READ | PROT_WRITE) &&
                     map_memory(window + WINDOW_CACHE, CACHE_SIZE, PROT_READ | PROT_WRITE);
    return is_mapped ? window : 0;
}

Thread *new_thread(void)
{
    Process *process = the_process();
    Thread *thread = allocate(&process->memory, sizeof *thread, PROT_READ | PROT_WRITE);
    uintptr_t window = new_window(PROT_NONE);
    uintptr_t idle_window = process->session->is_selective ? new_window(PROT_READ | PROT_WRITE) : window;
    if (!thread || !window || !idle_window)
        return NULL;
    *thread = (Thread){process->threads, window, window + SAVED_REGISTERS, idle_window, .number = NO_ID};
    process->threads = thread;
    return thread;
}

static Thread *take_over_thread(void)
{
    Thread *thread = the_process()->threads;
    while (thread && !__atomic_load_n(&thread->is_free, __ATOMIC_ACQUIRE))
        thread = thread->next;
    if (!thread)
        return NULL;
    thread->is_free = false;
    for (const Counted *counted = the_process()->counted; counted && thread->has_counters; counted = counted->next)
        ((ChunkHeader *)(thread->window + counted->offset))->thread_reuse++;
    return thread;
}

/* Under such a limit, each window is taken from what the program can have. */
static bool is_address_space_limited(void)
{
    struct rlimit64 limit = {0};
    return SYSTEM(SYS_getrlimit, RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM64_INFINITY;
}

Thread *claim_thread(void)
{
    Thread *thread = the_process()->session->prefers_reuse || is_address_space_limited() ? take_over_thread() : NULL;
    thread = thread ? thread : new_thread();
    return thread ? thread : take_over_thread();
}

Control *settle_in_window(Control *control, Thread *thread)
{
    bool is_selected = control->region_depth || control->stack_limit != UINTPTR_MAX;
    uintptr_t window = is_selected ? thread->window : thread->idle_window;
    Control *moved = control_in(window);
    if (moved != control)
        *moved = *control;
    moved->self = moved;
    moved->thread = thread;
    set_window(window);
    return moved;
}

/* The first free place from `offset` on, or 0. */
static uint64_t find_room(uint64_t offset, uint64_t size)
{
    for (const Counted *other = the_process()->counted; other;) {
        bool overlaps = offset < other->offset + other->size && other->offset < offset + size;
        offset = overlaps ? other->offset + other->size : offset;
        other = overlaps ? the_process()->counted : other->next;
    }
    return offset + size <= WINDOW_SIZE ? offset : 0;
}

const Counted *find_counted(uint32_t number, uint64_t counter_count, uint64_t preferred_offset)
{
    Process *process = the_process();
    uint64_t size = whole_pages(sizeof(ChunkHeader) + counter_count * sizeof(uint64_t));
    for (const Counted *counted = process->counted; counted; counted = counted->next)
        if (counted->number == number && counted->size == size)
            return counted;
    uint64_t offset = find_room(preferred_offset, size);
    offset = offset ? offset : find_room(WINDOW_COUNTERS, size);
    Counted *counted = offset ? allocate(&process->memory, sizeof *counted, PROT_READ | PROT_WRITE) : NULL;
    if (!counted)
        return NULL;
    *counted = (Counted){process->counted, number, offset, size};
    process->counted = counted;
    for (const Thread *thread = process->threads; thread; thread = thread->next)
        if (thread->has_counters)
            map_counters(thread, counted);
    return counted;
}

static bool map_event_table(size_t index)
{
    Process *process = the_process();
    if (index == process->event_table_count && index < MOST_EVENT_TABLES) {
        Mailbox *box = open_mailbox(ASK_EVENT_TABLE);
        if (box)
            box->size = index;
        uintptr_t chunk = box && ask(box) ? map_part(process->header, box->offset, event_table_size(index), 0) : 0;
        close_mailbox(box);
        process->events[index] = event_table_at(chunk, index);
        __atomic_store_n(&process->event_table_count, index + (chunk != 0), __ATOMIC_RELEASE);
    }
    return index < process->event_table_count;
}

bool record_cut(const Control *control, const Unit *unit, const Spot *spot, int departures, bool may_wait)
{
    const Process *process = the_process();
    const Thread *thread = control->thread;
    const ModuleDescriptor *module = &unit->descriptor;
    if (!(spot->state & WAY_SIDE) || module->counter_count == module->site_count ||
        control != control_in(thread->window) || thread->number == NO_ID || unit->counted->number == NO_ID)
        return true;
    uint32_t offset = unit->first_event + (uint32_t)(spot->original - module_address(module, module->base));
    uint64_t key = event_key(cut_kind(spot->state), unit->counted->number, thread->number, offset);
    for (size_t index = 0;; index++) {
        if (index == __atomic_load_n(&process->event_table_count, __ATOMIC_ACQUIRE)) {
            if (!may_wait)
                return false;
            lock();
            bool is_mapped = map_event_table(index);
            unlock();
            if (!is_mapped) {
                note_loss(PROFILE_LOST_EVENT);
                return true;
            }
        }
        if (add_to_table(&process->events[index], key, departures))
            return true;
    }
}
