/* modules.c: the rewritten modules of a process, and the place that each has in the windows.
 *
 * Nothing says when a library is unloaded, so its entry stays, and is checked before it is used. If the library
 * comes back, it goes on with the same counters. */
#include "runtime/linux/process.h"

#include <linux/resource.h>

#ifdef INLAY_RISC
#define LIBRARIES NARROW_WINDOW_LIBRARIES
#define REACH RISC_WINDOW_SIZE
#elif defined(WINDOW_REACH)
#define LIBRARIES NARROW_WINDOW_LIBRARIES
#define REACH WINDOW_REACH
#else
#define LIBRARIES window_libraries(sizeof(uintptr_t))
#define REACH UINTPTR_MAX
#endif

enum { SHARE_OF_LIMIT = 64 };

bool is_loaded(const Module *module)
{
    const ModuleDescriptor *descriptor = module->descriptor;
    return descriptor && is_readable(descriptor) && descriptor->identity == module->identity &&
           module_data(descriptor)->is_attached && &the_process()->modules[module_data(descriptor)->index] == module;
}

const ModuleDescriptor *find_module(uintptr_t address)
{
    if (is_in_code(&inlay_descriptor, address) || is_in_copy(&inlay_descriptor, address))
        return &inlay_descriptor;
    const Process *process = the_process();
    for (size_t i = __atomic_load_n(&process->module_count, __ATOMIC_ACQUIRE); i--;) {
        const Module *module = &process->modules[i];
        if (address >= module->start && address < module->end && is_loaded(module))
            return module->descriptor;
    }
    return NULL;
}

static uintptr_t chunk_size(const ModuleDescriptor *descriptor)
{
    return whole_pages(sizeof(ChunkHeader) + descriptor->counter_count * sizeof(uint64_t));
}

/* The first free place from `offset` on, or 0. */
static uintptr_t find_room(const Process *process, uintptr_t offset, uintptr_t size)
{
    for (size_t i = 0; i < process->module_count;) {
        const Module *other = &process->modules[i++];
        if (other->size && offset < other->offset + other->size && other->offset < offset + size) {
            offset = other->offset + other->size;
            i = 0;
        }
    }
    return offset + size <= process->window_size ? offset : 0;
}

/* The first module settles the windows' size. No other can join a static program, and under a limit on address space
 * the libraries must make do with little. */
static uintptr_t choose_window_size(const ModuleDescriptor *descriptor, uintptr_t size)
{
    struct rlimit64 limit = {RLIM64_INFINITY, RLIM64_INFINITY};
    SYSTEM(SYS_prlimit64, 0, RLIMIT_AS, 0, &limit);
    uint64_t share = limit.rlim_cur / SHARE_OF_LIMIT;
    uintptr_t room = share < WINDOW_SIZE - LIBRARIES ? whole_pages((uintptr_t)share) : WINDOW_SIZE - LIBRARIES;
    if ((descriptor->flags & (MODULE_HAS_LOADER | MODULE_IS_LIBC | MODULE_IS_PROGRAM)) == MODULE_IS_PROGRAM)
        return WINDOW_COUNTERS + size;
    uintptr_t wanted = LIBRARIES + room + (size < room / 2 ? 0 : size);
    return wanted < REACH ? wanted : REACH;
}

static void place_counters(Process *process, Module *module)
{
    const ModuleDescriptor *descriptor = module->descriptor;
    uintptr_t size = chunk_size(descriptor);
    for (const Module *other = process->modules; other < module; other++)
        if ((other->size == 0) != ((descriptor->flags & MODULE_OWNS_WINDOW) != 0))
            give_up("it uses the %gs register, which some of its modules count through; rewrite them all with "
                    "--shared-counters");
    if (descriptor->flags & MODULE_OWNS_WINDOW)
        return;
    if (!process->window_size)
        process->window_size = choose_window_size(descriptor, size);
    module->offset = find_room(process, descriptor->preferred_offset, size);
    if (!module->offset)
        module->offset = find_room(process, LIBRARIES, size);
    if (!module->offset)
        give_up("there is no room for the counters of all its rewritten modules; rewrite fewer");
    module->size = size;
}

/* A module is aligned only to the pages that this kernel has, and those are the smallest that it accepts. */
static long protect_copy(const ModuleDescriptor *descriptor, int protection)
{
    uintptr_t copy = module_address(descriptor, descriptor->copy);
    long result = -EINVAL;
    for (uintptr_t page = SMALLEST_PAGE; page <= PAGE && result == -EINVAL; page *= 2)
        result = SYSTEM(SYS_mprotect, copy & -page, descriptor->copy_size + (copy & (page - 1)), protection);
    return result;
}

/* Gives whether any needs it; only if `writes` is that done. */
static bool redirect_sealed_calls(const ModuleDescriptor *descriptor, bool writes)
{
    bool is_needed = false;
#ifdef SEALS_CALLS
    const SealedCall *call = MODULE_PART(const SealedCall, descriptor, sealed_calls);
    for (const SealedCall *end = call + descriptor->sealed_call_count; call < end; call++) {
        if (*(const uintptr_t *)module_address(descriptor, call->slot) == module_address(descriptor, call->expected))
            continue;
        is_needed = true;
        if (writes)
            write_jump(module_address(descriptor, call->site), module_address(descriptor, call->otherwise));
    }
#endif
    (void)descriptor, (void)writes;
    return is_needed;
}

/* Other threads may be waiting in the module's doors, so its code stays executable. */
static void patch_copy(const Module *module)
{
    const ModuleDescriptor *descriptor = module->descriptor;
    bool moves_counters = descriptor->counter_fields_size && module->offset != descriptor->preferred_offset;
    bool is_interposed = redirect_sealed_calls(descriptor, false);
    if (!moves_counters && !descriptor->original_fields_size && !is_interposed)
        return;
    if (protect_copy(descriptor, PROT_READ | PROT_WRITE | PROT_EXEC) < 0)
        give_up(
            descriptor->original_fields_size || is_interposed
                ? "its copy must be relocated, and the system forbids patching code"
                : "two of its modules want the same place for their counters, and the system forbids patching code");
    shift_fields(descriptor, descriptor->original_fields, descriptor->original_fields_size,
                 (intptr_t)module_address(descriptor, descriptor->base));
    shift_fields(descriptor, descriptor->counter_fields, descriptor->counter_fields_size,
                 (intptr_t)(module->offset - descriptor->preferred_offset));
    if (is_interposed)
        redirect_sealed_calls(descriptor, true);
    protect_copy(descriptor, PROT_READ | PROT_EXEC);
#ifdef __ARM_NR_cacheflush
    uintptr_t copy = module_address(descriptor, descriptor->copy);
    SYSTEM(__ARM_NR_cacheflush, copy, copy + descriptor->copy_size);
#endif
}

static void map_shared_counters(Process *process, Module *module)
{
    const ModuleDescriptor *descriptor = module->descriptor;
    uintptr_t address = module_address(descriptor, descriptor->shared_counters);
    module->shared_thread = new_thread_number(process);
    ChunkHeader chunk = {CHUNK_COUNTERS, module->number, .payload_size = descriptor->counter_count * sizeof(uint64_t),
                         module->shared_thread, (uint32_t)SYSTEM(SYS_getpid)};
    if (module->is_in_profile && append_chunk(&process->profile, chunk, NULL, address))
        return;
    map_memory(address, chunk_size(descriptor), PROT_READ | PROT_WRITE);
    note_loss(&process->profile, PROFILE_LOST_MODULE);
}

void publish_module(Process *process, Module *module)
{
    const ModuleDescriptor *descriptor = module->descriptor;
    ProfileHeader *header = process->profile.header;

    if (header && header->module_count < PROFILE_MAX_MODULES) {
        module->number = header->module_count;
        module->counter_count = descriptor->counter_count;
        header->module_count++;
        ChunkHeader chunk = {CHUNK_MODULE, module->number, .payload_size = descriptor->map_size};
        module->is_in_profile = append_chunk(&process->profile, chunk, MODULE_PART(const void, descriptor, map), 0);
        if (!module->is_in_profile)
            header->module_count--;
    }
    if (!module->is_in_profile)
        note_loss(&process->profile, PROFILE_LOST_MODULE);
    if (descriptor->flags & MODULE_OWNS_WINDOW)
        map_shared_counters(process, module);
    for (size_t i = 0; i < process->thread_count; i++)
        map_counters(process, module, &process->threads[i]);
}

static Module *find_entry(Process *process, const ModuleDescriptor *descriptor)
{
    for (Module *module = process->modules; module < process->modules + process->module_count; module++)
        if (module->identity == descriptor->identity && !is_loaded(module))
            return module;
    if (process->module_count == MOST_MODULES)
        give_up("it has loaded more than 1024 rewritten modules");
    Module *module = &process->modules[process->module_count];
    *module = (Module){descriptor, .identity = descriptor->identity};
    place_counters(process, module);
    __atomic_store_n(&process->module_count, process->module_count + 1, __ATOMIC_RELEASE);
    return module;
}

void add_module(Process *process, const ModuleDescriptor *descriptor)
{
    adopt_probes(process, descriptor);
    Module *module = find_entry(process, descriptor);
    module->base = module_address(descriptor, descriptor->base);
    module->descriptor = descriptor;
    module->start = module_address(descriptor, descriptor->code);
    module->end = module_address(descriptor, descriptor->copy) + descriptor->copy_size;
    patch_copy(module);
    if (!module->is_in_profile)
        publish_module(process, module);
    else if (descriptor->flags & MODULE_OWNS_WINDOW)
        map_shared_counters(process, module);
    prepare_lookup(descriptor);

    ModuleData *data = module_data(descriptor);
    data->base = module->base;
    data->counter_shift = module->offset - descriptor->preferred_offset;
    data->index = (uint32_t)(module - process->modules);
    __atomic_store_n(&data->is_attached, 1, __ATOMIC_RELEASE);
    bool is_quick =
        (descriptor->flags & (MODULE_HAS_LOADER | MODULE_CALLS_CLONE | MODULE_OWNS_WINDOW)) == MODULE_HAS_LOADER;
    __atomic_store_n(&data->checks_quickly, is_quick, __ATOMIC_RELEASE);
}
