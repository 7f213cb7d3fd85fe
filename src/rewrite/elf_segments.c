/* elf_segments.c: the program headers of a rewritten file.
 *
 * GNU strip keeps a file working only if this table stays just after the ELF header. What linkers put behind it is
 * found only through the table or the dynamic section, so it can move to the new segment and make room. */
#include "rewrite/elf_output.h"

#include "image/exception_index.h"

#include <string.h>

/* The copy has no landing marks for indirect branches, so the file must not go on claiming them. */
static bool states_properties(const Image *image, const GElf_Phdr *segment)
{
    const GElf_Phdr *properties = image_segment(image, PT_GNU_PROPERTY);
    return properties && (segment->p_type == PT_GNU_PROPERTY || segment->p_type == PT_NOTE) &&
           segment->p_vaddr == properties->p_vaddr && segment->p_filesz == properties->p_filesz;
}

size_t keep_segments(ElfOutput *out)
{
    const Image *image = out->image;
    VEC_EACH (segment, image->segments)
        if (!states_properties(image, segment) && segment->p_type != PT_NULL)
            VEC_PUSH(image->arena, out->segments, *segment);
    return (out->segments.count + NEW_SEGMENTS + !image_segment(image, PT_GNU_EH_FRAME)) * image->header.e_phentsize;
}

static bool starts_in(uint64_t offset, uint64_t size, uint64_t start, uint64_t end)
{
    return size && offset >= start && offset < end;
}

static bool is_movable(const Section *section)
{
    uint32_t type = section->header.sh_type;
    return (section->header.sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR)) == SHF_ALLOC &&
           section->header.sh_addralign <= 64 &&
           (type == SHT_NOTE || type == SHT_HASH || type == SHT_GNU_HASH || type == SHT_DYNSYM || type == SHT_STRTAB ||
            strcmp(section->name, ".interp") == 0);
}

/* The end of the bytes that must move: notes that share a segment stay together. */
static uint64_t end_of_moved(const ElfOutput *out, uint64_t table_end)
{
    uint64_t end = table_end;
    VEC_EACH (segment, out->segments)
        if (segment->p_type == PT_NOTE && starts_in(segment->p_offset, segment->p_filesz, 0, table_end) &&
            segment->p_offset + segment->p_filesz > end)
            end = segment->p_offset + segment->p_filesz;
    return end;
}

bool can_grow_headers(const ElfOutput *out, size_t size, uint64_t first_used)
{
    const Image *image = out->image;
    const GElf_Phdr *first = image_segment(image, PT_LOAD);
    uint64_t start = image->header.e_phoff, end = start + size;
    if (first->p_offset != 0 || start >= first->p_filesz)
        return false;
    if (size <= (size_t)image->header.e_phnum * image->header.e_phentsize)
        return true;
    /* Go puts the section headers next. They may be overwritten, since they are written anew if they have names. */
    if (!image->sections.count || !image->section_names || end > image->file.size ||
        first->p_vaddr + end > first_used || (end > first->p_filesz && first->p_filesz != first->p_memsz))
        return false;
    VEC_EACH (segment, image->segments)
        if (segment->p_type == PT_LOAD && segment != first && starts_in(segment->p_offset, segment->p_filesz, 0, end))
            return false;
    VEC_EACH (section, image->sections)
        if (section->header.sh_type != SHT_NOBITS &&
            starts_in(section->header.sh_offset, section->header.sh_size, start, end_of_moved(out, end)) &&
            !is_movable(section))
            return false;
    return true;
}

static void redirect_dynamic(ElfOutput *out, uint64_t from, uint64_t to)
{
    const Image *image = out->image;
    for (size_t i = 0; i < image->dynamic.count; i++) {
        const GElf_Dyn *entry = &image->dynamic.items[i];
        bool is_table = entry->d_tag == DT_HASH || entry->d_tag == DT_GNU_HASH || entry->d_tag == DT_SYMTAB ||
                        entry->d_tag == DT_STRTAB;
        if (!is_table || entry->d_un.d_ptr != from)
            continue;
        uint8_t *table = image_bytes_in(image, out->original, image_segment(image, PT_DYNAMIC)->p_vaddr);
        store_uint(table + (2 * i + 1) * image->word_size, to, image->word_size);
    }
}

static void move_section(ElfOutput *out, GElf_Shdr *section)
{
    put_padding(&out->segment, section->sh_addralign ? section->sh_addralign : 1);
    uint64_t address = elf_output_here(out), offset = out->offset + out->segment.size;
    put_bytes(&out->segment, out->image->file.data + section->sh_offset, section->sh_size);
    VEC_EACH (segment, out->segments) {
        if ((segment->p_type == PT_NOTE || segment->p_type == PT_INTERP) && segment->p_offset == section->sh_offset) {
            segment->p_vaddr = segment->p_paddr = address;
            segment->p_offset = offset;
        }
    }
    redirect_dynamic(out, section->sh_addr, address);
    section->sh_addr = address;
    section->sh_offset = offset;
}

void move_sections_aside(ElfOutput *out, size_t size)
{
    const GElf_Ehdr *header = &out->image->header;
    uint64_t table_end = header->e_phoff + size, end = end_of_moved(out, table_end);
    if (size <= (size_t)header->e_phnum * header->e_phentsize)
        return;
    VEC_EACH (section, out->sections)
        if (section->sh_type != SHT_NOBITS && starts_in(section->sh_offset, section->sh_size, header->e_phoff, end))
            move_section(out, section);
    VEC_EACH (segment, out->segments)
        if (segment->p_type == PT_LOAD && segment->p_offset == 0 && segment->p_filesz && segment->p_filesz < table_end)
            segment->p_filesz = segment->p_memsz = table_end;
}

static void put_segment(Buffer *out, size_t word, const GElf_Phdr *segment)
{
    const uint64_t words[] = {segment->p_offset, segment->p_vaddr, segment->p_paddr, segment->p_filesz,
                              segment->p_memsz};
    put_uint(out, segment->p_type, 4);
    if (word == 8)
        put_uint(out, segment->p_flags, 4);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        put_uint(out, words[i], word);
    if (word == 4)
        put_uint(out, segment->p_flags, 4);
    put_uint(out, segment->p_align, word);
}

static GElf_Phdr read_only(uint32_t type, uint64_t offset, uint64_t address, uint64_t size, uint64_t alignment)
{
    return (GElf_Phdr){type, PF_R, offset, address, address, size, size, alignment};
}

static GElf_Phdr segment_of(const ElfOutput *out, uint32_t type, Part part)
{
    return read_only(type, out->offset + out->parts[part], out->address + out->parts[part], part_size(out, part), 4);
}

Buffer program_headers(const ElfOutput *out)
{
    const Image *image = out->image;
    GElf_Phdr index = segment_of(out, PT_GNU_EH_FRAME, PART_FRAME_INDEX);
    GElf_Phdr code = read_only(PT_LOAD, out->offset, out->address, out->segment.size, out->page_size);
    GElf_Phdr data = read_only(PT_LOAD, align_up(out->offset + out->segment.size, out->page_size), out->data_address, 0,
                               out->page_size);
    code.p_flags |= PF_X;
    data.p_flags |= PF_W;
    data.p_memsz = out->data_size;
    if (image->firmware) /* tools that write flash would take it for something to store */
        data.p_type = PT_NULL;

    const GElf_Phdr *last_load = NULL;
    VEC_EACH (segment, out->segments)
        last_load = segment->p_type == PT_LOAD ? segment : last_load;
    VEC(GElf_Phdr) segments = {0};
    VEC_EACH (segment, out->segments) {
        if (segment->p_type != PT_GNU_EH_FRAME || !index.p_filesz)
            VEC_PUSH(image->arena, segments, *segment);
        if (segment == last_load) {
            VEC_PUSH(image->arena, segments, code);
            VEC_PUSH(image->arena, segments, data);
        }
    }
    if (index.p_filesz)
        VEC_PUSH(image->arena, segments, index);
    Buffer table = {.arena = image->arena};
    VEC_EACH (segment, segments) {
        if (segment->p_type == PT_PHDR)
            *segment = read_only(PT_PHDR, out->headers_offset, out->headers_address,
                                 segments.count * image->header.e_phentsize, image->word_size);
        if (is_exception_index(image, segment->p_type) && part_size(out, PART_ARM_INDEX))
            *segment = segment_of(out, segment->p_type, PART_ARM_INDEX);
        put_segment(&table, image->word_size, segment);
    }
    return table;
}
