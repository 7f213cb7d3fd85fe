/* views.c: the views that show counts as they are. In all of them `instructions` means instructions executed. */
#include "report/views.h"
#include "profile/places.h"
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

static bool add_functions(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    const Counts *counts = &report->counts;
    FunctionList functions = functions_that_ran(table->arena, counts);
    VEC_EACH (function, functions) {
        const MapRegion *region = function->counts->region;
        TABLE_ADD(table, {.text = function->map->path}, {.text = function_name(table->arena, function->map, region)},
                  {region->address}, {counts_entries(function->counts, region->address)}, {function->counts->executed});
    }
    return true;
}

const View view_function = {
    .name = "function",
    .summary = "functions, with their calls",
    .columns = {{"module", COLUMN_MODULE},
                {"function", COLUMN_FUNCTION},
                {"address", COLUMN_ADDRESS},
                {"calls", COLUMN_COUNT},
                {"instructions", COLUMN_COST}},
    .add_rows = add_functions,
};

typedef void AddBlockRows(Table *table, const Function *function, const char *name, const GraphBlock *block);

static void add_for_each_block(Table *table, const Counts *counts, AddBlockRows *add_rows)
{
    FunctionList functions = functions_that_ran(table->arena, counts);
    VEC_EACH (function, functions) {
        const char *name = function_name(table->arena, function->map, function->counts->region);
        const RegionGraph *graph = &function->counts->graph;
        for (size_t id = 0; id < graph->blocks.count; id++)
            add_rows(table, function, name, &graph->blocks.items[id]);
    }
}

static void add_block(Table *table, const Function *function, const char *name, const GraphBlock *block)
{
    const uint64_t *runs = &function->counts->flow.instructions[block->first];
    uint64_t executed = 0;
    for (uint32_t i = 0; i < block->instructions; i++)
        executed += runs[i];
    if (executed)
        TABLE_ADD(table, {.text = function->map->path}, {.text = name}, {block->address}, {executed}, {runs[0]},
                  {block->instructions});
}

static bool add_blocks(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    const Counts *counts = &report->counts;
    add_for_each_block(table, counts, add_block);
    return true;
}

const View view_block = {
    .name = "block",
    .summary = "basic blocks",
    .columns = {{"module", COLUMN_MODULE},
                {"function", COLUMN_FUNCTION},
                {"address", COLUMN_ADDRESS},
                {"instructions", COLUMN_COST},
                {"count", COLUMN_COUNT},
                {"length", COLUMN_SIZE}},
    .add_rows = add_blocks,
};

static void add_instructions_of_block(Table *table, const Function *function, const char *name, const GraphBlock *block)
{
    uint64_t address = block->address;
    for (uint32_t i = block->first; i < block->first + block->instructions; i++) {
        uint64_t count = function->counts->flow.instructions[i];
        if (count)
            TABLE_ADD(table, {.text = function->map->path}, {address}, {count}, {.text = name});
        address += function->counts->graph.lengths.items[i];
    }
}

static bool add_instructions(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    const Counts *counts = &report->counts;
    add_for_each_block(table, counts, add_instructions_of_block);
    return true;
}

const View view_instruction = {
    .name = "instruction",
    .summary = "single instructions",
    .columns = {{"module", COLUMN_MODULE},
                {"address", COLUMN_ADDRESS},
                {"count", COLUMN_COST},
                {"function", COLUMN_FUNCTION}},
    .add_rows = add_instructions,
};
