/* view_unobserved.c: where the counts are incomplete, or may be.
 *
 * What the program recorded is definite. A gap in the map is only a possibility: nothing shows whether code ran there.
 */
#include "base/sorted.h"
#include "report/names.h"
#include "report/spell.h"
#include "report/views.h"

static const struct {
    uint32_t flag;
    const char *kind, *sentence;
} losses[] = {
    {PROFILE_LOST_THREAD, "lost-thread", "Unobserved: the counters of at least one thread are not in the profile."},
    {PROFILE_LOST_MODULE, "lost-module", "Unobserved: the counters of at least one module are not in the profile."},
    {PROFILE_LOST_EVENT, "lost-event",
     "Unobserved: some events were lost, so counts near signals may be off and misses may be unlisted."},
};

static const struct {
    const char *kind, *one, *many;
} gap_words[] = {
    [GAP_ENTRY] = {"entry", "entry that could not be patched", "entries that could not be patched"},
    [GAP_RETURN_SITE] = {"return-site", "return site that could not be patched",
                         "return sites that could not be patched"},
    [GAP_CODE] = {"code", "stretch of code that was not translated", "stretches of code that were not translated"},
};

typedef struct {
    uint64_t address;
    uint64_t count; /* or NO_NUMBER */
    const ModuleCounts *module;
    GapKind kind; /* of a gap */
} Finding;

typedef VEC(Finding) Findings;

/* One for each address. */
static Findings find_misses(Arena *arena, const Counts *counts)
{
    Findings misses = {0}, events = {0};
    for (size_t i = 0; i < counts->modules.count; i++) {
        const ModuleCounts *module = &counts->modules.items[i];
        events.count = 0;
        for (size_t j = 0; j < module->module->misses.count; j++) {
            const ModuleEvent *event = &module->module->misses.items[j];
            VEC_PUSH(arena, events,
                     (Finding){.address = event->address, .count = (uint64_t)event->value, .module = module});
        }
        VEC_SORT(events);
        VEC_EACH (event, events) {
            if (event > events.items && event->address == event[-1].address)
                VEC_LAST(misses).count += event->count;
            else
                VEC_PUSH(arena, misses, *event);
        }
    }
    return misses;
}

/* Leaves out the return sites where the counts show that every call came back to the copy. */
static Findings find_gaps(Arena *arena, const Counts *counts)
{
    Findings gaps = {0};
    for (size_t i = 0; i < counts->modules.count; i++) {
        const ModuleCounts *module = &counts->modules.items[i];
        for (size_t j = 0; j < module->module->map.gaps.count; j++) {
            const MapGap *gap = &module->module->map.gaps.items[j];
            bool is_countable = gap->kind == GAP_RETURN_SITE && module->is_counted;
            uint64_t count = is_countable ? counts_missing_returns(module, gap->address) : NO_NUMBER;
            if (count)
                VEC_PUSH(arena, gaps, (Finding){gap->address, count, module, gap->kind});
        }
    }
    return gaps;
}

static void add_finding(Table *table, const Finding *finding, const char *kind, const char *certainty)
{
    const ModuleMap *map = &finding->module->module->map;
    const MapRegion *region = counts_region_at(finding->module, finding->address);
    TABLE_ADD(table, {.text = map->path}, {finding->address}, {.text = kind}, {.text = certainty}, {finding->count},
              {.text = region ? function_name(table->arena, map, region) : ""});
}

static void add_unobserved(Table *table, const Counts *counts)
{
    for (size_t i = 0; i < COUNT_OF(losses); i++)
        if (counts->lost & losses[i].flag)
            TABLE_ADD(table, {.text = ""}, {NO_NUMBER}, {.text = losses[i].kind}, {.text = "definite"}, {NO_NUMBER},
                      {.text = ""});
    Findings misses = find_misses(table->arena, counts), gaps = find_gaps(table->arena, counts);
    VEC_EACH (miss, misses)
        add_finding(table, miss, "miss", "definite");
    VEC_EACH (gap, gaps)
        add_finding(table, gap, gap_words[gap->kind].kind, "possible");
}

const View view_unobserved = {
    .name = "unobserved",
    .summary = "where code ran, or may have run, without being counted",
    .columns = {{"module", COLUMN_MODULE},
                {"address", COLUMN_ADDRESS},
                {"kind", COLUMN_TEXT},
                {"certainty", COLUMN_TEXT},
                {"count", COLUMN_COUNT},
                {"function", COLUMN_FUNCTION}},
    .add_rows = add_unobserved,
};

static const char *quantity(Arena *arena, uint64_t count, const char *one, const char *many)
{
    return arena_printf(arena, "%s %s", grouped(arena, count), count == 1 ? one : many);
}

void summarise_unobserved(Arena *arena, const Counts *counts, Notes *notes)
{
    size_t notes_before = notes->count;
    for (size_t i = 0; i < COUNT_OF(losses); i++)
        if (counts->lost & losses[i].flag)
            VEC_PUSH(arena, *notes, losses[i].sentence);

    Findings misses = find_misses(arena, counts), gaps = find_gaps(arena, counts);
    uint64_t times = 0;
    VEC_EACH (miss, misses)
        times += miss->count;
    if (misses.count)
        VEC_PUSH(arena, *notes,
                 arena_printf(arena, "Unobserved: control went to uninstrumented code %s, at %s.",
                              quantity(arena, times, "time", "times"),
                              quantity(arena, misses.count, "address", "addresses")));

    uint64_t of_kind[COUNT_OF(gap_words)] = {0};
    VEC_EACH (gap, gaps)
        of_kind[gap->kind]++;
    const char *list = "";
    for (size_t kind = 0; kind < COUNT_OF(gap_words); kind++)
        if (of_kind[kind])
            list = arena_printf(arena, "%s%s%s", list, *list ? ", " : "",
                                quantity(arena, of_kind[kind], gap_words[kind].one, gap_words[kind].many));
    if (*list)
        VEC_PUSH(arena, *notes, arena_printf(arena, "Possibly unobserved: %s.", list));
    if (notes->count > notes_before)
        VEC_PUSH(arena, *notes, "--by unobserved lists them.");
}
