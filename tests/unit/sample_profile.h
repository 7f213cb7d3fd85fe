/* sample_profile.h: profile files built by hand, of a program small enough to count in one's head.
 *
 *   0x1010  stub, nameless   jmp *slot                                        a.c has no line here
 *   0x1100  main             mov                                              a.c:1
 *   0x1102                   call stub, which it skips                        a.c:2
 *   0x1107                   dec                                              h.h:7
 *   0x1109                   jnz 0x1102                                       a.c:2
 *   0x110b                   ret                                              a.c:3
 *   0x1200  pick(int)        jmp through a table to 0x1204 or 0x1208          h.h:7
 *   0x1204                   jmp through the same table
 *   0x1208                   ret */
#ifndef INLAY_TESTS_SAMPLE_PROFILE_H
#define INLAY_TESTS_SAMPLE_PROFILE_H

#include "unit.h"

#include "report/catalog.h"
#include "report/make.h"
#include "report/summary.h"
#include "report/views.h"

enum { SAMPLE_BASE = 0x1000, VIEW_COUNT = 9 };

/* The heading of the module view, and the end of a sample module's row in it. */
#define MODULES "module,instructions,build_id,hash\n"
#define NO_ID ",,0000000000000000\n"

typedef struct {
    uint64_t stub_entries;
    uint64_t main_entries, returns_to_main, loops, main_exits;
    uint64_t first_leaves, first_dispatches, second_leaves, second_dispatches, to_second, to_third;
} SampleCounters;

/* Two calls of main, which loop five times in all. */
static const SampleCounters main_twice = {.main_entries = 2, .returns_to_main = 5, .loops = 3, .main_exits = 2};

#define ITEMS(Type, ...)                                                                                               \
    {                                                                                                                  \
        (Type[]){__VA_ARGS__}, COUNT_OF(((Type[]){__VA_ARGS__})), 0                                                    \
    }

static inline void add_region(ModuleMap *map, const char *name, const RegionGraph *graph, uint32_t counter_count)
{
    Buffer out = {.arena = &arena};
    uint64_t address = graph->blocks.items[0].address;
    bool counts = strcmp(map->tool, "none") != 0;
    if (counts)
        map_encode_graph(&out, graph, address);
    VEC_PUSH(&arena, map->regions, (MapRegion){address, name, buffer_slice(&out), counts ? counter_count : 0});
}

static inline ModuleMap sample_map(const char *path, const char *tool)
{
    enum { ENTRY = 1 << EDGE_ENTRY, TAKEN = 1 << EDGE_TAKEN, LEAVE = 1 << EDGE_LEAVE, DISPATCH = 1 << EDGE_DISPATCH };
    /* address, target, first, instructions, taken, next, table, ending, counted, is_entry, skips_stub */
    RegionGraph stub = {.blocks =
                            ITEMS(GraphBlock, {0x1010, 0, 0, 1, 0, 0, 0, END_LEAVE, ENTRY, true, false, false, false}),
                        .lengths = ITEMS(uint8_t, 6)};
    RegionGraph loop = {.blocks =
                            ITEMS(GraphBlock, {0x1100, 0, 0, 1, 0, 1, 0, END_FALL, ENTRY, true, false, false, false},
                                  {0x1102, 0x1010, 1, 1, 0, 0, 0, END_CALL, 0, false, true, false, false},
                                  {0x1107, 0x1102, 2, 2, 1, 3, 0, END_BRANCH, ENTRY | TAKEN, true, false, false, false},
                                  {0x110b, 0, 4, 1, 0, 0, 0, END_LEAVE, LEAVE, false, false, false, false}),
                        .lengths = ITEMS(uint8_t, 2, 5, 2, 2, 1)};
    RegionGraph pick = {
        .blocks =
            ITEMS(GraphBlock, {0x1200, 0, 0, 1, 0, 0, 0, END_DISPATCH, LEAVE | DISPATCH, true, false, false, false},
                  {0x1204, 0, 1, 1, 0, 0, 0, END_DISPATCH, LEAVE | DISPATCH, false, false, false, false},
                  {0x1208, 0, 2, 1, 0, 0, 0, END_LEAVE, 0, false, false, false, false}),
        .lengths = ITEMS(uint8_t, 4, 4, 1),
        .cases = ITEMS(GraphCase, {0x1204, 0, 1, true}, {0x1208, 0, 2, true}),
        .table_count = 1};
    static const MapLine lines[] = {{0x1100, 0, 1}, {0x1102, 0, 2}, {0x1107, 1, 7}, {0x1109, 0, 2},
                                    {0x110b, 0, 3}, {0x110c, 0, 0}, {0x1200, 1, 7}, {0x1209, 0, 0}};

    ModuleMap map = {.path = path, .tool = tool, .base = SAMPLE_BASE};
    add_region(&map, "", &stub, 1);
    add_region(&map, "main", &loop, 4);
    add_region(&map, "_Z4picki", &pick, 6);
    VEC_PUSH(&arena, map.files, "/a.c");
    VEC_PUSH(&arena, map.files, "/h.h");
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        VEC_PUSH(&arena, map.lines, lines[i]);
    return map;
}

static inline Buffer new_profile(void)
{
    Buffer file = {.arena = &arena};
    ProfileHeader header = {.version = PROFILE_VERSION, .end = PROFILE_PAGE, .pid = 40};
    memcpy(header.magic, PROFILE_MAGIC, sizeof header.magic);
    put_bytes(&file, &header, sizeof header);
    put_padding(&file, PROFILE_PAGE);
    return file;
}

static inline void add_chunk(Buffer *file, ChunkHeader chunk, const void *payload, size_t size)
{
    chunk.payload_size = size;
    chunk.size = align_up(sizeof chunk + size, PROFILE_PAGE);
    put_bytes(file, &chunk, sizeof chunk);
    put_bytes(file, payload, size);
    put_padding(file, PROFILE_PAGE);
    store_uint(file->data + offsetof(ProfileHeader, end), file->size, sizeof(uint64_t));
}

static inline void add_module(Buffer *file, uint32_t number, const ModuleMap *map)
{
    Slice encoded = map_encode(&arena, map);
    add_chunk(file, (ChunkHeader){.kind = CHUNK_MODULE, .module = number}, encoded.data, encoded.size);
}

static inline void add_counters(Buffer *file, uint32_t module, uint32_t thread, SampleCounters counters)
{
    add_chunk(file, (ChunkHeader){.kind = CHUNK_COUNTERS, .module = module, .thread = thread, .tid = 40 + thread},
              &counters, sizeof counters);
}

/* In module 0, after an empty slot. */
static inline void add_event(Buffer *file, EventKind kind, uint32_t thread, uint32_t address, int64_t value)
{
    ProfileEvent events[] = {{0}, {event_key(kind, 0, thread, address - SAMPLE_BASE), value}};
    add_chunk(file, (ChunkHeader){.kind = CHUNK_EVENTS}, events, sizeof events);
}

/* A page each: the header, the module, and the counters of thread 0. */
static inline Buffer profile_of(const ModuleMap *map, SampleCounters counters)
{
    Buffer file = new_profile();
    add_module(&file, 0, map);
    add_counters(&file, 0, 0, counters);
    return file;
}

typedef void WriteTable(FILE *out, const Table *table, size_t row_count);

static inline const char *written(WriteTable *write, const Table *table, size_t row_count)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    write(out, table, row_count);
    CHECK("writing", fclose(out) == 0);
    const char *kept = arena_copy(&arena, text, size + 1);
    free(text);
    return kept;
}

/* The CSV and then each note after "# "; or the error after "! ". Every path of the request is p.prof. */
static inline const char *report_on_file(ReportRequest request)
{
    request.paths = (char *[]){"p.prof", "p.prof"};
    request.path_count += !request.path_count;
    request.format = &format_csv;
    Report report;
    Error err;
    const char *text = report_make(&request, &report, &err) ? written(write_csv, &report.table, report.table.rows.count)
                                                            : arena_printf(&arena, "! %s", err.message);
    VEC_EACH (note, *report.notes)
        text = arena_printf(&arena, "%s# %s\n", text, *note);
    report_free(&report);
    return text;
}

static inline const char *report_on(const Buffer *file, ReportRequest request)
{
    write_file("p.prof", buffer_slice(file));
    return report_on_file(request);
}

/* The lines, or the error after "! ". */
static inline const char *summary_of(const char *path)
{
    enum { ROOM = 4096 };
    char *text = ARENA_NEW(&arena, char, ROOM);
    FILE *out = fmemopen(text, ROOM - 1, "w");
    Error err;
    bool sound = report_summary(path, out, &err);
    CHECK("summary", fclose(out) == 0);
    return sound ? text : arena_printf(&arena, "! %s", err.message);
}

static inline const char *view_of(const Buffer *file, const View *view)
{
    return report_on(file, (ReportRequest){.view_name = view->name});
}

#endif
