/* modules.c: say what is at an address in a process, and if it is a file's code, provide that file's translation. */
#include "image/lines.h"
#include "run/server.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#define VDSO "[vdso]"

enum { SLOW_TO_TRANSLATE = 4 << 20 };

/* A line of /proc/PID/maps. */
typedef struct {
    uint64_t start, end, offset, inode;
    char permissions[4];
    char *path; /* to be freed */
} Mapping;

/* The kernel writes a line break as \012, but a backslash as it is. So a file that has this very name keeps it. */
static void restore_line_breaks(char *path)
{
    static const char escape[] = "\\012";
    char *at = strstr(path, escape);
    if (!at || access(path, F_OK) == 0)
        return;
    for (; at; at = strstr(at, escape)) {
        *at++ = '\n';
        memmove(at, at + strlen(escape) - 1, strlen(at + strlen(escape) - 1) + 1);
    }
}

static bool parse_mapping(char *line, uint64_t address, Mapping *out)
{
    static const char deleted[] = " (deleted)";
    char *at;
    out->start = strtoull(line, &at, 16);
    out->end = strtoull(at + 1, &at, 16);
    if (address < out->start || address >= out->end || strlen(at) < sizeof " rwxp")
        return false;
    memcpy(out->permissions, at + 1, sizeof out->permissions);
    out->offset = strtoull(at + sizeof " rwxp", &at, 16);
    at += 1 + strcspn(at + 1, " ");
    out->inode = strtoull(at, &at, 10);
    at += strspn(at, " ");
    size_t length = strcspn(at, "\n");
    if (length >= sizeof deleted && has_prefix(at + length - strlen(deleted), deleted))
        length -= strlen(deleted);
    out->path = strndup(at, length);
    if (out->path)
        restore_line_breaks(out->path);
    return out->path != NULL;
}

/* False if the process's mappings cannot be read. For an address that is not mapped, the path is NULL. */
static bool find_mapping(pid_t tid, uint64_t address, Mapping *out)
{
    char path[64], *line = NULL;
    (void)snprintf(path, sizeof path, "/proc/%d/maps", tid);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return false;
    size_t capacity = 0, lines = 0;
    while (getline(&line, &capacity, maps) > 0 && ++lines && !parse_mapping(line, address, out) &&
           out->start <= address)
        ;
    free(line);
    (void)fclose(maps);
    return lines != 0;
}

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

static bool translate_module(Server *server, Arena *arena, Image *image, CacheKey key, CacheEntry *entry)
{
    Error ignored; /* a file that makes no sense is run as generated code */
    bool shows_progress = server->terminal >= 0 && image->end - image->base >= SLOW_TO_TRANSLATE;
    if (shows_progress)
        dprintf(server->terminal, "inlay: translating %.40s (%zu MiB), which is done only once...",
                basename(image->path), image->file.size >> 20);
    Slice bundle = image_read_tables(image, &ignored)
                       ? make_module_bundle(arena, image, server->target, server->options)
                       : (Slice){0};
    /* What a tool that has failed leaves must not be found again, but the program still has to run. */
    Cache none = {.folder = -1};
    bool is_stored = bundle.size && cache_store(check_tool(server) ? &server->cache : &none, key, bundle, entry);
    if (shows_progress)
        dprintf(server->terminal, "\r\033[K");
    return is_stored;
}

static bool find_or_translate(Server *server, Arena *arena, Image *image, CacheKey key, CacheEntry *entry)
{
    if (cache_find(&server->cache, key, entry))
        return true;
    int turn = cache_await_turn(&server->cache, key);
    bool has_entry = cache_find(&server->cache, key, entry) || translate_module(server, arena, image, key, entry);
    cache_end_turn(&server->cache, key, turn);
    return has_entry;
}

static const ModuleDescriptor *descriptor_of(const ModuleFile *module)
{
    return (const ModuleDescriptor *)module->bundle.contents.data;
}

static const BundleFacts *facts_of(const ModuleFile *module)
{
    return (const BundleFacts *)(module->bundle.contents.data + module->bundle.contents.size) - 1;
}

static void load_bundle(Server *server, ModuleFile *module, Slice file)
{
    Arena scratch = {0};
    Image image;
    Error ignored;
    Activity activity = watch_activity(&scratch, server);
    bool is_usable = image_open(&scratch, module->path, file, &image, &ignored) &&
                     check_translatable(&image, &ignored) &&
                     find_target(image.header.e_machine, image.word_size) == server->target;
    CacheKey key = is_usable ? key_for(server, module->path, file) : (CacheKey){0};
    if (is_usable && image_is_rewritten(&image)) {
        module->flags = AREA_FOREIGN;
    } else if (is_usable && find_or_translate(server, &scratch, &image, key, &module->bundle)) {
        const ModuleDescriptor *descriptor = descriptor_of(module);
        module->flags = AREA_MODULE | (image_is_relocatable(&image) ? 0 : AREA_FIXED);
        module->base = image.base;
        module->end = image.end;
        VEC_EACH (segment, image.segments)
            VEC_PUSH(&server->arena, module->segments, *segment);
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

static const ModuleFile *module_for(Server *server, const char *path, const MappedFile *file)
{
    VEC_EACH (module, server->modules)
        if (is_same_file(&module->status, &file->status))
            return module;
    VEC_PUSH(&server->arena, server->modules,
             (ModuleFile){file->status, .path = arena_printf(&server->arena, "%s", path)});
    load_bundle(server, &VEC_LAST(server->modules), file->bytes);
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
    return module_for(server, VDSO, &file);
}

/* The path may by now name another file, or mean something only under the process's own root. */
static bool map_file_of(pid_t tid, const Mapping *mapping, MappedFile *file)
{
    Arena scratch = {0};
    const char *paths[] = {mapping->path, arena_printf(&scratch, "/proc/%d/root%s", tid, mapping->path),
                           arena_printf(&scratch, "/proc/%d/exe", tid)};
    bool is_found = false;
    for (size_t i = 0; i < COUNT_OF(paths) && !is_found; i++) {
        Error ignored;
        is_found = file_map(paths[i], file, &ignored) && file->status.st_ino == mapping->inode;
        if (!is_found)
            file_unmap(file);
    }
    arena_free(&scratch);
    return is_found;
}

static const ModuleFile *file_module(Server *server, pid_t tid, const Mapping *mapping)
{
    MappedFile file;
    if (!map_file_of(tid, mapping, &file))
        return NULL;
    const ModuleFile *module = module_for(server, mapping->path, &file);
    file_unmap(&file);
    return module;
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

static void describe_module(const ModuleFile *module, const Mapping *mapping, Mailbox *box)
{
    const uint64_t reach = UINT64_C(1792) << 20;
    uint64_t bias = 0;
    box->flags |= module->flags & AREA_FOREIGN;
    if (!find_bias(module, mapping, box->address, &bias))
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
                 : mapping.inode                 ? file_module(server, box->tid, &mapping)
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

FragmentOrigin find_origin(Server *server, const Mailbox *box, const FragmentCode *code)
{
    pid_t tid = box->tid;
    uint64_t entry = code->flow.options.fragment_entry;
    FragmentOrigin origin = {0};
    Mapping mapping = {0};
    MappedFile file;
    if (tid && find_mapping(tid, entry, &mapping) && mapping.path && map_file_of(tid, &mapping, &file)) {
        const ModuleFile *module = module_for(server, mapping.path, &file);
        if (find_bias(module, &mapping, entry, &origin.bias) && is_as_in_file(code, &mapping, file.bytes)) {
            origin.module_plus_one = module->number + 1;
            tell_of_loading(server, box->process, module, origin.bias);
        }
        file_unmap(&file);
    }
    free(mapping.path);
    return origin;
}
