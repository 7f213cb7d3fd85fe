/* translate.h: a relocated copy of a module's code, with a tool's probes in line.
 *
 * Each region is translated alone, so they are done in parallel. The copy has no address until it is linked. */
#ifndef INLAY_TRANSLATE_TRANSLATE_H
#define INLAY_TRANSLATE_TRANSLATE_H

#include "base/parallel.h"
#include "tool/probes.h"

enum { NO_PAGE = 1, NEVER_RETURNS = 2 };

/* How a region finds its counters, for a target with put_base_step. Places are offsets in the module's chunk. */
typedef struct {
    uint32_t counters, page;
    uint32_t returned_page; /* the one that is in the carrier when a call of it returns, or one of the two above */
    bool is_carried;        /* the carrier is its base, in every block */
} Carry;

typedef struct {
    const Flow *flow;
    const Probes *probes;
    bool precise; /* every call pushes its original return address */
    /* For each block: give it a door, a way in for code that was not translated. May be NULL. */
    const bool *has_door;
    /* For each block: its call is made by the original instruction, which the copy jumps to. May be NULL. */
    const bool *calls_in_place;
    /* For each block, the Hook for when it is entered; or NULL. */
    const uint8_t *hooks;
    bool watches_stack;
    bool is_spread;          /* as in a Layout */
    bool calls_by_doors;     /* the same */
    const bool *is_left_out; /* for each region: it gets no copy, and runs where it is. May be NULL. */
    const Carry *carries;    /* for each region; `translate` fills this in */
} TranslateRequest;

static inline bool is_left_out(const TranslateRequest *request, size_t region)
{
    return request->is_left_out && request->is_left_out[region];
}

/* An address in a twin table. */
typedef struct {
    uint64_t value;
    PlaceKind kind; /* PLACE_LABEL here means an offset in the region's code */
} Pointer;

/* A SealedCall (abi/module.h), with offsets in its region's code. */
typedef struct {
    const Relocation *slot;
    uint32_t site, otherwise;
} SealedSite;

/* What probes need of a delivery. The first two are the most memory that they use at once. */
typedef struct {
    uint32_t captured_count; /* values that wait for a later sequence */
    uint32_t record_bytes;   /* that one sequence adds to the buffer */
    bool whole_blocks;       /* as in MODULE_NEEDS_WHOLE_BLOCKS */
} ProbeNeeds;

static inline void raise_needs(ProbeNeeds *needs, ProbeNeeds other)
{
    needs->captured_count = other.captured_count > needs->captured_count ? other.captured_count : needs->captured_count;
    needs->record_bytes = other.record_bytes > needs->record_bytes ? other.record_bytes : needs->record_bytes;
    needs->whole_blocks |= other.whole_blocks;
}

typedef struct {
    Slice code;
    VEC(Fixup) fixups;
    VEC(WaySpan) spans; /* the last is empty and marks the end */
    VEC(Pointer) pointers;
    VEC(SealedSite) sealed_calls;
    Slice graph; /* encoded for the profile; empty unless the region is counted */
    uint32_t counter_count;
    ProbeNeeds needs;
    uint32_t alignment, aligned_offset;            /* what to align is the entry, which a door may precede */
    uint32_t offset, first_counter, first_pointer; /* within the module */
} RegionCode;

/* Offsets in the code of a block's region. */
typedef struct {
    uint32_t entry, join, callee, carried, door;
    bool is_entry;
} BlockCode;

typedef struct {
    const Flow *flow;
    Layout layout;
    Workers workers;
    RegionCode *regions;
    BlockCode *blocks;
    SiteList sites;
    ProbeNeeds needs;
    uint64_t size, counter_count, pointer_count;
    uint64_t overfull_region; /* the address of one whose requests could not be met, or 0 */
} Translation;

enum { COPY_ALIGNMENT = 64 };

/* The translation must be freed, and lasts no longer than `arena`. */
void translate(Arena *arena, const TranslateRequest *request, Translation *out);
void translation_free(Translation *translation);

/* Offsets in the copy. */
uint32_t translation_entry(const Translation *translation, uint32_t block);
uint32_t translation_door(const Translation *translation, uint32_t block);

/* Where everything is to be, in the module's own addresses. */
typedef struct {
    uint64_t copy, data, table, pointers;
    uint64_t counters; /* an offset in the window, unless the counters are shared */
    uint64_t sites;    /* the same, for the words of the tool's sites */
    uint64_t runtime[RUNTIME_ENTRY_COUNT];
} Placement;

/* A module's sites have their words right after its counters. */
static inline void place_counters(const Translation *translation, uint64_t first, Placement *placement)
{
    placement->counters = first;
    placement->sites = first + translation->counter_count * sizeof(uint64_t);
}

/* Writes the copy's `size` bytes. False if some place is out of reach. */
bool translation_link(const Translation *translation, const Placement *placement, uint8_t *out);
/* Appends each pointer less `origin`, in `size` bytes. */
void translation_put_pointers(const Translation *translation, const Placement *placement, uint64_t origin, size_t size,
                              Buffer *out);
/* Appends a list (abi/module.h) of the fields that assume where the counters are, or else where the copy is: how far
 * from the original if it is hosted, and otherwise in a module whose base is 0. */
void translation_put_fields(const Translation *translation, bool of_counters, Buffer *out);

/* The tables that abi/way_back.h and abi/module.h describe. */
typedef struct {
    VEC(WayGroup) groups;
    VEC(WayShape) shapes;
    Buffer spans;
    Slice starts;
} WayBack;

WayBack encode_way_back(Arena *arena, const Translation *translation);

#endif
