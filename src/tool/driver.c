/* driver.c: call the members of a tool's results part in their order, and answer its questions about threads.
 *
 * A chunk is the program's memory, which a wild store can reach, and which may still be changing. So a size or an
 * address in it is read once, and checked before it is used. */
#include "tool/driver.h"

#include "image/image.h"
#include "tool/apart.h"
#include "tool/output.h"

#include <errno.h>

enum { NANOSECONDS = 1000000000 };

typedef struct {
    uint64_t ticks_per_second, first_tick, first_nanosecond;
} Clock;

/* The public functions take no handle, so this is the process's. */
static struct {
    Arena arena;
    const Tool *tool;
    const InlayTool *definition;
    Results results;
    VEC(DrivenThread *) latest; /* for each number, the last thread that had it; or NULL */
    Clock clock;
    bool has_used_clock;
    const DrivenThread *ending; /* the one whose `thread_end` is running */
    uint8_t *variables;         /* a copy of some thread's, and then its ProbeThread */
    bool has_final_variables;   /* they are those of `ending` */
} driver;

static void stop_if_failed(void)
{
    static Error err;
    if (!tool_is_sound(&err))
        apart_fail(&err);
}

/* A reader that has seen enough, as `head` does, is no failure, nor is a stream that the user has closed. */
static void flush_printed(void)
{
    if (fflush(stdout) != 0 && errno != EPIPE && errno != EBADF)
        inlay_fail("what it prints cannot be written: %s; send standard output elsewhere", strerror(errno));
    stop_if_failed();
}

/* Calls a member of the tool, if it has that. */
#define CALL(member, ...)                                                                                              \
    do {                                                                                                               \
        apart_enter(driver.definition->name, #member);                                                                 \
        if (driver.definition->member)                                                                                 \
            driver.definition->member(__VA_ARGS__);                                                                    \
        stop_if_failed();                                                                                              \
    } while (false)

void driver_start(const Tool *tool, const char *profile_path)
{
    driver.tool = tool;
    driver.definition = tool->definition;
    driver.results.arena = &driver.arena;
    tool_output_start(&driver.results, profile_path);
    CALL(start, );
    flush_printed();
}

static size_t page_size(void)
{
    return driver.tool->probes->target->page_size;
}

DrivenThread *driver_add_thread(const ChunkHeader *chunk, const ProcessLayout *layout, uint32_t pid)
{
    uint64_t size = align_up(sizeof *chunk + probe_header(driver.tool->probes)->variables_room, page_size());
    uint32_t number = chunk->thread;
    if (chunk->size != size + page_size() || number >= PROFILE_MAX_THREADS)
        return NULL;
    while (driver.latest.count <= number)
        VEC_PUSH(&driver.arena, driver.latest, NULL);
    const DrivenThread *earlier = driver.latest.items[number];
    DrivenThread *thread = driver.latest.items[number] = ARENA_NEW(&driver.arena, DrivenThread, 1);
    thread->shown =
        (InlayThread){number, layout_number(layout), pid, chunk->tid, .reuse = earlier ? earlier->shown.reuse + 1 : 0};
    thread->layout = layout;
    thread->probes = (const ProbeThread *)((const uint8_t *)chunk + size);
    return thread;
}

void driver_add_chunk(DrivenThread *thread, const ChunkHeader *chunk)
{
    if (chunk->kind == CHUNK_RING)
        thread->ring = chunk;
    else
        VEC_PUSH(&driver.arena, thread->kept, chunk);
}

static void give_one_by_one(InlayBatch batch)
{
    void (*take)(InlayRecord) = driver.definition->record;
    apart_enter(driver.definition->name, "record");
    for (InlayRecord record; inlay_next_record(&batch, &record); stop_if_failed())
        take(record);
}

void driver_give_records(DrivenThread *thread, const void *records, size_t size)
{
    const uint32_t *first = records;
    InlayBatch batch = {&thread->shown, first, first + size / sizeof *first, layout_pages(thread->layout)};
    if (!size)
        return;
    if (driver.definition->records)
        CALL(records, &batch);
    else if (driver.definition->record)
        give_one_by_one(batch);
    flush_printed();
}

static const uint8_t *ring_buffer(const ChunkHeader *ring, uint32_t index)
{
    return (const uint8_t *)ring + page_size() + (size_t)index * RING_BUFFER_SIZE;
}

void driver_give_buffer(DrivenThread *thread, uint32_t index, size_t size, bool may_change)
{
    static RecordSpace copy;
    const uint8_t *records = ring_buffer(thread->ring, index);
    if (size <= RING_BUFFER_SIZE)
        driver_give_records(thread, may_change ? memcpy(copy, records, size) : records, size);
}

void driver_give_unfinished(DrivenThread *thread, uint32_t index)
{
    const ChunkHeader *ring = thread->ring;
    if (!ring || ring->size < page_size() + (index + UINT64_C(1)) * RING_BUFFER_SIZE)
        return;
    uint64_t buffer = __atomic_load_n(&thread->probes->buffer, __ATOMIC_ACQUIRE);
    uint64_t size = __atomic_load_n(&thread->probes->cursor, __ATOMIC_ACQUIRE) - buffer;
    if (buffer == ring->address + (uint64_t)(ring_buffer(ring, index) - (const uint8_t *)ring) &&
        !thread->probes->discards)
        driver_give_buffer(thread, index, size, true);
}

/* Threads have measured the rate a little differently, and later ones better. Once the tool has used one measurement,
 * that serves for all, to keep moments in order. */
static void look_at_clock(const DrivenThread *thread)
{
    const ProbeThread *probes = thread->probes;
    if (!driver.has_used_clock && probes && probes->ticks_per_second)
        driver.clock = (Clock){probes->ticks_per_second, probes->first_tick, probes->first_nanosecond};
}

void driver_end_thread(DrivenThread *thread)
{
    const ProbeThread *probes = thread->probes;
    thread->shown.executed = thread_executed(probes);
    layout_pages(thread->layout);
    look_at_clock(thread);
    driver.ending = thread;
    if (probes->self) /* else it was killed before its variables had their first values */
        CALL(thread_end, &thread->shown);
    flush_printed();
    driver.ending = NULL;
    driver.has_final_variables = false;
    thread->probes = NULL;
    thread->ring = NULL;
}

void driver_count(uint32_t thread, uint32_t module, const uint64_t *counters)
{
    const DrivenThread *latest = thread < driver.latest.count ? driver.latest.items[thread] : NULL;
    if (!latest || !driver.definition->counted)
        return;
    ModuleSites sites = places_sites_of(module);
    layout_pages(latest->layout);
    for (size_t i = 0; i < sites.count; i++) {
        uint64_t word = counters[sites.first_word + i];
        if (word)
            CALL(counted, &latest->shown, &sites.items[i], word);
    }
}

_Noreturn void driver_finish(void)
{
    CALL(finish, );
    flush_printed();
    Error err;
    if (!tool_output_finish(&err))
        apart_fail(&err);
    apart_succeed(results_encode(&driver.arena, &driver.results));
}

static const DrivenThread *driven(const InlayThread *thread)
{
    return (const DrivenThread *)thread;
}

InlaySiteInfo *inlay_find_site(const InlayThread *thread, uint64_t site_id)
{
    return layout_find_site(driven(thread)->layout, site_id);
}

InlayPlace inlay_place_of(const InlayThread *thread, uint64_t address)
{
    return layout_place_of(driven(thread)->layout, address);
}

uint64_t inlay_address_in(const InlayThread *thread, InlayPlace place)
{
    return layout_address_of(driven(thread)->layout, place);
}

static bool has_memory(const InlayThread *thread, const char *call)
{
    if (!driven(thread)->probes)
        inlay_fail("%s: the thread's memory is gone; read it in `thread_end`", call);
    return driven(thread)->probes;
}

/* Gives the end of a copy, in which the additions that the thread had put off are made. */
static const uint8_t *settled_variables(const DrivenThread *thread)
{
    size_t room = probe_header(driver.tool->probes)->variables_room, size = align_up(room, PROFILE_PAGE);
    if (!driver.variables)
        driver.variables =
            (uint8_t *)align_up((uintptr_t)arena_alloc(&driver.arena, 1, size + 2 * PROFILE_PAGE), PROFILE_PAGE);
    if (!driver.has_final_variables || thread != driver.ending) {
        memcpy(driver.variables + size - room, (const uint8_t *)thread->probes - room, room + sizeof(ProbeThread));
        gather_sums((ProbeThread *)(driver.variables + size), room);
    }
    driver.has_final_variables = thread == driver.ending;
    return driver.variables + size;
}

/* After a failure the caller still gets something to read. */
const void *inlay_thread_variable(const InlayThread *thread, const char *name, size_t size)
{
    const ProbeSymbol *symbol = probe_image_find_variable(driver.tool->probes, name, true, size);
    size_t word_size = driver.tool->probes->target->word_size;
    if (!symbol && size == sizeof(void *) && probe_image_find_variable(driver.tool->probes, name, true, word_size))
        return memcpy(arena_alloc(&driver.arena, 1, size), inlay_thread_variable(thread, name, word_size), word_size);
    if (!symbol)
        inlay_fail("INLAY_OF_THREAD: the probes have no per-thread '%s'; declare it with INLAY_PER_THREAD, outside any "
                   "function",
                   name);
    else if (has_memory(thread, "INLAY_OF_THREAD"))
        return settled_variables(driven(thread)) - symbol->address;
    return arena_alloc(&driver.arena, 1, size);
}

const void *inlay_kept(const InlayThread *thread, const void *pointer, size_t size)
{
    for (size_t i = has_memory(thread, __func__) ? driven(thread)->kept.count : 0; i--;) {
        const ChunkHeader *chunk = driven(thread)->kept.items[i];
        uint64_t offset = wrap_address((uintptr_t)pointer, driver.tool->probes->target->word_size) - chunk->address;
        if (chunk->address && offset >= sizeof *chunk && offset <= chunk->size && size <= chunk->size - offset)
            return (const uint8_t *)chunk + offset;
    }
    return NULL;
}

static const Clock *clock_for(const InlayThread *thread)
{
    look_at_clock(driven(thread));
    driver.has_used_clock = true;
    return &driver.clock;
}

uint64_t inlay_nanoseconds(const InlayThread *thread, uint64_t ticks)
{
    uint64_t rate = clock_for(thread)->ticks_per_second;
    return rate ? (uint64_t)((unsigned __int128)ticks * NANOSECONDS / rate) : 0;
}

uint64_t inlay_moment(const InlayThread *thread, uint64_t ticks)
{
    const Clock *clock = clock_for(thread);
    return ticks >= clock->first_tick ? clock->first_nanosecond + inlay_nanoseconds(thread, ticks - clock->first_tick)
                                      : clock->first_nanosecond - inlay_nanoseconds(thread, clock->first_tick - ticks);
}
