/* outlook.c: choose the rows, rank them, predict, and hold them against the limit. */
#include "report/growth/outlook.h"
#include "report/filter.h"
#include "report/spell.h"

#include <math.h>
#include <stdlib.h>

#define MINOR_SHARE 0.01
#define FARTHEST_CROSSING 1e18

enum { NOTED_CROSSINGS = 3, BRIEF_DIGITS = 3 };

const char *row_name(const GrowthRow *row)
{
    return row->function ? row->function : "[total]";
}

const char *amount_text(Arena *arena, double amount)
{
    if (isinf(amount))
        return "over 1e+308";
    return amount < 1e15 ? grouped(arena, (uint64_t)round(fmax(amount, 0))) : arena_printf(arena, "%.3g", amount);
}

static const char *list_names(Arena *arena, const Grid *grid)
{
    const char *names = grid->count ? grid->names[0] : "none";
    for (size_t i = 1; i < grid->count; i++)
        names = arena_printf(arena, "%s, %s", names, grid->names[i]);
    return names;
}

bool outlook_check(Arena *arena, const OutlookRequest *request, const Grid *grid, Error *err)
{
    VEC_EACH (setting, request->prediction) {
        if (grid_find(grid, setting->name) == grid->count)
            return fail(err, "--predict names '%s', which is no parameter; the parameters are: %s", setting->name,
                        list_names(arena, grid));
        for (const Setting *earlier = request->prediction.items; earlier < setting; earlier++)
            if (strcmp(earlier->name, setting->name) == 0)
                return fail(err, "--predict has two sizes for '%s'; give one, with no commas in it", setting->name);
    }
    Order limit;
    return !request->limit || order_parse(arena, request->limit, grid->names, grid->count, &limit) ||
           fail(err, "--fail-above-order needs an order such as 'n*log(n)' or 'n^2', not '%s'; the parameters are: %s",
                request->limit, list_names(arena, grid));
}

/* The term that is greatest at these sizes. */
static Formula greatest_term(Formula formula, const double *sizes)
{
    Formula greatest = {0};
    for (size_t i = 0; i < formula.count; i++)
        if (formula_value(formula_term(formula, i), sizes) > formula_value(greatest, sizes))
            greatest = formula_term(formula, i);
    return greatest;
}

static bool leads_at(Formula leading, Formula others, double *sizes, size_t parameter, double size)
{
    sizes[parameter] = size;
    return formula_value(leading, sizes) >= formula_value(greatest_term(others, sizes), sizes);
}

/* Passing the fixed cost is no news, nor is a crossing below the smallest size that was run. */
static void find_crossing(const Outlook *outlook, RankedRow *ranked)
{
    const Grid *grid = &outlook->growth->grid;
    ranked->leading = leading_terms(outlook->arena, ranked->row->formula);
    Formula others = formula_subtract(outlook->arena, ranked->row->formula, ranked->leading);
    others = formula_plus(outlook->arena, others, -formula_constant(others));
    for (size_t p = 0; p < grid->count && others.count && isnan(ranked->crossing); p++) {
        double sizes[MOST_PARAMETERS], low = grid->axes[p].sizes[0], high = FARTHEST_CROSSING;
        memcpy(sizes, outlook->target, sizeof sizes);
        if (leads_at(ranked->leading, others, sizes, p, low) || !leads_at(ranked->leading, others, sizes, p, high))
            continue;
        while (high / low > 1 + 1e-9) {
            double middle = sqrt(low * high);
            *(leads_at(ranked->leading, others, sizes, p, middle) ? &high : &low) = middle;
        }
        ranked->crossing = sizes[p] = high;
        ranked->crossing_parameter = p;
        ranked->overtaken = greatest_term(others, sizes);
    }
}

static RankedRow rank_row(const Outlook *outlook, const GrowthRow *row, const GrowthRow *total)
{
    RankedRow ranked = {.row = row,
                        .order = order_of(outlook->arena, row->formula),
                        .count = row->counts[grid_point_count(&outlook->growth->grid) - 1],
                        .predicted = NAN,
                        .crossing = NAN};
    ranked.is_minor = !row->has_formula && total;
    for (size_t i = 0; ranked.is_minor && i < grid_point_count(&outlook->growth->grid); i++)
        ranked.is_minor = row->counts[i] < MINOR_SHARE * total->counts[i];
    if (!row->has_formula && !outlook->growth->is_derived) /* a bad fit's order means nothing */
        ranked.order = order_of(outlook->arena, formula_variable(outlook->arena, 0));
    if (row->has_formula && outlook->request->prediction.count) {
        ranked.predicted = fmax(0, formula_value(row->formula, outlook->target));
        find_crossing(outlook, &ranked);
    }
    return ranked;
}

static int by_growth(const void *left, const void *right)
{
    const RankedRow *a = left, *b = right;
    int order = a->is_minor - b->is_minor;
    order = order || a->is_minor ? order : order_compare(b->order, a->order);
    order = order ? order : a->row->has_formula - b->row->has_formula;
    order = order ? order : (a->count < b->count) - (a->count > b->count);
    order = order ? order : strcmp(a->row->function, b->row->function);
    return order ? order : strcmp(a->row->module, b->row->module);
}

static bool is_chosen(const OutlookRequest *request, const GrowthRow *row)
{
    if (!row->function)
        return !request->functions.count && !request->modules.count;
    return name_passes(&request->functions, row->function) && path_passes(&request->modules, row->module);
}

static void add_section(Outlook *outlook, GrowthMetric metric)
{
    const Growth *growth = outlook->growth;
    OutlookSection section = {.metric = metric};
    const GrowthRow *total = NULL;
    VEC_EACH (row, growth->rows)
        if (row->metric == metric && !row->function)
            total = row;
    VEC_EACH (row, growth->rows) {
        if (row->metric != metric || !is_chosen(outlook->request, row))
            continue;
        if (row->function)
            VEC_PUSH(outlook->arena, section.functions, rank_row(outlook, row, total));
        else
            section.total = rank_row(outlook, row, total);
    }
    if (section.functions.count)
        qsort(section.functions.items, section.functions.count, sizeof(RankedRow), by_growth);
    if (section.total.row || section.functions.count)
        VEC_PUSH(outlook->arena, outlook->sections, section);
}

static void add_sentence(Outlook *outlook, Notes *notes, const char *sentence)
{
    VEC_PUSH(outlook->arena, *notes, printable(outlook->arena, sentence));
}

static void note_crossing(Outlook *outlook, const RankedRow *ranked)
{
    Arena *arena = outlook->arena;
    const char *const *names = outlook->growth->grid.names;
    if (!ranked->row || isnan(ranked->crossing))
        return;
    add_sentence(outlook, &outlook->notes,
                 arena_printf(arena, "In the %s of %s, %s overtakes %s at %s = %s.",
                              growth_metric_name(ranked->row->metric), row_name(ranked->row),
                              formula_text(arena, ranked->leading, names, BRIEF_DIGITS),
                              formula_text(arena, ranked->overtaken, names, BRIEF_DIGITS),
                              names[ranked->crossing_parameter], amount_text(arena, ranked->crossing)));
}

/* With no formula to go by: whether each of the last two steps along some axis was well beyond the limit's. */
static bool steps_exceed(const Outlook *outlook, const GrowthRow *row, Order limit)
{
    const Grid *grid = &outlook->growth->grid;
    Formula allowed = {0};
    VEC_EACH (term, limit)
        allowed = formula_add(outlook->arena, allowed, formula_of_order_term(outlook->arena, term));
    for (size_t p = grid->count, stride = 1; p--; stride *= grid->axes[p].count) {
        double ratios[3], sizes[MOST_PARAMETERS];
        for (size_t back = 0; back < COUNT_OF(ratios); back++) {
            size_t point = grid_point_count(grid) - 1 - back * stride;
            grid_values(grid, point, sizes);
            ratios[back] = row->counts[point] / formula_value(allowed, sizes);
        }
        if (ratios[0] > 1.25 * ratios[1] && ratios[1] > 1.25 * ratios[2] && ratios[2] > 0)
            return true;
    }
    return false;
}

static void hold_to_limit(Outlook *outlook, const RankedRow *ranked, Order limit)
{
    Arena *arena = outlook->arena;
    const GrowthRow *row = ranked->row;
    bool has_order = row && (row->has_formula || outlook->growth->is_derived);
    if (!row ||
        (has_order ? order_is_within(ranked->order, limit) : ranked->is_minor || !steps_exceed(outlook, row, limit)))
        return;
    const char *growth = has_order ? arena_printf(arena, "grows as %s, which is above",
                                                  order_text(arena, ranked->order, outlook->growth->grid.names))
                                   : "has no good fit, but grows faster than";
    const char *place = row->place.file ? arena_printf(arena, " (%s:%u)", row->place.file, row->place.line) : "";
    add_sentence(outlook, &outlook->excesses,
                 arena_printf(arena, "%s%s: '%s' %s %s", row_name(row), place, growth_metric_name(row->metric), growth,
                              outlook->request->limit));
}

bool outlook_make(const OutlookRequest *request, const Growth *growth, Outlook *outlook, Error *err)
{
    const Grid *grid = &growth->grid;
    *outlook = (Outlook){.arena = growth->arena, .request = request, .growth = growth};
    if (!outlook_check(outlook->arena, request, grid, err))
        return false;
    grid_values(grid, grid_point_count(grid) - 1, outlook->largest);
    memcpy(outlook->target, outlook->largest, sizeof outlook->target);
    VEC_EACH (setting, request->prediction)
        outlook->target[grid_find(grid, setting->name)] = setting->size;
    for (GrowthMetric metric = 0; metric < METRIC_COUNT; metric++)
        if (name_passes(&request->metrics, growth_metric_name(metric)))
            add_section(outlook, metric);
    if (!outlook->sections.count && request->functions.count + request->modules.count + request->metrics.count)
        return fail(err,
                    "--function, --module and --metric match nothing in these runs; leave them out to see the names");
    Order limit = {0};
    bool has_limit = request->limit && order_parse(outlook->arena, request->limit, grid->names, grid->count, &limit);
    VEC_EACH (section, outlook->sections) {
        note_crossing(outlook, &section->total);
        VEC_EACH (ranked, section->functions) {
            if (ranked - section->functions.items < NOTED_CROSSINGS && section->functions.count > 1)
                note_crossing(outlook, ranked);
            if (has_limit)
                hold_to_limit(outlook, ranked, limit);
        }
        if (has_limit)
            hold_to_limit(outlook, &section->total, limit);
    }
    VEC_EACH (note, growth->notes)
        add_sentence(outlook, &outlook->notes, *note);
    return true;
}
