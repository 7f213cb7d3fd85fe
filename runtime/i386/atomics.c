/* atomics.c: 64-bit atomic operations, which the compiler leaves to a library if it may not use the x87 registers. */
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

bool exchange_if(uint64_t *word, uint64_t *expected, uint64_t value) __asm__("__atomic_compare_exchange_8");
uint64_t add_at_once(uint64_t *word, uint64_t amount) __asm__("__atomic_fetch_add_8");
uint64_t subtract_at_once(uint64_t *word, uint64_t amount) __asm__("__atomic_fetch_sub_8");
uint64_t exchange_at_once(uint64_t *word, uint64_t value) __asm__("__atomic_exchange_8");
uint64_t load_at_once(uint64_t *word) __asm__("__atomic_load_8");
void store_at_once(uint64_t *word, uint64_t value) __asm__("__atomic_store_8");

bool exchange_if(uint64_t *word, uint64_t *expected, uint64_t value)
{
    bool is_done;
    __asm__ volatile("lock cmpxchg8b %1"
                     : "=@ccz"(is_done), "+m"(*word), "+A"(*expected)
                     : "b"((uint32_t)value), "c"((uint32_t)(value >> 32))
                     : "memory");
    return is_done;
}

uint64_t add_at_once(uint64_t *word, uint64_t amount)
{
    uint64_t old = 0;
    while (!exchange_if(word, &old, old + amount))
        ;
    return old;
}

uint64_t subtract_at_once(uint64_t *word, uint64_t amount)
{
    return add_at_once(word, -amount);
}

uint64_t exchange_at_once(uint64_t *word, uint64_t value)
{
    uint64_t old = 0;
    while (!exchange_if(word, &old, value))
        ;
    return old;
}

uint64_t load_at_once(uint64_t *word)
{
    return add_at_once(word, 0);
}

void store_at_once(uint64_t *word, uint64_t value)
{
    exchange_at_once(word, value);
}
