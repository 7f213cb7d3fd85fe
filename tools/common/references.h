/* references.h: record the program's references to memory.
 *
 * A block gives one record, whose values are the addresses of all its operands. All else is the same in every run, and
 * is attached to the site. A block that does not fit is cut into several stretches. */
#ifndef INLAY_TOOLS_REFERENCES_H
#define INLAY_TOOLS_REFERENCES_H

#include "visits.h"

enum {
    VALUE_READS = 1,
    VALUE_WRITES = 2,
    VALUE_VARIES = 4,  /* the next value is its size, and has no flags */
    VALUE_REPEATS = 8, /* it is a run of elements, which are accessed one by one */
};

typedef struct {
    int16_t offset; /* of its instruction, from the stretch; that may have begun in the stretch before */
    uint16_t size;
    uint16_t flags;
} ValueFacts;

/* A site's facts. The lengths of its instructions follow its values, a byte each. */
typedef struct {
    uint32_t start; /* from the site */
    uint16_t code_size;
    uint8_t instruction_count;
    uint8_t value_count : 7, has_varying : 1;
    ValueFacts values[];
} Stretch;

static inline const uint8_t *instruction_lengths(const Stretch *stretch)
{
    return (const uint8_t *)&stretch->values[stretch->value_count];
}

typedef struct {
    InlayBlock block;
    bool wants_code; /* a stretch with no values is recorded too */
    size_t start, code_size, instruction_count, value_count;
    uint8_t lengths[UINT8_MAX];
    ValueFacts facts[INLAY_MOST_VALUES];
    InlayValue values[INLAY_MOST_VALUES];
} StretchDraft;

static inline void end_stretch(StretchDraft *draft)
{
    if (draft->value_count || draft->wants_code) {
        Stretch head = {(uint32_t)draft->start, (uint16_t)draft->code_size, (uint8_t)draft->instruction_count,
                        draft->value_count & INLAY_MOST_VALUES, false};
        for (size_t i = 0; i < draft->value_count; i++)
            head.has_varying |= !draft->facts[i].flags;
        uint8_t facts[sizeof head + sizeof draft->facts + sizeof draft->lengths];
        size_t values_size = draft->value_count * sizeof(ValueFacts);
        memcpy(facts, &head, sizeof head);
        memcpy(facts + sizeof head, draft->facts, values_size);
        memcpy(facts + sizeof head + values_size, draft->lengths, draft->instruction_count);
        inlay_attach(inlay_record_values(inlay_in_block(draft->block), draft->values, draft->value_count), facts,
                     sizeof head + values_size + draft->instruction_count);
    }
    draft->start += draft->code_size;
    draft->code_size = draft->instruction_count = draft->value_count = 0;
}

/* The operand is of the draft's last instruction. */
static inline void add_operand(StretchDraft *draft, InlayOperand operand)
{
    if (draft->value_count + 1 + operand.varies > INLAY_MOST_VALUES)
        end_stretch(draft);
    bool repeats = operand.varies && inlay_class(operand.instruction) == INLAY_STRING;
    int flags = (operand.reads ? VALUE_READS : 0) | (operand.writes ? VALUE_WRITES : 0) |
                (operand.varies ? VALUE_VARIES : 0) | (repeats ? VALUE_REPEATS : 0);
    int16_t offset = (int16_t)((int)draft->code_size - (int)operand.instruction.size);
    draft->facts[draft->value_count] = (ValueFacts){offset, (uint16_t)operand.size, (uint16_t)flags};
    draft->values[draft->value_count++] = inlay_address_of(operand);
    if (operand.varies) {
        draft->facts[draft->value_count] = (ValueFacts){.offset = offset};
        draft->values[draft->value_count++] = inlay_size_of(operand);
    }
}

static inline void record_references(InlayBlock block, bool wants_code)
{
    if (!is_observed(block))
        return;
    StretchDraft draft;
    draft.block = block;
    draft.wants_code = wants_code;
    draft.start = draft.code_size = draft.instruction_count = draft.value_count = 0;
    for (size_t i = 0; i < inlay_instruction_count(block); i++) {
        InlayInstruction instruction = inlay_instruction(block, i);
        if (draft.instruction_count == sizeof draft.lengths)
            end_stretch(&draft);
        draft.lengths[draft.instruction_count++] = (uint8_t)instruction.size;
        draft.code_size += instruction.size;
        for (size_t k = 0, count = inlay_operand_count(instruction); k < count; k++) {
            InlayOperand operand = inlay_operand(instruction, k);
            if (operand.size && (operand.reads || operand.writes))
                add_operand(&draft, operand);
        }
    }
    end_stretch(&draft);
}

/* In the results. */

static inline const Stretch *stretch_of(const Visit *visit)
{
    return visit->site->facts;
}

static inline InlayPlace place_in_stretch(const Visit *visit, int offset)
{
    InlayPlace place = visit->site->place;
    place.address += stretch_of(visit)->start + (uint64_t)offset;
    return place;
}

/* How many bytes the value with this index refers to: 0 if it is itself a size, or nothing was touched. */
static inline uint64_t reference_size(const Stretch *stretch, const InlayWord *values, size_t index)
{
    return stretch->values[index].flags & VALUE_VARIES ? values[index + 1] : stretch->values[index].size;
}

/* Processes have the same addresses. This tells them apart, by bits that those leave free. */
static inline uint64_t address_in_run(const InlayThread *thread, uint64_t address)
{
    return address ^ (uint64_t)(uint16_t)thread->process << 47;
}

static size_t reads_figure, writes_figure;

static inline void add_reference_figures(void)
{
    reads_figure = add_figure("reads");
    writes_figure = add_figure("writes");
}

static inline uint64_t counted_references(void)
{
    return figures.items[reads_figure].counted + figures.items[writes_figure].counted;
}

/* One that reads and then writes counts as a read. */
static inline void count_references(const Visit *visit, size_t index, uint64_t count)
{
    ValueFacts value = stretch_of(visit)->values[index];
    count_figure(&visit->watcher->sampler, value.flags & VALUE_READS ? reads_figure : writes_figure,
                 place_in_stretch(visit, value.offset), count);
}

/* For each record. A run of elements is one reference. */
static inline void count_varying_references(const Visit *visit, const InlayWord *values)
{
    const Stretch *stretch = stretch_of(visit);
    for (size_t i = 0; stretch->has_varying && i < stretch->value_count; i++)
        if (stretch->values[i].flags & VALUE_VARIES)
            count_references(visit, i, values[i + 1] != 0);
}

/* When a visit is settled. */
static inline void count_fixed_references(Visit *visit)
{
    const Stretch *stretch = stretch_of(visit);
    for (size_t i = 0; i < stretch->value_count; i++)
        if (stretch->values[i].flags && !(stretch->values[i].flags & VALUE_VARIES))
            count_references(visit, i, visit->runs);
}

#endif
