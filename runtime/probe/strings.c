/* strings.c: the functions of libc that compilers call by themselves, and strlen. */
#include "runtime/probe/probe.h"

#pragma GCC visibility push(hidden)
void *memmove(void *to, const void *from, size_t size);
int memcmp(const void *a, const void *b, size_t size);
size_t strlen(const char *text);
#pragma GCC visibility pop

void *memmove(void *to, const void *from, size_t size)
{
    if ((uintptr_t)to - (uintptr_t)from >= size)
        return memcpy(to, from, size);
    while (size--)
        ((volatile char *)to)[size] = ((const char *)from)[size];
    return to;
}

int memcmp(const void *a, const void *b, size_t size)
{
    for (const uint8_t *left = a, *right = b; size--; left++, right++)
        if (*left != *right)
            return *left - *right;
    return 0;
}

size_t strlen(const char *text)
{
    return text_length(text);
}
