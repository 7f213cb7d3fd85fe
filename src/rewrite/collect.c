/* collect.c: write what is in a dump as the chunks that a rewritten program would have. */
#include "rewrite/collect.h"

#include "abi/profile.h"
#include "abi/record_codec.h"
#include "base/file.h"
#include "rewrite/dump.h"

#include <stddef.h>

typedef struct {
    ProbeThread thread; /* if there are probes */
    DumpPlan plan;
    Dump dump;
    Buffer *out;
} Collector;

static void put_chunk(Buffer *out, ChunkHeader header, const void *payload)
{
    header.size = align_up(sizeof header + header.payload_size, PROFILE_PAGE);
    put_bytes(out, &header, sizeof header);
    put_bytes(out, payload, header.payload_size);
    put_padding(out, PROFILE_PAGE);
}

static void restore_snapshot(const Collector *collector, uint64_t *counters)
{
    const FirmwareDescriptor *descriptor = &collector->plan.descriptor;
    Reader kept = reader_of((Slice){(const uint8_t *)collector->dump.state, descriptor->state_size});
    Reader ranges = reader_of(collector->plan.ranges);
    get_slice(&kept, descriptor->snapshot - descriptor->state);
    while (reader_left(&ranges)) {
        uint64_t first = get_uint(&ranges, sizeof(uint32_t)), end = first + get_uint(&ranges, sizeof(uint32_t));
        for (uint64_t i = first; i < end && i < descriptor->counter_count; i++)
            counters[i] = get_uint(&kept, sizeof *counters);
    }
}

static void put_counts(const Collector *collector)
{
    const FirmwareDescriptor *descriptor = &collector->plan.descriptor;
    const FirmwareState *state = collector->dump.state;
    uint64_t *counters = (uint64_t *)dump_at(&collector->plan, &collector->dump, descriptor->counters);
    if (state->sending == SENDING_STATE)
        restore_snapshot(collector, counters);
    put_chunk(collector->out,
              (ChunkHeader){CHUNK_COUNTERS, .payload_size = descriptor->counter_count * sizeof *counters,
                            .address = FIRMWARE_WINDOW_COUNTERS, .base = descriptor->base,
                            .extent = descriptor->code + descriptor->code_size - descriptor->base},
              counters);
    ProfileEvent misses[MOST_FIRMWARE_MISSES] = {0};
    for (size_t i = 0; i < COUNT_OF(misses) && state->misses[i].times; i++)
        misses[i] = (ProfileEvent){event_key(EVENT_MISS, 0, 0, state->misses[i].address - descriptor->base),
                                   state->misses[i].times};
    put_chunk(collector->out, (ChunkHeader){CHUNK_EVENTS, .payload_size = sizeof misses}, misses);
}

static void put_thread(const Collector *collector)
{
    const DumpPlan *plan = &collector->plan;
    size_t room = plan->variables_room, size = align_up(sizeof(ChunkHeader) + room, PROFILE_PAGE) - sizeof(ChunkHeader);
    uint8_t *payload = ARENA_NEW(collector->out->arena, uint8_t, size + PROFILE_PAGE);
    memcpy(payload + size - room, dump_at(plan, &collector->dump, plan->places.window - room),
           room + sizeof(ProbeThread));
    put_chunk(collector->out, (ChunkHeader){CHUNK_THREAD, .payload_size = size + PROFILE_PAGE}, payload);
    uint64_t kept = (uint64_t)plan->descriptor.state + plan->descriptor.state_size;
    put_chunk(collector->out,
              (ChunkHeader){CHUNK_KEPT,
                            .payload_size = collector->dump.state->header.size - plan->descriptor.state_size,
                            .address = kept - sizeof(ChunkHeader)},
              dump_at(plan, &collector->dump, kept));
}

/* Firmware sends a few records at a time, and a block codes many better. */
typedef struct {
    Buffer stream, waiting;
    RecordCodec *codec;
} Streamer;

static void end_block(Streamer *streamer)
{
    Buffer *stream = &streamer->stream, *waiting = &streamer->waiting;
    if (!waiting->size)
        return;
    size_t start = stream->size;
    uint8_t *block = put_space(stream, sizeof(uint32_t) + RECORD_CODEC_BOUND(waiting->size));
    const uint32_t *records = (const uint32_t *)waiting->data;
    size_t size =
        encode_records(streamer->codec, records, records + waiting->size / sizeof *records, block + sizeof(uint32_t));
    store_uint(block, size, sizeof(uint32_t));
    stream->size = start + sizeof(uint32_t) + size;
    put_padding(stream, sizeof(uint32_t));
    waiting->size = 0;
}

static void stream_records(Streamer *streamer, Slice records)
{
    if (streamer->waiting.size + records.size > RING_BUFFER_SIZE)
        end_block(streamer);
    put_bytes(&streamer->waiting, records.data, records.size);
}

/* Gives whether all the records are there. The last of them are still in the buffer. */
static bool put_records(const Collector *collector)
{
    const DumpPlan *plan = &collector->plan;
    const ProbeThread *thread = &collector->thread;
    Arena *arena = collector->out->arena;
    Streamer streamer = {{.arena = arena}, {.arena = arena}, ARENA_NEW(arena, RecordCodec, 1)};
    uint32_t found = 0;
    VEC_EACH (packet, collector->dump.packets) {
        if (packet->number >= thread->produced)
            continue;
        stream_records(&streamer, packet->records);
        found++;
    }
    uint64_t buffer = plan->places.buffer, unsent = thread->cursor - buffer;
    bool is_sound = unsent <= (uint64_t)plan->descriptor.state + plan->descriptor.state_size - buffer;
    if (is_sound && !thread->discards)
        stream_records(&streamer, (Slice){dump_at(plan, &collector->dump, buffer), unsent});
    end_block(&streamer);
    if (streamer.stream.size)
        put_chunk(collector->out, (ChunkHeader){CHUNK_STREAM, .payload_size = streamer.stream.size},
                  streamer.stream.data);
    return is_sound && found == thread->produced;
}

/* Or NULL. */
static const char *explain_loss(const Collector *collector, bool has_all_records)
{
    uint32_t troubles = collector->dump.state->troubles;
    if (troubles & TROUBLE_NO_MEMORY)
        return "the probes ran out of memory, and stopped; give --ram more, or select functions with --include";
    if (troubles & TROUBLE_UNPRIVILEGED)
        return "no probes ran in code without privileges; use -t count, or leave that code out with --exclude";
    if (troubles & TROUBLE_BROKEN_INTO)
        return "no probes ran in a fault or NMI that came during a probe; leave its handler out with --exclude";
    if (collector->thread.scratch.back)
        return "it was taken in the middle of a probe; stop at a breakpoint in the firmware's own code";
    return has_all_records
               ? NULL
               : "some of the tool's records are missing or garbled; keep all that was sent since the reset, unchanged";
}

static const char *put_profile(Collector *collector)
{
    const DumpPlan *plan = &collector->plan;
    Buffer *out = collector->out;
    const char *loss = NULL;
    ProfileHeader header = {PROFILE_MAGIC, PROFILE_VERSION, .module_count = 1, .thread_count = 1};
    (void)snprintf(header.command, sizeof header.command, "%s", plan->path);
    header.command_size = (uint32_t)strlen(header.command) + 1;
    put_bytes(out, &header, sizeof header);
    put_padding(out, PROFILE_PAGE);
    put_chunk(out, (ChunkHeader){CHUNK_MODULE, .payload_size = plan->map.size}, plan->map.data);
    put_counts(collector);
    if (plan->descriptor.probes) {
        memcpy(&collector->thread, dump_at(plan, &collector->dump, plan->places.window), sizeof collector->thread);
        put_thread(collector);
        loss = explain_loss(collector, put_records(collector));
    }
    header.lost = (collector->dump.state->lost & PROFILE_LOST_EVENT) | (loss ? PROFILE_LOST_PROBES : 0U);
    if (collector->dump.is_garbled) {
        header.lost |= PROFILE_LOST_THREAD;
        loss = plan->descriptor.writer ? "its counts do not match their checksum; check the line, and keep other tasks "
                                         "from running while the dump is sent"
                                       : "its counts do not match their checksum; copy the file again, unchanged";
    }
    header.end = out->size;
    memcpy(out->data, &header, sizeof header);
    return loss;
}

static bool check_clock(const Dump *dump, const char *path, Error *err)
{
    return !(dump->state->troubles & TROUBLE_NO_CLOCK) ||
           fail(err,
                "%s: its tool asked for the time, and firmware has no clock; rewrite it without the tool's option "
                "for that",
                path);
}

bool collect_profile(const char *firmware, const char *dump, Buffer *out, const char **loss, Error *err)
{
    MappedFile files[2] = {0};
    Collector collector = {.out = out};
    bool is_found = file_map(firmware, &files[0], err) &&
                    read_dump_plan(out->arena, firmware, files[0].bytes, &collector.plan, err) &&
                    file_map(dump, &files[1], err) &&
                    read_dump(out->arena, &collector.plan, dump, files[1].bytes, &collector.dump, err) &&
                    check_clock(&collector.dump, dump, err);
    *loss = is_found ? put_profile(&collector) : NULL;
    file_unmap(&files[0]);
    file_unmap(&files[1]);
    return is_found;
}
