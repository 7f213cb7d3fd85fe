/* strings.c: the little of libc that the runtime needs. */
#include "runtime/runtime.h"

typedef uintptr_t __attribute__((aligned(1), may_alias)) Word;

/* The stores are volatile, or the compiler would turn the loops into calls to these very functions. */
void *memcpy(void *to, const void *from, size_t size)
{
    size_t done = 0;
    for (; done + sizeof(Word) <= size; done += sizeof(Word))
        *(volatile Word *)((char *)to + done) = *(const Word *)((const char *)from + done);
    for (; done < size; done++)
        ((volatile char *)to)[done] = ((const char *)from)[done];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    volatile char *out = to;
    for (size_t i = 0; i < size; i++)
        out[i] = (char)byte;
    return to;
}

bool same_bytes(const void *a, const void *b, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (((const char *)a)[i] != ((const char *)b)[i])
            return false;
    return true;
}

bool same_block(const void *a, const void *b, size_t size)
{
    size_t done = 0;
    while (done + sizeof(Word) <= size &&
           *(const Word *)((const char *)a + done) == *(const Word *)((const char *)b + done))
        done += sizeof(Word);
    return same_bytes((const char *)a + done, (const char *)b + done, size - done);
}

size_t text_length(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

void text_cut(Text *text, size_t length)
{
    text->length = length;
    text->bytes[length] = 0;
}

void text_add(Text *text, const char *more)
{
    while (*more && text->length < TEXT_CAPACITY - 1)
        text->bytes[text->length++] = *more++;
    text->bytes[text->length] = 0;
}

void text_add_number(Text *text, uintptr_t number)
{
    char digits[24], *first = digits + sizeof digits - 1;
    *first = 0;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    text_add(text, first);
}
