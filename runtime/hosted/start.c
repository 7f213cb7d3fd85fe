/* start.c: the first code to run in a process after exec, with all signals blocked. */
#include "runtime/hosted/hosted.h"

#include <linux/auxvec.h>

enum { INITIAL_FLAGS = 0x202, LOCK_SHARED = 1, RANDOM_BYTES = 16 };

static void map_fixed_state(void)
{
    static const uint16_t watched[] = {HOSTED_WATCHED_NUMBERS}, with_offsets[] = {HOSTED_OFFSET_NUMBERS};
    if (SYSTEM(SYS_mmap, HOSTED_START, HOSTED_END - HOSTED_START, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1) != HOSTED_START)
        give_up("the addresses from 0x1e0000 to 0x200000 are not free");
    uint8_t *is_watched = fixed_address(HOSTED_WATCHED_CALLS);
    for (size_t i = 0; i < sizeof watched / sizeof *watched; i++)
        is_watched[watched[i]] = WATCHED_ALWAYS;
    for (size_t i = 0; i < sizeof with_offsets / sizeof *with_offsets; i++)
        is_watched[with_offsets[i]] = WATCHED_SOMETIMES;
    uintptr_t *entries = fixed_address(HOSTED_ENTRIES);
    for (size_t i = 0; i < ENTRY_COUNT; i++)
        entries[i] = (uintptr_t)&inlay_entries[i] + (uintptr_t)inlay_entries[i];
}

static void *map_shared(long file, size_t size)
{
    uintptr_t address = map_aside(size, PROT_NONE);
    if (file < 0 || !address ||
        SYSTEM(SYS_mmap, address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file) < 0)
        give_up("it cannot share memory with inlay");
    SYSTEM(SYS_close, file);
    return (void *)address;
}

static void fix_start_up_randomness(const uintptr_t *stack)
{
    const uintptr_t *word = stack + 1 + stack[0] + 1;
    while (*word++)
        ;
    for (; word[0] != AT_NULL; word += 2)
        if (word[0] == AT_RANDOM)
            memcpy((void *)word[1], "inlay, repeating", RANDOM_BYTES);
}

/* The lock on the session's file lasts as long as any process has it mapped, which tells the supervisor when to end. */
_Noreturn void start(const Bootstrap *bootstrap, long session_file, uintptr_t *stack)
{
    uintptr_t entry = bootstrap->entry, runtime_size = bootstrap->runtime_size;
    uint64_t signal_mask = bootstrap->signal_mask;
    SYSTEM(SYS_madvise, (uintptr_t)bootstrap & ~(uintptr_t)(PAGE - 1), PAGE, MADV_DONTNEED);
    map_fixed_state();
    Process *process = the_process();
    process->next_hint = HOSTED_ZONE + whole_pages(runtime_size);
    SYSTEM(SYS_flock, session_file, LOCK_SHARED);
    process->session = map_shared(session_file, sizeof(Session));
    process->header = map_shared(open_supervisors_file(process->session->profile, O_RDWR), PROFILE_PAGE);
    if (process->session->probes_offset) {
        process->store = map_shared(open_supervisors_file(process->session->store, O_RDWR), PAGE);
        start_probes((const ProbeHeader *)((uintptr_t)inlay_start + process->session->probes_offset));
    }
    if (process->session->is_repeatable)
        fix_start_up_randomness(stack);

    Thread *thread = new_thread();
    if (!thread)
        give_up("there is no memory for its counters");
    /* Look-ups go all over the cache, and the loader alone will touch many of its pages, reading before it writes. */
    SYSTEM(SYS_madvise, thread->idle_window + WINDOW_CACHE, CACHE_SIZE, MADV_HUGEPAGE);
    SYSTEM(SYS_madvise, thread->idle_window + WINDOW_CACHE, CACHE_SIZE, MADV_POPULATE_WRITE);
    announce_process(thread);
    start_thread_probes(thread);
    Control first = {.flags = INITIAL_FLAGS,
                     .stack_limit = UINTPTR_MAX,
                     .deferred = ~signal_mask,
                     .stack = thread->stack,
                     .actions = process->actions,
                     .tid = (int32_t)SYSTEM(SYS_gettid)};
    first.registers[RSP] = (uintptr_t)stack;
    settle_in_window(&first, thread);
    inlay_go_to(entry);
}
