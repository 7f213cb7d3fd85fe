/* cancel.c: let a thread be cancelled at any instruction, though it is in probes.
 *
 * The GNU C library unwinds the thread from a signal handler. If the library was not rewritten, nothing would hold that
 * signal back, and no unwinder can find its way out of probes. So the runtime puts a handler of its own in front. */
#include "runtime/linux/process.h"

#ifndef FRAME_OF_HANDLER
#define FRAME_OF_HANDLER(given, handler) ((SignalFrame *)((char *)(given)-offsetof(SignalFrame, context)))
#endif
#ifndef CLOSE_FRAME
#define CLOSE_FRAME(context) ((void)(context))
#endif

enum { CANCEL_SIGNAL = 32, THREAD_RECORD_SIZE = 4096 };

static void on_cancel(int number, void *info, SignalContext *context)
{
    const Process *process = the_process();
    SignalFrame *frame = FRAME_OF_HANDLER(context, on_cancel);
    step_out_of_probes(frame, number, (uintptr_t)on_cancel, find_module);
    CLOSE_FRAME(context);
    ((void (*)(int, void *, void *))process->cancel_handler)(number, info, context);
}

/* Cancelling allocates under the loader's lock. If that were this thread's first allocation, jemalloc could wait there
 * for a thread that needs the same lock. The library's own call reaches whichever allocator the program has. */
static void start_allocator(const Launch *launch)
{
    char *(*duplicate)(const char *) = (char *(*)(const char *))find_in_libc(launch, "strdup");
    if (duplicate)
        duplicate("");
}

/* The library installs its handler when first asked to cancel a thread, even one whose record says that all is done. */
static void make_libc_install_handler(const Launch *launch)
{
    int (*cancel)(void *) = (int (*)(void *))find_in_libc(launch, "pthread_cancel");
    uintptr_t record = map_memory(0, THREAD_RECORD_SIZE, PROT_READ | PROT_WRITE);
    if (cancel && record)
        cancel(memset((void *)record, UINT8_MAX, THREAD_RECORD_SIZE));
    SYSTEM(SYS_munmap, record, THREAD_RECORD_SIZE);
}

/* Where no unwinder is loaded, no code has clean-ups for one to run. */
void watch_cancellation(Process *process)
{
    const Launch *launch = &process->launch;
    if (!process->probes_identity || process->thread_count < 2 ||
        __atomic_exchange_n(&process->watches_cancellation, true, __ATOMIC_RELAXED) ||
        !find_in_libc(launch, "gnu_get_libc_version") || !find_in_libc(launch, "_Unwind_ForcedUnwind"))
        return;
    start_allocator(launch);
    make_libc_install_handler(launch);
    uintptr_t action[8] = {0}; /* on every target, the handler comes first */
    SYSTEM(SYS_rt_sigaction, CANCEL_SIGNAL, 0, action, sizeof(uint64_t));
    process->cancel_handler = action[0];
    action[0] = lasting_address(process, (uintptr_t)on_cancel);
    if (action[0] && process->cancel_handler > (uintptr_t)SIG_IGN && !find_module(process->cancel_handler))
        SYSTEM(SYS_rt_sigaction, CANCEL_SIGNAL, action, 0, sizeof(uint64_t));
}
