/* sharing.c: refuse a tool whose parts share a variable, since each has a copy of its own and would read the wrong one.
 *
 * The tool is compiled once more, whole, with a section for each function and variable. A part then uses the sections
 * that relocations lead to from its own functions. Constants are not in writable sections, and may be shared. */
#include "tool/compile.h"

#include <gelf.h>
#include <inlay/tool.h>

enum { BY_PROBES = 1, BY_CONFIGURE = 2, BY_WHERE = 4, BY_RESULTS = 8 };

typedef struct {
    uint64_t offset;
    size_t section;
} Link;

typedef struct {
    VEC(Link) links;
    GElf_Shdr header;
    unsigned users;
} Section;

typedef struct {
    Elf *elf;
    Section *sections;
    size_t section_count;
    Elf_Data *symbols;
    size_t names;
} Survey;

/* Gives its name, or NULL after the last. */
static const char *read_symbol(const Survey *survey, size_t index, GElf_Sym *out)
{
    if (!gelf_getsym(survey->symbols, (int)index, out))
        return NULL;
    out->st_shndx = out->st_shndx < survey->section_count ? out->st_shndx : SHN_UNDEF;
    return elf_strptr(survey->elf, survey->names, out->st_name);
}

static void read_links(Arena *arena, Survey *survey, size_t index)
{
    const GElf_Shdr *header = &survey->sections[index].header;
    Elf_Data *data = elf_getdata(elf_getscn(survey->elf, index), NULL);
    GElf_Rela entry;
    GElf_Sym symbol;
    for (int i = 0; header->sh_info < survey->section_count && gelf_getrela(data, i, &entry); i++)
        if (read_symbol(survey, GELF_R_SYM(entry.r_info), &symbol))
            VEC_PUSH(arena, survey->sections[header->sh_info].links, (Link){entry.r_offset, symbol.st_shndx});
}

static void read_sections(Arena *arena, Survey *survey)
{
    survey->sections = ARENA_NEW(arena, Section, survey->section_count);
    for (size_t i = 0; i < survey->section_count; i++) {
        GElf_Shdr *header = &survey->sections[i].header;
        if (gelf_getshdr(elf_getscn(survey->elf, i), header) && header->sh_type == SHT_SYMTAB) {
            survey->symbols = elf_getdata(elf_getscn(survey->elf, i), NULL);
            survey->names = header->sh_link;
        }
    }
    for (size_t i = 0; i < survey->section_count; i++)
        if (survey->sections[i].header.sh_type == SHT_RELA)
            read_links(arena, survey, i);
}

static void mark(Survey *survey, size_t index, unsigned user)
{
    Section *section = &survey->sections[index];
    if (section->users & user)
        return;
    section->users |= user;
    VEC_EACH (link, section->links)
        mark(survey, link->section, user);
}

static unsigned user_at(uint64_t member)
{
    return member >= offsetof(InlayTool, start)        ? BY_RESULTS
           : member >= offsetof(InlayTool, instrument) ? BY_WHERE
                                                       : BY_CONFIGURE;
}

static void mark_all(Survey *survey)
{
    GElf_Sym symbol;
    const char *name;
    for (size_t i = 0; (name = read_symbol(survey, i, &symbol)); i++) {
        if (has_prefix(name, "inlay_tool_")) {
            VEC_EACH (link, survey->sections[symbol.st_shndx].links)
                mark(survey, link->section, user_at(link->offset));
        } else if (has_prefix(name, "inlay_") && GELF_ST_TYPE(symbol.st_info) == STT_FUNC) {
            mark(survey, symbol.st_shndx, BY_PROBES);
        }
    }
}

/* Whether the tool has INLAY_SET(variable). The compiler adds a number to the name that this leaves. */
static bool is_set(Arena *arena, const Survey *survey, const char *variable)
{
    const char *wanted = arena_printf(arena, "inlay_sets_%s.", variable), *name;
    GElf_Sym symbol;
    for (size_t i = 0; (name = read_symbol(survey, i, &symbol)); i++)
        if (strstr(arena_printf(arena, "%s.", name), wanted))
            return true;
    return false;
}

/* Or NULL. Every process runs `configure`, so the first part and the results may both read what that has set. */
static const char *find_complaint(Arena *arena, const Survey *survey, const char *name, const GElf_Sym *symbol)
{
    const Section *section = &survey->sections[symbol->st_shndx];
    int type = GELF_ST_TYPE(symbol->st_info);
    bool is_table = section->header.sh_type != SHT_NOBITS && symbol->st_size > sizeof(uint64_t);
    unsigned users = section->users;
    if (!(section->header.sh_flags & SHF_WRITE) || strchr(name, '.') ||
        (type != STT_TLS && (type != STT_OBJECT || is_table)))
        return NULL;
    if (users == (BY_WHERE | BY_RESULTS))
        return "the where part and the results both use it; pass it on with inlay_attach, or set it in `configure`";
    if (!(users & BY_PROBES) || users == BY_PROBES || is_set(arena, survey, name))
        return NULL;
    if (type == STT_TLS)
        return "it is a thread's own; outside the probes, read it in `thread_end` with INLAY_OF_THREAD";
    if (users & BY_CONFIGURE)
        return "a probe and `configure` both use it; declare it with INLAY_SETTING, and pass it on with INLAY_SET";
    return users & BY_RESULTS ? "a probe and the results both use it; declare it with INLAY_PER_THREAD and read it in "
                                "`thread_end` with INLAY_OF_THREAD, or print it in INLAY_ON(program_end, void)"
                              : "a probe and the where part both use it; give the probe its value with inlay_constant";
}

bool check_sharing(Arena *arena, const char *file, Slice object, Error *err)
{
    elf_version(EV_CURRENT);
    Survey survey = {.elf = elf_memory(arena_copy(arena, object.data, object.size), object.size)};
    const char *list = "", *name;
    GElf_Sym symbol;
    if (elf_getshdrnum(survey.elf, &survey.section_count) == 0) {
        read_sections(arena, &survey);
        mark_all(&survey);
    }
    for (size_t i = 0; (name = read_symbol(&survey, i, &symbol)); i++) {
        const char *complaint = find_complaint(arena, &survey, name, &symbol);
        if (complaint && strlen(list) < sizeof err->message)
            list = arena_printf(arena, "%s\n  %s: %s", list, name, complaint);
    }
    elf_end(survey.elf);
    return !*list ||
           fail(err, "%s: the parts of a tool run in different processes, and share no variables:%s", file, list);
}
