/* bbv.c: basic-block vectors, in SimPoint's format.
 *
 * Each block adds to its word. When the alarm ends an interval, the words become records, and a record with no value
 * follows them. Which thread is the busiest shows only at the end, so until then all vectors wait in one spool. */
#include "common/lookup.h"
#include "common/schedule.h"

#include <errno.h>
#include <inlay/tool.h>
#include <inttypes.h>
#include <string.h>

enum { SHORTEST_INTERVAL = 100 };

INLAY_SETTING uint64_t interval;

INLAY_ON(thread_start, void)
{
    inlay_set_alarm(interval);
}

INLAY_ON(alarm, uint64_t executed)
{
    inlay_emit_counts();
    inlay_emit(0, &executed, 0);
    inlay_set_alarm((executed / interval + 1) * interval);
}

/* A later thread can inherit the words. */
INLAY_ON(thread_end, void)
{
    inlay_emit_counts();
}

static void configure(void)
{
    interval = inlay_option_number("interval");
    if (interval < SHORTEST_INTERVAL || interval > NEVER / 2)
        inlay_fail("interval=%s: give a number of instructions that is at least %d, as in interval=1e8",
                   inlay_option("interval"), SHORTEST_INTERVAL);
    INLAY_SET(interval);
}

static void instrument_block(InlayBlock block)
{
    size_t count = inlay_instruction_count(block);
    uint8_t few[256], *lengths = count <= sizeof few ? few : zeroed(count, 1);
    for (size_t i = 0; i < count; i++)
        lengths[i] = (uint8_t)inlay_instruction(block, i).size;
    inlay_attach(inlay_count(inlay_in_block(block)), lengths, count);
    if (lengths != few)
        free(lengths);
}

/* A site's facts are the lengths of its instructions, and its state is its id in the vectors. */
typedef struct {
    InlaySiteInfo *site;
    uint64_t runs;
} Entry;

typedef struct Runner {
    struct Runner *earlier;
    InlayThread thread;
    Entry *entries; /* of the present interval */
    off_t *lines;   /* where each of its vectors is in the spool */
    size_t entry_count, entry_capacity, line_count, line_capacity;
    uint64_t instructions;
    bool has_whole_interval;
    Lookup runs; /* by site, in all its intervals */
} Runner;

static Runner *latest_runner;
static FILE *spool;
static uintptr_t last_id;
static InlayTable *intervals, *block_ids;
static InlayMetric instructions;

static void start(void)
{
    instructions = inlay_metric("instructions", INLAY_SUM);
    intervals = inlay_table("interval", "each interval of each thread, with its costliest block",
                            (const InlayColumn[]){{"thread", INLAY_COLUMN_NUMBER},
                                                  {"interval", INLAY_COLUMN_NUMBER},
                                                  {"instructions", INLAY_COLUMN_COUNT},
                                                  {"blocks", INLAY_COLUMN_PEAK},
                                                  {"costliest", INLAY_COLUMN_PLACE},
                                                  {0}});
    block_ids = inlay_table("block_id", "the block that each id in the vectors stands for",
                            (const InlayColumn[]){{"id", INLAY_COLUMN_NUMBER}, {"block", INLAY_COLUMN_PLACE}, {0}});
    spool = tmpfile();
    if (!spool)
        inlay_fail("cannot make a temporary file for the vectors: %s; make room in /tmp", strerror(errno));
}

/* Threads that share a number follow on from each other, as one. */
static Runner *runner_of(const InlayThread *thread)
{
    static Lookup runners;
    uint64_t *known = lookup_at(&runners, thread->number);
    if (!*known) {
        Runner *runner = zeroed(1, sizeof *runner);
        *runner = (Runner){.earlier = latest_runner, .thread = *thread};
        *known = (uintptr_t)(latest_runner = runner);
    }
    return (Runner *)(uintptr_t)*known;
}

static void add_runs(const InlayThread *thread, InlaySiteInfo *site, uint64_t runs)
{
    if (!site->facts_size)
        return;
    if (!site->state) {
        site->state = (void *)++last_id;
        INLAY_ROW(block_ids, {last_id}, {.place = site->place});
    }
    Runner *runner = runner_of(thread);
    runner->entries = with_room(runner->entries, &runner->entry_capacity, runner->entry_count, sizeof(Entry));
    runner->entries[runner->entry_count++] = (Entry){site, runs};
}

static int by_id(const void *left, const void *right)
{
    uintptr_t first = (uintptr_t)((const Entry *)left)->site->state;
    uintptr_t second = (uintptr_t)((const Entry *)right)->site->state;
    return (first > second) - (first < second);
}

static void end_interval(Runner *runner)
{
    if (!runner->entry_count)
        return;
    runner->lines = with_room(runner->lines, &runner->line_capacity, runner->line_count, sizeof(off_t));
    runner->lines[runner->line_count] = ftello(spool);
    qsort(runner->entries, runner->entry_count, sizeof(Entry), by_id);
    uint64_t total = 0, most = 0, blocks = 0;
    InlayPlace costliest = {0};
    for (const Entry *entry = runner->entries, *end = entry + runner->entry_count; entry < end; blocks++) {
        const InlaySiteInfo *site = entry->site;
        uint64_t runs = 0;
        for (; entry < end && entry->site == site; entry++)
            runs += entry->runs;
        uint64_t cost = runs * site->facts_size;
        (void)fprintf(spool, "%c:%" PRIuPTR ":%" PRIu64, blocks ? ' ' : 'T', (uintptr_t)site->state, cost);
        *lookup_at(&runner->runs, (uintptr_t)site) += runs;
        costliest = cost > most ? site->place : costliest;
        most = larger(most, cost);
        total += cost;
    }
    (void)fputc('\n', spool);
    INLAY_ROW(intervals, {runner->thread.number}, {runner->line_count++}, {total}, {blocks}, {.place = costliest});
    runner->instructions += total;
    runner->entry_count = 0;
}

static void take_record(InlayRecord record)
{
    if (record.count) {
        add_runs(record.thread, record.site, record.values[0]);
        return;
    }
    Runner *runner = runner_of(record.thread);
    end_interval(runner);
    runner->has_whole_interval = true;
}

static void add_instructions(Runner *runner)
{
    for (const LookupEntry *entry = runner->runs.entries; entry < runner->runs.entries + runner->runs.capacity;
         entry++) {
        if (!entry->value)
            continue;
        const InlaySiteInfo *site = (const InlaySiteInfo *)(uintptr_t)entry->key;
        InlayPlace place = site->place;
        for (size_t i = 0; i < site->facts_size; place.address += ((const uint8_t *)site->facts)[i++])
            inlay_add(instructions, &runner->thread, place, entry->value);
    }
    lookup_free(&runner->runs);
}

static void write_vectors(const Runner *runner, bool is_busiest)
{
    char ending[sizeof ".4294967295.bb"] = ".bb";
    if (!is_busiest)
        (void)snprintf(ending, sizeof ending, ".%" PRIu32 ".bb", runner->thread.number);
    FILE *file = inlay_open_output(ending);
    if (!file)
        return;
    (void)fprintf(file, VECTORS_INTERVAL "%" PRIu64 "\n" VECTORS_THREAD "%" PRIu32 "\n", interval,
                  runner->thread.number);
    char *line = NULL;
    size_t capacity = 0;
    for (size_t i = 0; i < runner->line_count; i++) {
        if (fseeko(spool, runner->lines[i], SEEK_SET) != 0 || getline(&line, &capacity, spool) < 0 || ferror(spool)) {
            inlay_fail("cannot keep the vectors in a temporary file: %s; make room in /tmp", strerror(errno));
            break;
        }
        (void)fputs(line, file);
    }
    free(line);
}

static void finish(void)
{
    const Runner *busiest = latest_runner;
    for (Runner *runner = latest_runner; runner; runner = runner->earlier) {
        end_interval(runner);
        add_instructions(runner);
        busiest = runner->instructions >= busiest->instructions ? runner : busiest;
    }
    for (const Runner *runner = latest_runner; runner; runner = runner->earlier)
        if (runner == busiest || runner->has_whole_interval)
            write_vectors(runner, runner == busiest);
    if (busiest)
        inlay_note("The %zu vectors of thread %" PRIu32 " are beside the profile, and end in .bb; 'inlay simpoint' "
                   "chooses among them.",
                   busiest->line_count, busiest->thread.number);
    (void)fclose(spool);
}

INLAY_TOOL(bbv, .summary = "write basic-block vectors, for 'inlay simpoint'",
           .options = (const InlayOption[]){{"interval", "1e8", "the instructions in an interval"}, {0}},
           .counts_instructions = true, .configure = configure, .block = instrument_block, .start = start,
           .record = take_record, .counted = add_runs, .finish = finish);
