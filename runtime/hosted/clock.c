/* clock.c: the time as the program would have had it, had its code been translated beforehand.
 *
 * All threads of a run share one clock, so that a timeline keeps their order. When a wait ends, that clock skips back
 * over the part in which nothing else went on: no thread read it, and none was seen to use a processor. What is left
 * of the wait comes off the waiting thread's own clock. Nothing stands still meanwhile, so a waiter can be killed. */
#include "runtime/hosted/hosted.h"

static ClockState load_state(const RunClock *clock)
{
    uint64_t skipped = __atomic_load_n(&clock->state.skipped, __ATOMIC_ACQUIRE);
    return (ClockState){skipped, __atomic_load_n(&clock->state.last_read, __ATOMIC_ACQUIRE)};
}

static bool replace_state(RunClock *clock, ClockState old, ClockState new)
{
    bool is_replaced;
    __asm__ volatile("lock cmpxchg16b %1"
                     : "=@ccz"(is_replaced), "+m"(clock->state), "+a"(old.skipped), "+d"(old.last_read)
                     : "b"(new.skipped), "c"(new.last_read)
                     : "memory");
    return is_replaced;
}

/* Reads the clock after skipping `share` of the time since it was last read, so it never goes backwards. */
static uint64_t skip_and_read(RunClock *clock, uint32_t share)
{
    for (;;) {
        ClockState old = load_state(clock);
        uint64_t now = __builtin_ia32_rdtsc(), unread = now > old.last_read ? now - old.last_read : 0;
        ClockState new = {old.skipped + unread / WHOLE_SHARE * share, old.last_read + unread};
        if (replace_state(clock, old, new))
            return new.last_read - new.skipped;
    }
}

/* While nobody waits, a reading need leave no trace. */
uint64_t read_clock(bool is_shared)
{
    RunClock *clock = &the_process()->session->clock;
    uint64_t skipped = load_state(clock).skipped, time = __builtin_ia32_rdtsc() - skipped;
    if (__atomic_load_n(&clock->waiters, __ATOMIC_ACQUIRE) || load_state(clock).skipped != skipped)
        time = skip_and_read(clock, 0);
    return is_shared ? time : time - this_control()->thread->waited;
}

uint64_t begin_wait(void)
{
    RunClock *clock = &the_process()->session->clock;
    if (!has_probes())
        return 0;
    __atomic_fetch_add(&clock->waiters, 1, __ATOMIC_SEQ_CST);
    return skip_and_read(clock, 0);
}

void end_wait(uint64_t start)
{
    RunClock *clock = &the_process()->session->clock;
    if (!has_probes())
        return;
    uint32_t busy_share = __atomic_exchange_n(&clock->busy_share, 0, __ATOMIC_RELAXED);
    this_control()->thread->waited += skip_and_read(clock, clock->never_skips ? 0 : WHOLE_SHARE - busy_share) - start;
    __atomic_fetch_sub(&clock->waiters, 1, __ATOMIC_SEQ_CST);
}
