/* module.h: how a translated module describes itself to the runtime. Assembly includes this too. */
#ifndef INLAY_ABI_MODULE_H
#define INLAY_ABI_MODULE_H

/* Each thread has a window of addresses, and a register that points to it. Its counters start at WINDOW_COUNTERS,
 * and WINDOW_CONTROL says whose window it is. A thread that has none yet has the base 0, so the runtime keeps a page
 * at the address WINDOW_CONTROL itself. That page is also how the modules in a process find each other. */
#define WINDOW_CONTROL 0xe1000
#define WINDOW_COUNTERS 0x100000
#define WINDOW_LIBRARIES 0x1000000 /* libraries prefer places from here on, and leave the start to the program */
#define WINDOW_SIZE 0x8000000

#define DESCRIPTOR_SIZE 240
#define DESCRIPTOR_DATA 8 /* the offset of ModuleDescriptor.data */

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stdint.h>

/* Rewritten files of different versions cannot share a process. Raise this when their shared state changes. */
enum { RUNTIME_VERSION = 2 };

enum {
    MODULE_HAS_LOADER = 1,        /* the dynamic loader sets up a thread pointer before any of its code runs */
    MODULE_CALLS_CLONE = 2,       /* it may start threads that share a thread pointer */
    MODULE_IS_LIBC = 4,           /* it makes the system call for fork, so no other module need watch for it */
    MODULE_IS_PROGRAM = 8,        /* it is never unloaded */
    MODULE_OWNS_WINDOW = 16,      /* it uses the window register itself, so all threads share counters in its data */
    MODULE_PACKS_TABLE = 32,      /* see table_index */
    MODULE_HAS_SEQUENCES = 64,    /* some of its code is restartable, and works only at its own address */
    MODULE_SETS_CANCELLING = 128, /* it may let a thread be cancelled at any instruction */
};

/* Where only functions are looked up, most targets are multiples of 16. Rotating the low bits of the offset brings
 * their entries together, on a sixteenth of the pages. The table then covers a whole number of TABLE_PERIOD bytes. */
enum { TABLE_PERIOD = 1 << 16, TABLE_ROTATION = 4 };

static inline uint64_t table_index(uint64_t offset, bool is_packed)
{
    uint64_t low = offset % TABLE_PERIOD;
    return is_packed ? offset - low + (low * TABLE_PERIOD + low) / (1 << TABLE_ROTATION) % TABLE_PERIOD : offset;
}

enum { ENTRY_STRIDE = 32 };

typedef struct {
    uint32_t bits;  /* one for each of its bytes of code: there is an entry here */
    uint32_t first; /* the number of the first of them */
} EntryIndex;

/* A list of fields is a ULEB128 number for each: twice its distance from the one before, plus one if it must fall as
 * the quantity that it assumes rises. */

/* Read-only, at the start of the runtime's code. Places are offsets from the descriptor itself. */
typedef struct {
    uint64_t identity; /* a hash of the map */
    int64_t data;      /* a ModuleData */
    int64_t base;      /* the lowest original address */
    int64_t code;      /* the original code that the look-up table covers */
    uint64_t code_size;
    int64_t copy;
    uint64_t copy_size;
    int64_t table; /* for each byte of code, and one more for all other addresses: a uint32_t, filled on first use */
    int64_t way_groups, way_shapes, way_spans;
    uint64_t way_group_count;
    int64_t starts; /* a bit for each byte of code: an instruction starts here, and lies inside no other */
    int64_t entry_index,
        entries; /* hosted modules: an EntryIndex for each ENTRY_STRIDE bytes of code; uint32_t offsets in the copy */
    int64_t map;
    uint64_t map_size;
    uint64_t counter_count;
    uint64_t site_count;       /* the last of those counters are the words of the tool's sites */
    int64_t probes;            /* a rewritten module's ProbeHeader (probes.h) and what follows it; or 0 */
    uint64_t preferred_offset; /* of its counter chunk in the window */
    int64_t counter_fields;    /* the fields in the copy that assume that offset */
    uint64_t counter_fields_size;
    int64_t original_fields; /* hosted: the same for those that assume its distance from the original */
    uint64_t original_fields_size;
    int64_t shared_counters; /* MODULE_OWNS_WINDOW: the counter chunk */
    int64_t pointer_sources; /* int32_t offsets from the descriptor, which become... */
    int64_t pointers;        /* ...the addresses in this array at start-up */
    uint64_t pointer_count;
    uint64_t flags; /* MODULE_* */
} ModuleDescriptor;

_Static_assert(sizeof(ModuleDescriptor) == DESCRIPTOR_SIZE, "assembly reserves this much");

static inline uint64_t table_outside_index(uint64_t code_size)
{
    return (code_size + TABLE_PERIOD - 1) / TABLE_PERIOD * TABLE_PERIOD;
}

enum { MOST_EVENT_TABLES = 16 };

/* The size of a process's event chunks, from the first on. */
static inline uint64_t event_table_size(uint64_t index)
{
    return UINT64_C(8192) << index;
}

/* Writable, and zero until the module is first entered. */
typedef struct {
    uint64_t checks_quickly; /* a thread that has a window may skip the runtime when it enters the module */
    uint64_t code;           /* the descriptor's places, as addresses */
    uint64_t outside_index;  /* of the entry for addresses outside the module */
    uint64_t table_quarter;  /* the table's address over 4, so that adding an index and scaling finds an entry */
    uint64_t table_origin;   /* what an entry is added to; the entry 0 leads to the runtime, which fills it in */
    uint32_t is_attached;
    uint32_t index; /* in the process's list */
} ModuleData;
#endif

#endif
