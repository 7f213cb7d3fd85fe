/* assemble.c: the new segments of a rewritten module.
 *
 *   read-only: program headers, note | descriptor and runtime, copy | pointers, way back, map | unwinding tables
 *   writable:  ModuleData, pointers if the module can move, shared counters, look-up table
 *
 * The copy is linked last, once all of these have their addresses. */
#include "rewrite/assemble.h"

#include "abi/module.h"
#include "abi/profile.h"

#include "rewrite/frames.h"
#include "translate/describe.h"

#include <string.h>

typedef struct {
    Arena *arena;
    const ModuleParts *parts;
    const Translation *translation;
    const Image *image;
    ElfOutput *out;
    Image runtime;
    uint64_t origin; /* the descriptor's address */
    ModuleDescriptor descriptor;
    Placement placement;

} Assembly;

static int64_t from_origin(const Assembly *assembly, uint64_t address)
{
    return (int64_t)(address - assembly->origin);
}

/* The new unwinding table takes in all of the old one, whose space can then hold other tables. A module that the loader
 * does not load, or that registers its frames itself, may still read the old one. */
static void find_vacant_space(const Assembly *assembly, TableSpace *space)
{
    const Image *image = assembly->image;
    const Section *section = image_section(image, ".eh_frame");
    const GElf_Phdr *index = image_segment(image, PT_GNU_EH_FRAME);
    if (!section || !index || !assembly->parts->has_frames || !image_dynamic_value(image, DT_NEEDED) ||
        image_imports(image, "__register_frame_info"))
        return;
    uint64_t start = section->header.sh_addr, end = start + section->header.sh_size;
    if (start - (index->p_vaddr + index->p_filesz) < image->word_size)
        start = index->p_vaddr;
    if (start < end && end - start <= image_bytes_at(image, start).size) {
        space->vacant = image_bytes_in(image, assembly->out->original, start);
        space->vacant_address = start;
        space->vacant_size = end - start;
    }
}

bool open_runtime(Arena *arena, const Target *target, Image *runtime, Error *err)
{
    return image_open(arena, "Inlay's runtime", target_file(target, "runtime.elf"), runtime, err) &&
           image_read_tables(runtime, err);
}

uint64_t put_runtime(const Image *runtime, ElfOutput *out, Placement *placement)
{
    static const char *const entries[RUNTIME_ENTRY_COUNT] = {
        [RUNTIME_FILL] = "inlay_fill",
        [RUNTIME_SEARCH] = "inlay_search",
        [RUNTIME_ESCAPE] = "inlay_escape",
        [RUNTIME_CHECK] = "inlay_check",
        [RUNTIME_CHECK_START] = "inlay_check_start",
        [RUNTIME_CHECK_THREAD] = "inlay_check_thread",
        [RUNTIME_CHECK_POINTER] = "inlay_check_pointer",
        [RUNTIME_CHECK_FORK] = "inlay_check_fork",
        [RUNTIME_SEMIHOSTING] = "inlay_semihosting",
        [RUNTIME_DUMP] = "inlay_dump",
    };
    Slice code = image_bytes_at(runtime, 0);
    uint64_t origin = elf_output_here(out);
    put_bytes(&out->segment, code.data, code.size);
    VEC_EACH (symbol, runtime->symbols) {
        uint64_t address = origin + symbol->address;
        for (size_t i = 0; i < RUNTIME_ENTRY_COUNT; i++)
            if (entries[i] && strcmp(symbol->name, entries[i]) == 0)
                placement->runtime[i] = address;
        /* With a prefix, none of these can be taken for one of the program's own functions. */
        const char *prefix = has_prefix(symbol->name, "inlay_") ? "" : "inlay_";
        if (symbol->is_function)
            VEC_PUSH(out->segment.arena, out->symbols,
                     (NewSymbol){arena_printf(out->segment.arena, "%s%s", prefix, symbol->name), address | symbol->mode,
                                 symbol->size});
    }
    if (!placement->runtime[RUNTIME_CHECK_FORK])
        placement->runtime[RUNTIME_CHECK_FORK] = placement->runtime[RUNTIME_CHECK];
    return origin;
}

void reserve_copy(const Translation *translation, size_t alignment, ElfOutput *out, Placement *placement)
{
    enum { LONGEST_PROLOGUE = 8 };
    const Flow *flow = translation->flow;
    put_padding(&out->segment, alignment);
    placement->copy = elf_output_here(out);
    put_space(&out->segment, translation->size);
    for (size_t id = 0; id < flow->regions.count; id++) {
        const RegionCode *code = &translation->regions[id];
        const char *name = flow_region_name(out->segment.arena, flow, &flow->regions.items[id]);
        /* A breakpoint on the name must be where all calls meet, past the door and any prologue. */
        uint32_t entry = translation->blocks[flow->regions.items[id].first_block].entry;
        uint32_t start = entry - code->aligned_offset <= LONGEST_PROLOGUE ? entry : code->aligned_offset;
        uint64_t mode = flow_site_at(flow, flow->regions.items[id].address) & flow->site_bits;
        if (*name && code->code.size)
            VEC_PUSH(out->segment.arena, out->symbols,
                     (NewSymbol){name, (placement->copy + code->offset + start) | mode, code->code.size - start});
    }
}

static void put_tables(Assembly *assembly)
{
    const ModuleParts *parts = assembly->parts;
    TableSpace space = {&assembly->out->segment, assembly->out->address, .origin = assembly->origin};
    find_vacant_space(assembly, &space);
    bool has_own_place = (assembly->descriptor.flags & MODULE_IS_PROGRAM) &&
                         WINDOW_COUNTERS + counter_chunk_size(assembly->translation) <=
                             assembly->translation->flow->target->window.libraries;
    MapFacts facts = {parts->tool->identity, parts->doors->gaps.items, parts->doors->gaps.count};
    describe_translation(assembly->translation, &facts,
                         !has_own_place && !assembly->translation->layout.shares_counters, &space, &assembly->placement,
                         &assembly->descriptor);
    if (parts->tool->probes) {
        put_padding(space.out, sizeof(uint64_t));
        assembly->descriptor.probes = from_origin(assembly, elf_output_here(assembly->out));
        probe_image_put(parts->tool->probes, space.out);
    }
}

void move_exception_index(const FrameSources *sources, ElfOutput *out)
{
    const Flow *flow = sources->translation->flow;
    const ExceptionIndex *index = &flow->unwind->index;
    elf_output_begin(out, PART_ARM_TABLES, 1);
    if (!index->entries.count)
        return;
    out->parts[PART_ARM_INDEX] = put_exception_index(&out->segment, out->address, sources);
    if (index->start_word) {
        store_uint(image_bytes_in(flow->image, out->original, index->start_word),
                   out->address + out->parts[PART_ARM_INDEX], 4);
        store_uint(image_bytes_in(flow->image, out->original, index->end_word), elf_output_here(out), 4);
    }
}

static void put_frames(Assembly *assembly)
{
    ElfOutput *out = assembly->out;
    UnwindTable runtime = read_unwind_table(assembly->arena, &assembly->runtime);
    elf_output_begin(out, PART_HANDLERS, 1);
    if (!assembly->parts->has_frames)
        return;
    FrameSources sources = {assembly->translation, assembly->placement.copy, &runtime, assembly->origin};
    FrameTables tables = put_frame_tables(&out->segment, out->address, &sources);
    out->parts[PART_FRAMES] = tables.frames;
    out->parts[PART_FRAME_INDEX] = tables.index;
    move_exception_index(&sources, out);
}

static uint64_t reserve_data(ElfOutput *out, uint64_t size, uint64_t alignment)
{
    uint64_t offset = align_up(out->data_size, alignment);
    out->data_size = offset + size;
    return out->data_address + offset;
}

static uint64_t reserve_table(ElfOutput *out, const Translation *translation)
{
    const Layout *layout = &translation->layout;
    if (!translation->flow->target->has_distance_table)
        return reserve_data(out, (table_outside_index(layout->code_size) + 1) * sizeof(uint32_t), COPY_ALIGNMENT);
    uint64_t start = layout->code - layout->code % DISTANCE_TABLE_ALIGNMENT;
    reserve_data(out, (start - out->data_address - out->data_size) % TABLE_PERIOD, 1);
    return reserve_data(out, distance_table_size(layout->code, layout->code_size), 1);
}

static void place_data(Assembly *assembly)
{
    const Translation *translation = assembly->translation;
    ModuleDescriptor *descriptor = &assembly->descriptor;
    Placement *placement = &assembly->placement;
    ElfOutput *out = assembly->out;
    uint64_t chunk_size = counter_chunk_size(translation);
    out->data_address = align_up(elf_output_here(out), out->page_size);
    placement->data = reserve_data(out, sizeof(ModuleData), 1);
    if (descriptor->pointer_count)
        placement->pointers = reserve_data(out, descriptor->pointer_count * assembly->image->word_size, COPY_ALIGNMENT);
    uint64_t chunk = translation->layout.shares_counters ? reserve_data(out, chunk_size, out->page_size)
                                                         : preferred_counter_offset(translation, descriptor);
    place_counters(translation, chunk + sizeof(ChunkHeader), placement);
    placement->table = reserve_table(out, translation);

    descriptor->data = from_origin(assembly, placement->data);
    descriptor->pointers = from_origin(assembly, placement->pointers);
    descriptor->table = from_origin(assembly, placement->table);
    if (translation->layout.shares_counters)
        descriptor->shared_counters = from_origin(assembly, chunk);
    else
        descriptor->preferred_offset = chunk;
}

static uint64_t module_flags(const Assembly *assembly)
{
    const Image *image = assembly->image;
    bool is_program = image_is_program(image);
    bool has_loader = image_segment(image, PT_INTERP) || image_dynamic_value(image, DT_NEEDED) ||
                      (!is_program && !image->header.e_entry);
    return (is_program ? MODULE_IS_PROGRAM : 0U) | (has_loader ? MODULE_HAS_LOADER : 0U) |
           (image_imports(image, "clone") ? MODULE_CALLS_CLONE : 0U) |
           (image_imports(image, "pthread_setcanceltype") ? MODULE_SETS_CANCELLING : 0U) |
           (image_exports(image, "__register_atfork") ? MODULE_IS_LIBC : 0U) |
           (assembly->translation->layout.shares_counters ? MODULE_OWNS_WINDOW : 0U) |
           (assembly->translation->flow->target->has_distance_table ? MODULE_HAS_DISTANCES : 0U) |
           (assembly->translation->needs.whole_blocks ? MODULE_NEEDS_WHOLE_BLOCKS : 0U) |
           (assembly->translation->layout.packs_table ? MODULE_PACKS_TABLE : 0U);
}

static bool link_module(Assembly *assembly, Error *err)
{
    ElfOutput *out = assembly->out;
    const Flow *flow = assembly->translation->flow;
    uint64_t copy = assembly->placement.copy,
             lowest =
                 image_is_relocatable(assembly->image) || flow->target->has_distance_table ? assembly->image->base : 0;
    memcpy(out->segment.data + (assembly->origin - out->address), &assembly->descriptor, sizeof assembly->descriptor);
    if (out->data_address + out->data_size - lowest > INT32_MAX ||
        !translation_link(assembly->translation, &assembly->placement, out->segment.data + (copy - out->address)))
        return fail_too_large(assembly->image, err);
    write_doors(assembly->parts->doors, assembly->translation, copy, out->original);
    if (assembly->parts->doors->start_is_shut)
        out->entry = (copy + translation_door(assembly->translation, flow_block_for(flow, out->entry))) |
                     (out->entry & flow->site_bits);
    return true;
}

/* The lowest address past the ELF headers that the program itself refers to. */
static uint64_t first_used_address(const Flow *flow)
{
    const Image *image = flow->image;
    uint64_t headers_end =
        image->base + image->header.e_phoff + (uint64_t)image->header.e_phnum * image->header.e_phentsize;
    uint64_t first = image->end;
    VEC_EACH (insn, flow->insns) {
        bool is_address = insn->reference_kind == REFERS_TO_DATA || insn->reference_kind == REFERS_TO_ADDRESS;
        if (is_address && insn_reference(insn) >= headers_end && insn_reference(insn) < first)
            first = insn_reference(insn);
    }
    return first;
}

bool assemble_module(Arena *arena, const ModuleParts *parts, ElfOutput *out, Error *err)
{
    const Flow *flow = parts->translation->flow;
    const Target *target = flow->target;
    Assembly assembly = {arena, parts, parts->translation, flow->image, .out = out};
    if (!open_runtime(arena, target, &assembly.runtime, err))
        return false;
    elf_output_start(arena, flow->image, target->page_size, first_used_address(flow), out);
    elf_output_begin(out, PART_CODE, COPY_ALIGNMENT);
    assembly.origin = put_runtime(&assembly.runtime, out, &assembly.placement);
    reserve_copy(parts->translation, COPY_ALIGNMENT, out, &assembly.placement);
    assembly.descriptor.flags = module_flags(&assembly);
    elf_output_begin(out, PART_TABLES, 1);
    put_tables(&assembly);
    put_frames(&assembly);
    place_data(&assembly);
    image_close(&assembly.runtime);
    return link_module(&assembly, err);
}
