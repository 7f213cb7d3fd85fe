/* source_data.c: a function's lines with a few around them, file by file. The rest of the source stays off the page. */
#include "base/sorted.h"
#include "report/html/data.h"

enum { LINES_AROUND = 3, LONGEST_LINE = 400 };

typedef struct {
    PageData *data;
    Arena scratch;
    const ProfileModule *module;
    LineList lines;
} Excerpts;

static SourceText text_of(PageData *data, const ProfileModule *module, const char *path)
{
    Arena *arena = data->report->arena;
    uint32_t id = key_number(arena, &data->source_keys, KEY_OF((uintptr_t)path));
    if (id == data->sources.count) {
        FileUse use = {module, 0};
        while (module->map.files.items[use.file] != path)
            use.file++;
        VEC_PUSH(arena, data->sources, load_source(arena, &data->reader.finder, &use, 1));
    }
    return data->sources.items[id];
}

static void add_line(Excerpts *excerpts, json_t *rows, const SourceText *text, uint64_t number, const PlaceCosts *sum)
{
    const char *line = number <= text->lines.count ? text->lines.items[number - 1] : "";
    size_t length = strnlen(line, LONGEST_LINE);
    while (length && (line[length] & 0xc0) == 0x80)
        length--;
    Buffer safe = {.arena = &excerpts->scratch};
    put_printable(&safe, arena_printf(safe.arena, "%.*s%s", (int)length, line, line[length] ? "..." : ""),
                  KEEP_ASCII_CONTROLS);
    put_u8(&safe, 0);
    json_t *row = json_pack("[os]", json_count(number), (const char *)safe.data);
    if (sum) {
        bool is_counted = report_has_flow(excerpts->data->report);
        json_array_append_new(row, is_counted ? json_count(sum->count) : json_null());
        json_array_append_new(row, json_figures(&excerpts->data->costs, sum->figures));
    }
    json_array_append_new(rows, row);
    excerpts->data->line_count++;
}

/* `first` to `end` are the lines of one file, in order. */
static json_t *excerpt(Excerpts *excerpts, const Ranked *first, const Ranked *end)
{
    const char *path = excerpts->lines.items[first->id].line.file;
    SourceText text = text_of(excerpts->data, excerpts->module, path);
    json_t *rows = json_array();
    uint64_t number = 1;
    for (const Ranked *entry = first; entry < end; entry++) {
        const LineCosts *line = &excerpts->lines.items[entry->id];
        uint64_t own = line->line.line,
                 next = entry + 1 < end ? excerpts->lines.items[entry[1].id].line.line : UINT64_MAX;
        number = own > number + LINES_AROUND ? own - LINES_AROUND : number;
        for (; number <= own + LINES_AROUND && number < next; number++)
            if (number == own || number <= text.lines.count)
                add_line(excerpts, rows, &text, number, number == own ? &line->sum : NULL);
    }
    return json_pack("{so ss so}", "path", json_printable(&excerpts->scratch, path), "problem",
                     explain_source_state(text.state), "lines", rows);
}

json_t *source_data(PageData *data, FunctionId id)
{
    json_t *files = json_array();
    const ModuleCounts *module = function_info(data->report, id).module;
    if (!module || !module->module->map.lines.count)
        return files;
    Excerpts excerpts = {.data = data, .module = module->module};
    excerpts.lines = lines_of_function(&excerpts.scratch, &data->costs, id);
    Keys paths = {0}; /* the function's own comes first */
    Ranking order = {0};
    for (uint32_t i = 0; i < excerpts.lines.count; i++) {
        SourceLine line = excerpts.lines.items[i].line;
        if (line.file)
            VEC_PUSH(&excerpts.scratch, order,
                     (Ranked){(uint64_t)key_number(&excerpts.scratch, &paths, KEY_OF((uintptr_t)line.file)) << 32 |
                                  line.line,
                              i});
    }
    VEC_SORT(order);
    for (uint64_t file = 0; file < paths.count; file++)
        json_array_append_new(files, excerpt(&excerpts, order.items + VEC_COUNT_BELOW(order, file << 32),
                                             order.items + VEC_COUNT_BELOW(order, (file + 1) << 32)));
    arena_free(&excerpts.scratch);
    return files;
}
