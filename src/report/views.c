#include "report/views.h"
#include "report/filter.h"

FunctionList functions_that_ran(Arena *arena, const Counts *counts)
{
    FunctionList functions = {0};
    for (size_t i = 0; i < counts->modules.count; i++) {
        const ModuleCounts *module = &counts->modules.items[i];
        const ModuleMap *map = &module->module->map;
        for (size_t pack = 0; pack < map->packs.count; pack++) {
            RegionCounts **regions = module->packs[pack].counts;
            for (size_t id = 0; regions && id < map->packs.items[pack].region_count; id++)
                if (regions[id] && regions[id]->executed)
                    VEC_PUSH(arena, functions, (Function){map, regions[id]});
        }
    }
    return functions;
}

FunctionList functions_that_pass(Arena *arena, const Report *report)
{
    FunctionList all = functions_that_ran(arena, &report->counts), passed = {0};
    if (!has_filters(report->request))
        return all;
    VEC_EACH (function, all)
        if (function_passes(report, function_of_region(report, function->map, function->counts->region)))
            VEC_PUSH(arena, passed, *function);
    return passed;
}
