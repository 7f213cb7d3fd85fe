/* elf_output.h: add two segments to an ELF file, with the sections and symbols that describe them. */
#ifndef INLAY_REWRITE_ELF_OUTPUT_H
#define INLAY_REWRITE_ELF_OUTPUT_H

#include "image/image.h"

#include <stdio.h>

typedef struct {
    const char *name;
    uint64_t address, size;
} NewSymbol;

/* The parts of the read-only segment, in their order. */
typedef enum {
    PART_HEADERS,
    PART_NOTE,
    PART_CODE,
    PART_TABLES,
    PART_HANDLERS,
    PART_FRAMES,
    PART_FRAME_INDEX,
    PART_COUNT
} Part;

typedef struct {
    const Image *image;
    uint64_t page_size;
    uint8_t *original; /* the original file's bytes, to be patched */
    uint64_t entry;
    Buffer segment;               /* read-only and executable */
    uint64_t address, offset;     /* of that segment */
    size_t parts[PART_COUNT + 1]; /* where each part starts; without frames, the last three are empty */
    size_t note_size;
    uint64_t data_address, data_size; /* of the writable segment, which starts as zeros */
    VEC(NewSymbol) symbols;
} ElfOutput;

/* Whether Inlay wrote this file. */
bool is_rewritten(const Image *image);

/* Chooses the segment's place and fills its first two parts. */
void elf_output_start(Arena *arena, const Image *image, uint64_t page_size, ElfOutput *out);
/* Ends the part that is being written, and starts this one. */
void elf_output_begin(ElfOutput *out, Part part, size_t alignment);
/* The address of the next byte of the segment. */
uint64_t elf_output_here(const ElfOutput *out);
/* Errors are left for the stream to report. */
void elf_output_write(ElfOutput *out, FILE *stream);

#endif
