/* compile.c: unpack what a tool is built with into a folder of our own, run the compiler there for each part at once,
 * and collect what it made. The source is named as the user named it, so that the compiler's messages are too. */
#include "tool/compile.h"

#include "base/embed.h"
#include "base/file.h"
#include "base/scratch_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#define COMPILER "cc"

/* Calls of undeclared functions and mismatched callbacks would compile, and then crash. */
#define COMMON_FLAGS                                                                                                   \
    "-O2 -D_GNU_SOURCE -pipe -Werror=implicit-function-declaration -Werror=incompatible-pointer-types "                \
    "-Werror=int-conversion -Werror=return-type -MD -MT tool"
#define LIBRARY_FLAGS "-Wall -fPIC -shared -ffunction-sections -fdata-sections -Wl,--gc-sections -lm"
#define SURVEY_FLAGS                                                                                                   \
    "-DINLAY_IN_PROGRAM -DINLAY_SURVEY_ -O1 -c -fno-pic -fno-common -ffunction-sections -fdata-sections"

/* With only this exported, the linker drops what serves just the probes, and libc's names cannot displace the tool's.
 */
static const char exports[] = "{ global: inlay_tool_*; local: *; };\n";

#define EMBED_HEADER(name) EMBED_FILE(header_##name, "include/inlay/" #name ".h");
PUBLIC_HEADERS(EMBED_HEADER)
EMBED_FILE(probe_script, PROBE_SCRIPT);

#define HEADER_ROW(name) {"inlay/" #name ".h", header_##name, header_##name##_end},
static const struct {
    const char *name;
    const uint8_t *start, *end;
} kit[] = {{"exports", (const uint8_t *)exports, (const uint8_t *)exports + sizeof exports - 1},
           {"probe.ld", probe_script, probe_script_end},
           PUBLIC_HEADERS(HEADER_ROW)};

typedef struct {
    Arena *arena;
    const Target *target;
    const char *file; /* as the compiler is told it */
    ScratchFolder folder;
    struct timespec started;
} Workshop;

/* One run of the compiler. It writes the files NAME, NAME.d and NAME.log. */
typedef struct {
    const char *name, *compiler;
    pid_t pid;
    int error; /* why it could not be started, or 0 */
} Compilation;

typedef VEC(char *) Words;

static char *path_in(const Workshop *shop, const char *name, const char *ending)
{
    return arena_printf(shop->arena, "%s/%s%s", shop->folder.path, name, ending);
}

/* A zero follows the bytes. They are empty if the file cannot be read. */
static Slice read_product(const Workshop *shop, const char *name, const char *ending)
{
    MappedFile file;
    Error ignored;
    Buffer copy = {.arena = shop->arena};
    if (file_map(path_in(shop, name, ending), &file, &ignored))
        put_bytes(&copy, file.bytes.data, file.bytes.size);
    file_unmap(&file);
    put_u8(&copy, 0);
    return (Slice){copy.data, copy.size - 1};
}

static const char *log_of(const Workshop *shop, const Compilation *compilation)
{
    return (const char *)read_product(shop, compilation->name, ".log").data;
}

static bool unpack(const Workshop *shop, const char *name, Slice contents)
{
    return write_scratch_file(path_in(shop, name, ""), contents);
}

static bool unpack_kit(const Workshop *shop)
{
    bool is_written = mkdir(path_in(shop, "inlay", ""), S_IRWXU) == 0;
    for (size_t i = 0; is_written && i < COUNT_OF(kit); i++)
        is_written = unpack(shop, kit[i].name, (Slice){kit[i].start, (size_t)(kit[i].end - kit[i].start)});
    return is_written && unpack(shop, "runtime.o", target_file(shop->target, "probe.o"));
}

static void add_words(Arena *arena, Words *words, const char *text)
{
    char *rest = arena_printf(arena, "%s", text);
    for (char *word; (word = strtok_r(rest, " ", &rest));)
        VEC_PUSH(arena, *words, word);
}

/* The linker's messages are read, so they must not be translated. */
static char **compiler_environment(Arena *arena)
{
    Words variables = {0};
    add_words(arena, &variables, "LC_ALL=C");
    for (char **variable = environ; *variable; variable++)
        if (!has_prefix(*variable, "LC_ALL="))
            VEC_PUSH(arena, variables, *variable);
    VEC_PUSH(arena, variables, NULL);
    return variables.items;
}

/* `paths` are further arguments, which may hold spaces; they end with NULL. */
static Compilation start_compiler(const Workshop *shop, const char *name, const char *compiler, const char *flags,
                                  const char *const *paths)
{
    Arena *arena = shop->arena;
    Words words = {0};
    const char *const named[] = {compiler,   shop->file,
                                 "-isystem", shop->folder.path,
                                 "-MF",      path_in(shop, name, ".d"),
                                 "-o",       path_in(shop, name, "")};
    for (size_t i = 0; i < COUNT_OF(named); i++)
        VEC_PUSH(arena, words, (char *)named[i]);
    for (; *paths; paths++)
        VEC_PUSH(arena, words, (char *)*paths);
    add_words(arena, &words, COMMON_FLAGS);
    add_words(arena, &words, flags);
    VEC_PUSH(arena, words, NULL);

    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, path_in(shop, name, ".log"), O_WRONLY | O_CREAT | O_TRUNC,
                                     S_IRUSR | S_IWUSR);
    posix_spawn_file_actions_adddup2(&streams, STDOUT_FILENO, STDERR_FILENO);
    Compilation compilation = {name, .compiler = compiler};
    compilation.error =
        scratch_folder_spawn(&shop->folder, &compilation.pid, &streams, words.items, compiler_environment(arena));
    return compilation;
}

static Compilation start_library(const Workshop *shop)
{
    return start_compiler(
        shop, "library", COMPILER, LIBRARY_FLAGS,
        (const char *[]){"-Xlinker", "--version-script", "-Xlinker", path_in(shop, "exports", ""), NULL});
}

static Compilation start_probes(const Workshop *shop, bool uses_vectors)
{
    Slice recipe = target_file(shop->target, "probe.txt");
    char *lines = arena_printf(shop->arena, "%.*s", (int)recipe.size, recipe.data);
    const char *compiler = strsep(&lines, "\n"), *flags = strsep(&lines, "\n"), *integer_flags = strsep(&lines, "\n");
    return start_compiler(
        shop, "probes", compiler, arena_printf(shop->arena, "%s %s", flags, uses_vectors ? "" : integer_flags),
        (const char *[]){path_in(shop, "runtime.o", ""), "-T", path_in(shop, "probe.ld", ""), "-lgcc", NULL});
}

static bool succeeds(const Compilation *compilation)
{
    int status;
    return !compilation->error && TEMP_FAILURE_RETRY(waitpid(compilation->pid, &status, 0)) > 0 && status == 0;
}

static bool explain(const Workshop *shop, const Compilation *compilation, Error *err)
{
    if (compilation->error)
        return fail(err, "%s: cannot run the C compiler '%s': %s; install gcc, or put one in PATH", shop->file,
                    compilation->compiler, strerror(compilation->error));
    const char *log = log_of(shop, compilation);
    if (!check_probes_needs(shop->arena, shop->file, log, err))
        return false;
    int length = (int)strnlen(log, sizeof err->message);
    return fail(err, "%s: the tool does not compile:\n%.*s", shop->file, length ? length - 1 : 0, log);
}

uint64_t hash_of_file(const char *path)
{
    MappedFile file;
    Error ignored;
    uint64_t hash = file_map(path, &file, &ignored) ? XXH3_64bits(file.bytes.data, file.bytes.size) : 0;
    file_unmap(&file);
    return hash;
}

static bool is_older(const char *path, struct timespec moment)
{
    struct stat status;
    return stat(path, &status) == 0 &&
           (status.st_ctim.tv_sec != moment.tv_sec ? status.st_ctim.tv_sec < moment.tv_sec
                                                   : status.st_ctim.tv_nsec < moment.tv_nsec);
}

const char *absolute_path(Arena *arena, const char *path)
{
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    while (folder && has_prefix(path, "./"))
        path += strlen("./");
    const char *whole = arena_printf(arena, "%s%s%s", folder ? folder : "", folder ? "/" : "", path);
    free(folder);
    return whole;
}

/* The compiler names what it found beside the source by way of the source's folder. */
static void add_source(const Workshop *shop, const char *named, CompiledTool *out)
{
    if (has_prefix(named, shop->folder.path))
        return;
    const char *path = absolute_path(shop->arena, named);
    VEC_EACH (source, out->sources)
        if (strcmp(source->path, path) == 0)
            return;
    size_t folder_length = (size_t)(basename(shop->file) - shop->file);
    bool is_own = *named != '/' || (*shop->file == '/' && strncmp(named, shop->file, folder_length) == 0);
    VEC_PUSH(shop->arena, out->sources, (SourceFile){path, hash_of_file(path), is_own});
    out->is_settled &= is_older(path, shop->started);
}

/* They come as a rule for make, which has a backslash before a blank or '#', and two dollars for one. */
static void add_sources(const Workshop *shop, const Compilation *compilation, CompiledTool *out)
{
    const char *at = strchrnul((const char *)read_product(shop, compilation->name, ".d").data, ' ');
    while (*(at += strspn(at, " \n"))) {
        if (at[0] == '\\' && at[1] == '\n') {
            at++;
            continue;
        }
        Buffer name = {.arena = shop->arena};
        for (; *at && *at != ' ' && *at != '\n'; at++) {
            at += (at[0] == '\\' && at[1] && strchr(" \t#", at[1])) || (at[0] == '$' && at[1] == '$');
            put_u8(&name, (uint8_t)*at);
        }
        put_u8(&name, 0);
        add_source(shop, (const char *)name.data, out);
    }
}

static bool compile_both(const Workshop *shop, CompiledTool *out, Error *err)
{
    Compilation library = start_library(shop), probes = start_probes(shop, false);
    Compilation survey = start_compiler(shop, "survey", COMPILER, SURVEY_FLAGS, (const char *[]){NULL});
    bool has_library = succeeds(&library), has_probes = succeeds(&probes), has_survey = succeeds(&survey);
    if (!has_library)
        return explain(shop, &library, err);
    *out = (CompiledTool){.uses_vectors = !has_probes, .warnings = log_of(shop, &library), .is_settled = true};
    if (!has_probes) {
        probes = start_probes(shop, true);
        if (!succeeds(&probes))
            return explain(shop, &probes, err);
    }
    if (has_survey && !check_sharing(shop->arena, shop->file, read_product(shop, survey.name, ""), err))
        return false;
    out->library = read_product(shop, library.name, "");
    out->probes = read_product(shop, probes.name, "");
    add_sources(shop, &library, out);
    add_sources(shop, &probes, out);
    return true;
}

bool compile_tool(Arena *arena, const Target *target, const char *file, CompiledTool *out, Error *err)
{
    bool looks_like_option = *file == '-' || *file == '@';
    Workshop shop = {arena, target, .file = looks_like_option ? arena_printf(arena, "./%s", file) : file};
    clock_gettime(CLOCK_REALTIME, &shop.started);
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent == '/' ? parent : P_tmpdir;
    bool is_compiled =
        scratch_folder_open(arena, parent, &shop.folder) && unpack_kit(&shop)
            ? compile_both(&shop, out, err)
            : fail(err, "%s: cannot compile %s here: %s; set TMPDIR to a writable folder with free space", parent,
                   shop.file, strerror(errno));
    scratch_folder_close(&shop.folder);
    return is_compiled;
}
