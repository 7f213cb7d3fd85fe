/* cache_options.h: the hierarchies that the options of `cache` describe.
 *
 * Each option is a list with slashes between its items. Hierarchy n takes item n, or the only one. */
#ifndef INLAY_TOOLS_CACHE_OPTIONS_H
#define INLAY_TOOLS_CACHE_OPTIONS_H

#include "cache_level.h"

#include <ctype.h>
#include <inlay/tool.h>
#include <string.h>

enum { D1, I1, L2, L3, LL, LEVEL_COUNT };
enum { MOST_HIERARCHIES = 6, MOST_WAYS = 4096, LONGEST_LINE = 1 << 15, MOST_LINES = 1 << 24, ITEM_SIZE = 64 };

static const char *const level_names[LEVEL_COUNT] = {"d1", "i1", "l2", "l3", "ll"};
static const char *const policy_names[POLICY_COUNT] = {"lru", "fifo", "random", "plru"};

/* A level that is left out has the size 0. */
typedef struct {
    Geometry levels[LEVEL_COUNT];
} Hierarchy;

static inline size_t item_count(const char *option)
{
    size_t count = 1;
    for (const char *at = inlay_option(option); at && *at; at++)
        count += *at == '/';
    return count;
}

static inline void copy_item(const char *option, size_t index, char item[ITEM_SIZE])
{
    const char *at = inlay_option(option);
    for (; index && strchr(at, '/'); index--)
        at = strchr(at, '/') + 1;
    (void)snprintf(item, ITEM_SIZE, "%.*s", (int)strcspn(at, "/"), at);
}

/* Reads a number and the colon after it, if any. Gives 0 if there is none. */
static inline uint64_t take_field(const char **text)
{
    static const char units[] = "KMG";
    char *end;
    uint64_t number = strtoull(*text, &end, 10);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    const char *rest = unit ? end + 1 : end;
    if (!isdigit((unsigned char)**text) || number > UINT32_MAX || (*rest && *rest != ':'))
        return 0;
    *text = *rest ? rest + 1 : rest;
    return unit ? number << 10 * (unit - units + 1) : number;
}

static inline Policy find_policy(const char *name)
{
    Policy policy = 0;
    while (policy < POLICY_COUNT && strcmp(policy_names[policy], name) != 0)
        policy++;
    return policy;
}

static inline bool is_power_of_two(uint64_t number)
{
    return __builtin_popcountll(number) == 1;
}

/* Gives NULL, or what is wrong. */
static inline const char *parse_geometry(const char *text, Policy usual_policy, Geometry *geometry)
{
    uint64_t size = take_field(&text), ways = take_field(&text), line = take_field(&text);
    *geometry = (Geometry){size, ways, line, *text ? find_policy(text) : usual_policy};
    if (!size || !ways || !line)
        return "write it as SIZE:WAYS:LINE or SIZE:WAYS:LINE:POLICY, as in 32K:8:64";
    if (geometry->policy == POLICY_COUNT)
        return "the policy must be lru, fifo, random or plru";
    if (!is_power_of_two(line) || line > LONGEST_LINE)
        return "the line size must be a power of two, up to 32K";
    if (ways > MOST_WAYS || size / line > MOST_LINES)
        return "a level can have at most 4096 ways and 16M lines";
    if (size % (ways * line) || !is_power_of_two(size / (ways * line)))
        return "the number of sets, which is SIZE / (WAYS * LINE), must be a power of two";
    if (geometry->policy == POLICY_PLRU && !is_power_of_two(ways))
        return "plru needs a number of ways that is a power of two";
    return NULL;
}

static inline bool read_hierarchy(size_t index, Hierarchy *hierarchy)
{
    char item[ITEM_SIZE];
    copy_item("policy", index, item);
    Policy policy = find_policy(item);
    if (policy == POLICY_COUNT) {
        inlay_fail("policy=%s: is unknown; choose lru, fifo, random or plru", item);
        return false;
    }
    for (size_t level = 0; level < LEVEL_COUNT; level++) {
        copy_item(level_names[level], index, item);
        if ((level == L2 || level == L3) && strcmp(item, "none") == 0)
            continue;
        const char *problem = parse_geometry(item, policy, &hierarchy->levels[level]);
        if (problem) {
            inlay_fail("%s=%s: %s", level_names[level], item, problem);
            return false;
        }
    }
    return true;
}

/* Gives how many there are, or 0 once the tool has failed. */
static inline size_t read_hierarchies(Hierarchy hierarchies[MOST_HIERARCHIES])
{
    size_t count = 1;
    for (size_t i = 0; i <= LEVEL_COUNT; i++) {
        const char *option = i < LEVEL_COUNT ? level_names[i] : "policy";
        size_t items = item_count(option);
        if (items > MOST_HIERARCHIES || (items > 1 && count > 1 && items != count)) {
            inlay_fail("%s=%s: give one item, or one for each hierarchy; there can be up to %d", option,
                       inlay_option(option), MOST_HIERARCHIES);
            return 0;
        }
        count = items > count ? items : count;
    }
    for (size_t i = 0; i < count; i++)
        if (!read_hierarchy(i, &hierarchies[i]))
            return 0;
    return count;
}

#endif
