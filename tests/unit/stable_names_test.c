/* stable_names_test.c: the suffixes that compilers and linkers add go, and nothing else does. */
#include "unit.h"

#include "report/diff/stable_names.h"

static void test_clones(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"parse", "parse"},
        {"parse.constprop.0", "parse"},
        {"parse.constprop.0.isra.0", "parse"},
        {"parse.part.12.cold", "parse"},
        {"parse.cold.1", "parse"},
        {"parse.lto_priv.3", "parse"},
        {"parse.__uniq.1234.llvm.5678", "parse"},
        {"_ZL5parsei.isra.0", "_ZL5parsei"},
        {"parse._omp_fn.0.cold", "parse._omp_fn.0"},
        {"parse.avx2", "parse.avx2"},
        {"main.part", "main.part"},
        {"main.coldStart", "main.coldStart"},
        {"main.cold.func1", "main.cold.func1"},
        {".cold", ".cold"},
        {"", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_text(cases[i][0], without_clone_suffixes(&arena, cases[i][0]), cases[i][1]);
}

static void test_versions(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"/lib/libz.so.1.2.13", "libz.so"},
        {"/lib/libz.so", "libz.so"},
        {"/lib/libc-2.31.so", "libc.so"},
        {"/lib/libglib-2.0.so.0.7400.6", "libglib.so"},
        {"/lib/libpcre2-8.so.0", "libpcre2-8.so"},
        {"/lib/ld-linux-x86-64.so.2", "ld-linux-x86-64.so"},
        {"/a.so.1/my.solver", "my.solver"},
        {"/bin/base64", "base64"},
        {"[vdso]", "[vdso]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_text(cases[i][0], unversioned_name(&arena, cases[i][0]), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_clones), cmocka_unit_test(test_versions)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
