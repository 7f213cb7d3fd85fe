/* image.h: what an ELF file says about the program in it.
 *
 * Only the program headers are required. Sections, symbols and relocations add facts where they exist. */
#ifndef INLAY_IMAGE_IMAGE_H
#define INLAY_IMAGE_IMAGE_H

#include "base/bytes.h"
#include "base/error.h"

#include <gelf.h>

typedef struct {
    GElf_Shdr header;
    const char *name;
} Section;

typedef struct {
    uint64_t address, size;
    const char *name;
    bool is_function; /* else it is a label of no stated type */
    bool is_exported;
    bool is_local;
    uint8_t mode; /* the bits that a pointer to it has beside the address */
} Symbol;

typedef enum { NOT_FIRMWARE, FIRMWARE_THUMB_1, FIRMWARE_THUMB_2 } FirmwareKind;

/* A word that the loader fills in. */
typedef struct {
    uint64_t address;
    uint64_t value;   /* the addend, plus the symbol's address if this file defines it */
    const char *name; /* of its symbol, or "" */
    uint32_t type;
    bool is_packed; /* it came from a RELR table, so it has no type and is relative */
    bool is_defined_here;
} Relocation;

typedef struct {
    Arena *arena;
    const char *path;
    Slice file;
    Elf *elf;
    GElf_Ehdr header;
    size_t word_size;
    uint64_t base, end; /* all segments lie between these addresses */
    VEC(GElf_Phdr) segments;
    VEC(Section) sections; /* may be empty */
    size_t section_names;  /* the index of the section that names the others */
    VEC(GElf_Dyn) dynamic;
    VEC(Symbol) symbols; /* defined code symbols, by address */
    VEC(const char *) imports;
    VEC(Relocation) relocations; /* by address */
    bool is_go;
    FirmwareKind firmware;
    uint8_t mode_mask; /* the bits of a pointer to code that say how it is encoded, and are no part of its address */
} Image;

/* Reads the headers, which is enough to tell what machine the file is for. `file` must outlive the image. */
bool image_open(Arena *arena, const char *path, Slice file, Image *image, Error *err);
/* Reads the dynamic table, the symbols and the relocations. */
bool image_read_tables(Image *image, Error *err);
void image_close(Image *image);
/* An image that is nothing but code at an address. It needs no closing. */
Image image_of_code(Arena *arena, const char *name, Slice bytes, uint64_t address, size_t word_size);
/* An image that is nothing but the symbol table of the file at `path`, for image_symbol_at. It needs no closing. */
Image image_of_symbols(Arena *arena, const char *path);

/* The first segment of a type, or NULL. */
const GElf_Phdr *image_segment(const Image *image, uint32_t type);
/* The loaded segment that holds the address, or NULL. */
const GElf_Phdr *image_segment_at(const Image *image, uint64_t address);
const Section *image_section(const Image *image, const char *name);
const Section *image_section_at(const Image *image, uint64_t address);
bool section_is_plt(const Section *section);
/* The file's bytes from the address to the end of its segment; empty if it has none there. */
Slice image_bytes_at(const Image *image, uint64_t address);
/* The value of the first dynamic entry with the tag, or 0. */
uint64_t image_dynamic_value(const Image *image, int64_t tag);
/* The contents of the first note with this owner and type; `data` is NULL if there is none. */
Slice image_note(const Image *image, const char *owner, uint32_t type);

const Relocation *image_relocation_at(const Image *image, uint64_t address);
/* The best name for the code at exactly this address, or NULL. */
const Symbol *image_symbol_at(const Image *image, uint64_t address);
bool image_imports(const Image *image, const char *name);
bool image_exports(const Image *image, const char *name);

/* Sums of addresses wrap around at the machine's word size. */
static inline uint64_t wrap_address(uint64_t sum, size_t word_size)
{
    return word_size == 4 ? (uint32_t)sum : sum;
}

static inline bool image_is_program(const Image *image)
{
    return image->header.e_type == ET_EXEC || (image_dynamic_value(image, DT_FLAGS_1) & DF_1_PIE);
}

/* Where an address's byte is in a copy of the file. */
static inline uint8_t *image_bytes_in(const Image *image, uint8_t *copy, uint64_t address)
{
    return copy + (image_bytes_at(image, address).data - image->file.data);
}

static inline bool image_is_relocatable(const Image *image)
{
    return image->header.e_type == ET_DYN;
}

#endif
