/* merge_test.c: a merged profile gives the reports of its inputs, however far their counters are out of balance. */
#include "sample_profile.h"

#include "report/merge_files.h"

enum { MOST_FILES = 6, SEEDS = 60, MUTATIONS = 300 };

static char *names[MOST_FILES] = {"0.prof", "1.prof", "2.prof", "3.prof", "4.prof", "5.prof"};

/* Counters that obey no rule, as if every thread had been cut off in every function. */
static Buffer random_profile(void)
{
    static const uint32_t instructions[] = {0x1100, 0x1102, 0x1107, 0x1109, 0x110b, 0x1200, 0x1208};
    Buffer file = new_profile();
    ModuleMap map = sample_map(one_in(3) ? "/other" : "/m", "count");
    add_module(&file, 0, &map);
    for (uint32_t thread = 0, threads = 1 + random_below(3); thread < threads; thread++) {
        uint64_t words[sizeof(SampleCounters) / sizeof(uint64_t)];
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = one_in(2) ? 0 : random_below(1000);
        SampleCounters counters;
        memcpy(&counters, words, sizeof counters);
        add_counters(&file, 0, thread, counters);
        while (one_in(2)) {
            EventKind kind = (EventKind)(EVENT_CUT_BEFORE + random_below(3));
            int64_t value = (int64_t)random_below(9) - (kind == EVENT_MISS ? 0 : 4);
            add_event(&file, kind, thread, instructions[random_below(COUNT_OF(instructions))], value);
        }
    }
    return file;
}

static void merge(const char *row, char **inputs, size_t count, const char *output)
{
    MergeRequest request = {.output = output};
    Error err = {""};
    bool done = job_find_files(&arena, inputs, count, &request.inputs, &err) && merge_files(&arena, &request, &err);
    CHECK(arena_printf(&arena, "%s: %s", row, err.message), done);
}

static const char *view_of_files(char **paths, size_t count, const char *view)
{
    ReportRequest request = {.paths = paths, .path_count = count, .view_name = view, .format = &format_csv};
    Report report;
    Error err;
    CHECK(err.message, report_make(&request, &report, &err));
    const char *text = written(write_csv, &report.table, report.table.rows.count);
    report_free(&report);
    return text;
}

static void test_reports_are_those_of_the_inputs(void **state)
{
    (void)state;
    static const char *const views[] = {"module", "function", "block", "edge", "instruction", "line", "unobserved"};
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        const char *row = seed_random(seed);
        size_t count = 2 + random_below(MOST_FILES - 1), first_half = 1 + random_below(count - 1);
        for (size_t i = 0; i < count; i++) {
            Buffer file = random_profile();
            write_file(names[i], buffer_slice(&file));
        }
        char *halves[] = {"first.prof", "second.prof"}, *whole = "whole.prof";
        merge(row, names, first_half, halves[0]);
        merge(row, names + first_half, count - first_half, halves[1]);
        merge(row, halves, COUNT_OF(halves), whole);
        for (size_t i = 0; i < COUNT_OF(views); i++) {
            const char *want = view_of_files(names, count, views[i]);
            check_text(row, view_of_files(halves, COUNT_OF(halves), views[i]), want);
            check_text(row, view_of_files(&whole, 1, views[i]), want);
        }
    }
}

static void test_damage_gives_a_report_or_a_message(void **state)
{
    (void)state;
    enum { LOG_AT = PROFILE_PAGE + sizeof(ChunkHeader), LOG_SIZE = 256 };
    seed_random(1);
    Buffer input = random_profile();
    write_file(names[0], buffer_slice(&input));
    merge("sample", names, 1, "whole.prof");
    MappedFile merged;
    Error err;
    CHECK(err.message, file_map("whole.prof", &merged, &err));
    size_t refused = 0;
    for (unsigned seed = 0; seed < MUTATIONS; seed++) {
        const char *row = seed_random(seed);
        Buffer file = {.arena = &arena};
        put_bytes(&file, merged.bytes.data, merged.bytes.size);
        file.data[LOG_AT + random_below(LOG_SIZE)] ^= (uint8_t)(1 + random_below(UINT8_MAX));
        const char *text = view_of(&file, &view_function);
        refused += *text == '!';
        CHECK(row, strstr(text, *text == '!' ? "p.prof: the profile is damaged" : "module,function,"));
    }
    CHECK("some damage is noticed", refused);
    file_unmap(&merged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_reports_are_those_of_the_inputs),
        cmocka_unit_test(test_damage_gives_a_report_or_a_message),
    };
    return cmocka_run_group_tests(tests, enter_new_folder, remove_folder);
}
