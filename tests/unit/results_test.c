/* results_test.c: random results through their encoding, their sums and the figures over their trees. */
#include "unit.h"

#include "profile/frame.h"
#include "profile/results.h"

enum { MODULES = 3, THREADS = 3, METRICS = 3 };

static const InlayColumn columns[] = {{"name", INLAY_COLUMN_TEXT},
                                      {"place", INLAY_COLUMN_PLACE},
                                      {"id", INLAY_COLUMN_NUMBER},
                                      {"cost", INLAY_COLUMN_COST},
                                      {"peak", INLAY_COLUMN_PEAK}};

static uint64_t random_number(void)
{
    return one_in(4) ? UINT64_MAX - random_below(3) : random_below(4);
}

static InlayPlace random_place(void)
{
    return (InlayPlace){one_in(5) ? INLAY_NOWHERE : random_below(MODULES), random_number()};
}

static uint32_t random_thread(void)
{
    return one_in(5) ? NO_THREAD : random_below(THREADS);
}

static void add_random_items(Results *results)
{
    static const char *const words[] = {"", "a", "\xff\n"};
    uint32_t metric = random_below(METRICS), known = (uint32_t)results->contexts.count;
    results_add_at_point(results, metric, results_point(results, (ResultPoint){random_place(), random_thread()}),
                         random_number());
    ResultContext context = {random_place(), random_place(), known && !one_in(8) ? random_below(known) : NO_CONTEXT,
                             random_thread()};
    results_add_in_context(results, metric, results_context(results, context), random_below(100));
    VEC_PUSH(
        results->arena, results->spans,
        (ResultSpan){random_number(), random_number(), random_place(), random_thread(), (uint32_t)random_number()});
    ResultTable *table = results_table(results, words[random_below(2)], "rows", columns, COUNT_OF(columns));
    results_add_row(results, table,
                    (InlayCell[]){{.text = words[random_below(3)]},
                                  {.place = random_place()},
                                  {random_below(2)},
                                  {random_number()},
                                  {random_number()}});
    results_note(results, words[random_below(3)]);
}

static Results random_results(Arena *home, size_t size)
{
    Results results = {.arena = home};
    results_metric(&results, "first", INLAY_SUM);
    results_metric(&results, "deepest", INLAY_MAXIMUM);
    results_metric(&results, "last", INLAY_SUM);
    while (size--)
        add_random_items(&results);
    return results;
}

static bool is_same_place(InlayPlace a, InlayPlace b)
{
    return a.module == b.module && a.address == b.address;
}

/* `times` copies of a value, combined. */
static uint64_t repeated(InlayCombination combination, uint64_t value, uint64_t times)
{
    return combination == INLAY_SUM ? value * times : value;
}

static void check_values(const char *row, const Results *got, const Results *want, uint64_t times)
{
    CHECK(row, got->metrics.count == METRICS && got->points.count == want->points.count &&
                   got->contexts.count == want->contexts.count);
    for (size_t m = 0; m < METRICS; m++) {
        const Metric *a = &got->metrics.items[m], *b = &want->metrics.items[m];
        CHECK(row, strcmp(a->name, b->name) == 0 && a->combination == b->combination);
        for (size_t i = 0; i < want->points.count; i++)
            CHECK(row, value_of(&a->at_points, i) == repeated(b->combination, value_of(&b->at_points, i), times));
        for (size_t i = 0; i < want->contexts.count; i++)
            CHECK(row, value_of(&a->in_contexts, i) == repeated(b->combination, value_of(&b->in_contexts, i), times));
    }
    for (size_t i = 0; i < want->points.count; i++) {
        const ResultPoint *a = &got->points.items[i], *b = &want->points.items[i];
        CHECK(row, is_same_place(a->place, b->place) && a->thread == b->thread);
    }
    for (size_t i = 0; i < want->contexts.count; i++) {
        const ResultContext *a = &got->contexts.items[i], *b = &want->contexts.items[i];
        CHECK(row, is_same_place(a->call, b->call) && is_same_place(a->function, b->function) &&
                       a->caller == b->caller && a->thread == b->thread);
    }
}

static void check_table(const char *row, const ResultTable *got, const ResultTable *want, uint64_t times)
{
    CHECK(row, strcmp(got->name, want->name) == 0 && strcmp(got->summary, "rows") == 0 &&
                   got->cells.count == want->cells.count);
    for (size_t first = 0; first < want->cells.count; first += COUNT_OF(columns)) {
        const InlayCell *a = &got->cells.items[first], *b = &want->cells.items[first];
        CHECK(row, strcmp(a[0].text, b[0].text) == 0 && is_same_place(a[1].place, b[1].place) &&
                       a[2].number == b[2].number && a[3].number == b[3].number * times && a[4].number == b[4].number);
    }
}

/* That `got` is the sum of `times` copies of `want`. */
static void check_results(const char *row, const Results *got, const Results *want, uint64_t times)
{
    check_values(row, got, want, times);
    CHECK(row, got->spans.count == want->spans.count * times && got->tables.count == want->tables.count &&
                   got->notes.count == want->notes.count);
    for (size_t i = 0; i < want->spans.count; i++) {
        const ResultSpan *a = &got->spans.items[i], *b = &want->spans.items[i];
        CHECK(row, a->start == b->start && a->duration == b->duration && is_same_place(a->function, b->function) &&
                       a->thread == b->thread && a->depth == b->depth);
    }
    for (size_t i = 0; i < want->tables.count; i++)
        check_table(row, got->tables.items[i], want->tables.items[i], times);
    for (size_t i = 0; i < want->notes.count; i++)
        check_text(row, got->notes.items[i], want->notes.items[i]);
}

static void test_round_trips(void **state)
{
    (void)state;
    enum { SEEDS = 100, SEVERAL_PARTS = 400000 };
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        const char *row = seed_random(seed);
        Arena scratch = {0};
        Results made = random_results(&scratch, seed + 1 < SEEDS ? seed : SEVERAL_PARTS), read = {.arena = &scratch};
        CHECK(row, results_decode(results_encode(&scratch, &made), &read));
        check_results(row, &read, &made, 1);
        arena_free(&scratch);
    }
}

static void test_sums(void **state)
{
    (void)state;
    static const uint32_t same[] = {0, 1, 2};
    for (unsigned seed = 0; seed < 50; seed++) {
        const char *row = seed_random(seed);
        Results part = random_results(&arena, seed), sum = {.arena = &arena};
        for (int i = 0; i < 3; i++)
            CHECK(row, results_add(&sum, &part, &(Renumbering){same, same, MODULES, THREADS, false}));
        check_results(row, &sum, &part, 3);
    }
}

static void test_sums_that_do_not_fit(void **state)
{
    (void)state;
    seed_random(0);
    Results part = random_results(&arena, 20), other_metric = {.arena = &arena}, other_table = {.arena = &arena};
    results_metric(&other_metric, "first", INLAY_MAXIMUM);
    results_table(&other_table, "a", "rows", columns, COUNT_OF(columns) - 1);
    assert_false(results_add(&other_metric, &part, &(Renumbering){0}));
    assert_false(results_add(&other_table, &part, &(Renumbering){0}));
}

static bool is_above(const Results *results, uint32_t ancestor, uint32_t context)
{
    while (context != NO_CONTEXT && context != ancestor)
        context = results->contexts.items[context].caller;
    return context == ancestor;
}

/* By definition: the values in all contexts that are in the group or below it. */
static uint64_t inclusive_of_group(const Results *results, const Metric *metric, const uint32_t *groups, uint32_t group)
{
    uint64_t sum = 0;
    for (uint32_t context = 0; context < results->contexts.count; context++) {
        bool is_within = false;
        for (uint32_t ancestor = 0; ancestor <= context; ancestor++)
            is_within |= groups[ancestor] == group && is_above(results, ancestor, context);
        sum = combine_values(metric->combination, sum, is_within ? value_of(&metric->in_contexts, context) : 0);
    }
    return sum;
}

static void test_inclusive_under_recursion(void **state)
{
    (void)state;
    enum { GROUPS = 4 };
    for (unsigned seed = 0; seed < 60; seed++) {
        const char *row = seed_random(seed);
        Results results = random_results(&arena, seed);
        uint32_t *groups = ARENA_NEW(&arena, uint32_t, results.contexts.count);
        for (size_t i = 0; i < results.contexts.count; i++)
            groups[i] = random_below(GROUPS);
        const bool *is_outermost = results_outermost(&arena, &results, groups, GROUPS);
        VEC_EACH (metric, results.metrics) {
            const uint64_t *sums = results_inclusive_by_group(&arena, &results, metric, is_outermost, groups, GROUPS);
            for (uint32_t group = 0; group < GROUPS; group++)
                CHECK(row, sums[group] == inclusive_of_group(&results, metric, groups, group));
        }
    }
}

/* The frames have checksums, so this damages their content and compresses it again. */
static Slice with_damaged_content(Arena *scratch, Slice encoded)
{
    Buffer out = {.arena = scratch};
    for (Reader in = reader_of(encoded); reader_left(&in);) {
        uint64_t kind = get_uleb(&in);
        Reader frame = frame_open(scratch, get_slice(&in, get_uleb(&in)));
        Buffer content = {.arena = scratch};
        put_bytes(&content, frame.at, reader_left(&frame));
        if (one_in(4))
            content.data[random_below(content.size)] = (uint8_t)random_below(one_in(2) ? 8 : 256);
        Slice compressed = frame_compress(scratch, CONTENT_NUMBERS, &content, 1);
        put_uleb(&out, one_in(20) ? random_below(8) : kind);
        put_uleb(&out, compressed.size);
        put_bytes(&out, compressed.data, compressed.size);
    }
    return buffer_slice(&out);
}

static void test_damage(void **state)
{
    (void)state;
    enum { TRIES = 1000 };
    unsigned refused = 0;
    for (unsigned seed = 0; seed < TRIES; seed++) {
        const char *row = seed_random(seed);
        Arena scratch = {0};
        Results made = random_results(&scratch, 10), read = {.arena = &scratch};
        Slice encoded = results_encode(&scratch, &made);
        CHECK(row, !results_decode((Slice){encoded.data, encoded.size - 1}, &(Results){.arena = &scratch}));
        if (results_decode(with_damaged_content(&scratch, encoded), &read)) {
            for (size_t i = 0; i < read.contexts.count; i++)
                CHECK(row, read.contexts.items[i].caller < i || read.contexts.items[i].caller == NO_CONTEXT);
            VEC_EACH (metric, read.metrics)
                CHECK(row,
                      metric->at_points.count <= read.points.count && metric->in_contexts.count <= read.contexts.count);
            CHECK(row, results_add(&(Results){.arena = &scratch}, &read, &(Renumbering){0}));
        } else {
            refused++;
        }
        arena_free(&scratch);
    }
    assert_in_range(refused, TRIES / 10, TRIES - TRIES / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_round_trips),
        cmocka_unit_test(test_sums),
        cmocka_unit_test(test_sums_that_do_not_fit),
        cmocka_unit_test(test_inclusive_under_recursion),
        cmocka_unit_test(test_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
