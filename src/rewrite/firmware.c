/* firmware.c: choose what of a firmware image is translated, and how control gets into the copy.
 *
 * Flash is scarce, so what was not selected, or is only a guess, gets no copy. It runs where it is, and comes into the
 * copy by doors, as do interrupts and calls through pointers. Every handler is translated, counted or not, because its
 * door is what keeps an interrupted count exact. */
#include "rewrite/firmware.h"

#include "base/sorted.h"
#include "rewrite/analyse.h"
#include "rewrite/frames.h"
#include "rewrite/region_sets.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    Arena *arena;
    const Flow *flow;
    Vectors vectors;
    bool has_symbols;
    bool *is_left_out; /* for each region */
} Firmware;

static bool check_request(const Image *image, const FirmwareOptions *options, Vectors *vectors, Error *err)
{
    if (image->firmware == FIRMWARE_THUMB_1)
        return fail(err,
                    "%s: is for a Cortex-M0 or M23, which lacks instructions that the copy needs; build it for a "
                    "Cortex-M3 or later",
                    image->path);
    if (!options->flash.size || !options->ram.size)
        return fail(err,
                    "%s: is firmware; name the free memory that Inlay may use, with --flash ADDRESS,SIZE and --ram "
                    "ADDRESS,SIZE",
                    image->path);
    if (!read_vectors(image, options->vectors, vectors))
        return options->vectors == ANY_ADDRESS
                   ? fail(err, "%s: has no vector table that Inlay can find; give its address with --vectors",
                          image->path)
                   : fail(err,
                          "%s: has no vector table at %#" PRIx64
                          "; give the address of its first word, the stack pointer",
                          image->path, options->vectors);
    return true;
}

static bool find_writer(const Image *image, const char *name, uint64_t *pointer, Error *err)
{
    char *end;
    uint64_t address = strtoull(name, &end, 16);
    *pointer = strncmp(name, "0x", 2) == 0 && !*end && image_bytes_at(image, address).size ? address | 1 : 0;
    VEC_EACH (symbol, image->symbols)
        if (symbol->is_function && strcmp(symbol->name, name) == 0)
            *pointer = symbol->address | 1;
    return *pointer ||
           fail(err, "%s: has no function '%s' to write with; keep the linker from dropping it, or give its address",
                image->path, name);
}

static uint32_t handler_block(const Firmware *firmware, size_t number)
{
    uint64_t pointer = firmware->vectors.handlers.items[number];
    return pointer ? flow_block_for(firmware->flow, pointer) : NO_BLOCK;
}

static void add_handlers(const Firmware *firmware, size_t first, bool *set)
{
    for (size_t number = first; number < firmware->vectors.handlers.count; number++)
        add_to_regions(set, region_of_block(firmware->flow, handler_block(firmware, number)));
}

static const bool *find_unsteady(const Firmware *firmware, uint64_t writer)
{
    const Flow *flow = firmware->flow;
    bool *set = ARENA_NEW(firmware->arena, bool, flow->regions.count);
    if (writer) {
        add_to_regions(set, region_of_block(flow, flow_block_for(flow, writer)));
        add_handlers(firmware, RESET_VECTOR + 1, set);
        add_reachable(flow, set);
    }
    return set;
}

static bool has_system_call(const Flow *flow, const Region *region)
{
    for (uint32_t id = region->first_block; id < region->first_block + region->block_count; id++)
        if (block_last(flow, &flow->blocks.items[id])->flow == FLOW_SYSTEM)
            return true;
    return false;
}

/* A function that was not selected still has a copy if the runtime must hear of it. A system call may be the exit. */
static void choose_regions(Firmware *firmware, Probes *probes, const uint8_t *hooks)
{
    const Flow *flow = firmware->flow;
    bool *is_code = ARENA_NEW(firmware->arena, bool, flow->regions.count);
    bool *is_needed = ARENA_NEW(firmware->arena, bool, flow->regions.count);
    add_marked(flow, is_code, MARK_PROVEN | MARK_TAKEN | MARK_TRUSTED);
    add_reachable(flow, is_code);
    add_handlers(firmware, RESET_VECTOR, is_needed);
    firmware->is_left_out = ARENA_NEW(firmware->arena, bool, flow->regions.count);
    for (size_t id = 0; id < flow->regions.count; id++) {
        const Region *region = &flow->regions.items[id];
        is_needed[id] |= (hooks && hooks[region->first_block]) || has_system_call(flow, region);
        firmware->is_left_out[id] = !is_code[id] || (probes->is_excluded[id] && !is_needed[id]);
        probes->counts_flow[id] &= !firmware->is_left_out[id];
        probes->is_excluded[id] &= is_code[id];
        /* Its return would go back to the original of its caller. */
        for (uint32_t block = 0; firmware->is_left_out[id] && block < region->block_count; block++)
            flow->blocks.items[region->first_block + block].traits &= (uint8_t)~BLOCK_ORIGINAL_RETURN;
    }
}

static void add_gap_if_shut(const Firmware *firmware, Doors *doors, uint32_t block)
{
    const Flow *flow = firmware->flow;
    if (block != NO_BLOCK && !doors->has_door[block] && !firmware->is_left_out[region_of_block(flow, block)])
        VEC_PUSH(firmware->arena, doors->gaps, (MapGap){block_address(flow, block), GAP_ENTRY});
}

/* A handler that has no room for a jump is reached through its vector instead. */
static Doors plan_firmware_doors(const Firmware *firmware, const Probes *probes, bool precise)
{
    const Flow *flow = firmware->flow;
    Doors doors = plan_doors(firmware->arena, flow, (DoorOptions){precise, .is_left_out = firmware->is_left_out});
    for (size_t number = RESET_VECTOR; number < firmware->vectors.handlers.count; number++)
        if (handler_block(firmware, number) != NO_BLOCK)
            doors.has_door[handler_block(firmware, number)] = true;
    VEC_EACH (block, flow->blocks) {
        if (!firmware->is_left_out[block->region] || !probes->is_excluded[block->region])
            continue;
        add_gap_if_shut(firmware, &doors, block->taken);
        if (!flow_is_call(block_last(flow, block)->flow))
            add_gap_if_shut(firmware, &doors, block->next);
    }
    VEC_EACH (section, flow->image->sections) /* code that is copied to RAM */
        if ((section->header.sh_flags & SHF_EXECINSTR) && section->header.sh_size &&
            section->header.sh_addr - flow->start >= flow->end - flow->start)
            VEC_PUSH(firmware->arena, doors.gaps, (MapGap){section->header.sh_addr, GAP_CODE});
    VEC_SORT(doors.gaps);
    size_t kept = 0;
    VEC_EACH (gap, doors.gaps) {
        uint32_t block = flow_block_at(flow, gap->address);
        if ((block == NO_BLOCK || !doors.has_door[block]) &&
            (!kept || doors.gaps.items[kept - 1].address != gap->address))
            doors.gaps.items[kept++] = *gap;
    }
    doors.gaps.count = kept;
    return doors;
}

/* Without symbols, a pointer that was not found may lead to a function that has no door. */
static bool has_all_doors(const Firmware *firmware, const Doors *doors)
{
    VEC_EACH (gap, doors->gaps)
        if (gap->kind == GAP_ENTRY)
            return false;
    return firmware->has_symbols;
}

static bool check_patterns(const Image *image, const Selection *selection, uint64_t matched, Error *err)
{
    for (size_t i = 0; i < selection->count; i++)
        if (!(matched >> i & 1))
            return fail(err, "%s: has no function that '%s' matches; one without a symbol goes by FILE+0xOFFSET",
                        image->path, selection->patterns[i].glob);
    return true;
}

static bool throws(const ExceptionIndex *index)
{
    VEC_EACH (entry, index->entries)
        if (entry->handlers)
            return true;
    return false;
}

bool rewrite_firmware(Image *image, const Target *target, const Tool *tool, bool precise,
                      const FirmwareOptions *options, FILE *stream, FirmwareUse *use, Error *err)
{
    Arena *arena = image->arena;
    Flow flow;
    Firmware firmware = {arena, &flow, .has_symbols = has_function_symbols(image)};
    uint64_t writer = 0, matched = 0;
    if (!check_request(image, options, &firmware.vectors, err) ||
        (options->writer && !find_writer(image, options->writer, &writer, err)))
        return false;
    export_handlers(image, &firmware.vectors);
    UnwindTable unwind = read_unwind_table(arena, image);
    flow_discover(arena, image, target, &unwind, (FlowOptions){.is_hosted = false}, &flow);
    if (handler_block(&firmware, RESET_VECTOR) == NO_BLOCK)
        return fail(err,
                    "%s: its reset handler at %#" PRIx64
                    " is not code in flash that Inlay can move; check the vector table's address",
                    image->path, image->header.e_entry - 1);
    bool moves_index = throws(&unwind.index) && unwind.index.start_word && options->flash.address >= flow.end &&
                       can_translate_frames(&flow);
    precise |= throws(&unwind.index) && !moves_index;
    tool = place_tool(&flow, tool, options, err);
    if (!tool)
        return false;
    /* A tool's sites take RAM, so it sees only what is selected. */
    Probes probes = no_probes(arena, &flow);
    const uint8_t *hooks = apply_selection(arena, &options->selection, &flow, &probes, &matched);
    probes = analyse_for_tool(arena, tool, &flow, probes.is_excluded, &precise);
    if (precise &&
        (selection_has(&options->selection, PATTERN_INCLUDE) || selection_has(&options->selection, PATTERN_EXCLUDE)))
        return fail(
            err,
            "%s: must keep its original return addresses, so all of it needs a copy; leave out --include and --exclude",
            image->path);
    if (!tool_is_sound(err) || !check_patterns(image, &options->selection, matched, err))
        return false;
    choose_regions(&firmware, &probes, hooks);
    Doors doors = plan_firmware_doors(&firmware, &probes, precise);
    Translation translation;
    translate(arena,
              &(TranslateRequest){&flow, &probes, precise, doors.has_door, .hooks = hooks,
                                  .calls_by_doors = has_all_doors(&firmware, &doors),
                                  .is_left_out = firmware.is_left_out},
              &translation);
    FirmwareParts parts = {
        options, tool,    &translation, &doors, &firmware.vectors, probes.is_excluded, find_unsteady(&firmware, writer),
        writer,  precise, moves_index};
    bool is_written = tool_is_sound(err) && lay_out_firmware(arena, &parts, stream, use, err);
    translation_free(&translation);
    return is_written;
}
