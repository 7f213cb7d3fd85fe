/* view_unobserved.c: where the counts are incomplete, or may be.
 *
 * What the program recorded is definite. A gap in the map is only a possibility: nothing shows whether code ran there.
 */
#include "base/sorted.h"
#include "profile/places.h"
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
    {PROFILE_LOST_PROBES, "lost-probes",
     "Unobserved: some of the tool's probes did not run, or their records were lost."},
};

static const struct {
    const char *kind, *one, *many;
} gap_words[] = {
    [GAP_ENTRY] = {"entry", "entry that could not be patched", "entries that could not be patched"},
    [GAP_RETURN_SITE] = {"return-site", "return site that could not be patched",
                         "return sites that could not be patched"},
    [GAP_CODE] = {"code", "stretch of code that was not translated", "stretches of code that were not translated"},
    [GAP_FUNCTION] = {"function", "function that could not be instrumented",
                      "functions that could not be instrumented"},
};

static const struct {
    const char *kind, *reason;
} native_words[] = {
    [NATIVE_PRIVILEGED] = {"native-privileged", "it gains privileges"},
    [NATIVE_ARCHITECTURE] = {"native-architecture", "it is not an x86-64 program"},
    [NATIVE_UNTRACEABLE] = {"native-untraceable", "it could not be traced"},
    [NATIVE_REWRITTEN] = {"native-rewritten", "it is already instrumented"},
    [NATIVE_CODE] = {"native-code", "a thread met code that cannot be translated"},
};

typedef struct {
    uint64_t address;
    uint64_t count; /* or NO_VALUE */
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
            uint64_t count = is_countable ? counts_missing_returns(arena, module, gap->address) : NO_VALUE;
            if (count)
                VEC_PUSH(arena, gaps, (Finding){gap->address, count, module, gap->kind});
        }
    }
    return gaps;
}

static void add_finding(Table *table, const Finding *finding, const char *kind, const char *certainty)
{
    const ModuleMap *map = &finding->module->module->map;
    const MapRegion *region = counts_region_at(table->arena, finding->module, finding->address);
    TABLE_ADD(table, {.text = map->path}, {finding->address}, {.text = kind}, {.text = certainty}, {finding->count},
              {.text = region ? function_name(table->arena, map, region) : ""});
}

static bool add_unobserved(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    const Counts *counts = &report->counts;
    for (size_t i = 0; i < COUNT_OF(losses); i++)
        if (counts->lost & losses[i].flag)
            TABLE_ADD(table, {.text = ""}, {NO_VALUE}, {.text = losses[i].kind}, {.text = "definite"}, {NO_VALUE},
                      {.text = ""});
    VEC_EACH (native, counts->profile->natives)
        TABLE_ADD(table, {.text = native->program}, {NO_VALUE}, {.text = native_words[native->reason].kind},
                  {.text = "definite"}, {native->times}, {.text = ""});
    Findings misses = find_misses(table->arena, counts), gaps = find_gaps(table->arena, counts);
    VEC_EACH (miss, misses)
        add_finding(table, miss, "miss", "definite");
    VEC_EACH (gap, gaps)
        add_finding(table, gap, gap_words[gap->kind].kind, "possible");
    return true;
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

static void summarise_natives(Arena *arena, const Profile *profile, Notes *notes)
{
    enum { MOST_NAMED = 3 };
    const char *list = "";
    for (size_t i = 0; i < profile->natives.count && i < MOST_NAMED; i++) {
        const ProfileNative *native = &profile->natives.items[i];
        list =
            arena_printf(arena, "%s%s%s ran natively %s (%s)", list, i ? "; " : "", printable(arena, native->program),
                         quantity(arena, native->times, "time", "times"), native_words[native->reason].reason);
    }
    if (profile->natives.count > MOST_NAMED)
        list = arena_printf(arena, "%s; and %s more", list, grouped(arena, profile->natives.count - MOST_NAMED));
    if (*list)
        VEC_PUSH(arena, *notes, arena_printf(arena, "Unobserved: %s.", list));
}

void summarise_unobserved(Arena *arena, const Counts *counts, Notes *notes)
{
    size_t notes_before = notes->count;
    for (size_t i = 0; i < COUNT_OF(losses); i++)
        if (counts->lost & losses[i].flag)
            VEC_PUSH(arena, *notes, losses[i].sentence);
    summarise_natives(arena, counts->profile, notes);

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

const char *explain_nothing_counted(Arena *arena, const Counts *counts)
{
    VEC_EACH (module, counts->modules)
        if (module->is_counted)
            return NULL;
    if (!counts->modules.count)
        return NULL;
    const ModuleMap *map = &counts->modules.items[0].module->map;
    const char *tool = printable(arena, map->tool);
    if (counts->profile->runs.items[0].is_tree)
        return arena_printf(
            arena, "The tool '%s' counts nothing in this run; use '-t count', and exclude less, for counts.", tool);
    return arena_printf(arena, "The tool '%s' counts nothing in %s; rewrite it with '-t count' for counts.", tool,
                        counts->modules.count == 1 ? printable(arena, map->path) : "the program");
}
