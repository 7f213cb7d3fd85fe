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
uintptr_t on_signal_return(void *start, bool is_rich);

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
static bool is_fresh_frame(const SignalFrame *frame)
{
    enum { MARK_SIZE = 7 };
    const SignalContext *context = frame->context;
    uint16_t code, data;
    __asm__("mov %%cs, %0\n\tmov %%ss, %1" : "=r"(code), "=r"(data));
    bool crosses_page = ((uintptr_t)frame->return_address - 1) / PAGE != (uintptr_t)(context + 1) / PAGE;
    return (!crosses_page || is_readable(&context->old_mask)) && context->cs == code && context->ss == data &&
           context->esp == context->esp_again && context->vector_state - (uintptr_t)context < PAGE &&
           !same_bytes((const void *)*frame->return_address, inlay_plain_return, MARK_SIZE);
}

static Interruption interruption_of(const SignalFrame *frame)
{
    return (Interruption){frame->context, &frame->context->eip, &frame->kept->note};
}

void on_check(Saved *saved)
{
    enum { CHECK_SIZE = 5 };
    attach_with_segment(NULL, true);
    SignalFrame frame =
        frame_at(saved->stack, saved->ecx == (uintptr_t)saved->stack + offsetof(RichFrame, context_flags));
    if (!is_fresh_frame(&frame))
        return;
    uintptr_t looked_up = has_window() ? window_word(I386_LOOKED_UP) : 0;
    enter_handler(&frame, interruption_of(&frame), (int)saved->stack[1], saved->next - CHECK_SIZE,
                  *frame.return_address);
    frame.kept->looked_up = looked_up;
    *frame.return_address = (uintptr_t)(frame.rich ? inlay_rich_return : inlay_plain_return);
}

uintptr_t on_signal_return(void *start, bool is_rich)
{
    SignalFrame frame = frame_at(start, is_rich);
    attach_with_segment(NULL, false);
    uintptr_t restorer = leave_handler(interruption_of(&frame));
    if (has_window()) {
        __asm__ volatile("mov %%fs, %0" : "=r"(frame.context->fs)); /* the handler may have chosen to go into a copy */
        __asm__ volatile("mov %0, %%fs:%c1" : : "r"(frame.kept->looked_up), "i"(I386_LOOKED_UP) : "memory");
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

void step_out_of_probes(SignalFrame *frame, int number, uintptr_t handler, const ModuleDescriptor *(*find)(uintptr_t))
{
    (void)frame, (void)number, (void)handler, (void)find;
}
