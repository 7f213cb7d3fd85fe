/* line_counts.c: within one function, a line ran as often as its busiest instruction. Copies of the line in other
 * functions, inlined or instantiated, ran at other times, so those add up. */
#include "report/source/line_counts.h"
#include "base/sorted.h"

#include <stdlib.h>

typedef struct {
    uint64_t key; /* the file's index, and then the line */
    uint64_t count, executed;
} LinePart;

typedef VEC(LinePart) LineParts;

typedef struct {
    const char *path;
    FileUse use;
    uint32_t *id;
} Mention;

static int compare_mentions(const void *left, const void *right)
{
    return strcmp(((const Mention *)left)->path, ((const Mention *)right)->path);
}

/* Gives, for each module, the index in `files` of each of its own. */
static uint32_t **list_files(Arena *arena, Arena *scratch, const Counts *counts, SourceFiles *files)
{
    uint32_t **ids = ARENA_NEW(scratch, uint32_t *, counts->modules.count);
    VEC(Mention) mentions = {0};
    for (size_t i = 0; i < counts->modules.count; i++) {
        const ProfileModule *module = counts->modules.items[i].module;
        ids[i] = ARENA_NEW(scratch, uint32_t, module->map.files.count);
        for (uint32_t file = 0; file < module->map.files.count; file++)
            VEC_PUSH(scratch, mentions, (Mention){module->map.files.items[file], {module, file}, &ids[i][file]});
    }
    if (mentions.count)
        qsort(mentions.items, mentions.count, sizeof(Mention), compare_mentions);
    VEC_EACH (mention, mentions) {
        if (!files->count || strcmp(VEC_LAST(*files).path, mention->path) != 0)
            VEC_PUSH(arena, *files, (SourceFile){.path = mention->path});
        VEC_PUSH(arena, VEC_LAST(*files).uses, mention->use);
        *mention->id = (uint32_t)files->count - 1;
    }
    return ids;
}

static void add_part(Arena *arena, LineParts *parts, size_t first, LinePart part)
{
    LinePart *last = parts->count > first ? &VEC_LAST(*parts) : NULL;
    if (!last || last->key != part.key) {
        VEC_PUSH(arena, *parts, part);
        return;
    }
    last->executed += part.executed;
    last->count = part.count > last->count ? part.count : last->count;
}

static void add_region(Arena *arena, LineParts *parts, const ModuleMap *map, const uint32_t *ids,
                       const RegionCounts *region)
{
    size_t first = parts->count;
    VEC_EACH (block, region->graph.blocks) {
        uint64_t address = block->address;
        size_t next_row = VEC_COUNT_BELOW(map->lines, address + 1);
        for (uint32_t i = block->first; i < block->first + block->instructions; i++) {
            while (next_row < map->lines.count && map->lines.items[next_row].address <= address)
                next_row++;
            MapLine row = next_row ? map->lines.items[next_row - 1] : (MapLine){0};
            uint64_t count = region->flow.instructions[i];
            if (row.line)
                add_part(arena, parts, first, (LinePart){(uint64_t)ids[row.file] << 32 | row.line, count, count});
            address += region->graph.lengths.items[i];
        }
    }
    size_t end = parts->count;
    if (end > first)
        sort_by_address(parts->items + first, end - first, sizeof(LinePart));
    parts->count = first;
    for (size_t i = first; i < end; i++)
        add_part(arena, parts, first, parts->items[i]);
}

static void add_module(Arena *arena, LineParts *parts, const ModuleCounts *module, const uint32_t *ids)
{
    const ModuleMap *map = &module->module->map;
    for (size_t pack = 0; map->lines.count && pack < map->packs.count; pack++) {
        for (size_t i = 0; i < map->packs.items[pack].region_count; i++) {
            Arena scratch = {0};
            RegionCounts idle = {.region = &map->regions.items[map->packs.items[pack].first_region + i]};
            if (module->packs[pack].counts && module->packs[pack].counts[i]) {
                add_region(arena, parts, map, ids, module->packs[pack].counts[i]);
            } else if (map_decode_graph(&scratch, idle.region, &idle.graph)) {
                idle.flow = flow_counts_new(&scratch, &idle.graph);
                add_region(arena, parts, map, ids, &idle);
            }
            arena_free(&scratch);
        }
    }
}

SourceFiles count_source_lines(Arena *arena, const Counts *counts)
{
    Arena scratch = {0};
    SourceFiles files = {0};
    uint32_t **ids = list_files(arena, &scratch, counts, &files);
    LineParts parts = {0};
    for (size_t i = 0; i < counts->modules.count; i++)
        add_module(&scratch, &parts, &counts->modules.items[i], ids[i]);
    VEC_SORT(parts);
    VEC_EACH (part, parts) {
        SourceFile *file = &files.items[part->key >> 32];
        if (part == parts.items || part->key != part[-1].key)
            VEC_PUSH(arena, file->lines, (CountedLine){.number = (uint32_t)part->key});
        VEC_LAST(file->lines).count += part->count;
        VEC_LAST(file->lines).executed += part->executed;
        file->executed += part->executed;
    }
    arena_free(&scratch);
    return files;
}
