/* tallies.h: a thread's figures for each of some keys, in kept memory.
 *
 * The tool defines the type Tally, with a member `key`, and then includes this. */
#ifndef INLAY_TOOLS_TALLIES_H
#define INLAY_TOOLS_TALLIES_H

#include "kept_list.h"

INLAY_PER_THREAD KeptList tallies;
INLAY_PER_THREAD InlayMap tally_index;

static Tally *tally_of(uint64_t key)
{
    uint64_t *entry = inlay_map_at(&tally_index, key);
    if (!*entry) {
        Tally *tally = append_kept(&tallies, sizeof *tally);
        tally->key = key;
        *entry = (uintptr_t)tally;
    }
    return (Tally *)(uintptr_t)*entry;
}

/* If more of the thread's code runs, a key can get a second tally. */
INLAY_ON(thread_end, void)
{
    inlay_free(tally_index.entries);
    tally_index = (InlayMap){0};
}

/* In the results. */
static KeptWalk walk_tallies(const InlayThread *thread)
{
    return walk_kept(thread, INLAY_OF_THREAD(thread, tallies), sizeof(Tally));
}

#endif
