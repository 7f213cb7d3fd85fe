/* memtrace_test.c: a trace reads back as it was written, and a damaged one is refused. */
#include "tools/common/memtrace_writer.h"
#include "unit.h"

#include "base/file.h"

enum { SITES = 20, MOST_OPERANDS = 6 };

static const char *const module_paths[] = {"/bin/a", "/lib/with space.so"};

typedef VEC(InlayReference) References;

static uint64_t random_word(void)
{
    return (uint64_t)random_below(UINT32_MAX) << 32 | random_below(UINT32_MAX);
}

static uint32_t write_random_site(TraceWriter *writer)
{
    InlayTraceSite_ site = {random_word(), random_word(), random_below(2), .count = 1 + random_below(MOST_OPERANDS)};
    site.operands = zeroed(site.count, sizeof *site.operands);
    for (size_t i = 0; i < site.count; i++)
        site.operands[i] = (InlayTraceOperand_){.offset = (int32_t)random_below(300) - 15,
                                                .size = one_in(5) ? 0 : (uint16_t)(1U << random_below(14)),
                                                .kind = (uint8_t)(1 + random_below(3))};
    return write_site(writer, site);
}

static void write_random_run(TraceWriter *writer, uint32_t number, InlayReference reference, References *written)
{
    const InlayTraceSite_ *site = &writer->sites[number];
    InlayWord values[2 * MOST_OPERANDS] = {0}, *value = values;
    for (const InlayTraceOperand_ *operand = site->operands; operand < site->operands + site->count; operand++) {
        reference.address = *value++ = one_in(4) ? operand->last + 8 : random_word();
        reference.size = operand->size ? operand->size : (*value++ = random_below(3) * 1000003ULL);
        reference.kind = operand->kind;
        reference.pc = site->pc + (uint64_t)operand->offset;
        reference.module = module_paths[site->module];
        reference.module_address = site->module_address + (uint64_t)operand->offset;
        if (reference.size)
            VEC_PUSH(&arena, *written, reference);
    }
    write_run(writer, number, values);
}

static References write_random_trace(const char *path, size_t runs)
{
    FILE *file = fopen(path, "w");
    CHECK(path, file);
    TraceWriter *writer = begin_trace(file);
    for (size_t i = 0; i < COUNT_OF(module_paths); i++)
        write_module(writer, module_paths[i]);
    uint32_t sites[SITES];
    for (size_t i = 0; i < SITES; i++)
        sites[i] = write_random_site(writer);
    References written = {0};
    InlayReference context = {0};
    for (size_t run = 0; run < runs; run++) {
        uint32_t *site = &sites[one_in(3) ? random_below(SITES) : run % SITES];
        if (one_in(50)) {
            release_site(writer, *site);
            *site = write_random_site(writer);
            context = (InlayReference){
                .thread = random_below(999), .process = random_below(9), .sample = run, .is_warmup = one_in(2)};
            write_context(writer, &context);
        }
        write_random_run(writer, *site, context, &written);
    }
    for (size_t i = 0; i < SITES; i++)
        release_site(writer, sites[i]);
    CHECK(path, end_trace(writer) == (uint64_t)ftell(file) && fclose(file) == 0);
    return written;
}

static bool are_same(const InlayReference *a, const InlayReference *b)
{
    return a->address == b->address && a->size == b->size && a->kind == b->kind && a->pc == b->pc &&
           strcmp(a->module, b->module) == 0 && a->module_address == b->module_address && a->thread == b->thread &&
           a->process == b->process && a->sample == b->sample && a->is_warmup == b->is_warmup;
}

/* What is read must be right. Gives whether that was all of it; if not, the reader must say so. */
static bool reads_whole(const char *row, const char *path, References want)
{
    InlayTrace *trace = inlay_trace_open(path);
    size_t count = 0;
    for (InlayReference got; inlay_trace_next(trace, &got); count++)
        CHECK(row, count < want.count && are_same(&got, &want.items[count]));
    const char *error = inlay_trace_error(trace);
    CHECK(row, error ? strstr(error, path) != NULL : count == want.count);
    inlay_trace_close(trace);
    return !error;
}

static void test_round_trips(void **state)
{
    (void)state;
    static const size_t run_counts[] = {0, 1, 100, 5000, 200000}; /* the last takes several chunks */
    for (unsigned seed = 0; seed < COUNT_OF(run_counts); seed++) {
        const char *row = seed_random(seed);
        CHECK(row, reads_whole(row, "trace", write_random_trace("trace", run_counts[seed])));
    }
}

static void test_damage(void **state)
{
    (void)state;
    seed_random(0);
    References written = write_random_trace("whole", 100);
    MappedFile file;
    Error err;
    CHECK("the whole trace", file_map("whole", &file, &err));
    CHECK("no file", !reads_whole("no file", "missing", written));
    for (unsigned seed = 0; seed < 100; seed++) {
        const char *row = seed_random(seed);
        write_file("short",
                   (Slice){file.bytes.data, seed < 30 ? file.bytes.size - 1 - seed : random_below(file.bytes.size)});
        CHECK(row, !reads_whole(row, "short", written));
        uint8_t *changed = arena_copy(&arena, file.bytes.data, file.bytes.size);
        changed[random_below(file.bytes.size)] ^= (uint8_t)(1 + random_below(UINT8_MAX));
        write_file("changed", (Slice){changed, file.bytes.size});
        reads_whole(row, "changed", written); /* a few bits of a frame mean nothing */
    }
    file_unmap(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_round_trips), cmocka_unit_test(test_damage)};
    return cmocka_run_group_tests(tests, enter_new_folder, remove_folder);
}
