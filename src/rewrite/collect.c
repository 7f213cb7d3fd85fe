/* collect.c: find the packets in a dump, and write them as the chunks that a rewritten program would have.
 *
 * The dump may be a log of a serial line, or all of RAM, so packets are looked for anywhere in it. */
#include "rewrite/collect.h"

#include "abi/firmware.h"
#include "abi/profile.h"
#include "base/file.h"
#include "rewrite/elf_output.h"

#include <stddef.h>

typedef struct {
    Arena *arena;
    const char *dump_path;
    Image image;
    FirmwareDescriptor descriptor;
    Slice map, ranges;
    uint8_t *state; /* a copy of the last one in the dump */
    Buffer *out;
} Collector;

static Slice section_bytes(const Image *image, const char *name)
{
    const Section *section = image_section(image, name);
    return section && section->header.sh_type == SHT_PROGBITS
               ? (Slice){image->file.data + section->header.sh_offset, section->header.sh_size}
               : (Slice){0};
}

static bool read_firmware(Collector *collector, Error *err)
{
    const Image *image = &collector->image;
    const FirmwareDescriptor *descriptor = &collector->descriptor;
    Slice code = section_bytes(image, CODE_SECTION);
    collector->map = section_bytes(image, MAP_SECTION);
    if (!collector->map.size || code.size < sizeof *descriptor)
        return fail(
            err,
            "%s: is not firmware that Inlay has rewritten; name the output of 'inlay rewrite' first, and then the dump",
            image->path);
    memcpy(&collector->descriptor, code.data, sizeof *descriptor);
    Reader in = reader_of(image_bytes_at(image, descriptor->ranges));
    collector->ranges = get_slice(&in, (uint64_t)descriptor->range_count * sizeof(FirmwareRange));
    return (!in.failed &&
            descriptor->state_size >= sizeof(FirmwareState) + (uint64_t)descriptor->counter_count * sizeof(uint64_t)) ||
           fail(err, "%s: Inlay's tables in it are damaged; rewrite the original again", image->path);
}

static bool find_packets(Collector *collector, Slice dump, Error *err)
{
    const FirmwareDescriptor *descriptor = &collector->descriptor;
    const uint64_t magic = DUMP_MAGIC;
    const uint8_t *at = dump.data, *end = at + dump.size;
    bool has_strangers = false, is_cut = false;
    for (PacketHeader header; dump.size && (at = memmem(at, (size_t)(end - at), &magic, sizeof magic)) &&
                              (size_t)(end - at) >= sizeof header;) {
        memcpy(&header, at, sizeof header);
        bool is_own = header.identity == descriptor->identity;
        bool is_state = is_own && header.kind == PACKET_STATE && header.size == descriptor->state_size;
        has_strangers |= !is_own && header.kind == PACKET_STATE;
        is_cut |= is_state && header.size > (size_t)(end - at);
        if (is_state && !is_cut)
            collector->state = arena_copy(collector->arena, at, header.size);
        at += is_state && !is_cut ? header.size : sizeof magic;
    }
    if (collector->state)
        return true;
    if (is_cut)
        return fail(err, "%s: the dump is truncated; it needs all %u bytes from %#x", collector->dump_path,
                    descriptor->state_size, descriptor->state);
    if (has_strangers)
        return fail(err,
                    "%s: comes from other firmware than %s, or from another rewriting of it; name the file that ran",
                    collector->dump_path, collector->image.path);
    return fail(err, "%s: holds no counts; let the firmware send them, or dump its %u bytes of RAM from %#x",
                collector->dump_path, descriptor->state_size, descriptor->state);
}

static void restore_snapshot(const Collector *collector, uint64_t *counters)
{
    const FirmwareDescriptor *descriptor = &collector->descriptor;
    Reader kept = reader_of((Slice){collector->state, descriptor->state_size}), ranges = reader_of(collector->ranges);
    get_slice(&kept, descriptor->snapshot - descriptor->state);
    while (reader_left(&ranges)) {
        uint64_t first = get_uint(&ranges, sizeof(uint32_t)), end = first + get_uint(&ranges, sizeof(uint32_t));
        for (uint64_t i = first; i < end && i < descriptor->counter_count; i++)
            counters[i] = get_uint(&kept, sizeof *counters);
    }
}

static void put_chunk(Buffer *out, ChunkHeader header, const void *payload)
{
    header.size = align_up(sizeof header + header.payload_size, PROFILE_PAGE);
    put_bytes(out, &header, sizeof header);
    put_bytes(out, payload, header.payload_size);
    put_padding(out, PROFILE_PAGE);
}

static void put_profile(const Collector *collector)
{
    const FirmwareDescriptor *descriptor = &collector->descriptor;
    FirmwareState *state = (FirmwareState *)collector->state;
    uint64_t *counters = (uint64_t *)(state + 1);
    Buffer *out = collector->out;
    ProfileHeader header = {PROFILE_MAGIC, PROFILE_VERSION, state->lost & PROFILE_LOST_EVENT, .module_count = 1,
                            .thread_count = 1};
    (void)snprintf(header.command, sizeof header.command, "%s", collector->image.path);
    header.command_size = (uint32_t)strlen(header.command) + 1;
    put_bytes(out, &header, sizeof header);
    put_padding(out, PROFILE_PAGE);
    put_chunk(out, (ChunkHeader){CHUNK_MODULE, .payload_size = collector->map.size}, collector->map.data);
    if (state->is_sending)
        restore_snapshot(collector, counters);
    put_chunk(out, (ChunkHeader){CHUNK_COUNTERS, .payload_size = descriptor->counter_count * sizeof *counters},
              counters);
    ProfileEvent misses[MOST_FIRMWARE_MISSES] = {0};
    for (size_t i = 0; i < COUNT_OF(misses) && state->misses[i].times; i++)
        misses[i] = (ProfileEvent){event_key(EVENT_MISS, 0, 0, state->misses[i].address - descriptor->base),
                                   state->misses[i].times};
    put_chunk(out, (ChunkHeader){CHUNK_EVENTS, .payload_size = sizeof misses}, misses);
    store_uint(out->data + offsetof(ProfileHeader, end), out->size, sizeof header.end);
}

bool collect_profile(const char *firmware, const char *dump, Buffer *out, Error *err)
{
    MappedFile files[2] = {0};
    Collector collector = {out->arena, dump, .out = out};
    bool is_found = file_map(firmware, &files[0], err) &&
                    image_open(out->arena, firmware, files[0].bytes, &collector.image, err) &&
                    read_firmware(&collector, err) && file_map(dump, &files[1], err) &&
                    find_packets(&collector, files[1].bytes, err);
    if (is_found)
        put_profile(&collector);
    image_close(&collector.image);
    file_unmap(&files[0]);
    file_unmap(&files[1]);
    return is_found;
}
