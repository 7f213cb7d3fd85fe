/* visits.h: turn a thread's records into visits, which hold what a simulator keeps about one site in one thread.
 *
 * A site's state is the visit that was last used, so the usual record costs one comparison. Counts gather in the visit
 * and are settled, which means added to the figures, only when the thread ends or changes phase. */
#ifndef INLAY_TOOLS_VISITS_H
#define INLAY_TOOLS_VISITS_H

#include "sampling.h"

typedef struct Watcher Watcher;

/* The start of a tool's own structure. */
typedef struct Visit {
    InlaySiteInfo *site;
    struct Visit *next_unsettled;
    uint64_t pc;      /* the site's address in the process */
    Watcher *watcher; /* NULL while it is settled */
    uint64_t runs;
} Visit;

/* All the functions but `new_visit` and `settle` can be NULL. */
typedef struct {
    size_t watcher_size;
    void (*begin)(Watcher *watcher);
    void (*end)(Watcher *watcher);
    void (*catch_up)(Watcher *watcher); /* before a phase ends, finishes any work that was put off */
    void (*new_phase)(Watcher *watcher);
    Visit *(*new_visit)(const InlaySiteInfo *site, uint64_t pc); /* zeroed, and fit for `free` */
    void (*settle)(Visit *visit); /* counts the figures, and clears the tool's own counts */
    void (*release)(Visit *visit);
} Simulator;

/* One thread. The start of a tool's own structure. */
struct Watcher {
    const Simulator *simulator;
    Lookup visits; /* by site */
    Visit *unsettled;
    Sampler sampler;
};

static inline Watcher *watcher_of(InlayThread *thread, const Simulator *simulator)
{
    if (!thread->state) {
        Watcher *watcher = thread->state = zeroed(1, simulator->watcher_size);
        watcher->simulator = simulator;
        watcher->sampler.thread = thread;
        if (simulator->begin)
            simulator->begin(watcher);
    }
    return thread->state;
}

static inline void settle_visits(Watcher *watcher)
{
    for (Visit *visit = watcher->unsettled; visit; visit = visit->next_unsettled) {
        watcher->simulator->settle(visit);
        visit->runs = 0;
        visit->watcher = NULL;
    }
    watcher->unsettled = NULL;
}

static inline void change_phase(Watcher *watcher, const InlayWord *mark)
{
    if (watcher->simulator->catch_up)
        watcher->simulator->catch_up(watcher);
    settle_visits(watcher);
    take_mark(&watcher->sampler, mark);
    if (watcher->simulator->new_phase)
        watcher->simulator->new_phase(watcher);
}

/* NULL if the record is a mark, which is then dealt with. */
__attribute__((noinline, unused)) static Visit *find_visit(Watcher *watcher, InlaySiteInfo *site,
                                                           const InlayWord *values, size_t count)
{
    if (!site->facts_size) {
        if (count == MARK_VALUES)
            change_phase(watcher, values);
        return NULL;
    }
    uint64_t *known = lookup_at(&watcher->visits, (uintptr_t)site);
    Visit *visit = (Visit *)(uintptr_t)*known;
    if (!visit) {
        uint64_t pc = inlay_address_in(watcher->sampler.thread, site->place);
        visit = watcher->simulator->new_visit(site, pc);
        visit->site = site;
        visit->pc = pc;
        *known = (uintptr_t)visit;
    }
    if (!visit->watcher) {
        visit->watcher = watcher;
        visit->next_unsettled = watcher->unsettled;
        watcher->unsettled = visit;
    }
    return site->state = visit;
}

/* Steps to the next record, and counts the run. NULL when the batch is used up. */
IN_LINE void *next_visit(Watcher *watcher, InlayBatch *batch, InlayRecord *record)
{
    while (inlay_next_record(batch, record)) {
        Visit *visit = record->site->state;
        if (RARELY(!visit || visit->watcher != watcher) &&
            !(visit = find_visit(watcher, record->site, record->values, record->count)))
            continue;
        visit->runs++;
        return visit;
    }
    return NULL;
}

/* For the tool's `thread_end`. */
static inline void end_watcher(InlayThread *thread)
{
    Watcher *watcher = thread->state;
    if (!watcher)
        return;
    settle_visits(watcher);
    end_sampler(&watcher->sampler);
    for (size_t i = 0; i < watcher->visits.capacity; i++) {
        Visit *visit = (Visit *)(uintptr_t)watcher->visits.entries[i].value;
        if (!visit)
            continue;
        visit->site->state = NULL;
        if (watcher->simulator->release)
            watcher->simulator->release(visit);
        free(visit);
    }
    lookup_free(&watcher->visits);
    if (watcher->simulator->end)
        watcher->simulator->end(watcher);
    free(watcher);
    thread->state = NULL;
}

#endif
