// what: a newlib application whose SysTick handler runs the code that it interrupts (count varies)
// build: gcc -O2 -g {src} -lm -o {out}
#include "board/board.h"

#include <math.h>

enum { TICKS = 2000, VALUES = 300, PERIOD = 1999 };

static volatile uint32_t ticks, noise;

OPAQUE uint32_t counted(uint32_t value)
{
    return value % 2 ? value * 3 + 1 : value / 2 + 7;
}

void on_tick(void)
{
    noise = counted(noise);
    if (++ticks == TICKS)
        TICK_CONTROL = 0;
}

/* For --write: the first serial port. */
void send(const void *bytes, size_t size)
{
    REGISTER(0x40004010) = 16;
    REGISTER(0x40004008) = 1;
    for (size_t i = 0; i < size; i++) {
        while (REGISTER(0x40004004) & 1)
            noise = counted(noise);
        REGISTER(0x40004000) = ((const uint8_t *)bytes)[i];
    }
}

static int compare(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

OPAQUE double work(void)
{
    char *texts[VALUES], text[40];
    for (int i = 0; i < VALUES; i++) {
        (void)snprintf(text, sizeof text, "%.6g", sqrt(rand() % 10000) * sin(i));
        texts[i] = strdup(text);
    }
    qsort(texts, VALUES, sizeof *texts, compare);
    double sum = 0;
    for (int i = 0; i < VALUES; i++) {
        sum += i * strtod(texts[i], NULL);
        free(texts[i]);
    }
    return sum;
}

OPAQUE void finished(void)
{
    (void)fflush(stdout);
}

int main(void)
{
    unsigned long calls = TICKS;
    start_ticks(PERIOD);
    for (uint32_t value = 1; ticks < TICKS / 2; calls++)
        value = counted(value);
    printf("%.3f\n", work());
    while (ticks < TICKS)
        __asm__ volatile("" ::: "memory");
    char text[] = "0000000 calls\n"; /* printf would take a path that depends on the number */
    for (int i = 6; calls; calls /= 10)
        text[i--] = (char)('0' + calls % 10);
    (void)fputs(text, stderr);
    finished();
    return 0;
}
