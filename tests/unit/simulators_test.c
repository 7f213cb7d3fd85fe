/* simulators_test.c: the stock tools' simulators agree with plain, slow ones, and with arithmetic. */
#include "tools/common/cache_level.h"
#include "tools/common/predictors.h"
#include "tools/common/reuse_stack.h"
#include "tools/common/schedule.h"
#include "unit.h"

enum { SEEDS = 60, STEPS = 3000, MOST_SETS = 8, MOST_SET_WAYS = 16, MOST_USED_LINES = 300 };

/* For LRU and FIFO the lines are a queue, whose last leaves first. For PLRU they stay put, under a tree of bits. */
typedef struct {
    uint64_t lines[MOST_SET_WAYS];
    size_t count;
    bool points_right[MOST_SET_WAYS]; /* from node 1 */
} PlainSet;

static bool plain_set_misses(PlainSet *set, Geometry geometry, uint64_t line)
{
    size_t way = 0;
    while (way < set->count && set->lines[way] != line)
        way++;
    bool is_miss = way == set->count;
    set->count += is_miss && set->count < geometry.ways;
    if (geometry.policy == POLICY_PLRU) {
        if (way == geometry.ways) {
            for (way = 1; way < geometry.ways;)
                way = 2 * way + set->points_right[way];
            way -= geometry.ways;
        }
        for (size_t node = geometry.ways + way; node > 1; node /= 2)
            set->points_right[node / 2] = node % 2 == 0;
        set->lines[way] = line;
    } else if (is_miss || geometry.policy == POLICY_LRU) {
        memmove(set->lines + 1, set->lines, (is_miss ? set->count - 1 : way) * sizeof line);
        set->lines[0] = line;
    }
    return is_miss;
}

static void test_cache_policies(void **state)
{
    (void)state;
    static const Policy policies[] = {POLICY_LRU, POLICY_FIFO, POLICY_PLRU};
    for (unsigned seed = 0; seed < 3 * SEEDS; seed++) {
        const char *row = seed_random(seed);
        Policy policy = policies[seed % COUNT_OF(policies)];
        uint64_t sets = 1U << random_below(4), line = 4U << random_below(5), clock = 0;
        uint64_t ways = policy == POLICY_PLRU ? 1U << random_below(5) : 1 + random_below(MOST_SET_WAYS);
        Geometry geometry = {sets * ways * line, ways, line, policy};
        Level level = new_level(geometry);
        PlainSet plain[MOST_SETS] = {0};
        for (size_t step = 0; step < STEPS; step++) {
            /* The far addresses share their hints with the near ones. */
            uint64_t address = random_below(geometry.size) + ((uint64_t)random_below(2) << 40);
            uint64_t size = 1 + random_below(one_in(8) ? 3 * line : 4);
            bool want = false;
            for (uint64_t number = address / line; number <= (address + size - 1) / line; number++)
                want |= plain_set_misses(&plain[number % sets], geometry, number);
            CHECK(row, misses(&level, address, size, &clock) == want);
        }
        free_level(&level);
    }
}

/* In a cycle through one line more than it has ways, a victim is next wanted after (ways + 1) / 2 steps on average. */
static void test_random_policy(void **state)
{
    (void)state;
    enum { WAYS = 4, LINE = 64, ACCESSES = 100000 };
    Level level = new_level((Geometry){WAYS * LINE, WAYS, LINE, POLICY_RANDOM});
    uint64_t clock = 0, missed = 0;
    for (uint64_t i = 0; i < ACCESSES; i++)
        missed += misses(&level, i % WAYS * LINE, 1, &clock);
    CHECK("lines that fit", missed == WAYS);
    for (uint64_t i = 0; i < ACCESSES; i++)
        missed += misses(&level, i % (WAYS + 1) * LINE, 1, &clock);
    CHECK("one too many", missed > ACCESSES * 39 / 100 && missed < ACCESSES * 41 / 100);
    free_level(&level);
}

static void test_reuse_distances(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        const char *row = seed_random(seed);
        ReuseStack stack = {0};
        uint64_t order[MOST_USED_LINES + 1];
        size_t count = 0, range = 1 + random_below(MOST_USED_LINES);
        for (size_t step = 0; step < STEPS; step++) {
            uint64_t line = random_below(1 + random_below(range));
            size_t distance = 0;
            while (distance < count && order[distance] != line)
                distance++;
            unsigned want = 0;
            while (distance >> want)
                want++;
            CHECK(row, use_line(&stack, line) == (distance == count ? FIRST_USE : want));
            count += distance == count;
            memmove(order + 1, order, distance * sizeof line);
            order[0] = line;
        }
        free_reuse_stack(&stack);
    }
}

static Predictor usual_predictor(PredictorKind kind)
{
    return new_predictor((PredictorShape){kind, .bits = 14, .history_bits = 8, .return_depth = 4});
}

/* A loop's branch falls through once in a period. A predictor learns when, if its history spans the period. */
static void test_directions(void **state)
{
    (void)state;
    enum { PERIODS = 200 };
    static const struct {
        const char *name;
        PredictorKind kind;
        unsigned period, least, most; /* mistakes in each period, once it has settled */
    } cases[] = {
        {"bimodal, never taken", PREDICTOR_BIMODAL, 1, 0, 0}, {"bimodal, a short loop", PREDICTOR_BIMODAL, 4, 1, 1},
        {"gshare, within reach", PREDICTOR_GSHARE, 9, 0, 0},  {"gshare, just too long", PREDICTOR_GSHARE, 10, 1, 1},
        {"tage, a short loop", PREDICTOR_TAGE, 3, 0, 0},      {"tage, within reach", PREDICTOR_TAGE, 65, 0, 0},
        {"tage, just too long", PREDICTOR_TAGE, 66, 1, 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Predictor predictor = usual_predictor(cases[i].kind);
        unsigned period = cases[i].period, mistakes = 0;
        for (unsigned step = 0; step < 2 * PERIODS * period; step++)
            mistakes += mispredicts_direction(&predictor, 0x1234, step % period != 0) && step >= PERIODS * period;
        CHECK(cases[i].name, mistakes >= cases[i].least * PERIODS && mistakes <= cases[i].most * PERIODS);
        free_predictor(&predictor);
    }
}

static void test_nothing_predicts_chance(void **state)
{
    (void)state;
    enum { TOSSES = 40000 };
    for (PredictorKind kind = 0; kind < PREDICTOR_COUNT; kind++) {
        const char *row = seed_random(kind);
        Predictor predictor = usual_predictor(kind);
        unsigned mistakes = 0;
        for (unsigned step = 0; step < TOSSES; step++)
            mistakes += mispredicts_direction(&predictor, 0x1234, one_in(2));
        CHECK(row, mistakes > TOSSES * 48 / 100 && mistakes < TOSSES * 52 / 100);
        free_predictor(&predictor);
    }
}

static void test_targets_in_a_cycle(void **state)
{
    (void)state;
    static const uint64_t targets[] = {0x1100, 0x1100, 0x1230, 0x1450};
    for (PredictorKind kind = 0; kind < PREDICTOR_COUNT; kind++) {
        Predictor predictor = usual_predictor(kind);
        unsigned mistakes = 0;
        for (unsigned step = 0; step < 800; step++)
            mistakes += mispredicts_target(&predictor, 0x1234, targets[step % 4]) && step >= 400;
        CHECK("a cycle of four", mistakes == (kind == PREDICTOR_BIMODAL ? 300 : 0));
        free_predictor(&predictor);
    }
}

/* '(' is a call, ')' its return, and '-' a return that nobody sees. The return stack has four entries. */
static void test_returns(void **state)
{
    (void)state;
    static const struct {
        const char *events;
        unsigned want;
    } cases[] = {{"(((())))", 0}, {"(((((())))))", 2}, {"((-(-(-(-(-(-)", 0}, {"((((--))", 0}, {"((((())(())))))", 2}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Predictor predictor = usual_predictor(PREDICTOR_BIMODAL);
        uint64_t addresses[16] = {1}, depth = 1, mistakes = 0;
        for (const char *event = cases[i].events; *event; event++) {
            depth -= *event != '(';
            uint64_t stack_pointer = 0x8000 - 16 * depth;
            if (*event == '(')
                push_return(&predictor, addresses[depth++] = (uintptr_t)event, stack_pointer);
            else if (*event == ')')
                mistakes += mispredicts_return(&predictor, addresses[depth], stack_pointer - 8);
        }
        CHECK(cases[i].events, mistakes == cases[i].want);
        free_predictor(&predictor);
    }
}

/* A letter for each instruction: counted, warming or skipped. */
static void test_schedules(void **state)
{
    (void)state;
    static const struct {
        Schedule schedule;
        const char *want;
    } cases[] = {
        {{0}, "CCCC"},
        {{.on = 2, .off = 3}, "CC...CC...C"},
        {{.on = 2, .off = 3, .warmup = 1}, "CC..wCC..wC"},
        {{.on = 1, .off = 2, .warmup = 9}, "CwwCwwC"},
        {{.interval = 2, .warmup = 3, .point_count = 3, .points = {{1, 1}, {2, 1}, {6, 1}}}, "wwCCCC...wwwCC..."},
        {{.interval = 2, .thread = 1, .point_count = 1, .points = {{0, 1}}}, "...."},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t length = strlen(cases[i].want);
        char *got = ARENA_NEW(&arena, char, length + 1);
        Phase phase = {0};
        for (uint64_t executed = 0; executed < length; executed++) {
            if (executed == phase.until)
                phase = phase_at(&cases[i].schedule, 0, executed);
            got[executed] = "Cw."[phase.kind];
            CHECK(cases[i].want, phase_at(&cases[i].schedule, 0, executed).until == phase.until);
        }
        check_text(cases[i].want, got, cases[i].want);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_cache_policies),
        cmocka_unit_test(test_random_policy),
        cmocka_unit_test(test_reuse_distances),
        cmocka_unit_test(test_directions),
        cmocka_unit_test(test_nothing_predicts_chance),
        cmocka_unit_test(test_targets_in_a_cycle),
        cmocka_unit_test(test_returns),
        cmocka_unit_test(test_schedules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
