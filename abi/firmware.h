/* firmware.h: what rewritten firmware holds in flash and in RAM, and what it sends out. Assembly includes this too.
 *
 * The map of the code stays in the ELF file. The device has only the counters, and `inlay collect` joins the two. */
#ifndef INLAY_ABI_FIRMWARE_H
#define INLAY_ABI_FIRMWARE_H

#define FIRMWARE_DESCRIPTOR_SIZE 72
#define FIRMWARE_DESCRIPTOR_COPY 16 /* the offsets of those members */
#define FIRMWARE_DESCRIPTOR_PROBES 64

#define FIRMWARE_PROBES_SIZE 64

#ifndef __ASSEMBLER__
#include "abi/word.h"

/* At the start of the runtime. All addresses are absolute. */
typedef struct {
    WideSlot identity;
    uint32_t state, state_size; /* a FirmwareState, and the RAM after it that starts as zeros */
    uint32_t copy, copy_size;
    uint32_t code, code_size;      /* of the original */
    uint32_t entries, entry_count; /* FirmwareEntry, by address */
    uint32_t writer;               /* the firmware's void (const void *, size_t); or 0, for semihosting */
    uint32_t counter_count;        /* at `counters` */
    uint32_t ranges, range_count;  /* FirmwareRange: the counters that sending a dump would change */
    uint32_t snapshot;             /* where those counters wait, one range after another, while the writer runs */
    uint32_t base;                 /* the one in the map */
    uint32_t probes;               /* a ProbeHeader (probes.h), and right after it the FirmwareProbes; or 0 */
    uint32_t counters;
} FirmwareDescriptor;

_Static_assert(sizeof(FirmwareDescriptor) == FIRMWARE_DESCRIPTOR_SIZE, "assembly reserves this much");

/* Where a tool's probes have their memory. They have one thread, whose window holds a ProbeThread, then their runtime's
 * own state, and at this offset what is laid out as a CHUNK_COUNTERS. */
enum { FIRMWARE_WINDOW_COUNTERS = 4096 };

typedef struct {
    uint32_t window;
    uint32_t descriptor;
    uint32_t data, data_size;          /* in flash: the first values of the variables that are not per thread */
    uint32_t readable, readable_count; /* FirmwareRange: the bytes that are known to exist */
    uint32_t sites, sites_size;        /* their words, as an offset in the window */
    uint32_t buffer, buffer_limit;     /* of records */
    uint32_t stack, stack_size;        /* its lowest address; kept memory and the heap share all from the state's end */
    uint32_t captured_count;           /* the most values that the copy keeps between two scripts */
    uint32_t unused[3];
} FirmwareProbes;

_Static_assert(sizeof(FirmwareProbes) == FIRMWARE_PROBES_SIZE, "assembly reserves this much");

/* A `copy` of 0 says that the code from here to the next entry was left out on purpose. */
typedef struct {
    uint32_t original, copy;
} FirmwareEntry;

typedef struct {
    uint32_t first, count;
} FirmwareRange;

#define DUMP_MAGIC UINT64_C(0x504d4459414c4e49) /* INLAYDMP */
#define DUMP_FILE "inlay.dump"

/* A state is as long as the memory that the probes have kept. Records follow a RecordsHeader. A still state is one that
 * went to the debugger with all of it under its checksum. */
typedef enum { PACKET_STATE = 1, PACKET_RECORDS, PACKET_STILL_STATE } PacketKind;

/* A dump is any bytes with packets among them. The last state counts. */
typedef struct {
    WideSlot magic, identity;
    uint32_t kind;
    uint32_t size; /* with this header */
} PacketHeader;

typedef struct {
    PacketHeader header;
    uint32_t number; /* from 0 at each reset */
    uint32_t checksum;
} RecordsHeader;

/* A serial line can garble records, and a tool would take them at their word. The sum starts as the packet's number. */
static inline uint32_t add_to_checksum(uint32_t sum, uint32_t word)
{
    return ((sum << 5 | sum >> 27) ^ word) * 0x9e3779b1U;
}

enum { MOST_FIRMWARE_MISSES = 8 };

/* While the writer runs, probes do not. While it sends the state, the snapshot holds. */
enum { SENDING_STATE = 1, SENDING_FOR_PROBES };

/* What has kept the probes from their work. */
enum {
    TROUBLE_UNPRIVILEGED = 1, /* some code could not mask interrupts */
    TROUBLE_BROKEN_INTO = 2,  /* an exception that cannot be masked came during a probe */
    TROUBLE_NO_MEMORY = 4,    /* they have stopped for good */
    TROUBLE_NO_CLOCK = 8,     /* one asked for the time */
};

typedef struct {
    PacketHeader header;
    uint32_t lost;     /* PROFILE_LOST_* */
    uint32_t sending;  /* SENDING_*, or 0 */
    uint32_t troubles; /* TROUBLE_* */
    union {
        int32_t file;      /* the debugger's handle, once it is open */
        uint32_t checksum; /* while the state is sent (state_sum.h); at other times 0 with a writer */
    };
    struct {
        uint32_t address, times;
    } misses[MOST_FIRMWARE_MISSES];
} FirmwareState;
#endif

#endif
