/* memtrace.c: a trace of every reference to data.
 *
 * The program only appends its addresses to a buffer. All that is the same in every run of a block is written once,
 * and the coding (common/memtrace_writer.h) is done beside the program rather than in it. */
#include "common/memtrace_writer.h"
#include "common/references.h"

typedef struct {
    Visit visit;
    uint32_t number; /* in the trace */
    bool has_varying;
} TraceVisit;

static bool is_stored, is_text;

static FILE *output;
static TraceWriter *writer; /* NULL unless the trace is compressed */
static InlayReference context;
static Lookup module_numbers; /* in the trace, plus 1 */

static void configure(void)
{
    is_stored = inlay_option_flag("store");
    is_text = inlay_option_flag("text");
    if (is_text && !is_stored)
        inlay_fail("text cannot go with store=no, which writes nothing; leave one out");
    configure_sampling();
}

/* Samples are better understood beside the whole run's counts. */
static void instrument_function(InlayFunction function)
{
    if (is_sampling())
        inlay_count_flow(function);
}

static void instrument_block(InlayBlock block)
{
    record_references(block, false);
}

static InlayAccess kind_of(ValueFacts value)
{
    return (value.flags & VALUE_READS ? INLAY_READ : 0) | (value.flags & VALUE_WRITES ? INLAY_WRITE : 0);
}

static uint32_t define_site(const InlaySiteInfo *site, uint64_t pc)
{
    const Stretch *stretch = site->facts;
    uint64_t *module = lookup_at(&module_numbers, site->place.module);
    if (!*module)
        *module = 1 + write_module(writer, inlay_place_module(site->place));
    InlayTraceSite_ defined = {.pc = pc + stretch->start,
                               .module_address = site->place.address + stretch->start,
                               .module = (uint32_t)*module - 1,
                               .operands = zeroed(stretch->value_count, sizeof(InlayTraceOperand_))};
    for (const ValueFacts *value = stretch->values; value < stretch->values + stretch->value_count; value++)
        if (value->flags)
            defined.operands[defined.count++] =
                (InlayTraceOperand_){.offset = value->offset,
                                     .size = value->flags & VALUE_VARIES ? 0 : value->size,
                                     .kind = (uint8_t)kind_of(*value)};
    return write_site(writer, defined);
}

static Visit *new_visit(const InlaySiteInfo *site, uint64_t pc)
{
    TraceVisit *visit = zeroed(1, sizeof *visit);
    visit->number = writer ? define_site(site, pc) : 0;
    visit->has_varying = ((const Stretch *)site->facts)->has_varying;
    return &visit->visit;
}

static void release(Visit *visit)
{
    if (writer)
        release_site(writer, ((TraceVisit *)visit)->number);
}

static void update_context(Watcher *watcher)
{
    const Sampler *sampler = &watcher->sampler;
    context = (InlayReference){.thread = sampler->thread->number,
                               .process = sampler->thread->process,
                               .sample = sampler->sample.interval,
                               .is_warmup = sampler->phase == PHASE_WARM};
    if (writer)
        write_context(writer, &context);
}

static void print_run(const Visit *visit, const InlayWord *values)
{
    const Stretch *stretch = stretch_of(visit);
    InlayReference reference = context;
    for (size_t i = 0; i < stretch->value_count; i++) {
        reference.kind = kind_of(stretch->values[i]);
        reference.pc = visit->pc + stretch->start + (uint64_t)stretch->values[i].offset;
        reference.address = values[i];
        reference.size = reference_size(stretch, values, i);
        if (reference.size)
            inlay_trace_print(output, &reference);
    }
}

static const Simulator simulator = {.watcher_size = sizeof(Watcher),
                                    .new_phase = update_context,
                                    .new_visit = new_visit,
                                    .settle = count_fixed_references,
                                    .release = release};

static void take_references(InlayBatch *batch)
{
    Watcher *watcher = watcher_of(batch->thread, &simulator);
    update_context(watcher);
    InlayBatch rest = *batch;
    InlayRecord record;
    for (const TraceVisit *visit; (visit = next_visit(watcher, &rest, &record));) {
        if (visit->has_varying)
            count_varying_references(&visit->visit, record.values);
        if (writer)
            write_run(writer, visit->number, record.values);
        else if (output)
            print_run(&visit->visit, record.values);
    }
}

static void start(void)
{
    add_reference_figures();
    output = is_stored ? inlay_open_output(is_text ? ".memtrace.txt" : ".memtrace") : NULL;
    writer = output && !is_text ? begin_trace(output) : NULL;
}

static void finish(void)
{
    if (writer) {
        uint64_t size = end_trace(writer);
        if (!size)
            inlay_fail("the trace could not be compressed, for lack of memory; try the option 'text'");
        inlay_note("The trace is beside the profile, and ends in .memtrace: %" PRIu64 " references in %" PRIu64
                   " bytes.",
                   counted_references(), size);
    } else if (output) {
        inlay_note("The trace is beside the profile, and ends in .memtrace.txt.");
    }
    lookup_free(&module_numbers);
    report_sampling();
}

static const InlayOption options[] = {
    {"text", NULL, "write a line for each reference, instead of the compressed form"},
    {"store", "yes", "with 'no', only count the references"},
    SAMPLING_OPTIONS,
    {0},
};

INLAY_TOOL(memtrace, .summary = "write a compressed trace of all references to data", .options = options,
           .configure = configure, .function = instrument_function, .block = instrument_block, .start = start,
           .records = take_references, .thread_end = end_watcher, .finish = finish);
