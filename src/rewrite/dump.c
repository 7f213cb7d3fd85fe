/* dump.c: find the packets in a dump. It may be a log of a serial line, or all of RAM, so they can be anywhere in it.
 */
#include "rewrite/dump.h"

#include "abi/state_sum.h"
#include "rewrite/elf_output.h"

static Slice section_bytes(const Image *image, const char *name)
{
    const Section *section = image_section(image, name);
    return section && section->header.sh_type == SHT_PROGBITS
               ? (Slice){image->file.data + section->header.sh_offset, section->header.sh_size}
               : (Slice){0};
}

static bool is_in_state(const FirmwareDescriptor *descriptor, uint64_t address, uint64_t size)
{
    uint64_t offset = address - descriptor->state;
    return offset % sizeof(uint64_t) == 0 && offset <= descriptor->state_size &&
           size <= descriptor->state_size - offset;
}

static bool read_probes(const Image *image, DumpPlan *plan)
{
    ProbeHeader header;
    Slice bytes = image_bytes_at(image, plan->descriptor.probes);
    if (bytes.size < sizeof header + sizeof plan->places)
        return false;
    memcpy(&header, bytes.data, sizeof header);
    memcpy(&plan->places, bytes.data + sizeof header, sizeof plan->places);
    plan->variables_room = header.variables_room;
    return header.variables_room <= PROBES_MOST_VARIABLES &&
           is_in_state(&plan->descriptor, plan->places.window - header.variables_room,
                       header.variables_room + sizeof(ProbeThread)) &&
           is_in_state(&plan->descriptor, plan->places.buffer, 0);
}

static bool read_plan(const Image *image, DumpPlan *plan, Error *err)
{
    const FirmwareDescriptor *descriptor = &plan->descriptor;
    Slice code = section_bytes(image, CODE_SECTION);
    plan->map = section_bytes(image, MAP_SECTION);
    if (!plan->map.size || code.size < sizeof *descriptor)
        return fail(
            err,
            "%s: is not firmware that Inlay has rewritten; name the output of 'inlay rewrite' first, and then the dump",
            image->path);
    memcpy(&plan->descriptor, code.data, sizeof *descriptor);
    Reader in = reader_of(image_bytes_at(image, descriptor->ranges));
    plan->ranges = get_slice(&in, (uint64_t)descriptor->range_count * sizeof(FirmwareRange));
    return (!in.failed && descriptor->state_size >= sizeof(FirmwareState) &&
            is_in_state(descriptor, descriptor->counters, (uint64_t)descriptor->counter_count * sizeof(uint64_t)) &&
            (!descriptor->probes || read_probes(image, plan))) ||
           fail(err, "%s: Inlay's tables in it are damaged; rewrite the original again", image->path);
}

bool read_dump_plan(Arena *arena, const char *path, Slice file, DumpPlan *out, Error *err)
{
    Image image;
    *out = (DumpPlan){.path = path};
    bool is_read = image_open(arena, path, file, &image, err) && read_plan(&image, out, err);
    image_close(&image);
    return is_read;
}

typedef struct {
    Arena *arena;
    const DumpPlan *plan;
    VEC(RecordsPacket) packets;
    size_t reset;       /* the first of those since the latest reset */
    Slice state;        /* the last whole one... */
    size_t first, end;  /* ...and its packets */
    uint32_t cut_size;  /* of a state that the dump ends in, or 0 */
    bool has_strangers; /* states of other firmware */
} Search;

/* False if they are damaged. */
static bool add_records(Search *search, Slice packet)
{
    RecordsHeader head;
    memcpy(&head, packet.data, sizeof head);
    Slice records = {packet.data + sizeof head, packet.size - sizeof head};
    uint32_t sum = head.number;
    for (Reader in = reader_of(records); reader_left(&in) >= sizeof sum;)
        sum = add_to_checksum(sum, (uint32_t)get_uint(&in, sizeof sum));
    if (sum != head.checksum || records.size % sizeof sum)
        return false;
    search->reset = head.number ? search->reset : search->packets.count;
    VEC_PUSH(search->arena, search->packets, (RecordsPacket){head.number, records});
    return true;
}

/* Gives the packet's size, or 0 if what starts there is no whole packet of this firmware's. */
static size_t take_packet(Search *search, Slice rest)
{
    const FirmwareDescriptor *descriptor = &search->plan->descriptor;
    PacketHeader header;
    memcpy(&header, rest.data, sizeof header);
    bool is_own = header.identity == descriptor->identity, is_whole = header.size <= rest.size;
    bool has_state_kind = header.kind == PACKET_STATE || header.kind == PACKET_STILL_STATE;
    bool is_state = is_own && has_state_kind && header.size >= descriptor->state_size &&
                    header.size % sizeof(uint32_t) == 0 &&
                    (descriptor->probes || header.size == descriptor->state_size);
    bool is_records = is_own && header.kind == PACKET_RECORDS && header.size >= sizeof(RecordsHeader);
    search->has_strangers |= !is_own && has_state_kind;
    search->cut_size = is_state && !is_whole ? header.size : search->cut_size;
    if (!is_whole || !(is_state || is_records))
        return 0;
    if (is_records)
        return add_records(search, (Slice){rest.data, header.size}) ? header.size : 0;
    search->state = (Slice){rest.data, header.size};
    search->first = search->reset;
    search->end = search->packets.count;
    return header.size;
}

static bool explain_absence(const Search *search, const char *path, Error *err)
{
    const FirmwareDescriptor *descriptor = &search->plan->descriptor;
    if (search->cut_size)
        return fail(err, "%s: the dump is truncated; it needs all %u bytes from %#x", path, search->cut_size,
                    descriptor->state);
    if (search->has_strangers)
        return fail(err,
                    "%s: comes from other firmware than %s, or from another rewriting of it; name the file that ran",
                    path, search->plan->path);
    return fail(err, "%s: holds no counts; let the firmware send them, or dump its %u bytes of RAM from %#x", path,
                descriptor->probes ? search->plan->places.stack - descriptor->state : descriptor->state_size,
                descriptor->state);
}

static bool is_garbled(Arena *arena, const DumpPlan *plan, const FirmwareState *state)
{
    if (state->header.kind == PACKET_STILL_STATE)
        return state->checksum != still_state_checksum(state);
    const FirmwareRange *ranges = arena_copy(arena, plan->ranges.data, plan->ranges.size);
    return plan->descriptor.writer && state->checksum &&
           state->checksum != state_checksum(state, &plan->descriptor, ranges, plan->places.window);
}

bool read_dump(Arena *arena, const DumpPlan *plan, const char *path, Slice file, Dump *out, Error *err)
{
    const uint64_t magic = DUMP_MAGIC;
    const uint8_t *at = file.data, *end = at + file.size;
    Search search = {arena, .plan = plan};
    while (file.size && (at = memmem(at, (size_t)(end - at), &magic, sizeof magic)) &&
           (size_t)(end - at) >= sizeof(PacketHeader)) {
        size_t size = take_packet(&search, (Slice){at, (size_t)(end - at)});
        at += size ? size : sizeof magic;
    }
    if (!search.state.size)
        return explain_absence(&search, path, err);
    *out = (Dump){.state = arena_copy(arena, search.state.data, search.state.size)};
    out->is_garbled = is_garbled(arena, plan, out->state);
    for (size_t i = search.first; i < search.end; i++)
        VEC_PUSH(arena, out->packets, search.packets.items[i]);
    return true;
}
