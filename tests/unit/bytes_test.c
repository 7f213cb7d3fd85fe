/* bytes_test.c: integers and strings as bytes, and reads past the end. */
#include "unit.h"

static Reader reader_of_text(const char *text, size_t size)
{
    return reader_of((Slice){(const uint8_t *)text, size});
}

static void test_leb128(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        bool is_signed;
        int64_t value;
        const char *bytes;
        size_t size;
    } cases[] = {
        {"zero", false, 0, "\0", 1},
        {"largest in a byte", false, 127, "\x7f", 1},
        {"smallest in two", false, 128, "\x80\x01", 2},
        {"largest", false, -1, "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", 10},
        {"largest signed in a byte", true, 63, "\x3f", 1},
        {"one more", true, 64, "\xc0\0", 2},
        {"smallest signed in a byte", true, -64, "\x40", 1},
        {"one less", true, -65, "\xbf\x7f", 2},
        {"largest signed", true, INT64_MAX, "\xff\xff\xff\xff\xff\xff\xff\xff\xff\0", 10},
        {"smallest signed", true, INT64_MIN, "\x80\x80\x80\x80\x80\x80\x80\x80\x80\x7f", 10},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer out = {.arena = &arena};
        if (cases[i].is_signed)
            put_sleb(&out, cases[i].value);
        else
            put_uleb(&out, (uint64_t)cases[i].value);
        CHECK(cases[i].name, out.size == cases[i].size && memcmp(out.data, cases[i].bytes, out.size) == 0);
        for (size_t missing = 0; missing < 2; missing++) {
            Reader in = reader_of_text(cases[i].bytes, cases[i].size - missing);
            int64_t value = cases[i].is_signed ? get_sleb(&in) : (int64_t)get_uleb(&in);
            CHECK(cases[i].name, value == (missing ? 0 : cases[i].value) && in.failed == missing && !reader_left(&in));
        }
    }
}

static void test_fixed_sizes_and_strings(void **state)
{
    (void)state;
    Buffer out = {.arena = &arena};
    put_uint(&out, 0xfffe, 2);
    put_string(&out, "ab");
    put_padding(&out, 8);
    put_padding(&out, 8);
    assert_int_equal(out.size, 8);
    assert_memory_equal(out.data,
                        "\xfe\xff"
                        "ab\0\0\0",
                        8);
    Reader in = reader_of(buffer_slice(&out));
    assert_int_equal(get_int(&in, 2), -2);
    assert_string_equal(get_string(&in), "ab");
    assert_int_equal(get_uint(&in, 3), 0);
    assert_false(in.failed);
}

static void test_reads_past_the_end(void **state)
{
    (void)state;
    Reader number = reader_of_text("abc", 3), string = number, slice = number;
    CHECK("number", get_uint(&number, 4) == 0 && number.failed);
    CHECK("failure lasts", get_uint(&number, 1) == 0 && number.failed);
    CHECK("string", !*get_string(&string) && string.failed);
    CHECK("slice", !get_slice(&slice, UINT64_MAX).size && slice.failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_leb128),
        cmocka_unit_test(test_fixed_sizes_and_strings),
        cmocka_unit_test(test_reads_past_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
