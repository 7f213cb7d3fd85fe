/* Counts the calls of `step` in each way that there is, as a metric for each. */
#include <inlay/tool.h>

INLAY_PER_THREAD uint64_t summed, inlined;
INLAY_PER_THREAD double called;

INLAY_PROBE(add, void) { summed++; }
INLAY_PROBE(add_in_line, uint64_t sp) { inlined += sp != 0; }
INLAY_PROBE(add_by_call, void) { called += 1; }

static void function(InlayFunction function)
{
    if (!inlay_function_matches(function, "step"))
        return;
    InlayPoint entry = inlay_on_entry(function);
    inlay_count_flow(function);
    inlay_count(entry);
    inlay_call(entry, add);
    inlay_call(entry, add_in_line, inlay_stack_pointer());
    inlay_call(entry, add_by_call);
    inlay_record(entry, inlay_stack_pointer());
}

static void note(const char *name, uint64_t count)
{
    inlay_add(inlay_metric(name, INLAY_SUM), NULL, (InlayPlace){INLAY_NOWHERE, 0}, count);
}

static void records(InlayBatch *batch)
{
    uint64_t count = 0;
    for (InlayRecord record; inlay_next_record(batch, &record);)
        count++;
    note("recorded", count);
}

static void counted(const InlayThread *thread, InlaySiteInfo *site, uint64_t count)
{
    (void)thread, (void)site;
    note("counted", count);
}

static void thread_end(InlayThread *thread)
{
    note("summed", *INLAY_OF_THREAD(thread, summed));
    note("inlined", *INLAY_OF_THREAD(thread, inlined));
    note("called", (uint64_t)*INLAY_OF_THREAD(thread, called));
}

INLAY_TOOL(tallies, .function = function, .records = records, .counted = counted, .thread_end = thread_end);
