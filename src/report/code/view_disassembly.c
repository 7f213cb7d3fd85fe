/* view_disassembly.c: whole functions, instruction by instruction, with counts, source lines and inlined calls. */
#include "base/keys.h"
#include "base/sorted.h"
#include "image/demangle.h"
#include "report/code/disassemble.h"
#include "report/code/list.h"
#include "report/code/rows.h"
#include "report/source/frames.h"
#include "report/source/text.h"
#include "report/spell.h"

#include <inttypes.h>

enum { DEFAULT_FUNCTIONS = 5 };

/* The hottest first. */
static FunctionList choose_functions(const Report *report)
{
    typedef struct {
        uint64_t rank;
        Function function;
    } Ranked;
    const ReportRequest *request = report->request;
    FunctionList functions = functions_that_pass(report->arena, report);
    Ranked *ranked = ARENA_NEW(report->arena, Ranked, functions.count);
    for (size_t i = 0; i < functions.count; i++)
        ranked[i] = (Ranked){UINT64_MAX - functions.items[i].counts->executed, functions.items[i]};
    sort_by_address(ranked, functions.count, sizeof *ranked);
    size_t most = request->has_top ? request->top : request->functions.count ? 0 : DEFAULT_FUNCTIONS;
    if (most && most < functions.count) {
        report_note(report, "Showing the hottest %s of %s functions; --function chooses others, and --top 0 all.",
                    grouped(report->arena, most), grouped(report->arena, functions.count));
        functions.count = most;
    }
    for (size_t i = 0; i < functions.count; i++)
        functions.items[i] = ranked[i].function;
    return functions;
}

typedef struct {
    uint64_t address, count;
    const char *text;
    const char *inlined; /* the calls that put it here, innermost first; or "" */
} Listed;

typedef VEC(Listed) Listing;

static const char *describe_inlining(Arena *arena, const SourceFrames *frames)
{
    Buffer text = {.arena = arena};
    for (const SourceFrame *frame = frames->items; frames->count && frame < &VEC_LAST(*frames); frame++)
        put_characters(&text, arena_printf(arena, "%s%s inlined at %s:%" PRIu32, text.size ? "; " : "",
                                           demangle(arena, frame->symbol, false), frame[1].file, frame[1].line));
    put_u8(&text, 0);
    return (const char *)text.data;
}

static bool are_same_calls(const SourceFrames *a, const SourceFrames *b)
{
    for (size_t i = 1; i < a->count && i < b->count; i++)
        if (a->items[i - 1].symbol != b->items[i - 1].symbol || a->items[i].file != b->items[i].file ||
            a->items[i].line != b->items[i].line)
            return false;
    return a->count == b->count;
}

typedef struct {
    CodeReader reader;
    SourceFrames frames, earlier_frames;
} Lister;

static Listing list_function(Arena *arena, Lister *lister, const Function *function)
{
    const RegionGraph *graph = &function->counts->graph;
    const char **texts = disassemble_function(arena, &lister->reader, function), *inlined = NULL;
    Listing listing = {0};
    VEC_EACH (block, graph->blocks) {
        uint64_t address = block->address;
        for (uint32_t i = block->first; i < block->first + block->instructions; address += graph->lengths.items[i++]) {
            SourceFrames spare = lister->earlier_frames;
            lister->earlier_frames = lister->frames;
            lister->frames = spare;
            find_frames(&lister->reader.finder, function->map, address, &lister->frames);
            if (!inlined || !are_same_calls(&lister->frames, &lister->earlier_frames))
                inlined = describe_inlining(arena, &lister->frames);
            VEC_PUSH(
                arena, listing,
                (Listed){address, function->counts->flow.instructions[i], texts ? texts[i] : UNKNOWN_CODE, inlined});
        }
    }
    return listing;
}

static bool add_instructions(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    Lister lister = {.reader = code_reader_open(report)};
    FunctionList functions = choose_functions(report);
    VEC_EACH (function, functions) {
        Listing listing = list_function(table->arena, &lister, function);
        const char *label = label_of(report, function);
        VEC_EACH (listed, listing) {
            LineCells source = line_cells(report, function, listed->address);
            TABLE_ADD(table, {.text = function->map->path}, {.text = label}, {listed->address}, {listed->count},
                      {.text = listed->text}, source.file, source.line, {.text = listed->inlined});
        }
    }
    note_unread_code(&lister.reader);
    code_reader_close(&lister.reader);
    return true;
}

typedef struct {
    FILE *out;
    Lister lister;
    uint64_t total; /* instructions executed in the whole profile */
    Keys files;     /* a module and its number for a source file */
    VEC(SourceText) sources;
} Printer;

static MapLine row_at(const ModuleMap *map, uint64_t address)
{
    size_t count = VEC_COUNT_BELOW(map->lines, address + 1);
    return count ? map->lines.items[count - 1] : (MapLine){0};
}

/* Without its indentation; "" unless the file is as it was. */
static const char *source_line(Printer *printer, const Function *function, MapLine row)
{
    CodeReader *reader = &printer->lister.reader;
    const Report *report = reader->report;
    uint32_t module = place_in(report, function, 0).module;
    uint32_t number = key_number(report->arena, &printer->files, KEY_OF(module, row.file));
    if (number == printer->sources.count) {
        FileUse use = {&report->profile.modules.items[module], row.file};
        VEC_PUSH(report->arena, printer->sources, load_source(report->arena, &reader->finder, &use, 1));
        SourceState state = VEC_LAST(printer->sources).state;
        if (state != SOURCE_SAME && state != SOURCE_MISSING)
            report_note(report, "%s %s.", function->map->files.items[row.file], explain_source_state(state));
    }
    const SourceText *source = &printer->sources.items[number];
    const char *text = row.line <= source->lines.count ? source->lines.items[row.line - 1] : "";
    return text + strspn(text, " \t");
}

static void print_origin(Arena *arena, Printer *printer, const Function *function, MapLine row, const char *inlined)
{
    const char *text = row.line ? source_line(printer, function, row) : "";
    const char *place =
        row.line ? arena_printf(arena, "%s:%" PRIu32, function->map->files.items[row.file], row.line) : "(no line)";
    (void)fprintf(printer->out, "%s\n",
                  printable(arena, arena_printf(arena, "%s%s%s%s%s%s", place, *inlined ? " (" : "", inlined,
                                                *inlined ? ")" : "", *text ? ": " : "", text)));
}

static void print_function(Printer *printer, const Function *function)
{
    Arena scratch = {0};
    uint64_t executed = function->counts->executed;
    (void)fprintf(printer->out, "%s in %s: %s, %.2f%%\n",
                  printable(&scratch, label_of(printer->lister.reader.report, function)),
                  printable(&scratch, function->map->path), quantity(&scratch, executed, "instruction", "instructions"),
                  100 * (double)executed / (double)printer->total);
    int width = (int)strlen(grouped(&scratch, executed));
    Listing listing = list_function(&scratch, &printer->lister, function);
    MapLine shown = {0};
    VEC_EACH (listed, listing) {
        MapLine row = row_at(function->map, listed->address);
        if (row.line != shown.line ||
            (row.line && (row.file != shown.file || strcmp(listed->inlined, listed[-1].inlined) != 0)))
            print_origin(&scratch, printer, function, row, listed->inlined);
        shown = row;
        (void)fprintf(printer->out, "    %*s  %#" PRIx64 "  %s\n", width, grouped(&scratch, listed->count),
                      listed->address, printable(&scratch, listed->text));
    }
    arena_free(&scratch);
}

static bool print_functions(FILE *out, const Report *report, __attribute__((unused)) Error *err)
{
    Printer printer = {out, .lister.reader = code_reader_open(report)};
    VEC_EACH (module, report->counts.modules)
        printer.total += module->executed;
    FunctionList functions = choose_functions(report);
    if (!functions.count)
        report_note(report, "%s",
                    report_has_flow(report) ? "No function that ran matches the filters."
                                            : "The tool does not count single instructions; run with '-t count'.");
    for (size_t i = 0; i < functions.count && !ferror(out); i++) {
        (void)fputs(i ? "\n" : "", out);
        print_function(&printer, &functions.items[i]);
    }
    note_unread_code(&printer.lister.reader);
    code_reader_close(&printer.lister.reader);
    return true;
}

const View view_disassembly = {
    .name = "disassembly",
    .summary = "the instructions of the hottest functions, or of those that --function names",
    .columns = {{"module", COLUMN_MODULE},
                {"function", COLUMN_FUNCTION},
                {"address", COLUMN_ADDRESS},
                {"count", COLUMN_COUNT},
                {"instruction", COLUMN_TEXT},
                {"file", COLUMN_TEXT},
                {"line", COLUMN_NUMBER},
                {"inlined", COLUMN_TEXT}},
    .add_rows = add_instructions,
    .print = print_functions,
    .needs_lines = true,
    .applies_filters = true,
};
