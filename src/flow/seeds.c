/* seeds.c: where the search for code starts: all that the file says about entries, extents and pointers. */
#include "flow/discovery.h"

void add_range_marks(Flow *flow, uint64_t address, uint64_t size, unsigned marks)
{
    if (address >= flow->end)
        return;
    uint64_t end = size < flow->end - address ? address + size : flow->end;
    for (uint64_t at = address > flow->start ? address : flow->start; at < end; at++)
        flow->marks[at - flow->start] |= (uint16_t)marks;
}

void add_proven_entry(Discovery *discovery, uint64_t site, unsigned marks)
{
    if (site)
        add_target(discovery, site, MARK_PROVEN | marks, true);
}

static void add_function(Discovery *discovery, uint64_t site, uint64_t size, unsigned marks)
{
    Flow *flow = discovery->flow;
    uint64_t address = flow_address(flow, site);
    add_proven_entry(discovery, site, MARK_FUNCTION | marks);
    if (!size || !is_code(flow, address))
        return;
    if (!(flow_marks(flow, address) & flow_marks(flow, address + size - 1) & MARK_COVERED))
        add_range_marks(flow, address, size, MARK_COVERED);
    add_marks(flow, address + size, MARK_BOUNDARY | MARK_LEADER);
}

/* Code that can be written to may change, and the kernel aborts restartable sequences by their original addresses. */
static void mark_foreign_code(Flow *flow)
{
    enum { RSEQ_START = 8, RSEQ_SIZE = 16, RSEQ_ABORT = 24, RSEQ_RECORD = 32 };
    const Image *image = flow->image;
    uint64_t translatable_end = flow->start;
    VEC_EACH (segment, image->segments) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) || !segment->p_filesz)
            continue;
        if (segment->p_flags & PF_W) {
            VEC_PUSH(flow->arena, flow->foreign_code, segment->p_vaddr);
            continue;
        }
        add_range_marks(flow, translatable_end, segment->p_vaddr - translatable_end, MARK_FOREIGN);
        translatable_end = segment->p_vaddr + segment->p_filesz;
    }
    const Section *sequences = image_section(image, "__rseq_cs");
    for (uint64_t at = 0; sequences && at + RSEQ_RECORD <= sequences->header.sh_size; at += RSEQ_RECORD) {
        uint64_t record = sequences->header.sh_addr + at, start = pointer_at(flow, record + RSEQ_START);
        Reader size = reader_of(image_bytes_at(image, record + RSEQ_SIZE));
        if (!is_code(flow, start))
            continue;
        uint64_t abort = pointer_at(flow, record + RSEQ_ABORT);
        add_range_marks(flow, start, get_uint(&size, 8), MARK_FOREIGN);
        add_range_marks(flow, abort - 4, 4, MARK_FOREIGN); /* the signature that the kernel checks */
        add_marks(flow, abort, MARK_TARGET);
        flow->has_restartable_sequences = true;
        VEC_PUSH(flow->arena, flow->foreign_code, start);
    }
}

/* Some linkers put the file's headers in its executable segment. A null pointer would then seem to lead to code. */
static void mark_file_header(Flow *flow)
{
    const Image *image = flow->image;
    if (image_segment(image, PT_LOAD)->p_offset == 0)
        add_range_marks(flow, image->base, gelf_fsize(image->elf, ELF_T_EHDR, 1, EV_CURRENT), MARK_FOREIGN);
}

void add_landing_pads(Discovery *discovery, const Frame *frame, uint64_t mode)
{
    Arena scratch = {0};
    Handlers handlers;
    if (!read_handlers(&scratch, discovery->flow->image, frame, &handlers))
        discovery->flow->has_unreadable_handlers = true;
    else
        VEC_EACH (site, handlers.sites)
            add_proven_entry(discovery, site->landing_pad ? site->landing_pad | mode : 0, MARK_LANDING_PAD);
    arena_free(&scratch);
}

static void add_frames(Discovery *discovery)
{
    Flow *flow = discovery->flow;
    VEC_EACH (frame, flow->unwind->frames) {
        /* A signal trampoline's frame starts an instruction early, and unwinders know it by its bytes. */
        if (flow->unwind->kinds.items[frame->kind].is_signal_frame) {
            add_target(discovery, frame->address + flow->target->alignment, MARK_FUNCTION, false);
            continue;
        }
        uint64_t site = guess_site(flow, frame->address);
        add_function(discovery, site, frame->size, 0);
        if (frame->handlers)
            add_landing_pads(discovery, frame, site - frame->address);
    }
}

/* What does not look like code in its own mode might pass for some in the other, and then get doors. */
static void leave_in_place(Flow *flow, const Symbol *symbol)
{
    if (is_code(flow, symbol->address))
        VEC_PUSH(flow->arena, flow->foreign_code, symbol->address);
    add_range_marks(flow, symbol->address, symbol->size, MARK_FOREIGN);
}

static void add_symbols(Discovery *discovery)
{
    Flow *flow = discovery->flow;
    VEC_EACH (symbol, flow->image->symbols) {
        const Frame *frame = frame_at(flow->unwind, symbol->address);
        if (frame && flow->unwind->kinds.items[frame->kind].is_signal_frame)
            continue;
        /* Assembly sometimes calls a table a function. */
        uint64_t site = symbol->address | symbol->mode;
        if (symbol->is_function && (frame || is_plausible(flow, site)))
            add_function(discovery, site, symbol->size, symbol->is_exported ? MARK_TAKEN : 0);
        else if (symbol->is_function && symbol->size && flow->site_bits)
            leave_in_place(flow, symbol);
        else if (symbol->is_exported)
            add_pointer(discovery, site, 0);
    }
}

static void add_function_array(Discovery *discovery, uint64_t address, uint64_t size)
{
    const Image *image = discovery->flow->image;
    size_t available = image_bytes_at(image, address).size;
    for (uint64_t at = 0; address && at < size && at < available; at += image->word_size)
        add_proven_entry(discovery, pointer_at(discovery->flow, address + at), MARK_FUNCTION | MARK_TAKEN);
}

static void add_loader_entries(Discovery *discovery)
{
    static const int64_t arrays[][2] = {
        {DT_PREINIT_ARRAY, DT_PREINIT_ARRAYSZ}, {DT_INIT_ARRAY, DT_INIT_ARRAYSZ}, {DT_FINI_ARRAY, DT_FINI_ARRAYSZ}};
    const Image *image = discovery->flow->image;
    add_proven_entry(discovery, image->header.e_entry, MARK_FUNCTION | MARK_TAKEN);
    add_proven_entry(discovery, image_dynamic_value(image, DT_INIT), MARK_FUNCTION | MARK_TAKEN);
    add_proven_entry(discovery, image_dynamic_value(image, DT_FINI), MARK_FUNCTION | MARK_TAKEN);
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        add_function_array(discovery, image_dynamic_value(image, arrays[i][0]),
                           image_dynamic_value(image, arrays[i][1]));
}

static void add_relocations(Discovery *discovery)
{
    Flow *flow = discovery->flow;
    const Image *image = flow->image;
    bool binds_now =
        (image_dynamic_value(image, DT_FLAGS) & DF_BIND_NOW) || (image_dynamic_value(image, DT_FLAGS_1) & DF_1_NOW);
    VEC_EACH (relocation, image->relocations) {
        RelocationKind kind = flow->target->relocation_kind(relocation->type);
        /* The loader does not know of the copy, so an instruction that it changes stays where it is. */
        add_range_marks(flow, relocation->address, kind == RELOCATION_OTHER ? 4 : image->word_size, MARK_FOREIGN);
        if (kind == RELOCATION_RESOLVER && !relocation->is_packed) {
            add_proven_entry(discovery, relocation->value, MARK_FUNCTION | MARK_TAKEN);
        } else if (kind == RELOCATION_LAZY_SLOT && !binds_now) {
            Reader unbound = reader_of(image_bytes_at(image, relocation->address));
            add_proven_entry(discovery, get_uint(&unbound, image->word_size), MARK_TAKEN);
        } else if ((kind == RELOCATION_RELATIVE || relocation->is_packed || relocation->is_defined_here) &&
                   is_code(flow, relocation->value)) {
            add_pointer(discovery, relocation->value, relocation->address);
        }
    }
}

/* A file that does not move needs no relocations, so any word in it may be a pointer. */
static void add_data_words(Discovery *discovery)
{
    const Image *image = discovery->flow->image;
    VEC_EACH (segment, image->segments) {
        bool is_only_code = (segment->p_flags & PF_X) && segment->p_offset && !image->firmware;
        for (uint64_t at = -segment->p_vaddr % image->word_size;
             segment->p_type == PT_LOAD && !is_only_code && at + image->word_size <= segment->p_filesz;
             at += image->word_size) {
            uint64_t word = load_uint(image->file.data + segment->p_offset + at, image->word_size);
            if (is_code(discovery->flow, word))
                add_pointer(discovery, word, segment->p_vaddr + at);
        }
    }
}

void gather_seeds(Discovery *discovery)
{
    if (discovery->flow->options.fragment_entry) {
        add_proven_entry(discovery, discovery->flow->options.fragment_entry, 0);
        return;
    }
    mark_foreign_code(discovery->flow);
    mark_file_header(discovery->flow);
    add_relocations(discovery);
    add_frames(discovery);
    add_symbols(discovery);
    add_loader_entries(discovery);
    add_index_entries(discovery);
    if (!image_is_relocatable(discovery->flow->image))
        add_data_words(discovery);
}
