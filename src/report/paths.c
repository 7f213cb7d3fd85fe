#include "report/paths.h"
#include "base/keys.h"

#include <inttypes.h>

/* Adds a word to a list, unless it is there already. */
static const char *with_word(Arena *arena, const char *list, const char *word)
{
    return strstr(list, word) ? list : arena_printf(arena, "%s%s%s", list, *list ? " " : "", word);
}

static void add_identity(Arena *arena, PathCounts *path, const ModuleMap *map)
{
    char *build_id = ARENA_NEW(arena, char, 2 * map->build_id.size + 1);
    for (size_t i = 0; i < map->build_id.size; i++)
        (void)snprintf(build_id + 2 * i, sizeof "ff", "%02x", map->build_id.data[i]);
    path->build_ids = with_word(arena, path->build_ids, build_id);
    path->hashes = with_word(arena, path->hashes, arena_printf(arena, "%016" PRIx64, map->content_hash));
}

PathList list_paths(Arena *arena, const Counts *counts)
{
    PathList paths = {0};
    Keys names = {0};
    VEC_EACH (module, counts->modules) {
        const ModuleMap *map = &module->module->map;
        if (module->is_counted && !module->executed)
            continue;
        uint32_t id = key_number(arena, &names, map->path, strlen(map->path));
        if (id >= paths.count)
            VEC_PUSH(arena, paths, (PathCounts){.first = module->module, .build_ids = "", .hashes = ""});
        PathCounts *path = &paths.items[id];
        path->executed += module->executed;
        path->executed_without_lines += map->lines.count ? 0 : module->executed;
        if (!is_generated(map))
            add_identity(arena, path, map);
    }
    return paths;
}
