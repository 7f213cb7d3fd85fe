/* cache.c: simulate hierarchies of caches, and count misses by instruction.
 *
 * A loop over one block's references would end where no predictor expects it. So records are first copied, without a
 * branch, into two flat queues, of fetches and of references. Each passes through its first level in one tight loop,
 * and the few that miss are then merged back into their order for the levels behind. */
#include "common/cache_options.h"
#include "common/references.h"

typedef enum { READ, WRITE, FETCH, KINDS } Kind;

/* What a visit knows about a fetch or a reference. */
typedef struct {
    int16_t offset; /* of its instruction, from the stretch */
    uint8_t length; /* of that, for a fetch */
    uint8_t kind;
    uint64_t misses[]; /* in each level of each hierarchy */
} Access;

/* Beside each address in a queue. */
typedef struct {
    uint16_t size;
    uint8_t index; /* among its visit's fetches or values */
    uint8_t back;  /* how far before it in the queue that visit is noted */
} Note;

/* So many are copied whether or not a record has them. */
enum { USUAL_FETCHES = 2, USUAL_VALUES = 8, MOST_FETCHES = UINT8_MAX + 1, QUEUE_LENGTH = 1024 };

typedef struct {
    Visit visit;
    uint16_t fetch_count;
    bool is_usual;
    uint64_t usual_fetches[USUAL_FETCHES];
    Note usual_fetch_notes[USUAL_FETCHES], usual_notes[USUAL_VALUES];
    uint64_t accesses[]; /* its values', and then its fetches' */
} CacheVisit;

typedef struct {
    uint64_t addresses[QUEUE_LENGTH + MOST_FETCHES];
    Note notes[QUEUE_LENGTH + MOST_FETCHES];
    CacheVisit *visits[QUEUE_LENGTH + MOST_FETCHES];
    uint16_t missed[QUEUE_LENGTH + MOST_FETCHES];
    size_t count, miss_count;
} Queue;

typedef struct {
    Watcher watcher;
    Level levels[MOST_HIERARCHIES][LL];
} Core;

static Hierarchy hierarchies[MOST_HIERARCHIES];
static size_t hierarchy_count, access_words;
static uint64_t least_code_line, least_data_line;
static bool splits;

static Level last_levels[MOST_HIERARCHIES];
static uint64_t ticks;
static Queue fetches, references;
static uint16_t references_before[QUEUE_LENGTH + MOST_FETCHES]; /* each visit that is noted among the fetches */

static size_t miss_figures[MOST_HIERARCHIES][LEVEL_COUNT], split_figures[MOST_HIERARCHIES][LEVEL_COUNT][KINDS];
static uint64_t counted_instructions;

static bool has_level(size_t hierarchy, size_t level)
{
    return hierarchies[hierarchy].levels[level].size;
}

static void configure(void)
{
    hierarchy_count = read_hierarchies(hierarchies);
    access_words = 1 + hierarchy_count * LEVEL_COUNT;
    splits = inlay_option_flag("split");
    least_code_line = least_data_line = LONGEST_LINE;
    for (const Hierarchy *hierarchy = hierarchies; hierarchy < hierarchies + hierarchy_count; hierarchy++) {
        least_code_line = smaller(least_code_line, hierarchy->levels[I1].line);
        least_data_line = smaller(least_data_line, hierarchy->levels[D1].line);
    }
    configure_sampling();
}

static void instrument_block(InlayBlock block)
{
    record_references(block, true);
}

static Access *access_of(CacheVisit *visit, size_t index)
{
    return (Access *)&visit->accesses[index * access_words];
}

static Access *fetch_of(CacheVisit *visit, size_t index)
{
    return access_of(visit, stretch_of(&visit->visit)->value_count + index);
}

static uint64_t start_of_fetch(const CacheVisit *visit, const Access *fetch)
{
    return visit->visit.pc + stretch_of(&visit->visit)->start + (uint64_t)fetch->offset;
}

/* A fetch is queued as a byte of the one line that it adds, since only that can miss. If it does, the whole instruction
 * is simulated. One that adds several lines is queued whole. */
static void describe_fetch(CacheVisit *visit, size_t index, uint64_t *address, Note *note)
{
    const Access *fetch = fetch_of(visit, index);
    uint64_t start = start_of_fetch(visit, fetch);
    bool is_whole = fetch->length > least_code_line;
    *address = index && !is_whole ? start + fetch->length - 1 : start;
    *note = (Note){is_whole ? fetch->length : 1, (uint8_t)index, (uint8_t)index};
}

/* The first instruction is listed twice if it straddles lines. */
static size_t list_fetches(const Stretch *stretch, uint64_t start, int16_t *offsets, uint8_t *lengths)
{
    size_t count = 0, offset = 0;
    uint64_t line = start / least_code_line;
    for (size_t i = 0; i < stretch->instruction_count; i++) {
        uint8_t length = instruction_lengths(stretch)[i];
        uint64_t last_line = (start + offset + length - 1) / least_code_line;
        for (int copies = (i == 0) + (last_line != line); copies; copies--) {
            offsets[count] = (int16_t)offset;
            lengths[count++] = length;
        }
        line = last_line;
        offset += length;
    }
    return count;
}

static Visit *new_visit(const InlaySiteInfo *site, uint64_t pc)
{
    const Stretch *stretch = site->facts;
    int16_t offsets[MOST_FETCHES];
    uint8_t lengths[MOST_FETCHES];
    size_t count = list_fetches(stretch, pc + stretch->start, offsets, lengths);
    CacheVisit *visit = zeroed(1, sizeof *visit + (stretch->value_count + count) * access_words * sizeof(uint64_t));
    visit->visit = (Visit){.site = (InlaySiteInfo *)site, .pc = pc};
    visit->fetch_count = (uint16_t)count;
    visit->is_usual = count <= USUAL_FETCHES && stretch->value_count <= USUAL_VALUES && !stretch->has_varying;
    for (uint8_t i = 0; i < stretch->value_count; i++) {
        ValueFacts value = stretch->values[i];
        *access_of(visit, i) = (Access){value.offset, 0, value.flags & VALUE_READS ? READ : WRITE};
        if (i < USUAL_VALUES)
            visit->usual_notes[i] = (Note){value.size, i, i};
    }
    for (size_t i = 0; i < count; i++) {
        *fetch_of(visit, i) = (Access){offsets[i], lengths[i], FETCH};
        if (i < USUAL_FETCHES)
            describe_fetch(visit, i, &visit->usual_fetches[i], &visit->usual_fetch_notes[i]);
    }
    return &visit->visit;
}

static CacheVisit *visit_at(const Queue *queue, size_t at)
{
    return queue->visits[at - queue->notes[at].back];
}

typedef struct {
    Access *access;
    uint64_t address, size;
} Queued;

static Queued queued_at(const Queue *queue, size_t at)
{
    CacheVisit *visit = visit_at(queue, at);
    Note note = queue->notes[at];
    if (queue == &references)
        return (Queued){access_of(visit, note.index), queue->addresses[at], note.size};
    Access *fetch = fetch_of(visit, note.index);
    return (Queued){fetch, start_of_fetch(visit, fetch), fetch->length};
}

static inline __attribute__((always_inline)) void pass_first_level(Queue *queue, Level *level)
{
    const Level fixed = *level; /* which the compiler can keep in registers */
    uint64_t now = ticks;
    queue->miss_count = 0;
    for (size_t at = 0, count = queue->count; at < count; at++) {
        if (hits_quickly(&fixed, queue->addresses[at], queue->notes[at].size, ++now))
            continue;
        Queued queued = queued_at(queue, at);
        ticks = now;
        queue->missed[queue->miss_count] = (uint16_t)at;
        queue->miss_count += misses_slowly(level, queued.address, queued.size, &ticks);
        now = ticks;
    }
    ticks = now;
}

static void pass_other_levels(Core *core, size_t hierarchy, size_t first_level, Queued queued)
{
    uint64_t *counts = &queued.access->misses[hierarchy * LEVEL_COUNT];
    counts[first_level]++;
    for (size_t level = L2; level < LL; level++) {
        if (!has_level(hierarchy, level))
            continue;
        if (!misses(&core->levels[hierarchy][level], queued.address, queued.size, &ticks))
            return;
        counts[level]++;
    }
    uint64_t address = address_in_run(core->watcher.sampler.thread, queued.address);
    counts[LL] += misses(&last_levels[hierarchy], address, queued.size, &ticks);
}

static void empty_queues(Watcher *watcher)
{
    Core *core = (Core *)watcher;
    for (size_t hierarchy = 0; hierarchy < hierarchy_count; hierarchy++) {
        pass_first_level(&fetches, &core->levels[hierarchy][I1]);
        pass_first_level(&references, &core->levels[hierarchy][D1]);
        const uint16_t *reference = references.missed, *end = reference + references.miss_count;
        for (const uint16_t *fetch = fetches.missed; fetch < fetches.missed + fetches.miss_count; fetch++) {
            size_t before = references_before[*fetch - fetches.notes[*fetch].back];
            for (; reference < end && *reference < before; reference++)
                pass_other_levels(core, hierarchy, D1, queued_at(&references, *reference));
            pass_other_levels(core, hierarchy, I1, queued_at(&fetches, *fetch));
        }
        for (; reference < end; reference++)
            pass_other_levels(core, hierarchy, D1, queued_at(&references, *reference));
    }
    fetches.count = references.count = 0;
}

static void queue_reference(CacheVisit *visit, size_t index, uint64_t address, uint64_t size)
{
    if (references.count >= QUEUE_LENGTH)
        empty_queues(visit->visit.watcher);
    references.addresses[references.count] = address;
    references.notes[references.count] = (Note){(uint16_t)size, (uint8_t)index, 0};
    references.visits[references.count++] = visit;
}

/* An element that ends in the same line as the one before it hits, and changes nothing. */
static void queue_elements(CacheVisit *visit, size_t index, uint64_t address, uint64_t size)
{
    uint64_t element = stretch_of(&visit->visit)->values[index].size;
    for (uint64_t done = 0; done < size;) {
        queue_reference(visit, index, address + done, element);
        done += element;
        done += (0 - (address + done)) % least_data_line / element * element;
    }
}

static __attribute__((noinline)) void queue_unusual(CacheVisit *visit, const InlayWord *values)
{
    references_before[fetches.count] = (uint16_t)references.count;
    fetches.visits[fetches.count] = visit;
    for (size_t i = 0; i < visit->fetch_count; i++, fetches.count++)
        describe_fetch(visit, i, &fetches.addresses[fetches.count], &fetches.notes[fetches.count]);
    const Stretch *stretch = stretch_of(&visit->visit);
    for (size_t i = 0; i < stretch->value_count; i++) {
        ValueFacts value = stretch->values[i];
        uint64_t size = reference_size(stretch, values, i);
        if (value.flags & VALUE_REPEATS)
            queue_elements(visit, i, values[i], size);
        else if (size)
            queue_reference(visit, i, values[i], size);
        if (value.flags & VALUE_VARIES)
            count_references(&visit->visit, i, value.flags & VALUE_REPEATS ? size / value.size : size != 0);
    }
}

static inline void queue_usual(CacheVisit *visit, const InlayRecord *record)
{
    size_t fetch = fetches.count, reference = references.count;
    references_before[fetch] = (uint16_t)reference;
    fetches.visits[fetch] = references.visits[reference] = visit;
    memcpy(&fetches.addresses[fetch], visit->usual_fetches, sizeof visit->usual_fetches);
    memcpy(&fetches.notes[fetch], visit->usual_fetch_notes, sizeof visit->usual_fetch_notes);
    memcpy(&references.addresses[reference], record->values, USUAL_VALUES * sizeof(uint64_t));
    memcpy(&references.notes[reference], visit->usual_notes, sizeof visit->usual_notes);
    fetches.count = fetch + visit->fetch_count;
    references.count = reference + record->count;
}

static void settle(Visit *settled)
{
    CacheVisit *visit = (CacheVisit *)settled;
    Sampler *sampler = &settled->watcher->sampler;
    const Stretch *stretch = stretch_of(settled);
    count_fixed_references(settled);
    counted_instructions += sampler->phase == PHASE_COUNT ? settled->runs * stretch->instruction_count : 0;
    for (size_t i = 0; i < stretch->value_count + (size_t)visit->fetch_count; i++) {
        Access *access = access_of(visit, i);
        InlayPlace place = place_in_stretch(settled, access->offset);
        for (size_t column = 0; column < hierarchy_count * LEVEL_COUNT; column++) {
            size_t hierarchy = column / LEVEL_COUNT, level = column % LEVEL_COUNT;
            count_figure(sampler, miss_figures[hierarchy][level], place, access->misses[column]);
            if (splits && level != I1)
                count_figure(sampler, split_figures[hierarchy][level][access->kind], place, access->misses[column]);
            access->misses[column] = 0;
        }
    }
}

static void begin_core(Watcher *watcher)
{
    for (size_t hierarchy = 0; hierarchy < hierarchy_count; hierarchy++)
        for (size_t level = 0; level < LL; level++)
            if (has_level(hierarchy, level))
                ((Core *)watcher)->levels[hierarchy][level] = new_level(hierarchies[hierarchy].levels[level]);
}

static void end_core(Watcher *watcher)
{
    for (size_t hierarchy = 0; hierarchy < hierarchy_count; hierarchy++)
        for (size_t level = 0; level < LL; level++)
            free_level(&((Core *)watcher)->levels[hierarchy][level]);
}

static const Simulator simulator = {.watcher_size = sizeof(Core),
                                    .begin = begin_core,
                                    .end = end_core,
                                    .catch_up = empty_queues,
                                    .new_visit = new_visit,
                                    .settle = settle};

static void simulate(InlayBatch *batch)
{
    Watcher *watcher = watcher_of(batch->thread, &simulator);
    InlayBatch rest = *batch;
    InlayRecord record;
    for (CacheVisit *visit; (visit = next_visit(watcher, &rest, &record));) {
        if (__builtin_expect(visit->is_usual, true))
            queue_usual(visit, &record);
        else
            queue_unusual(visit, record.values);
        if ((fetches.count | references.count) >= QUEUE_LENGTH)
            empty_queues(watcher);
    }
    empty_queues(watcher);
}

static size_t add_miss_figure(size_t hierarchy, size_t level, const char *kind)
{
    char name[FIGURE_NAME_SIZE];
    int length = snprintf(name, sizeof name, "%s_%smisses", level_names[level], kind);
    if (hierarchy)
        (void)snprintf(name + length, sizeof name - (size_t)length, "_%zu", hierarchy + 1);
    return add_figure(name);
}

static void start(void)
{
    static const char *const kind_names[KINDS] = {"read_", "write_", "fetch_"};
    for (size_t hierarchy = 0; hierarchy < hierarchy_count; hierarchy++) {
        last_levels[hierarchy] = new_level(hierarchies[hierarchy].levels[LL]);
        for (size_t level = 0; level < LEVEL_COUNT; level++) {
            if (!has_level(hierarchy, level))
                continue;
            miss_figures[hierarchy][level] = add_miss_figure(hierarchy, level, "");
            for (size_t kind = 0; splits && level != I1 && kind < (level == D1 ? FETCH : KINDS); kind++)
                split_figures[hierarchy][level][kind] = add_miss_figure(hierarchy, level, kind_names[kind]);
        }
    }
    add_reference_figures();
}

static void note_rates(size_t hierarchy)
{
    uint64_t passed_on = 0;
    for (size_t level = 0; level < LEVEL_COUNT; level++) {
        if (!has_level(hierarchy, level))
            continue;
        const Figure *figure = &figures.items[miss_figures[hierarchy][level]];
        Geometry shape = hierarchies[hierarchy].levels[level];
        uint64_t accesses = level == D1 ? counted_references() : level == I1 ? counted_instructions : passed_on;
        inlay_note("%s: %" PRIu64 " of %" PRIu64 " accesses, %.2f%% (%" PRIu64 ":%" PRIu64 ":%" PRIu64 ":%s).",
                   figure->name, figure->counted, accesses, percent_of(figure->counted, accesses), shape.size,
                   shape.ways, shape.line, policy_names[shape.policy]);
        passed_on = figure->counted + (level == I1 ? passed_on : 0);
    }
}

static void finish(void)
{
    for (size_t hierarchy = 0; hierarchy < hierarchy_count; hierarchy++) {
        note_rates(hierarchy);
        free_level(&last_levels[hierarchy]);
    }
    report_sampling();
}

static const InlayOption options[] = {
    {"i1", "32K:8:64", "the first level for code, as SIZE:WAYS:LINE[:POLICY]; a / separates hierarchies"},
    {"d1", "32K:8:64", "the first level for data"},
    {"l2", "none", "a second level for each thread"},
    {"l3", "none", "a third"},
    {"ll", "8M:16:64", "the last level, which all threads share"},
    {"policy", "lru", "for levels that name none: lru, fifo, random or plru"},
    {"split", NULL, "also count the misses of reads, writes and fetches apart"},
    SAMPLING_OPTIONS,
    {0},
};

INLAY_TOOL(cache, .summary = "simulate caches, and count their misses", .options = options, .configure = configure,
           .function = inlay_count_flow, .block = instrument_block, .start = start, .records = simulate,
           .thread_end = end_watcher, .finish = finish);
