/* load.c: from what the user asked for, or what a profile says, to a tool that is ready.
 *
 * A stock tool's identity is NAME,OPTIONS. That of a user's is PATH#FINGERPRINT,OPTIONS. The path is only a key to the
 * user's own cache: a profile may come from anyone, so it must not choose what is compiled. If the probes are not
 * for the first target, TARGET_MARK and that target's folder follow, since their variables may lie otherwise. */
#include "tool/load.h"

#include "profile/profile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define SOURCE_ENDING ".c"
#define TARGET_MARK ",@"

enum { FINGERPRINT_DIGITS = 16 };

static char *first_part(Arena *arena, const char *text, const char *end)
{
    return arena_printf(arena, "%.*s", (int)(end - text), text);
}

/* A path can hold commas, and an option can end in ".c". So this gives the first part of the request that looks like a
 * C file, and exists if it must; or NULL. */
static const char *find_source(Arena *arena, const char *request, bool must_exist)
{
    for (const char *end = request; (end = strstr(end, SOURCE_ENDING));) {
        end += strlen(SOURCE_ENDING);
        const char *file = !*end || *end == ',' ? first_part(arena, request, end) : NULL;
        if (file && (!must_exist || access(file, F_OK) == 0))
            return file;
    }
    return NULL;
}

static bool refuse_name(Arena *arena, const char *name, Error *err)
{
    const char *names = "";
    for (size_t i = 0; stock_tool(i); i++)
        names = arena_printf(arena, "%s%s, ", names, stock_tool(i)->name);
    return fail(err, "unknown tool '%s'; choose one of %sor a file whose name ends in " SOURCE_ENDING, name, names);
}

bool refuse_probes(const Target *target, const char *name, Error *err)
{
    if (target_file(target, "probe.o").size)
        return fail(err, "%s: this tool needs Linux, and cannot work in %s firmware; choose another, such as calls",
                    name, target->name);
    return fail(err, "%s: this Inlay has no probes for %s; use -t count, or build it with a compiler for that target",
                name, target->name);
}

static bool take_tool(Arena *arena, const Target *target, const BuiltTool *built, Tool *out, Error *err)
{
    const char *name = built->definition->name;
    *out = (Tool){built->definition, name, built->hash, .warnings = built->warnings};
    if (built->path)
        out->identity = arena_printf(arena, "%s#%0*" PRIx64, built->path, FINGERPRINT_DIGITS, built->fingerprint);
    if (!built->probes.size)
        return !built->lacks_probes || refuse_probes(target, name, err);
    out->probes = ARENA_NEW(arena, ProbeImage, 1);
    return probe_image_read(arena, target, built->path ? built->path : name, built->probes, built->uses_vectors,
                            out->probes, err);
}

static bool open_request(Arena *arena, const Target *target, const char *request, Tool *out, const char **options,
                         Error *err)
{
    BuiltTool built;
    *out = (Tool){0};
    *options = strchrnul(request, ',');
    const char *name = first_part(arena, request, *options), *file = find_source(arena, request, true);
    if (!file && find_stock_tool(target, name, &built))
        return take_tool(arena, target, &built, out, err);
    if (!file && !(file = find_source(arena, request, false))) {
        out->is_misused = true;
        return refuse_name(arena, name, err);
    }
    *options = request + strlen(file);
    return open_user_tool(arena, target, file, &built, err) && take_tool(arena, target, &built, out, err);
}

bool tool_inspect(Arena *arena, const char *request, Tool *out, Error *err)
{
    const char *options;
    return open_request(arena, host_target(), request, out, &options, err);
}

static bool configure_for(Arena *arena, const Target *target, Tool *tool, const char *options, Error *err)
{
    if (!configure_tool(arena, tool, options, err))
        return false;
    if (tool->probes && target != target_at(0))
        tool->identity = arena_printf(arena, "%s" TARGET_MARK "%s", tool->identity, target->folder);
    return true;
}

bool tool_load_for(Arena *arena, const Target *target, const char *request, Tool *out, Error *err)
{
    const char *options;
    if (!open_request(arena, target, request, out, &options, err))
        return false;
    out->is_misused = !configure_for(arena, target, out, options, err);
    return !out->is_misused;
}

/* The '#' in the identity of a user's tool, or NULL. */
static const char *find_fingerprint(const char *identity)
{
    for (const char *mark = identity; *identity == '/' && (mark = strchr(mark + 1, '#'));)
        if (strspn(mark + 1, "0123456789abcdef") == FINGERPRINT_DIGITS && strcspn(mark + 1, ",") == FINGERPRINT_DIGITS)
            return mark;
    return NULL;
}

/* Takes the target's mark off the identity. */
static const Target *take_target(Arena *arena, const char **identity)
{
    const char *last = strrchr(*identity, ',');
    for (size_t i = 1; last && target_at(i); i++) {
        if (strcmp(last, arena_printf(arena, TARGET_MARK "%s", target_at(i)->folder)) == 0) {
            *identity = first_part(arena, *identity, last);
            return target_at(i);
        }
    }
    return target_at(0);
}

static bool find_user_tool(Arena *arena, const Target *target, const char *path, uint64_t fingerprint, const char *file,
                           BuiltTool *out, Error *err)
{
    if (!file)
        return reopen_user_tool(arena, path, fingerprint, out) ||
               fail(err, "its tool %s is not in your cache; if you trust that tool, name its source with -t FILE.c",
                    path);
    if (!open_user_tool(arena, target, file, out, err))
        return false;
    return out->fingerprint == fingerprint ||
           fail(err,
                "%s is not its tool, which was %s as that file and its headers were then; name that version with -t, "
                "or rewrite and run the program again",
                file, path);
}

static bool refuse_request(const char *request, const char *identity, Error *err)
{
    return fail(
        err,
        "its tool is %s, which -t %s does not match; the tool and its options are fixed when a program is rewritten",
        identity, request);
}

bool tool_load_again(Arena *arena, const char *identity, const char *request, Tool *out, Error *err)
{
    BuiltTool built;
    const char *whole = identity;
    const Target *target = take_target(arena, &identity);
    const char *mark = find_fingerprint(identity);
    const char *options = mark ? mark + 1 + FINGERPRINT_DIGITS : strchrnul(identity, ',');
    const char *name = first_part(arena, identity, mark ? mark : options);
    const char *file = request ? find_source(arena, request, true) : NULL;
    if (request && !file)
        file = mark ? find_source(arena, request, false) : first_part(arena, request, strchrnul(request, ','));
    if (request && (!file || (!mark && strcmp(file, name) != 0)))
        return refuse_request(request, whole, err);
    bool repeats_options = request && request[strlen(file)];
    bool is_found = mark ? find_user_tool(arena, target, name, strtoull(mark + 1, NULL, 16), file, &built, err)
                         : find_stock_tool(target, name, &built) ||
                               fail(err, "its tool '%s' is unknown; use the Inlay that rewrote the program", name);
    return is_found && take_tool(arena, target, &built, out, err) &&
           configure_for(arena, target, out, repeats_options ? request + strlen(file) : options, err) &&
           (!repeats_options || is_same_tool(out->identity, whole) || refuse_request(request, whole, err));
}
