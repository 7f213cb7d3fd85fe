/* lock.c: a lock for probes, which sleeps in the kernel while another thread has it. */
#include "runtime/probe/probe.h"

#include <linux/futex.h>

enum { UNLOCKED, LOCKED, CONTENDED };

void inlay_lock(InlayLock *lock)
{
    uint32_t expected = UNLOCKED;
    if (__atomic_compare_exchange_n(&lock->state, &expected, LOCKED, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return;
    while (__atomic_exchange_n(&lock->state, CONTENDED, __ATOMIC_ACQUIRE) != UNLOCKED)
        SYSTEM(SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, CONTENDED);
}

void inlay_unlock(InlayLock *lock)
{
    if (__atomic_exchange_n(&lock->state, UNLOCKED, __ATOMIC_RELEASE) == CONTENDED)
        SYSTEM(SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}
