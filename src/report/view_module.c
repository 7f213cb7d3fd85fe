/* view_module.c: counts by path, with the identity of the file that was there. */
#include "report/views.h"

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

static PathCounts *find_path(Arena *arena, PathList *paths, const ProfileModule *module)
{
    VEC_EACH (path, *paths)
        if (strcmp(path->first->map.path, module->map.path) == 0)
            return path;
    VEC_PUSH(arena, *paths, (PathCounts){.first = module, .build_ids = "", .hashes = ""});
    return &VEC_LAST(*paths);
}

PathList paths_that_ran(Arena *arena, const Counts *counts)
{
    PathList paths = {0};
    VEC_EACH (module, counts->modules) {
        const ModuleMap *map = &module->module->map;
        if (!module->executed)
            continue;
        PathCounts *path = find_path(arena, &paths, module->module);
        path->executed += module->executed;
        path->executed_without_lines += map->lines.count ? 0 : module->executed;
        if (!is_generated(map))
            add_identity(arena, path, map);
    }
    return paths;
}

static bool add_modules(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    const Counts *counts = &report->counts;
    PathList paths = paths_that_ran(table->arena, counts);
    VEC_EACH (path, paths)
        TABLE_ADD(table, {.text = path->first->map.path}, {path->executed}, {.text = path->build_ids},
                  {.text = path->hashes});
    return true;
}

const View view_module = {
    .name = "module",
    .summary = "programs and libraries",
    .columns = {{"module", COLUMN_TEXT},
                {"instructions", COLUMN_COST},
                {"build_id", COLUMN_DETAIL},
                {"hash", COLUMN_DETAIL}},
    .add_rows = add_modules,
};
