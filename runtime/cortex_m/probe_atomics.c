/* probe_atomics.c: locks, and the 64-bit atomic operations that the processor lacks. One probe runs at a time. */
#include "runtime/probe/probe.h"

void inlay_lock(InlayLock *lock)
{
    (void)lock;
}

void inlay_unlock(InlayLock *lock)
{
    (void)lock;
}

/* Defines the function that compilers call by that name. It gives the old value. */
#define DEFINE_UPDATE(name, result)                                                                                    \
    uint64_t inlay_##name(uint64_t *word, uint64_t value) __asm__("__atomic_" #name "_8");                             \
    uint64_t inlay_##name(uint64_t *word, uint64_t value)                                                              \
    {                                                                                                                  \
        uint64_t old = *word;                                                                                          \
        *word = result;                                                                                                \
        return old;                                                                                                    \
    }

DEFINE_UPDATE(store, value)
DEFINE_UPDATE(exchange, value)
DEFINE_UPDATE(fetch_add, old + value)
DEFINE_UPDATE(fetch_sub, old - value)
DEFINE_UPDATE(fetch_and, (old & value))
DEFINE_UPDATE(fetch_or, old | value)
DEFINE_UPDATE(fetch_xor, old ^ value)

uint64_t inlay_load(const uint64_t *word) __asm__("__atomic_load_8");
uint64_t inlay_load(const uint64_t *word)
{
    return *word;
}

bool inlay_compare_exchange(uint64_t *word, uint64_t *expected, uint64_t value) __asm__("__atomic_compare_exchange_8");
bool inlay_compare_exchange(uint64_t *word, uint64_t *expected, uint64_t value)
{
    uint64_t old = *word;
    bool is_expected = old == *expected;
    *word = is_expected ? value : old;
    *expected = old;
    return is_expected;
}
