/* page.c: the outlook as one page with no script: for each metric its table, and a plot along each parameter.
 *
 * Both axes are logarithmic, so a power is a straight line and its exponent is the slope. Dots are what was counted. A
 * curve is solid among them and dashed beyond. */
#include "base/embed.h"
#include "report/growth/outlook.h"
#include "report/spell.h"

#include <math.h>

EMBED_FILE(growth_style, "src/report/growth/page.css");

enum { WIDTH = 560, HEIGHT = 330, LEFT = 52, RIGHT = 18, TOP = 12, BOTTOM = 42 };
enum { PLOTTED_FUNCTIONS = 6, CURVE_STEPS = 40, MOST_TICKS = 7, MOST_DECADES_BEYOND = 12 };

/* Powers of ten. */
typedef struct {
    double low, high;
} Range;

typedef struct {
    FILE *out;
    const Outlook *outlook;
    size_t parameter;
    Range sizes, counts;
    const RankedRow *rows[PLOTTED_FUNCTIONS + 1]; /* the total first, or NULL there */
    size_t row_count;
} Plot;

static void write_escaped(FILE *out, Arena *arena, const char *text)
{
    for (text = printable(arena, text); *text; text++)
        (void)(strchr("<>&\"'", *text) ? fprintf(out, "&#%d;", *text) : fputc(*text, out));
}

static void write_element(FILE *out, Arena *arena, const char *tag, const char *attributes, const char *text)
{
    (void)fprintf(out, "<%s%s>", tag, attributes);
    write_escaped(out, arena, text);
    (void)fprintf(out, "</%s>", tag);
}

static double share_of(Range range, double value)
{
    return fmin(fmax((log10(fmax(value, 1e-300)) - range.low) / (range.high - range.low), -1), 2);
}

static double x_of(const Plot *plot, double size)
{
    return LEFT + share_of(plot->sizes, size) * (WIDTH - LEFT - RIGHT);
}

static double y_of(const Plot *plot, double count)
{
    return HEIGHT - BOTTOM - share_of(plot->counts, count) * (HEIGHT - TOP - BOTTOM);
}

/* The other parameters stay at their largest. */
static double count_at(const Plot *plot, const RankedRow *ranked, size_t index)
{
    const Grid *grid = &plot->outlook->growth->grid;
    size_t point = grid_point_count(grid) - 1;
    while (grid_index(grid, point, plot->parameter) != index)
        point--;
    return ranked->row->counts[point];
}

static double curve_at(const Plot *plot, const RankedRow *ranked, double size)
{
    double sizes[MOST_PARAMETERS];
    memcpy(sizes, plot->outlook->largest, sizeof sizes);
    sizes[plot->parameter] = size;
    return formula_value(ranked->row->formula, sizes);
}

static void choose_ranges(Plot *plot)
{
    const Outlook *outlook = plot->outlook;
    const Axis *axis = &outlook->growth->grid.axes[plot->parameter];
    double end = fmax(outlook->target[plot->parameter], 10 * outlook->largest[plot->parameter]);
    double least = INFINITY, most = 1, most_beyond = 1;
    for (size_t i = 0; i < plot->row_count; i++) {
        for (size_t j = 0; plot->rows[i] && j < axis->count; j++) {
            least = fmin(least, fmax(1, count_at(plot, plot->rows[i], j)));
            most = fmax(most, count_at(plot, plot->rows[i], j));
        }
        if (plot->rows[i] && plot->rows[i]->row->has_formula)
            most_beyond = fmax(most_beyond, curve_at(plot, plot->rows[i], end));
    }
    plot->sizes = (Range){log10(axis->sizes[0]) - 0.1, log10(end)};
    plot->counts.low = floor(log10(least) - 0.05);
    plot->counts.high = ceil(fmin(log10(fmax(most, most_beyond)), log10(most) + MOST_DECADES_BEYOND) + 0.05);
}

static void write_ticks(const Plot *plot, Range range, bool is_across)
{
    int step = 1 + (int)(range.high - range.low) / MOST_TICKS;
    for (int power = (int)ceil(range.low); power <= range.high + 1e-9; power += step) {
        double tick = pow(10, power), x = x_of(plot, tick), y = y_of(plot, tick);
        if (is_across)
            (void)fprintf(plot->out, "<path class=rule d=\"M%.1f %dV%d\"/><text class=across x=%.1f y=%d>", x, TOP,
                          HEIGHT - BOTTOM, x, HEIGHT - BOTTOM + 16);
        else
            (void)fprintf(plot->out, "<path class=rule d=\"M%d %.1fH%d\"/><text class=up x=%d y=%.1f>", LEFT, y,
                          WIDTH - RIGHT, LEFT - 6, y + 4);
        (void)(power < 4 ? fprintf(plot->out, "%g</text>\n", tick) : fprintf(plot->out, "1e%d</text>\n", power));
    }
}

static void write_curve(const Plot *plot, const RankedRow *ranked, double from, double to, const char *kind)
{
    (void)fprintf(plot->out, "<polyline class=%s points=\"", kind);
    for (int i = 0; i <= CURVE_STEPS; i++) {
        double size = from * pow(to / from, (double)i / CURVE_STEPS);
        (void)fprintf(plot->out, "%.1f,%.1f ", x_of(plot, size), y_of(plot, curve_at(plot, ranked, size)));
    }
    (void)fputs("\"/>", plot->out);
}

static void write_series(const Plot *plot, size_t number)
{
    Arena *arena = plot->outlook->arena;
    const Grid *grid = &plot->outlook->growth->grid;
    const Axis *axis = &grid->axes[plot->parameter];
    const RankedRow *ranked = plot->rows[number];
    (void)fprintf(plot->out, "<g class=series%zu>", number);
    write_element(plot->out, arena, "title", "", row_name(ranked->row));
    if (ranked->row->has_formula) {
        write_curve(plot, ranked, axis->sizes[0], axis->sizes[axis->count - 1], "among");
        write_curve(plot, ranked, axis->sizes[axis->count - 1], pow(10, plot->sizes.high), "beyond");
    }
    for (size_t i = 0; i < axis->count; i++) {
        double count = count_at(plot, ranked, i);
        (void)fprintf(plot->out, "<circle r=%d cx=%.1f cy=%.1f>", number ? 3 : 5, x_of(plot, axis->sizes[i]),
                      y_of(plot, count));
        write_element(plot->out, arena, "title", "",
                      arena_printf(arena, "%s: %s at %s=%s", row_name(ranked->row), amount_text(arena, count),
                                   grid->names[plot->parameter], size_text(arena, axis->sizes[i])));
        (void)fputs("</circle>", plot->out);
    }
    (void)fputs("</g>\n", plot->out);
}

static void write_plot(Plot *plot, const char *metric)
{
    FILE *out = plot->out;
    const char *name = plot->outlook->growth->grid.names[plot->parameter];
    int width = WIDTH - LEFT - RIGHT, height = HEIGHT - TOP - BOTTOM;
    choose_ranges(plot);
    (void)fprintf(out, "<svg class=plot viewBox=\"0 0 %d %d\" role=img aria-label=\"%s against %s\">\n", WIDTH, HEIGHT,
                  metric, name);
    write_ticks(plot, plot->sizes, true);
    write_ticks(plot, plot->counts, false);
    (void)fprintf(out, "<text class=across x=%d y=%d>%s</text>\n", LEFT + width / 2, HEIGHT - 6, name);
    (void)fprintf(out, "<svg x=%d y=%d width=%d height=%d viewBox=\"%d %d %d %d\">\n", LEFT, TOP, width, height, LEFT,
                  TOP, width, height);
    for (size_t i = 0; i < plot->row_count; i++)
        if (plot->rows[i])
            write_series(plot, i);
    (void)fputs("</svg></svg>\n", out);
}

/* Each plotted row starts with a dot of its colour. */
static void write_table(FILE *out, const Table *table, size_t function_count)
{
    (void)fputs("<div class=scroller><table>\n", out);
    for (size_t row = 0; row <= table->rows.count; row++) {
        bool is_total = row > function_count, is_plotted = is_total || (row && row <= PLOTTED_FUNCTIONS);
        (void)(is_plotted ? fprintf(out, "<tr class=series%zu><td class=key>", is_total ? 0 : row)
                          : fputs("<tr><td>", out));
        for (size_t i = 0; i < table->column_count; i++) {
            const Column *column = &table->columns[i];
            if (column->type != COLUMN_DETAIL)
                write_element(out, table->arena, row ? "td" : "th",
                              column->type == COLUMN_NUMERAL    ? " class=number"
                              : column->type == COLUMN_FUNCTION ? " class=code"
                                                                : "",
                              row ? table_row(table, row - 1)[i].text : column->name);
        }
        (void)fputs("</tr>\n", out);
    }
    (void)fputs("</table></div>\n", out);
}

static void write_section(FILE *out, const Outlook *outlook, const OutlookSection *section)
{
    const char *metric = growth_metric_name(section->metric);
    size_t shown = outlook_shown(outlook, section, true);
    if (!shown && !section->total.row)
        return;
    Plot plot = {out, outlook, .rows = {section->total.row ? &section->total : NULL}, .row_count = 1};
    for (size_t i = 0; i < shown && i < PLOTTED_FUNCTIONS; i++)
        plot.rows[plot.row_count++] = &section->functions.items[i];
    (void)fprintf(out, "<section id=%s><h2>%s</h2><div class=plots>\n", metric, metric);
    for (; plot.parameter < outlook->growth->grid.count; plot.parameter++)
        write_plot(&plot, metric);
    (void)fputs("</div>", out);
    Table table = outlook_table(outlook, section);
    write_table(out, &table, shown);
    (void)fputs("</section>\n", out);
}

void outlook_write_html(FILE *out, const Outlook *outlook)
{
    Arena *arena = outlook->arena;
    (void)fprintf(out,
                  "<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8>\n"
                  "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; img-src data:; "
                  "style-src 'unsafe-inline'\">\n"
                  "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
                  "<title>Inlay scale</title><link rel=icon href=\"data:,\">\n"
                  "<style>\n%.*s</style></head><body>\n<p class=brand>Inlay scale</p>",
                  (int)(growth_style_end - growth_style), (const char *)growth_style);
    write_element(out, arena, "h1", "", outlook->growth->command);
    write_element(out, arena, "p", " class=quiet",
                  arena_printf(arena, "%s Dots are counts and lines are formulas.%s", outlook_heading(outlook),
                               outlook->growth->grid.count > 1
                                   ? " In each plot, the other parameters are at their largest."
                                   : ""));
    (void)fputs("\n<ul>", out);
    VEC_EACH (excess, outlook->excesses)
        write_element(out, arena, "li", "", *excess);
    VEC_EACH (note, outlook->notes)
        write_element(out, arena, "li", "", *note);
    (void)fputs("</ul>\n", out);
    VEC_EACH (section, outlook->sections)
        write_section(out, outlook, section);
    (void)fputs("</body></html>\n", out);
}
