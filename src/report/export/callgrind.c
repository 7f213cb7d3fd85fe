/* callgrind.c: the Callgrind format, which KCachegrind and callgrind_annotate read.
 *
 * Costs are given for each instruction and its line. A call's cost is what its callee took, with all that that called.
 * Only contexts tell that; without them it is zero rather than a guess. */
#include "base/sorted.h"
#include "report/export/costs.h"
#include "report/export/list.h"
#include "report/export/output.h"

#define UNKNOWN "???"

typedef struct {
    const Costs *costs;
    Buffer text;
    Keys modules, files, functions; /* the names that have been given a number */
    const char *file;               /* of the latest cost */
} Callgrind;

/* A name is spelled only the first time. Its number also keeps one that starts with a bracket from being misread. */
static void put_name(Callgrind *writer, const char *field, Keys *names, const char *name)
{
    Buffer *text = &writer->text;
    name = name && *name ? name : UNKNOWN;
    size_t known = names->count;
    uint32_t number = key_number(text->arena, names, name, strlen(name));
    put_characters(text, field);
    put_characters(text, "=(");
    put_decimal(text, number + 1);
    put_characters(text, number == known ? ") " : ")");
    put_printable(text, number == known ? name : "", ESCAPE_CONTROLS);
    put_u8(text, '\n');
}

static void put_position(Buffer *text, uint64_t address, SourceLine line)
{
    put_address(text, address);
    put_u8(text, ' ');
    put_decimal(text, line.line);
}

static void put_figures(Callgrind *writer, const uint64_t *figures)
{
    for (size_t i = 0; i < writer->costs->measures.count; i++) {
        put_u8(&writer->text, ' ');
        put_decimal(&writer->text, figures[i]);
    }
    put_u8(&writer->text, '\n');
}

/* Gives the place's line, once its file is the current one. */
static SourceLine enter_line(Callgrind *writer, InlayPlace place)
{
    SourceLine line = line_at(writer->costs->report, place);
    if (line.file && line.file != writer->file) {
        put_name(writer, "fi", &writer->files, line.file);
        writer->file = line.file;
    }
    return line;
}

static void put_call(Callgrind *writer, const CallEdge *call, InlayPlace caller)
{
    const Report *report = writer->costs->report;
    FunctionInfo callee = function_info(report, call->callee);
    InlayPlace site = call->site.module == caller.module ? call->site : caller;
    SourceLine site_line = enter_line(writer, site), callee_line = line_at(report, callee.place);
    put_name(writer, "cob", &writer->modules, callee.path);
    put_name(writer, "cfi", &writer->files, callee_line.file);
    put_name(writer, "cfn", &writer->functions, function_label(report, call->callee));
    put_characters(&writer->text, "calls=");
    /* Not every tool counts calls, and after a zero, readers would take the cost for the caller's own. */
    put_decimal(&writer->text, call->count ? call->count : 1);
    put_u8(&writer->text, ' ');
    put_position(&writer->text, callee.place.address, callee_line);
    put_u8(&writer->text, '\n');
    put_position(&writer->text, site.address, site_line);
    put_figures(writer, call->inclusive);
}

static void put_own_costs(Callgrind *writer, FunctionId id, uint32_t module)
{
    Arena scratch = {0};
    PlaceList places = places_of_function(&scratch, writer->costs, id);
    VEC_EACH (place, places) {
        if (!has_figures(writer->costs, place->figures))
            continue;
        put_position(&writer->text, place->address, enter_line(writer, (InlayPlace){module, place->address}));
        put_figures(writer, place->figures);
    }
    arena_free(&scratch);
}

/* Gives the function's entry. */
static InlayPlace start_function(Callgrind *writer, FunctionId id)
{
    const Report *report = writer->costs->report;
    FunctionInfo info = function_info(report, id);
    writer->file = line_at(report, info.place).file;
    put_u8(&writer->text, '\n');
    put_name(writer, "ob", &writer->modules, info.path);
    put_name(writer, "fl", &writer->files, writer->file);
    put_name(writer, "fn", &writer->functions, function_label(report, id));
    return info.place;
}

static void put_header(Callgrind *writer)
{
    const Costs *costs = writer->costs;
    Buffer *text = &writer->text;
    put_characters(text, "# callgrind format\nversion: 1\ncreator: inlay " INLAY_VERSION "\ncmd: ");
    put_printable(text, command_line(text->arena, costs->report->profile.runs.items[0].command), ESCAPE_CONTROLS);
    if (!has_contexts(costs->measures.items))
        put_characters(text, "\ndesc: Inclusive costs: not measured; run with -t calls");
    put_characters(text, "\npositions: instr line\nevents:");
    uint64_t *totals = new_figures(text->arena, costs);
    for (size_t i = 0; i < costs->measures.count; i++) {
        put_u8(text, ' ');
        for (const char *at = costs->measures.items[i].name; *at; at++)
            put_bytes(text, *at == ' ' ? "_" : at, 1);
        totals[i] = costs->measures.items[i].total;
    }
    put_characters(text, "\nsummary:");
    put_figures(writer, totals);
}

static bool write_callgrind(FILE *out, const Report *report, Error *err)
{
    Costs costs;
    if (!gather_costs(report, SUMMED_MEASURES, &costs, err))
        return false;
    Ranking by_caller = {0};
    VEC_RESERVE(report->arena, by_caller, costs.calls.count + 1);
    for (uint32_t i = 0; i < costs.calls.count; i++)
        VEC_PUSH(report->arena, by_caller, (Ranked){costs.calls.items[i].caller, i});
    VEC_SORT(by_caller);

    Callgrind writer = {.costs = &costs, .text.arena = report->arena};
    put_header(&writer);
    VEC_EACH (function, costs.listed) {
        InlayPlace entry = start_function(&writer, function->id);
        put_own_costs(&writer, function->id, entry.module);
        size_t end = VEC_COUNT_BELOW(by_caller, function->id + 1);
        for (size_t i = VEC_COUNT_BELOW(by_caller, function->id); i < end; i++)
            put_call(&writer, &costs.calls.items[by_caller.items[i].id], entry);
        drain(&writer.text, out);
    }
    drain(&writer.text, out);
    return true;
}

const Format format_callgrind = {.name = "callgrind",
                                 .summary = "for KCachegrind and callgrind_annotate",
                                 .write = write_callgrind,
                                 .needs_lines = true};
