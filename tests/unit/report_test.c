/* report_test.c: each view of the sample program, and each format, as the user sees them. */
#include "sample_profile.h"

#include "report/names.h"
#include "report/spell.h"

static void test_views(void **state)
{
    (void)state;
    static const struct {
        const View *view;
        const char *want;
    } cases[] = {
        {&view_module, MODULES "/m,31" NO_ID},
        {&view_function, "module,function,address,calls,instructions,callers\n"
                         "/m,main,0x1100,2,19,\n/m,m+0x10,0x1010,6,6,main\n/m,pick(int),0x1200,3,6,\n"},
        {&view_caller, "caller,callee,calls,inclusive,caller_module,callee_module\n"
                       "main,m+0x10,5,,/m,/m\n,pick(int),3,,,/m\n,main,2,,,/m\n,m+0x10,1,,,/m\n"},
        {&view_block, "module,function,address,instructions,count,length\n"
                      "/m,main,0x1107,10,5,2\n/m,m+0x10,0x1010,6,6,1\n/m,main,0x1102,5,5,1\n"
                      "/m,pick(int),0x1200,3,3,1\n/m,pick(int),0x1208,3,3,1\n/m,main,0x1100,2,2,1\n"
                      "/m,main,0x110b,2,2,1\n"},
        {&view_instruction, "module,address,count,function\n"
                            "/m,0x1010,6,m+0x10\n/m,0x1102,5,main\n/m,0x1107,5,main\n/m,0x1109,5,main\n"
                            "/m,0x1200,3,pick(int)\n/m,0x1208,3,pick(int)\n/m,0x1100,2,main\n/m,0x110b,2,main\n"},
        {&view_edge, "module,from,to,kind,count,function\n"
                     "/m,,0x1010,entry,6,m+0x10\n/m,0x1010,,leave,6,m+0x10\n/m,0x1102,0x1010,call,5,main\n"
                     "/m,,0x1107,entry,5,main\n/m,0x1109,0x1102,taken,3,main\n/m,,0x1200,entry,3,pick(int)\n"
                     "/m,0x1208,,leave,3,pick(int)\n/m,0x1200,0x1208,table,3,pick(int)\n/m,,0x1100,entry,2,main\n"
                     "/m,0x1100,0x1102,fall,2,main\n/m,0x1109,0x110b,not-taken,2,main\n/m,0x110b,,leave,2,main\n"},
        {&view_line, "file,line,count,instructions\n/h.h,7,8,11\n/a.c,2,5,10\n/a.c,1,2,2\n/a.c,3,2,2\n"
                     "# Instructions executed that belong to no line: 6.\n"},
        {&view_process, "process,pid,parent,program,command,instructions,processes,threads\n0,40,0,,,31,1,2\n"},
        {&view_thread,
         "thread,instructions,process,pid,tid,threads,profile\n0,24,0,40,40,1,p.prof\n1,7,0,40,41,1,p.prof\n"},
        {&view_unobserved,
         "module,address,kind,certainty,count,function\n# Nothing ran unobserved in the instrumented modules.\n"},
    };
    ModuleMap map = sample_map("/m", "count");
    Buffer file = profile_of(&map, main_twice);
    add_counters(&file, 0, 1, (SampleCounters){.stub_entries = 1, .first_dispatches = 3, .to_third = 3});
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_text(cases[i].view->name, view_of(&file, cases[i].view), cases[i].want);
}

/* The module's stub is named for pick, which another module has. */
static const char *callers_through_stub(uint64_t picks)
{
    ModuleMap program = sample_map("/m", "count"), library = sample_map("/lib", "count");
    program.regions.items[0].name = "_Z4picki@plt";
    Buffer file = profile_of(&program, main_twice);
    add_module(&file, 1, &library);
    add_counters(&file, 1, 0, (SampleCounters){.first_leaves = picks});
    return view_of(&file, &view_caller);
}

static void test_calls_through_stubs(void **state)
{
    (void)state;
    CHECK("followed", strstr(callers_through_stub(5), "\nmain,pick(int),5,,/m,/lib\n"));
    CHECK("too few entries", strstr(callers_through_stub(4), "\nmain,pick(int)@plt,5,,/m,/m\n"));
}

static void test_filters_and_order(void **state)
{
    (void)state;
#define FUNCTIONS "module,function,address,calls,instructions,callers\n"
#define MAIN "/lib/m,main,0x1100,2,19,\n"
#define STUB "/lib/m,m+0x10,0x1010,5,5,main\n"
#define PICK "/lib/m,pick(int),0x1200,3,6,\n"
#define NO_MATCH "# Nothing in this view matches the filters.\n"
    const struct {
        const char *name;
        ReportRequest request;
        const char *want;
    } cases[] = {
        {"glob", {.functions = ITEMS(const char *, "m*")}, FUNCTIONS MAIN STUB},
        {"either", {.functions = ITEMS(const char *, "main", "pick")}, FUNCTIONS MAIN PICK},
        {"symbol", {.functions = ITEMS(const char *, "_Z4picki")}, FUNCTIONS PICK},
        {"part of a name", {.functions = ITEMS(const char *, "pic")}, FUNCTIONS NO_MATCH},
        {"module's name", {.modules = ITEMS(const char *, "m")}, FUNCTIONS MAIN PICK STUB},
        {"other module", {.modules = ITEMS(const char *, "ib/m")}, FUNCTIONS NO_MATCH},
        {"function's file", {.files = ITEMS(const char *, "*.h")}, FUNCTIONS PICK},
        {"both",
         {.view_name = "line", .functions = ITEMS(const char *, "main"), .files = ITEMS(const char *, "h.h")},
         "file,line,count,instructions\n/h.h,7,5,5\n"},
        {"inlined code",
         {.view_name = "instruction", .files = ITEMS(const char *, "h.h")},
         "module,address,count,function\n/lib/m,0x1107,5,main\n/lib/m,0x1200,3,pick(int)\n/lib/m,0x1208,3,pick(int)\n"},
        {"by a column", {.view_name = "module", .modules = ITEMS(const char *, "x")}, MODULES NO_MATCH},
        {"no such column",
         {.view_name = "module", .functions = ITEMS(const char *, "m")},
         "! --function does not apply to the view 'module'; choose another with --by"},
        {"counts fall", {.sort_column = "calls"}, FUNCTIONS STUB PICK MAIN},
        {"addresses rise", {.sort_column = "address"}, FUNCTIONS STUB MAIN PICK},
        {"names rise", {.sort_column = "function"}, FUNCTIONS STUB MAIN PICK},
        {"ties", {.sort_column = "module"}, FUNCTIONS MAIN PICK STUB},
        {"unknown column",
         {.view_name = "module", .sort_column = "x"},
         "! unknown column 'x'; those of the view 'module' are module, instructions, build_id, hash"},
    };
    ModuleMap map = sample_map("/lib/m", "count");
    Buffer file = profile_of(&map, main_twice);
    add_counters(&file, 0, 1, (SampleCounters){.first_dispatches = 3, .to_third = 3});
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_text(cases[i].name, report_on(&file, cases[i].request), cases[i].want);
}

static void test_shared_table(void **state)
{
    (void)state;
    ModuleMap map = sample_map("/m", "count");
    Buffer file = profile_of(
        &map, (SampleCounters){.first_dispatches = 2, .second_dispatches = 7, .to_second = 7, .to_third = 2});
    check_text("ends", view_of(&file, &view_edge),
               "module,from,to,kind,count,function\n"
               "/m,0x1204,,to-table,7,pick(int)\n/m,,0x1204,from-table,7,pick(int)\n/m,,0x1200,entry,2,pick(int)\n"
               "/m,0x1200,,to-table,2,pick(int)\n/m,0x1208,,leave,2,pick(int)\n/m,,0x1208,from-table,2,pick(int)\n");
}

static void test_unobserved(void **state)
{
    (void)state;
    ModuleMap map = sample_map("/m", "count");
    VEC_PUSH(&arena, map.gaps, (MapGap){0x1107, GAP_RETURN_SITE});
    Buffer file = profile_of(&map, main_twice);
    check_text("every call came back", view_of(&file, &view_module), MODULES "/m,24" NO_ID);

    VEC_PUSH(&arena, map.gaps, (MapGap){0x1200, GAP_ENTRY});
    VEC_PUSH(&arena, map.gaps, (MapGap){0x2000, GAP_CODE});
    file = profile_of(&map, main_twice);
    add_counters(&file, 0, 1, (SampleCounters){.main_entries = 1});
    add_event(&file, EVENT_MISS, 0, 0x1300, 1000);
    add_event(&file, EVENT_MISS, 1, 0x1103, 1);
    add_event(&file, EVENT_MISS, 1, 0x1300, 2);
    file.data[offsetof(ProfileHeader, lost)] = PROFILE_LOST_THREAD;
    check_text(
        "list", view_of(&file, &view_unobserved),
        "module,address,kind,certainty,count,function\n,,lost-thread,definite,,\n"
        "/m,0x1103,miss,definite,1,main\n/m,0x1300,miss,definite,1002,\n"
        "/m,0x1107,return-site,possible,1,main\n/m,0x1200,entry,possible,,pick(int)\n/m,0x2000,code,possible,,\n");
    check_text("summary", view_of(&file, &view_module),
               MODULES
               "/m,27" NO_ID "# Unobserved: the counters of at least one thread are not in the profile.\n"
               "# Unobserved: control went to uninstrumented code 1,003 times, at 2 addresses.\n"
               "# Possibly unobserved: 1 entry that could not be patched, 1 return site that could not be patched, "
               "1 stretch of code that was not translated.\n# --by unobserved lists them.\n");
    CHECK("after a run", strstr(summary_of("p.prof"), "patched, 1 return site that could not be patched, 1 stretch"));
}

static void test_tool_that_counts_nothing(void **state)
{
    (void)state;
    ModuleMap map = sample_map("/m", "none");
    VEC_PUSH(&arena, map.gaps, (MapGap){0x1107, GAP_RETURN_SITE});
    Buffer file = new_profile();
    add_module(&file, 0, &map);
    check_text("none", view_of(&file, &view_module),
               MODULES
               "# The tool 'none' counts nothing in /m; rewrite it with '-t count' for counts.\n"
               "# Possibly unobserved: 1 return site that could not be patched.\n# --by unobserved lists them.\n");
}

static void test_parts_left_out(void **state)
{
    (void)state;
    ModuleMap partly = sample_map("/m", "count"), wholly = sample_map("/left-out", "none");
    partly.regions.items[0].graph = (Slice){0};
    Buffer file = profile_of(&partly, main_twice);
    add_module(&file, 1, &wholly);
    check_text("no note, and no credit for the stub", view_of(&file, &view_module), MODULES "/m,19" NO_ID);
}

static void test_builds_with_one_path(void **state)
{
    (void)state;
    ModuleMap map = sample_map("/m", "count");
    map.build_id = (Slice){(const uint8_t *)"\x01\xfe", 2};
    map.content_hash = 0xabc;
    Buffer file = profile_of(&map, main_twice);
    map.content_hash = 0xdef;
    add_module(&file, 1, &map);
    add_counters(&file, 1, 0, main_twice);
    check_text("one row", view_of(&file, &view_module), MODULES "/m,48,01fe,0000000000000abc 0000000000000def\n");
}

/* Enough copies of main for many packs, and for threads to solve them. All skip the stub in the first pack. */
static void test_large_module(void **state)
{
    (void)state;
    enum { COPIES = 40000, MAIN_COUNTERS = 4, LAST_MAIN = 0x1100 + 0x40 * COPIES };
    ModuleMap map = sample_map("/m", "count");
    RegionGraph graph;
    assert_true(map_decode_graph(&arena, &map.regions.items[1], &graph));
    map.regions.count = 1;
    uint64_t *counters = ARENA_NEW(&arena, uint64_t, 1 + COPIES * MAIN_COUNTERS), want = 1;
    const char *row = seed_random(1);
    for (uint32_t copy = 1; copy <= COPIES; copy++) {
        uint64_t shift = 0x1100 + 0x40 * copy - (copy == COPIES ? 0 : random_below(0x30)) - graph.blocks.items->address;
        VEC_EACH (block, graph.blocks)
            block->address += shift;
        add_region(&map, "main", &graph, MAIN_COUNTERS);
        if (copy < COPIES * 3 / 4 && !one_in(3)) {
            memcpy(&counters[1 + (copy - 1) * MAIN_COUNTERS], &main_twice.main_entries, MAIN_COUNTERS * sizeof want);
            want += 24;
        }
    }
    Buffer file = new_profile();
    add_module(&file, 0, &map);
    add_chunk(&file, (ChunkHeader){.kind = CHUNK_COUNTERS}, counters, (1 + COPIES * MAIN_COUNTERS) * sizeof want);
    /* One more instruction, in a pack whose counters are all zero. */
    add_event(&file, EVENT_CUT_AFTER, 0, LAST_MAIN + 7, -1);
    add_event(&file, EVENT_CUT_AFTER, 0, LAST_MAIN + 9, 1);
    check_text(row, view_of(&file, &view_module), arena_printf(&arena, MODULES "/m,%" PRIu64 NO_ID, want));
    CHECK(row, strstr(summary_of("p.prof"), arena_printf(&arena, ": %s instructions", grouped(&arena, want))));
}

static void test_missing_lines(void **state)
{
    (void)state;
    ModuleMap bare = sample_map("/bare", "count"), full = sample_map("/full", "count");
    bare.lines.count = 0;
    Buffer file = profile_of(&bare, main_twice);
    CHECK("none at all", strstr(view_of(&file, &view_line),
                                "! p.prof: no line information for the code that ran in /bare; build with -g"));
    add_module(&file, 1, &full);
    add_counters(&file, 1, 0, main_twice);
    CHECK("some",
          strstr(view_of(&file, &view_line), "\n# No line information for /bare (instructions executed: 24); build"));
}

static void test_names(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "libm.so.6+0x234"},
        {"f", "f"},
        {"_start", "_start"},
        {"_Zbroken", "_Zbroken"},
        {"_ZNK2ns3Box4sizeEv", "ns::Box::size() const"},
        {"_Z3runv.cold", "run() [clone .cold]"},
        {"_Znwm@plt", "operator new(unsigned long)@plt"},
        {"_ZN4core3fmt5write17h8a5c1e9f03b7d246E", "core::fmt::write"},
        {"_RNvCs1234_5crate3run", "crate::run"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_text(cases[i][0],
                   function_name(&arena, &(ModuleMap){.path = "/lib/libm.so.6", .base = 0x1000},
                                 &(MapRegion){.address = 0x1234, .name = cases[i][0]}),
                   cases[i][1]);
}

static void test_strings_stay_text(void **state)
{
    (void)state;
    static const struct {
        const char *name, *given, *text, *csv, *json;
    } cases[] = {
        {"empty", "", "-", "", ""},
        {"comma and quote", "a,\"b\"", "a,\"b\"", "\"a,\"\"b\"\"\"", "a,\\\"b\\\""},
        {"formula", "=1+2", "=1+2", "'=1+2", "=1+2"},
        {"quoted formula", "@f(1,2)", "@f(1,2)", "\"'@f(1,2)\"", "@f(1,2)"},
        {"formula after a space", " -1", " -1", "' -1", " -1"},
        {"sign inside", "a+1", "a+1", "a+1", "a+1"},
        {"controls", "a\n\033[m", "a\\x0a\\x1b[m", "a\\x0a\\x1b[m", "a\\n\\u001B[m"},
        {"UTF-8", "é€😀", "é€😀", "é€😀", "é€😀"},
        {"C1 control", "\xc2\x9b", "\\xc2\\x9b", "\\xc2\\x9b", "\\\\xc2\\\\x9b"},
        {"line separator", "\xe2\x80\xa8", "\\xe2\\x80\\xa8", "\\xe2\\x80\\xa8", "\\\\xe2\\\\x80\\\\xa8"},
        {"cut short", "\xe2\x82", "\\xe2\\x82", "\\xe2\\x82", "\\\\xe2\\\\x82"},
        {"overlong", "\xc0\xaf", "\\xc0\\xaf", "\\xc0\\xaf", "\\\\xc0\\\\xaf"},
        {"surrogate", "\xed\xa0\x80", "\\xed\\xa0\\x80", "\\xed\\xa0\\x80", "\\\\xed\\\\xa0\\\\x80"},
    };
    static const Column columns[] = {{"s", COLUMN_TEXT}, {0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Table table = table_new(&arena, columns);
        TABLE_ADD(&table, {.text = cases[i].given});
        check_text(cases[i].name, written(write_text, &table, 1), arena_printf(&arena, "s\n%s\n", cases[i].text));
        check_text(cases[i].name, written(write_csv, &table, 1), arena_printf(&arena, "s\n%s\n", cases[i].csv));
        check_text(cases[i].name, written(write_json, &table, 1),
                   arena_printf(&arena, "[\n{\"s\":\"%s\"}\n]\n", cases[i].json));

        table = table_new(&arena, (Column[]){{cases[i].given, COLUMN_NUMBER}, {0}});
        TABLE_ADD(&table, {1});
        CHECK(cases[i].name, strncmp(written(write_text, &table, 1), cases[i].text, strlen(cases[i].text)) == 0);
        check_text(cases[i].name, written(write_csv, &table, 1), arena_printf(&arena, "%s\n1\n", cases[i].csv));
        check_text(cases[i].name, written(write_json, &table, 1),
                   arena_printf(&arena, "[\n{\"%s\":1}\n]\n", cases[i].json));
    }
}

static void test_layouts(void **state)
{
    (void)state;
    Table table = table_new(&arena, view_function.columns);
    check_text("no rows", written(write_json, &table, 0), "[]\n");
    TABLE_ADD(&table, {.text = "/lib/é.so"}, {.text = "g"}, {0x20}, {NO_VALUE}, {2500});
    TABLE_ADD(&table, {.text = "/bin/program"}, {.text = "f"}, {0x401000}, {1234}, {7000});
    TABLE_ADD(&table, {.text = "/bin/program"}, {.text = "h"}, {0x402000}, {1}, {500});
    table_sort(&table);
    check_text("text", written(write_text, &table, 2),
               "instructions    share  module    address  calls  function\n"
               "       7,000   70.00%  program  0x401000  1,234  f\n"
               "       2,500   25.00%  é.so         0x20      -  g\n"
               "      10,000  100.00%  total\n"
               "Showing 2 of 3 rows; --top N shows N, and --top 0 all.\n");
    check_text("json", written(write_json, &table, 2),
               "[\n{\"module\":\"/bin/program\",\"function\":\"f\",\"address\":\"0x401000\",\"calls\":1234,"
               "\"instructions\":7000},\n"
               "{\"module\":\"/lib/é.so\",\"function\":\"g\",\"address\":\"0x20\",\"calls\":null,"
               "\"instructions\":2500}\n]\n");
}

static void test_fitting_a_terminal(void **state)
{
    (void)state;
    static const struct {
        size_t width;
        const char *want;
    } cases[] = {
        {0, "instructions    share  module   address  calls  function\n"
            "           9  100.00%  m       0x401000      1  ééééééééééééééééééééé::with_its_arguments(int)  (callers: "
            "main)\n"
            "           9  100.00%  total\n"},
        {80, "instructions    share  module   address  calls  function\n"
             "           9  100.00%  m       0x401000      1  éééééééééééééééééééé...ents(int)\n"
             "                                                                 (callers: main)\n"
             "           9  100.00%  total\n"},
        {60, "instructions    share  module  function\n"
             "           9  100.00%  m       éééééééééééééééééé...nts(int)\n"
             "                                             (callers: main)\n"
             "           9  100.00%  total\n"
             "Left out to fit: calls, address. A pipe or a file gets all.\n"},
    };
    Table table = table_new(&arena, view_function.columns);
    table_add_column(&table, "callers", COLUMN_REMARK);
    TABLE_ADD(&table, {.text = "/m"}, {.text = "ééééééééééééééééééééé::with_its_arguments(int)"}, {0x401000}, {1}, {9},
              {.text = "main"});
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        table.width = cases[i].width;
        check_text(grouped(&arena, table.width), written(write_text, &table, 1), cases[i].want);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_views),
        cmocka_unit_test(test_shared_table),
        cmocka_unit_test(test_unobserved),
        cmocka_unit_test(test_tool_that_counts_nothing),
        cmocka_unit_test(test_parts_left_out),
        cmocka_unit_test(test_builds_with_one_path),
        cmocka_unit_test(test_large_module),
        cmocka_unit_test(test_missing_lines),
        cmocka_unit_test(test_names),
        cmocka_unit_test(test_strings_stay_text),
        cmocka_unit_test(test_layouts),
        cmocka_unit_test(test_calls_through_stubs),
        cmocka_unit_test(test_filters_and_order),
        cmocka_unit_test(test_fitting_a_terminal),
    };
    return cmocka_run_group_tests(tests, enter_new_folder, remove_folder);
}
