/* options.c: a tool's options, settings and failure: the functions behind inlay/tool.h.
 *
 * Options are `key=value` or `key`, each after a comma. Within a value, two commas stand for one. */
#include "tool/apart.h"
#include "tool/load.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <xxhash.h>

/* The public functions take no handle, so this is the process's. */
static struct {
    const InlayTool *definition;
    const char **given; /* for each of its options; or NULL */
    Tool *configuring;
    bool reads_files;
    bool has_failed;
    Error failure;
} current;

void inlay_fail(const char *format, ...)
{
    if (current.has_failed)
        return;
    char *message = current.failure.message;
    int used = snprintf(message, sizeof current.failure.message, "the tool '%.100s': ", current.definition->name);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message + used, sizeof current.failure.message - (size_t)used, format, arguments);
    va_end(arguments);
    current.has_failed = true;
}

bool tool_is_sound(Error *err)
{
    if (current.has_failed)
        *err = current.failure;
    return !current.has_failed;
}

static size_t count_options(void)
{
    size_t count = 0;
    while (current.definition->options && current.definition->options[count].name)
        count++;
    return count;
}

/* Its index, or the number of options. */
static size_t find_option(const char *name)
{
    size_t index = 0, count = count_options();
    while (index < count && strcmp(current.definition->options[index].name, name) != 0)
        index++;
    return index;
}

const char *inlay_option(const char *name)
{
    size_t index = find_option(name);
    if (index < count_options())
        return current.given[index] ? current.given[index] : current.definition->options[index].fallback;
    inlay_fail("it reads the option '%s', which it does not declare; add that to its `options`", name);
    return NULL;
}

uint64_t inlay_option_number(const char *name)
{
    static const char units[] = "KMG";
    enum { UNIT_BITS = 10 };
    const char *text = inlay_option(name);
    if (!text)
        return 0;
    char *end;
    long double number = strtold(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit)
        number = ldexpl(number, UNIT_BITS * (int)(unit + 1 - units));
    if (isdigit((unsigned char)*text) && !end[unit != NULL] && number <= UINT64_MAX && number == floorl(number))
        return (uint64_t)number;
    inlay_fail("%s=%s is not a whole number below 2^64; write one such as 4096, 4K or 1e6", name, text);
    return 0;
}

uint64_t inlay_option_nanoseconds(const char *name)
{
    static const struct {
        const char *name;
        double nanoseconds;
    } units[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    const char *text = inlay_option(name);
    if (!text)
        return 0;
    char *unit;
    double number = strtod(text, &unit);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (unit != text && strcmp(unit, units[i].name) == 0 && number >= 0 && number * units[i].nanoseconds < 1e18)
            return (uint64_t)(number * units[i].nanoseconds);
    inlay_fail("%s=%s is not a time; give a number with ns, us, ms or s, as in %s=10us", name, text, name);
    return 0;
}

bool inlay_option_flag(const char *name)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    const char *text = inlay_option(name);
    if (!text)
        return false;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return i % 2;
    inlay_fail("%s=%s is not understood; write yes or no", name, text);
    return false;
}

static Tool *tool_in_configure(const char *function)
{
    if (!current.configuring)
        inlay_fail("it uses %s too late; move that to its `configure`", function);
    return current.configuring;
}

void inlay_depend_on(const void *bytes, size_t size)
{
    Tool *tool = tool_in_configure("inlay_depend_on");
    if (tool)
        tool->hash = XXH3_64bits_withSeed(bytes, size, tool->hash);
    current.reads_files = true;
}

void inlay_set_variable(const char *name, const void *value, size_t size)
{
    Tool *tool = tool_in_configure("INLAY_SET");
    if (!tool)
        return;
    const ProbeSymbol *symbol = tool->probes ? probe_image_find_variable(tool->probes, name, false, size) : NULL;
    if (!symbol && tool->probes && size == sizeof(long)) { /* the program's may be narrower */
        size = tool->probes->target->word_size;
        symbol = probe_image_find_variable(tool->probes, name, false, size);
    }
    if (!symbol) {
        inlay_fail("it sets '%s', which no probe has; declare that with INLAY_SETTING, and read it in a probe", name);
        return;
    }
    Buffer *bytes = &tool->probes->bytes;
    size_t offset = symbol->address - tool->probes->start;
    memcpy(bytes->data + offset, value, size);
    tool->hash = XXH3_64bits_withSeed(value, size, tool->hash + offset);
}

static bool refuse_option(Arena *arena, const char *key, Error *err)
{
    const InlayTool *definition = current.definition;
    if (!count_options())
        return fail(err, "the tool '%s' takes no options, and so not '%s'", definition->name, key);
    const char *names = definition->options->name;
    for (const InlayOption *option = definition->options + 1; option->name; option++)
        names = arena_printf(arena, "%s, %s", names, option->name);
    return fail(err, "the tool '%s' has no option '%s'; its options are %s", definition->name, key, names);
}

static const char *read_value(Arena *arena, const char **text)
{
    Buffer value = {.arena = arena};
    const char *at = *text;
    for (; *at && (*at != ',' || at[1] == ','); at += *at == ',' ? 2 : 1)
        put_u8(&value, (uint8_t)*at);
    put_u8(&value, 0);
    *text = at;
    return (const char *)value.data;
}

static bool read_options(Arena *arena, const char *text, Error *err)
{
    while (*(text += strspn(text, ","))) {
        int length = (int)strcspn(text, "=,");
        const char *key = arena_printf(arena, "%.*s", length, text);
        size_t index = find_option(key);
        if (index == count_options())
            return refuse_option(arena, key, err);
        bool has_value = text[length] == '=';
        text += length + has_value;
        current.given[index] = has_value ? read_value(arena, &text) : "yes";
    }
    return true;
}

/* A report runs `configure` again, perhaps in another folder, so a file that it reads is named by its whole path. */
static void put_value(Buffer *out, const char *value)
{
    struct stat status;
    bool is_file = current.reads_files && stat(value, &status) == 0 && S_ISREG(status.st_mode);
    char *path = is_file ? realpath(value, NULL) : NULL;
    for (const char *at = path ? path : value; *at; at++)
        put_bytes(out, *at == ',' ? ",," : at, *at == ',' ? 2 : 1);
    free(path);
}

static const char *with_options(Arena *arena, const char *identity)
{
    Buffer out = {.arena = arena};
    put_bytes(&out, identity, strlen(identity));
    for (size_t i = 0; i < count_options(); i++) {
        if (!current.given[i])
            continue;
        const char *key = arena_printf(arena, ",%s=", current.definition->options[i].name);
        put_bytes(&out, key, strlen(key));
        put_value(&out, current.given[i]);
    }
    put_u8(&out, 0);
    return (const char *)out.data;
}

static void run_configure(void *unused)
{
    (void)unused;
    apart_enter(current.definition->name, "configure");
    current.definition->configure();
}

bool configure_tool(Arena *arena, Tool *tool, const char *text, Error *err)
{
    current.definition = tool->definition;
    current.given = ARENA_NEW(arena, const char *, count_options());
    current.reads_files = current.has_failed = false;
    if (!read_options(arena, text, err))
        return false;
    current.configuring = tool;
    if (tool->definition->configure)
        apart_attempt(run_configure, NULL);
    current.configuring = NULL;
    tool->identity = with_options(arena, tool->identity);
    tool->hash = XXH3_64bits_withSeed(tool->identity, strlen(tool->identity), tool->hash);
    return tool_is_sound(err);
}
