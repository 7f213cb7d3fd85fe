/* pprof.c: pprof's profile.proto, compressed with gzip.
 *
 * A measure with contexts has a sample for each stack. Any other has one for each line of each function, and no
 * callers. If only flow was counted, one more sample type holds the calls, with the caller of each direct one. Fields
 * may come in any order, so strings, functions and locations are written where they are first needed. */
#include "image/debug_file.h"
#include "report/export/list.h"
#include "report/export/output.h"
#include "report/export/protobuf.h"
#include "report/export/stacks.h"

#define ZLIB_CONST
#include <unistd.h>
#include <zlib.h>

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES };
enum {
    MAPPING_ID = 1,
    MAPPING_START,
    MAPPING_LIMIT,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS,
    MAPPING_HAS_FILES,
    MAPPING_HAS_LINES,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYMBOL, FUNCTION_FILE };

typedef struct {
    const Costs *costs;
    Arena *arena;
    Buffer profile;
    Buffer message, part; /* empty between calls */
    Buffer frames;        /* of the next sample, innermost first */
    Keys strings, mappings, functions, locations;
    bool adds_calls;
} Pprof;

static uint64_t string_index(Pprof *pprof, const char *text)
{
    size_t known = pprof->strings.count;
    uint32_t index = key_number(pprof->arena, &pprof->strings, text, strlen(text));
    if (index == known) {
        put_printable(&pprof->part, text, ESCAPE_CONTROLS);
        put_sized_field(&pprof->profile, PROFILE_STRING, &pprof->part);
    }
    return index;
}

static void put_string_field(Pprof *pprof, unsigned field, const char *text)
{
    put_number_field(&pprof->message, field, string_index(pprof, text));
}

/* Ids start at 1. If the key is new, the message is started with its id, and the caller must finish it. */
static uint64_t find_id(Pprof *pprof, Keys *keys, unsigned id_field, const void *key, size_t size)
{
    size_t known = keys->count;
    uint64_t id = key_number(pprof->arena, keys, key, size) + 1;
    if (keys->count > known)
        put_number_field(&pprof->message, id_field, id);
    return id;
}

static uint64_t mapping_id(Pprof *pprof, uint32_t module)
{
    const Report *report = pprof->costs->report;
    uint64_t id = find_id(pprof, &pprof->mappings, MAPPING_ID, KEY_OF(module));
    if (!pprof->message.size)
        return id;
    put_string_field(pprof, MAPPING_FILE, module_path(report, module));
    if (module < report->profile.modules.count) {
        const ModuleMap *map = &report->profile.modules.items[module].map;
        Span last = map->packs.count ? VEC_LAST(map->packs).span : (Span){map->base, 0};
        put_number_field(&pprof->message, MAPPING_START, map->base);
        put_number_field(&pprof->message, MAPPING_LIMIT, last.start + last.size);
        if (map->build_id.size)
            put_string_field(pprof, MAPPING_BUILD_ID, spell_build_id(pprof->arena, map->build_id));
    }
    /* These keep pprof from looking names up in whatever file now has the path. */
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_LINES; field++)
        put_number_field(&pprof->message, field, true);
    put_sized_field(&pprof->profile, PROFILE_MAPPING, &pprof->message);
    return id;
}

/* A function has one file, so its lines in another are given to a namesake, with which pprof adds it up. */
static uint64_t function_id(Pprof *pprof, FunctionId function, const char *file)
{
    const Report *report = pprof->costs->report;
    uint64_t id = find_id(pprof, &pprof->functions, FUNCTION_ID, KEY_OF(function, (uintptr_t)file));
    if (!pprof->message.size)
        return id;
    const MapRegion *region = function_info(report, function).region;
    const char *name = function_label(report, function);
    put_string_field(pprof, FUNCTION_NAME, name);
    /* pprof would tidy a name that is its own symbol, as if it were C++. */
    put_string_field(pprof, FUNCTION_SYMBOL, region && strcmp(region->name, name) != 0 ? region->name : "");
    put_string_field(pprof, FUNCTION_FILE, file ? file : "");
    put_sized_field(&pprof->profile, PROFILE_FUNCTION, &pprof->message);
    return id;
}

/* The function's entry stands in for a place that is not in its module. */
static uint64_t location_id(Pprof *pprof, FunctionId function, InlayPlace place)
{
    InlayPlace entry = function_info(pprof->costs->report, function).place;
    place = place.module == entry.module ? place : entry;
    uint32_t known = key_find(&pprof->locations, KEY_OF(function, place.address));
    if (known != NO_KEY)
        return known + 1;
    SourceLine line = line_at(pprof->costs->report, place);
    uint64_t mapping = mapping_id(pprof, place.module), in_function = function_id(pprof, function, line.file);
    uint64_t id = find_id(pprof, &pprof->locations, LOCATION_ID, KEY_OF(function, place.address));
    put_number_field(&pprof->message, LOCATION_MAPPING, mapping);
    put_number_field(&pprof->message, LOCATION_ADDRESS, place.address);
    put_number_field(&pprof->part, LINE_FUNCTION, in_function);
    put_number_field(&pprof->part, LINE_NUMBER, line.line);
    put_sized_field(&pprof->message, LOCATION_LINE, &pprof->part);
    put_sized_field(&pprof->profile, PROFILE_LOCATION, &pprof->message);
    return id;
}

static uint64_t entry_id(Pprof *pprof, FunctionId function)
{
    return location_id(pprof, function, (InlayPlace){.module = INLAY_NOWHERE});
}

static void put_sample(Pprof *pprof, const uint64_t *figures, uint64_t calls)
{
    put_sized_field(&pprof->message, SAMPLE_LOCATIONS, &pprof->frames);
    for (size_t i = 0; i < pprof->costs->measures.count; i++)
        put_uleb(&pprof->part, figures ? figures[i] : 0);
    if (pprof->adds_calls)
        put_uleb(&pprof->part, calls);
    put_sized_field(&pprof->message, SAMPLE_VALUES, &pprof->part);
    put_sized_field(&pprof->profile, PROFILE_SAMPLE, &pprof->message);
}

static void put_stack_samples(Pprof *pprof)
{
    Stacks stacks = stacks_of_contexts(pprof->costs, BY_CALL_SITE);
    uint64_t *call_ids = ARENA_NEW(pprof->arena, uint64_t, stacks.count);
    for (uint32_t leaf = 0; leaf < stacks.count; leaf++) {
        const Stack *stack = &stacks.items[leaf];
        if (stack->parent != NO_STACK && has_figures(pprof->costs, stack->inclusive))
            call_ids[leaf] = location_id(pprof, stacks.items[stack->parent].function, stack->call);
        if (!has_figures(pprof->costs, stack->self))
            continue;
        put_uleb(&pprof->frames, entry_id(pprof, stack->function));
        for (uint32_t id = leaf; stacks.items[id].parent != NO_STACK; id = stacks.items[id].parent)
            put_uleb(&pprof->frames, call_ids[id]);
        put_sample(pprof, stack->self, 0);
    }
}

static void put_line_samples(Pprof *pprof, FunctionId function)
{
    const Costs *costs = pprof->costs;
    Arena scratch = {0};
    uint32_t module = function_info(costs->report, function).place.module;
    LineList lines = lines_of_function(&scratch, costs, function);
    VEC_EACH (line, lines) {
        for (size_t i = 0; i < costs->measures.count; i++)
            if (has_contexts(&costs->measures.items[i]))
                line->sum.figures[i] = 0;
        if (has_figures(costs, line->sum.figures)) {
            put_uleb(&pprof->frames, location_id(pprof, function, (InlayPlace){module, line->sum.address}));
            put_sample(pprof, line->sum.figures, 0);
        }
    }
    arena_free(&scratch);
}

static void put_call_samples(Pprof *pprof)
{
    const Costs *costs = pprof->costs;
    uint64_t *explained = ARENA_NEW(pprof->arena, uint64_t, costs->function_count);
    VEC_EACH (call, costs->calls) {
        const FunctionCosts *callee = &costs->functions[call->callee];
        if (!callee->passes || explained[call->callee] + call->count > callee->calls)
            continue;
        explained[call->callee] += call->count;
        put_uleb(&pprof->frames, entry_id(pprof, call->callee));
        put_uleb(&pprof->frames, location_id(pprof, call->caller, call->site));
        put_sample(pprof, NULL, call->count);
    }
    VEC_EACH (function, costs->listed) {
        uint64_t others = costs->functions[function->id].calls - explained[function->id];
        if (others) {
            put_uleb(&pprof->frames, entry_id(pprof, function->id));
            put_sample(pprof, NULL, others);
        }
    }
}

static void put_sample_type(Pprof *pprof, const char *name)
{
    put_string_field(pprof, TYPE_NAME, name);
    put_string_field(pprof, TYPE_UNIT, "count");
    put_sized_field(&pprof->profile, PROFILE_SAMPLE_TYPE, &pprof->message);
}

static void put_header(Pprof *pprof)
{
    const Report *report = pprof->costs->report;
    string_index(pprof, "");
    VEC_EACH (measure, pprof->costs->measures)
        put_sample_type(pprof, measure->name);
    if (pprof->adds_calls)
        put_sample_type(pprof, "calls");
    put_number_field(&pprof->profile, PROFILE_DEFAULT_SAMPLE_TYPE,
                     string_index(pprof, pprof->costs->measures.items[0].name));
    put_number_field(&pprof->profile, PROFILE_COMMENT, string_index(pprof, report->origin));
    const ModuleCounts *program = main_module(report);
    if (program)
        mapping_id(pprof, (uint32_t)(program - report->counts.modules.items));
}

/* False if memory runs out. */
static bool write_gzip(FILE *out, Slice bytes)
{
    enum { GZIP_WRAPPER = 16, MOST_AT_ONCE = 1 << 16 };
    z_stream stream = {0};
    int status = deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER, MAX_MEM_LEVEL, 0);
    for (stream.next_in = bytes.data; status == Z_OK;) {
        uint8_t part[MOST_AT_ONCE];
        size_t left = bytes.size - stream.total_in;
        stream.avail_in = left < MOST_AT_ONCE ? (unsigned)left : MOST_AT_ONCE;
        stream.next_out = part;
        stream.avail_out = sizeof part;
        status = deflate(&stream, stream.avail_in == left ? Z_FINISH : Z_NO_FLUSH);
        (void)fwrite(part, 1, sizeof part - stream.avail_out, out);
    }
    deflateEnd(&stream);
    return status == Z_STREAM_END;
}

static bool write_pprof(FILE *out, const Report *report, Error *err)
{
    Costs costs;
    if (isatty(fileno(out)))
        return fail(err, "the pprof format is binary, and would garble the terminal; name a file with -o");
    if (!gather_costs(report, SUMMED_MEASURES, &costs, err))
        return false;
    Buffer empty = {.arena = report->arena};
    Pprof pprof = {&costs,
                   report->arena,
                   empty,
                   empty,
                   empty,
                   empty,
                   .adds_calls = report_has_flow(report) && !report->results.contexts.count &&
                                 !results_find_metric(&report->results, "calls")};
    put_header(&pprof);
    put_stack_samples(&pprof);
    VEC_EACH (function, costs.listed)
        put_line_samples(&pprof, function->id);
    if (pprof.adds_calls)
        put_call_samples(&pprof);
    return write_gzip(out, buffer_slice(&pprof.profile)) ||
           fail(err, "%s: out of memory while compressing the export", report->request->paths[0]);
}

const Format format_pprof = {
    .name = "pprof", .summary = "for 'go tool pprof'", .write = write_pprof, .needs_lines = true};
