// what: a known number of divisions, stores and large allocations, and one read
// build: gcc -O2 -static {src} -o {out}
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static volatile long cells[3] = {1000, 7};

__attribute__((noipa)) static void divide(void)
{
    for (int i = 0; i < 25; i++)
        cells[2] = cells[0] / cells[1];
}

int main(void)
{
    divide();
    void *volatile blocks[] = {malloc(100), malloc(3 << 20)};
    char text[8];
    printf("%p %zd\n", (void *)&cells[2], read(STDIN_FILENO, text, sizeof text));
    free(blocks[0]);
    free(blocks[1]);
    return 0;
}
