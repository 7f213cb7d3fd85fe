/* writer_test.c: what the writer is told comes back in reports, and no failure costs an earlier profile. */
#include "sample_profile.h"

#include "profile/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define ARGUMENTS(text) ((Slice){(const uint8_t *)(text), sizeof(text)})
#define PROCESSES "process,pid,parent,program,command,instructions,processes,threads\n"

enum { SAMPLE_COUNTERS = sizeof(SampleCounters) / sizeof(uint64_t), FRAGMENT_SIZE = 0x210 };

static char *const command[] = {"sh", "-c", "it's", NULL};

static ProfileWriter open_writer(const char *path)
{
    ProfileWriter writer;
    Error err;
    CHECK(err.message, writer_open(&writer, path, command, true, &err));
    return writer;
}

static void finish(ProfileWriter *writer)
{
    Error err;
    CHECK(err.message, writer_settle(writer, true, &err));
    writer_close(writer);
}

/* As the program would, through its mapping. */
static void store(const ProfileWriter *writer, uint64_t offset, const void *data, size_t size)
{
    CHECK("store", pwrite(writer->descriptor, data, size, (off_t)offset) == (ssize_t)size);
}

static void count_main_twice(const ProfileWriter *writer, uint64_t chunk, uint32_t first_counter)
{
    store(writer, chunk + sizeof(ChunkHeader) + first_counter * sizeof(uint64_t), &main_twice, sizeof main_twice);
}

/* Module 0, process 0 and thread 0, which runs 24 instructions. */
static ProfileWriter start_run(const char *path)
{
    ProfileWriter writer = open_writer(path);
    ModuleMap map = sample_map("/m", "count");
    uint32_t module = writer_add_module(&writer, map_encode(&arena, &map));
    uint32_t thread = writer_add_thread(
        &writer, writer_add_process(&writer, &(ProfileProcess){0, 7, 6, 1, "/m", ARGUMENTS("m\0a b"), NO_RANK}), 7, 0);
    count_main_twice(&writer, writer_add_counters(&writer, module, thread, 7, SAMPLE_COUNTERS), 0);
    return writer;
}

/* The sample program, as the pool's fragment number `index`. */
static void add_fragment(ProfileWriter *writer, uint32_t pool, uint32_t index, const ModuleMap *map)
{
    Fragment fragment = {pool,        index * SAMPLE_COUNTERS, index * FRAGMENT_SIZE, FRAGMENT_SIZE,
                         SAMPLE_BASE, map->regions.items,      map->regions.count,    {0}};
    CHECK("fragment", writer_add_fragment(writer, &fragment));
}

static const char *view(const View *chosen)
{
    return report_on_file((ReportRequest){.view_name = chosen->name});
}

static size_t count_files(void)
{
    glob_t found;
    size_t count = glob("*", 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static void test_processes_and_threads(void **state)
{
    (void)state;
    ProfileWriter writer = start_run("p.prof");
    uint32_t child = writer_add_process(&writer, &(ProfileProcess){0, 8, 7, 1, "/bin/c", ARGUMENTS("c"), NO_RANK});
    for (uint32_t tid = 8; tid < 10; tid++) {
        uint64_t chunk =
            writer_add_counters(&writer, 0, writer_add_thread(&writer, child, tid, 0), tid, SAMPLE_COUNTERS);
        count_main_twice(&writer, chunk, 0);
        store(&writer, chunk + offsetof(ChunkHeader, thread_reuse), &(uint32_t){2}, sizeof(uint32_t));
    }
    uint64_t end = writer.header->end;
    writer_reuse_process(&writer, child);
    assert_int_equal(writer.header->end, end);
    finish(&writer);

    check_text("processes", view(&view_process), PROCESSES "1,8,7,/bin/c,c,48,2,6\n0,7,6,/m,m 'a b',24,1,1\n");
    check_text("threads", view(&view_thread),
               "thread,instructions,process,pid,tid,threads,profile\n"
               "0,24,0,7,7,1,p.prof\n1,24,1,8,8,3,p.prof\n2,24,1,8,9,3,p.prof\n");
    check_text(
        "one thread of two files",
        report_on_file((ReportRequest){.view_name = "process", .path_count = 2, .one_thread = true, .thread = 2}),
        PROCESSES "1,8,7,/bin/c,c,24,2,3\n1,8,7,/bin/c,c,24,2,3\n");
    check_text("summary", summary_of("p.prof"),
               "inlay: 72 instructions in 3 processes and 7 threads\n"
               "inlay: the profile is p.prof; to see more: inlay report p.prof\n");

    Report report;
    Error err;
    assert_true(report_make(
        &(ReportRequest){.view_name = "module", .format = &format_csv, .paths = (char *[]){"p.prof"}, .path_count = 1},
        &report, &err));
    CHECK(report.origin, strstr(report.origin, "Command: sh -c 'it'\\''s';") && strstr(report.origin, "; repeatable"));
    report_free(&report);
}

static ProfileWriter run_with_generated_code(void)
{
    ProfileWriter writer = start_run("p.prof");
    ModuleMap map = sample_map("", "count");
    map.regions.items[1].name = "";
    uint32_t pool = writer_add_pool(&writer, "count", 4 * SAMPLE_COUNTERS);
    uint64_t chunk = writer_add_counters(&writer, pool, 0, 7, (uint64_t)4 * SAMPLE_COUNTERS);
    for (uint32_t index = 0; index < 3; index++)
        add_fragment(&writer, pool, index, &map);
    count_main_twice(&writer, chunk, 0);
    count_main_twice(&writer, chunk, 2 * SAMPLE_COUNTERS);
    /* In the second fragment, only `dec` ran. */
    ProfileEvent cuts[] = {{event_key(EVENT_CUT_AFTER, pool, 0, FRAGMENT_SIZE + 0x107), -1},
                           {event_key(EVENT_CUT_AFTER, pool, 0, FRAGMENT_SIZE + 0x109), 1}};
    store(&writer, writer_add_events(&writer, PROFILE_PAGE) + sizeof(ChunkHeader), cuts, sizeof cuts);
    return writer;
}

static void test_generated_code(void **state)
{
    (void)state;
    ProfileWriter writer = run_with_generated_code();
    check_text("modules", view(&view_module), MODULES "[generated],49,,\n/m,24" NO_ID);
    check_text("functions", view(&view_function),
               "module,function,address,calls,instructions,callers\n[generated],[generated]+0x1100,0x1100,4,39,\n"
               "/m,main,0x1100,2,19,\n[generated],[generated]+0x1010,0x1010,10,10,[generated]+0x1100\n/"
               "m,m+0x10,0x1010,5,5,main\n");
    CHECK("instructions", strstr(view(&view_instruction), "\n[generated],0x1107,11,"));
    CHECK("blocks", strstr(view(&view_block), ",0x1107,21,11,2\n"));
    CHECK("edges", strstr(view(&view_edge), "\n[generated],0x1109,0x1102,taken,6,"));
    CHECK("lines", strstr(view(&view_line), "# No line information for [generated] (instructions executed: 49).\n"));
    CHECK("summary", strstr(summary_of("p.prof"), "inlay: 73 instructions"));

    ProfileEvent stray = {event_key(EVENT_CUT_AFTER, 1, 0, 3 * FRAGMENT_SIZE), 1};
    store(&writer, writer_add_events(&writer, PROFILE_PAGE) + sizeof(ChunkHeader), &stray, sizeof stray);
    CHECK("an event past the last fragment", strstr(view(&view_unobserved), "lost-event"));
    writer_close(&writer);
}

static void test_native_runs(void **state)
{
    (void)state;
    ProfileWriter writer = start_run("p.prof");
    writer_add_native(&writer, "/bin/su", NATIVE_PRIVILEGED, 1);
    writer_add_native(&writer, "/taken-back", NATIVE_PRIVILEGED, 1);
    writer_add_native(&writer, "/bin/su", NATIVE_CODE, 1);
    writer_add_native(&writer, "/taken-back", NATIVE_PRIVILEGED, -1);
    uint64_t end = writer.header->end;
    for (int i = 0; i < 999; i++)
        writer_add_native(&writer, "/bin/su", NATIVE_PRIVILEGED, 1);
    assert_int_equal(writer.header->end, end);
    finish(&writer);
    check_text("rows", view(&view_unobserved),
               "module,address,kind,certainty,count,function\n"
               "/bin/su,,native-privileged,definite,1000,\n/bin/su,,native-code,definite,1,\n");
    const char *sentence = "Unobserved: /bin/su ran natively 1,000 times (it gains privileges); /bin/su ran natively 1";
    CHECK("note", strstr(view(&view_function), sentence));
    CHECK("summary", strstr(summary_of("p.prof"), sentence));
}

static _Noreturn void generate_until_killed(ProfileWriter *writer)
{
    enum { FRAGMENTS_IN_POOL = 200, POOLS = 100, PAUSE = 1000 };
    ModuleMap map = sample_map("", "count");
    for (int left = POOLS; left; left--) {
        uint32_t pool = writer_add_pool(writer, "count", FRAGMENTS_IN_POOL * SAMPLE_COUNTERS);
        uint32_t thread = writer_add_thread(writer, 0, 9, 0);
        uint64_t chunk = writer_add_counters(writer, pool, thread, 9, (uint64_t)FRAGMENTS_IN_POOL * SAMPLE_COUNTERS);
        for (uint32_t index = 0; index < FRAGMENTS_IN_POOL; index++) {
            count_main_twice(writer, chunk, index * SAMPLE_COUNTERS);
            add_fragment(writer, pool, index, &map);
        }
        usleep(PAUSE);
    }
    (void)raise(SIGKILL);
    abort();
}

static void test_reading_while_it_is_written(void **state)
{
    (void)state;
    ProfileWriter writer = start_run("p.prof");
    pid_t child = fork();
    if (!child)
        generate_until_killed(&writer);
    while (waitpid(child, NULL, WNOHANG) == 0) {
        const char *summary = summary_of("p.prof");
        CHECK(summary, *summary != '!' && !strstr(summary, "Unobserved"));
    }
    check_text("after the kill", view(&view_module), MODULES "[generated],480000,,\n/m,24" NO_ID);
    finish(&writer);
}

static void test_earlier_profile(void **state)
{
    (void)state;
    ProfileWriter writer = start_run("p.prof"), second;
    Error err;
    CHECK("in use", !writer_open(&second, "p.prof", command, false, &err) && strstr(err.message, "running program"));
    finish(&writer);

    writer = open_writer("p.prof");
    assert_int_equal(count_files(), 2);
    assert_true(writer_settle(&writer, false, &err));
    writer_close(&writer);
    check_text("the program never started", view(&view_module), MODULES "/m,24" NO_ID);
    assert_int_equal(count_files(), 1);

    assert_int_equal(symlink("p.prof", "link"), 0);
    writer = open_writer("link");
    finish(&writer);
    check_text("replaced, through a link", view(&view_module), MODULES "# No instructions were counted.\n");
    assert_int_equal(count_files(), 2);
}

static void test_other_files(void **state)
{
    (void)state;
    static const char *const refused[][2] = {{"text", "is not a profile"},
                                             {".", "is not a profile"},
                                             {"fifo", "is not a profile"},
                                             {"no/p", "No such file"}};
    write_file("text", ARGUMENTS("precious"));
    assert_int_equal(mkfifo("fifo", 0600), 0);
    ProfileWriter writer;
    Error err;
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        CHECK(refused[i][0],
              !writer_open(&writer, refused[i][0], command, false, &err) && strstr(err.message, refused[i][1]));
    struct stat status;
    CHECK("untouched", stat("text", &status) == 0 && status.st_size == sizeof "precious" && count_files() == 2);

    write_file("empty", (Slice){(const uint8_t *)"", 0});
    writer = start_run("empty");
    finish(&writer);
    CHECK("private", stat("empty", &status) == 0 && status.st_size && (status.st_mode & ALLPERMS) == 0600);

    writer = start_run("/dev/null");
    check_text("in memory", summary_of(arena_printf(&arena, "/proc/self/fd/%d", writer.descriptor)),
               "inlay: 24 instructions in 1 process and 1 thread\n"
               "inlay: the profile was not kept; name a file with -o to see more\n");
    finish(&writer);
}

static rlim_t limit_file_size(rlim_t size)
{
    struct rlimit limit;
    CHECK("limit", getrlimit(RLIMIT_FSIZE, &limit) == 0);
    CHECK("limit", setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, limit.rlim_max}) == 0);
    return limit.rlim_cur;
}

static void test_full_disk(void **state)
{
    (void)state;
    ProfileWriter writer = start_run("p.prof");
    finish(&writer);
    Error err;
    for (rlim_t size = 0; size <= PROFILE_PAGE; size += PROFILE_PAGE) {
        rlim_t usual = limit_file_size(size);
        bool is_open = writer_open(&writer, "p.prof", command, false, &err);
        limit_file_size(usual);
        CHECK("no room to start", !is_open && strstr(err.message, strerror(EFBIG)) && count_files() == 1);
    }

    writer = run_with_generated_code();
    pid_t supervisor = fork();
    if (!supervisor) {
        limit_file_size(writer.header->end);
        uint64_t chunk = writer_add_counters(&writer, 0, writer_add_thread(&writer, 0, 8, 0), 8, SAMPLE_COUNTERS);
        _exit(chunk || writer_add_module(&writer, ARGUMENTS("map")) != NO_NUMBER || writer.failure != EFBIG);
    }
    int status;
    CHECK("refused", waitpid(supervisor, &status, 0) == supervisor && status == 0);
    CHECK("explained", !writer_settle(&writer, true, &err) && strstr(err.message, strerror(EFBIG)));
    writer_close(&writer);
    check_text("the earlier one is back", view(&view_module), MODULES "/m,24" NO_ID);
    /* Both were written by this process, so the earlier one had the plain number. */
    const char *beside = arena_printf(&arena, "p.prof.%d-1", getpid()), *summary = summary_of(beside);
    CHECK(err.message, strstr(err.message, beside));
    CHECK(summary,
          strstr(summary, "73 instructions") && strstr(summary, "one thread") && strstr(summary, "one module"));
}

static void test_damaged_records(void **state)
{
    (void)state;
    enum { LOG_AT = PROFILE_PAGE + sizeof(ChunkHeader), LOG_SIZE = 512, TRIES = 3000 };
    ProfileWriter writer = run_with_generated_code();
    writer_add_native(&writer, "/n", NATIVE_CODE, 1);
    uint8_t whole[LOG_SIZE], log[LOG_SIZE];
    assert_int_equal(pread(writer.descriptor, whole, LOG_SIZE, LOG_AT), LOG_SIZE);
    unsigned refused = 0;
    for (unsigned seed = 0; seed < TRIES; seed++) {
        const char *row = seed_random(seed);
        memcpy(log, whole, LOG_SIZE);
        for (uint32_t left = 1 + random_below(2); left; left--)
            log[random_below(LOG_SIZE)] = (uint8_t)random_below(one_in(2) ? 8 : 256);
        store(&writer, LOG_AT, log, LOG_SIZE);
        const char *text = seed % 2 ? view(view_number(seed % VIEW_COUNT)) : summary_of("p.prof");
        CHECK(row, *text != '!' || strstr(text, "! p.prof: ") == text);
        refused += *text == '!';
    }
    assert_in_range(refused, TRIES / 10, TRIES - TRIES / 10); /* both outcomes were tried */
    writer_close(&writer);
}

#define IN_NEW_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_new_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_NEW_FOLDER(test_processes_and_threads),
        IN_NEW_FOLDER(test_generated_code),
        IN_NEW_FOLDER(test_native_runs),
        IN_NEW_FOLDER(test_reading_while_it_is_written),
        IN_NEW_FOLDER(test_earlier_profile),
        IN_NEW_FOLDER(test_other_files),
        IN_NEW_FOLDER(test_full_disk),
        IN_NEW_FOLDER(test_damaged_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
