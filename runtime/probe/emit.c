/* emit.c: the records that probes make by themselves. */
#include "runtime/probe/probe.h"

/* Of the words of each module's sites, in the window. */
static struct {
    uint32_t offset, size;
} site_ranges[MOST_SITE_RANGES];
static size_t site_range_count;

void inlay_emit(uint64_t site_id, const uint64_t *values, size_t count)
{
    ProbeThread *thread = this_thread();
    count = count < INLAY_MOST_VALUES ? count : INLAY_MOST_VALUES;
    *(uint32_t *)thread->cursor = (uint32_t)(count << RECORD_ID_BITS | site_id % (1U << RECORD_ID_BITS));
    memcpy((void *)(thread->cursor + sizeof(uint32_t)), values, count * sizeof *values);
    __atomic_store_n(&thread->cursor, thread->cursor + record_size((uint32_t)count), __ATOMIC_RELEASE);
    if (thread->cursor >= record_limit())
        inlay_empty_buffer();
}

void inlay_note_sites(uint64_t offset, uint64_t size)
{
    for (size_t i = 0; i < site_range_count; i++)
        if (site_ranges[i].offset == offset)
            return;
    if (site_range_count == MOST_SITE_RANGES)
        give_up("it has too many modules");
    site_ranges[site_range_count].offset = (uint32_t)offset;
    site_ranges[site_range_count].size = (uint32_t)size;
    __atomic_store_n(&site_range_count, site_range_count + 1, __ATOMIC_RELEASE);
}

void inlay_emit_counts(void)
{
    for (size_t i = 0; i < __atomic_load_n(&site_range_count, __ATOMIC_ACQUIRE); i++) {
        uint64_t id = site_ranges[i].offset;
        for (uint64_t *word = inlay_site_word(id), *end = inlay_site_word(id + site_ranges[i].size); word < end;
             word++, id += sizeof *word) {
            if (!*word)
                continue;
            inlay_emit(id, word, 1);
            *word = 0;
        }
    }
}
