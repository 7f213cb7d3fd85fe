/* result_views_test.c: what a tool adds through inlay/results.h, as the views of the sample program show it. */
#include "sample_profile.h"

#include "tool/output.h"

static const InlayPlace in_stub = {0, 0x1010}, in_main = {0, 0x1100}, in_loop = {0, 0x1107}, at_branch = {0, 0x1109},
                        in_pick = {0, 0x1200}, nowhere = {INLAY_NOWHERE, 0};
static const InlayThread first = {.number = 0}, second = {.number = 1};

/* With the tool "none", flow is not counted. */
static Buffer profile_with(const char *tool, void (*add_results)(void))
{
    Results results = {.arena = &arena};
    Error err;
    tool_output_start(&results, NULL);
    add_results();
    assert_true(tool_output_finish(&err));

    ModuleMap map = sample_map("/m", tool);
    Buffer file = new_profile();
    store_uint(file.data + offsetof(ProfileHeader, module_count), 1, sizeof(uint32_t));
    add_module(&file, 0, &map);
    if (strcmp(tool, "none") != 0)
        add_counters(&file, 0, 0, main_twice);
    for (uint32_t thread = 0; thread < 2; thread++)
        add_chunk(&file, (ChunkHeader){.kind = CHUNK_THREAD, .thread = thread, .tid = 40 + thread}, NULL, 0);
    Slice encoded = results_encode(&arena, &results);
    add_chunk(&file, (ChunkHeader){.kind = CHUNK_RESULTS}, encoded.data, encoded.size);
    return file;
}

typedef struct {
    ReportRequest request;
    const char *want;
} Case;

static void check_cases(const Buffer *file, const Case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check_text(arena_printf(&arena, "case %zu", i), report_on(file, cases[i].request), cases[i].want);
}

static const char *text_of(const Buffer *file, ReportRequest request)
{
    write_file("p.prof", buffer_slice(file));
    request.paths = (char *[]){"p.prof"};
    request.path_count = 1;
    request.format = &format_text;
    Report report;
    Error err;
    CHECK(err.message, report_make(&request, &report, &err));
    const char *text = written(write_text, &report.table, rows_shown(&request, &report.table));
    report_free(&report);
    return text;
}

static void add_misses(void)
{
    InlayMetric misses = inlay_metric("misses", INLAY_SUM), peak = inlay_metric("peak", INLAY_MAXIMUM);
    inlay_add(misses, &first, in_loop, 1);
    inlay_add(misses, &second, in_loop, 2);
    inlay_add(misses, &first, at_branch, 4);
    inlay_add(misses, &second, (InlayPlace){0, 0x1208}, 8);
    inlay_add(misses, NULL, nowhere, 16);
    inlay_add(peak, &first, in_loop, 30);
    inlay_add(peak, &first, in_loop, 10);
    inlay_add(peak, &second, at_branch, 20);
}

static void test_metrics_without_flow(void **state)
{
    (void)state;
#define FUNCTIONS "module,function,address,calls,instructions,misses,peak,callers\n"
    static const Case cases[] = {
        {{0}, FUNCTIONS ",[unknown],0x0,,,16,0,\n/m,pick(int),0x1200,,,8,0,\n/m,main,0x1100,,,7,30,\n"},
        {{.path_count = 2, .sort_column = "peak"},
         FUNCTIONS "/m,main,0x1100,,,14,30,\n,[unknown],0x0,,,32,0,\n/m,pick(int),0x1200,,,16,0,\n"},
        {{.one_thread = true, .thread = 1}, FUNCTIONS "/m,pick(int),0x1200,,,8,0,\n/m,main,0x1100,,,2,20,\n"},
        {{.view_name = "module"},
         "module,instructions,build_id,hash,misses,peak\n,,,,16,0\n/m,,,0000000000000000,15,30\n"},
        {{.view_name = "instruction"},
         "module,address,count,function,misses,peak\n"
         ",0x0,,[unknown],16,0\n/m,0x1208,,pick(int),8,0\n/m,0x1109,,main,4,20\n/m,0x1107,,main,3,30\n"},
        {{.view_name = "line"},
         "file,line,count,instructions,misses,peak\n/h.h,7,,,11,30\n/a.c,2,,,4,20\n"
         "# Of misses, 16 belong to no line.\n"},
        {{.view_name = "thread"},
         "thread,instructions,process,pid,tid,threads,profile,misses,peak\n"
         ",,,,,0,,16,0\n1,,0,40,41,1,p.prof,10,20\n0,,0,40,40,1,p.prof,5,30\n"},
        {{.view_name = "process"},
         "process,pid,parent,program,command,instructions,processes,threads,misses,peak\n"
         ",,,,,,0,0,16,0\n0,40,0,,,,1,2,15,30\n"},
        {{.view_name = "edge"},
         "module,from,to,kind,count,function\n"
         "# The tool has nothing for this view; try another with --by, or run with '-t count'.\n"},
        {{.view_name = "stack"}, "! p.prof: cannot be shown by stack: it has no calling contexts; run with '-t calls'"},
    };
    Buffer file = profile_with("none", add_misses);
    check_cases(&file, cases, COUNT_OF(cases));
    check_text("a share of the whole", text_of(&file, (ReportRequest){.functions = ITEMS(const char *, "main")}),
               "misses   share  module  address  peak  function\n"
               "     7  22.58%  m        0x1100    30  main\n"
               "     7  22.58%  total\n");
    CHECK("summary", strstr(summary_of("p.prof"), "inlay: 31 misses in 1 process and "));
}

static void add_namesakes(void)
{
    inlay_add(inlay_metric("count", INLAY_MAXIMUM), &first, in_pick, 9);
    inlay_add(inlay_metric("instructions", INLAY_SUM), &first, in_main, 1000);
}

static void test_metrics_with_flow(void **state)
{
    (void)state;
    const Case cases[] = {
        {{0},
         FUNCTIONS ",[unknown],0x0,0,0,16,0,\n/m,pick(int),0x1200,0,0,8,0,\n/m,main,0x1100,2,19,7,30,\n"
                   "/m,m+0x10,0x1010,5,5,0,0,main\n"},
        {{.view_name = "block", .functions = ITEMS(const char *, "main")},
         "module,function,address,instructions,count,length,misses,peak\n/m,main,0x1107,10,5,2,7,30\n"
         "/m,main,0x1100,2,2,1,0,0\n/m,main,0x1102,5,5,1,0,0\n/m,main,0x110b,2,2,1,0,0\n"},
    };
    Buffer file = profile_with("count", add_misses);
    check_cases(&file, cases, COUNT_OF(cases));
    CHECK("summary", strstr(summary_of("p.prof"), "inlay: 24 instructions and 31 misses in 1 process and "));

    file = profile_with("count", add_namesakes);
    CHECK("flow keeps its columns", strstr(view_of(&file, &view_instruction),
                                           "module,address,count,function,tool_count\n/m,0x1200,0,pick(int),9\n"));
    file = profile_with("none", add_namesakes);
    check_text("the tool fills them", view_of(&file, &view_instruction),
               "module,address,count,function,instructions\n/m,0x1200,9,pick(int),0\n/m,0x1100,0,main,1000\n");
}

static InlayContext add_call(const InlayThread *thread, InlayContext caller, InlayPlace site, InlayPlace function,
                             uint64_t executed)
{
    InlayContext context = inlay_context(thread, caller, site, function);
    inlay_add_in_context(inlay_metric("instructions", INLAY_SUM), context, executed);
    inlay_add_in_context(inlay_metric("calls", INLAY_SUM), context, 1);
    inlay_add_in_context(inlay_metric("time", INLAY_SUM), context, 10 * executed);
    return context;
}

/* main calls the stub, and pick from two sites; pick calls itself. Another thread has main call pick too. */
static void add_contexts(void)
{
    InlayContext root = add_call(&first, INLAY_NO_CONTEXT, nowhere, in_main, 1);
    add_call(&first, root, in_loop, in_stub, 20);
    add_call(&first, add_call(&first, root, in_loop, in_pick, 2), in_pick, in_pick, 4);
    add_call(&first, root, at_branch, in_pick, 8);
    add_call(&second, add_call(&second, INLAY_NO_CONTEXT, nowhere, in_main, 0), in_loop, in_pick, 16);
}

static void test_contexts(void **state)
{
    (void)state;
#define STACKS "stack,calls,instructions,inclusive,time,inclusive_time,depth,context,parent\n"
    const Case cases[] = {
        {{0},
         "module,function,address,calls,instructions,time,inclusive,inclusive_time,callers\n"
         "/m,pick(int),0x1200,4,30,300,30,300,\n/m,m+0x10,0x1010,1,20,200,20,200,main\n"
         "/m,main,0x1100,2,1,10,51,510,\n"},
        {{.view_name = "caller"},
         "caller,callee,calls,inclusive,caller_module,callee_module,inclusive_time\n,main,2,51,,/m,510\n"
         "main,pick(int),3,30,/m,/m,300\nmain,m+0x10,1,20,/m,/m,200\npick(int),pick(int),1,0,/m,/m,0\n"},
        {{.view_name = "stack"},
         STACKS
         "main,2,1,51,10,510,0,0,\n\"main;pick(int)\",3,26,30,260,300,1,2,0\n\"main;m+0x10\",1,20,20,200,200,1,1,0\n"
         "\"main;pick(int);pick(int)\",1,4,4,40,40,2,3,2\n"},
        {{.view_name = "stack", .functions = ITEMS(const char *, "m+*")},
         STACKS "\"main;m+0x10\",1,20,20,200,200,1,1,0\n"},
        {{.view_name = "line"},
         "file,line,count,instructions\n"
         "# The tool has nothing for this view; try another with --by, or run with '-t count'.\n"},
    };
    Buffer file = profile_with("none", add_contexts);
    check_cases(&file, cases, COUNT_OF(cases));
    check_text("tree", text_of(&file, (ReportRequest){.view_name = "stack"}),
               "inclusive    share  calls  instructions  time  inclusive_time  stack\n"
               "       51  100.00%      2             1    10             510  main\n"
               "       30   58.82%      3            26   260             300    pick(int)\n"
               "        4    7.84%      1             4    40              40      pick(int)\n"
               "       20   39.22%      1            20   200             200    m+0x10\n");
    CHECK("the costliest", strstr(text_of(&file, (ReportRequest){.view_name = "stack", .has_top = true, .top = 3}),
                                  "300    pick(int)\n       20 "));
}

enum { DEPTH = 100000 };

static void add_recursion(void)
{
    InlayContext context = add_call(&first, INLAY_NO_CONTEXT, nowhere, in_pick, 1);
    for (size_t i = 1; i < DEPTH; i++)
        context = add_call(&first, context, in_loop, in_main, 1);
}

static void test_deep_recursion(void **state)
{
    (void)state;
    Buffer file = profile_with("none", add_recursion);
    const char *stacks = view_of(&file, &view_stack);
    assert_in_range(strlen(stacks), DEPTH, 200 * DEPTH);
    CHECK("both ends", strstr(stacks, "\n\"pick(int);main;main;main;main;main;main;main;[99984 more];"
                                      "main;main;main;main;main;main;main;main\",1,1,1,10,10,99999,99999,99998\n"));
    CHECK("counted once", strstr(view_of(&file, &view_function), ",main,0x1100,99999,99999,999990,99999,999990,\n"));
    const char *tree = text_of(&file, (ReportRequest){.view_name = "stack", .has_top = true});
    assert_in_range(strlen(tree), DEPTH, 200 * DEPTH);
    CHECK("depth as a number", strstr(tree, " [99999] main\n"));
}

static void add_spans(void)
{
    inlay_add_span(&second, in_pick, 0, 1005, 1);
    inlay_add_span(&first, in_pick, 1, 1000, 20);
    inlay_add_span(&first, in_main, 0, 1000, 50);
}

static void test_timeline(void **state)
{
    (void)state;
    Buffer file = profile_with("none", add_spans);
    check_text("by default", report_on(&file, (ReportRequest){0}),
               "thread,tid,depth,start,duration,module,address,function\n"
               "0,40,0,0,50,/m,0x1100,main\n0,40,1,0,20,/m,0x1200,pick(int)\n1,41,0,5,1,/m,0x1200,pick(int)\n");
    CHECK("summary", strstr(summary_of("p.prof"), "inlay: the tool ran in 1 process and "));
}

enum { WIDE = 40 };

static void add_tables(void)
{
    InlayTable *sites = inlay_table("stack", "sites",
                                    (InlayColumn[]){{"thread", INLAY_COLUMN_NUMBER},
                                                    {"site", INLAY_COLUMN_PLACE},
                                                    {"bytes", INLAY_COLUMN_COST},
                                                    {"most", INLAY_COLUMN_PEAK},
                                                    {0}});
    INLAY_ROW(sites, {0}, {.place = in_loop}, {1}, {7});
    INLAY_ROW(sites, {1}, {.place = in_pick}, {4}, {4});
    INLAY_ROW(sites, {0}, {.place = in_loop}, {2}, {5});
    InlayColumn columns[WIDE + 1] = {0};
    InlayCell cells[WIDE];
    for (unsigned i = 0; i < WIDE; i++) {
        columns[i] = (InlayColumn){arena_printf(&arena, "c%u", i), INLAY_COLUMN_COUNT};
        cells[i].number = i;
    }
    inlay_add_row(inlay_table("wide", NULL, columns), cells);
    inlay_note("%d%% \033.", 5);
}

static void test_tables(void **state)
{
    (void)state;
#define SITES "thread,module,address,function,bytes,most\n"
#define NOTE "# 5% \\x1b.\n"
    const Case cases[] = {
        {{0}, SITES "1,/m,0x1200,pick(int),4,4\n0,/m,0x1107,main,3,7\n" NOTE},
        {{.view_name = "stack", .path_count = 2}, SITES "1,/m,0x1200,pick(int),8,4\n0,/m,0x1107,main,6,7\n" NOTE},
        {{.functions = ITEMS(const char *, "main")}, SITES "0,/m,0x1107,main,3,7\n" NOTE},
        {{.one_thread = true, .thread = 1}, SITES "1,/m,0x1200,pick(int),4,4\n" NOTE},
        {{.view_name = "wide", .one_thread = true},
         "! p.prof: the view 'wide' does not tell threads apart; leave out --thread, or use --by function"},
    };
    Buffer file = profile_with("none", add_tables);
    check_cases(&file, cases, COUNT_OF(cases));
    CHECK("many columns", strstr(report_on(&file, (ReportRequest){.view_name = "wide"}), ",c38,c39\n0,1,2,"));
    CHECK("as text", strstr(text_of(&file, (ReportRequest){.view_name = "wide"}), "   38   39\n"));
    const char *unknown = report_on(&file, (ReportRequest){.view_name = "x"});
    CHECK(unknown, strstr(unknown, "! unknown view 'x'; those of p.prof are stack, wide, module, ") &&
                       !strstr(unknown, " call,"));
    CHECK("summary", strstr(summary_of("p.prof"), "\ninlay: 5% \\x1b.\n"));

    file.data[file.size - PROFILE_PAGE + sizeof(ChunkHeader)] = UINT8_MAX / 2;
    CHECK("damaged", strstr(view_of(&file, &view_module), "! p.prof: the profile is damaged: its tool's results"));
}

static void test_files_of_a_tool(void **state)
{
    (void)state;
    Error err;
    tool_output_start(&(Results){.arena = &arena}, "out");
    FILE *file = inlay_open_output(".txt");
    assert_ptr_equal(inlay_open_output(".txt"), file);
    assert_true(fputs("kept", file) >= 0 && access("out.txt", F_OK) != 0 && tool_output_finish(&err));

    tool_output_start(&(Results){.arena = &arena}, "out");
    assert_true(fputs("dropped", inlay_open_output(".txt")) >= 0);
    tool_output_abandon();
    MappedFile kept;
    assert_true(file_map("out.txt", &kept, &err));
    assert_memory_equal(kept.bytes.data, "kept", kept.bytes.size);
    file_unmap(&kept);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_metrics_without_flow),
        cmocka_unit_test(test_metrics_with_flow),
        cmocka_unit_test(test_contexts),
        cmocka_unit_test(test_deep_recursion),
        cmocka_unit_test(test_timeline),
        cmocka_unit_test(test_tables),
        cmocka_unit_test(test_files_of_a_tool),
    };
    return cmocka_run_group_tests(tests, enter_new_folder, remove_folder);
}
