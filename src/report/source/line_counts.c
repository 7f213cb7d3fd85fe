/* line_counts.c: within one function, a line ran as often as its busiest instruction. Copies of the line in other
 * functions, inlined or instantiated, ran at other times, so those add up. */
#include "report/source/line_counts.h"
#include "base/sorted.h"

#include <stdlib.h>

const RegionCounts *walk_on(RegionWalk *walk)
{
    const ModuleMap *map = &walk->module->module->map;
    for (arena_free(&walk->scratch); walk->next < map->regions.count;) {
        const MapPack *pack = &map->packs.items[walk->pack];
        RegionCounts **solved = walk->module->packs[walk->pack].counts;
        size_t index = walk->next - pack->first_region;
        walk->idle = (RegionCounts){.region = &map->regions.items[walk->next++]};
        walk->pack += index + 1 == pack->region_count;
        if (!walk->idle.region->graph.size)
            continue;
        if (solved && solved[index])
            return solved[index];
        if (map_decode_graph(&walk->scratch, walk->idle.region, &walk->idle.graph)) {
            walk->idle.flow = flow_counts_new(&walk->scratch, &walk->idle.graph);
            return &walk->idle;
        }
    }
    arena_free(&walk->scratch);
    return NULL;
}

typedef struct {
    const char *path;
    FileUse use;
    uint32_t *id;
} Mention;

static int compare_mentions(const void *left, const void *right)
{
    return strcmp(((const Mention *)left)->path, ((const Mention *)right)->path);
}

uint32_t **list_source_files(Arena *arena, ModuleList modules, FileTest *test, const ReportRequest *request,
                             SourceFiles *files)
{
    Arena scratch = {0};
    uint32_t **ids = ARENA_NEW(arena, uint32_t *, modules.count);
    VEC(Mention) mentions = {0};
    for (size_t i = 0; i < modules.count; i++) {
        const ProfileModule *module = modules.items[i]->module;
        ids[i] = ARENA_NEW(arena, uint32_t, module->map.files.count);
        for (uint32_t file = 0; file < module->map.files.count; file++) {
            const char *path = module->map.files.items[file];
            ids[i][file] = NO_FILE;
            if (test(request, &module->map, path))
                VEC_PUSH(&scratch, mentions, (Mention){path, {module, file}, &ids[i][file]});
        }
    }
    if (mentions.count)
        qsort(mentions.items, mentions.count, sizeof(Mention), compare_mentions);
    VEC_EACH (mention, mentions) {
        if (!files->count || strcmp(VEC_LAST(*files).path, mention->path) != 0)
            VEC_PUSH(arena, *files, (SourceFile){.path = mention->path});
        VEC_PUSH(arena, VEC_LAST(*files).uses, mention->use);
        *mention->id = (uint32_t)files->count - 1;
    }
    arena_free(&scratch);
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

void add_line_parts(Arena *arena, LineParts *parts, const ModuleMap *map, const uint32_t *files,
                    const RegionCounts *region)
{
    size_t first = parts->count;
    VEC_EACH (block, region->graph.blocks) {
        uint64_t address = block->address;
        if (!region->flow.instructions[block->first] && map_filler_at(map, address))
            continue;
        size_t next_row = VEC_COUNT_BELOW(map->lines, address + 1);
        for (uint32_t i = block->first; i < block->first + block->instructions; i++) {
            while (next_row < map->lines.count && map->lines.items[next_row].address <= address)
                next_row++;
            MapLine row = next_row ? map->lines.items[next_row - 1] : (MapLine){0};
            uint64_t count = region->flow.instructions[i];
            if (row.line && files[row.file] != NO_FILE)
                add_part(arena, parts, first, (LinePart){line_key(files[row.file], row.line), count, count});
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

void sum_line_parts(Arena *arena, LineParts parts, SourceFiles files)
{
    VEC_SORT(parts);
    VEC_EACH (part, parts) {
        SourceFile *file = &files.items[part->key >> 32];
        if (part == parts.items || part->key != part[-1].key)
            VEC_PUSH(arena, file->lines, (CountedLine){.number = (uint32_t)part->key});
        VEC_LAST(file->lines).count += part->count;
        VEC_LAST(file->lines).executed += part->executed;
        file->executed += part->executed;
    }
}
