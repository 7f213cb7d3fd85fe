/* tool.c: what a tool's probes need from the hosted runtime. Their chunks come from the supervisor's store. */
#include "runtime/hosted/hosted.h"

static uintptr_t map_chunk(uint32_t kind, uint64_t size, uintptr_t address)
{
    uint32_t thread = this_control()->thread->number;
    Mailbox *box = thread == NO_ID ? NULL : open_mailbox(ASK_TOOL_CHUNK);
    if (box) {
        box->thread = thread;
        box->flags = kind;
        box->size = size;
    }
    uintptr_t chunk = box && ask(box) ? map_part(the_process()->store, box->offset, size, address) : 0;
    close_mailbox(box);
    if (chunk)
        ((ChunkHeader *)chunk)->address = chunk;
    else
        note_loss(PROFILE_LOST_EVENT);
    return chunk;
}

static bool wake_consumer(void)
{
    bool is_there = ring_consumer();
    if (!is_there)
        note_loss(PROFILE_LOST_EVENT);
    return is_there;
}

void start_probes(const ProbeHeader *image)
{
    load_probes(image, (ProbeHost){map_chunk, wake_consumer, NULL, read_clock});
}

static void use_window(uintptr_t window, Thread *thread)
{
    Control *control = control_in(window);
    control->self = control;
    control->thread = thread;
    set_window(window);
}

void start_thread_probes(Thread *thread)
{
    if (!has_probes())
        return;
    use_window(thread->window, thread);
    notify_probes(PROBES_THREAD_START, thread->window, thread->number, false);
    if (thread->idle_window == thread->window)
        return;
    use_window(thread->idle_window, thread);
    notify_probes(PROBES_THREAD_START, thread->idle_window, thread->number, true);
}

void end_thread_probes(Thread *thread)
{
    if (!has_probes())
        return;
    use_window(thread->window, thread);
    notify_probes(PROBES_THREAD_GONE, 0, 0, 0);
}
