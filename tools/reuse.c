/* reuse.c: reuse distances, and the working set of each thread and of each window of its run.
 *
 * A line or a page notes the last window that used it, so each is counted once in a window and nothing is cleared. */
#include "common/references.h"
#include "common/reuse_stack.h"

typedef struct {
    uint64_t far_reuses, first_uses;
} Uses;

typedef struct {
    Visit visit;
    Uses uses[]; /* for each value */
} ReuseVisit;

typedef struct {
    uint64_t instructions, lines, pages;
} WorkingSet;

typedef struct {
    Watcher watcher;
    ReuseStack stack;
    Lookup pages;    /* the last window that used each */
    uint32_t window; /* counted from 1 */
    WorkingSet present, greatest, whole;
} User;

static unsigned line_bits, page_bits, least_far_rank;
static uint64_t window_length;

static size_t far_figure, first_figure;
static InlayTable *distances, *working_sets, *windows;
static uint64_t uses_by_rank[DISTANCE_RANKS];
static Lookup all_lines, all_pages;

static unsigned option_bits(const char *name, unsigned least)
{
    uint64_t size = inlay_option_number(name);
    if (__builtin_popcountll(size) == 1 && size >> least && size >> least <= UINT32_MAX)
        return (unsigned)__builtin_ctzll(size);
    inlay_fail("%s=%s: must be a power of two, from %llu to %llu", name, inlay_option(name), 1ULL << least,
               1ULL << (least + 31));
    return least;
}

static void configure(void)
{
    line_bits = option_bits("line", 0);
    page_bits = option_bits("page", line_bits);
    least_far_rank = option_bits("far", line_bits) - line_bits + 1;
    window_length = inlay_option_number("window");
    if (!window_length)
        inlay_fail("window=%s: give a number of instructions, as in window=1e7", inlay_option("window"));
    configure_sampling();
}

static void instrument_block(InlayBlock block)
{
    record_references(block, true);
}

static void add_to_working_set(User *user, uint64_t line, bool is_new)
{
    uint64_t address = address_in_run(user->watcher.sampler.thread, line << line_bits);
    uint64_t *page = lookup_at(&user->pages, address >> page_bits);
    user->present.lines++;
    user->present.pages += *page != user->window;
    user->whole.lines += is_new;
    user->whole.pages += !*page;
    if (is_new)
        *lookup_at(&all_lines, address >> line_bits) = true;
    if (!*page)
        *lookup_at(&all_pages, address >> page_bits) = true;
    *page = user->window;
}

static void use_lines(User *user, Uses *uses, uint64_t address, uint64_t size)
{
    for (uint64_t line = address >> line_bits; line <= (address + size - 1) >> line_bits; line++) {
        unsigned rank = use_line(&user->stack, line);
        if (user->watcher.sampler.phase != PHASE_COUNT)
            continue;
        uses_by_rank[rank]++;
        uses->first_uses += rank == FIRST_USE;
        uses->far_reuses += rank >= least_far_rank && rank != FIRST_USE;
        StackedLine *used = newest_line(&user->stack);
        if (used->note != user->window)
            add_to_working_set(user, line, !used->note);
        used->note = user->window;
    }
}

static void end_window(User *user)
{
    WorkingSet set = user->present;
    INLAY_ROW(windows, {user->watcher.sampler.thread->number}, {user->window - 1}, {set.instructions}, {set.lines},
              {set.pages});
    user->greatest.lines = larger(user->greatest.lines, set.lines);
    user->greatest.pages = larger(user->greatest.pages, set.pages);
    user->present = (WorkingSet){0};
    user->window++;
}

static void begin_user(Watcher *watcher)
{
    ((User *)watcher)->window = 1;
}

static void end_user(Watcher *watcher)
{
    User *user = (User *)watcher;
    if (user->present.instructions)
        end_window(user);
    INLAY_ROW(working_sets, {watcher->sampler.thread->number}, {user->whole.lines}, {user->whole.pages},
              {user->greatest.lines}, {user->greatest.pages});
    free_reuse_stack(&user->stack);
    lookup_free(&user->pages);
}

static Visit *new_visit(const InlaySiteInfo *site, uint64_t pc)
{
    (void)pc;
    return zeroed(1, sizeof(ReuseVisit) + ((const Stretch *)site->facts)->value_count * sizeof(Uses));
}

static void settle(Visit *visit)
{
    count_fixed_references(visit);
    for (size_t i = 0; i < stretch_of(visit)->value_count; i++) {
        Uses *uses = &((ReuseVisit *)visit)->uses[i];
        InlayPlace place = place_in_stretch(visit, stretch_of(visit)->values[i].offset);
        count_figure(&visit->watcher->sampler, far_figure, place, uses->far_reuses);
        count_figure(&visit->watcher->sampler, first_figure, place, uses->first_uses);
        *uses = (Uses){0};
    }
}

static const Simulator simulator = {
    .watcher_size = sizeof(User), .begin = begin_user, .end = end_user, .new_visit = new_visit, .settle = settle};

static void measure(InlayBatch *batch)
{
    User *user = (User *)watcher_of(batch->thread, &simulator);
    InlayRecord record;
    for (ReuseVisit *visit; (visit = next_visit(&user->watcher, batch, &record));) {
        const Stretch *stretch = stretch_of(&visit->visit);
        count_varying_references(&visit->visit, record.values);
        for (size_t i = 0; i < stretch->value_count; i++) {
            uint64_t size = reference_size(stretch, record.values, i);
            if (size)
                use_lines(user, &visit->uses[i], record.values[i], size);
        }
        user->present.instructions += user->watcher.sampler.phase == PHASE_COUNT ? stretch->instruction_count : 0;
        if (user->present.instructions >= window_length)
            end_window(user);
    }
}

static void start(void)
{
    far_figure = add_figure("far_reuses");
    first_figure = add_figure("first_uses");
    add_reference_figures();
    distances = inlay_table("distance", "uses by how many other lines came between, and the misses that follow",
                            (const InlayColumn[]){{"distance", INLAY_COLUMN_NUMBER},
                                                  {"below", INLAY_COLUMN_NUMBER},
                                                  {"uses", INLAY_COLUMN_COUNT},
                                                  {"cache_bytes", INLAY_COLUMN_NUMBER},
                                                  {"cache_misses", INLAY_COLUMN_PEAK},
                                                  {0}});
    working_sets = inlay_table("working_set", "the lines and pages that each thread used, and the most in a window",
                               (const InlayColumn[]){{"thread", INLAY_COLUMN_NUMBER},
                                                     {"lines", INLAY_COLUMN_PEAK},
                                                     {"pages", INLAY_COLUMN_PEAK},
                                                     {"window_lines", INLAY_COLUMN_PEAK},
                                                     {"window_pages", INLAY_COLUMN_PEAK},
                                                     {0}});
    windows = inlay_table("window", "the lines and pages that each thread used in each window",
                          (const InlayColumn[]){{"thread", INLAY_COLUMN_NUMBER},
                                                {"window", INLAY_COLUMN_NUMBER},
                                                {"instructions", INLAY_COLUMN_COUNT},
                                                {"lines", INLAY_COLUMN_PEAK},
                                                {"pages", INLAY_COLUMN_PEAK},
                                                {0}});
}

static void finish(void)
{
    uint64_t misses = 0;
    for (size_t rank = 0; rank < DISTANCE_RANKS; rank++)
        misses += uses_by_rank[rank];
    for (size_t rank = 0; misses > uses_by_rank[FIRST_USE]; rank++) {
        uint64_t below = UINT64_C(1) << rank;
        misses -= uses_by_rank[rank];
        INLAY_ROW(distances, {below / 2}, {below}, {uses_by_rank[rank]}, {below << line_bits}, {misses});
    }
    inlay_note("All threads together used %zu lines (%zu bytes) in %zu pages.", all_lines.count,
               all_lines.count << line_bits, all_pages.count);
    lookup_free(&all_lines);
    lookup_free(&all_pages);
    report_sampling();
}

static const InlayOption options[] = {
    {"line", "64", "the size of a line, in bytes"},
    {"page", "4K", "the size of a page"},
    {"far", "32K", "a reuse is far if at least this many bytes of other lines came between"},
    {"window", "1e7", "the instructions in a window"},
    SAMPLING_OPTIONS,
    {0},
};

INLAY_TOOL(reuse, .summary = "measure reuse distances and the working set", .options = options, .configure = configure,
           .function = inlay_count_flow, .block = instrument_block, .start = start, .records = measure,
           .thread_end = end_watcher, .finish = finish);
