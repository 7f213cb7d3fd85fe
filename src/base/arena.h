/* arena.h: memory that is freed all at once, and arrays that grow in it.
 *
 * Nothing here returns NULL: when memory runs out the process ends with a message. An arena belongs to one thread. */
#ifndef INLAY_BASE_ARENA_H
#define INLAY_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ArenaChunk ArenaChunk;

/* A zeroed Arena is ready for use. */
typedef struct {
    ArenaChunk *chunks;
    char *next, *end;
} Arena;

/* Zeroed memory for `count` items. */
void *arena_alloc(Arena *arena, size_t count, size_t item_size);
/* Makes room for at least `wanted` items, keeping those that `items` holds. The new ones are not zeroed. */
void *arena_grow(Arena *arena, void *items, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));
void *arena_copy(Arena *arena, const void *data, size_t size);
char *arena_printf(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Frees everything; the arena can be used again. */
void arena_free(Arena *arena);

#define ARENA_NEW(arena, Type, count) ((Type *)arena_alloc((arena), (count), sizeof(Type)))

/* A growing array. A zeroed one is empty. Growth moves the items, so link to them by index. */
#define VEC(Type)                                                                                                      \
    struct {                                                                                                           \
        Type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }

#define VEC_RESERVE(arena, vec, wanted)                                                                                \
    (!(vec).items || (wanted) > (vec).capacity                                                                         \
         ? (void)((vec).items = arena_grow((arena), (vec).items, &(vec).capacity, (wanted), sizeof *(vec).items))      \
         : (void)0)

/* The value must not depend on the count of the array that it joins. */
#define VEC_PUSH(arena, vec, ...) (VEC_RESERVE(arena, vec, (vec).count + 1), (vec).items[(vec).count++] = (__VA_ARGS__))

#define VEC_LAST(vec) ((vec).items[(vec).count - 1])

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `item` is a name being declared */
#define VEC_EACH(item, vec) for (__auto_type item = (vec).items; item && item < (vec).items + (vec).count; item++)

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#endif
