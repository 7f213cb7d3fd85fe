/* emit_places.h: the labels of a region's blocks, where their edges lead, and what those stand for in the original. */
#ifndef INLAY_TRANSLATE_EMIT_PLACES_H
#define INLAY_TRANSLATE_EMIT_PLACES_H

#include "translate/emitter.h"

static inline Place label(uint32_t block, LabelKind kind)
{
    return (Place){PLACE_LABEL, block * LABELS_PER_BLOCK + kind};
}

static inline Place case_label(const Emitter *emitter, uint32_t choice)
{
    return (Place){PLACE_LABEL, emitter->plan->graph.blocks.count * LABELS_PER_BLOCK + choice};
}

static inline void bind_label(Emitter *emitter, Place place)
{
    code_bind(&emitter->code, (uint32_t)place.value);
}

static inline const GraphBlock *graph_block(const Emitter *emitter, uint32_t id)
{
    return &emitter->plan->graph.blocks.items[id];
}

static inline const Insn *last_insn(const Emitter *emitter, uint32_t id)
{
    return block_last(emitter->flow, &emitter->plan->source[id]);
}

static inline bool is_conditional(const Emitter *emitter, uint32_t id)
{
    return (last_insn(emitter, id)->traits & INSN_CONDITIONAL) && graph_block(emitter, id)->ending == END_BRANCH;
}

static inline Position block_start(const Emitter *emitter, uint32_t id)
{
    const GraphBlock *block = graph_block(emitter, id);
    return (Position){block->address, is_counted(block, EDGE_BODY) ? WAY_BEFORE : WAY_AFTER};
}

static inline Position last_position(const Emitter *emitter, uint32_t id)
{
    bool is_probed = has_stops(emitter->plan, id, SPOT_BODY + emitter->plan->source[id].count - 1);
    return (Position){last_insn(emitter, id)->address, WAY_AFTER | (is_probed ? WAY_PROBED : 0)};
}

static inline Position position_of(const Emitter *emitter, Destination to)
{
    if (to.local != NO_BLOCK)
        return block_start(emitter, to.local);
    return (Position){to.address, to.global == NO_BLOCK && !emitter->flow->options.is_hosted ? WAY_OPAQUE : WAY_MIDWAY};
}

static inline Place place_of(Destination to)
{
    return to.local != NO_BLOCK ? label(to.local, LABEL_BODY) : (Place){PLACE_ENTRY, to.global};
}

static inline Destination taken_of(const Emitter *emitter, uint32_t id)
{
    const GraphBlock *block = graph_block(emitter, id);
    return (Destination){block->taken, emitter->plan->source[id].taken, block->target,
                         (uint8_t)(insn_target_site(last_insn(emitter, id)) & emitter->flow->image->mode_mask)};
}

static inline Destination next_of(const Emitter *emitter, uint32_t id)
{
    return (Destination){graph_block(emitter, id)->next, emitter->plan->source[id].next,
                         insn_end(last_insn(emitter, id)), emitter->code.mode};
}

static inline Destination case_of(const Emitter *emitter, uint32_t choice)
{
    const GraphCase *item = &emitter->plan->graph.cases.items[choice];
    return (Destination){item->block, flow_block_for(emitter->flow, item->address | emitter->code.mode), item->address,
                         emitter->code.mode};
}

/* An address in another region has no unwinding rules here, so those of the edge's source stand in. */
static inline void use_frame_of(Emitter *emitter, Destination to, uint64_t source)
{
    emitter->code.frame = to.local == NO_BLOCK ? source : 0;
}

static inline bool leads_in(const Emitter *emitter, uint32_t block, EdgeKind kind, uint32_t owner)
{
    return block != NO_BLOCK && emitter->plan->blocks[block].lead_in_kind == kind &&
           emitter->plan->blocks[block].lead_in_owner == owner;
}

static inline bool calls_in_place(const Emitter *emitter, uint32_t id)
{
    const bool *in_place = emitter->plan->request->calls_in_place;
    return in_place && in_place[emitter->plan->region->first_block + id];
}

/* The block of the module that a direct call or jump is expected to reach, or NO_BLOCK. */
static inline uint32_t callee_of(const Emitter *emitter, uint32_t id)
{
    const Block *source = &emitter->plan->source[id];
    return graph_block(emitter, id)->skips_stub ? expected_callee(emitter->plan, source) : source->taken;
}

#endif
