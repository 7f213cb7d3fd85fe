/* tool.c: what a tool's probes need from a rewritten module. Their chunks go into the profile.
 *
 * The first module brings the probes for the whole process, and may be unloaded, so they are given lasting addresses.
 */
#include "runtime/linux/process.h"

typedef struct {
    ChunkHeader header;
    bool is_mapped;
} Mapping;

static void append_tool_chunk(Process *process, void *argument)
{
    Mapping *mapping = argument;
    mapping->is_mapped = append_chunk(&process->profile, mapping->header, NULL, (uintptr_t)mapping->header.address);
    if (!mapping->is_mapped)
        note_loss(&process->profile, PROFILE_LOST_EVENT);
}

/* The probes for a thread's or a module's start run under the lock. */
static uintptr_t map_chunk(uint32_t kind, size_t size, uintptr_t address)
{
    Process *process = the_process();
    uintptr_t place = address ? address : map_memory(0, size, PROT_NONE);
    Mapping mapping = {{kind, .payload_size = size - sizeof(ChunkHeader), .thread = (uint32_t)CONTROL_WORD(number),
                        .tid = (uint32_t)CONTROL_WORD(tid), .address = place},
                       false};
    if (!place)
        return 0;
    if (process->lock == (uint32_t)SYSTEM(SYS_gettid))
        append_tool_chunk(process, &mapping);
    else
        run_exclusively(append_tool_chunk, &mapping);
    if (!mapping.is_mapped && !address)
        SYSTEM(SYS_munmap, place, size);
    return mapping.is_mapped ? place : 0;
}

static uintptr_t original_address(uintptr_t address)
{
    const ModuleDescriptor *module = find_module(address);
    return module && is_in_copy(module, address) ? spot_in_copy(module, address).original : address;
}

void adopt_probes(Process *process, const ModuleDescriptor *descriptor)
{
    const ProbeHeader *image = MODULE_PART(const ProbeHeader, descriptor, probes);
    if (!descriptor->probes || image->identity == process->probes_identity)
        return;
    if (process->module_count)
        give_up("its modules were rewritten with different tools or options; rewrite them all with one");
    uintptr_t mapper = lasting_address(process, (uintptr_t)map_chunk);
    if (!mapper)
        give_up("there is no memory for its probes");
    load_probes(image,
                (ProbeHost){(uintptr_t(*)(uint32_t, size_t, uintptr_t))mapper, NULL,
                            (uintptr_t(*)(uintptr_t))lasting_address(process, (uintptr_t)original_address), NULL});
    process->probes_identity = image->identity;
}

void start_thread_probes(const Process *process)
{
    if (process->probes_identity)
        notify_probes(PROBES_THREAD_START, CONTROL_WORD(window), CONTROL_WORD(number), false);
}

static void notify_of_end(Process *process, void *event)
{
    if (!process->is_live)
        return;
    if (CONTROL_WORD(tid) != (uintptr_t)SYSTEM(SYS_gettid))
        add_thread(process);
    notify_probes((ProbeEvent)(uintptr_t)event, 0, 0, 0);
}

static void on_end(void *event)
{
    run_exclusively(notify_of_end, event);
}

/* A C library that was not rewritten makes the system calls for ending out of sight, so it is asked to tell. */
void watch_ends(Process *process)
{
    typedef void Handler(void *);
    if (!process->probes_identity || !(loaded_probes()->traits & PROBES_WATCH_ENDS))
        return;
    const Launch *launch = &process->launch;
    if (!__atomic_exchange_n(&process->watches_ends, true, __ATOMIC_RELAXED)) {
        int (*at_exit)(Handler *, void *, void *) =
            (int (*)(Handler *, void *, void *))find_in_libc(launch, "__cxa_atexit");
        int (*make_key)(unsigned *, Handler *) =
            (int (*)(unsigned *, Handler *))find_in_libc(launch, "pthread_key_create");
        Handler *handler = (Handler *)lasting_address(process, (uintptr_t)on_end);
        if (at_exit)
            at_exit(handler, (void *)PROBES_PROGRAM_END, NULL);
        if (make_key && make_key(&process->end_key, handler) == 0)
            __atomic_store_n(&process->set_key, find_in_libc(launch, "pthread_setspecific"), __ATOMIC_RELEASE);
    }
    uintptr_t set_key = __atomic_load_n(&process->set_key, __ATOMIC_ACQUIRE);
    if (set_key)
        ((int (*)(unsigned, void *))set_key)(process->end_key, (void *)PROBES_THREAD_END);
}
