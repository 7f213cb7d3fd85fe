/* kept_list.h: a thread's growing list in kept memory, which the results can walk however the program ended.
 *
 * Items have one size and never move. They lie in chunks, each twice as large as the one before up to a limit, so a
 * short thread keeps little. An item that the program's end cut short is partly zero. */
#ifndef INLAY_TOOLS_KEPT_LIST_H
#define INLAY_TOOLS_KEPT_LIST_H

#include <inlay/tool.h>

enum { FIRST_CHUNK_ITEMS = 16, MOST_CHUNK_ITEMS = 1 << 16 };

typedef struct KeptChunk {
    INLAY_POINTER(struct KeptChunk, next);
    uint64_t count, capacity;
    uint64_t items[];
} KeptChunk;

/* Zeroed, it is empty. */
typedef struct {
    INLAY_POINTER(KeptChunk, first);
    INLAY_POINTER(KeptChunk, last);
    uint64_t count;
} KeptList;

/* In the program: a new item, zeroed. */
static inline void *append_kept(KeptList *list, size_t size)
{
    if (!list->last || list->last->count == list->last->capacity) {
        size_t capacity = list->count < MOST_CHUNK_ITEMS ? (size_t)list->count + FIRST_CHUNK_ITEMS : MOST_CHUNK_ITEMS;
        KeptChunk *chunk = inlay_keep(sizeof *chunk + capacity * size);
        chunk->capacity = capacity;
        *(list->last ? &list->last->next : &list->first) = chunk;
        list->last = chunk;
    }
    list->count++;
    return (char *)list->last->items + (size_t)list->last->count++ * size;
}

typedef struct {
    const InlayThread *thread;
    size_t size, left;
    const KeptChunk *next_chunk; /* as in the program */
    const char *next, *end;
} KeptWalk;

/* In the results. The program can have damaged the list, so a walk may end early, but it always ends. */
static inline KeptWalk walk_kept(const InlayThread *thread, const KeptList *list, size_t size)
{
    return list ? (KeptWalk){thread, size, list->count < UINT32_MAX ? (size_t)list->count : 0, list->first, NULL, NULL}
                : (KeptWalk){0};
}

/* NULL after the last. */
static inline const void *next_kept(KeptWalk *walk)
{
    if (walk->left && walk->next == walk->end) {
        const KeptChunk *chunk = inlay_kept(walk->thread, walk->next_chunk, sizeof *chunk);
        size_t count = chunk && chunk->count <= UINT32_MAX ? (size_t)chunk->count : 0;
        chunk = count ? inlay_kept(walk->thread, walk->next_chunk, sizeof *chunk + count * walk->size) : NULL;
        if (!chunk)
            return NULL;
        walk->next_chunk = chunk->next;
        walk->next = (const char *)chunk->items;
        walk->end = walk->next + count * walk->size;
    }
    if (!walk->left)
        return NULL;
    walk->left--;
    walk->next += walk->size;
    return walk->next - walk->size;
}

#endif
