/* golang.c: the function table ("pclntab") of a Go program.
 *
 * Go's runtime needs it for every stack walk, so stripping leaves it in. It is found by its header, since external
 * linking and stripping can both remove the section. The layout read here is that of Go 1.18 and later. */
#include "image/tables.h"

#include <string.h>

enum { HEADER_PREFIX = 8 };
enum { FUNCTION_COUNT, FILE_COUNT, TEXT_START, NAMES, UNITS, FILES, PC_TABLES, FUNCTIONS, HEADER_WORDS };

static bool is_table_header(const Image *image, const uint8_t *at)
{
    uint64_t magic = load_uint(at, 4);
    return (magic == 0xfffffff0 || magic == 0xfffffff1) && at[4] == 0 && at[5] == 0 &&
           (at[6] == 1 || at[6] == 2 || at[6] == 4) && at[7] == image->word_size;
}

static Reader reader_at(Slice table, uint64_t offset)
{
    Reader in = reader_of(table);
    get_slice(&in, offset);
    return in;
}

/* A position-independent file may leave the header's text address to a relocation. */
static uint64_t text_start(const Image *image, uint64_t header, uint64_t stored)
{
    const Relocation *relocation = image_relocation_at(image, header + HEADER_PREFIX + TEXT_START * image->word_size);
    return relocation ? relocation->value : stored;
}

static bool add_functions(Image *image, uint64_t header)
{
    Slice table = image_bytes_at(image, header);
    Reader in = reader_at(table, HEADER_PREFIX);
    uint64_t word[HEADER_WORDS];
    for (size_t i = 0; i < HEADER_WORDS; i++)
        word[i] = get_uint(&in, image->word_size);
    uint64_t text = text_start(image, header, word[TEXT_START]);
    size_t first_added = image->symbols.count;
    Reader list = reader_at(table, word[FUNCTIONS]);
    uint64_t entry = get_uint(&list, 4);
    for (uint64_t i = 0; i < word[FUNCTION_COUNT]; i++) {
        Reader record = reader_at(table, word[FUNCTIONS] + get_uint(&list, 4));
        uint64_t next = get_uint(&list, 4), repeated_entry = get_uint(&record, 4);
        Reader names = reader_at(table, word[NAMES] + get_uint(&record, 4));
        const char *name = get_string(&names);
        const GElf_Phdr *segment = image_segment_at(image, text + entry);
        if (in.failed || list.failed || names.failed || repeated_entry != entry || next < entry || !segment ||
            !(segment->p_flags & PF_X)) {
            image->symbols.count = first_added;
            return false;
        }
        VEC_PUSH(image->arena, image->symbols, (Symbol){text + entry, next - entry, name, .is_function = true});
        entry = next;
    }
    return image->symbols.count > first_added;
}

/* The linker writes this mark at an aligned address in the data of every Go program. */
static bool has_build_information(const Image *image)
{
    static const char mark[] = "\xff Go buildinf:";
    VEC_EACH (segment, image->segments)
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) && segment->p_filesz &&
            memmem(image->file.data + segment->p_offset, segment->p_filesz, mark, sizeof mark - 1))
            return true;
    return false;
}

void read_go_functions(Image *image)
{
    image->is_go = has_build_information(image) || image_section(image, ".gopclntab");
    if (!image->is_go)
        return;
    VEC_EACH (segment, image->segments)
        for (uint64_t at = -segment->p_vaddr % 4; segment->p_type == PT_LOAD && at + HEADER_PREFIX <= segment->p_filesz;
             at += 4)
            if (is_table_header(image, image->file.data + segment->p_offset + at) &&
                add_functions(image, segment->p_vaddr + at))
                return;
}
