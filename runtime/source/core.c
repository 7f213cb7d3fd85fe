/* core.c: modules, threads and their counters. Each comes into being, and into the profile, when it is first needed. */
#include "runtime/source/core.h"

/* Beyond these, a new thread takes over the counters of one that has ended. */
enum { THREADS_KEPT_APART = 32 };

static bool has_map(const Module *module, const struct inlay_unit *unit)
{
    size_t same = 0;
    while (module->map_size == unit->map_size && same < unit->map_size && module->map[same] == unit->map[same])
        same++;
    return same == unit->map_size;
}

static Module *add_module(Recorder *recorder, const struct inlay_unit *unit)
{
    ChunkHeader chunk = {.kind = CHUNK_MODULE, .module = recorder->header->module_count};
    chunk.payload_size = unit->map_size;
    Module *module = chunk.module < PROFILE_MAX_MODULES ? inlay_store_memory(sizeof *module) : NULL;
    if (!module)
        return NULL;
    recorder->header->module_count++;
    module->map = inlay_store_chunk(&chunk, unit->map);
    if (!module->map)
        return NULL;
    module->map_size = unit->map_size;
    module->number = chunk.module;
    module->next = recorder->modules;
    return recorder->modules = module;
}

Module *inlay_module_of(Recorder *recorder, const struct inlay_unit *unit)
{
    Module *module = *unit->module;
    for (Module *known = recorder->modules; known && !module; known = known->next)
        module = has_map(known, unit) ? known : NULL;
    if (!module && !(recorder->header->lost & PROFILE_LOST_MODULE))
        module = add_module(recorder, unit);
    if (!module)
        recorder->header->lost |= PROFILE_LOST_MODULE;
    return *unit->module = module;
}

static Thread *take_over(Recorder *recorder, uint32_t id)
{
    for (Thread *thread = recorder->threads; thread; thread = thread->next) {
        if (!inlay_system_has_ended(thread))
            continue;
        thread->id = id;
        thread->reuse++;
        inlay_store_reuse(thread);
        thread->calls.context = thread->calls.root;
        if (thread->calls.record)
            thread->calls.record->depth = 0;
        return thread;
    }
    return NULL;
}

static Thread *add_thread(Recorder *recorder, uint32_t id)
{
    ProfileHeader *header = recorder->header;
    Thread *thread = header->thread_count < PROFILE_MAX_THREADS ? inlay_store_memory(sizeof *thread) : NULL;
    if (!thread) {
        header->lost |= PROFILE_LOST_THREAD;
        return NULL;
    }
    thread->id = id;
    thread->number = header->thread_count++;
    thread->next = recorder->threads;
    recorder->thread_count++;
    return recorder->threads = thread;
}

Thread *inlay_find_thread(uint32_t id)
{
    Recorder *recorder = inlay_system_lock();
    if (!recorder)
        return NULL;
    Thread *thread = recorder->threads;
    while (thread && thread->id != id)
        thread = thread->next;
    if (!thread && recorder->thread_count >= THREADS_KEPT_APART)
        thread = take_over(recorder, id);
    if (!thread)
        thread = add_thread(recorder, id);
    inlay_system_unlock();
    return thread;
}

void *inlay_thread_chunk(Recorder *recorder, const Thread *thread, ChunkKind kind, uint32_t module, size_t size)
{
    ChunkHeader chunk = {.kind = kind, .module = module, .payload_size = size, .thread = thread->number};
    chunk.tid = thread->id;
    chunk.thread_reuse = thread->reuse;
    void *payload = inlay_store_chunk(&chunk, NULL);
    if (!payload)
        recorder->header->lost |= PROFILE_LOST_THREAD;
    return payload;
}

/* An interrupted reader may still have the old table, which therefore stays. */
static bool make_room(Thread *thread, uint32_t module)
{
    uint32_t room = 2 * module + 2;
    inlay_word **counters = inlay_store_memory(room * sizeof *counters);
    for (uint32_t i = 0; counters && i < thread->room; i++)
        counters[i] = thread->counters[i];
    if (counters) {
        *(inlay_word * *volatile *)&thread->counters = counters;
        *(volatile uint32_t *)&thread->room = room;
    }
    return counters;
}

static OUT_OF_LINE inlay_word *add_counters(Thread *thread, const struct inlay_unit *unit)
{
    Recorder *recorder = inlay_system_lock();
    if (!recorder)
        return NULL;
    inlay_word *counters = NULL;
    const Module *module = inlay_module_of(recorder, unit);
    if (module && (module->number < thread->room || make_room(thread, module->number))) {
        inlay_word **place = &thread->counters[module->number];
        if (!*place)
            *place = inlay_thread_chunk(recorder, thread, CHUNK_COUNTERS, module->number,
                                        unit->counter_count * sizeof(inlay_word));
        counters = *place;
    } else if (module) {
        recorder->header->lost |= PROFILE_LOST_THREAD;
    }
    inlay_system_unlock();
    return counters;
}

inlay_word *inlay_counters_of(const struct inlay_unit *unit)
{
    Thread *thread = inlay_system_counting_thread();
    const Module *module = *unit->module;
    if (!thread)
        return NULL;
    bool has_room = module && module->number < *(volatile uint32_t *)&thread->room;
    inlay_word *counters = has_room ? (*(inlay_word * *volatile *)&thread->counters)[module->number] : NULL;
    return counters ? counters : add_counters(thread, unit);
}

void inlay_load(const struct inlay_unit *unit)
{
    Recorder *recorder = inlay_system_lock();
    if (!recorder)
        return;
    inlay_module_of(recorder, unit);
    inlay_system_unlock();
}

/* Counts go to the spares if the runtime calls back into the program, or a coroutine moves to a new thread. */
void inlay_unload(const struct inlay_unit *unit)
{
    inlay_word spare_counts = 0;
    for (unsigned long i = 0; i < unit->spare_count; i++)
        spare_counts |= unit->spares[i];
    Recorder *recorder = spare_counts ? inlay_system_lock() : NULL;
    if (recorder) {
        recorder->header->lost |= PROFILE_LOST_THREAD;
        inlay_system_unlock();
    }
    if (!unit->counter_count && *unit->module)
        inlay_settle_calls(inlay_system_calling_thread());
}
