/* support.c: the lock, signal blocking and memory. */
#include "runtime/hosted/hosted.h"

#include <linux/futex.h>
#include <linux/time.h>

enum { UNLOCKED, LOCKED, CONTENDED };
enum { POOL_STEP = 1 << 20 };

static bool is_orphaned_guest(void)
{
    const Control *control = this_control();
    long parent = SYSTEM(SYS_getppid); /* 0 if it is in another namespace */
    return control->is_guest && control->host && control->tid == SYSTEM(SYS_gettid) && parent &&
           parent != control->host;
}

/* The threads of a process may have been killed with the lock held, and then its guest takes it over. */
void lock(void)
{
    uint32_t *word = &the_process()->lock, expected = UNLOCKED;
    if (__atomic_compare_exchange_n(word, &expected, LOCKED, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return;
    bool has_window = this_control()->tid == SYSTEM(SYS_gettid); /* a new thread is still in its creator's */
    uint64_t start = has_window ? begin_wait() : 0;
    while (__atomic_exchange_n(word, CONTENDED, __ATOMIC_ACQUIRE) != UNLOCKED)
        if (SYSTEM(SYS_futex, word, FUTEX_WAIT_PRIVATE, CONTENDED, PATIENCE) == -ETIMEDOUT && is_orphaned_guest())
            break;
    if (has_window)
        end_wait(start);
}

void unlock(void)
{
    uint32_t *word = &the_process()->lock;
    if (__atomic_exchange_n(word, UNLOCKED, __ATOMIC_RELEASE) == CONTENDED)
        SYSTEM(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1);
}

void hold_signals(Control *control)
{
    control->mask = block_signals();
    control->deferred |= ~control->mask;
}

uintptr_t map_aside(size_t size, int protection)
{
    Process *process = the_process();
    long address =
        SYSTEM(SYS_mmap, process->next_hint, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    process->next_hint += whole_pages(size);
    return address < 0 ? 0 : (uintptr_t)address;
}

void *allocate(Pool *pool, size_t size, int protection)
{
    enum { ALIGNMENT = 64 };
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (size > pool->end - pool->next) {
        uintptr_t more = map_aside(POOL_STEP + size, protection);
        if (!more)
            return NULL;
        *pool = (Pool){more, more + POOL_STEP + size};
    }
    pool->next += size;
    return (void *)(pool->next - size);
}

void *allocate_for_translation(size_t size)
{
    void *memory = allocate(&the_process()->memory, size, PROT_READ | PROT_WRITE);
    if (!memory)
        give_up("there is no memory for its translation");
    return memory;
}
