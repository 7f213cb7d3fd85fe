/* unit.c: go through a file's functions, and put together its map and its new text. */
#include "source/unit.h"
#include "image/fingerprint.h"
#include "source/runtime_code.h"

#include <stdarg.h>
#include <xxhash.h>

const SourceTool *source_tool(size_t index)
{
    static const SourceTool *const tools[] = {&source_count, &source_paths, &source_calls, &source_trace,
                                              &source_formula};
    return index < COUNT_OF(tools) ? tools[index] : NULL;
}

void put_code(Buffer *out, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    (void)vsnprintf((char *)put_space(out, size), size + 1, format, again); /* a buffer has a byte to spare */
    va_end(again);
    va_end(arguments);
}

static const char *text_of(const Buffer *code)
{
    return code->size ? (const char *)code->data : "";
}

static const TextFile *file_at(const Unit *unit, uint32_t offset)
{
    const SourceCode *code = unit->syntax->code;
    return &code->files.items[code_line_at(code, offset)->file];
}

/* The kernel's own headers are not marked as the system's, and probes are built from what is in them. */
static bool is_kernel_header(const Unit *unit, const TextFile *file)
{
    static const char *const kernel_headers[] = {"*/include/linux/*",     "*/include/asm*",   "*/include/net/*",
                                                 "*/include/uapi/*",      "*/include/vdso/*", "*/include/trace/*",
                                                 "*/include/generated/*", "/usr/src/linux*",  NULL};
    return unit->syntax->compiler->port == PORT_KERNEL && matches_any(file->path, kernel_headers);
}

static bool is_selected(const Unit *unit, const SourceFunction *function)
{
    const TextFile *file = file_at(unit, function->name_offset);
    return !is_kernel_header(unit, file) && unit->options->is_selected(function->name, file->path, unit->map.path);
}

/* A function with probes has effects, here or in another unit. Were it still said to have none, the optimiser would
 * merge its calls or drop them. */
static void withdraw_purity(Unit *unit)
{
    static const char *const promises[] = {"const", "__const", "__const__", "pure", "__pure__", NULL};
    const SourceCode *code = unit->syntax->code;
    for (uint32_t id = 0; id < code->tokens.count; id++) {
        const Token *token = &code->tokens.items[id];
        if (!token_is_among(code, id, promises) || !token_is_attribute(code, id))
            continue;
        const TextFile *file = file_at(unit, (uint32_t)token->start);
        if (!file->is_system && !is_kernel_header(unit, file))
            replace_range(&unit->edits, (uint32_t)token->start, token->end, "__unused__");
    }
}

static void count_direct_calls(Unit *unit, const SyntaxNode *node, uint32_t *counts)
{
    const char *name = node->kind == CXCursor_CallExpr ? callee_name(unit->arena, node) : NULL;
    const SourceFunction *callee = name ? find_function(unit->syntax, name) : NULL;
    if (callee)
        counts[callee - unit->syntax->functions.items]++;
    EACH_CHILD (child, node)
        count_direct_calls(unit, child, counts);
}

static void add_line(Unit *unit, uint64_t address, uint32_t offset)
{
    ModuleMap *map = &unit->map;
    const SourceCode *code = unit->syntax->code;
    const TextLine *line = code_line_at(code, offset);
    uint32_t *number = &unit->file_numbers[line->file];
    if (!*number) {
        const char *path = code->files.items[line->file].path;
        VEC_PUSH(unit->arena, map->files, path);
        VEC_PUSH(unit->arena, map->fingerprints, take_fingerprint(unit->arena, path, INT64_MAX));
        *number = (uint32_t)map->files.count;
    }
    if (!map->lines.count || VEC_LAST(map->lines).file != *number - 1 || VEC_LAST(map->lines).line != line->line)
        VEC_PUSH(unit->arena, map->lines, (MapLine){address, *number - 1, line->line});
}

static void add_unobserved(Unit *unit, const SourceFunction *source, uint64_t *address)
{
    VEC_PUSH(unit->arena, unit->map.regions, (MapRegion){.address = *address, .name = source->name});
    VEC_PUSH(unit->arena, unit->map.gaps, (MapGap){*address, GAP_FUNCTION});
    add_line(unit, (*address)++, source->name_offset);
}

static const char *add_function(Unit *unit, UnitFunction *function, uint64_t *address)
{
    const SourceFunction *source = function->source;
    bool is_firmware = unit->syntax->compiler->port == PORT_CORTEX_M;
    const char *obstacle = is_firmware ? obstacle_in_firmware(unit, source) : NULL;
    if (obstacle || (obstacle = build_control(unit->arena, &unit->returns, source, &function->control)) ||
        (obstacle = unit->options->tool->instrument(unit, function)))
        return obstacle;
    if (is_firmware)
        finish_on_exit(unit, function);
    wrap_range(&unit->edits, source->body->start, source->body->end, 0,
               arena_printf(unit->arena, "{%s", text_of(&function->declarations)),
               arena_printf(unit->arena, "%s}", text_of(&function->ending)));
    edit_slots(&unit->edits, source->body, &function->control.slots, text_of(&function->region_declarations));

    Buffer graph = {.arena = unit->arena};
    if (function->graph.blocks.count)
        map_encode_graph(&graph, &function->graph, *address);
    VEC_PUSH(unit->arena, unit->map.regions,
             (MapRegion){*address, source->name, buffer_slice(&graph), function->counter_count});
    unit->counter_count += function->counter_count;
    VEC_EACH (step, function->control.steps)
        add_line(unit, (*address)++, *step);
    return NULL;
}

/* Units with the same hash have the same map. */
static uint64_t hash_of_unit(const Unit *unit)
{
    const SourceCode *code = unit->syntax->code;
    Buffer facts = {.arena = unit->arena};
    put_code(&facts, "%s %s %s ", unit->map.tool, unit->map.path, code->files.items->path);
    VEC_EACH (function, unit->syntax->functions)
        put_u8(&facts, is_selected(unit, function) ? 1 + !function->obstacle : 0);
    return XXH3_64bits_withSeed(code->bytes, code->size, XXH3_64bits(facts.data, facts.size));
}

/* False if a function has turned out to have an obstacle. Others may have counted on it, so all is to be done again. */
static bool add_functions(Unit *unit, Syntax *syntax)
{
    Arena *arena = unit->arena;
    uint32_t *direct_calls = ARENA_NEW(arena, uint32_t, syntax->functions.count);
    VEC_EACH (source, syntax->functions)
        if (!source->obstacle && is_selected(unit, source))
            count_direct_calls(unit, source->body, direct_calls);
    unit->map.content_hash = hash_of_unit(unit);
    uint64_t address = 0;
    bool is_whole = true;
    VEC_EACH (source, syntax->functions) {
        uint32_t calls = direct_calls[source - syntax->functions.items];
        UnitFunction function = {source,
                                 address,
                                 .declarations.arena = arena,
                                 .region_declarations.arena = arena,
                                 .ending.arena = arena,
                                 .has_counting_callers = source->is_static && calls && calls == source->mention_count};
        if (!is_selected(unit, source))
            continue;
        if (source->obstacle)
            add_unobserved(unit, source, &address);
        else
            is_whole &= !(source->obstacle = add_function(unit, &function, &address));
    }
    VEC_PUSH(arena, unit->map.lines, (MapLine){.address = address});
    return is_whole;
}

/* A string compiles faster, but C99 does not promise to take a long one. */
static void put_map(Buffer *out, Slice map, bool is_plain)
{
    enum { BYTES_IN_A_LINE = 24 };
    put_code(out, "static const unsigned char __inlay_map[] = %s", is_plain ? "{" : "\"");
    for (size_t i = 0; i < map.size; i++)
        put_code(out, is_plain ? "%s%u," : "%s\\%o", is_plain && i % BYTES_IN_A_LINE == 0 ? "\n" : "", map.data[i]);
    put_code(out, "%s;\n", is_plain ? "}" : "\"");
}

static void put_prelude(Buffer *out, Unit *unit)
{
    ModuleMap *map = &unit->map;
    map->site_count = unit->sites.count;
    map->sites = map_encode_sites(unit->arena, unit->sites);
    Slice encoded = map_encode(unit->arena, map);
    put_probe_declarations(out);
    put_map(out, encoded, unit->options->is_plain);
    put_code(out, "static void *__inlay_module;\n");
    if (unit->spare_count)
        put_code(out, "static inlay_word __inlay_spares[%zu];\n", unit->spare_count);
    put_code(
        out,
        "static const struct inlay_unit __inlay_unit %s= {&__inlay_module, __inlay_map, %zu, %zu, %s, %zu, {%s}};\n",
        unit->syntax->compiler->port == PORT_KERNEL ? "__attribute__((__used__)) " : "", encoded.size,
        unit->counter_count + unit->sites.count, unit->spare_count ? "__inlay_spares" : "0", unit->spare_count,
        unit->settings);
    if (unit->is_gnu_process)
        put_code(out,
                 "static __attribute__((constructor)) void __inlay_on_load(void) { inlay_load(&__inlay_unit); }\n"
                 "static __attribute__((destructor)) void __inlay_on_unload(void) { inlay_unload(&__inlay_unit); }\n");
}

/* The prelude goes after the opening markers, from which the compiler takes the file's name and folder. It passes for
 * a system header, so it draws no warnings. */
static Slice put_text(Unit *unit)
{
    const SourceCode *code = unit->syntax->code;
    const TextLine *first = code->lines.items;
    while (first->kind != LINE_DIRECTIVE && first < code_line_at(code, (uint32_t)code->tokens.items->start))
        first++;
    const TextFile *file = &code->files.items[first->file];
    bool has_flags = unit->syntax->compiler->is_gnu;
    Buffer out = {.arena = unit->arena};
    put_bytes(&out, code->bytes, first->start);
    put_code(&out, "# 1 \"<inlay>\"%s\n", has_flags ? " 1 3" : "");
    if (!unit->options->tool->rewrite)
        put_prelude(&out, unit);
    put_bytes(&out, unit->prelude.data, unit->prelude.size);
    put_code(&out, "# %u %s%s%s\n", first->line, quoted(unit->arena, file->name), has_flags ? " 2" : "",
             has_flags && file->is_system ? " 3" : "");
    apply_edits(&unit->edits, (uint32_t)first->start, code->size, &out);
    put_code(&out, "\n");
    return buffer_slice(&out);
}

Slice instrument_unit(Arena *arena, Syntax *syntax, const UnitOptions *options)
{
    const SourceCode *code = syntax->code;
    const Compiler *compiler = syntax->compiler;
    VEC_EACH (function, syntax->functions) /* only the walk of control flow knows what to make of them */
        if (options->tool->rewrite && compiler->has_openmp &&
            code_has_pragma(code, function->start, function->end, "omp"))
            function->obstacle = "it has OpenMP directives";
    Unit unit;
    do {
        unit = (Unit){arena,
                      options,
                      syntax,
                      .edits = {arena, code},
                      .returns = {arena, syntax},
                      .map = {options->module ? options->module : code->files.items->path, options->identity},
                      .file_numbers = ARENA_NEW(arena, uint32_t, code->files.count),
                      .is_gnu_process = compiler->is_gnu && compiler->port == PORT_LINUX && !options->is_plain,
                      .prelude.arena = arena,
                      .settings = "0, 0, 0"};
    } while (!options->tool->rewrite && !add_functions(&unit, syntax));
    withdraw_purity(&unit);
    if (options->tool->rewrite)
        options->tool->rewrite(&unit);
    else if (!unit.map.regions.count)
        return (Slice){0};
    if (options->tool->finish)
        options->tool->finish(&unit);
    return put_text(&unit);
}
