/* cache.c: simulate hierarchies of caches, and count misses by instruction.
 *
 * Nearly every access hits the first level, so that path is all in one loop, with one store for each. The few that
 * miss wait in a queue, while the host fetches what the later levels will need for them. */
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

/* A usual visit has one hierarchy, at most two lines of code, and operands of fixed sizes. */
typedef struct {
    Visit visit;
    uint64_t first_byte, last_byte; /* of its code */
    bool is_usual;
    uint8_t sizes[INLAY_MOST_VALUES];
    size_t fetch_count;
    uint64_t accesses[]; /* its values', and then its fetches' */
} CacheVisit;

/* An access that has missed a first level. */
typedef struct {
    Access *access;
    uint64_t address;
    uint32_t size, hierarchy;
} Miss;

enum { MOST_WAITING = 64, USUAL_LINE_BITS = 6 };

typedef struct {
    Watcher watcher;
    Level levels[MOST_HIERARCHIES * LL];
} Core;

static Hierarchy hierarchies[MOST_HIERARCHIES];
static size_t hierarchy_count, access_words;
static uint64_t least_code_line, least_data_line;
static bool splits;

static Level last_levels[MOST_HIERARCHIES];
static uint64_t ticks, later_ticks; /* the clocks of the first levels, and of the others */
static Miss waiting[MOST_WAITING];
static size_t waiting_count;

static size_t miss_figures[MOST_HIERARCHIES][LEVEL_COUNT], split_figures[MOST_HIERARCHIES][LEVEL_COUNT][KINDS];
static uint64_t counted_instructions;

static bool has_level(size_t hierarchy, size_t level)
{
    return hierarchies[hierarchy].levels[level].size;
}

static Level *level_of(Core *core, size_t hierarchy, size_t level)
{
    return &core->levels[hierarchy * LL + level];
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

/* Only an instruction that comes to a new line can miss. Gives how many do, and describes them to any visit. */
static size_t list_fetches(const Stretch *stretch, uint64_t start, CacheVisit *visit)
{
    size_t count = 0, offset = 0;
    for (size_t i = 0; i < stretch->instruction_count; i++) {
        uint8_t length = instruction_lengths(stretch)[i];
        bool is_new = i == 0 || ((start + offset - 1) ^ (start + offset + length - 1)) >= least_code_line;
        if (is_new && visit)
            *access_of(visit, stretch->value_count + count) = (Access){(int16_t)offset, length, FETCH};
        count += is_new;
        offset += length;
    }
    return count;
}

static Visit *new_visit(const InlaySiteInfo *site, uint64_t pc)
{
    const Stretch *stretch = site->facts;
    uint64_t start = pc + stretch->start;
    size_t count = stretch->value_count + list_fetches(stretch, start, NULL);
    CacheVisit *visit = zeroed(1, sizeof *visit + count * access_words * sizeof(uint64_t));
    visit->fetch_count = list_fetches(stretch, start, visit);
    visit->first_byte = start;
    visit->last_byte = start + stretch->code_size - 1;
    visit->is_usual = hierarchy_count == 1 && !stretch->has_varying && stretch->code_size &&
                      visit->last_byte / least_code_line - start / least_code_line <= 1;
    for (size_t i = 0; i < stretch->value_count; i++) {
        ValueFacts value = stretch->values[i];
        *access_of(visit, i) = (Access){value.offset, 0, value.flags & VALUE_READS ? READ : WRITE};
        visit->sizes[i] = (uint8_t)value.size;
        visit->is_usual &= value.size <= UINT8_MAX;
    }
    return &visit->visit;
}

static void pass_later_levels(Core *core, const Miss *miss)
{
    uint64_t *counts = &miss->access->misses[(size_t)miss->hierarchy * LEVEL_COUNT];
    counts[miss->access->kind == FETCH ? I1 : D1]++;
    for (size_t level = L2; level < LL; level++) {
        if (!has_level(miss->hierarchy, level))
            continue;
        if (!misses(level_of(core, miss->hierarchy, level), miss->address, miss->size, &later_ticks))
            return;
        counts[level]++;
    }
    uint64_t address = address_in_run(core->watcher.sampler.thread, miss->address);
    counts[LL] += misses(&last_levels[miss->hierarchy], address, miss->size, &later_ticks);
}

static void empty_queue(Watcher *watcher)
{
    for (const Miss *miss = waiting; miss < waiting + waiting_count; miss++)
        __builtin_prefetch(hinted_way(&last_levels[miss->hierarchy], miss->address));
    for (const Miss *miss = waiting; miss < waiting + waiting_count; miss++)
        pass_later_levels((Core *)watcher, miss);
    waiting_count = 0;
}

/* For an access to a first level that hits_quickly has turned down. Gives the new time. */
static __attribute__((noinline)) uint64_t access_slowly(Core *core, Level *level, Access *access, uint64_t address,
                                                        uint64_t size, uint64_t now)
{
    if (!misses_slowly(level, address, size, &now))
        return now;
    size_t hierarchy = hierarchy_count > 1 ? (size_t)(level - core->levels) / LL : 0;
    __builtin_prefetch(hint_for(&last_levels[hierarchy], address));
    __builtin_prefetch(access);
    waiting[waiting_count++] = (Miss){access, address, (uint32_t)size, (uint32_t)hierarchy};
    if (waiting_count == MOST_WAITING)
        empty_queue(&core->watcher);
    return now;
}

IN_LINE void access_all(Core *core, size_t level, Access *access, uint64_t address, uint64_t size)
{
    for (size_t hierarchy = 0; hierarchy < hierarchy_count; hierarchy++)
        if (!hits_quickly(level_of(core, hierarchy, level), address, size, ++ticks))
            ticks = access_slowly(core, level_of(core, hierarchy, level), access, address, size, ticks);
}

/* An element that ends in the same line as the one before it hits, and changes nothing. */
static void access_elements(Core *core, Access *access, uint64_t address, uint64_t size, uint64_t element)
{
    for (uint64_t done = 0; done < size;) {
        access_all(core, D1, access, address + done, element);
        done += element;
        done += -(address + done) & (least_data_line - 1) & -element;
    }
}

static __attribute__((noinline)) uint64_t run_unusual(Core *core, CacheVisit *visit, const InlayWord *values,
                                                      uint64_t now)
{
    const Stretch *stretch = stretch_of(&visit->visit);
    ticks = now;
    for (size_t i = 0; i < visit->fetch_count; i++) {
        Access *fetch = access_of(visit, stretch->value_count + i);
        access_all(core, I1, fetch, visit->first_byte + (uint64_t)fetch->offset, fetch->length);
    }
    for (size_t i = 0; i < stretch->value_count; i++) {
        ValueFacts value = stretch->values[i];
        uint64_t size = reference_size(stretch, values, i);
        if (value.flags & VALUE_REPEATS)
            access_elements(core, access_of(visit, i), values[i], size, value.size);
        else if (size)
            access_all(core, D1, access_of(visit, i), values[i], size);
        if (value.flags & VALUE_VARIES)
            count_references(&visit->visit, i, value.flags & VALUE_REPEATS ? size / value.size : size != 0);
    }
    return ticks;
}

static inline uint64_t fetch_slowly(Core *core, CacheVisit *visit, size_t index, uint64_t now)
{
    Access *fetch = access_of(visit, index);
    return access_slowly(core, level_of(core, 0, I1), fetch, visit->first_byte + (uint64_t)fetch->offset, fetch->length,
                         now);
}

static void settle(Visit *settled)
{
    CacheVisit *visit = (CacheVisit *)settled;
    Sampler *sampler = &settled->watcher->sampler;
    const Stretch *stretch = stretch_of(settled);
    count_fixed_references(settled);
    counted_instructions += sampler->phase == PHASE_COUNT ? settled->runs * stretch->instruction_count : 0;
    for (size_t i = 0; i < stretch->value_count + visit->fetch_count; i++) {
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
                *level_of((Core *)watcher, hierarchy, level) = new_level(hierarchies[hierarchy].levels[level]);
}

static void end_core(Watcher *watcher)
{
    for (size_t hierarchy = 0; hierarchy < hierarchy_count; hierarchy++)
        for (size_t level = 0; level < LL; level++)
            free_level(level_of((Core *)watcher, hierarchy, level));
}

static const Simulator simulator = {.watcher_size = sizeof(Core),
                                    .begin = begin_core,
                                    .end = end_core,
                                    .catch_up = empty_queue,
                                    .new_visit = new_visit,
                                    .settle = settle};

/* The levels are copies, whose shapes the compiler may know. */
IN_LINE void run_records(Core *core, InlayBatch batch, Level code, Level data)
{
    InlayRecord record;
    uint64_t now = ticks;
    for (CacheVisit *visit; (visit = next_visit(&core->watcher, &batch, &record));) {
        if (RARELY(!visit->is_usual)) {
            now = run_unusual(core, visit, record.values, now);
            continue;
        }
        if (!hits_quickly(&code, visit->first_byte, 1, ++now))
            now = fetch_slowly(core, visit, record.count, now);
        if (!hits_quickly(&code, visit->last_byte, 1, ++now))
            now = fetch_slowly(core, visit, record.count + visit->fetch_count - 1, now);
        for (size_t i = 0; i < record.count; i++)
            if (!hits_quickly(&data, record.values[i], visit->sizes[i], ++now))
                now = access_slowly(core, level_of(core, 0, D1), access_of(visit, i), record.values[i], visit->sizes[i],
                                    now);
    }
    ticks = now;
}

IN_LINE Level with_usual_shape(Level level)
{
    return (Level){.hints = level.hints, .hint_mask = LEAST_HINTS - 1, .line_bits = USUAL_LINE_BITS};
}

static bool has_usual_shape(const Level *level)
{
    return level->hint_mask == LEAST_HINTS - 1 && level->line_bits == USUAL_LINE_BITS;
}

static void simulate(InlayBatch *batch)
{
    Core *core = (Core *)watcher_of(batch->thread, &simulator);
    const Level *code = level_of(core, 0, I1), *data = level_of(core, 0, D1);
    if (has_usual_shape(code) && has_usual_shape(data))
        run_records(core, *batch, with_usual_shape(*code), with_usual_shape(*data));
    else
        run_records(core, *batch, *code, *data);
    empty_queue(&core->watcher);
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
                   figure->name, figure->counted, accesses, PERCENT_OF(figure->counted, accesses), shape.size,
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
