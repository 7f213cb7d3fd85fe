/* html.c: the page is the same for every profile (page/, joined by html.mk), and ends with the profile's data as JSON.
 *
 * The data has no '<', so no name can end its element, and the script only ever makes text of it. */
#include "report/html/html.h"
#include "base/sorted.h"
#include "report/export/stacks.h"
#include "report/html/data.h"

#include <math.h>

__asm__(".pushsection .rodata\n.globl html_page\nhtml_page: .incbin \"" PAGE_FILE "\"\n.byte 0\n.popsection");
extern const char html_page[];

enum {
    MOST_FUNCTIONS = 30000,
    MOST_CALLS = 60000,
    MOST_STACKS = 30000,
    MOST_INSTRUCTIONS = 100000,
    MOST_LINES = 50000,
};

typedef struct {
    PageData data;
    Keys function_keys, module_keys;
    json_t *functions, *modules; /* those listed come first, and then any that calls and stacks mention */
} Page;

static int module_index(Page *page, const char *path)
{
    Arena *arena = page->data.report->arena;
    uint32_t index = key_number(arena, &page->module_keys, path, strlen(path));
    if (index == json_array_size(page->modules))
        json_array_append_new(page->modules, json_printable(arena, *path ? path : "[unknown]"));
    return (int)index;
}

static int function_index(Page *page, FunctionId id)
{
    const Report *report = page->data.report;
    const Costs *costs = &page->data.costs;
    uint32_t index = key_number(report->arena, &page->function_keys, KEY_OF(id));
    if (index < json_array_size(page->functions))
        return (int)index;
    FunctionInfo info = function_info(report, id);
    const FunctionCosts *function = &costs->functions[id];
    json_array_append_new(page->functions,
                          json_pack("{so si so so so so}", "name",
                                    json_printable(report->arena, function_label(report, id)), "module",
                                    module_index(page, info.path), "address", json_address(info.place.address), "calls",
                                    json_count(function->calls), "self", json_figures(costs, function->self),
                                    "inclusive", json_figures(costs, function->inclusive)));
    return (int)index;
}

/* Gives how many are listed. */
static size_t list_functions(Page *page)
{
    PageData *data = &page->data;
    const Ranking *listed = &data->costs.listed;
    size_t count = 0, with_flow = 0, with_source = 0;
    for (; count < listed->count && count < MOST_FUNCTIONS; count++) {
        FunctionId id = listed->items[count].id;
        json_t *function = json_array_get(page->functions, (size_t)function_index(page, id));
        if (data->instruction_count < MOST_INSTRUCTIONS) {
            json_object_set_new(function, "flow", flow_data(data, id));
            with_flow++;
        }
        if (data->line_count < MOST_LINES) {
            json_object_set_new(function, "source", source_data(data, id));
            with_source++;
        }
    }
    note_omission(data, "Functions", count, listed->count);
    note_omission(data, "Functions with control flow", with_flow, count);
    note_omission(data, "Functions with source", with_source, count);
    return count;
}

static json_t *calls_data(Page *page)
{
    const Costs *costs = &page->data.costs;
    CallEdges calls = calls_between_functions(costs);
    Ranking heaviest = rank_calls(costs, &calls);
    json_t *array = json_array();
    for (size_t i = 0; i < heaviest.count && i < MOST_CALLS; i++) {
        const CallEdge *call = &calls.items[heaviest.items[i].id];
        int caller = function_index(page, call->caller), callee = function_index(page, call->callee);
        json_array_append_new(
            array, json_pack("[iioo]", caller, callee, json_count(call->count), json_figures(costs, call->inclusive)));
    }
    note_omission(&page->data, "Arrows of the call graph", MOST_CALLS, calls.count);
    return array;
}

/* The greatest share that it has of any measure. No stack has more than its parent. */
static uint64_t importance(const Costs *costs, const Stack *stack)
{
    double share = 0;
    for (size_t i = 0; i < costs->measures.count; i++)
        share = fmax(share, (double)stack->inclusive[i] / fmax(1, (double)costs->measures.items[i].total));
    return (uint64_t)ceil(fmin(share, 1) * 0x1p62);
}

static json_t *stacks_data(Page *page, Stacks stacks, const char *title)
{
    const Costs *costs = &page->data.costs;
    Arena *arena = page->data.report->arena;
    Ranking order = {0};
    for (size_t id = 0; id < stacks.count; id++)
        if (has_figures(costs, stacks.items[id].inclusive))
            VEC_PUSH(arena, order, ranked(importance(costs, &stacks.items[id]), id));
    VEC_SORT(order);
    int *indices = ARENA_NEW(arena, int, stacks.count);
    json_t *array = json_array();
    for (size_t i = 0; i < order.count && i < MOST_STACKS; i++) {
        const Stack *stack = &stacks.items[order.items[i].id];
        indices[order.items[i].id] = (int)i;
        json_array_append_new(array, json_pack("[iibo]", stack->parent == NO_STACK ? -1 : indices[stack->parent],
                                               function_index(page, stack->function), stack->is_module,
                                               json_figures(costs, stack->inclusive)));
    }
    note_omission(&page->data, title, MOST_STACKS, order.count);
    return array;
}

static json_t *metrics_data(const Costs *costs)
{
    json_t *array = json_array();
    VEC_EACH (measure, costs->measures)
        json_array_append_new(array, json_pack("{ss so sb sb sb}", "name", measure->name, "total",
                                               json_count(measure->total), "addsUp", measure->combination == INLAY_SUM,
                                               "hasContexts", has_contexts(measure), "hasLines",
                                               !measure->metric || !measure->metric->is_by_function));
    return array;
}

static json_t *notes_data(const Report *report)
{
    json_t *array = json_array();
    VEC_EACH (note, *report->notes)
        json_array_append_new(array, json_string(*note));
    return array;
}

static json_t *profile_data(Page *page, json_t *tables)
{
    const Report *report = page->data.report;
    const Costs *costs = &page->data.costs;
    const ProfileRun *run = report->profile.runs.items;
    page->functions = json_array();
    page->modules = json_array();
    json_t *profile =
        json_pack("{so so so so so so so so}", "command",
                  json_printable(report->arena, command_line(report->arena, run->command)), "processor",
                  json_printable(report->arena, run->processor), "profileCount", json_count(report->profile.runs.count),
                  "metrics", metrics_data(costs), "modules", page->modules, "functions", page->functions, "tables",
                  tables, "omissions", json_incref(page->data.omissions));
    json_object_set_new(profile, "listedCount", json_count(list_functions(page)));
    json_object_set_new(profile, "calls", calls_data(page));
    json_object_set_new(profile, "moduleStacks", stacks_data(page, stacks_of_modules(costs), "Frames by module"));
    if (costs->measures.count)
        json_object_set_new(profile, "callStacks",
                            stacks_data(page, stacks_of_contexts(costs, BY_FUNCTION), "Call stacks"));
    json_object_set_new(profile, "notes", notes_data(report));
    return profile;
}

static int write_without_markup(const char *bytes, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++)
        (void)(bytes[i] == '<' ? fputs("\\u003c", out) : putc_unlocked(bytes[i], out));
    return 0;
}

static bool write_html(FILE *out, const Report *report, Error *err)
{
    Page page = {.data = {.report = report, .reader = code_reader_open(report), .omissions = json_array()}};
    json_t *tables = gather_costs(report, ANY_MEASURES, &page.data.costs, err) ? tables_data(&page.data, err) : NULL;
    if (tables) {
        json_t *profile = profile_data(&page, tables);
        (void)fputs(html_page, out);
        json_dump_callback(profile, write_without_markup, out, JSON_COMPACT);
        (void)fputs("\n</script>\n</body>\n</html>\n", out);
        json_decref(profile);
    }
    json_decref(page.data.omissions);
    code_reader_close(&page.data.reader);
    return tables != NULL;
}

const Format format_html = {
    .name = "html", .summary = "one page, with graphs and source", .write = write_html, .needs_lines = true};
