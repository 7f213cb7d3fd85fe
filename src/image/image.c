/* image.c: open an ELF file and check that its headers stay within it, so that later code can trust them. */
#include "base/sorted.h"
#include "image/firmware.h"
#include "image/tables.h"

#include <limits.h>
#include <string.h>

/* Half of the address space of any supported machine, so that sums of addresses and sizes cannot wrap. */
#define ADDRESS_LIMIT (UINT64_C(1) << 62)

bool fail_malformed(const Image *image, const char *cause, Error *err)
{
    return fail(err, "%s: the ELF file is truncated or malformed: %s; use an intact copy", image->path, cause);
}

static bool is_in_file(const Image *image, uint64_t offset, uint64_t size)
{
    return size == 0 || (offset <= image->file.size && size <= image->file.size - offset);
}

static bool check_kind(const Image *image, Error *err)
{
    Slice file = image->file;
    if (file.size >= 2 && memcmp(file.data, "#!", 2) == 0)
        return fail(err, "%s: is a script, not a compiled program; rewrite the interpreter that its first line names",
                    image->path);
    if (file.size < SELFMAG || memcmp(file.data, ELFMAG, SELFMAG) != 0)
        return fail(err, "%s: is %s; name an executable or a shared library", image->path,
                    file.size ? "not an ELF file" : "empty");
    return true;
}

static bool check_loaded_segment(const Image *image, const GElf_Phdr *segment, Error *err)
{
    if (!is_in_file(image, segment->p_offset, segment->p_filesz))
        return fail_malformed(image, "a segment runs past the end of the file", err);
    if (segment->p_filesz > segment->p_memsz || segment->p_vaddr >= ADDRESS_LIMIT || segment->p_memsz >= ADDRESS_LIMIT)
        return fail_malformed(image, "a segment has an impossible address or size", err);
    return true;
}

static bool measure_segments(Image *image, Error *err)
{
    if (image->firmware)
        arrange_firmware_segments(image);
    if (!image_segment(image, PT_LOAD))
        return fail_malformed(image, "it has no segment to load", err);
    image->base = image_segment(image, PT_LOAD)->p_vaddr;
    VEC_EACH (segment, image->segments) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_vaddr < image->end)
            return fail_malformed(image, "its segments overlap or are out of order", err);
        image->end = segment->p_vaddr + segment->p_memsz;
    }
    return true;
}

static bool read_segments(Image *image, Error *err)
{
    const GElf_Ehdr *header = &image->header;
    if (header->e_phentsize != gelf_fsize(image->elf, ELF_T_PHDR, 1, EV_CURRENT) || header->e_phnum == PN_XNUM ||
        !is_in_file(image, header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize))
        return fail_malformed(image, "its program headers cannot be read", err);
    for (int i = 0; i < header->e_phnum; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(image->elf, i, &segment))
            return fail_malformed(image, "its program headers cannot be read", err);
        if (segment.p_type == PT_LOAD && !check_loaded_segment(image, &segment, err))
            return false;
        VEC_PUSH(image->arena, image->segments, segment);
    }
    return true;
}

static bool read_sections(Image *image, Error *err)
{
    const GElf_Ehdr *header = &image->header;
    size_t count;
    if (header->e_shoff == 0)
        return true;
    if (!is_in_file(image, header->e_shoff, (uint64_t)header->e_shnum * header->e_shentsize) ||
        elf_getshdrnum(image->elf, &count) != 0 || elf_getshdrstrndx(image->elf, &image->section_names) != 0 ||
        (count && image->section_names >= count))
        return fail_malformed(image, "its section headers cannot be read", err);
    for (size_t i = 0; i < count; i++) {
        Section section;
        if (!gelf_getshdr(elf_getscn(image->elf, i), &section.header))
            return fail_malformed(image, "its section headers cannot be read", err);
        if (i && section.header.sh_type != SHT_NOBITS &&
            !is_in_file(image, section.header.sh_offset, section.header.sh_size))
            return fail_malformed(image, "a section runs past the end of the file", err);
        const char *name = elf_strptr(image->elf, image->section_names, section.header.sh_name);
        section.name = name ? name : "";
        VEC_PUSH(image->arena, image->sections, section);
    }
    return true;
}

uint8_t mode_mask_of(const GElf_Ehdr *header)
{
    return header->e_machine == EM_ARM;
}

bool image_open(Arena *arena, const char *path, Slice file, Image *image, Error *err)
{
    *image = (Image){.arena = arena, .path = path, .file = file};
    if (!check_kind(image, err))
        return false;
    elf_version(EV_CURRENT);
    image->elf = elf_memory((char *)file.data, file.size);
    if (!image->elf || !gelf_getehdr(image->elf, &image->header))
        return fail_malformed(image, "its header cannot be read", err);
    if (image->header.e_type != ET_EXEC && image->header.e_type != ET_DYN)
        return fail(err, "%s: is %s; name a linked executable or shared library", path,
                    image->header.e_type == ET_REL ? "an object file" : "an ELF file that cannot be run");
    image->word_size = gelf_fsize(image->elf, ELF_T_ADDR, 1, EV_CURRENT);
    image->mode_mask = mode_mask_of(&image->header);
    if (!read_segments(image, err) || !read_sections(image, err))
        return false;
    image->firmware = firmware_kind(image);
    return measure_segments(image, err);
}

Elf_Data *image_table_at(const Image *image, uint64_t address, uint64_t size, Elf_Type type)
{
    Slice bytes = image_bytes_at(image, address);
    if (!bytes.size || size > bytes.size || size > INT_MAX)
        return NULL;
    return elf_getdata_rawchunk(image->elf, bytes.data - image->file.data, size, type);
}

static bool read_dynamic(Image *image, Error *err)
{
    const GElf_Phdr *segment = image_segment(image, PT_DYNAMIC);
    if (!segment)
        return true;
    Elf_Data *table = image_table_at(image, segment->p_vaddr, segment->p_filesz, ELF_T_DYN);
    if (!table && segment->p_filesz)
        return fail_malformed(image, "its dynamic table lies outside its segments", err);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(table, i, &entry) && entry.d_tag != DT_NULL; i++)
        VEC_PUSH(image->arena, image->dynamic, entry);
    return true;
}

bool image_read_tables(Image *image, Error *err)
{
    if (!read_dynamic(image, err) || !read_relocations(image, err))
        return false;
    read_symbols(image);
    read_go_functions(image);
    VEC_SORT(image->symbols);
    return true;
}

Image image_of_code(Arena *arena, const char *name, Slice bytes, uint64_t address, size_t word_size)
{
    Image image = {arena, name, bytes, .header.e_type = ET_DYN, .word_size = word_size, address, address + bytes.size};
    VEC_PUSH(arena, image.segments, (GElf_Phdr){PT_LOAD, PF_R | PF_X, 0, address, address, bytes.size, bytes.size, 1});
    return image;
}

void image_close(Image *image)
{
    elf_end(image->elf);
    image->elf = NULL;
}

const GElf_Phdr *image_segment(const Image *image, uint32_t type)
{
    VEC_EACH (segment, image->segments)
        if (segment->p_type == type)
            return segment;
    return NULL;
}

const GElf_Phdr *image_segment_at(const Image *image, uint64_t address)
{
    VEC_EACH (segment, image->segments)
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz)
            return segment;
    return NULL;
}

const Section *image_section(const Image *image, const char *name)
{
    VEC_EACH (section, image->sections)
        if (strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

const Section *image_section_at(const Image *image, uint64_t address)
{
    VEC_EACH (section, image->sections)
        if ((section->header.sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
            address - section->header.sh_addr < section->header.sh_size)
            return section;
    return NULL;
}

bool section_is_plt(const Section *section)
{
    return has_prefix(section->name, ".plt");
}

Slice image_bytes_at(const Image *image, uint64_t address)
{
    const GElf_Phdr *segment = image_segment_at(image, address);
    if (!segment || address - segment->p_vaddr >= segment->p_filesz)
        return (Slice){0};
    uint64_t offset = address - segment->p_vaddr;
    return (Slice){image->file.data + segment->p_offset + offset, segment->p_filesz - offset};
}

uint64_t image_dynamic_value(const Image *image, int64_t tag)
{
    VEC_EACH (entry, image->dynamic)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

Slice image_note(const Image *image, const char *owner, uint32_t type)
{
    VEC_EACH (segment, image->segments) {
        if (segment->p_type != PT_NOTE)
            continue;
        Elf_Type layout = segment->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR;
        Elf_Data *notes = image_table_at(image, segment->p_vaddr, segment->p_filesz, layout);
        GElf_Nhdr note;
        size_t name, contents;
        for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name, &contents)) != 0;) {
            const uint8_t *bytes = notes->d_buf;
            if (note.n_type == type && note.n_namesz == strlen(owner) + 1 &&
                memcmp(bytes + name, owner, note.n_namesz) == 0)
                return (Slice){bytes + contents, note.n_descsz};
        }
    }
    return (Slice){0};
}
