/* time.c: how fast the processor's clock ticks, measured against the system's; and the program's own time. */
#include "runtime/probe/probe.h"

#include <linux/time.h>

enum { FIRST_MEASUREMENT = 50000, ATTEMPTS = 3 };

typedef struct {
    uint64_t tick, nanosecond;
} Moment;

static Moment first, latest;
static uint64_t rate;

/* The quickest of a few attempts is the one that was not interrupted. */
static Moment now(void)
{
    Moment best = {0};
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < ATTEMPTS; i++) {
        uint64_t before = inlay_time(), time = clock_now(CLOCK_MONOTONIC);
        uint64_t ticks = inlay_time() - before;
        if (ticks < least)
            best = (Moment){before + ticks / 2, time};
        least = ticks < least ? ticks : least;
    }
    return best;
}

static void measure_rate(Moment last)
{
    uint64_t ticks = last.tick - first.tick, nanoseconds = last.nanosecond - first.nanosecond;
    for (; ticks > UINT64_MAX / NANOSECONDS; ticks /= 2)
        nanoseconds /= 2;
    latest = last;
    rate = ticks * NANOSECONDS / nanoseconds;
}

void inlay_start_time(void)
{
    Moment last = first = now();
    while (last.nanosecond - first.nanosecond < FIRST_MEASUREMENT)
        last = now();
    measure_rate(last);
}

/* It measures again whenever the process has become twice as old. */
void inlay_note_time(void)
{
    if (inlay_time() - latest.tick > latest.tick - first.tick)
        measure_rate(now());
    ProbeThread *thread = this_thread();
    thread->ticks_per_second = rate;
    thread->first_tick = first.tick;
    thread->first_nanosecond = first.nanosecond;
}

uint64_t inlay_program_time(InlayClock clock)
{
    return inlay_host.read_clock ? inlay_host.read_clock(clock == INLAY_SHARED_CLOCK) : inlay_time();
}

uint64_t inlay_ticks_per_second(void)
{
    return rate;
}
