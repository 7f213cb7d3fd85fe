/* cache_level.h: one level of a set-associative cache.
 *
 * Nothing is reordered on a hit. Each way notes when it was last used, and a policy works out its victim from those
 * times. A table of hints, indexed by more of the address than the sets are, says where each line was last found. So
 * the usual hit takes no search and no branch that the processor could mispredict, whatever the policy. */
#ifndef INLAY_TOOLS_CACHE_LEVEL_H
#define INLAY_TOOLS_CACHE_LEVEL_H

#include "lookup.h"

#include <stdbool.h>

typedef enum { POLICY_LRU, POLICY_FIFO, POLICY_RANDOM, POLICY_PLRU, POLICY_COUNT } Policy;

/* `line` and the number of sets are powers of two, and so is `ways` for POLICY_PLRU. */
typedef struct {
    uint64_t size, ways, line;
    Policy policy;
} Geometry;

typedef struct {
    uint64_t start; /* the address of its line */
    uint64_t used;  /* 0 while it is empty */
} Way;

typedef struct {
    Way *ways;
    Way **hints;
    uint64_t hint_mask, set_mask;
    unsigned line_bits;
    Geometry geometry;
    uint16_t *turns; /* for each set, the way that POLICY_FIFO fills next */
    uint64_t random;
} Level;

enum { HINTS_FOR_A_WAY = 4, LEAST_HINTS = 1 << 13, MOST_HINTS = 1 << 17 };

static inline Level new_level(Geometry geometry)
{
    uint64_t lines = geometry.size / geometry.line, sets = lines / geometry.ways, hints = LEAST_HINTS;
    while (hints < HINTS_FOR_A_WAY * lines && hints < MOST_HINTS)
        hints *= 2;
    Level level = {
        .ways = zeroed((size_t)lines, sizeof(Way)),
        .hints = zeroed((size_t)hints, sizeof(Way *)),
        .hint_mask = hints - 1,
        .set_mask = sets - 1,
        .line_bits = (unsigned)__builtin_ctzll(geometry.line),
        .geometry = geometry,
        .turns = zeroed((size_t)sets, sizeof(uint16_t)),
        .random = 1,
    };
    for (uint64_t i = 0; i < lines; i++)
        level.ways[i].start = 1ULL << 63; /* no program has memory there */
    for (uint64_t i = 0; i < hints; i++)
        level.hints[i] = level.ways;
    return level;
}

static inline void free_level(Level *level)
{
    free(level->ways);
    free(level->hints);
    free(level->turns);
}

static inline Way **hint_for(const Level *level, uint64_t address)
{
    return &level->hints[address >> level->line_bits & level->hint_mask];
}

static inline Way *hinted_way(const Level *level, uint64_t address)
{
    return *hint_for(level, address);
}

/* Makes the access if it is a hit in one line, and the hint finds that. If not, nothing changes. `now` must rise. */
static inline bool hits_quickly(const Level *level, uint64_t address, uint64_t size, uint64_t now)
{
    Way *way = hinted_way(level, address);
    if (RARELY(((address ^ way->start) + size - 1) >> level->line_bits))
        return false;
    way->used = now;
    return true;
}

static inline uint64_t latest_use(const Way *ways, size_t count)
{
    uint64_t latest = 0;
    for (size_t i = 0; i < count; i++)
        latest = ways[i].used > latest ? ways[i].used : latest;
    return latest;
}

/* Each node of the tree points away from the half that was used last. */
static inline size_t tree_victim(const Way *set, size_t ways)
{
    size_t first = 0;
    for (size_t half = ways / 2; half; half /= 2)
        if (latest_use(set + first, half) > latest_use(set + first + half, half))
            first += half;
    return first;
}

/* Every policy fills the empty ways first, in order. */
IN_LINE size_t choose_victim(Level *level, uint64_t set_index, size_t ways)
{
    size_t oldest = 0;
    const Way *set = &level->ways[set_index * ways];
    uint64_t earliest = set[0].used;
#pragma GCC unroll 8
    for (size_t i = 1; i < ways; i++) {
        oldest = set[i].used < earliest ? i : oldest;
        earliest = set[i].used < earliest ? set[i].used : earliest;
    }
    switch (earliest ? level->geometry.policy : POLICY_LRU) {
    case POLICY_FIFO:
        oldest = level->turns[set_index];
        level->turns[set_index] = (uint16_t)(oldest + 1 < ways ? oldest + 1 : 0);
        return oldest;
    case POLICY_RANDOM:
        level->random = level->random * 6364136223846793005 + 1442695040888963407;
        return (size_t)((level->random >> 32) * ways >> 32);
    case POLICY_PLRU:
        return tree_victim(set, ways);
    default:
        return oldest;
    }
}

IN_LINE bool misses_ways(Level *level, uint64_t line, uint64_t now, size_t ways)
{
    uint64_t start = line << level->line_bits, set_index = line & level->set_mask;
    size_t found = ways;
    Way *set = &level->ways[set_index * ways];
#pragma GCC unroll 8
    for (size_t i = 0; i < ways; i++)
        found = set[i].start == start ? i : found;
    bool is_miss = found == ways;
    if (is_miss)
        found = choose_victim(level, set_index, ways);
    set[found] = (Way){start, now};
    level->hints[line & level->hint_mask] = &set[found];
    return is_miss;
}

/* The commonest number of ways gets code with no loops. */
IN_LINE bool misses_line(Level *level, uint64_t line, uint64_t now)
{
    enum { USUAL_WAYS = 8 };
    size_t ways = (size_t)level->geometry.ways;
    return ways == USUAL_WAYS ? misses_ways(level, line, now, USUAL_WAYS) : misses_ways(level, line, now, ways);
}

/* Accesses at least one byte, and advances the clock. However many lines are missing, that is one miss. */
IN_LINE bool misses_slowly(Level *level, uint64_t address, uint64_t size, uint64_t *clock)
{
    bool is_miss = false;
    for (uint64_t line = address >> level->line_bits; line <= (address + size - 1) >> level->line_bits; line++)
        is_miss |= !hits_quickly(level, line << level->line_bits, 1, ++*clock) && misses_line(level, line, *clock);
    return is_miss;
}

static inline bool misses(Level *level, uint64_t address, uint64_t size, uint64_t *clock)
{
    return !hits_quickly(level, address, size, ++*clock) && misses_slowly(level, address, size, clock);
}

#endif
