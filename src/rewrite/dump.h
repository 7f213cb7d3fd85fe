/* dump.h: what rewritten firmware has sent out, or a copy of its RAM (abi/firmware.h). */
#ifndef INLAY_REWRITE_DUMP_H
#define INLAY_REWRITE_DUMP_H

#include "abi/firmware.h"
#include "abi/probes.h"
#include "base/bytes.h"
#include "base/error.h"

/* What the rewritten file says of itself. */
typedef struct {
    const char *path;
    FirmwareDescriptor descriptor;
    Slice map, ranges;
    FirmwareProbes places; /* these two only if the descriptor has probes */
    uint64_t variables_room;
} DumpPlan;

typedef struct {
    uint32_t number;
    Slice records;
} RecordsPacket;

typedef struct {
    FirmwareState *state;       /* a copy of the last one, with all the RAM that came with it */
    VEC(RecordsPacket) packets; /* those that came between the reset and that state */
    bool is_garbled;            /* the state does not match its checksum */
} Dump;

/* Both point into the file's bytes. */
bool read_dump_plan(Arena *arena, const char *path, Slice file, DumpPlan *out, Error *err);
bool read_dump(Arena *arena, const DumpPlan *plan, const char *path, Slice file, Dump *out, Error *err);

/* Where an address in the firmware's RAM is in the copy. */
static inline uint8_t *dump_at(const DumpPlan *plan, const Dump *dump, uint64_t address)
{
    return (uint8_t *)dump->state + (address - plan->descriptor.state);
}

#endif
