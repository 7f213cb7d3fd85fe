/* Two very large libraries among many small ones, as a compiler has them, all get their preferred places. */
#include "abi/module.h"
#include "base/sorted.h"
#include "run/placing.h"
#include "unit.h"

#define MIB (UINT64_C(1) << 20)

enum { SEEDS = 200, SMALL_LIBRARIES = 20, PAGE = 4096 };

static void take(const char *row, Spans *taken, Span wanted)
{
    VEC_EACH (span, *taken)
        CHECK(row, wanted.start >= span->start + span->size || span->start >= wanted.start + wanted.size);
    VEC_PUSH(&arena, *taken, wanted);
    VEC_SORT(*taken);
}

static void test_large_counters_find_room(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        const char *row = seed_random(seed);
        Neighbours neighbours = {0};
        for (int i = 0; i < SMALL_LIBRARIES + 2; i++) {
            Translation translation = {.flow = &(Flow){.target = host_target()},
                                       .counter_count = i < SMALL_LIBRARIES ? random_below(20000) : 4000000};
            uint64_t offset = choose_counter_offset(
                &translation, &(ModuleDescriptor){.identity = random_below(UINT32_MAX)}, &neighbours);
            Span chunk = {offset, counter_chunk_size(&translation)};
            CHECK(row, offset % PAGE == 0 && offset >= WINDOW_LIBRARIES && offset + chunk.size <= WINDOW_SIZE);
            take(row, &neighbours.counters, chunk);
        }
    }
}

static void test_large_copies_find_room(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        const char *row = seed_random(seed);
        Neighbours neighbours = {.bias = UINT64_C(0x7f0000000000) + (uint64_t)random_below(1 << 20) * PAGE};
        for (int i = 0; i < SMALL_LIBRARIES + 2; i++) {
            uint32_t contents = random_below(UINT32_MAX);
            Image image = {.header.e_type = ET_DYN,
                           .file = {(const uint8_t *)&contents, sizeof contents},
                           .end = i < SMALL_LIBRARIES ? (uint64_t)(1 + random_below(500)) * PAGE : 100 * MIB};
            neighbours.bias -= image.end;
            uint64_t place = choose_place(&image, image.end, &neighbours);
            CHECK(row, place % PAGE == 0 && image.end - place < 1792 * MIB);
            take(row, &neighbours.mappings, (Span){neighbours.bias + place, 2 * image.end});
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_large_counters_find_room),
        cmocka_unit_test(test_large_copies_find_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
