/* elf_output.h: add two segments to an ELF file, with the sections and symbols that describe them. */
#ifndef INLAY_REWRITE_ELF_OUTPUT_H
#define INLAY_REWRITE_ELF_OUTPUT_H

#include "image/image.h"

#include <stdio.h>

typedef struct {
    const char *name;
    uint64_t address, size;
} NewSymbol;

#define CODE_SECTION ".inlay.text"
#define MAP_SECTION ".inlay.map"

/* The parts of the read-only segment, in their order. */
typedef enum {
    PART_MARK,
    PART_MOVED,
    PART_CODE,
    PART_TABLES,
    PART_HANDLERS,
    PART_FRAMES,
    PART_FRAME_INDEX,
    PART_ARM_TABLES,
    PART_ARM_INDEX,
    PART_COUNT
} Part;

typedef struct {
    const Image *image;
    uint64_t page_size;
    uint8_t *original; /* the original file's bytes, to be patched */
    size_t original_size;
    uint64_t entry;
    VEC(GElf_Phdr) segments; /* the original ones that are kept */
    VEC(GElf_Shdr) sections;
    uint64_t headers_address, headers_offset; /* of the program headers */
    Buffer segment;                           /* read-only and executable */
    uint64_t address, offset;                 /* of that segment */
    size_t parts[PART_COUNT + 1];     /* where each part starts; without frames, those after the tables are empty */
    uint64_t data_address, data_size; /* of the writable segment, which starts as zeros */
    VEC(NewSymbol) symbols;
    Slice map; /* firmware: the contents of MAP_SECTION */
} ElfOutput;

/* Chooses the segment's place and fills its first two parts. Nothing from `first_used` on is moved. */
void elf_output_start(Arena *arena, const Image *image, uint64_t page_size, uint64_t first_used, ElfOutput *out);
/* The same for firmware, whose segment must be at `address`, and whose program headers are not loaded. */
void elf_output_start_at(Arena *arena, const Image *image, uint64_t address, ElfOutput *out);
/* Ends the part that is being written, and starts this one. */
void elf_output_begin(ElfOutput *out, Part part, size_t alignment);
/* Errors are left for the stream to report. */
void elf_output_write(ElfOutput *out, FILE *stream);

/* The address of the next byte of the segment. */
static inline uint64_t elf_output_here(const ElfOutput *out)
{
    return out->address + out->segment.size;
}

static inline uint64_t part_size(const ElfOutput *out, Part part)
{
    return out->parts[part + 1] - out->parts[part];
}

/* elf_segments.c */
enum { NEW_SEGMENTS = 2 };

/* Keeps the original program headers that still hold, and gives the most bytes that the table can come to. */
size_t keep_segments(ElfOutput *out);
/* Whether the table can grow where it is, if the sections in its way move. */
bool can_grow_headers(const ElfOutput *out, size_t size, uint64_t first_used);
void move_sections_aside(ElfOutput *out, size_t size);
Buffer program_headers(const ElfOutput *out);

/* elf_sections.c. Appends the symbols and names, and then the section headers, whose offset in `trailer` it gives. */
size_t put_sections(ElfOutput *out, Buffer *trailer, uint64_t trailer_offset);

#endif
