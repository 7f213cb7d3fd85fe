/* cobertura.c: coverage as Cobertura's XML, which CI systems show. A folder is a package, and a file a class. */
#include "image/demangle.h"
#include "report/source/coverage.h"
#include "report/source/list.h"
#include "report/spell.h"

#include <inttypes.h>
#include <stdlib.h>

static void write_escaped(FILE *out, const char *text, size_t length)
{
    Arena scratch = {0};
    for (const char *at = printable(&scratch, arena_printf(&scratch, "%.*s", (int)length, text)); *at; at++) {
        if (*at == *"\uffff" && (strncmp(at, "\ufffe", 3) == 0 || strncmp(at, "\uffff", 3) == 0)) { /* not XML's */
            (void)fprintf(out, "\\xef\\xbf\\x%02x", (uint8_t)at[2]);
            at += 2;
        } else if (*at == '<' || *at == '>' || *at == '&' || *at == '"') {
            (void)fputs(*at == '<' ? "&lt;" : *at == '>' ? "&gt;" : *at == '&' ? "&amp;" : "&quot;", out);
        } else {
            (void)putc_unlocked(*at, out);
        }
    }
    arena_free(&scratch);
}

static void write_attribute(FILE *out, const char *before, const char *text, size_t length)
{
    (void)fprintf(out, "%s=\"", before);
    write_escaped(out, text, length);
    (void)putc('"', out);
}

static double rate_of(Ratio ratio)
{
    return ratio.found ? (double)ratio.hit / (double)ratio.found : 1;
}

static void write_rates(FILE *out, const Ratios *ratios)
{
    (void)fprintf(out, " line-rate=\"%.6f\" branch-rate=\"%.6f\" complexity=\"0\"", rate_of(ratios->lines),
                  rate_of(ratios->branches));
}

static void write_method(FILE *out, Arena *arena, const CoveredFunction *function)
{
    const char *name = demangle(arena, function->symbol, true);
    write_attribute(out, "<method name", name, strlen(name));
    (void)fputs(" signature=\"\"", out);
    Ratio entry = {1, function->calls != 0};
    write_rates(out, &(Ratios){.lines = entry, .branches = entry});
    (void)fprintf(out, "><lines><line number=\"%u\" hits=\"%" PRIu64 "\" branch=\"false\"/></lines></method>\n",
                  function->line, function->calls);
}

static void write_lines(FILE *out, const CoveredPart *part)
{
    size_t next_way = 0;
    VEC_EACH (line, part->source.lines) {
        Ratio ways = {0};
        for (; next_way < part->ways.count && (uint32_t)part->ways.items[next_way].key <= line->number; next_way++)
            add_ratio(&ways, 1, part->ways.items[next_way].count != 0);
        (void)fprintf(out, "<line number=\"%u\" hits=\"%" PRIu64 "\" branch=", line->number, line->count);
        if (ways.found)
            (void)fprintf(out, "\"true\" condition-coverage=\"%" PRIu64 "%% (%" PRIu64 "/%" PRIu64 ")\"/>\n",
                          hundredths_hit(ways) / 100, ways.hit, ways.found);
        else
            (void)fputs("\"false\"/>\n", out);
    }
}

static void write_class(FILE *out, Arena *arena, const CoveredPart *part, size_t root_length)
{
    const char *path = part->source.path + root_length;
    write_attribute(out, "<class name", path, strlen(path));
    write_attribute(out, " filename", path, strlen(path));
    write_rates(out, &part->ratios);
    (void)fputs(">\n<methods>\n", out);
    VEC_EACH (function, part->functions)
        write_method(out, arena, function);
    (void)fputs("</methods>\n<lines>\n", out);
    write_lines(out, part);
    (void)fputs("</lines>\n</class>\n", out);
}

/* With its last slash. */
static size_t folder_length(const CoveredPart *part)
{
    return (size_t)(basename(part->source.path) - part->source.path);
}

static int compare_folders(const CoveredPart *a, const CoveredPart *b)
{
    size_t length = folder_length(a), other = folder_length(b);
    return length == other ? memcmp(a->source.path, b->source.path, length) : length < other ? -1 : 1;
}

static int compare_parts(const void *left, const void *right)
{
    const CoveredPart *a = left, *b = right;
    int order = compare_folders(a, b);
    return order ? order : strcmp(a->source.path, b->source.path);
}

/* Writes the files from `first` on that are in its folder, and gives the next. */
static const CoveredPart *write_package(FILE *out, Arena *arena, const CoveredPart *first, const CoveredPart *end,
                                        size_t root_length)
{
    Ratios ratios = {0};
    const CoveredPart *next = first;
    for (; next < end && compare_folders(first, next) == 0; next++)
        add_ratios(&ratios, &next->ratios);
    size_t length = folder_length(first) - root_length;
    write_attribute(out, "<package name", length > 1 ? first->source.path + root_length : ".",
                    length > 1 ? length - 1 : 1);
    write_rates(out, &ratios);
    (void)fputs(">\n<classes>\n", out);
    for (const CoveredPart *part = first; part < next; part++)
        write_class(out, arena, part, root_length);
    (void)fputs("</classes>\n</package>\n", out);
    return next;
}

/* The length of the deepest folder that holds them all, with its last slash. */
static size_t find_root(const CoveredPart *parts, const CoveredPart *end)
{
    size_t length = folder_length(parts);
    for (const CoveredPart *part = parts; part < end; part++)
        while (length &&
               (parts->source.path[length - 1] != '/' || strncmp(parts->source.path, part->source.path, length) != 0))
            length--;
    return length;
}

static bool write_cobertura(FILE *out, const Report *report, Error *err)
{
    Coverage coverage;
    if (!measure_line_coverage(report, &coverage, err))
        return false;
    check_covered_files(report, &coverage);
    CoveredPart *parts = coverage.parts.items, *end = parts;
    while (end < parts + coverage.parts.count && has_lines(end))
        end++;
    qsort(parts, (size_t)(end - parts), sizeof *parts, compare_parts);
    size_t root_length = find_root(parts, end);

    const Ratios *total = &coverage.total;
    (void)fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<coverage", out);
    write_rates(out, total);
    (void)fprintf(out,
                  " lines-covered=\"%" PRIu64 "\" lines-valid=\"%" PRIu64 "\" branches-covered=\"%" PRIu64
                  "\" branches-valid=\"%" PRIu64 "\" version=\"inlay " INLAY_VERSION "\" timestamp=\"%jd\">\n"
                  "<sources>\n<source>",
                  total->lines.hit, total->lines.found, total->branches.hit, total->branches.found,
                  (intmax_t)report->profile.files.items->status.st_mtime);
    write_escaped(out, root_length ? parts->source.path : ".", root_length > 1 ? root_length - 1 : 1);
    (void)fputs("</source>\n</sources>\n<packages>\n", out);
    for (const CoveredPart *part = parts; part < end;)
        part = write_package(out, report->arena, part, end, root_length);
    (void)fputs("</packages>\n</coverage>\n", out);
    return true;
}

const Format format_cobertura = {"cobertura", "coverage as XML, for CI systems", write_cobertura, .needs_lines = true};
