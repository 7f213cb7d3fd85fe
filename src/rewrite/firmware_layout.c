/* firmware_layout.c: where the new parts of a firmware image go, and whether they fit.
 *
 *   flash: descriptor and runtime, probes, copy | entries, ranges to set aside | unwinding tables, if it throws
 *   RAM:   FirmwareState, counters, snapshot
 *
 * firmware_probes.c adds what a tool's probes need. The map goes into a section that is not loaded. */
#include "rewrite/assemble.h"
#include "rewrite/firmware_probes.h"
#include "rewrite/frames.h"
#include "translate/describe.h"

#include <inttypes.h>
#include <xxhash.h>

enum { WORD = 4, ALIGNMENT = 8 };

typedef struct {
    const FirmwareParts *parts;
    const Translation *translation;
    const Flow *flow;
    ElfOutput out;
    Placement placement;
    FirmwareDescriptor descriptor;
    FirmwareProbes places;
    uint64_t origin; /* the descriptor's address */
} FirmwareLayout;

/* Calls come back to the copy by themselves, unless they were given the original address. */
static bool needs_entry(const FirmwareLayout *layout, uint32_t id)
{
    const Flow *flow = layout->flow;
    const Block *before = id ? &flow->blocks.items[id - 1] : NULL;
    if (!layout->translation->blocks[id].is_entry)
        return false;
    if (layout->parts->precise || !before || before->next != id || !flow_is_call(block_last(flow, before)->flow))
        return true;
    return (flow_marks(flow, block_address(flow, id)) & MARK_TARGET) ||
           (before->taken != NO_BLOCK && (flow->blocks.items[before->taken].traits & BLOCK_ORIGINAL_RETURN));
}

static void put_entries(FirmwareLayout *layout)
{
    const Flow *flow = layout->flow;
    Buffer *out = &layout->out.segment;
    layout->descriptor.entries = (uint32_t)elf_output_here(&layout->out);
    bool is_in_excluded = false;
    for (uint32_t id = 0; id < flow->blocks.count; id++) {
        uint32_t region = flow->blocks.items[id].region;
        bool is_excluded = !layout->translation->regions[region].code.size && layout->parts->is_excluded[region];
        if (is_excluded ? is_in_excluded : !needs_entry(layout, id))
            continue;
        is_in_excluded = is_excluded;
        put_uint(out, block_address(flow, id), WORD);
        put_uint(out, is_excluded ? 0 : layout->placement.copy + translation_entry(layout->translation, id), WORD);
        layout->descriptor.entry_count++;
    }
}

/* Gives how many counters they hold. */
static uint64_t put_ranges(FirmwareLayout *layout)
{
    VEC(FirmwareRange) ranges = {0};
    uint64_t total = 0;
    for (size_t id = 0; id < layout->flow->regions.count; id++) {
        const RegionCode *region = &layout->translation->regions[id];
        if (!layout->parts->is_unsteady[id] || !region->counter_count)
            continue;
        if (!ranges.count || VEC_LAST(ranges).first + VEC_LAST(ranges).count != region->first_counter)
            VEC_PUSH(layout->flow->arena, ranges, (FirmwareRange){region->first_counter, 0});
        VEC_LAST(ranges).count += region->counter_count;
        total += region->counter_count;
    }
    layout->descriptor.ranges = (uint32_t)elf_output_here(&layout->out);
    layout->descriptor.range_count = (uint32_t)ranges.count;
    put_bytes(&layout->out.segment, ranges.items, ranges.count * sizeof *ranges.items);
    return total;
}

static void place_state(FirmwareLayout *layout, uint64_t snapshot_count, FirmwareUse *use)
{
    FirmwareDescriptor *descriptor = &layout->descriptor;
    ElfOutput *out = &layout->out;
    const ProbeImage *probes = layout->parts->tool->probes;
    uint64_t ram = layout->parts->options->ram.address;
    uint64_t count = layout->translation->counter_count + layout->translation->sites.count;
    out->data_address = align_up(ram, ALIGNMENT);
    uint64_t counters = probes ? counters_beside_probes(probes) : out->data_address + sizeof(FirmwareState);
    out->data_size = counters + (count + snapshot_count) * sizeof(uint64_t) - out->data_address;
    place_counters(layout->translation, counters, &layout->placement);
    layout->places.descriptor = (uint32_t)layout->origin;
    uint64_t beyond = probes ? finish_probes(layout->parts, &layout->placement, out, &layout->places) : 0;
    descriptor->state = (uint32_t)out->data_address;
    descriptor->state_size = (uint32_t)out->data_size;
    descriptor->counters = (uint32_t)counters;
    descriptor->counter_count = (uint32_t)count;
    descriptor->snapshot = (uint32_t)(counters + count * sizeof(uint64_t));
    use->ram = out->data_address + out->data_size + beyond - ram;
    use->state = (MemoryRange){out->data_address, probes ? layout->places.stack - out->data_address : out->data_size};
    use->sends_records = probes && layout->places.buffer < out->data_address + out->data_size;
}

static bool check_room(const FirmwareLayout *layout, const FirmwareUse *use, Error *err)
{
    const FirmwareOptions *options = layout->parts->options;
    const char *path = layout->flow->image->path, *missing = "";
    const struct {
        const char *name;
        uint64_t needed, given;
    } memories[] = {{"flash", firmware_flash_use(use), options->flash.size}, {"RAM", use->ram, options->ram.size}};
    for (size_t i = 0; i < COUNT_OF(memories); i++)
        if (memories[i].needed > memories[i].given)
            missing =
                arena_printf(layout->flow->arena, "%s%" PRIu64 " bytes of %s are missing (it needs %" PRIu64 "); ",
                             missing, memories[i].needed - memories[i].given, memories[i].name, memories[i].needed);
    return !*missing ||
           fail(err, "%s: does not fit: %sgive it more, or select functions with --include", path, missing);
}

static bool overlaps(MemoryRange range, uint64_t address, uint64_t size)
{
    return size && address < range.address + range.size && range.address < address + size;
}

/* Sections say best what is in use where code runs, and segments where it is stored. */
static bool check_free(const FirmwareLayout *layout, const char *option, MemoryRange range, Error *err)
{
    const Image *image = layout->flow->image;
    VEC_EACH (section, image->sections)
        if ((section->header.sh_flags & SHF_ALLOC) && overlaps(range, section->header.sh_addr, section->header.sh_size))
            return fail(err,
                        "%s: its section %s lies from %#" PRIx64 " to %#" PRIx64
                        ", in the memory that %s names; choose free memory",
                        image->path, section->name, section->header.sh_addr,
                        section->header.sh_addr + section->header.sh_size, option);
    VEC_EACH (segment, layout->out.segments)
        if (segment->p_type == PT_LOAD && overlaps(range, segment->p_paddr, segment->p_filesz))
            return fail(err,
                        "%s: it is stored from %#" PRIx64 " to %#" PRIx64
                        ", in the memory that %s names; choose free memory",
                        image->path, segment->p_paddr, segment->p_paddr + segment->p_filesz, option);
    uint64_t stack = layout->parts->vectors->stack;
    return !overlaps(range, stack - WORD, WORD) ||
           fail(err, "%s: its stack starts at %#" PRIx64 ", in the memory that %s names; choose free memory",
                image->path, stack, option);
}

static bool check_places(const FirmwareLayout *layout, Error *err)
{
    const FirmwareOptions *options = layout->parts->options;
    const Flow *flow = layout->flow;
    uint64_t start = layout->out.address, end = elf_output_here(&layout->out);
    uint64_t span = (end > flow->end ? end : flow->end) - (start < flow->start ? start : flow->start);
    if (overlaps(options->flash, options->ram.address, options->ram.size))
        return fail(err, "%s: --flash and --ram name the same memory; keep them apart", flow->image->path);
    if (span > (uint64_t)flow->target->far_jump.max)
        return fail(err,
                    "%s: the memory that --flash names is out of the reach of its branches; choose some within 16 MiB "
                    "of %#" PRIx64,
                    flow->image->path, flow->start);
    return check_free(layout, "--flash", options->flash, err) && check_free(layout, "--ram", options->ram, err);
}

/* Others keep their values: firmware may compare them, or have a checksum of them. */
static void redirect_shut_vectors(FirmwareLayout *layout)
{
    const Vectors *vectors = layout->parts->vectors;
    for (size_t number = RESET_VECTOR; number < vectors->handlers.count; number++) {
        uint64_t pointer = vectors->handlers.items[number];
        uint32_t block = pointer ? flow_block_for(layout->flow, pointer) : NO_BLOCK;
        bool is_shut = block != NO_BLOCK;
        VEC_EACH (door, layout->parts->doors->doors)
            is_shut &= door->block != block;
        if (is_shut)
            store_uint(image_bytes_in(layout->flow->image, layout->out.original, vectors->address + WORD * number),
                       (layout->placement.copy + translation_door(layout->translation, block)) | 1, WORD);
    }
}

static void describe(Arena *arena, FirmwareLayout *layout)
{
    const FirmwareParts *parts = layout->parts;
    FirmwareDescriptor *descriptor = &layout->descriptor;
    MapFacts facts = {parts->tool->identity, parts->doors->gaps.items, parts->doors->gaps.count};
    Slice map = layout->out.map = encode_module_map(arena, layout->translation, &facts);
    descriptor->copy = (uint32_t)layout->placement.copy;
    descriptor->copy_size = (uint32_t)layout->translation->size;
    descriptor->code = (uint32_t)layout->flow->start;
    descriptor->code_size = (uint32_t)(layout->flow->end - layout->flow->start);
    descriptor->writer = (uint32_t)parts->writer;
    descriptor->base = (uint32_t)layout->flow->image->base;
    descriptor->probes = parts->tool->probes ? (uint32_t)parts->tool->probes->start : 0;
    descriptor->identity = XXH3_64bits_withSeed(map.data, map.size, XXH3_64bits(descriptor, sizeof *descriptor));
    memcpy(layout->out.segment.data + (layout->origin - layout->out.address), descriptor, sizeof *descriptor);
}

/* Writes all that comes before the probes. */
static bool start_output(const FirmwareOptions *options, FirmwareLayout *layout, Error *err)
{
    const Flow *flow = layout->flow;
    Image runtime;
    if (!open_runtime(flow->arena, flow->target, &runtime, err))
        return false;
    elf_output_start_at(flow->arena, flow->image, align_up(options->flash.address, ALIGNMENT), &layout->out);
    elf_output_begin(&layout->out, PART_CODE, ALIGNMENT);
    layout->origin = put_runtime(&runtime, &layout->out, &layout->placement);
    image_close(&runtime);
    put_padding(&layout->out.segment, WORD);
    return true;
}

const Tool *place_tool(const Flow *flow, const Tool *tool, const FirmwareOptions *options, Error *err)
{
    FirmwareLayout trial = {.flow = flow};
    return start_output(options, &trial, err)
               ? place_probes(flow->arena, tool, elf_output_here(&trial.out),
                              align_up(options->ram.address, ALIGNMENT) + sizeof(FirmwareState))
               : NULL;
}

bool lay_out_firmware(Arena *arena, const FirmwareParts *parts, FILE *stream, FirmwareUse *use, Error *err)
{
    const Translation *translation = parts->translation;
    const Flow *flow = translation->flow;
    FirmwareLayout layout = {parts, translation, .flow = flow};
    ElfOutput *out = &layout.out;
    const UnwindTable no_table = {0};
    if (!start_output(parts->options, &layout, err))
        return false;
    *use = (FirmwareUse){translation->size, .runtime = elf_output_here(out) - parts->options->flash.address};
    if (parts->tool->probes)
        put_probes(parts, out, &layout.placement, &layout.places);
    reserve_copy(translation, WORD, out, &layout.placement);
    use->probes = layout.placement.copy - parts->options->flash.address - use->runtime;
    elf_output_begin(out, PART_TABLES, WORD);
    put_entries(&layout);
    place_state(&layout, put_ranges(&layout), use);
    elf_output_begin(out, PART_HANDLERS, 1);
    if (parts->moves_index)
        move_exception_index(&(FrameSources){translation, layout.placement.copy, &no_table, layout.origin}, out);
    use->tables = elf_output_here(out) - (layout.placement.copy + translation->size);
    for (size_t id = 0; id < flow->regions.count; id++) {
        use->functions += translation->regions[id].code.size || parts->is_excluded[id];
        use->counted_functions += translation->regions[id].code.size && !parts->is_excluded[id];
    }
    if (!check_places(&layout, err) || !check_room(&layout, use, err))
        return false;
    describe(arena, &layout);
    if (!translation_link(translation, &layout.placement, out->segment.data + (layout.placement.copy - out->address)))
        return fail(err, "%s: some branch cannot reach from the copy; choose flash nearer to the code",
                    flow->image->path);
    write_doors(parts->doors, translation, layout.placement.copy, out->original);
    redirect_shut_vectors(&layout);
    elf_output_write(out, stream);
    return true;
}
