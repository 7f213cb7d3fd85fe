// what: a leaf function that keeps data in the red zone, though its prologue can call __morestack
// build: gcc -O0 -fsplit-stack {src} -o {out}
// needs: static
// ends: exit 0
#include "case.h"

static long pick(int choice)
{
    long values[13];
    for (int i = 0; i < 13; i++)
        values[i] = i;
    static void *labels[] = {&&first, &&second};
    goto *labels[choice];
first:
    values[12] += 100;
second:;
    long sum = 0;
    for (int i = 0; i < 13; i++)
        sum += values[i];
    return sum;
}

int main(void)
{
    CHECK(pick(0) == 178);
    CHECK(pick(1) == 78);
    puts("red zone kept");
    return 0;
}
