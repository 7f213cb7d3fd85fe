/* wraps.c: the wrapped calls that have not come back.
 *
 * Return addresses are left alone. Instead, every return compares the stack pointer with the lowest place that holds a
 * wrapped call's return address, and comes here if it has passed that. */
#include "runtime/probe/probe.h"

/* A call that was passed may be on another stack, and still come back. Asking whether it can is slow. */
enum { PASSES_BETWEEN_CHECKS = 16 };

static void remove_wrap(Private *private, size_t index)
{
    private->wrap_count--;
    for (; index < private->wrap_count; index++)
    private->wraps[index] = private->wraps[index + 1];
}

static void set_wrap_limit(const Private *private)
{
    uintptr_t lowest = UINTPTR_MAX;
    for (size_t i = 0; i < private->wrap_count; i++)
        lowest = private->wraps[i].slot < lowest ? private->wraps[i].slot : lowest;
    this_thread()->wrap_limit = lowest;
}

INLAY_FOR_COPY_(void, inlay_enter_wrap, uintptr_t slot, uintptr_t return_address, uintptr_t from, uintptr_t leaving,
                uint64_t note)
{
    Private *private = this_private();
    Wrap wrap = {slot, return_address, from, (uint64_t(*)(uint64_t, uint64_t))leaving, note, this_thread()->wrap_limit};
    for (size_t i = private->wrap_count; i-- && private->wraps[i].slot <= slot;)
        if (private->wraps[i].slot == slot && private->wraps[i].from == from &&
            private->wraps[i].leaving == wrap.leaving)
            remove_wrap(private, i); /* the same call, abandoned earlier */
    if (private->wrap_count == private->wrap_capacity) {
        Wrap *old = private->wraps;
        private->wrap_capacity = 2 * private->wrap_capacity + 1;
        private->wraps =
            memcpy(inlay_allocate(private->wrap_capacity * sizeof wrap), old, private->wrap_count * sizeof wrap);
        inlay_free(old);
    }
    private->wraps[private->wrap_count++] = wrap;
    if (slot < wrap.limit_before)
        this_thread()->wrap_limit = slot;
}

/* Once an unobserved callee has returned, the address that it used may be gone from the stack or the link register. */
static bool has_returned(const Wrap *wrap, uintptr_t slot, uintptr_t pc, uintptr_t link)
{
    return wrap->slot == slot &&
           (wrap->from == pc || wrap->return_address == (link ? link : *(const uintptr_t *)slot) ||
            (pc && plain_address(inlay_original_address(wrap->return_address)) == plain_address(pc)));
}

static bool is_abandoned(Wrap *wrap)
{
    uintptr_t word;
    if (inlay_read(&word, wrap->slot, sizeof word) != sizeof word)
        return true;
    wrap->return_address = wrap->return_address ? wrap->return_address : word;
    return word != wrap->return_address;
}

/* The return address at `slot` is being used, or has just led to `pc`. Where calls push nothing, the slot only stands
 * for the call's depth, and the address is `link`; else that is 0. */
INLAY_FOR_COPY_(uint64_t, inlay_leave_wraps, uintptr_t slot, uintptr_t pc, uint64_t result, uintptr_t link)
{
    Private *private = this_private();
    ProbeThread *thread = this_thread();
    while (private->wrap_count && has_returned(&private->wraps[private->wrap_count - 1], slot, pc, link)) {
        Wrap wrap = private->wraps[--private->wrap_count];
        thread->wrap_limit = wrap.limit_before;
        result = wrap.leaving(result, wrap.note);
    }
    if (slot < thread->wrap_limit)
        return result;
    bool checks = !link && private->wraps_passed++ % PASSES_BETWEEN_CHECKS == 0;
    for (size_t i = private->wrap_count; i--;) {
        Wrap *wrap = &private->wraps[i];
        bool is_back = has_returned(wrap, slot, pc, link);
        if (is_back)
            result = wrap->leaving(result, wrap->note);
        if (is_back || (checks && wrap->slot <= slot && is_abandoned(wrap)))
            remove_wrap(private, i);
    }
    set_wrap_limit(private);
    return result;
}
