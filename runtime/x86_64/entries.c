/* entries.c: the C side of entry.S. */
#include "abi/x86_64.h"
#include "runtime/linux/process.h"
#include "runtime/x86_64/signals.h"

typedef struct {
    uintptr_t rbx, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, flags;
    uintptr_t next; /* where the entry will return to */
    char red_zone[X86_RED_ZONE];
    uintptr_t stack[]; /* the program's */
} Saved;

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
    attach(NULL, true);
    SignalFrame *frame = (SignalFrame *)saved->stack;
    if (saved->rdx == (uintptr_t)&frame->context && saved->rsi == (uintptr_t)&frame->info)
        on_signal_entry(frame, (int)saved->rdi, saved->next - CHECK_SIZE);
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
