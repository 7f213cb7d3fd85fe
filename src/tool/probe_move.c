/* probe_move.c: move a tool's probes to where firmware has room for them.
 *
 * They are compiled to keep every address in a word of its own, and the linker's relocations tell which words those
 * are. Code goes to flash and variables to RAM, so each word follows the symbol that it was made from. */
#include "tool/probe_image.h"

#include <gelf.h>

static void add_address_words(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, ProbeImage *image)
{
    Elf_Data *data = elf_getdata(section, NULL), *symbols = elf_getdata(elf_getscn(elf, header->sh_link), NULL);
    GElf_Rel relocation;
    GElf_Sym symbol;
    for (int i = 0; gelf_getrel(data, i, &relocation); i++) {
        uint64_t offset = relocation.r_offset - image->start;
        if (GELF_R_TYPE(relocation.r_info) == image->target->probes->address_relocation &&
            offset + sizeof(uint32_t) <= image->bytes.size &&
            gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) && symbol.st_value >= image->start)
            VEC_PUSH(image->bytes.arena, image->address_words,
                     (AddressWord){(uint32_t)offset, symbol.st_value >= probe_header(image)->data});
    }
}

void probe_image_find_addresses(Elf *elf, ProbeImage *image)
{
    GElf_Shdr header, subject;
    image->alignment = sizeof(uint64_t);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        if ((header.sh_flags & SHF_ALLOC) && header.sh_addralign > image->alignment)
            image->alignment = header.sh_addralign;
        if (header.sh_type == SHT_REL && gelf_getshdr(elf_getscn(elf, header.sh_info), &subject) &&
            (subject.sh_flags & SHF_ALLOC))
            add_address_words(elf, section, &header, image);
    }
}

ProbeImage *probe_image_moved(Arena *arena, const ProbeImage *image, uint64_t code, uint64_t data)
{
    uint64_t code_shift = code - image->start, data_shift = data - probe_header(image)->data;
    ProbeImage *moved = arena_copy(arena, image, sizeof *image);
    moved->start = code;
    moved->bytes.data = arena_copy(arena, image->bytes.data, image->bytes.size);
    moved->symbols.items = arena_copy(arena, image->symbols.items, image->symbols.count * sizeof(ProbeSymbol));
    VEC_EACH (word, image->address_words) {
        uint8_t *at = moved->bytes.data + word->offset;
        store_uint(at, load_uint(at, sizeof(uint32_t)) + (word->is_variable ? data_shift : code_shift),
                   sizeof(uint32_t));
    }
    VEC_EACH (symbol, moved->symbols)
        if (!symbol->is_per_thread)
            symbol->address += symbol->address >= probe_header(image)->data ? data_shift : code_shift;
    return moved;
}
