/* elf_output.c: the original bytes keep their offsets and addresses, and all that is new comes after them. The heap
 * starts above the new segments. */
#include "rewrite/elf_output.h"

#include "image/limits.h"

#include <string.h>

/* Past this much zeroed data, a matching hole in the file is not worth it. Linux 5.18 and later do not need it. */
enum { LARGEST_HOLE = 64 << 20 };

void elf_output_begin(ElfOutput *out, Part part, size_t alignment)
{
    put_padding(&out->segment, alignment);
    for (size_t i = part; i <= PART_COUNT; i++)
        out->parts[i] = out->segment.size;
}

/* Many readers find the program headers by adding e_phoff to the base address. If they must move to the new segment,
 * it has to lie as far into the file as it does into memory. */
static void match_offset_to_address(ElfOutput *out)
{
    const GElf_Phdr *first = image_segment(out->image, PT_LOAD);
    uint64_t bias = first->p_vaddr - first->p_offset;
    if (out->address - bias < out->offset)
        out->address = bias + out->offset;
    else if (out->address - bias - out->offset <= LARGEST_HOLE)
        out->offset = out->address - bias;
}

static void start(Arena *arena, const Image *image, uint64_t page_size, uint64_t address, ElfOutput *out)
{
    *out = (ElfOutput){image,
                       page_size,
                       arena_copy(arena, image->file.data, image->file.size),
                       image->file.size,
                       image->header.e_entry,
                       .segment.arena = arena,
                       .address = address,
                       align_up(image->file.size, page_size)};
    VEC_EACH (section, image->sections)
        VEC_PUSH(arena, out->sections, section->header);
    put_string(&out->segment, REWRITTEN_MARK INLAY_VERSION);
    elf_output_begin(out, PART_MOVED, image->word_size);
}

void elf_output_start_at(Arena *arena, const Image *image, uint64_t address, ElfOutput *out)
{
    enum { ALIGNMENT = 8 };
    start(arena, image, ALIGNMENT, address, out);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++)
        VEC_PUSH(arena, out->segments, segment);
    out->headers_offset = out->offset;
    out->offset = align_up(out->offset + (out->segments.count + NEW_SEGMENTS) * image->header.e_phentsize, ALIGNMENT);
    out->original = memcpy(ARENA_NEW(arena, uint8_t, out->offset), image->file.data, image->file.size);
    out->original_size = out->offset;
}

void elf_output_start(Arena *arena, const Image *image, uint64_t page_size, uint64_t first_used, ElfOutput *out)
{
    start(arena, image, page_size, align_up(image->end, page_size), out);
    size_t headers_size = keep_segments(out);
    if (can_grow_headers(out, headers_size, first_used)) {
        out->headers_offset = image->header.e_phoff;
        out->headers_address = image->base + out->headers_offset;
        move_sections_aside(out, headers_size);
    } else {
        match_offset_to_address(out);
        out->headers_offset = out->offset + out->segment.size;
        out->headers_address = elf_output_here(out);
        memset(put_space(&out->segment, headers_size), 0, headers_size);
    }
}

/* Some programs look for an archive at the end of their own file. */
static Slice appended_data(const Image *image)
{
    uint64_t end = image->header.e_shoff + image->sections.count * image->header.e_shentsize;
    VEC_EACH (segment, image->segments)
        if (segment->p_type == PT_LOAD && segment->p_offset + segment->p_filesz > end)
            end = segment->p_offset + segment->p_filesz;
    VEC_EACH (section, image->sections)
        if (section->header.sh_type != SHT_NOBITS && section->header.sh_offset + section->header.sh_size > end)
            end = section->header.sh_offset + section->header.sh_size;
    return end < image->file.size ? (Slice){image->file.data + end, image->file.size - end} : (Slice){0};
}

static void write_zeros(FILE *stream, uint64_t count)
{
    static const char zeros[4096];
    for (size_t size; count; count -= size) {
        size = count < sizeof zeros ? count : sizeof zeros;
        (void)fwrite(zeros, 1, size, stream);
    }
}

void elf_output_write(ElfOutput *out, FILE *stream)
{
    enum { ENTRY_FIELD = 24, SEGMENT_COUNT_FIELD = 8, SECTION_COUNT_FIELD = 12 }; /* the counts follow three words */
    const Image *image = out->image;
    size_t word = image->word_size;
    elf_output_begin(out, PART_COUNT, 1);
    Buffer headers = program_headers(out);
    memcpy(out->headers_offset < out->offset ? out->original + out->headers_offset
                                             : out->segment.data + (out->headers_offset - out->offset),
           headers.data, headers.size);
    uint8_t *fields = out->original + ENTRY_FIELD;
    store_uint(fields, out->entry, word);
    store_uint(fields + word, out->headers_offset, word);
    store_uint(fields + 3 * word + SEGMENT_COUNT_FIELD, headers.size / image->header.e_phentsize, 2);

    uint64_t segment_end = out->offset + out->segment.size, trailer_offset = align_up(segment_end, out->page_size);
    Buffer trailer = {.arena = image->arena};
    if (image->sections.count && image->section_names) {
        store_uint(fields + 2 * word, trailer_offset + put_sections(out, &trailer, trailer_offset), word);
        store_uint(fields + 3 * word + SECTION_COUNT_FIELD, out->sections.count, 2);
    }
    Slice appended = appended_data(image);
    put_bytes(&trailer, appended.data, appended.size);

    (void)fwrite(out->original, 1, out->original_size, stream);
    write_zeros(stream, out->offset - out->original_size);
    (void)fwrite(out->segment.data, 1, out->segment.size, stream);
    write_zeros(stream, trailer_offset - segment_end);
    if (trailer.size)
        (void)fwrite(trailer.data, 1, trailer.size, stream);
}
