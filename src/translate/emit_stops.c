/* emit_stops.c: write a region's stops. One that has a guard is all out of line but for that. */
#include "base/sorted.h"
#include "translate/emitter.h"

enum { GUARD_BACK = 1, GUARD_OUT = 2 };

static const Stop *first_stop(const Plan *plan, uint32_t owner, uint32_t spot, Stage stage)
{
    size_t at = plan->stops.count ? VEC_COUNT_BELOW(plan->stops, stop_key(owner, spot, stage)) : 0;
    return at < plan->stops.count && plan->stops.items[at].key < stop_key(owner, spot, STAGES) ? &plan->stops.items[at]
                                                                                               : NULL;
}

bool has_stops(const Plan *plan, uint32_t owner, uint32_t spot)
{
    return first_stop(plan, owner, spot, STAGE_GUARDED);
}

bool is_skipped(const Plan *plan, uint32_t id, uint32_t spot)
{
    return plan->skips_some && first_stop(plan, id, spot, STAGE_SKIP);
}

static Place guard_label(const Stop *stop, unsigned kind)
{
    return (Place){PLACE_LABEL, stop->sequence.first_label - kind};
}

bool emit_stops(Emitter *emitter, uint32_t owner, uint32_t spot, Position *at, Position after)
{
    const Plan *plan = emitter->plan;
    const Probing *probing = emitter->target->probes;
    Code *code = &emitter->code;
    bool has_counted = false;
    for (const Stop *stop = first_stop(plan, owner, spot, STAGE_GUARDED);
         stop && stop < plan->stops.items + plan->stops.count && stop->key < stop_key(owner, spot, STAGE_SKIP);
         stop++) {
        Stage stage = key_stage(stop->key);
        code_mark(code, *at);
        if (stage == STAGE_CAPTURE && probing->put_capture)
            probing->put_capture(code, (unsigned)stop->sequence.actions->subject,
                                 (Source)stop->sequence.actions->amount);
        else if (stop->guard)
            probing->put_guard(code, stop->guard, stop->sequence.actions, guard_label(stop, GUARD_OUT));
        else
            probing->put_sequence(code, &stop->sequence, *at);
        code_bind(code, (uint32_t)guard_label(stop, GUARD_BACK).value);
        at->state &= ~(uint32_t)WAY_ENTRY;
        emitter->stop_places[stop - plan->stops.items] = (StopPlace){*at, code->frame, stage != STAGE_CAPTURE};
        has_counted |= stage != STAGE_GUARDED;
        if (stage != STAGE_GUARDED)
            *at = after;
    }
    return has_counted;
}

void emit_stop_asides(Emitter *emitter)
{
    const Probing *probing = emitter->target->probes;
    Code *code = &emitter->code;
    VEC_EACH (stop, emitter->plan->stops) {
        const StopPlace *place = &emitter->stop_places[stop - emitter->plan->stops.items];
        if (!place->is_written)
            continue;
        code->frame = place->frame;
        if (stop->guard) {
            code_bind(code, (uint32_t)guard_label(stop, GUARD_OUT).value);
            probing->put_sequence(code, &stop->sequence, place->at);
            code_mark(code, place->at);
            emitter->target->put_jump(code, guard_label(stop, GUARD_BACK));
        }
        probing->put_aside(code, &stop->sequence, place->at);
    }
    code->frame = 0;
}
