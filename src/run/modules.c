/* modules.c: say what is at an address in a process, and if it is a file's code, provide that file's translation. */
#include "base/sorted.h"
#include "image/lines.h"
#include "run/server.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#define VDSO "[vdso]"

enum { SLOW_TO_TRANSLATE = 4 << 20 };

/* Where a process has run into a file's code. The vDSO has no mapping. */
typedef struct {
    pid_t tid;
    const Mapping *mapping;
    uint64_t address;
} Sighting;

/* All that a translation depends on: the file, its name and debug file, and the options. */
static CacheKey key_for(const Server *server, const char *path, Slice file)
{
    Arena scratch = {0};
    Buffer facts = {.arena = &scratch};
    put_uint(&facts, server->options->tool->hash, sizeof(uint64_t));
    const Selection *selection = &server->options->selection;
    for (size_t i = 0; i < selection->count; i++) {
        put_u8(&facts, selection->patterns[i].kind);
        put_string(&facts, selection->patterns[i].glob);
    }
    const char *debug_file = find_debug_file(&scratch, path);
    put_string(&facts, debug_file ? debug_file : "");
    put_string(&facts, path);
    CacheKey key = cache_key(buffer_slice(&facts), file);
    arena_free(&scratch);
    return key;
}

static const ModuleDescriptor *descriptor_of(const ModuleFile *module)
{
    return (const ModuleDescriptor *)module->bundle.contents.data;
}

static const BundleFacts *facts_of(const ModuleFile *module)
{
    return (const BundleFacts *)(module->bundle.contents.data + module->bundle.contents.size) - 1;
}

/* How far the module is from its own addresses. False unless its code is at `address`. */
static bool find_bias(const ModuleFile *module, const Mapping *mapping, uint64_t address, uint64_t *bias)
{
    uint64_t offset = address - mapping->start + mapping->offset;
    VEC_EACH (segment, module->segments) {
        *bias = address - (segment->p_vaddr + offset - segment->p_offset);
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && offset - segment->p_offset < segment->p_filesz &&
            !(*bias && (module->flags & AREA_FIXED)))
            return true;
    }
    return false;
}

static Neighbours find_neighbours(const Server *server, Arena *arena, const ModuleFile *module,
                                  const Sighting *sighting)
{
    Neighbours neighbours = {0};
    if (sighting->mapping && find_bias(module, sighting->mapping, sighting->address, &neighbours.bias))
        neighbours.mappings = list_mappings(arena, sighting->tid);
    VEC_EACH (other, server->modules)
        if (other->flags & AREA_MODULE)
            VEC_PUSH(arena, neighbours.counters,
                     (Span){descriptor_of(other)->preferred_offset,
                            sizeof(ChunkHeader) + descriptor_of(other)->counter_count * sizeof(uint64_t)});
    VEC_SORT(neighbours.counters);
    return neighbours;
}

static bool translate_module(Server *server, Arena *arena, Image *image, CacheKey key, ModuleFile *module,
                             const Sighting *sighting)
{
    Neighbours neighbours = find_neighbours(server, arena, module, sighting);
    Error ignored; /* a file that makes no sense is run as generated code */
    bool shows_progress = server->terminal >= 0 && image->end - image->base >= SLOW_TO_TRANSLATE;
    if (shows_progress)
        dprintf(server->terminal, "inlay: translating %.40s (%zu MiB), which is done only once...",
                basename(image->path), image->file.size >> 20);
    Slice bundle = image_read_tables(image, &ignored)
                       ? make_module_bundle(arena, image, server->target, server->options, &neighbours)
                       : (Slice){0};
    /* What a tool that has failed leaves must not be found again, but the program still has to run. */
    Cache none = {.folder = -1};
    bool is_stored =
        bundle.size && cache_store(check_tool(server) ? &server->cache : &none, key, bundle, &module->bundle);
    if (shows_progress)
        dprintf(server->terminal, "\r\033[K");
    return is_stored;
}

static bool find_or_translate(Server *server, Arena *arena, Image *image, CacheKey key, ModuleFile *module,
                              const Sighting *sighting)
{
    if (cache_find(&server->cache, key, &module->bundle))
        return true;
    int turn = cache_await_turn(&server->cache, key);
    bool has_entry = cache_find(&server->cache, key, &module->bundle) ||
                     translate_module(server, arena, image, key, module, sighting);
    cache_end_turn(&server->cache, key, turn);
    return has_entry;
}

static void load_bundle(Server *server, ModuleFile *module, Slice file, const Sighting *sighting)
{
    Arena scratch = {0};
    Image image;
    Error ignored;
    Activity activity = watch_activity(&scratch, server);
    bool is_open = image_open(&scratch, module->path, file, &image, &ignored);
    if (is_open)
        image_drop_far_zeros(&image);
    bool is_usable = is_open && check_translatable(&image, &ignored) &&
                     find_target(image.header.e_machine, image.word_size) == server->target;
    CacheKey key = is_usable ? key_for(server, module->path, file) : (CacheKey){0};
    for (size_t i = 0; is_usable && i < image.segments.count; i++)
        VEC_PUSH(&server->arena, module->segments, image.segments.items[i]);
    if (is_usable && image_is_rewritten(&image)) {
        module->flags = AREA_FOREIGN;
    } else if (is_usable && find_or_translate(server, &scratch, &image, key, module, sighting)) {
        const ModuleDescriptor *descriptor = descriptor_of(module);
        module->flags = AREA_MODULE | (image_is_relocatable(&image) ? 0 : AREA_FIXED);
        module->base = image.base;
        module->end = image.end;
        uint64_t offset = server->writer->header->end;
        module->number = writer_add_module(
            server->writer, (Slice){module->bundle.contents.data + descriptor->map, descriptor->map_size});
        if (module->number != NO_NUMBER)
            tell_consumer(server, NOTICE_MODULE,
                          (Notice){.module = module->number, .offset = offset, descriptor->map_size}, (Slice){0});
        note_counter_count(server, module->number, descriptor->counter_count);
        server->session.shared->matched_patterns |= facts_of(module)->matched_patterns;
    }
    image_close(&image);
    report_activity(server, activity);
    arena_free(&scratch);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static const ModuleFile *module_for(Server *server, const char *path, const MappedFile *file, const Sighting *sighting)
{
    VEC_EACH (module, server->modules)
        if (is_same_file(&module->status, &file->status))
            return module;
    VEC_PUSH(&server->arena, server->modules,
             (ModuleFile){file->status, .path = arena_printf(&server->arena, "%s", path)});
    load_bundle(server, &VEC_LAST(server->modules), file->bytes, sighting);
    return &VEC_LAST(server->modules);
}

/* Every process gets the same vDSO, so this one's will do. Its section headers come last. */
static const ModuleFile *vdso_module(Server *server)
{
    const GElf_Ehdr *header = (const GElf_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return NULL;
    MappedFile file = {
        .bytes = {(const uint8_t *)header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize}};
    return module_for(server, VDSO, &file, &(Sighting){0});
}

static const ModuleFile *file_module(Server *server, const Sighting *sighting)
{
    MappedFile file;
    if (!map_file_of(sighting->tid, sighting->mapping, &file))
        return NULL;
    const ModuleFile *module = module_for(server, sighting->mapping->path, &file, sighting);
    file_unmap(&file);
    return module;
}

static void describe_module(const ModuleFile *module, const Mapping *mapping, Mailbox *box)
{
    const uint64_t reach = UINT64_C(1792) << 20;
    uint64_t bias = 0;
    box->flags |= module->flags & AREA_FOREIGN;
    if (!(module->flags & AREA_MODULE) || !find_bias(module, mapping, box->address, &bias))
        return;
    box->flags |= module->flags;
    box->module = module->number;
    box->descriptor = module->bundle.descriptor;
    box->size = module->bundle.contents.size;
    box->identity = descriptor_of(module)->identity;
    box->address = bias + module->base;
    box->place = bias + facts_of(module)->place;
    box->extent = facts_of(module)->extent;
    box->reach = bias + module->end > reach ? align_up(bias + module->end - reach, PROFILE_PAGE) : 0;
    box->reach_end = bias + module->base + reach;
}

static void tell_of_loading(Server *server, uint32_t process, const ModuleFile *module, uint64_t bias)
{
    Notice notice = {process, .module = module->number, .address = module->base + bias,
                     .size = module->end - module->base};
    tell_consumer(server, NOTICE_LOADED, notice, (Slice){0});
}

bool answer_code(Server *server, Mailbox *box)
{
    bool may_be_module = box->flags & AREA_MODULE;
    server->fragments.latest_file.process = NO_ID; /* another file may have taken its place */
    Mapping mapping = {0};
    if (!box->tid || !find_mapping(box->tid, box->address, &mapping))
        return false;
    box->flags = 0;
    if (!mapping.path)
        return true;
    box->start = mapping.start;
    box->end = mapping.end;
    box->flags = (mapping.permissions[1] == 'w' ? AREA_WRITABLE : 0) |
                 (mapping.permissions[2] == 'x' ? AREA_EXECUTABLE : 0) |
                 (mapping.permissions[3] == 's' ? AREA_SHARED : 0);
    const ModuleFile *module = NULL;
    if (may_be_module && box->flags == AREA_EXECUTABLE)
        module = strcmp(mapping.path, VDSO) == 0 ? vdso_module(server)
                 : mapping.inode                 ? file_module(server, &(Sighting){box->tid, &mapping, box->address})
                                                 : NULL;
    if (module)
        describe_module(module, &mapping, box);
    if (mapping.inode && !(box->flags & AREA_SHARED))
        box->flags |= AREA_FILE;
    if (module && (box->flags & AREA_MODULE))
        tell_of_loading(server, box->process, module, box->address - module->base);
    free(mapping.path);
    return true;
}

static bool is_as_in_file(const FragmentCode *code, const Mapping *mapping, Slice file)
{
    VEC_EACH (insn, code->flow.insns) {
        uint64_t offset = insn->address - mapping->start + mapping->offset;
        if (offset >= file.size || insn->length > file.size - offset ||
            memcmp(file.data + offset, image_bytes_at(&code->image, insn->address).data, insn->length) != 0)
            return false;
    }
    return true;
}

static bool open_latest_file(LatestFile *latest, const Mailbox *box, uint64_t address)
{
    free(latest->mapping.path);
    file_unmap(&latest->file);
    *latest = (LatestFile){.process = box->process};
    return box->tid && find_mapping(box->tid, address, &latest->mapping) && latest->mapping.path &&
           map_file_of(box->tid, &latest->mapping, &latest->file);
}

FragmentOrigin find_origin(Server *server, const Mailbox *box, const FragmentCode *code)
{
    LatestFile *latest = &server->fragments.latest_file;
    const Mapping *mapping = &latest->mapping;
    uint64_t entry = code->flow.options.fragment_entry, bias;
    bool is_there = latest->process == box->process && entry >= mapping->start && entry < mapping->end &&
                    is_as_in_file(code, mapping, latest->file.bytes);
    if (!is_there && !(open_latest_file(latest, box, entry) && is_as_in_file(code, mapping, latest->file.bytes)))
        return (FragmentOrigin){0};
    const ModuleFile *module = module_for(server, mapping->path, &latest->file, &(Sighting){box->tid, mapping, entry});
    if (!(module->flags & AREA_MODULE) || !find_bias(module, mapping, entry, &bias))
        return (FragmentOrigin){0};
    tell_of_loading(server, box->process, module, bias);
    return (FragmentOrigin){.module_plus_one = module->number + 1, .bias = bias};
}
