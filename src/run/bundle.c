/* bundle.c: the same translator as for `rewrite`, with every return address original and every look-up process-wide. */
#include "run/bundle.h"

#include "abi/profile.h"

static void translate_hosted(Arena *arena, const RunOptions *options, Flow *flow, Probes *probes, Translation *out,
                             uint64_t *matched)
{
    flow->options.is_selective = options->selection.count;
    flow_analyse(flow, true);
    *probes = apply_tool(arena, options->tool, flow, NULL);
    const uint8_t *hooks = apply_selection(arena, &options->selection, flow, probes, matched);
    TranslateRequest request = {flow, probes, true, .hooks = hooks, selection_has(&options->selection, PATTERN_WITHIN)};
    translate(arena, &request, out);
}

/* Leaves room for the descriptor and the copy, and adds the tables. */
static void start_bundle(Buffer *out, const Translation *translation, const MapFacts *facts, uint64_t origin,
                         Placement *placement, ModuleDescriptor *descriptor)
{
    size_t copy = align_up(sizeof *descriptor, COPY_ALIGNMENT);
    memset(put_space(out, copy + translation->size), 0, copy);
    placement->copy = origin + copy;
    describe_translation(translation, facts, true, &(TableSpace){out, origin, .origin = origin}, placement, descriptor);
}

static bool finish_bundle(Buffer *out, const Translation *translation, const Placement *placement,
                          const ModuleDescriptor *descriptor)
{
    memcpy(out->data, descriptor, sizeof *descriptor);
    return translation_link(translation, placement, out->data + descriptor->copy);
}

Slice make_module_bundle(Arena *arena, const Image *image, const Target *target, const RunOptions *options,
                         const Neighbours *neighbours)
{
    UnwindTable unwind = read_unwind_table(arena, image);
    Flow flow;
    FlowOptions flow_options = {.is_hosted = true, .finds_marks = selection_has(&options->selection, PATTERN_REGION)};
    flow_discover(arena, image, target, &unwind, flow_options, &flow);
    Probes probes;
    Translation translation;
    BundleFacts facts = {0};
    translate_hosted(arena, options, &flow, &probes, &translation, &facts.matched_patterns);

    Buffer out = {.arena = arena};
    Placement placement = {0};
    ModuleDescriptor descriptor = {.flags = (image_is_program(image) ? MODULE_IS_PROGRAM : 0U) |
                                            (flow.has_restartable_sequences ? MODULE_HAS_SEQUENCES : 0U)};
    facts.place = choose_place(image, translation.size, neighbours);
    start_bundle(&out, &translation, &(MapFacts){.tool = options->tool->identity}, facts.place, &placement,
                 &descriptor);
    descriptor.preferred_offset = choose_counter_offset(&translation, &descriptor, neighbours);
    place_counters(&translation, descriptor.preferred_offset + sizeof(ChunkHeader), &placement);
    put_padding(&out, sizeof(uint64_t));
    descriptor.pointers = (int64_t)align_up(out.size + sizeof facts, target->page_size);
    if (descriptor.pointer_count)
        placement.pointers = facts.place + (uint64_t)descriptor.pointers;
    facts.extent =
        align_up((uint64_t)descriptor.pointers + descriptor.pointer_count * target->word_size, target->page_size);
    put_bytes(&out, &facts, sizeof facts);
    bool is_linked = finish_bundle(&out, &translation, &placement, &descriptor);
    translation_free(&translation);
    return is_linked ? buffer_slice(&out) : (Slice){0};
}

bool translate_fragment(Arena *arena, const Target *target, const RunOptions *options, Slice bytes, uint64_t start,
                        FlowOptions flow_options, FragmentCode *out, uint64_t *matched_patterns)
{
    *out = (FragmentCode){.image = image_of_code(arena, "[generated]", bytes, start, target->word_size),
                          .start = UINT64_MAX};
    flow_discover(arena, &out->image, target, &out->unwind, flow_options, &out->flow);
    if (flow_block_at(&out->flow, flow_options.fragment_entry) == NO_BLOCK)
        return false;
    VEC_EACH (insn, out->flow.insns) {
        out->start = insn->address < out->start ? insn->address : out->start;
        out->end = insn_end(insn) > out->end ? insn_end(insn) : out->end;
    }
    translate_hosted(arena, options, &out->flow, &out->probes, &out->translation, matched_patterns);
    return true;
}

Slice make_fragment_bundle(Arena *arena, const FragmentCode *code, uint32_t first_counter, uint32_t first_site)
{
    Buffer out = {.arena = arena};
    Placement placement = {.counters = sizeof(ChunkHeader) + first_counter * sizeof(uint64_t),
                           .sites = sizeof(ChunkHeader) + first_site * sizeof(uint64_t)};
    ModuleDescriptor descriptor = {0};
    start_bundle(&out, &code->translation, NULL, 0, &placement, &descriptor);
    put_bytes(&out, image_bytes_at(&code->image, code->start).data, code->end - code->start);
    return finish_bundle(&out, &code->translation, &placement, &descriptor) ? buffer_slice(&out) : (Slice){0};
}
