/* activity.c: find how much the program goes on working while a module is translated for one of its threads.
 *
 * The run's clock (runtime/hosted/clock.c) must not skip that time, and a thread can work for long without reading it.
 */
#include "run/server.h"

#include <time.h>

/* In seconds; 0 if there is no such clock. */
static double read_clock(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double processor_time(const Process *process)
{
    clockid_t clock;
    return process->pid && !process->has_ended && clock_getcpuclockid(process->pid, &clock) == 0 ? read_clock(clock)
                                                                                                 : 0;
}

Activity watch_activity(Arena *arena, const Server *server)
{
    size_t count = server->session.store < 0 ? 0 : server->processes.count;
    Activity activity = {read_clock(CLOCK_MONOTONIC), ARENA_NEW(arena, double, count), count};
    for (size_t i = 0; i < count; i++)
        activity.used[i] = processor_time(&server->processes.items[i]);
    return activity;
}

void report_activity(const Server *server, Activity before)
{
    double used = 0;
    for (size_t i = 0; i < before.count; i++) {
        double total = before.used[i] > 0 ? processor_time(&server->processes.items[i]) : 0;
        used += total > before.used[i] ? total - before.used[i] : 0;
    }
    double elapsed = read_clock(CLOCK_MONOTONIC) - before.start;
    __atomic_store_n(&server->session.shared->clock.busy_share,
                     used < elapsed ? (uint32_t)(WHOLE_SHARE * used / elapsed) : WHOLE_SHARE, __ATOMIC_RELAXED);
}
