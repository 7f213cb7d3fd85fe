/* runtime_object.c: have the user's compiler compile the runtime, once for each target, and hand it to the linker.
 *
 * A build may link with another command than the one that is wrapped: a C++ compiler, or the linker itself. So for
 * Linux each object carries the runtime, in a section group, of which the linker keeps one. */
#include "base/cache.h"
#include "image/fingerprint.h"
#include "source/runtime_code.h"
#include "source/wrapper.h"

#include <ar.h>
#include <endian.h>
#include <errno.h>
#include <stdlib.h>

static bool is_grouped(const Compiler *compiler)
{
    return compiler->is_gnu && compiler->port == PORT_LINUX;
}

/* Compilers cannot be told to put C into a group, so this edits their assembly. */
static Slice put_into_group(Arena *arena, Slice assembly)
{
    static const struct {
        const char *name, *flags, *type;
    } sections[] = {{".text", "ax", "progbits"}, {".rodata", "a", "progbits"}, {".data", "aw", "progbits"},
                    {".bss", "aw", "nobits"},    {".tbss", "awT", "nobits"},   {".sbss", "aw", "nobits"},
                    {".sdata", "aw", "progbits"}};
    Buffer out = {.arena = arena};
    for (Reader in = reader_of(assembly); reader_left(&in);) {
        Slice slice = get_line(&in);
        const char *line = arena_printf(arena, "%.*s", (int)slice.size, slice.data), *name = line + strspn(line, " \t");
        if (has_prefix(name, ".section"))
            name += strlen(".section") + strspn(name + strlen(".section"), " \t\"");
        for (size_t i = 0; i < COUNT_OF(sections) && !strstr(line, "comdat"); i++)
            if (has_prefix(name, sections[i].name))
                line = arena_printf(arena, ".section %s.inlay,\"%sG\",%%%s,inlay_runtime,comdat", sections[i].name,
                                    sections[i].flags, sections[i].type);
        put_code(&out, "%s\n", line);
    }
    return buffer_slice(&out);
}

static int run_step(Workshop *shop, Words words, const char *what)
{
    CompilerRun run = start_compiler(shop, words, KEEP_MESSAGES);
    int status = wait_for_compiler(run);
    if (status > 0)
        error_set(shop->err, "%s: cannot %s; choose a port with --port, or use --emit-source. It says:\n%.2000s",
                  *words.items, what, messages_of(shop, run));
    return status ? OWN_FAILURE : 0;
}

static int compile_runtime(Workshop *shop, const Compiler *compiler, const char *object)
{
    Arena *arena = shop->arena;
    const char *source = write_new_file(shop, "inlay_runtime.c", runtime_code(arena, compiler->port));
    const char *assembly = new_path(shop, "runtime.s");
    if (!source)
        return OWN_FAILURE;
    Words words = words_for(arena, shop->command, FOR_TARGET);
    if (compiler->is_gnu)
        ADD_WORDS(arena, &words, "-w", "-std=gnu11", "-fno-stack-protector", "-U_FORTIFY_SOURCE");
    if (is_grouped(compiler))
        ADD_WORDS(arena, &words, "-O2", "-fPIC", "-fvisibility=hidden");
    else if (compiler->port == PORT_FORMULA)
        ADD_WORDS(arena, &words, "-O2", "-fPIC");
    else if (compiler->is_gnu)
        ADD_WORDS(arena, &words, "-Os", "-ffreestanding", "-ffunction-sections", "-fdata-sections");
    if (compiler->is_clang && compiler->port == PORT_CORTEX_M) /* so that it calls memcpy by that name */
        ADD_WORDS(arena, &words, "-meabi", "gnu");
    if (compiler->is_cplusplus)
        ADD_WORDS(arena, &words, "-x", "c");
    ADD_WORDS(arena, &words, is_grouped(compiler) ? "-S" : "-c", source, "-o",
              is_grouped(compiler) ? assembly : object);
    int status = run_step(shop, words, "compile Inlay's runtime");
    if (status || !is_grouped(compiler))
        return status;
    Buffer text = read_whole_file(arena, assembly);
    assembly = write_new_file(shop, "grouped.s", put_into_group(arena, buffer_slice(&text)));
    words = words_for(arena, shop->command, FOR_TARGET);
    ADD_WORDS(arena, &words, "-w", "-c", assembly, "-o", object);
    return assembly ? run_step(shop, words, "assemble Inlay's runtime") : OWN_FAILURE;
}

static CacheKey key_of(Workshop *shop, const Compiler *compiler)
{
    Buffer facts = {.arena = shop->arena};
    Words words = words_for(shop->arena, shop->command, FOR_TARGET);
    VEC_EACH (answer, compiler->answers) /* the others follow from the options, or do not matter here */
        if (!matches_any(*answer, (const char *const[]){"-[fms]*", "shared", "openmp", NULL}))
            VEC_PUSH(shop->arena, words, *answer);
    ADD_WORDS(shop->arena, &words, port_names[compiler->port], getenv("PATH") ? getenv("PATH") : "");
    VEC_EACH (word, words)
        put_string(&facts, *word);
    return cache_key(buffer_slice(&facts), (Slice){0});
}

/* Empty on failure. */
static Slice runtime_object(Workshop *shop, const Compiler *compiler)
{
    Cache cache;
    CacheEntry entry;
    CacheKey key = key_of(shop, compiler);
    Buffer object = {.arena = shop->arena};
    const char *path = new_path(shop, "runtime.o");
    cache_open(&cache);
    if (cache_find(&cache, key, &entry)) {
        put_bytes(&object, entry.contents.data, entry.contents.size);
        cache_release(&entry);
    } else if (compile_runtime(shop, compiler, path) == 0) {
        object = read_whole_file(shop->arena, path);
        if (cache_store(&cache, key, buffer_slice(&object), &entry))
            cache_release(&entry);
    }
    cache_close(&cache);
    return buffer_slice(&object);
}

int add_runtime_to_object(Workshop *shop, const Compiler *compiler, const char *object)
{
    Slice code = runtime_object(shop, compiler);
    const char *runtime = code.size ? write_new_file(shop, "runtime.o", code) : NULL;
    Buffer own = read_whole_file(shop->arena, object);
    const char *copy = runtime ? write_new_file(shop, "unit.o", buffer_slice(&own)) : NULL;
    if (!copy)
        return OWN_FAILURE;
    Words words = words_for(shop->arena, shop->command, FOR_TARGET);
    ADD_WORDS(shop->arena, &words, "-w", "-r", "-nostdlib", "-fno-lto", "-Wl,--build-id=none", copy, runtime, "-o",
              object);
    return run_step(shop, words, "add Inlay's runtime to an object");
}

static void put_member(Buffer *out, const char *name, Slice content)
{
    put_code(out, "%-16s%-12d%-6d%-6d%-8d%-10zu" ARFMAG, name, 0, 0, 0, 644, content.size);
    put_bytes(out, content.data, content.size);
    put_padding(out, 2);
}

int make_runtime_archive(Workshop *shop, const Compiler *compiler, const char **path)
{
    static const char symbols[] =
        "inlay_load\0inlay_counters_of\0inlay_enter\0inlay_finish\0inlay_write_profile\0__inlay_no_node";
    enum { SYMBOL_COUNT = 6 };
    Slice object = runtime_object(shop, compiler);
    Buffer index = {.arena = shop->arena}, archive = {.arena = shop->arena};
    uint32_t size = (uint32_t)align_up((1 + SYMBOL_COUNT) * sizeof(uint32_t) + sizeof symbols, 2);
    for (int i = 0; i <= SYMBOL_COUNT; i++)
        put_uint(&index, htobe32(i ? SARMAG + sizeof(struct ar_hdr) + size : SYMBOL_COUNT), sizeof(uint32_t));
    put_bytes(&index, symbols, sizeof symbols);
    put_code(&archive, ARMAG);
    put_member(&archive, "/", buffer_slice(&index));
    put_member(&archive, "inlay.o/", object);
    /* With the usual ending, CMake would take it for one of the compiler's own libraries. */
    *path = object.size
                ? write_new_file(shop, compiler->is_gnu ? "inlay-runtime" : "libinlay.a", buffer_slice(&archive))
                : NULL;
    return *path ? 0 : OWN_FAILURE;
}
