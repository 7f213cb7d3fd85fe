#include "source/runtime_code.h"
#include "base/embed.h"
#include "image/fingerprint.h"

// clang-format off
#define RUNTIME_FILES(X) \
    X(profile_h, "abi/profile.h") X(rank_h, "abi/rank.h") X(source_h, "abi/source.h") \
    X(probes_h, "runtime/source/probes.h") X(core_h, "runtime/source/core.h") X(linux_h, "runtime/source/linux.h") \
    X(linux_calls_h, "runtime/source/linux_calls.h") \
    X(naming_h, "runtime/profile_naming.h") X(pool_h, "runtime/source/pool.h") X(port_h, "runtime/source/port.h") \
    X(core_c, "runtime/source/core.c") X(calls_c, "runtime/source/calls.c") X(linux_c, "runtime/source/linux.c") \
    X(linux_file_c, "runtime/source/linux_file.c") X(linux_name_c, "runtime/source/linux_name.c") \
    X(pool_c, "runtime/source/pool.c") X(bare_c, "runtime/source/bare.c") X(stdio_c, "runtime/source/stdio.c") \
    X(cortex_m_c, "runtime/source/cortex_m.c") X(kernel_c, "runtime/source/kernel.c") \
    X(terms_h, "abi/terms.h") X(formula_h, "runtime/source/formula.h") X(formula_c, "runtime/source/formula.c")
// clang-format on

#define EMBED(name, path) EMBED_FILE(embedded_##name, path);
#define LIST(name, path) {path, embedded_##name, embedded_##name##_end},

RUNTIME_FILES(EMBED)

static const struct {
    const char *path;
    const uint8_t *start, *end;
} files[] = {RUNTIME_FILES(LIST)};

static const struct {
    const char *preamble;
    const char *names[4];
} ports[PORT_COUNT] = {
    [PORT_LINUX] = {"#ifndef _GNU_SOURCE\n#define _GNU_SOURCE\n#endif\n#define _FILE_OFFSET_BITS 64\n",
                    {"linux.c", "linux_file.c", "linux_name.c"}},
    [PORT_KERNEL] = {"#include <linux/limits.h>\n#include <linux/types.h>\n#define UINT64_MAX U64_MAX\n",
                     {"pool.c", "kernel.c"}},
    [PORT_CORTEX_M] = {"", {"pool.c", "bare.c", "cortex_m.c"}},
    [PORT_STDIO] = {"#ifndef INLAY_POOL_SIZE\n#define INLAY_POOL_SIZE 67108864\n#endif\n",
                    {"pool.c", "bare.c", "stdio.c"}},
    [PORT_FORMULA] = {"#ifndef _GNU_SOURCE\n#define _GNU_SOURCE\n#endif\n", {"formula.c", "linux_name.c"}},
    [PORT_CUSTOM] = {"", {"pool.c", "bare.c"}},
};

typedef struct {
    Buffer out;
    bool lacks_standard_headers;
    bool is_included[COUNT_OF(files)];
} Joiner;

static bool starts_with(Slice line, const char *start)
{
    return line.size >= strlen(start) && memcmp(line.data, start, strlen(start)) == 0;
}

static void put_line(Buffer *out, Slice line)
{
    put_bytes(out, line.data, line.size);
    put_u8(out, '\n');
}

/* `path` may go on past the file's path. */
static void put_file(Joiner *joiner, Slice path)
{
    static const char include[] = "#include \"";
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (!starts_with(path, files[i].path) || joiner->is_included[i])
            continue;
        joiner->is_included[i] = true;
        for (Reader in = {files[i].start, files[i].end, false}; reader_left(&in);) {
            Slice line = get_line(&in);
            if (starts_with(line, include))
                put_file(joiner, (Slice){line.data + strlen(include), line.size - strlen(include)});
            else if (!joiner->lacks_standard_headers || !starts_with(line, "#include <std"))
                put_line(&joiner->out, line);
        }
    }
}

static void put_part(Joiner *joiner, const char *name)
{
    const char *path = arena_printf(joiner->out.arena, "runtime/source/%s", name);
    put_file(joiner, (Slice){(const uint8_t *)path, strlen(path)});
}

Slice runtime_code(Arena *arena, Port port)
{
    Joiner joiner = {.out.arena = arena, .lacks_standard_headers = port == PORT_KERNEL};
    const char *preamble = arena_printf(arena, "/* The runtime of Inlay %s for the port '%s'. */\n%s", INLAY_VERSION,
                                        port_names[port], ports[port].preamble);
    put_bytes(&joiner.out, preamble, strlen(preamble));
    if (port != PORT_FORMULA) {
        put_part(&joiner, "core.c");
        put_part(&joiner, "calls.c");
    }
    for (const char *const *name = ports[port].names; *name; name++)
        put_part(&joiner, *name);
    return buffer_slice(&joiner.out);
}

void put_probe_declarations(Buffer *out)
{
    for (Reader in = {embedded_probes_h, embedded_probes_h_end, false}; reader_left(&in);) {
        Slice line = get_line(&in);
        if (!starts_with(line, "#"))
            put_line(out, line);
    }
}
