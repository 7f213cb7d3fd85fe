/* firmware.h: what rewritten firmware holds in flash and in RAM, and what it sends out. Assembly includes this too.
 *
 * The map of the code stays in the ELF file. The device has only the counters, and `inlay collect` joins the two. */
#ifndef INLAY_ABI_FIRMWARE_H
#define INLAY_ABI_FIRMWARE_H

#define FIRMWARE_DESCRIPTOR_SIZE 72
#define FIRMWARE_DESCRIPTOR_COPY 16 /* the offset of that member */

#ifndef __ASSEMBLER__
#include "abi/word.h"

/* At the start of the runtime. All addresses are absolute. */
typedef struct {
    WideSlot identity;
    uint32_t state, state_size; /* a FirmwareState, and all the RAM after it */
    uint32_t copy, copy_size;
    uint32_t code, code_size;      /* of the original */
    uint32_t entries, entry_count; /* FirmwareEntry, by address */
    uint32_t writer;               /* the firmware's void (const void *, size_t); or 0, for semihosting */
    uint32_t counter_count;        /* they follow the FirmwareState */
    uint32_t ranges, range_count;  /* FirmwareRange */
    uint32_t snapshot;             /* where those counters wait, one range after another, while the writer runs */
    uint32_t base;                 /* the one in the map */
    uint32_t probes, unused;
} FirmwareDescriptor;

_Static_assert(sizeof(FirmwareDescriptor) == FIRMWARE_DESCRIPTOR_SIZE, "assembly reserves this much");

/* A `copy` of 0 says that the code from here to the next entry was left out on purpose. */
typedef struct {
    uint32_t original, copy;
} FirmwareEntry;

/* Counters that sending a dump would change. */
typedef struct {
    uint32_t first, count;
} FirmwareRange;

#define DUMP_MAGIC UINT64_C(0x504d4459414c4e49) /* INLAYDMP */
#define DUMP_FILE "inlay.dump"

typedef enum { PACKET_STATE = 1, PACKET_RECORDS } PacketKind;

/* A dump is any bytes with packets among them. The last state counts. */
typedef struct {
    WideSlot magic, identity;
    uint32_t kind;
    uint32_t size; /* with this header */
} PacketHeader;

enum { MOST_FIRMWARE_MISSES = 8 };

typedef struct {
    PacketHeader header;
    uint32_t lost;       /* PROFILE_LOST_* */
    uint32_t is_sending; /* so the snapshot holds */
    uint32_t unused;
    int32_t file; /* the debugger's handle, once it is open */
    struct {
        uint32_t address, times;
    } misses[MOST_FIRMWARE_MISSES];
} FirmwareState;
#endif

#endif
