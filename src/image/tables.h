/* tables.h: the steps of image_read_tables. */
#ifndef INLAY_IMAGE_TABLES_H
#define INLAY_IMAGE_TABLES_H

#include "image/image.h"

typedef struct {
    Elf_Data *symbols;
    size_t count;
    Slice names;
} SymbolTable;

uint8_t mode_mask_of(const GElf_Ehdr *header);
bool fail_malformed(const Image *image, const char *cause, Error *err);
/* `size` bytes at an address as an array of `type`, or NULL if the file does not hold them. */
Elf_Data *image_table_at(const Image *image, uint64_t address, uint64_t size, Elf_Type type);

/* The dynamic symbols, found as the loader finds them. */
SymbolTable dynamic_symbols(const Image *image);
/* Gives "" for a name that lies outside the table. */
const char *symbol_name(const SymbolTable *table, const GElf_Sym *symbol);
void read_symbols(Image *image);
/* Adds the functions in the table that Go's runtime keeps even in a stripped file. */
void read_go_functions(Image *image);
bool read_relocations(Image *image, Error *err);

#endif
