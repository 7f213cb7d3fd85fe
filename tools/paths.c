/* paths.c: how often each path through each function is taken.
 *
 * One variable per thread adds up the number of the present path. Around a call it waits in a table, at a place that
 * the stack pointer chooses, so longjmp and exceptions need no special care: if it is not there afterwards, that one
 * path goes uncounted. Most paths never run, so the counts are in a hash table. */
#include <inlay/paths.h>

enum { FIRST_CAPACITY = 1024, WAITING_PLACES = 1 << 19, SMALLEST_FRAME = 2 * sizeof(void *) };

/* No sum of values brings this back among the numbers of paths. */
#define NO_PATH (UINT64_C(1) << 62)

typedef struct {
    uint64_t site, number, count;
} Entry;

typedef struct {
    uint64_t mask, used;
    Entry entries[];
} Table;

typedef struct {
    uint64_t owner, path;
} Waiting;

INLAY_PER_THREAD uint64_t path = NO_PATH;
INLAY_PER_THREAD uint64_t table; /* a kept Table */
INLAY_PER_THREAD uint64_t waiting;

typedef uint64_t Aside;

#include "common/handlers.h"

static inline Table *own_table(void)
{
    return (Table *)(uintptr_t)table;
}

static inline uint64_t first_place(const Table *in, uint64_t site, uint64_t number)
{
    return ((uint32_t)site * 0x9e3779b1U + (uint32_t)number * 0x85ebca6bU) >> 7 & in->mask;
}

static inline Entry *find_entry(Table *in, uint64_t site, uint64_t number)
{
    uint64_t place = first_place(in, site, number);
    while (in->entries[place].site && (in->entries[place].site != site || in->entries[place].number != number))
        place = (place + 1) & in->mask;
    return &in->entries[place];
}

static inline void grow_table(size_t capacity)
{
    const Table *old = own_table();
    Table *grown = inlay_keep(sizeof(Table) + capacity * sizeof(Entry));
    grown->mask = capacity - 1;
    grown->used = old ? old->used : 0;
    for (size_t i = 0; old && i <= old->mask; i++)
        if (old->entries[i].site)
            *find_entry(grown, old->entries[i].site, old->entries[i].number) = old->entries[i];
    table = (uintptr_t)grown;
}

INLAY_ON(thread_start, void)
{
    grow_table(FIRST_CAPACITY);
    waiting = (uintptr_t)inlay_allocate(WAITING_PLACES * sizeof(Waiting));
}

static Aside set_aside(void)
{
    return path;
}

static void take_up(Aside aside)
{
    path = aside;
}

INLAY_PROBE(start_path, uint64_t first)
{
    path = first;
}

INLAY_PROBE(extend_path, uint64_t value)
{
    path += value;
}

INLAY_CONDITION(try_ending_path, uint64_t site, uint64_t value)
{
    Entry *entry = &own_table()->entries[first_place(own_table(), site, path + value)];
    if (entry->site != site || entry->number != path + value)
        return true;
    entry->count++;
    return false;
}

INLAY_PROBE(end_path, uint64_t site, uint64_t value)
{
    if (path >= NO_PATH)
        return;
    if (4 * own_table()->used > own_table()->mask)
        grow_table(4 * (size_t)(own_table()->mask + 1));
    Entry *entry = find_entry(own_table(), site, path + value);
    own_table()->used += !entry->site;
    *entry = (Entry){site, path + value, entry->count + 1};
}

static inline Waiting *waiting_place(uint64_t stack_pointer)
{
    return (Waiting *)(uintptr_t)waiting + stack_pointer / SMALLEST_FRAME % WAITING_PLACES;
}

INLAY_PROBE(put_path_aside, uint64_t stack_pointer, uint64_t call)
{
    *waiting_place(stack_pointer) = (Waiting){stack_pointer ^ call << 32, path};
}

INLAY_PROBE(take_path_back, uint64_t stack_pointer, uint64_t call)
{
    const Waiting *place = waiting_place(stack_pointer);
    path = place->owner == (stack_pointer ^ call << 32) ? place->path : NO_PATH;
}

static void end_at(InlayPoint point, InlaySite site, uint64_t value)
{
    inlay_call(inlay_if(point, try_ending_path, inlay_site_id(site), inlay_constant(value)), end_path,
               inlay_site_id(site), inlay_constant(value));
}

static void watch_exit(InlayPoint point, InlaySite site, const InlayPathExit *exit)
{
    if (exit->ends)
        end_at(point, site, exit->value);
    else if (exit->value)
        inlay_call(point, extend_path, inlay_constant(exit->value));
    if (exit->starts)
        inlay_call(point, start_path, inlay_constant(exit->first));
}

static void watch_block(InlayBlock block, InlaySite site, const InlayPathBlock *numbers)
{
    InlayInstruction last = inlay_instruction(block, inlay_instruction_count(block) - 1);
    if (numbers->starts)
        inlay_call(inlay_before(inlay_instruction(block, 0)), start_path, inlay_constant(numbers->first));
    if (!numbers->taken.exists && !numbers->onward.exists)
        end_at(inlay_before(last), site, 0);
    if (numbers->onward.exists && inlay_class(last) == INLAY_CALL) {
        InlayValue call = inlay_constant((uint32_t)last.address);
        inlay_call(inlay_before(last), put_path_aside, inlay_stack_pointer(), call);
        inlay_call(inlay_after(last), take_path_back, inlay_stack_pointer(), call);
    }
    if (numbers->taken.exists)
        watch_exit(inlay_on_taken(last), site, &numbers->taken);
    if (numbers->onward.exists)
        watch_exit(inlay_after(last), site, &numbers->onward);
}

static void instrument_function(InlayFunction function)
{
    InlaySite site = inlay_site(inlay_instruction(inlay_block(function, 0), 0));
    const InlayPathBlock *numbers = inlay_number_paths(function, site, inlay_option_number("limit"));
    inlay_count_flow(function);
    for (size_t i = 0; i < inlay_block_count(function); i++)
        watch_block(inlay_block(function, i), site, &numbers[i]);
}

static void configure(void)
{
    if (inlay_option_number("limit") > UINT32_MAX)
        inlay_fail("limit=%s is too great; give less than 4G", inlay_option("limit"));
}

static void add_paths(InlayThread *thread)
{
    const void *address = (const void *)(uintptr_t)*INLAY_OF_THREAD(thread, table);
    const Table *kept = inlay_kept(thread, address, sizeof(Table));
    uint64_t capacity = kept && kept->mask < UINT32_MAX ? kept->mask + 1 : 0;
    kept = inlay_kept(thread, address, (size_t)(sizeof(Table) + capacity * sizeof(Entry)));
    for (const Entry *entry = kept ? kept->entries : NULL; entry && entry < kept->entries + capacity; entry++)
        if (entry->count)
            inlay_add_path(thread, inlay_find_site(thread, entry->site), entry->number, entry->count);
}

INLAY_TOOL(paths, .summary = "count how often each path through a function is taken",
           .options = (const InlayOption[]){{"limit", "64K", "cut paths where more than this many would join"}, {0}},
           .configure = configure, .function = instrument_function, .thread_end = add_paths);
