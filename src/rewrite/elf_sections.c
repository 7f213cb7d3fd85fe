/* elf_sections.c: section headers and symbols for what was added, so that debuggers and strip understand the file. */
#include "rewrite/elf_output.h"

#include "image/exception_index.h"

#include <string.h>

/* The part of the file that is not loaded: symbols, names and section headers. */
typedef struct {
    ElfOutput *out;
    Buffer *bytes, names;
    uint64_t offset;
} Trailer;

static uint32_t add_name(Buffer *names, const char *name)
{
    uint32_t offset = (uint32_t)names->size;
    put_string(names, name);
    return offset;
}

static size_t add_section(Trailer *trailer, const char *name, GElf_Shdr header)
{
    header.sh_name = add_name(&trailer->names, name);
    VEC_PUSH(trailer->bytes->arena, trailer->out->sections, header);
    return trailer->out->sections.count - 1;
}

static size_t add_part(Trailer *trailer, const char *name, Part part, uint32_t type, uint64_t alignment)
{
    const ElfOutput *out = trailer->out;
    if (!part_size(out, part))
        return 0;
    return add_section(trailer, name,
                       (GElf_Shdr){.sh_type = type,
                                   SHF_ALLOC | (part == PART_CODE ? SHF_EXECINSTR : 0U),
                                   out->address + out->parts[part],
                                   out->offset + out->parts[part],
                                   part_size(out, part),
                                   .sh_addralign = alignment});
}

/* A buffer that starts as a section's contents. */
static Buffer reopen(const Trailer *trailer, size_t index)
{
    const GElf_Shdr *header = &trailer->out->sections.items[index];
    Buffer contents = {.arena = trailer->bytes->arena};
    if (header->sh_type != SHT_NOBITS && header->sh_size)
        put_bytes(&contents, trailer->out->image->file.data + header->sh_offset, header->sh_size);
    return contents;
}

static void replace(Trailer *trailer, size_t index, const Buffer *contents)
{
    put_padding(trailer->bytes, trailer->out->image->word_size);
    trailer->out->sections.items[index].sh_offset = trailer->offset + trailer->bytes->size;
    trailer->out->sections.items[index].sh_size = contents->size;
    put_bytes(trailer->bytes, contents->data, contents->size);
}

static void put_symbol(Buffer *out, size_t word, const GElf_Sym *symbol)
{
    put_uint(out, symbol->st_name, 4);
    if (word == 4)
        put_uint(out, symbol->st_size << 32 | symbol->st_value, 8);
    put_uint(out, (uint64_t)symbol->st_shndx << 16 | symbol->st_info, 4);
    if (word == 8) {
        put_uint(out, symbol->st_value, 8);
        put_uint(out, symbol->st_size, 8);
    }
}

static size_t find_symbol_table(Trailer *trailer)
{
    const Image *image = trailer->out->image;
    for (size_t i = 1; i < image->sections.count; i++) {
        const GElf_Shdr *header = &image->sections.items[i].header;
        if (header->sh_type == SHT_SYMTAB && header->sh_link && header->sh_link < image->sections.count)
            return i;
    }
    size_t names = add_section(trailer, ".strtab", (GElf_Shdr){.sh_type = SHT_STRTAB, .sh_addralign = 1});
    return add_section(trailer, ".symtab",
                       (GElf_Shdr){.sh_type = SHT_SYMTAB,
                                   .sh_link = (uint32_t)names,
                                   1,
                                   image->word_size,
                                   gelf_fsize(image->elf, ELF_T_SYM, 1, EV_CURRENT)});
}

/* The new symbols are weak, not local, so that they can follow the old ones without renumbering any. */
static void add_symbols(Trailer *trailer, size_t code_section)
{
    size_t word = trailer->out->image->word_size, table = find_symbol_table(trailer);
    size_t names_section = trailer->out->sections.items[table].sh_link;
    bool shares_names = names_section == trailer->out->image->section_names;
    Buffer symbols = reopen(trailer, table), own_names = reopen(trailer, names_section);
    Buffer *names = shares_names ? &trailer->names : &own_names;
    if (!symbols.size)
        put_symbol(&symbols, word, &(GElf_Sym){.st_name = add_name(names, "")});
    VEC_EACH (symbol, trailer->out->symbols)
        put_symbol(&symbols, word,
                   &(GElf_Sym){add_name(names, symbol->name), GELF_ST_INFO(STB_WEAK, STT_FUNC), 0,
                               (uint16_t)code_section, symbol->address, symbol->size});
    replace(trailer, table, &symbols);
    if (!shares_names)
        replace(trailer, names_section, names);
}

static void add_sections(Trailer *trailer)
{
    const ElfOutput *out = trailer->out;
    const Image *image = out->image;

    trailer->names = reopen(trailer, image->section_names);
    for (size_t i = 0; (part_size(out, PART_FRAMES) || part_size(out, PART_ARM_INDEX)) && i < image->sections.count;
         i++) {
        const char *name = image->sections.items[i].name;
        GElf_Shdr *header = &trailer->out->sections.items[i];
        bool is_old_index = is_exception_index(image, header->sh_type) && part_size(out, PART_ARM_INDEX);
        if (is_old_index || strcmp(name, ".eh_frame") == 0 || strcmp(name, ".eh_frame_hdr") == 0)
            header->sh_name = add_name(&trailer->names, arena_printf(image->arena, ".inlay.old%s", name));
        if (is_old_index)
            header->sh_type = SHT_PROGBITS;
    }
    add_part(trailer, ".inlay.mark", PART_MARK, SHT_PROGBITS, 1);
    size_t code_section = add_part(trailer, CODE_SECTION, PART_CODE, SHT_PROGBITS, 1);
    add_part(trailer, ".inlay.tables", PART_TABLES, SHT_PROGBITS, 1);
    add_part(trailer, ".inlay.except_table", PART_HANDLERS, SHT_PROGBITS, 1);
    add_part(trailer, ".eh_frame", PART_FRAMES, SHT_PROGBITS, image->word_size);
    add_part(trailer, ".eh_frame_hdr", PART_FRAME_INDEX, SHT_PROGBITS, 4);
    add_part(trailer, ".inlay.extab", PART_ARM_TABLES, SHT_PROGBITS, 1);
    if (add_part(trailer, ".ARM.exidx", PART_ARM_INDEX, SHT_ARM_EXIDX, 4)) {
        VEC_LAST(trailer->out->sections).sh_flags |= SHF_LINK_ORDER;
        VEC_LAST(trailer->out->sections).sh_link = (uint32_t)code_section;
    }
    add_section(trailer, ".inlay.bss",
                (GElf_Shdr){.sh_type = SHT_NOBITS,
                            SHF_ALLOC | SHF_WRITE,
                            out->data_address,
                            align_up(out->offset + out->segment.size, out->page_size),
                            out->data_size,
                            .sh_addralign = out->page_size});
    if (out->map.size)
        replace(trailer, add_section(trailer, MAP_SECTION, (GElf_Shdr){.sh_type = SHT_PROGBITS, .sh_addralign = 1}),
                &(Buffer){.data = (uint8_t *)out->map.data, .size = out->map.size});
    add_symbols(trailer, code_section);
    replace(trailer, image->section_names, &trailer->names);
    put_padding(trailer->bytes, image->word_size);
}

static void put_section(Buffer *out, size_t word, const GElf_Shdr *section)
{
    put_uint(out, (uint64_t)section->sh_type << 32 | section->sh_name, 8);
    put_uint(out, section->sh_flags, word);
    put_uint(out, section->sh_addr, word);
    put_uint(out, section->sh_offset, word);
    put_uint(out, section->sh_size, word);
    put_uint(out, (uint64_t)section->sh_info << 32 | section->sh_link, 8);
    put_uint(out, section->sh_addralign, word);
    put_uint(out, section->sh_entsize, word);
}

size_t put_sections(ElfOutput *out, Buffer *trailer, uint64_t trailer_offset)
{
    add_sections(&(Trailer){out, trailer, .offset = trailer_offset});
    size_t start = trailer->size;
    VEC_EACH (section, out->sections)
        put_section(trailer, out->image->word_size, section);
    return start;
}
