/* finder.c: look in each place where a build's files may be, and take only those that prove to be of that build.
 *
 * The local disk comes first, and debuginfod last. */
#include "report/source/finder.h"
#include "image/limits.h"
#include "report/source/debuginfod.h"

#include <dirent.h>
#include <elfutils/libdwelf.h>
#include <xxhash.h>

struct ModuleFiles {
    const ModuleMap *map;
    const char *build_id;
    bool sought_original, sought_download, sought_debug, sought_dwarf;
    MappedFile bytes;
    Image original; /* `elf` is NULL if there is none */
    Identity debug;
    DwarfFile dwarf, shared_dwarf;
    Scopes *scopes;
};

static ModuleFiles *files_of(Finder *finder, const ModuleMap *map)
{
    VEC_EACH (files, finder->modules)
        if ((*files)->map == map || (is_generated(map) && is_generated((*files)->map)))
            return *files;
    ModuleFiles *files = ARENA_NEW(finder->arena, ModuleFiles, 1);
    *files = (ModuleFiles){map, .build_id = spell_build_id(finder->arena, map->build_id)};
    VEC_PUSH(finder->arena, finder->modules, files);
    return files;
}

static void close_original(ModuleFiles *files)
{
    image_close(&files->original);
    file_unmap(&files->bytes);
}

void finder_close(Finder *finder)
{
    VEC_EACH (files, finder->modules) {
        close_original(*files);
        dwarf_file_close(&(*files)->dwarf);
        dwarf_file_close(&(*files)->shared_dwarf);
    }
    finder->modules.count = 0;
}

static void offer(Finder *finder, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        VEC_PUSH(finder->arena, finder->offered, read_identity(finder->arena, path));
}

/* Files in a debug place may have any names, so all are looked at. Folders within it are not entered. */
static void list_places(Finder *finder)
{
    if (finder->has_listed_places)
        return;
    finder->has_listed_places = true;
    VEC_EACH (place, finder->request->debug_dirs) {
        offer(finder, *place);
        DIR *folder = opendir(*place);
        if (!folder)
            continue;
        for (const struct dirent *entry; (entry = readdir(folder));)
            offer(finder, arena_printf(finder->arena, "%s/%s", *place, entry->d_name));
        closedir(folder);
    }
}

static bool has_code(const Image *image)
{
    VEC_EACH (section, image->sections)
        if ((section->header.sh_flags & SHF_EXECINSTR) && section->header.sh_type == SHT_NOBITS)
            return false;
    return true;
}

/* A debug file and a rewritten file both keep the build id, but not the code. */
static bool is_of_build(const Image *image, Slice wanted)
{
    Slice id = image_note(image, ELF_NOTE_GNU, NT_GNU_BUILD_ID);
    return id.size && id.size == wanted.size && memcmp(id.data, wanted.data, id.size) == 0 && has_code(image) &&
           !image_is_rewritten(image);
}

static bool try_original(Arena *arena, ModuleFiles *files, const char *path)
{
    Error ignored;
    if (!path || !file_map(path, &files->bytes, &ignored))
        return false;
    Slice bytes = files->bytes.bytes;
    if (image_open(arena, path, bytes, &files->original, &ignored) &&
        (is_of_build(&files->original, files->map->build_id) ||
         XXH3_64bits(bytes.data, bytes.size) == files->map->content_hash))
        return true;
    close_original(files);
    return false;
}

const Image *find_local_original(Finder *finder, const ModuleMap *map)
{
    ModuleFiles *files = files_of(finder, map);
    if (!files->sought_original && !is_generated(map) && !try_original(finder->arena, files, map->path)) {
        list_places(finder);
        VEC_EACH (file, finder->offered) {
            bool may_be_it =
                files->build_id ? file->build_id && strcmp(file->build_id, files->build_id) == 0 : !file->build_id;
            if (may_be_it && try_original(finder->arena, files, file->path))
                break;
        }
    }
    files->sought_original = true;
    return files->original.elf ? &files->original : NULL;
}

const Image *find_original(Finder *finder, const ModuleMap *map)
{
    ModuleFiles *files = files_of(finder, map);
    if (!find_local_original(finder, map) && !files->sought_download) {
        files->sought_download = true;
        try_original(finder->arena, files, debuginfod_fetch(finder->arena, FETCH_EXECUTABLE, files->build_id));
    }
    return files->original.elf ? &files->original : NULL;
}

static void consider(Identity candidate, Identity *best, const Identity *owner)
{
    if (is_better_debug_file(&candidate, best, owner))
        *best = candidate;
}

static Identity search_for_debug_file(Finder *finder, const Identity *owner)
{
    Arena *arena = finder->arena;
    Identity best = owner->level ? *owner : (Identity){0};
    if (best.level == TELLS_LINES)
        return best;
    list_places(finder);
    VEC_EACH (file, finder->offered)
        consider(*file, &best, owner);
    VEC_EACH (place, finder->request->debug_dirs) {
        consider(find_debug_file_under(arena, *place, owner), &best, owner);
        if (owner->build_id) /* the place may be the folder .build-id itself */
            consider(read_identity(arena, path_by_build_id(arena, *place, owner->build_id)), &best, owner);
    }
    consider(find_debug_file_under(arena, DEBUG_ROOT, owner), &best, owner);
    consider(read_identity(arena, arena_printf(arena, "%s.debug", owner->path)), &best, owner);
    const char *fetched = best.level < TELLS_LINES ? debuginfod_fetch(arena, FETCH_DEBUG_FILE, owner->build_id) : NULL;
    if (fetched)
        consider(read_identity(arena, fetched), &best, owner);
    return best;
}

Identity find_debug_information(Finder *finder, const ModuleMap *map)
{
    ModuleFiles *files = files_of(finder, map);
    if (!files->sought_debug && !is_generated(map)) {
        const Image *original = find_local_original(finder, map);
        Identity owner = original ? read_identity(finder->arena, original->path) : (Identity){.path = map->path};
        owner.build_id = files->build_id;
        files->debug = search_for_debug_file(finder, &owner);
    }
    files->sought_debug = true;
    return files->debug;
}

/* dwz moves what several debug files share into one more. libdw looks for it only where it was installed. */
static void add_shared_dwarf(Finder *finder, ModuleFiles *files)
{
    const char *name;
    const void *id;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(files->dwarf.dwarf, &name, &id);
    if (size <= 0)
        return;
    Identity owner = {name, .build_id = spell_build_id(finder->arena, (Slice){id, (size_t)size})};
    const char *path = search_for_debug_file(finder, &owner).path;
    if (path && dwarf_file_open(finder->arena, path, &files->shared_dwarf))
        dwarf_setalt(files->dwarf.dwarf, files->shared_dwarf.dwarf);
}

const DwarfFile *find_dwarf(Finder *finder, const ModuleMap *map)
{
    ModuleFiles *files = files_of(finder, map);
    Identity debug = find_debug_information(finder, map);
    if (!files->sought_dwarf && debug.level == TELLS_LINES && dwarf_file_open(finder->arena, debug.path, &files->dwarf))
        add_shared_dwarf(finder, files);
    files->sought_dwarf = true;
    return files->dwarf.dwarf ? &files->dwarf : NULL;
}

Scopes *find_scopes(Finder *finder, const ModuleMap *map)
{
    ModuleFiles *files = files_of(finder, map);
    if (!files->scopes && find_dwarf(finder, map))
        files->scopes = scopes_new(finder->arena, &files->dwarf);
    return files->scopes;
}
