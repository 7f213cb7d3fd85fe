/* tables.c: the outlook as a table for each metric, for people, or as one table for programs. */
#include "report/growth/outlook.h"
#include "report/spell.h"

#include <inttypes.h>
#include <math.h>

enum { USUAL_TOP = 10, DIGITS_FOR_PEOPLE = 4, DIGITS_FOR_PROGRAMS = 9, TERMS_FOR_PEOPLE = 4 };

size_t outlook_shown(const Outlook *outlook, const OutlookSection *section, bool is_for_people)
{
    const OutlookRequest *request = outlook->request;
    size_t count = section->functions.count;
    if (request->has_top || !is_for_people)
        return request->top && request->top < count ? request->top : count;
    /* Most of what ran in a process does not grow at all. */
    size_t shown = 0;
    for (; shown < count && shown < USUAL_TOP; shown++) {
        const RankedRow *ranked = &section->functions.items[shown];
        bool grows = !ranked->is_minor && (!ranked->row->has_formula || order_compare(ranked->order, (Order){0}) > 0);
        if (!grows && !outlook->growth->is_derived && !request->functions.count)
            break;
    }
    return shown;
}

static const char *spelled_order(const Outlook *outlook, const RankedRow *ranked)
{
    return ranked->row->has_formula ? order_text(outlook->arena, ranked->order, outlook->growth->grid.names)
                                    : "unknown";
}

static const char *spelled_formula(const Outlook *outlook, const GrowthRow *row, int digits)
{
    if (!row->has_formula)
        return outlook->growth->is_derived ? "not derived" : "no good fit";
    return formula_text(outlook->arena, row->formula, outlook->growth->grid.names, digits);
}

/* A fitted sum of many parts has terms that matter at no size. */
static GrowthRow without_trifles(const Outlook *outlook, const RankedRow *ranked)
{
    GrowthRow row = *ranked->row;
    if (outlook->growth->is_derived || row.error == 0 || row.formula.count <= TERMS_FOR_PEOPLE)
        return row;
    Formula kept = leading_terms(outlook->arena, row.formula);
    Formula others = formula_subtract(outlook->arena, row.formula, kept);
    for (size_t i = 0; i < others.count; i++)
        if (fabs(formula_value(formula_term(others, i), outlook->largest)) > ranked->count / 1000)
            kept = formula_add(outlook->arena, kept, formula_term(others, i));
    row.formula = kept;
    return row;
}

static const char *spelled_place(Arena *arena, const GrowthRow *row)
{
    if (row->place.file)
        return arena_printf(arena, "%s:%u", basename(row->place.file), row->place.line);
    return row->place.address ? arena_printf(arena, "%s:0x%" PRIx64, basename(row->module), row->place.address) : "";
}

static const char *spelled_remark(const Outlook *outlook, const GrowthRow *row)
{
    const Grid *grid = &outlook->growth->grid;
    const char *remark = row->remark ? row->remark : "";
    if (!row->skipped || !row->has_formula)
        return remark;
    return arena_printf(outlook->arena, "%s%sfrom %s=%s on", remark, *remark ? "; " : "", grid->names[0],
                        size_text(outlook->arena, grid->axes[0].sizes[row->skipped]));
}

static void add_for_people(Table *table, const Outlook *outlook, const RankedRow *ranked)
{
    Arena *arena = outlook->arena;
    GrowthRow row = without_trifles(outlook, ranked);
    const char *error = row.error == 0      ? (row.has_formula ? "exact" : "")
                        : row.error < 0.001 ? "<0.1%"
                        : row.error < 1     ? arena_printf(arena, "%.1f%%", 100 * row.error)
                                            : ">100%";
    TABLE_ADD(table, {.text = spelled_order(outlook, ranked)}, {.text = amount_text(arena, ranked->count)},
              {.text = isnan(ranked->predicted) ? "" : amount_text(arena, ranked->predicted)}, {.text = error},
              {.text = spelled_place(arena, &row)}, {.text = row_name(&row)},
              {.text = spelled_formula(outlook, &row, DIGITS_FOR_PEOPLE)}, {.text = spelled_remark(outlook, &row)});
}

Table outlook_table(const Outlook *outlook, const OutlookSection *section)
{
    Arena *arena = outlook->arena;
    const Grid *grid = &outlook->growth->grid;
    const Column columns[] = {
        {"order", COLUMN_TEXT},
        {arena_printf(arena, "at %s", point_text(arena, grid, outlook->largest)), COLUMN_NUMERAL},
        {arena_printf(arena, "at %s", point_text(arena, grid, outlook->target)),
         outlook->request->prediction.count ? COLUMN_NUMERAL : COLUMN_DETAIL},
        {"error", COLUMN_NUMERAL},
        {"where", COLUMN_TEXT},
        {"function", COLUMN_FUNCTION},
        {"formula", COLUMN_FUNCTION},
        {"note", COLUMN_REMARK},
        {0},
    };
    Table table = table_new(arena, arena_copy(arena, columns, sizeof columns));
    for (size_t i = 0; i < outlook_shown(outlook, section, true); i++)
        add_for_people(&table, outlook, &section->functions.items[i]);
    if (section->total.row)
        add_for_people(&table, outlook, &section->total);
    return table;
}

const char *outlook_heading(const Outlook *outlook)
{
    Arena *arena = outlook->arena;
    const Grid *grid = &outlook->growth->grid;
    if (outlook->growth->is_derived)
        return printable(arena, arena_printf(arena, "Derived from the source, and checked against one run at %s.",
                                             point_text(arena, grid, outlook->largest)));
    const char *text = "Fitted to runs at";
    for (size_t p = 0; p < grid->count; p++) {
        text = arena_printf(arena, "%s%s %s =", text, p ? " and" : "", grid->names[p]);
        for (size_t i = 0; i < grid->axes[p].count; i++)
            text = arena_printf(arena, "%s%s %s", text, i ? "," : "", size_text(arena, grid->axes[p].sizes[i]));
    }
    return arena_printf(arena, "%s.", text);
}

void outlook_write_text(FILE *out, const Outlook *outlook)
{
    size_t hidden = 0;
    VEC_EACH (section, outlook->sections) {
        Table table = outlook_table(outlook, section);
        hidden += section->functions.count - outlook_shown(outlook, section, true);
        if (!table.rows.count)
            continue;
        (void)fprintf(out, "%s\n", growth_metric_name(section->metric));
        write_text(out, &table, table.rows.count);
        (void)fputc('\n', out);
    }
    if (hidden)
        (void)fprintf(out, "Not shown: %s; --top N shows N of each metric, and --top 0 all.\n",
                      quantity(outlook->arena, hidden, "row", "rows"));
    (void)fprintf(out, "%s\nCommand: %s\n", outlook_heading(outlook),
                  printable(outlook->arena, outlook->growth->command));
    VEC_EACH (note, outlook->notes)
        (void)fprintf(out, "%s\n", *note);
}

static Cell numeral(Arena *arena, double number, int digits)
{
    return (Cell){.text = isfinite(number) ? arena_printf(arena, "%.*g", digits, number) : ""};
}

static void add_for_programs(Table *table, const Outlook *outlook, const RankedRow *ranked)
{
    Arena *arena = outlook->arena;
    const GrowthRow *row = ranked->row;
    const Cell cells[] = {
        {.text = row_name(row)},
        {.text = growth_metric_name(row->metric)},
        {.text = spelled_formula(outlook, row, DIGITS_FOR_PROGRAMS)},
        {.text = spelled_order(outlook, ranked)},
        {.text = outlook->growth->is_derived ? "derived" : "fitted"},
        numeral(arena, outlook->growth->is_derived && !row->has_formula ? NAN : row->error, 3),
        numeral(arena, ranked->count, 17),
        numeral(arena, round(ranked->predicted), 17),
        numeral(arena, ranked->crossing, 6),
        {.text = row->module},
        {row->place.address ? row->place.address : NO_VALUE},
        {.text = row->place.file ? row->place.file : ""},
        {row->place.file ? row->place.line : NO_VALUE},
        {.text = spelled_remark(outlook, row)},
    };
    table_add(table, cells);
}

static Table table_for_programs(const Outlook *outlook)
{
    static const Column columns[] = {
        {"function", COLUMN_FUNCTION}, {"metric", COLUMN_TEXT},       {"formula", COLUMN_TEXT},
        {"order", COLUMN_TEXT},        {"method", COLUMN_TEXT},       {"error", COLUMN_NUMERAL},
        {"measured", COLUMN_NUMERAL},  {"predicted", COLUMN_NUMERAL}, {"overtakes_at", COLUMN_NUMERAL},
        {"module", COLUMN_MODULE},     {"address", COLUMN_ADDRESS},   {"file", COLUMN_TEXT},
        {"line", COLUMN_NUMBER},       {"note", COLUMN_TEXT},         {0},
    };
    Table table = table_new(outlook->arena, columns);
    VEC_EACH (section, outlook->sections) {
        for (size_t i = 0; i < outlook_shown(outlook, section, false); i++)
            add_for_programs(&table, outlook, &section->functions.items[i]);
        if (section->total.row)
            add_for_programs(&table, outlook, &section->total);
    }
    return table;
}

void outlook_write_csv(FILE *out, const Outlook *outlook)
{
    Table table = table_for_programs(outlook);
    write_csv(out, &table, table.rows.count);
}

void outlook_write_json(FILE *out, const Outlook *outlook)
{
    Table table = table_for_programs(outlook);
    write_json(out, &table, table.rows.count);
}
