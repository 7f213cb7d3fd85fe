/* module.h: how a translated module describes itself to the runtime. Assembly includes this too. */
#ifndef INLAY_ABI_MODULE_H
#define INLAY_ABI_MODULE_H

/* Each thread has a window of addresses, and a register that points to it. Its counters start at WINDOW_COUNTERS,
 * and WINDOW_CONTROL says whose window it is. A thread that has none yet has the base 0, so the runtime keeps a page
 * at the address WINDOW_CONTROL itself. That page is also how the modules in a process find each other. */
#define RISC_WINDOW_CONTROL 0xd0000
#ifdef INLAY_RISC
#define WINDOW_CONTROL RISC_WINDOW_CONTROL
#define LARGEST_PAGE 65536
#else
#define WINDOW_CONTROL 0xe1000
#define LARGEST_PAGE 4096
#endif
#define WINDOW_COUNTERS 0x100000
#define WINDOW_LIBRARIES 0x1000000 /* libraries prefer places from here on, and leave the start to the program */
#define WINDOW_SIZE 0x8000000

/* A 32-bit process has little room for each thread, so there the libraries' places start and end sooner. */
#define NARROW_WINDOW_LIBRARIES 0x200000
#define NARROW_WINDOW_SIZE 0x400000

/* Where one instruction must add an offset in the window (risc.h), the libraries start as soon, and end here. */
#define RISC_WINDOW_SIZE 0x1000000

/* A byte of the page at WINDOW_CONTROL that is 0 in a child of fork, until it has a profile of its own. */
#define PROCESS_IS_LIVE(word_size) (WINDOW_CONTROL + 4 * (word_size) + 4)

#define DESCRIPTOR_SIZE 256
#define DESCRIPTOR_DATA 8 /* the offset of ModuleDescriptor.data */

#ifndef __ASSEMBLER__
#include "abi/word.h"

#include <stdbool.h>

/* Rewritten files of different versions cannot share a process. Raise this when their shared state changes. */
enum { RUNTIME_VERSION = 3 };

enum {
    MODULE_HAS_LOADER = 1,           /* the dynamic loader sets up a thread pointer before any of its code runs */
    MODULE_CALLS_CLONE = 2,          /* it may start threads that share a thread pointer */
    MODULE_IS_LIBC = 4,              /* it makes the system call for fork, so no other module need watch for it */
    MODULE_IS_PROGRAM = 8,           /* it is never unloaded */
    MODULE_OWNS_WINDOW = 16,         /* it uses the window register itself, so all threads share counters in its data */
    MODULE_PACKS_TABLE = 32,         /* see table_index */
    MODULE_HAS_SEQUENCES = 64,       /* some of its code is restartable, and works only at its own address */
    MODULE_SETS_CANCELLING = 128,    /* it may let a thread be cancelled at any instruction */
    MODULE_HAS_DISTANCES = 256,      /* see distance_table_size */
    MODULE_NEEDS_WHOLE_BLOCKS = 512, /* its probes rely on control coming into each block from the block's region */
};

/* Where only functions are looked up, most targets are multiples of 16. Rotating the low bits of the offset brings
 * their entries together, on a sixteenth of the pages. The table then covers a whole number of TABLE_PERIOD bytes. */
enum { TABLE_PERIOD = 1 << 16, TABLE_ROTATION = 4 };

static inline uintptr_t table_index(uintptr_t offset, bool is_packed)
{
    uintptr_t low = offset % TABLE_PERIOD;
    return is_packed ? offset - low + (low * TABLE_PERIOD + low) / (1 << TABLE_ROTATION) % TABLE_PERIOD : offset;
}

static inline uint32_t window_libraries(uint64_t word_size)
{
    return word_size == 4 ? NARROW_WINDOW_LIBRARIES : WINDOW_LIBRARIES;
}

/* Where every instruction is 4 bytes long, the table is a shadow of the code, a multiple of TABLE_PERIOD away from it.
 * An entry is twice the distance to go, plus one. It starts at a multiple of DISTANCE_TABLE_ALIGNMENT, and its size is
 * a power of two, so one mask tests the range. */
enum { DISTANCE_TABLE_ALIGNMENT = 4096 };

static inline uintptr_t distance_table_size(uintptr_t code, uintptr_t code_size)
{
    uintptr_t size = DISTANCE_TABLE_ALIGNMENT;
    while (size < code % DISTANCE_TABLE_ALIGNMENT + code_size)
        size *= 2;
    return size;
}

enum { ENTRY_STRIDE = 32 };

typedef struct {
    uint32_t bits;  /* one for each of its bytes of code: there is an entry here */
    uint32_t first; /* the number of the first of them */
} EntryIndex;

/* A call of the module's own function by way of a slot that the loader fills in once and then makes read-only. The copy
 * goes straight there. If the slot turns out to lead elsewhere, a jump is written at `site`. Places are offsets from
 * the descriptor, and `expected` and `site` have their modes. */
typedef struct {
    int32_t slot, expected;
    int32_t site, otherwise;
} SealedCall;

/* A list of fields is a ULEB128 number for each: twice its distance from the one before, plus one if it must fall as
 * the quantity that it assumes rises. */

/* Read-only, at the start of the runtime's code. Places are offsets from the descriptor itself. */
typedef struct {
    WideSlot identity; /* a hash of the map */
    OffsetSlot data;   /* a ModuleData */
    OffsetSlot base;   /* the lowest original address */
    OffsetSlot code;   /* the original code that the look-up table covers */
    WordSlot code_size;
    OffsetSlot copy;
    WordSlot copy_size;
    OffsetSlot table; /* for each byte of code, and one more for all other addresses: a uint32_t, filled on first use */
    OffsetSlot way_groups, way_shapes, way_spans;
    WordSlot way_group_count;
    OffsetSlot starts; /* a bit for each byte of code: an instruction starts here, and lies inside no other; or, at an
                          odd address, the one before is Thumb */
    OffsetSlot entry_index,
        entries; /* hosted modules: an EntryIndex for each ENTRY_STRIDE bytes of code; uint32_t offsets in the copy */
    OffsetSlot map;
    WordSlot map_size;
    WordSlot counter_count;
    WordSlot site_count;       /* the last of those counters are the words of the tool's sites */
    OffsetSlot probes;         /* a rewritten module's ProbeHeader (probes.h) and what follows it; or 0 */
    WordSlot preferred_offset; /* of its counter chunk in the window */
    OffsetSlot counter_fields; /* the fields in the copy that assume that offset */
    WordSlot counter_fields_size;
    OffsetSlot original_fields; /* those that assume its distance from the original if hosted, or else a base of 0 */
    WordSlot original_fields_size;
    OffsetSlot shared_counters; /* MODULE_OWNS_WINDOW: the counter chunk */
    OffsetSlot pointer_sources; /* int32_t offsets from the descriptor, which become... */
    OffsetSlot pointers;        /* ...the addresses in this array at start-up */
    WordSlot pointer_count;
    WordSlot flags; /* MODULE_* */
    OffsetSlot sealed_calls;
    WordSlot sealed_call_count;
} ModuleDescriptor;

_Static_assert(sizeof(ModuleDescriptor) == DESCRIPTOR_SIZE, "assembly reserves this much");

static inline uintptr_t table_outside_index(uintptr_t code_size)
{
    return (code_size + TABLE_PERIOD - 1) / TABLE_PERIOD * TABLE_PERIOD;
}

enum { MOST_EVENT_TABLES = 16 };

/* The size of a process's event chunks, from the first on. */
static inline uintptr_t event_table_size(uintptr_t index)
{
    return (uintptr_t)8192 << index;
}

/* Writable, and zero until the module is first entered. */
typedef struct {
    WordSlot checks_quickly; /* a thread that has a window may skip the runtime when it enters the module */
    WordSlot code;           /* the descriptor's places, as addresses */
    WordSlot outside_index;  /* of the entry for addresses outside the module */
    WordSlot table_quarter;  /* the table's address over 4, so that adding an index and scaling finds an entry */
    WordSlot table_origin;   /* what an entry is added to; the entry 0 leads to the runtime, which fills it in */
    WordSlot base;           /* its lowest original address */
    WordSlot counter_shift;  /* from where its counters would have liked to be */
    _Alignas(8) uint32_t is_attached;
    uint32_t index; /* in the process's list */
} ModuleData;
#endif

#endif
