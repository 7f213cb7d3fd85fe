/* exception_index.h: ARM's own unwinding tables (.ARM.exidx and .ARM.extab).
 *
 * The index has two words for each stretch of code, which lasts until the next one and can hold several functions and
 * their literals. The rules describe a function's calls and nothing finer, so they hold for any copy of it. */
#ifndef INLAY_IMAGE_EXCEPTION_INDEX_H
#define INLAY_IMAGE_EXCEPTION_INDEX_H

#include "image/image.h"

enum { INDEX_ENTRY_SIZE = 8, INDEX_CANNOT_UNWIND = 1 };

typedef struct {
    uint64_t address, size;
    uint32_t word;        /* the second one, if it holds the rules or is INDEX_CANNOT_UNWIND; else 0 */
    uint64_t table;       /* otherwise, where they are */
    uint64_t personality; /* a pointer to the routine that the table names, or 0 */
    Slice rules;          /* with a personality: the words between that and the call-site table */
    uint64_t handlers;    /* and the address of that table */
} IndexEntry;

typedef struct {
    VEC(IndexEntry) entries; /* by address */
    /* A static program finds the index through these two words, which hold its start and end; else they are 0. */
    uint64_t start_word, end_word;
    bool is_unmovable; /* a copy of the code could not be described */
} ExceptionIndex;

/* It is empty in a file for another machine. */
ExceptionIndex read_exception_index(Arena *arena, const Image *image);
const IndexEntry *index_entry_at(const ExceptionIndex *index, uint64_t address);

/* The type's number has other meanings on other machines. */
static inline bool is_exception_index(const Image *image, uint32_t segment_or_section_type)
{
    /* NOLINTNEXTLINE(misc-redundant-expression) */
    _Static_assert(PT_ARM_EXIDX == SHT_ARM_EXIDX, "one test serves for both");
    return image->header.e_machine == EM_ARM && segment_or_section_type == PT_ARM_EXIDX;
}

#endif
