/* entries.c: the C side of entry.S. */
#include "abi/i386.h"
#include "runtime/linux/process.h"
#include "runtime/linux/signals.h"

typedef struct {
    uintptr_t ebx, edx, ecx, eax, flags;
    uintptr_t next;    /* where the entry will return to */
    uintptr_t stack[]; /* the program's */
} Saved;

void on_fill(Saved *saved);
void on_search(Saved *saved);
void on_escape(Saved *saved);
void on_check(Saved *saved);
void on_start(Saved *saved);
void on_new_task(Saved *saved);
uintptr_t on_signal_return(SignalFrame *frame, bool is_rich);

extern const char inlay_plain_return[] __attribute__((visibility("hidden")));
extern const char inlay_rich_return[] __attribute__((visibility("hidden")));

static bool has_window(void)
{
    return !(inlay_descriptor.flags & MODULE_OWNS_WINDOW);
}

void on_fill(Saved *saved)
{
    saved->next = look_up(module_data(&inlay_descriptor)->code + saved->next);
}

void on_search(Saved *saved)
{
    saved->next = look_up(saved->next);
}

void on_escape(Saved *saved)
{
    uintptr_t distance;
    __builtin_memcpy(&distance, (const void *)saved->next, sizeof distance);
    saved->next = look_up(saved->next + sizeof distance + distance);
}

/* %fs starts out null, and a sigreturn or a setcontext can make it so again. */
static void attach_with_segment(const uintptr_t *start, bool has_thread_pointer)
{
    uint16_t selector;
    __asm__ volatile("mov %%fs, %0" : "=r"(selector));
    if (!selector && has_window())
        set_window(get_window());
    attach(start, has_thread_pointer);
}

/* The stack may end anywhere, so no more of it is read than has been shown to be there. */
static bool is_fresh_frame(SignalFrame *frame, bool seems_rich)
{
    enum { MARK_SIZE = 7 };
    const SignalContext *context = seems_rich ? &frame->rich.context : &frame->plain.context;
    uint16_t code, data;
    __asm__("mov %%cs, %0\n\tmov %%ss, %1" : "=r"(code), "=r"(data));
    bool crosses_page = ((uintptr_t)frame - 1) / PAGE != (uintptr_t)(context + 1) / PAGE;
    return (!crosses_page || is_readable(&context->old_mask)) && context->cs == code && context->ss == data &&
           context->esp == context->esp_again && context->vector_state - (uintptr_t)context < PAGE &&
           is_rich(frame) == seems_rich &&
           !same_bytes((const void *)frame->return_address, inlay_plain_return, MARK_SIZE);
}

static Interruption interruption_of(SignalFrame *frame, bool is_rich)
{
    SignalContext *context = is_rich ? &frame->rich.context : &frame->plain.context;
    return (Interruption){context, &context->pc, &kept_in(frame, is_rich)->note};
}

void on_check(Saved *saved)
{
    enum { CHECK_SIZE = 5 };
    SignalFrame *frame = (SignalFrame *)saved->stack;
    bool is_rich = saved->ecx == (uintptr_t)&frame->rich.context_flags;
    attach_with_segment(NULL, true);
    if (!is_fresh_frame(frame, is_rich))
        return;
    uintptr_t looked_up = has_window() ? window_word(I386_LOOKED_UP) : 0;
    enter_handler(frame, interruption_of(frame, is_rich), frame->plain.number, saved->next - CHECK_SIZE,
                  frame->return_address);
    kept_in(frame, is_rich)->looked_up = looked_up;
    frame->return_address = (uintptr_t)(is_rich ? inlay_rich_return : inlay_plain_return);
}

uintptr_t on_signal_return(SignalFrame *frame, bool is_rich)
{
    Interruption signal = interruption_of(frame, is_rich);
    attach_with_segment(NULL, false);
    uintptr_t restorer = leave_handler(signal);
    if (has_window()) { /* the handler may have chosen to go into a copy */
        __asm__ volatile("mov %%fs, %0" : "=r"(((SignalContext *)signal.context)->fs));
        __asm__ volatile("mov %0, %%fs:%c1"
                         :
                         : "r"(kept_in(frame, is_rich)->looked_up), "i"(I386_LOOKED_UP)
                         : "memory");
    }
    return restorer;
}

/* A library's entry point can be called as a function too; only the kernel and the loader leave argc there. */
void on_start(Saved *saved)
{
    attach_with_segment(inlay_descriptor.flags & MODULE_IS_PROGRAM ? saved->stack : NULL, true);
}

void on_new_task(Saved *saved)
{
    if (saved->eax == 0)
        attach_with_segment(NULL, false);
}
