/* sampling.h: keep a tool to part of a run, and estimate its figures for the whole.
 *
 * An alarm in the program moves each thread from phase to phase, and leaves a mark among its records. A mark says all
 * that the results need, so they never consult the schedule. The estimate is the thread's instructions times the
 * weighted mean, over its samples, of the figure for each instruction. */
#ifndef INLAY_TOOLS_SAMPLING_H
#define INLAY_TOOLS_SAMPLING_H

#include "sampling_points.h"

/* clang-format off */
#define SAMPLING_OPTIONS                                                                                               \
    {"on", NULL, "count this many instructions, then skip 'off', and so on"},                                          \
    {"off", NULL, "the instructions between two samples"},                                                             \
    {"points", NULL, "count only the intervals in this file from 'inlay simpoint'"},                                   \
    {"interval", NULL, "the length of those intervals, if their .bb file is not beside them"},                         \
    {"thread", NULL, "their thread, likewise"},                                                                        \
    {"warmup", NULL, "instructions before each sample that are observed but not counted"},                             \
    {"hot", NULL, "observe only the hot blocks of this earlier profile"},                                              \
    {"share", "95%", "how much of that run the hot blocks make up"}
/* clang-format on */

INLAY_SETTING Schedule schedule;

static const InlayProfile *hot_profile;
static uint64_t least_hot_count;

static inline bool is_sampling(void)
{
    return schedule.on || schedule.point_count;
}

static inline void configure_schedule(void)
{
    const char *points = inlay_option("points");
    schedule.on = inlay_option_number("on");
    schedule.off = inlay_option_number("off");
    schedule.warmup = inlay_option_number("warmup");
    bool alternates = inlay_option("on") || inlay_option("off");
    if (alternates && points)
        inlay_fail("points= cannot go with on= and off=; choose one way to sample");
    else if (alternates && (!schedule.on || !schedule.off || schedule.on > NEVER / 4 || schedule.off > NEVER / 4))
        inlay_fail("on= and off= go together, each a number of instructions, as in on=1e6,off=9e6");
    else if (!points && (inlay_option("interval") || inlay_option("thread")))
        inlay_fail("interval= and thread= describe the intervals of points=; give that too");
    else if (!points && !alternates && schedule.warmup)
        inlay_fail("warmup= comes before each sample; give on= and off=, or points=");
    else if (points)
        read_points(&schedule, points);
    INLAY_SET(schedule);
    inlay_count_instructions(is_sampling());
}

static inline void configure_hot_blocks(void)
{
    char *end;
    double share = strtod(inlay_option("share"), &end);
    if (strcmp(end, "%") == 0)
        share /= 100;
    else if (*end)
        share = 0;
    if (!(share > 0 && share <= 1)) {
        inlay_fail("share=%s: is not a share of a run; write it as 90%% or 0.9", inlay_option("share"));
        return;
    }
    hot_profile = inlay_option("hot") ? inlay_open_profile(inlay_option("hot")) : NULL;
    if (hot_profile)
        least_hot_count = inlay_hot_count(hot_profile, share);
}

static inline void configure_sampling(void)
{
    configure_schedule();
    configure_hot_blocks();
}

static inline bool is_observed(InlayBlock block)
{
    if (!hot_profile)
        return true;
    uint64_t count = inlay_earlier_count(hot_profile, block);
    return count && count >= least_hot_count;
}

/* In the program. */

enum { MARK_KIND, MARK_EXECUTED, MARK_INTERVAL, MARK_WEIGHT, MARK_VALUES };

static inline void enter_phase(uint64_t executed)
{
    Phase phase = phase_at(&schedule, inlay_thread(), executed);
    uint64_t mark[MARK_VALUES] = {phase.kind, executed, phase.sample.interval, phase.sample.weight};
    inlay_keep_records(true);
    inlay_emit(0, mark, MARK_VALUES);
    inlay_keep_records(phase.kind != PHASE_SKIP);
    inlay_set_alarm(phase.until);
}

INLAY_ON(thread_start, void)
{
    if (is_sampling())
        enter_phase(0);
}

INLAY_ON(alarm, uint64_t executed)
{
    enter_phase(executed);
}

/* In the results. */

enum { MOST_FIGURES = 128, FIGURE_NAME_SIZE = 32 };

/* A metric that samples can estimate. */
typedef struct {
    char name[FIGURE_NAME_SIZE];
    InlayMetric metric;
    uint64_t counted;
    double estimate;
} Figure;

static struct {
    Figure items[MOST_FIGURES];
    size_t count;
    uint64_t samples, counted_instructions, sampled_threads_instructions;
} figures;

/* Where one thread stands. Zeroed, it counts. */
typedef struct {
    const InlayThread *thread;
    PhaseKind phase;
    Point sample;
    uint64_t since; /* the instructions that it had executed when the phase began */
    uint64_t in_sample[MOST_FIGURES];
    double weighted_rates[MOST_FIGURES], weights;
} Sampler;

static inline size_t add_figure(const char *name)
{
    Figure *figure = &figures.items[figures.count];
    (void)snprintf(figure->name, sizeof figure->name, "%s", name);
    figure->metric = inlay_metric(figure->name, INLAY_SUM);
    return figures.count++;
}

/* It does nothing during warm-up. */
static inline void count_figure(Sampler *sampler, size_t figure, InlayPlace place, uint64_t value)
{
    if (!value || sampler->phase != PHASE_COUNT)
        return;
    inlay_add(figures.items[figure].metric, sampler->thread, place, value);
    figures.items[figure].counted += value;
    sampler->in_sample[figure] += value;
}

/* As a function, its type alone would stop the compiler of probes for ARM. */
#define PERCENT_OF(part, whole) ((whole) ? 100 * (double)(part) / (double)(whole) : 0)

/* A sample that the thread's end cuts short weighs less, unless it is a point, whose weight is given. */
static inline void end_phase(Sampler *sampler, uint64_t executed)
{
    if (sampler->phase != PHASE_COUNT || executed <= sampler->since)
        return;
    uint64_t length = executed - sampler->since;
    double weight = (double)(schedule.on ? length : sampler->sample.weight);
    for (size_t i = 0; i < figures.count; i++)
        sampler->weighted_rates[i] += weight * (double)sampler->in_sample[i] / (double)length;
    memset(sampler->in_sample, 0, sizeof sampler->in_sample);
    sampler->weights += weight;
    figures.samples++;
    figures.counted_instructions += length;
}

static inline void take_mark(Sampler *sampler, const InlayWord *mark)
{
    Point sample = {mark[MARK_INTERVAL], mark[MARK_WEIGHT]};
    if (mark[MARK_KIND] != sampler->phase || sample.interval != sampler->sample.interval) {
        end_phase(sampler, mark[MARK_EXECUTED]);
        sampler->phase = (PhaseKind)mark[MARK_KIND];
        sampler->since = mark[MARK_EXECUTED];
    }
    sampler->sample = sample;
}

static inline void end_sampler(Sampler *sampler)
{
    uint64_t executed = sampler->thread->executed;
    end_phase(sampler, executed);
    if (sampler->weights == 0)
        return;
    for (size_t i = 0; i < figures.count; i++)
        figures.items[i].estimate += (double)executed * sampler->weighted_rates[i] / sampler->weights;
    figures.sampled_threads_instructions += executed;
}

static inline void report_estimates(void)
{
    static const InlayColumn columns[] = {
        {"metric", INLAY_COLUMN_TEXT}, {"counted", INLAY_COLUMN_NUMBER}, {"estimate", INLAY_COLUMN_NUMBER}, {0}};
    InlayTable *table = inlay_table("estimate", "each metric in the samples, and estimated for the whole run", columns);
    INLAY_ROW(table, {.text = "instructions"}, {figures.counted_instructions}, {figures.sampled_threads_instructions});
    for (const Figure *figure = figures.items; figure < figures.items + figures.count; figure++)
        INLAY_ROW(table, {.text = figure->name}, {figure->counted}, {(uint64_t)(figure->estimate + 0.5)});
    inlay_note("Counted in %" PRIu64 " sample%s, %.3g%% of the instructions; '--by estimate' scales them to the whole.",
               figures.samples, figures.samples == 1 ? "" : "s",
               PERCENT_OF(figures.counted_instructions, figures.sampled_threads_instructions));
}

/* For the tool's `finish`, after its own tables. */
static inline void report_sampling(void)
{
    if (is_sampling())
        report_estimates();
    if (schedule.point_count)
        inlay_note("The points are those of thread %" PRIu32 ", which reached %" PRIu64 " of the %" PRIu32
                   ". No other thread is counted or estimated.",
                   schedule.thread, figures.samples, schedule.point_count);
    if (hot_profile)
        inlay_note("Only the blocks that are hot in %s were observed.", inlay_option("hot"));
}

#endif
