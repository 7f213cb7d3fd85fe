/* user_tool.c: keep a user's compiled tool in the cache, and load it from there.
 *
 * An entry starts with the shared object, so the loader can open it as it is. It is kept under two keys. One is for the
 * file's path: that entry serves for as long as all that the compiler read is unchanged. The other adds the tool's
 * fingerprint, so that a profile still finds its tool after the source has been edited. */
#include "base/cache.h"
#include "tool/compile.h"
#include "tool/load.h"

#include <dlfcn.h>
#include <gelf.h>
#include <limits.h>
#include <stdlib.h>
#include <xxhash.h>

#define TOOL_PREFIX "inlay_tool_"

/* Ends an entry. After the shared object come the probes, the warnings and the sources. */
typedef struct {
    uint64_t library_size, probes_size;
    uint64_t uses_vectors, fingerprint;
} Footer;

static Slice text_slice(const char *text)
{
    return (Slice){(const uint8_t *)text, strlen(text)};
}

/* These two variables change which headers the compiler finds. */
static CacheKey latest_key(Arena *arena, const Target *target, const char *path)
{
    const char *any = getenv("CPATH"), *for_c = getenv("C_INCLUDE_PATH");
    return cache_key(
        text_slice(arena_printf(arena, "tool %s:%s:%s", target->folder, any ? any : "", for_c ? for_c : "")),
        text_slice(path));
}

static CacheKey version_key(const char *path, uint64_t fingerprint)
{
    return cache_key((Slice){(const uint8_t *)&fingerprint, sizeof fingerprint}, text_slice(path));
}

/* The results read the per-thread variables where the probes had them, and another compiler may order them otherwise.
 */
static bool take_fingerprint(Arena *arena, const Target *target, const char *file, const CompiledTool *compiled,
                             uint64_t *out, Error *err)
{
    ProbeImage image;
    if (!probe_image_read(arena, target, file, compiled->probes, compiled->uses_vectors, &image, err))
        return false;
    *out = XXH3_64bits(target->folder, strlen(target->folder));
    VEC_EACH (source, compiled->sources)
        *out += source->is_own ? source->hash : 0;
    VEC_EACH (symbol, image.symbols)
        *out += symbol->is_per_thread ? XXH3_64bits_withSeed(symbol->name, strlen(symbol->name), symbol->address) : 0;
    return true;
}

static Slice pack_entry(Arena *arena, const CompiledTool *compiled, uint64_t fingerprint)
{
    Buffer out = {.arena = arena};
    put_bytes(&out, compiled->library.data, compiled->library.size);
    put_bytes(&out, compiled->probes.data, compiled->probes.size);
    put_string(&out, compiled->warnings);
    VEC_EACH (source, compiled->sources) {
        put_string(&out, source->path);
        put_uint(&out, source->hash, sizeof source->hash);
    }
    Footer footer = {compiled->library.size, compiled->probes.size, compiled->uses_vectors, fingerprint};
    put_bytes(&out, &footer, sizeof footer);
    return buffer_slice(&out);
}

/* Fills in all but the definition, and gives a reader for the sources. */
static Reader unpack_entry(Arena *arena, Slice entry, const char *path, Slice *library, BuiltTool *out)
{
    Footer footer;
    memcpy(&footer, entry.data + entry.size - sizeof footer, sizeof footer);
    Reader in = reader_of((Slice){entry.data, entry.size - sizeof footer});
    *library = get_slice(&in, footer.library_size);
    Slice probes = get_slice(&in, footer.probes_size);
    *out = (BuiltTool){.probes = {arena_copy(arena, probes.data, probes.size), probes.size},
                       .uses_vectors = footer.uses_vectors,
                       .path = path,
                       .fingerprint = footer.fingerprint,
                       .hash = XXH3_64bits(entry.data, library->size + probes.size),
                       .warnings = arena_printf(arena, "%s", get_string(&in))};
    return in;
}

static bool is_fresh(Reader sources)
{
    while (reader_left(&sources)) {
        const char *path = get_string(&sources);
        if (hash_of_file(path) != get_uint(&sources, sizeof(uint64_t)) || sources.failed)
            return false;
    }
    return true;
}

/* Gives how many tools the shared object exports, and the symbol of one. */
static size_t find_tool_symbols(Arena *arena, Slice library, const char **found)
{
    size_t count = 0;
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(arena_copy(arena, library.data, library.size), library.size);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Sym symbol;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (name && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && has_prefix(name, TOOL_PREFIX)) {
                *found = arena_printf(arena, "%s", name);
                count++;
            }
        }
    }
    elf_end(elf);
    return count;
}

static bool explain_unloadable(const char *file, Error *err)
{
    static const char undefined[] = "undefined symbol: ";
    const char *cause = dlerror(), *name = strstr(cause, undefined);
    if (!name)
        return fail(err, "%s: cannot load the compiled tool: %s; check that 'cc' builds for this machine", file, cause);
    name += strlen(undefined);
    if (has_prefix(name, "inlay_"))
        return fail(err,
                    "%s: %s works only inside the program; call it from a probe, not from the where or results part",
                    file, name);
    return fail(err, "%s: %s is not defined; a tool is one file, and can use only libc and libm", file, name);
}

static bool load_library(Arena *arena, const char *file, int descriptor, Slice library, BuiltTool *out, Error *err)
{
    const char *symbol = NULL;
    size_t count = find_tool_symbols(arena, library, &symbol);
    if (count != 1)
        return fail(err, "%s: defines %s; end it with one INLAY_TOOL(name, ...), as <inlay/tool.h> shows", file,
                    count ? "several tools" : "no tool");
    char self[PATH_MAX]; /* a debugger opens the same name, and must not take "self" for itself */
    const char *name = arena_printf(arena, "%s/fd/%d", realpath("/proc/self", self) ? self : "/proc/self", descriptor);
    void *handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    out->definition = handle ? dlsym(handle, symbol) : NULL;
    return out->definition || explain_unloadable(file, err);
}

static bool find_fresh(Arena *arena, const Target *target, const Cache *cache, const char *path, CacheEntry *entry)
{
    Slice library;
    BuiltTool built;
    if (!cache_find(cache, latest_key(arena, target, path), entry))
        return false;
    if (!is_fresh(unpack_entry(arena, entry->contents, path, &library, &built))) {
        cache_release(entry);
        return false;
    }
    CacheEntry version = {0}; /* it must not grow old, and be evicted, while the other is in use */
    if (!cache_find(cache, version_key(path, built.fingerprint), &version))
        cache_store(cache, version_key(path, built.fingerprint), entry->contents, &version);
    cache_release(&version);
    return true;
}

static bool compile_and_keep(Arena *arena, const Target *target, const Cache *cache, const char *file, const char *path,
                             CacheEntry *entry, Error *err)
{
    CompiledTool compiled;
    uint64_t fingerprint;
    if (!compile_tool(arena, target, file, &compiled, err) ||
        !take_fingerprint(arena, target, file, &compiled, &fingerprint, err))
        return false;
    Slice contents = pack_entry(arena, &compiled, fingerprint);
    if (compiled.is_settled && cache_store(cache, latest_key(arena, target, path), contents, entry))
        cache_release(entry);
    return cache_store(cache, version_key(path, fingerprint), contents, entry) ||
           fail(err, "%s: there is no room for the compiled tool; raise the limits that `ulimit -a` shows", file);
}

/* Like the library, the entry is held to the end of the process. */
static bool load_entry(Arena *arena, const char *file, const char *path, const CacheEntry *entry, BuiltTool *out,
                       Error *err)
{
    Slice library;
    unpack_entry(arena, entry->contents, path, &library, out);
    return load_library(arena, file, entry->descriptor, library, out, err);
}

bool open_user_tool(Arena *arena, const Target *target, const char *file, BuiltTool *out, Error *err)
{
    MappedFile source;
    if (!target_file(target, "probe.o").size)
        return refuse_probes(target, file, err);
    if (!file_map(file, &source, err))
        return false;
    file_unmap(&source);
    const char *path = absolute_path(arena, file);
    Cache cache;
    CacheEntry entry;
    cache_open(&cache);
    bool is_there = find_fresh(arena, target, &cache, path, &entry) ||
                    compile_and_keep(arena, target, &cache, file, path, &entry, err);
    cache_close(&cache);
    return is_there && load_entry(arena, file, path, &entry, out, err);
}

bool reopen_user_tool(Arena *arena, const char *path, uint64_t fingerprint, BuiltTool *out)
{
    Cache cache;
    CacheEntry entry;
    Error ignored;
    cache_open(&cache);
    bool is_there = cache_find(&cache, version_key(path, fingerprint), &entry);
    cache_close(&cache);
    return is_there && load_entry(arena, path, path, &entry, out, &ignored);
}
