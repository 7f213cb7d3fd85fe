/* arena_test.c: allocations are zeroed, aligned and apart, and arrays keep their items as they grow. */
#include "unit.h"

#include <stdalign.h>

static bool is_filled(const uint8_t *bytes, size_t size, size_t value)
{
    return !size || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static void test_allocations(void **state)
{
    (void)state;
    static const size_t sizes[] = {0, 1, 15, 17, 16383, 16383, 16383, 16383, 16384, 65537, 3};
    /* The second round gets memory that the first made dirty. */
    for (int round = 0; round < 2; round++) {
        Arena own = {0};
        uint8_t *blocks[COUNT_OF(sizes)];
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            blocks[i] = ARENA_NEW(&own, uint8_t, sizes[i]);
            CHECK("aligned", blocks[i] && (uintptr_t)blocks[i] % alignof(max_align_t) == 0);
            CHECK("zeroed", is_filled(blocks[i], sizes[i], 0));
            memset(blocks[i], (int)i + 1, sizes[i]);
        }
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            CHECK("apart", is_filled(blocks[i], sizes[i], i + 1));
        arena_free(&own);
    }
}

/* Arrays that grow in turn move chunks at the head, in the middle and at the end of the arena's list. */
static void test_growing_arrays(void **state)
{
    (void)state;
    enum { ARRAYS = 3, ITEMS = 100000 };
    Arena own = {0};
    VEC(uint32_t) arrays[ARRAYS] = {0};
    for (uint32_t i = 0; i < ARRAYS * ITEMS; i++)
        VEC_PUSH(&own, arrays[i % ARRAYS], i);
    for (uint32_t i = 0; i < ARRAYS; i++) {
        uint32_t want = i;
        VEC_EACH (item, arrays[i]) {
            CHECK("kept", *item == want);
            want += ARRAYS;
        }
        CHECK("all there", want == i + ARRAYS * ITEMS);
    }
    arena_free(&own);
    assert_string_equal(arena_printf(&own, "used %s", "again"), "used again");
    arena_free(&own);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_allocations), cmocka_unit_test(test_growing_arrays)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
