/* lcov.c: coverage as a tracefile, which genhtml and most coverage services read.
 *
 * The format has no escapes. A record ends at a line break and a name at a comma, so those are written as \xNN. */
#include "report/source/coverage.h"
#include "report/source/list.h"
#include "report/spell.h"

/* Readers open the file, so a path keeps every byte that it can. */
static void put_field(Buffer *out, const char *text, bool is_path)
{
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        if (*at < ' ' || *at == 0x7f || (*at == ',' && !is_path))
            put_characters(out, arena_printf(out->arena, "\\x%02x", *at));
        else
            put_u8(out, *at);
    }
}

static void put_number(Buffer *out, const char *before, uint64_t number)
{
    put_characters(out, before);
    put_decimal(out, number);
}

static void put_functions(Buffer *out, const CoveredPart *part, bool with_calls)
{
    VEC_EACH (function, part->functions) {
        put_number(out, with_calls ? "\nFNDA:" : "\nFN:", with_calls ? function->calls : function->line);
        put_u8(out, ',');
        put_field(out, printable(out->arena, function->symbol), false);
    }
}

/* A line's branches are numbered from 0, and so are each one's ways. */
static void put_branches(Buffer *out, const CoveredPart *part)
{
    uint64_t branch = 0, number = 0;
    VEC_EACH (way, part->ways) {
        branch = way > part->ways.items && way->key == way[-1].key ? branch + way->is_first : 0;
        number = way->is_first ? 0 : number + 1;
        put_number(out, "\nBRDA:", (uint32_t)way->key);
        put_number(out, ",", branch);
        put_number(out, ",", number);
        if (way->is_reached)
            put_number(out, ",", way->count);
        else
            put_characters(out, ",-");
    }
}

static void put_file(Buffer *out, const CoveredPart *part)
{
    put_characters(out, "TN:\nSF:");
    put_field(out, part->source.path, true);
    put_functions(out, part, false);
    put_functions(out, part, true);
    put_number(out, "\nFNF:", part->ratios.functions.found);
    put_number(out, "\nFNH:", part->ratios.functions.hit);
    put_branches(out, part);
    put_number(out, "\nBRF:", part->ratios.branches.found);
    put_number(out, "\nBRH:", part->ratios.branches.hit);
    VEC_EACH (line, part->source.lines) {
        put_number(out, "\nDA:", line->number);
        put_number(out, ",", line->count);
    }
    put_number(out, "\nLF:", part->ratios.lines.found);
    put_number(out, "\nLH:", part->ratios.lines.hit);
    put_characters(out, "\nend_of_record\n");
}

static bool write_lcov(FILE *out, const Report *report, Error *err)
{
    Coverage coverage;
    if (!measure_line_coverage(report, &coverage, err))
        return false;
    check_covered_files(report, &coverage);
    VEC_EACH (part, coverage.parts) {
        if (!has_lines(part))
            continue;
        Arena scratch = {0};
        Buffer record = {.arena = &scratch};
        put_file(&record, part);
        (void)fwrite(record.data, 1, record.size, out);
        arena_free(&scratch);
    }
    return true;
}

const Format format_lcov = {"lcov", "coverage, for genhtml and coverage services", write_lcov, .needs_lines = true};
