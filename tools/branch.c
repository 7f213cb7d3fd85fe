/* branch.c: simulate a branch predictor in each thread, and count its mistakes.
 *
 * Each way out of a conditional branch is a site of its own, so its record needs no value. */
#include "common/functions.h"
#include "common/predictors.h"
#include "common/visits.h"

enum { MOST_PREDICTOR_BITS = 24, DEEPEST_RETURNS = 1 << 20 };

typedef enum { CONDITIONAL, INDIRECT, RETURN, KINDS, DIRECT = KINDS } Kind;

/* A site's facts. A call's or a return's first value is the stack pointer, and a target is the last. */
typedef struct {
    uint8_t kind;
    bool is_taken;
    uint8_t call_size; /* 0 if it is no call */
    bool calls_helper;
} Transfer;

typedef struct {
    Visit visit;
    Transfer transfer;
    uint64_t mistakes;
} BranchVisit;

typedef struct {
    Watcher watcher;
    Predictor predictor;
} Core;

static const char *const executed_names[KINDS] = {"branches", "indirects", "returns"};
static const char *const mistake_names[KINDS] = {"mispredictions", "indirect_mispredictions", "return_mispredictions"};

static PredictorShape shape;
static size_t executed_figures[KINDS], mistake_figures[KINDS];

static uint64_t option_in_range(const char *name, uint64_t least, uint64_t most)
{
    uint64_t number = inlay_option_number(name);
    if (number < least || number > most)
        inlay_fail("%s=%s: give a number from %" PRIu64 " to %" PRIu64, name, inlay_option(name), least, most);
    return number;
}

static void configure(void)
{
    static const char *const names[PREDICTOR_COUNT] = {"bimodal", "gshare", "tage"};
    for (shape.kind = 0; shape.kind < PREDICTOR_COUNT && strcmp(inlay_option("predictor"), names[shape.kind]) != 0;)
        shape.kind++;
    if (shape.kind == PREDICTOR_COUNT)
        inlay_fail("predictor=%s: is unknown; choose bimodal, gshare or tage", inlay_option("predictor"));
    if (inlay_option("history") && shape.kind != PREDICTOR_GSHARE)
        inlay_fail("history= is only for predictor=gshare; give that too");
    shape.bits = (unsigned)option_in_range("bits", LEAST_PREDICTOR_BITS, MOST_PREDICTOR_BITS);
    shape.history_bits = inlay_option("history") ? (unsigned)option_in_range("history", 0, shape.bits) : shape.bits;
    shape.return_depth = (size_t)option_in_range("returns", 1, DEEPEST_RETURNS);
    configure_sampling();
}

static void record_transfer(InlayPoint point, Transfer transfer, const InlayValue *values, size_t count)
{
    inlay_attach(inlay_record_values(point, values, count), &transfer, sizeof transfer);
}

static void instrument_block(InlayBlock block)
{
    InlayInstruction last = last_instruction(block);
    InlayClass class = inlay_class(last);
    if (!is_observed(block))
        return;
    if (class == INLAY_BRANCH) {
        record_transfer(inlay_on_taken(last), (Transfer){CONDITIONAL, .is_taken = true}, NULL, 0);
        record_transfer(inlay_after(last), (Transfer){CONDITIONAL, .is_taken = false}, NULL, 0);
        return;
    }
    Kind kind = class == INLAY_RETURN ? RETURN : inlay_branch_target(last) ? DIRECT : INDIRECT;
    if (class != INLAY_CALL && class != INLAY_RETURN && (class != INLAY_JUMP || kind == DIRECT))
        return;
    InlayValue values[2];
    size_t count = 0;
    if (class != INLAY_JUMP)
        values[count++] = inlay_stack_level();
    if (kind != DIRECT)
        values[count++] = inlay_target_of(last);
    Transfer transfer = {(uint8_t)kind, true, class == INLAY_CALL ? (uint8_t)last.size : 0, inlay_calls_helper(last)};
    record_transfer(inlay_on_taken(last), transfer, values, count);
}

static Visit *new_visit(const InlaySiteInfo *site, uint64_t pc)
{
    (void)pc;
    BranchVisit *visit = zeroed(1, sizeof *visit);
    visit->transfer = *(const Transfer *)site->facts;
    return &visit->visit;
}

static void settle(Visit *settled)
{
    BranchVisit *visit = (BranchVisit *)settled;
    Kind kind = visit->transfer.kind;
    if (kind == DIRECT)
        return;
    count_figure(&settled->watcher->sampler, executed_figures[kind], settled->site->place, settled->runs);
    count_figure(&settled->watcher->sampler, mistake_figures[kind], settled->site->place, visit->mistakes);
    visit->mistakes = 0;
}

static void begin_core(Watcher *watcher)
{
    ((Core *)watcher)->predictor = new_predictor(shape);
}

static void end_core(Watcher *watcher)
{
    free_predictor(&((Core *)watcher)->predictor);
}

static const Simulator simulator = {
    .watcher_size = sizeof(Core), .begin = begin_core, .end = end_core, .new_visit = new_visit, .settle = settle};

static void simulate(InlayBatch *batch)
{
    Core *core = (Core *)watcher_of(batch->thread, &simulator);
    Predictor *predictor = &core->predictor;
    InlayRecord record;
    for (BranchVisit *visit; (visit = next_visit(&core->watcher, batch, &record));) {
        Transfer transfer = visit->transfer;
        uint64_t address = record.site->place.address;
        if (transfer.kind == CONDITIONAL)
            visit->mistakes += mispredicts_direction(predictor, address, transfer.is_taken);
        else if (transfer.kind == INDIRECT)
            visit->mistakes += mispredicts_target(predictor, address, record.values[record.count - 1]);
        else if (transfer.kind == RETURN)
            visit->mistakes += mispredicts_return(predictor, record.values[1], record.values[0]);
        /* A helper counts as a little deeper, or its call would seem to end that of a caller without a frame. */
        if (transfer.call_size)
            push_return(predictor, visit->visit.pc + transfer.call_size,
                        record.values[0] - sizeof address - transfer.calls_helper);
    }
}

static void start(void)
{
    for (Kind kind = 0; kind < KINDS; kind++) {
        mistake_figures[kind] = add_figure(mistake_names[kind]);
        executed_figures[kind] = add_figure(executed_names[kind]);
    }
}

static void finish(void)
{
    for (Kind kind = 0; kind < KINDS; kind++) {
        uint64_t mistakes = figures.items[mistake_figures[kind]].counted;
        uint64_t executed = figures.items[executed_figures[kind]].counted;
        inlay_note("%" PRIu64 " of %" PRIu64 " %s were mispredicted, %.2f%%.", mistakes, executed, executed_names[kind],
                   PERCENT_OF(mistakes, executed));
    }
    report_sampling();
}

static const InlayOption options[] = {
    {"predictor", "tage", "bimodal, gshare or tage"},
    {"bits", "14", "the predictor has 2 to this power of counters"},
    {"history", NULL, "how many directions gshare looks back on; as 'bits' unless given"},
    {"returns", "32", "the depth of the return stack"},
    SAMPLING_OPTIONS,
    {0},
};

INLAY_TOOL(branch, .summary = "simulate a branch predictor, and count its mistakes", .options = options,
           .configure = configure, .function = inlay_count_flow, .block = instrument_block, .start = start,
           .records = simulate, .thread_end = end_watcher, .finish = finish);
