/* keys.h: give each different string of bytes a number, from 0 up. The number then indexes the caller's own arrays. */
#ifndef INLAY_BASE_KEYS_H
#define INLAY_BASE_KEYS_H

#include "base/bytes.h"

#define NO_KEY UINT32_MAX

typedef struct {
    uint32_t hash, number_plus_one;
} KeySlot;

/* A zeroed one is empty. */
typedef struct {
    size_t count;
    KeySlot *slots;
    size_t slot_count;
    Buffer bytes;     /* the keys, one after another */
    VEC(size_t) ends; /* of each in `bytes` */
} Keys;

/* A new key is copied, and gets the number that `count` was. A key that is a structure must have no padding. */
uint32_t key_number(Arena *arena, Keys *keys, const void *key, size_t size);
/* NO_KEY if it has no number. */
uint32_t key_find(const Keys *keys, const void *key, size_t size);

/* For a key made of a few integers. */
#define KEY_OF(...) (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__})

#endif
