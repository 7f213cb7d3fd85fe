/* Counts the distinct lines of its input, slowly. docs/tuning.md finds out why. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 1 << 16, LONGEST_LINE = 256 };

typedef struct Line {
    struct Line *next;
    char text[];
} Line;

static Line *buckets[BUCKETS];

static unsigned hash(const char *text)
{
    unsigned sum = 0;
    for (; *text; text++)
        sum = sum + (unsigned char)*text;
    return sum % BUCKETS;
}

static Line **find(const char *text)
{
    Line **place = &buckets[hash(text)];
    while (*place) {
        if (strcmp((*place)->text, text) == 0)
            break;
        place = &(*place)->next;
    }
    return place;
}

static int add(const char *text)
{
    Line **place = find(text);
    size_t size = strlen(text) + 1;
    if (*place || !(*place = calloc(1, sizeof(Line) + size)))
        return 0;
    memcpy((*place)->text, text, size);
    return 1;
}

int main(void)
{
    char text[LONGEST_LINE];
    int count = 0;
    while (fgets(text, sizeof text, stdin))
        count += add(text);
    printf("%d\n", count);
    return 0;
}
