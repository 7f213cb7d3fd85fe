/* profile_test.c: what is summed, what is refused, and that no file crashes the reader. */
#include "sample_profile.h"

enum { MODULE_AT = PROFILE_PAGE, COUNTERS_AT = 2 * PROFILE_PAGE, EVENTS_AT = 3 * PROFILE_PAGE };
enum { EVENT_AT = EVENTS_AT + sizeof(ChunkHeader) + sizeof(ProfileEvent) };

static Buffer full_profile(void)
{
    ModuleMap map = sample_map("/m", "count");
    VEC_PUSH(&arena, map.gaps, (MapGap){0x1107, GAP_RETURN_SITE});
    Buffer file = profile_of(&map, main_twice);
    add_event(&file, EVENT_MISS, 0, 0x1300, 1);
    add_event(&file, EVENT_CUT_BEFORE, 0, 0x1109, 1);
    return file;
}

#define IN_HEADER(field) offsetof(ProfileHeader, field), sizeof((ProfileHeader *)0)->field
#define IN_CHUNK(at, field) (at) + offsetof(ChunkHeader, field), sizeof((ChunkHeader *)0)->field

static void test_damage(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        size_t offset, size;
        uint64_t value;
        const char *want;
    } cases[] = {
        {"harmless", IN_HEADER(parent_pid), 9, MODULES "/m,"},
        {"magic", IN_HEADER(magic), 1, "! p.prof: not an Inlay profile; "},
        {"newer version", IN_HEADER(version), 3, "! p.prof: the profile has format version 3, "},
        {"version 0", IN_HEADER(version), 0, "damaged: its header"},
        {"unknown loss", IN_HEADER(lost), 16, "damaged: its header"},
        {"end in the header", IN_HEADER(end), 0, "damaged: its header"},
        {"end within a page", IN_HEADER(end), EVENTS_AT + 8, "damaged: its header"},
        {"end past the file", IN_HEADER(end), 1ULL << 62, "truncated"},
        {"long command", IN_HEADER(command_size), PROFILE_COMMAND_SIZE + 1, "damaged: its header"},
        {"chunk kind", IN_CHUNK(EVENTS_AT, kind), 100, "no known kind"},
        {"empty chunk", IN_CHUNK(MODULE_AT, size), 0, "wrong size"},
        {"huge chunk", IN_CHUNK(MODULE_AT, size), -(uint64_t)PROFILE_PAGE, "wrong size"},
        {"payload too long", IN_CHUNK(MODULE_AT, payload_size), PROFILE_PAGE - sizeof(ChunkHeader) + 1, "wrong size"},
        {"map cut short", IN_CHUNK(MODULE_AT, payload_size), 20, "map cannot be decoded"},
        {"map altered", MODULE_AT + sizeof(ChunkHeader) + 30, 4, 0x5a5a5a5a, "map cannot be decoded"},
        {"module number", IN_CHUNK(MODULE_AT, module), PROFILE_MAX_MODULES, "wrong number"},
        {"counters of no module", IN_CHUNK(COUNTERS_AT, module), 1, "no module or thread"},
        {"thread number", IN_CHUNK(COUNTERS_AT, thread), PROFILE_MAX_THREADS, "no module or thread"},
        {"too few counters", IN_CHUNK(COUNTERS_AT, payload_size), sizeof(SampleCounters) - 8, "do not fit"},
        {"half an event", IN_CHUNK(EVENTS_AT, payload_size), 24, "damaged"},
        {"event kind", EVENT_AT + 7, 1, 0x40, "an event is not valid"},
        {"negative miss", EVENT_AT + 8, 8, UINT64_MAX, "an event is not valid"},
        {"event of a later module", EVENT_AT + 6, 1, 1, "at least one module are not in the profile"},
        {"cut within an instruction", EVENT_AT + PROFILE_PAGE, 1, 0x03, "some events were lost"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer file = full_profile();
        store_uint(file.data + cases[i].offset, cases[i].value, cases[i].size);
        CHECK(cases[i].name, strstr(view_of(&file, &view_module), cases[i].want));
    }
}

static void test_contradictions(void **state)
{
    (void)state;
    ModuleMap map = sample_map("/m", "count");
    Buffer file = profile_of(&map, main_twice);
    add_counters(&file, 0, 0, main_twice);
    CHECK("counters twice", strstr(view_of(&file, &view_module), "two sets of counters"));

    file = profile_of(&map, main_twice);
    add_module(&file, 0, &map);
    CHECK("module twice", strstr(view_of(&file, &view_module), "wrong number"));

    map.regions.items[1].counter_count++;
    map.regions.items[2].counter_count--;
    file = profile_of(&map, main_twice);
    CHECK("graph and counters", strstr(view_of(&file, &view_module), "flow graph is not valid"));
    file = profile_of(&map, (SampleCounters){.stub_entries = 1});
    check_text("regions that never ran are not decoded", view_of(&file, &view_module), MODULES "/m,1" NO_ID);
}

static void test_truncation(void **state)
{
    (void)state;
    Buffer file = full_profile();
    for (file.size--; file.size; file.size = file.size * 7 / 8)
        CHECK("cut short", strstr(view_of(&file, &view_module), "! p.prof: the profile is truncated"));
    CHECK("empty", strstr(view_of(&file, &view_module), "! p.prof: the file is empty"));
}

static void test_mutations_give_a_report_or_a_message(void **state)
{
    (void)state;
    Buffer whole = full_profile();
    for (unsigned seed = 0; seed < 2000; seed++) {
        const char *row = seed_random(seed);
        Buffer file = {.data = arena_copy(&arena, whole.data, whole.size), .size = whole.size};
        for (uint32_t left = 1 + random_below(4); left; left--)
            file.data[random_below(file.size / PROFILE_PAGE) * PROFILE_PAGE + random_below(160)] =
                (uint8_t)random_below(256);
        const View *view = view_number(seed % VIEW_COUNT);
        const char *text = view_of(&file, view), *start = *text == '!' ? "! p.prof: " : view->columns[0].name;
        CHECK(row, strncmp(text, start, strlen(start)) == 0);
        CHECK(row, *text == '!' || strncmp(summary_of("p.prof"), "inlay: ", strlen("inlay: ")) == 0);
    }
}

static void test_program_still_running(void **state)
{
    (void)state;
    Buffer file = new_profile();
    check_text("no module yet", view_of(&file, &view_module), MODULES "# No instructions were counted.\n");
    ModuleMap map = sample_map("/m", "count");
    file = profile_of(&map, main_twice);
    memset(put_space(&file, 5000), 0xa5, 5000);
    check_text("a chunk half written", view_of(&file, &view_module), MODULES "/m,24" NO_ID);
}

static void test_modules_with_one_map_are_summed(void **state)
{
    (void)state;
    ModuleMap map = sample_map("/m", "count"), other = sample_map("/other", "count");
    Buffer file = profile_of(&map, main_twice);
    add_module(&file, 1, &other);
    add_module(&file, 2, &map);
    add_counters(&file, 2, 0, main_twice);
    add_counters(&file, 1, 0, main_twice);
    check_text("two numbers", view_of(&file, &view_module), MODULES "/m,48" NO_ID "/other,24" NO_ID);
    check_text("two files", report_on(&file, (ReportRequest){.view_name = "module", .path_count = 2}),
               MODULES "/m,96" NO_ID "/other,48" NO_ID);
}

static void test_cuts_belong_to_their_thread(void **state)
{
    (void)state;
    ModuleMap map = sample_map("/m", "count");
    Buffer file = profile_of(&map, main_twice);
    add_counters(&file, 0, 3, (SampleCounters){0});
    /* Thread 3 was put into main at `dec` and taken out again before `jnz`, touching no counter. */
    add_event(&file, EVENT_CUT_AFTER, 3, 0x1107, -1);
    add_event(&file, EVENT_CUT_AFTER, 3, 0x1109, 1);
    check_text("threads", view_of(&file, &view_thread),
               "thread,instructions,process,pid,tid,threads,profile\n0,24,0,40,40,1,p.prof\n3,1,0,40,43,1,p.prof\n");
    check_text("one thread",
               report_on(&file, (ReportRequest){.view_name = "instruction", .one_thread = true, .thread = 3}),
               "module,address,count,function\n/m,0x1107,1,main\n");
    check_text("no such thread",
               report_on(&file, (ReportRequest){.view_name = "module", .one_thread = true, .thread = 1}),
               "! p.prof: has no thread 1; '--by thread' lists the threads");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_damage),
        cmocka_unit_test(test_contradictions),
        cmocka_unit_test(test_truncation),
        cmocka_unit_test(test_mutations_give_a_report_or_a_message),
        cmocka_unit_test(test_program_still_running),
        cmocka_unit_test(test_modules_with_one_map_are_summed),
        cmocka_unit_test(test_cuts_belong_to_their_thread),
    };
    return cmocka_run_group_tests(tests, enter_new_folder, remove_folder);
}
