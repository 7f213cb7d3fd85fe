/* heap.c: allocations by site, what was live at the peak, and what was never freed.
 *
 * The allocator's functions are known by name, and watched both at their entries and at the stubs and slots that lead
 * to them, since either end may be unobserved. One request therefore passes several probes, and counts once:
 *
 *     a basic function, such as malloc    counts if it is the outermost
 *     a helper, such as new or strdup     lends its site to the basic function below it, and counts if none is seen
 *     a release                           counts if the block is live
 *
 * The process has one map of live blocks, under a lock. A block leaves it before the allocator can hand the address to
 * another thread. Each thread keeps its own tallies, which note what they held at the peak when they next change. */
#include "common/functions.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    uint64_t key; /* the site's id */
    uint64_t allocations, bytes;
    /* These count the thread's releases of any thread's blocks, so only their sums over a process make sense. */
    uint64_t live_blocks, live_bytes;
    uint64_t peak, bytes_at_peak; /* the process's peak when they last changed, and `live_bytes` at that peak */
} Tally;

#include "common/tallies.h"

/* A live block is one word, with the site's id over its alignment below the size. */
enum { SITE_BITS = INLAY_ID_BITS_ - 3 };

static InlayLock lock;
static InlayMap live_blocks;
static uint64_t live_bytes, peak_bytes;

/* Where the program made a call, and the stack pointer that its callee will have. */
typedef struct {
    uint64_t site, sp;
} Origin;

/* The outermost basic function's. */
typedef struct {
    uint64_t site, size;
    uint64_t old_address, old_block; /* of a block that is being resized */
    uintptr_t *result_place;         /* if the result is only a status */
} Request;

INLAY_PER_THREAD Origin last_call, helper;
INLAY_PER_THREAD Request request;
INLAY_PER_THREAD uint64_t known_peak;

typedef struct {
    Origin helper;
    Request request;
} Aside;

#include "common/handlers.h"

static Aside set_aside(void)
{
    Aside aside = {helper, request};
    helper.site = request.site = 0;
    return aside;
}

static void take_up(Aside aside)
{
    helper = aside.helper;
    request = aside.request;
}

/* These three need the lock. */

static Tally *change_live(uint64_t block, int sign)
{
    Tally *tally = tally_of(block % (1U << SITE_BITS) * sizeof(uint64_t));
    if (tally->peak != peak_bytes) {
        tally->bytes_at_peak = tally->live_bytes;
        tally->peak = peak_bytes;
    }
    uint64_t change = (block >> SITE_BITS) * (uint64_t)sign;
    tally->live_blocks += (uint64_t)sign;
    tally->live_bytes += change;
    live_bytes += change;
    if (live_bytes > peak_bytes)
        known_peak = peak_bytes = live_bytes;
    return tally;
}

/* Gives the block, or 0 if none is live there. */
static uint64_t remove_block(uint64_t address)
{
    const uint64_t *entry = inlay_map_find(&live_blocks, address);
    uint64_t block = entry ? *entry : 0;
    if (block) {
        inlay_map_remove(&live_blocks, address);
        change_live(block, -1);
    }
    return block;
}

/* A block that is still there was freed by unobserved code. */
static Tally *add_block(uint64_t address, uint64_t block)
{
    uint64_t *entry = inlay_map_at(&live_blocks, address);
    if (*entry)
        change_live(*entry, -1);
    *entry = block;
    return change_live(block, 1);
}

static void allocate(uint64_t address, uint64_t site, uint64_t size)
{
    inlay_lock(&lock);
    Tally *tally = add_block(address, size << SITE_BITS | site / sizeof(uint64_t));
    inlay_unlock(&lock);
    tally->allocations++;
    tally->bytes += size;
}

static uint64_t release(uint64_t address)
{
    if (!address)
        return 0;
    inlay_lock(&lock);
    uint64_t block = remove_block(address);
    inlay_unlock(&lock);
    return block;
}

/* A child answers for its own blocks only. The parent's map may be in mid-change, so it is not even freed. */
INLAY_ON(fork, void)
{
    lock = (InlayLock){0};
    live_blocks = (InlayMap){0};
    live_bytes = peak_bytes = 0;
}

INLAY_PROBE(note_origin, uint64_t site, uint64_t sp)
{
    last_call = (Origin){site, sp};
}

INLAY_PROBE(note_call, uint64_t site, uint64_t sp)
{
    last_call = (Origin){site, sp - sizeof(void *)};
}

/* `own_site` serves if the call was not seen. */
static uint64_t site_of_call(uint64_t own_site, uint64_t sp)
{
    if (helper.site && sp <= helper.sp)
        return helper.site;
    return last_call.sp == sp ? last_call.site : own_site;
}

/* False if the request is part of another. */
static bool begin_request(uint64_t own_site, uint64_t sp, uint64_t size, uint64_t old_address)
{
    if (request.site)
        return false;
    request = (Request){site_of_call(own_site, sp), size, old_address, release(old_address), NULL};
    helper.site = last_call.sp = 0;
    return true;
}

INLAY_VALUE_PROBE(begin_allocating, uint64_t own_site, uint64_t sp, uint64_t count, uint64_t size, uint64_t old_address)
{
    return begin_request(own_site, sp, __builtin_mul_overflow(count, size, &size) ? UINT64_MAX : size, old_address);
}

INLAY_VALUE_PROBE(begin_allocating_into, uint64_t own_site, uint64_t sp, uint64_t size, uintptr_t *place)
{
    bool is_outermost = begin_request(own_site, sp, size, 0);
    if (is_outermost)
        request.result_place = place;
    return is_outermost;
}

/* A resizing that fails leaves the old block, unless it was to no bytes at all. */
INLAY_RETURN_PROBE(end_allocating, uint64_t result, uint64_t is_outermost)
{
    if (!is_outermost || !request.site) /* handlers that switch coroutines can lose it */
        return result;
    uint64_t address = !request.result_place ? result : (int)result == 0 ? *request.result_place : 0;
    if (address) {
        allocate(address, request.site, request.size);
    } else if (request.old_block && request.size) {
        inlay_lock(&lock);
        add_block(request.old_address, request.old_block);
        inlay_unlock(&lock);
    }
    request.site = 0;
    return result;
}

#define SIZE_OF_TEXT UINT64_MAX

INLAY_VALUE_PROBE(begin_helping, uint64_t own_site, uint64_t sp, uint64_t size)
{
    if (!request.site)
        helper = (Origin){site_of_call(own_site, sp), sp};
    return size;
}

INLAY_RETURN_PROBE(end_helping, uint64_t result, uint64_t size)
{
    if (helper.site && result)
        allocate(result, helper.site, size == SIZE_OF_TEXT ? strlen((const char *)(uintptr_t)result) + 1 : size);
    helper.site = 0;
    return result;
}

/* A helper that throws does not end. */
INLAY_PROBE(forget_helper, void)
{
    helper.site = 0;
}

INLAY_PROBE(note_release, uint64_t address)
{
    if (!request.site)
        release(address);
}

/* Where free itself is not observed, the slots that lead to it tell its address, and so show calls through pointers. */
static _Atomic uintptr_t address_of_free;

/* A slot that is not bound yet leads back into its own module. */
INLAY_PROBE(note_slot_of_free, uintptr_t target, uintptr_t pc, uintptr_t code_before, uintptr_t code_size)
{
    if (target != address_of_free && target - (pc - code_before) > code_size)
        address_of_free = target;
}

INLAY_CONDITION(is_free, uintptr_t target)
{
    return target == address_of_free;
}

typedef enum { BASIC, BASIC_INTO, HELPER, RELEASE } Role;

/* The arguments are counted from 1, and are 0 if there is none. A helper with no size copies a string. */
typedef struct {
    const char *glob;
    Role role;
    unsigned size, count, block;
} Allocator;

static const Allocator allocators[] = {
    {"malloc", BASIC, .size = 1},
    {"calloc", BASIC, .count = 1, .size = 2},
    {"realloc", BASIC, .block = 1, .size = 2},
    {"reallocarray", BASIC, .block = 1, .count = 2, .size = 3},
    {"aligned_alloc", BASIC, .size = 2},
    {"memalign", BASIC, .size = 2},
    {"valloc", BASIC, .size = 1},
    {"pvalloc", BASIC, .size = 1},
    {"posix_memalign", BASIC_INTO, .block = 1, .size = 3},
    {"strdup", HELPER, .size = 0},
    {"strndup", HELPER, .size = 0},
    {"_Zn[wa][mj]", HELPER, .size = 1}, /* new and new[], but not with placement */
    {"_Zn[wa][mj]RKSt9nothrow_t", HELPER, .size = 1},
    {"_Zn[wa][mj]St11align_val_t", HELPER, .size = 1},
    {"_Zn[wa][mj]St11align_val_tRKSt9nothrow_t", HELPER, .size = 1},
    {"free", RELEASE, .block = 1},
    {"_Zd[la]Pv", RELEASE, .block = 1},
    {"_Zd[la]Pv[mj]", RELEASE, .block = 1},
    {"_Zd[la]PvRKSt9nothrow_t", RELEASE, .block = 1},
    {"_Zd[la]PvSt11align_val_t", RELEASE, .block = 1},
    {"_Zd[la]Pv[mj]St11align_val_t", RELEASE, .block = 1},
    {"_Zd[la]PvSt11align_val_tRKSt9nothrow_t", RELEASE, .block = 1},
};

enum { ALLOCATOR_COUNT = sizeof allocators / sizeof *allocators };

static const Allocator *imported_allocator(InlayInstruction transfer)
{
    const char *name = inlay_import_name(transfer);
    for (size_t i = 0; *name && i < ALLOCATOR_COUNT; i++)
        if (fnmatch(allocators[i].glob, name, 0) == 0)
            return &allocators[i];
    return NULL;
}

static const Allocator *allocator_of(InlayFunction function)
{
    if (is_named_stub(function))
        return imported_allocator(last_instruction(inlay_block(function, 0)));
    for (size_t i = 0; *inlay_function_name(function) && i < ALLOCATOR_COUNT; i++)
        if (inlay_function_matches(function, allocators[i].glob))
            return &allocators[i];
    return NULL;
}

static void watch_allocator(const Allocator *allocator, InlayPoint point, InlayInstruction at)
{
    InlayValue sp = inlay_stack_level(), block = argument_or(allocator->block, 0);
    InlayValue size = argument_or(allocator->size, SIZE_OF_TEXT);
    if (allocator->role == RELEASE) {
        inlay_call(point, note_release, block);
        return;
    }
    InlayValue site = inlay_site_id(inlay_site(at));
    if (allocator->role == HELPER)
        inlay_wrap(point, end_helping, begin_helping, site, sp, size);
    else if (allocator->role == BASIC_INTO)
        inlay_wrap(point, end_allocating, begin_allocating_into, site, sp, size, block);
    else
        inlay_wrap(point, end_allocating, begin_allocating, site, sp, argument_or(allocator->count, 1), size, block);
}

/* A longer function's jumps through pointers are taken to stay within it. */
enum { MOST_BLOCKS_IN_FORWARDER = 8 };

static bool may_allocate(InlayInstruction transfer, const Allocator *const *of_function)
{
    InlayBlock target;
    if (!inlay_branch_target(transfer))
        return !*inlay_import_name(transfer) &&
               (inlay_class(transfer) == INLAY_CALL ||
                inlay_block_count(inlay_block_function(transfer.block)) <= MOST_BLOCKS_IN_FORWARDER);
    if (!inlay_block_at(transfer.block.module, inlay_branch_target(transfer), &target))
        return false;
    InlayFunction callee = inlay_block_function(target);
    return callee.id != inlay_block_function(transfer.block).id && of_function[callee.id] &&
           of_function[callee.id]->role != RELEASE;
}

static void watch_block(InlayBlock block, const Allocator *const *of_function)
{
    InlayInstruction last = last_instruction(block);
    InlayClass class = inlay_class(last);
    if (inlay_block_arrivals(block) & INLAY_BY_EXCEPTION)
        inlay_call(inlay_on_arrival(block), forget_helper);
    if (class != INLAY_CALL && class != INLAY_JUMP && class != INLAY_BRANCH)
        return;
    const Allocator *through_slot = inlay_branch_target(last) ? NULL : imported_allocator(last);
    if (through_slot)
        watch_allocator(through_slot, inlay_on_taken(last), last);
    else if (may_allocate(last, of_function))
        inlay_call(inlay_on_taken(last), class == INLAY_CALL ? note_call : note_origin, inlay_site_id(inlay_site(last)),
                   inlay_stack_level());
}

static void watch_pointers_to_free(InlayInstruction transfer, const Allocator *const *of_function)
{
    InlayClass class = inlay_class(transfer);
    if ((class != INLAY_CALL && class != INLAY_JUMP) || inlay_branch_target(transfer))
        return;
    InlayModule *module = transfer.block.module;
    InlayPoint point = inlay_on_taken(transfer);
    if (strcmp(inlay_import_name(transfer), "free") == 0) {
        uint64_t first = inlay_function_address(inlay_function(module, 0));
        uint64_t last = inlay_function_address(inlay_function(module, inlay_function_count(module) - 1));
        inlay_call(point, note_slot_of_free, inlay_target_of(transfer), inlay_pc(transfer),
                   inlay_constant(transfer.address - first), inlay_constant(last - first));
    } else if (may_allocate(transfer, of_function)) {
        inlay_call(inlay_if(point, is_free, inlay_target_of(transfer)), note_release, inlay_argument(0));
    }
}

/* Its strdup starts out with memory of its own. Later it calls the program's malloc, which is watched. */
static bool is_loader(const InlayModule *module)
{
    return fnmatch("*/ld-*.so*", inlay_module_path(module), 0) == 0;
}

static void instrument(InlayModule *module)
{
    size_t count = inlay_function_count(module);
    const Allocator **of_function = calloc(count + 1, sizeof *of_function);
    if (!of_function) {
        inlay_fail("no memory for %zu functions", count);
        return;
    }
    for (size_t i = 0; i < count && !is_loader(module); i++)
        of_function[i] = allocator_of(inlay_function(module, i));
    for (size_t i = 0; i < count; i++) {
        InlayFunction function = inlay_function(module, i);
        if (of_function[i])
            watch_allocator(of_function[i], inlay_on_entry(function), inlay_instruction(inlay_block(function, 0), 0));
        for (size_t j = 0; !is_named_stub(function) && j < inlay_block_count(function); j++)
            watch_block(inlay_block(function, j), of_function);
        for (size_t j = 0; !inlay_module_sees_all(module) && j < inlay_block_count(function); j++)
            watch_pointers_to_free(last_instruction(inlay_block(function, j)), of_function);
        if (of_function[i] && of_function[i]->role == BASIC && !is_named_stub(function))
            inlay_count(inlay_on_entry(function));
    }
    free(of_function);
}

/* A tally can be judged only when its process's peak is known, so all wait for the end. */
typedef struct {
    uint32_t process, pid;
    uint64_t known_peak; /* to its thread */
    InlayPlace place;
    Tally tally;
} Entry;

static Entry *entries;
static size_t entry_count, entry_capacity;
static InlayTable *by_site, *by_process;
static InlayMetric bytes, allocations, bytes_at_peak, leaked_bytes, leaked_blocks;

static bool has_seen_allocator;

static void note_allocator_ran(const InlayThread *thread, InlaySiteInfo *site, uint64_t count)
{
    (void)thread, (void)site;
    has_seen_allocator |= count > 0;
}

static void start(void)
{
    by_site = inlay_table("site", "each call that allocates",
                          (const InlayColumn[]){{"site", INLAY_COLUMN_PLACE},
                                                {"bytes", INLAY_COLUMN_COST},
                                                {"allocations", INLAY_COLUMN_COUNT},
                                                {"peak_bytes", INLAY_COLUMN_COUNT},
                                                {"leaked_bytes", INLAY_COLUMN_COUNT},
                                                {"leaked_blocks", INLAY_COLUMN_COUNT},
                                                {0}});
    by_process = inlay_table(
        "peak", "the most bytes that were live at once in each process",
        (const InlayColumn[]){
            {"process", INLAY_COLUMN_NUMBER}, {"pid", INLAY_COLUMN_NUMBER}, {"peak_bytes", INLAY_COLUMN_PEAK}, {0}});
    bytes = inlay_metric("bytes", INLAY_SUM);
    allocations = inlay_metric("allocations", INLAY_SUM);
    bytes_at_peak = inlay_metric("peak_bytes", INLAY_SUM);
    leaked_bytes = inlay_metric("leaked_bytes", INLAY_SUM);
    leaked_blocks = inlay_metric("leaked_blocks", INLAY_SUM);
}

static void add_thread(InlayThread *thread)
{
    KeptWalk walk = walk_tallies(thread);
    for (const Tally *tally; (tally = next_kept(&walk));) {
        if (entry_count == entry_capacity) {
            Entry *grown = reallocarray(entries, 2 * entry_capacity + 1, sizeof *entries);
            if (!grown) {
                inlay_fail("no memory for more than %zu allocation sites", entry_count);
                return;
            }
            entries = grown;
            entry_capacity = 2 * entry_capacity + 1;
        }
        InlayPlace place = inlay_find_site(thread, tally->key)->place;
        entries[entry_count++] =
            (Entry){thread->process, thread->pid, *INLAY_OF_THREAD(thread, known_peak), place, *tally};
        inlay_add(bytes, thread, place, tally->bytes);
        inlay_add(allocations, thread, place, tally->allocations);
    }
}

static int compare_numbers(uint64_t left, uint64_t right)
{
    return (left > right) - (left < right);
}

static int by_process_and_place(const void *left_entry, const void *right_entry)
{
    const Entry *left = left_entry, *right = right_entry;
    int order = compare_numbers(left->process, right->process);
    order = order ? order : compare_numbers(left->place.module, right->place.module);
    return order ? order : compare_numbers(left->place.address, right->place.address);
}

/* Adds the site that the first entry is about, and gives the entry after its last. */
static const Entry *add_site(const Entry *first, const Entry *end, uint64_t peak)
{
    Tally sum = {0};
    const Entry *entry = first;
    for (; entry < end && by_process_and_place(entry, first) == 0; entry++) {
        sum.allocations += entry->tally.allocations;
        sum.bytes += entry->tally.bytes;
        sum.live_blocks += entry->tally.live_blocks;
        sum.live_bytes += entry->tally.live_bytes;
        sum.bytes_at_peak += entry->tally.peak == peak ? entry->tally.bytes_at_peak : entry->tally.live_bytes;
    }
    INLAY_ROW(by_site, {.place = first->place}, {sum.bytes}, {sum.allocations}, {sum.bytes_at_peak}, {sum.live_bytes},
              {sum.live_blocks});
    inlay_add(bytes_at_peak, NULL, first->place, sum.bytes_at_peak);
    inlay_add(leaked_bytes, NULL, first->place, sum.live_bytes);
    inlay_add(leaked_blocks, NULL, first->place, sum.live_blocks);
    return entry;
}

static void finish(void)
{
    if (!entry_count) {
        inlay_note("No allocation was seen. The allocator is found by name, so a stripped static program shows none.");
        return;
    }
    qsort(entries, entry_count, sizeof *entries, by_process_and_place);
    uint64_t highest = 0;
    for (const Entry *first = entries, *end; first < entries + entry_count;) {
        uint64_t peak = 0;
        for (end = first; end < entries + entry_count && end->process == first->process; end++)
            peak = end->known_peak > peak ? end->known_peak : peak;
        INLAY_ROW(by_process, {first->process}, {first->pid}, {peak});
        highest = peak > highest ? peak : highest;
        while (first < end)
            first = add_site(first, end, peak);
    }
    inlay_note("The heap's peak was %" PRIu64 " bytes.", highest);
    if (!has_seen_allocator)
        inlay_note("The allocator itself was not observed: blocks that other libraries allocate are missing, and those "
                   "that they free seem leaked. Rewrite libc too, or use `inlay run`.");
    has_seen_allocator = false;
    free(entries);
    entries = NULL;
    entry_count = entry_capacity = 0;
}

INLAY_TOOL(heap, .summary = "count allocations by site, with the peak and the leaks", .instrument = instrument,
           .start = start, .counted = note_allocator_ran, .thread_end = add_thread, .finish = finish);
