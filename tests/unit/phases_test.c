/* phases_test.c: clustering finds the phases that vectors were made from, with their shares of the instructions. */
#include "model/phases.h"
#include "unit.h"

#include <math.h>

enum { SEEDS = 12, MOST_PLANTED = 6, BLOCKS = 8 };

typedef struct {
    Intervals intervals;
    uint32_t *phase_of;
    double instructions[MOST_PLANTED], total;
} Planted;

/* Each phase has blocks of its own, whose counts vary by a few percent. All run block 1. */
static Planted plant(const char *row, size_t phase_count, size_t interval_count)
{
    Planted planted = {.phase_of = ARENA_NEW(&arena, uint32_t, interval_count)};
    Buffer text = {.arena = &arena};
    for (size_t i = 0; i < interval_count; i++) {
        uint32_t phase = planted.phase_of[i] = i < phase_count ? (uint32_t)i : random_below(phase_count);
        put_u8(&text, 'T');
        for (uint32_t block = 0; block < BLOCKS; block++) {
            uint32_t count = (1 + phase) * (1000 + random_below(50));
            const char *pair = arena_printf(&arena, ":%u:%u ", block ? phase * BLOCKS + block + 1 : 1, count);
            put_bytes(&text, pair, strlen(pair));
            planted.instructions[phase] += count;
            planted.total += count;
        }
        put_u8(&text, '\n');
    }
    Error err;
    CHECK(row, vectors_read(&arena, "planted.bb", buffer_slice(&text), 1, &planted.intervals, &err));
    return planted;
}

static void test_planted_phases(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        const char *row = seed_random(seed);
        size_t phase_count = 1 + seed % MOST_PLANTED;
        Planted planted = plant(row, phase_count, seed + 1 < SEEDS ? 20 + random_below(100) : 3000);
        RunPhases phases = find_phases(&arena, planted.intervals, (PhaseRequest){12, false, seed});
        CHECK(row, phases.count == phase_count);
        VEC_EACH (phase, phases) {
            double *instructions = &planted.instructions[planted.phase_of[phase->interval]];
            CHECK(row, fabs(phase->weight - *instructions / planted.total) < 1e-9);
            *instructions = 0;
        }
    }
}

static void test_small_inputs(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        uint32_t most_phases;
        bool is_exact;
        const char *want; /* each interval and its weight, or the error */
    } cases[] = {
        {"T:1:5", 30, false, "0=1 "},
        {"T:1:5\nT:1:10\nT:1:5\n", 30, false, "0=1 "},
        {"T:1:5\nT:1:10\n", 2, true, "0=1 "},
        {"T:1:10\nT:2:30\n", 30, false, "0=0.25 1=0.75 "},
        {"T:1:10\nT:2:30\n", 1, false, "1=1 "},
        {"T:1:1\nT:2:1\nT:3:2\n", 30, false, "0=0.25 1=0.25 2=0.5 "},
        {"T:1:1000 :2:1\nT:1:1000 :3:1\n", 2, true, "0=0.5 1=0.5 "},
        {"\xef\xbb\xbfT:1:10 \r\n# note\r\n\r\nT\r\nT:2:10\t3:20", 30, false, "0=0.25 2=0.75 "},
        {"", 30, false, "x.bb: has no basic-block vectors"},
        {"T\nT:1:0\n", 30, false, "x.bb: has no basic-block vectors"},
        {"#\nT:1:5 :2\n", 30, false, "x.bb:2: is not a vector"},
        {"T:1:-5\n", 30, false, "x.bb:1: is not a vector"},
        {"T:1:18446744073709551616\n", 30, false, "x.bb:1: is not a vector"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *row = cases[i].text, *got = "";
        Intervals intervals = {0};
        Error err;
        if (!vectors_read(&arena, "x.bb", (Slice){(const uint8_t *)row, strlen(row)}, 1, &intervals, &err)) {
            CHECK(row, strstr(err.message, cases[i].want) == err.message);
            continue;
        }
        RunPhases phases = find_phases(&arena, intervals, (PhaseRequest){cases[i].most_phases, cases[i].is_exact, 1});
        VEC_EACH (phase, phases)
            got = arena_printf(&arena, "%s%" PRIu64 "=%g ", got, phase->interval, phase->weight);
        check_text(row, got, cases[i].want);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_planted_phases), cmocka_unit_test(test_small_inputs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
