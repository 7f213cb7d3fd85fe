/* firmware_probes.c: lay out a tool's probes in firmware (abi/firmware.h).
 *
 *   flash: code and constants, first values of variables, ModuleData, readable ranges
 *   RAM:   (FirmwareState) variables, per-thread variables, window (counters, snapshot), buffer | kept -> <- heap,
 * stack
 *
 * Requests hold the addresses of probes, so those are settled before the tool sees any code. */
#include "rewrite/firmware_probes.h"

#include "abi/profile.h"

#include <inlay/probe.h>

enum { ALIGNMENT = 8, RECORD_BUFFER = 2048, STACK = 4096, STACK_FOR_PRINTING = 5120 };

const Tool *place_probes(Arena *arena, const Tool *tool, uint64_t flash, uint64_t ram)
{
    Tool *placed = arena_copy(arena, tool, sizeof *tool);
    if (tool->probes)
        placed->probes = probe_image_moved(arena, tool->probes, align_up(flash, tool->probes->alignment),
                                           align_up(ram, tool->probes->alignment));
    return placed;
}

static uint64_t window_of(const ProbeImage *probes)
{
    const ProbeHeader *header = probe_header(probes);
    return align_up(header->end + header->variables_room,
                    probes->alignment > _Alignof(ProbeThread) ? probes->alignment : _Alignof(ProbeThread));
}

uint64_t counters_beside_probes(const ProbeImage *probes)
{
    return window_of(probes) + FIRMWARE_WINDOW_COUNTERS + sizeof(ChunkHeader);
}

/* The image ends with its variables. Their RAM starts as zeros. */
static void put_first_values(const ProbeImage *probes, ElfOutput *out, FirmwareProbes *places)
{
    size_t size = probe_header(probes)->end - probe_header(probes)->data;
    const uint8_t *values = probes->bytes.data + probes->bytes.size - size;
    while (size && !values[size - 1])
        size--;
    places->data = (uint32_t)elf_output_here(out);
    places->data_size = (uint32_t)size;
    put_bytes(&out->segment, values, size);
}

/* The heap and the stack have no segment. They are taken to fill the gap below the first stack pointer, if it is small
 * enough to be one memory. */
static void put_readable(const FirmwareParts *parts, ElfOutput *out, FirmwareProbes *places)
{
    enum { LARGEST_GAP = 4 << 20 };
    uint64_t stack = parts->vectors->stack;
    places->readable = (uint32_t)elf_output_here(out);
    VEC_EACH (segment, out->segments) {
        if (segment->p_type != PT_LOAD)
            continue;
        bool reaches_stack = stack - (segment->p_vaddr + segment->p_memsz) <= LARGEST_GAP;
        FirmwareRange range = {(uint32_t)segment->p_vaddr,
                               (uint32_t)(reaches_stack ? stack - segment->p_vaddr : segment->p_memsz)};
        put_bytes(&out->segment, &range, sizeof range);
        places->readable_count++;
    }
}

void put_probes(const FirmwareParts *parts, ElfOutput *out, Placement *placement, FirmwareProbes *places)
{
    const ProbeImage *probes = parts->tool->probes;
    size_t gap = probes->start - elf_output_here(out);
    memset(put_space(&out->segment, gap), 0, gap);
    put_bytes(&out->segment, probes->bytes.data, probes->constant_size);
    put_padding(&out->segment, ALIGNMENT);
    put_first_values(probes, out, places);
    put_padding(&out->segment, ALIGNMENT);
    places->window = (uint32_t)window_of(probes);
    placement->runtime[RUNTIME_PROBES] = probe_header(probes)->caller & ~out->image->mode_mask;
    /* Scripts name counters by their addresses, and the shift makes offsets in the window of those. */
    placement->data = elf_output_here(out);
    ModuleData module = {.base = out->image->base, .counter_shift = -places->window};
    put_bytes(&out->segment, &module, sizeof module);
    put_readable(parts, out, places);
}

/* The buffer counts as full while there is still room for the longest script, and for a probe's own record. */
static void place_buffer(const FirmwareParts *parts, ElfOutput *out, FirmwareProbes *places)
{
    uint32_t by_script = parts->translation->needs.record_bytes;
    uint32_t slack =
        by_script + (probe_image_find(parts->tool->probes, "inlay_emit") ? record_size(INLAY_MOST_VALUES) : 0);
    places->buffer = (uint32_t)(out->data_address + out->data_size);
    places->buffer_limit = places->buffer + RECORD_BUFFER;
    out->data_size += slack ? align_up(RECORD_BUFFER + slack, ALIGNMENT) : 0;
}

uint64_t finish_probes(const FirmwareParts *parts, const Placement *placement, ElfOutput *out, FirmwareProbes *places)
{
    const ProbeImage *probes = parts->tool->probes;
    uint64_t ram_end = parts->options->ram.address + parts->options->ram.size;
    place_buffer(parts, out, places);
    places->sites = (uint32_t)placement->sites - places->window;
    places->sites_size = (uint32_t)(parts->translation->sites.count * sizeof(uint64_t));
    places->stack_size = STACK + (probe_header(probes)->traits & PROBES_PRINT ? STACK_FOR_PRINTING : 0);
    places->stack = (uint32_t)(ram_end - ram_end % ALIGNMENT) - places->stack_size;
    places->captured_count = parts->translation->needs.captured_count;
    memcpy(out->segment.data + (probes->start - out->address) + sizeof(ProbeHeader), places, sizeof *places);
    return places->stack_size;
}
