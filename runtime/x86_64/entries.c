/* entries.c: the C side of entry.S. */
#include "runtime/linux/process.h"
#include "runtime/x86_64/signals.h"

/* It points to the Saved until signals are blocked, so that a signal can tell what it has interrupted. */
#ifndef __clang__ /* which has no such variables */
register uintptr_t kept_for_signals __asm__("rbx");
#endif

void on_search(Saved *saved);
void on_escape(Saved *saved);
void on_check(Saved *saved);
void on_start(Saved *saved);
void on_new_task(Saved *saved);

void on_search(Saved *saved)
{
    saved->next = look_up(saved->next);
}

void on_escape(Saved *saved)
{
    int32_t distance;
    __builtin_memcpy(&distance, (const void *)saved->next, sizeof distance);
    saved->next = look_up(saved->next + sizeof distance + (uintptr_t)distance);
}

void on_check(Saved *saved)
{
    enum { CHECK_SIZE = 10 };
    bool blocks = may_be_handler(saved) && inlay_descriptor.probes;
    uint64_t mask = blocks ? block_signals() : 0;
    attach(NULL, true);
    if (may_be_handler(saved))
        on_signal_entry((SignalFrame *)saved->stack, (int)saved->rdi, saved->next - CHECK_SIZE, mask);
    if (blocks)
        restore_signals(mask);
}

/* A library's entry point can be called as a function too; only the kernel and the loader leave argc there. */
void on_start(Saved *saved)
{
    attach(inlay_descriptor.flags & MODULE_IS_PROGRAM ? saved->stack : NULL, true);
}

void on_new_task(Saved *saved)
{
    if (saved->rax == 0)
        attach(NULL, false);
}
