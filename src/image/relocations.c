/* relocations.c: the words that the loader fills in, and the symbols that they import. */
#include "base/sorted.h"
#include "image/tables.h"

static uint64_t word_at(const Image *image, uint64_t address)
{
    Reader in = reader_of(image_bytes_at(image, address));
    return get_uint(&in, image->word_size);
}

static bool get_relocation(const Image *image, Elf_Data *table, bool is_for_plt, int index, GElf_Rela *out)
{
    GElf_Rel plain;
    if (table->d_type == ELF_T_RELA)
        return gelf_getrela(table, index, out);
    if (!gelf_getrel(table, index, &plain))
        return false;
    /* The addend is in the word itself, but a PLT's slot holds the way to the lazy binder instead. */
    bool is_lazy_slot = is_for_plt && GELF_R_SYM(plain.r_info);
    *out = (GElf_Rela){plain.r_offset, plain.r_info, is_lazy_slot ? 0 : (int64_t)word_at(image, plain.r_offset)};
    return true;
}

static bool add_table(Image *image, const SymbolTable *symbols, uint64_t address, uint64_t size, Elf_Type type)
{
    if (!address || !size)
        return true;
    Elf_Data *table = image_table_at(image, address, size, type);
    bool is_for_plt = address == image_dynamic_value(image, DT_JMPREL);
    GElf_Rela entry;
    for (int i = 0; table && get_relocation(image, table, is_for_plt, i, &entry); i++) {
        Relocation relocation = {entry.r_offset, (uint64_t)entry.r_addend, "", .type = GELF_R_TYPE(entry.r_info)};
        GElf_Sym symbol;
        if (GELF_R_SYM(entry.r_info) && gelf_getsym(symbols->symbols, (int)GELF_R_SYM(entry.r_info), &symbol)) {
            relocation.name = symbol_name(symbols, &symbol);
            relocation.is_defined_here = symbol.st_shndx != SHN_UNDEF;
            if (relocation.is_defined_here)
                relocation.value = wrap_address(relocation.value + symbol.st_value, image->word_size);
            else
                VEC_PUSH(image->arena, image->imports, relocation.name);
        }
        VEC_PUSH(image->arena, image->relocations, relocation);
    }
    return table != NULL;
}

static void add_packed(Image *image, uint64_t address)
{
    VEC_PUSH(image->arena, image->relocations, (Relocation){address, word_at(image, address), "", .is_packed = true});
}

/* An even word is an address. An odd one is a bitmap of the words that follow. */
static bool add_packed_table(Image *image, uint64_t address, uint64_t size)
{
    Reader whole = reader_of(image_bytes_at(image, address));
    Reader in = reader_of(get_slice(&whole, address ? size : 0));
    size_t word_size = image->word_size, bitmap_words = 8 * word_size - 1;
    for (uint64_t next = 0; reader_left(&in);) {
        uint64_t word = get_uint(&in, word_size);
        if (!(word & 1)) {
            add_packed(image, word);
            next = word + word_size;
            continue;
        }
        for (size_t i = 0; i < bitmap_words; i++, next += word_size)
            if (word >> (i + 1) & 1)
                add_packed(image, next);
    }
    return !whole.failed;
}

bool read_relocations(Image *image, Error *err)
{
    SymbolTable symbols = dynamic_symbols(image);
    const struct {
        int64_t address_tag, size_tag;
        bool has_addends;
    } tables[] = {
        {DT_RELA, DT_RELASZ, true},
        {DT_REL, DT_RELSZ, false},
        {DT_JMPREL, DT_PLTRELSZ, image_dynamic_value(image, DT_PLTREL) == DT_RELA},
    };
    bool intact = add_packed_table(image, image_dynamic_value(image, DT_RELR), image_dynamic_value(image, DT_RELRSZ));
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        intact &=
            add_table(image, &symbols, image_dynamic_value(image, tables[i].address_tag),
                      image_dynamic_value(image, tables[i].size_tag), tables[i].has_addends ? ELF_T_RELA : ELF_T_REL);
    /* A static program applies its ifunc relocations itself, and only a section says where they are. */
    VEC_EACH (section, image->sections) {
        const GElf_Shdr *header = &section->header;
        if (!image->dynamic.count && (header->sh_flags & SHF_ALLOC) &&
            (header->sh_type == SHT_RELA || header->sh_type == SHT_REL))
            intact &= add_table(image, &symbols, header->sh_addr, header->sh_size,
                                header->sh_type == SHT_RELA ? ELF_T_RELA : ELF_T_REL);
    }
    VEC_SORT(image->relocations);
    return intact || fail_malformed(image, "its relocations lie outside its segments", err);
}

const Relocation *image_relocation_at(const Image *image, uint64_t address)
{
    size_t i = VEC_COUNT_BELOW(image->relocations, address);
    return i < image->relocations.count && image->relocations.items[i].address == address ? &image->relocations.items[i]
                                                                                          : NULL;
}
