/* view_block.c: the views of blocks and of single instructions. */
#include "profile/places.h"
#include "report/filter.h"
#include "report/rows.h"
#include "report/views.h"

typedef struct {
    MetricRows *rows;
    const Function *function;
    uint32_t module;
    const char *name;
} FunctionRows;

typedef void AddBlockRows(const FunctionRows *in, const GraphBlock *block);

static void add_for_each_block(MetricRows *rows, AddBlockRows *add_rows)
{
    const Report *report = rows->report;
    FunctionList functions = functions_that_ran(&rows->scratch, &report->counts);
    VEC_EACH (function, functions) {
        FunctionId id = function_of_region(report, function->map, function->counts->region);
        if (!function_passes_by_name(report, id))
            continue;
        FunctionRows in = {rows, function, function_info(report, id).place.module, function_label(report, id)};
        VEC_EACH (block, function->counts->graph.blocks)
            add_rows(&in, block);
    }
}

static void add_block(const FunctionRows *in, const GraphBlock *block)
{
    const uint64_t *runs = &in->function->counts->flow.instructions[block->first];
    uint64_t executed = 0;
    for (uint32_t i = 0; i < block->instructions; i++)
        executed += runs[i];
    if (executed && file_passes(in->rows->report, (InlayPlace){in->module, block->address}))
        rows_add(in->rows, (RowKey){in->module, block->address},
                 CELLS({.text = in->function->map->path}, {.text = in->name}, {block->address}, {executed}, {runs[0]},
                       {block->instructions}));
}

/* Where flow was not counted the blocks are not known, so each place stands for itself. */
static InlayPlace block_at(const Report *report, InlayPlace place)
{
    const ModuleCounts *module = function_info(report, function_at(report, place)).module;
    Place found;
    if (module && module->is_counted && find_instruction(report->arena, module, place.address, &found) && found.region)
        place.address = found.region->graph.blocks.items[found.block].address;
    return place;
}

static bool add_blocks(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    MetricRows rows = rows_start(table, report, WITHIN_FUNCTIONS);
    add_for_each_block(&rows, add_block);
    for (size_t i = 0; i < report->results.points.count; i++) {
        InlayPlace place = block_at(report, report->results.points.items[i].place);
        if (place_passes(report, place))
            rows_credit(
                &rows, (RowKey){place.module, place.address},
                CELLS({.text = module_path(report, place.module)}, {.text = label_at(report, place)}, {place.address}),
                i);
    }
    rows_finish(&rows);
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
    .applies_filters = true,
};

static void add_instructions_of_block(const FunctionRows *in, const GraphBlock *block)
{
    const RegionCounts *counts = in->function->counts;
    uint64_t address = block->address;
    for (uint32_t i = block->first; i < block->first + block->instructions; i++) {
        uint64_t count = counts->flow.instructions[i];
        if (count && file_passes(in->rows->report, (InlayPlace){in->module, address}))
            rows_add(in->rows, (RowKey){in->module, address},
                     CELLS({.text = in->function->map->path}, {address}, {count}, {.text = in->name}));
        address += counts->graph.lengths.items[i];
    }
}

static bool add_instructions(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    MetricRows rows = rows_start(table, report, WITHIN_FUNCTIONS);
    add_for_each_block(&rows, add_instructions_of_block);
    for (size_t i = 0; i < report->results.points.count; i++) {
        InlayPlace place = report->results.points.items[i].place;
        if (place_passes(report, place))
            rows_credit(&rows, (RowKey){place.module, place.address},
                        CELLS({.text = module_path(report, place.module)}, {place.address}, {0},
                              {.text = label_at(report, place)}),
                        i);
    }
    rows_finish(&rows);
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
    .applies_filters = true,
};
