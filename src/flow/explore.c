/* explore.c: decode all the code, the surest first.
 *
 * Control flow is followed from the proven entries. Then come the addresses that may be pointers to code, and last
 * whatever lies in the gaps. A guess is taken up only if it looks like code and contradicts nothing known. */
#include "flow/discovery.h"

#include <ctype.h>
#include <string.h>

void add_target(Discovery *discovery, uint64_t site, unsigned marks, bool is_trusted)
{
    Flow *flow = discovery->flow;
    uint64_t address = flow_address(flow, site);
    if (!is_code(flow, address) || !agrees_with_code(flow, site))
        return;
    /* Each function is queued once, so that one is finished before the next, and its instructions lie together. */
    bool is_queued = flow_marks(flow, address) & (MARK_START | MARK_PROVEN);
    add_marks(flow, address, marks | MARK_LEADER | MARK_TARGET);
    AddressList *list = is_trusted ? &discovery->trusted : &discovery->doubtful;
    if (!is_queued)
        VEC_PUSH(discovery->scratch, *list, site);
}

/* The marks of an instruction's bytes after the first. */
static unsigned later_marks(const Flow *flow, const Insn *insn)
{
    unsigned marks = 0;
    for (const uint16_t *mark = flow->marks + (insn->address - flow->start) + 1, *end = mark + insn->length - 1;
         mark < end; mark++)
        marks |= *mark;
    return marks;
}

/* What lies far outside the module may be out of the copy's reach. Only data that was taken for code refers there.
 * The hosted copy of a program at a fixed address lies so high that it reaches nothing below address 0. */
static bool refers_far_away(const Flow *flow, const Insn *insn)
{
    enum { MARGIN = 256 << 20 };
    const Image *image = flow->image;
    bool stops_at_zero = flow->options.is_hosted && !image_is_relocatable(image) && image->base < MARGIN;
    uint64_t lowest = stops_at_zero ? 0 : image->base - MARGIN;
    return insn->reference_kind != REFERS_TO_NOTHING && insn->reference_kind != REFERS_TO_NUMBER &&
           insn_reference(insn) - lowest > image->end + MARGIN - lowest;
}

bool decode_at(const Flow *flow, Slice bytes, uint64_t site, Insn *insn)
{
    return is_code(flow, flow_address(flow, site)) && flow->target->decode(bytes, site, insn) &&
           !(later_marks(flow, insn) & MARK_FOREIGN) &&
           (flow->options.fragment_entry || !refers_far_away(flow, insn)) &&
           !(flow->options.is_hosted && (insn->traits & INSN_USES_WINDOW));
}

static Slice bytes_of_image(const void *image, uint64_t address)
{
    return image_bytes_at(image, address);
}

static bool reads_constant(const Flow *flow, const Insn *insn)
{
    uint64_t address = insn_reference(insn);
    for (uint64_t at = address; at < address + insn->data_size; at++)
        if (!is_code(flow, at))
            return false;
    return insn->data_size && image_segment_at(flow->image, address) == image_segment_at(flow->image, insn->address);
}

void refine_last(const Flow *flow, Insn *insns, size_t count)
{
    if (flow->target->mixes_data && reads_constant(flow, &insns[count - 1]))
        insns[count - 1].traits |= INSN_READS_CONSTANT;
    if (flow->target->refine)
        flow->target->refine(flow_run(flow, insns, count),
                             &(Surroundings){image_is_relocatable(flow->image), flow->image, bytes_of_image},
                             &insns[count - 1]);
}

/* Where the exclusive sequence that starts with an instruction ends; 0 if it cannot be moved. Any other access to
 * memory may make its store fail for ever, so nothing can be counted in it, and it must have only one way through. */
static uint64_t end_of_exclusive(const Flow *flow, const Insn *load)
{
    enum { LONGEST = 32 };
    Insn insn = *load;
    uint64_t nearest_target = UINT64_MAX;
    for (int seen = 0; seen < LONGEST && (insn.flow == FLOW_ON || insn.flow == FLOW_BRANCH); seen++) {
        if (insn.flow == FLOW_BRANCH && insn_reference(&insn) > load->address && insn_reference(&insn) < nearest_target)
            nearest_target = insn_reference(&insn);
        if (insn.traits & INSN_UNLOCKS)
            return nearest_target <= insn.address ? 0 : insn_end(&insn);
        if (!decode_at(flow, image_bytes_at(flow->image, insn_end(&insn)), insn_next_site(&insn), &insn))
            break;
    }
    /* Its store, if it has one, lies at the end of some branch. */
    return nearest_target - load->address < LONGEST * load->length && insn.flow == FLOW_JUMP ? 0 : insn_end(load);
}

static bool is_mid_instruction(const Flow *flow, uint64_t address)
{
    return (flow_marks(flow, address) & (MARK_INSIDE | MARK_START)) == MARK_INSIDE;
}

bool is_plausible(const Flow *flow, uint64_t site)
{
    enum { ENOUGH = 48 };
    uint64_t address = flow_address(flow, site);
    for (int seen = 0; seen < ENOUGH && !(flow_marks(flow, address) & MARK_START); seen++) {
        Insn insn;
        if (is_mid_instruction(flow, address) || !decode_at(flow, image_bytes_at(flow->image, address), site, &insn) ||
            (insn.traits & INSN_UNLIKELY) || (later_marks(flow, &insn) & (MARK_START | MARK_PROVEN)))
            return false;
        /* A call to a weak symbol that is absent names the address 0. */
        if (insn.reference_kind == REFERS_TO_TARGET && insn_reference(&insn) != 0 && !flow->options.fragment_entry &&
            (!is_code(flow, insn_reference(&insn)) || is_mid_instruction(flow, insn_reference(&insn)) ||
             !agrees_with_code(flow, insn_target_site(&insn))))
            return false;
        if (!insn_continues(&insn) || flow_is_call(insn.flow))
            return true;
        address = insn_end(&insn);
        site = insn_next_site(&insn);
    }
    return agrees_with_code(flow, site);
}

static bool is_in_got(const Discovery *discovery, uint64_t address)
{
    return discovery->got && address - discovery->got->header.sh_addr < discovery->got->header.sh_size;
}

/* A slot in the GOT that no symbol decides is a constant, so a branch through it is as good as a direct one,
 * unless it could switch modes. */
static void resolve_constant_slot(const Discovery *discovery, Insn *insn)
{
    uint64_t slot = insn_reference(insn);
    if (discovery->flow->site_bits || (insn->traits & INSN_GUESSES_SLOT) || !is_in_got(discovery, slot) ||
        !image_relocation_at(discovery->flow->image, slot))
        return;
    uint64_t target = pointer_at(discovery->flow, slot);
    if (!is_code(discovery->flow, target))
        return;
    insn->flow = insn->flow == FLOW_CALL_INDIRECT ? FLOW_CALL : FLOW_JUMP;
    insn->reference_kind = REFERS_TO_TARGET;
    insn->reference = (int32_t)(target - insn->address);
}

static void follow_reference(Discovery *discovery, const Insn *insn, bool is_trusted)
{
    Flow *flow = discovery->flow;
    uint64_t address = insn_reference(insn);
    if (flow->options.fragment_entry && insn->flow != FLOW_JUMP && insn->flow != FLOW_BRANCH) {
        if (insn->flow == FLOW_CALL)
            add_marks(flow, address, MARK_CALLED | MARK_LEADER);
        return;
    }
    if (insn->reference_kind == REFERS_TO_TARGET) {
        add_target(discovery, insn_target_site(insn), insn->flow == FLOW_CALL ? MARK_CALLED : 0, is_trusted);
        return;
    }
    if (insn->reference_kind == REFERS_TO_ADDRESS && insn->flow == FLOW_JUMP_INDIRECT && is_trusted)
        add_proven_entry(discovery, address, MARK_TAKEN);
    if (insn->reference_kind == REFERS_TO_NUMBER && image_is_relocatable(flow->image))
        return;
    if (insn->reference_kind != REFERS_TO_NUMBER)
        set_bit(discovery, discovery->referenced, address);
    if (!is_code(flow, address))
        return;
    if (insn->reference_kind == REFERS_TO_DATA)
        add_range_marks(flow, address, insn->data_size ? insn->data_size : flow->image->word_size, MARK_DATA);
    else
        add_pointer(discovery, address, insn->address);
}

static void keep_instruction(Discovery *discovery, const Insn *insn, bool is_trusted)
{
    Flow *flow = discovery->flow;
    uint16_t *marks = flow->marks + (insn->address - flow->start), trust = is_trusted ? MARK_TRUSTED : 0;
    marks[0] |= MARK_START | trust | (insn->mode ? MARK_MODE : 0) | (insn->context ? MARK_CONTEXT : 0);
    for (size_t i = 1; i < insn->length; i++)
        marks[i] |= MARK_INSIDE | trust;
    if (insn->traits & INSN_SETS_GLOBAL)
        flow->global_pointer = insn_reference(insn);
    if (insn->flow != FLOW_ON)
        marks[insn->length] |= MARK_LEADER;
    if (insn->reference_kind != REFERS_TO_NOTHING)
        follow_reference(discovery, insn, is_trusted);
    flow->uses_window |= is_trusted && (insn->traits & INSN_USES_WINDOW);
}

/* Assembly may put a string after a call, for the callee to use and return past. */
static void look_past_string(Discovery *discovery, uint64_t address)
{
    enum { SHORTEST = 4, LONGEST = 1024 };
    Slice bytes = image_bytes_at(discovery->flow->image, address);
    size_t length = 0;
    while (length < bytes.size && length < LONGEST && (isprint(bytes.data[length]) || isspace(bytes.data[length])))
        length++;
    if (length >= SHORTEST && length < bytes.size && bytes.data[length] == 0)
        VEC_PUSH(discovery->scratch, discovery->overlaid, address + length + 1);
}

static bool is_in_code_section(const Image *image, uint64_t address)
{
    const Section *section = image_section_at(image, address);
    return section ? section->header.sh_flags & SHF_EXECINSTR : !image->sections.count;
}

/* sigaction finds its handler in a structure, which is filled in just before, between a few related calls. */
static void add_signal_handlers(Discovery *discovery, const Insn *first, const Insn *call)
{
    const Flow *flow = discovery->flow;
    for (const Insn *insn = call; insn-- > first;) {
        if (flow_is_call(insn->flow) && !prepares_signal_action(flow_import_name(flow, insn)))
            return;
        bool is_pointer = insn->reference_kind == REFERS_TO_ADDRESS ||
                          (insn->reference_kind == REFERS_TO_NUMBER && !image_is_relocatable(flow->image));
        uint64_t address = insn_reference(insn);
        if (is_pointer && !(flow_marks(flow, address) & MARK_COVERED) && is_in_code_section(flow->image, address) &&
            is_plausible(flow, address))
            add_proven_entry(discovery, address, MARK_FUNCTION | MARK_TAKEN);
    }
}

/* Whether the bytes after a call are worth decoding now. Without unwind tables, a function that is handed to the C
 * library is proven by that alone. */
static bool follow_call(Discovery *discovery, size_t run_start, bool is_trusted)
{
    Flow *flow = discovery->flow;
    const Insn *call = &VEC_LAST(flow->insns), *first = &flow->insns.items[run_start];
    uint64_t next = insn_end(call);
    bool is_covered = flow_marks(flow, call->address) & MARK_COVERED;
    const char *import = is_covered && !flow_starts_program(flow, first->address) ? "" : flow_import_name(flow, call);
    int argument = *import ? callback_argument(import) : -1;
    if (is_trusted && argument >= 0) {
        Run run = flow_run(flow, first, (size_t)(call - first) + 1);
        uint64_t callback = flow->target->constant_argument(run, (unsigned)argument);
        callback = is_in_got(discovery, callback) ? pointer_at(flow, callback) : callback;
        if (is_plausible(flow, callback))
            add_proven_entry(discovery, callback, MARK_FUNCTION | MARK_TAKEN);
    }
    if (is_trusted && strcmp(import, "sigaction") == 0)
        add_signal_handlers(discovery, first, call);
    if (call->traits & INSN_CONDITIONAL)
        return true;
    if (flow_marks(flow, next) & (MARK_BOUNDARY | MARK_FUNCTION))
        return false;
    if (flow->target->mixes_data) {
        if (!never_returns(flow_import_name(flow, call)))
            put_off_return(discovery, (PendingReturn){insn_next_site(call), is_trusted});
        return false;
    }
    if (!is_covered && is_trusted && !flow->options.fragment_entry && call->flow == FLOW_CALL && !*import)
        look_past_string(discovery, next);
    return is_covered || (!never_returns(import) && is_plausible(flow, next));
}

/* Inside a function, a call that hits another function or an import exactly is no accident. */
static bool proves_itself(const Flow *flow, const Insn *insn)
{
    return flow_is_call(insn->flow) && (flow_marks(flow, insn->address) & MARK_COVERED) &&
           ((insn->flow == FLOW_CALL && (flow_marks(flow, insn_reference(insn)) & MARK_PROVEN)) ||
            *flow_import_name(flow, insn));
}

/* Nor is a preamble that comes to the module's global pointer from its own address, so a function starts there. */
static bool prove_preamble(Flow *flow, const Insn *last)
{
    if (!(last->traits & INSN_ENDS_PREAMBLE) || insn_reference(last) != flow->global_pointer)
        return false;
    const Insn *first = last - 1;
    add_marks(flow, first->address, MARK_PROVEN | MARK_LEADER);
    add_range_marks(flow, first->address, first->length, MARK_TRUSTED);
    return true;
}

static void decode_run(Discovery *discovery, uint64_t site, bool is_trusted)
{
    Flow *flow = discovery->flow;
    uint64_t address = flow_address(flow, site);
    size_t run_start = flow->insns.count;
    Reader in = reader_of(image_bytes_at(flow->image, address));
    add_marks(flow, address, MARK_LEADER);
    uint64_t exclusive_end = 0;
    for (Insn insn; !(flow_marks(flow, address) & MARK_START); address += insn.length, in.at += insn.length) {
        if (!decode_at(flow, (Slice){in.at, reader_left(&in)}, site, &insn) ||
            (insn.next_context && !insn.context && !can_keep_group(flow, &insn)))
            return;
        site = insn_next_site(&insn);
        insn.traits |= address < exclusive_end ? INSN_INDIVISIBLE : 0;
        if ((insn.traits & INSN_LOCKS) && !(exclusive_end = end_of_exclusive(flow, &insn)))
            return;
        VEC_PUSH(flow->arena, flow->insns, insn);
        refine_last(flow, &flow->insns.items[run_start], flow->insns.count - run_start);
        insn = VEC_LAST(flow->insns);
        if (insn.reference_kind == REFERS_TO_DATA &&
            (insn.flow == FLOW_CALL_INDIRECT || insn.flow == FLOW_JUMP_INDIRECT))
            resolve_constant_slot(discovery, &insn);
        const char *name;
        if (flow->options.finds_marks && flow_mark_of(flow, &insn, &name) != HOOK_NONE)
            insn.flow = FLOW_SYSTEM;
        if (flow->options.may_change && flow->target->may_store(&insn, in.at))
            add_marks(flow, insn_end(&insn), MARK_LEADER);
        is_trusted = is_trusted || proves_itself(flow, &insn) || prove_preamble(flow, &VEC_LAST(flow->insns));
        VEC_LAST(flow->insns) = insn;
        keep_instruction(discovery, &insn, is_trusted);
        if (insn.flow == FLOW_JUMP_INDIRECT && insn.reference_kind == REFERS_TO_NOTHING &&
            !flow->options.fragment_entry)
            VEC_PUSH(discovery->scratch, discovery->jumps,
                     (PendingJump){(uint32_t)run_start, (uint32_t)flow->insns.count - 1, is_trusted});
        if (!insn_continues(&insn) || (flow_is_call(insn.flow) && !follow_call(discovery, run_start, is_trusted)))
            return;
        /* A trap may have been meant as the end. */
        if ((insn.traits & (INSN_PADDING | INSN_NO_OP)) == INSN_PADDING || insn.flow == FLOW_SYSTEM)
            if (!insn.next_context &&
                ((flow_marks(flow, insn_end(&insn)) & MARK_BOUNDARY) || !is_plausible(flow, site) ||
                 (flow->target->mixes_data && runs_into_data(flow, site))))
                return;
    }
    add_marks(flow, address, MARK_LEADER);
}

static void resolve_pending_jumps(Discovery *discovery)
{
    size_t count = discovery->open_jumps ? discovery->jumps.count : 0;
    resolve_jumps(discovery);
    for (const PendingJump *jump = discovery->jumps.items; jump < discovery->jumps.items + count; jump++)
        note_open_jump(discovery, jump);
}

static void drain(Discovery *discovery)
{
    AddressList *trusted = &discovery->trusted, *doubtful = &discovery->doubtful;
    for (;;) {
        if (trusted->count) {
            decode_run(discovery, trusted->items[--trusted->count], true);
        } else if (discovery->jumps.count) {
            resolve_pending_jumps(discovery);
        } else if (discovery->overlaid.count) {
            uint64_t address = discovery->overlaid.items[--discovery->overlaid.count];
            add_marks(discovery->flow, address, MARK_TARGET);
            decode_run(discovery, address, false);
        } else if (doubtful->count) {
            uint64_t site = doubtful->items[--doubtful->count];
            if (is_plausible(discovery->flow, site))
                decode_run(discovery, site, false);
        } else if (discovery->returns.count) {
            PendingReturn next;
            if (resume_after_call(discovery, &next))
                decode_run(discovery, next.site, next.is_trusted);
        } else {
            return;
        }
    }
}

static void follow_pointers(Discovery *discovery)
{
    Flow *flow = discovery->flow;
    while (discovery->pointers.count) {
        CodePointer pointer = discovery->pointers.items[--discovery->pointers.count];
        uint64_t site = pointer.value, address = flow_address(flow, site);
        unsigned marks = flow_marks(flow, address);
        if ((marks & (MARK_START | MARK_FUNCTION)) == MARK_START &&
            has_bit(discovery, discovery->in_tables, pointer.source))
            continue;
        /* A pointer to a label, or to a constant, has no mode. */
        bool lacks_mode = flow->site_bits && site == address;
        if (marks & MARK_START)
            add_target(discovery, lacks_mode && !(marks & MARK_FUNCTION) ? flow_site_at(flow, address) : site,
                       MARK_TAKEN, false);
        else if (is_in_code_section(flow->image, address) && (lacks_mode ? looks_like_entry : is_plausible)(flow, site))
            add_target(discovery, site, MARK_TAKEN | (marks & MARK_COVERED ? 0 : MARK_FUNCTION), false);
        else if (lacks_mode && !(marks & MARK_DATA))
            VEC_PUSH(discovery->scratch, discovery->labels, pointer);
        drain(discovery);
    }
}

/* Where any number can pass for a pointer, and any bytes for code, the gaps are the better guess. */
static bool pointers_come_last(const Flow *flow)
{
    return flow->target->mixes_data && !image_is_relocatable(flow->image);
}

static void sweep_gaps(Discovery *discovery, uint64_t address, uint64_t size)
{
    Flow *flow = discovery->flow;
    for (uint64_t end = address + size; address < end && address < flow->end; address += flow->target->alignment) {
        unsigned marks = flow_marks(flow, address);
        if (marks & (MARK_START | MARK_INSIDE | MARK_DATA))
            continue;
        Insn insn;
        uint64_t site = guess_site(flow, address);
        if (!decode_at(flow, image_bytes_at(flow->image, address), site, &insn))
            continue;
        if (insn.traits & INSN_PADDING) {
            address += (uint64_t)insn.length - flow->target->alignment;
        } else if (is_plausible(flow, site) && !(flow->target->mixes_data && runs_into_data(flow, site))) {
            bool is_part = (marks & MARK_COVERED) || (flow->target->mixes_data && continues_function(discovery, site));
            add_target(discovery, site, is_part ? 0 : MARK_FUNCTION, false);
            drain(discovery);
            if (!pointers_come_last(flow))
                follow_pointers(discovery);
        }
    }
}

void explore_all(Discovery *discovery)
{
    Flow *flow = discovery->flow;
    drain(discovery);
    if (flow->options.fragment_entry)
        return;
    if (!pointers_come_last(flow))
        follow_pointers(discovery);
    VEC_EACH (section, flow->image->sections)
        if ((section->header.sh_flags & SHF_EXECINSTR) && is_code(flow, section->header.sh_addr))
            sweep_gaps(discovery, section->header.sh_addr, section->header.sh_size);
    if (!flow->image->sections.count)
        sweep_gaps(discovery, flow->start, flow->end - flow->start);
    VEC_EACH (label, discovery->labels)
        add_pointer(discovery, label->value, label->source);
    follow_pointers(discovery);
}
