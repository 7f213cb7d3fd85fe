/* map.h: a module's map: all that a report needs to know about the module, so that a profile outlives the binary.
 *
 * The translator encodes it once. The runtime copies those bytes into each profile without looking at them. */
#ifndef INLAY_PROFILE_MAP_H
#define INLAY_PROFILE_MAP_H

#include "base/bytes.h"
#include "graph/region_graph.h"

/* One region, which reports show as a function. */
typedef struct {
    uint64_t address;       /* its calls are the entries to the block at this address */
    const char *name;       /* as in the symbol table, or "" */
    Slice graph;            /* from map_encode_graph; empty if the tool does not count this region */
    uint32_t counter_count; /* its counters follow those of the region before it */
} MapRegion;

/* A place where code can run unobserved with no event to show it. */
typedef enum {
    GAP_ENTRY,       /* other modules may call this address, and no jump to the copy could be put there */
    GAP_RETURN_SITE, /* the same for the instruction after a call: it matters if more calls left than came back */
    GAP_CODE,        /* executable memory from this address on that was not translated */
    GAP_FUNCTION,    /* a function that `inlay cc` compiled as it was */
} GapKind;

typedef struct {
    uint64_t address;
    GapKind kind;
} MapGap;

/* A row holds from its address up to the next row's. Line 0 means that no line is known there. */
typedef struct {
    uint64_t address;
    uint32_t file, line;
} MapLine;

typedef struct {
    uint64_t start, size;
} Span;

/* Code that was translated just in case, and that coverage should not ask for. */
typedef struct {
    Span span;
    bool is_guess; /* it may be data, unless it ran; otherwise it is padding, or the linker's stubs */
} MapFiller;

/* A place that the tool has named (inlay/instrument.h). */
typedef struct {
    uint64_t address;
    Slice facts;
} MapSite;

typedef VEC(MapSite) SiteList;

/* Some neighbouring regions, which can be read without the others. */
typedef struct {
    Span span; /* holds the spans of them all */
    size_t first_region, region_count;
    uint64_t first_counter, counter_count;
    Slice frame; /* within the encoded map */
} MapPack;

typedef struct {
    const char *path; /* of the original file, absolute */
    const char *tool;
    uint64_t content_hash;  /* of the original file */
    Slice build_id;         /* may be empty */
    uint64_t base;          /* the lowest address in the file; events hold offsets from it */
    VEC(MapRegion) regions; /* by rising address */
    VEC(MapGap) gaps;       /* by rising address */
    VEC(MapFiller) fillers; /* by rising address, and apart; decoded with the lines */
    VEC(const char *) files;
    VEC(Slice) fingerprints; /* of the first files, as in image/fingerprint.h; read them with map_fingerprint */
    VEC(MapLine) lines;      /* by rising address */
    VEC(MapLine) openings;   /* the own lines of the regions whose first instructions have others, by rising address */
    uint64_t site_count;     /* each has a word after the regions' counters */
    Slice sites;             /* from map_encode_sites, and compressed once decoded */
    bool has_lines;          /* filled in by decoding, at any detail */
    VEC(MapPack) packs;      /* filled in by decoding; encoding makes its own */
} ModuleMap;

/* Appends the graph of the region at `address`. Safe to call from several threads. */
void map_encode_graph(Buffer *out, const RegionGraph *graph, uint64_t address);

Slice map_encode_sites(Arena *arena, SiteList sites);
/* Reads those bytes. `site` is the one before, or zero at first. False after the last. */
bool map_next_site(Reader *in, MapSite *site);

/* The compressed map. The same map always gives the same bytes. */
Slice map_encode(Arena *arena, const ModuleMap *map);

/* How much of a map to decode. Each adds to the one before. */
typedef enum {
    DETAIL_PACKS,   /* all but the regions, files and lines */
    DETAIL_REGIONS, /* with their names; graphs stay encoded, so a region that never ran costs little */
    DETAIL_LINES,
} MapDetail;

/* False if the bytes are damaged. They must outlive the map. */
bool map_decode(Arena *arena, Slice bytes, MapDetail detail, ModuleMap *map);

/* The pack's regions: those in the map if it has them, or else nameless copies. NULL if the bytes are damaged. Safe to
 * call from several threads. */
const MapRegion *map_unpack(Arena *arena, const ModuleMap *map, const MapPack *pack);

/* Describes `count` regions from number `first` on as a pack, all but its `first_counter` and `frame`. */
MapPack map_pack_of(const MapRegion *regions, size_t first, size_t count);

/* False if the bytes are damaged. Every index in a graph that decodes is in range. Fields that a block's ending
 * does not use are zero or NO_BLOCK. */
bool map_decode_graph(Arena *arena, const MapRegion *region, RegionGraph *graph);

/* The addresses among which the region's instructions lie, without decoding them. Empty if it has no graph. */
Span map_region_span(const MapRegion *region);

/* The row that holds at an address. Its line is 0 if there is none. */
MapLine map_line_at(const ModuleMap *map, uint64_t address);

/* The line that the function at an address starts with, even if its first instruction was inlined from elsewhere. */
MapLine map_function_line(const ModuleMap *map, uint64_t address);
/* Keeps the row as an opening if a region starts at its address and the map's lines say otherwise there. */
void map_offer_opening(Arena *arena, ModuleMap *map, MapLine row);
/* The filler that holds an address, or NULL. */
const MapFiller *map_filler_at(const ModuleMap *map, uint64_t address);

/* Of the text that the module was built from; empty if that is not known. */
static inline Slice map_fingerprint(const ModuleMap *map, uint32_t file)
{
    return file < map->fingerprints.count ? map->fingerprints.items[file] : (Slice){0};
}

/* Of the block's instruction number `index`; one past its last gives the address just after the block. */
static inline uint64_t instruction_address(const RegionGraph *graph, const GraphBlock *block, uint32_t index)
{
    uint64_t address = block->address;
    for (uint32_t i = 0; i < index; i++)
        address += graph->lengths.items[block->first + i];
    return address;
}

#endif
