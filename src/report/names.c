/* names.c: a place is in the region that has an instruction there, or, where flow was not counted and the regions
 * have no graphs, in the one that starts nearest below it. */
#include "report/names.h"
#include "base/sorted.h"
#include "profile/places.h"

typedef struct {
    FunctionInfo info;
    const char *label; /* once it has been asked for */
} KnownFunction;

typedef struct {
    uint64_t address;
    const ModuleCounts *module;
    const MapRegion *region;
} RegionAt;

typedef struct FunctionIndex {
    VEC(KnownFunction) known;
    Keys entries;
    VEC(FunctionId) at_place; /* for each key in `places` */
    Keys places;
    VEC(RegionAt) generated; /* by address, once it is needed */
} FunctionIndex;

FunctionIndex *function_index_new(Arena *arena)
{
    return ARENA_NEW(arena, FunctionIndex, 1);
}

const char *module_path(const Report *report, uint32_t module)
{
    if (module < report->profile.modules.count)
        return report->profile.modules.items[module].map.path;
    return module == GENERATED_MODULE ? generated_path : "";
}

static FunctionId number_function(const Report *report, InlayPlace entry, RegionAt found)
{
    FunctionIndex *index = report->functions;
    if (module_path(report, entry.module) == generated_path)
        entry.module = GENERATED_MODULE;
    FunctionId id = key_number(report->arena, &index->entries, KEY_OF(entry.module, entry.address));
    if (id == index->known.count)
        VEC_PUSH(report->arena, index->known,
                 (KnownFunction){.info = {entry, module_path(report, entry.module), found.module, found.region}});
    return id;
}

FunctionId function_of_region(const Report *report, const ModuleMap *map, const MapRegion *region)
{
    /* A map is the first member of its module. */
    uint32_t module = (uint32_t)((const ProfileModule *)map - report->profile.modules.items);
    return number_function(report, (InlayPlace){module, region->address},
                           (RegionAt){region->address, &report->counts.modules.items[module], region});
}

static RegionAt find_generated(const Report *report, uint64_t address)
{
    FunctionIndex *index = report->functions;
    if (!index->generated.items) {
        VEC_RESERVE(report->arena, index->generated, 1);
        VEC_EACH (module, report->counts.modules)
            if (is_generated(&module->module->map))
                VEC_EACH (region, module->module->map.regions)
                    VEC_PUSH(report->arena, index->generated, (RegionAt){region->address, module, region});
        VEC_SORT(index->generated);
    }
    size_t count = VEC_COUNT_BELOW(index->generated, address + 1);
    return count ? index->generated.items[count - 1] : (RegionAt){0};
}

static RegionAt find_region(const Report *report, InlayPlace place)
{
    if (place.module == GENERATED_MODULE)
        return find_generated(report, place.address);
    if (place.module >= report->counts.modules.count)
        return (RegionAt){0};
    const ModuleCounts *module = &report->counts.modules.items[place.module];
    const MapRegion *region = counts_function_at(report->arena, module, place.address);
    return region ? (RegionAt){region->address, module, region} : (RegionAt){0};
}

/* A tool reports a fragment by its address in the process, even if it is a file's code. */
static InlayPlace in_origin(const Report *report, InlayPlace place)
{
    const ModuleCounts *fragment =
        place.module == GENERATED_MODULE ? find_generated(report, place.address).module : NULL;
    FragmentOrigin origin = fragment ? fragment->module->origin : (FragmentOrigin){0};
    return origin.module_plus_one ? (InlayPlace){origin.module_plus_one - 1, place.address - origin.bias} : place;
}

FunctionId function_at(const Report *report, InlayPlace place)
{
    FunctionIndex *index = report->functions;
    uint32_t seen = key_number(report->arena, &index->places, KEY_OF(place.module, place.address));
    if (seen == index->at_place.count) {
        place = in_origin(report, place);
        RegionAt found = find_region(report, place);
        place.address = found.region ? found.address : place.address;
        VEC_PUSH(report->arena, index->at_place, number_function(report, place, found));
    }
    return index->at_place.items[seen];
}

size_t function_count(const Report *report)
{
    return report->functions->known.count;
}

FunctionInfo function_info(const Report *report, FunctionId id)
{
    return report->functions->known.items[id].info;
}

static const char *make_label(Arena *arena, const FunctionInfo *info)
{
    if (info->region)
        return function_name(arena, &info->module->module->map, info->region);
    return bare_address_name(arena, info->path, info->place.address);
}

const char *function_label(const Report *report, FunctionId id)
{
    KnownFunction *function = &report->functions->known.items[id];
    if (!function->label)
        function->label = make_label(report->arena, &function->info);
    return function->label;
}

const char *label_at(const Report *report, InlayPlace place)
{
    return function_label(report, function_at(report, place));
}

const RegionCounts *function_counts(const Report *report, FunctionId id)
{
    FunctionInfo info = function_info(report, id);
    if (!info.region)
        return NULL;
    const ModuleMap *map = &info.module->module->map;
    size_t region = (size_t)(info.region - map->regions.items), low = 0, high = map->packs.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(map->packs.items[middle].first_region <= region ? &low : &high) = middle;
    }
    RegionCounts **counts = info.module->packs[low].counts;
    return counts ? counts[region - map->packs.items[low].first_region] : NULL;
}

FunctionId *functions_of_contexts(Arena *arena, const Report *report)
{
    FunctionId *functions = ARENA_NEW(arena, FunctionId, report->results.contexts.count);
    for (size_t i = 0; i < report->results.contexts.count; i++)
        functions[i] = function_at(report, report->results.contexts.items[i].function);
    return functions;
}

SourceLine line_at(const Report *report, InlayPlace place)
{
    if (place.module >= report->profile.modules.count)
        return (SourceLine){0};
    const ModuleMap *map = &report->profile.modules.items[place.module].map;
    size_t count = VEC_COUNT_BELOW(map->lines, place.address + 1);
    MapLine row = count ? map->lines.items[count - 1] : (MapLine){0};
    return row.line ? (SourceLine){map->files.items[row.file], row.line} : (SourceLine){0};
}
