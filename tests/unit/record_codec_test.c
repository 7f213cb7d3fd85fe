/* record_codec_test.c: records come back as they went in, regular ones shrink, and damage is survived. */
#include "abi/record_codec.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { WORDS = 4096, GUARD = 0xa5 };

static RecordCodec codec;
static uint32_t records[WORDS], decoded[WORDS];
static uint8_t block[2 * sizeof records];
static uint64_t seed = 1;

static uint64_t next_random(void)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return seed ^ seed >> 32;
}

/* Every size and sign of difference turns up. */
static size_t make_records(uint32_t sites, uint32_t most_values, unsigned most_shift)
{
    size_t count = 0;
    for (uint64_t value = 0; count + 1 + 2 * most_values <= WORDS;) {
        uint32_t values = (uint32_t)(next_random() % (most_values + 1));
        records[count++] = (uint32_t)(next_random() % sites) | values << RECORD_ID_BITS;
        for (; values--; count += 2) {
            value += (uint64_t)((int64_t)next_random() >> next_random() % (most_shift + 1));
            memcpy(records + count, &value, sizeof value);
        }
    }
    return count;
}

static size_t round_trip(size_t count)
{
    memset(block, GUARD, sizeof block);
    size_t size = encode_records(&codec, records, records + count, block);
    for (size_t i = RECORD_CODEC_BOUND(count * sizeof *records); i < sizeof block; i++)
        assert_int_equal(block[i], GUARD);
    assert_ptr_equal(decode_records(&codec, block, size, decoded, count), decoded + count);
    assert_memory_equal(records, decoded, count * sizeof *records);
    return size;
}

static void test_random_records_come_back(void **state)
{
    (void)state;
    round_trip(0);
    for (uint32_t sites = 1; sites <= 1U << RECORD_ID_BITS; sites *= 8)
        for (uint32_t values = 0; values < 32; values = 2 * values + 1)
            for (unsigned shift = 0; shift < 64; shift += 21)
                round_trip(make_records(sites, values, shift));
}

static void test_a_loop_takes_under_half_a_byte_for_each_address(void **state)
{
    (void)state;
    size_t count = WORDS / 3;
    for (size_t i = 0; i < count; i++) {
        uint64_t address = i % 2 ? 0x7ffc00001000 - 8 * i : 0x55aa00000000 + 24 * i;
        records[3 * i] = (uint32_t)(0x100040 + i % 2 * 8) | 1U << RECORD_ID_BITS;
        memcpy(records + 3 * i + 1, &address, sizeof address);
    }
    assert_in_range(round_trip(3 * count), 1, count / 2);
}

static void test_an_unfinished_record_is_left_out(void **state)
{
    (void)state;
    const uint32_t words[] = {8, 16 | 1U << RECORD_ID_BITS, 5};
    size_t size = encode_records(&codec, words, words + 3, block);
    assert_ptr_equal(decode_records(&codec, block, size, decoded, WORDS), decoded + 1);
}

static void test_damage_is_refused_or_harmless(void **state)
{
    (void)state;
    size_t count = make_records(64, 3, 63), size = round_trip(count);
    assert_null(decode_records(&codec, block, size, decoded, count - 1));
    assert_null(decode_records(&codec, block, size - 1, decoded, count));
    assert_null(decode_records(&codec, block, size + 1, decoded, count));
    assert_null(decode_records(&codec, block, 0, decoded, count));
    for (int round = 0; round < 200; round++) {
        block[next_random() % size] ^= (uint8_t)(1 << next_random() % 8);
        decoded[count - 1] = GUARD;
        const uint32_t *end = decode_records(&codec, block, size, decoded, count - 1);
        assert_true(!end || end < decoded + count);
        assert_int_equal(decoded[count - 1], GUARD);
        block[0]--;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_records_come_back),
        cmocka_unit_test(test_a_loop_takes_under_half_a_byte_for_each_address),
        cmocka_unit_test(test_an_unfinished_record_is_left_out),
        cmocka_unit_test(test_damage_is_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
