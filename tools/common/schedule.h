/* schedule.h: which stretches of a thread's run a sampling tool attends to.
 *
 * The phase depends only on the thread's count of instructions, so an alarm that comes late never shifts those that
 * follow. Probes use this, so it has no floating point. */
#ifndef INLAY_TOOLS_SCHEDULE_H
#define INLAY_TOOLS_SCHEDULE_H

#include <stddef.h>
#include <stdint.h>

#define NEVER (UINT64_MAX / 2)

/* The comments at the head of a file of basic-block vectors. */
#define VECTORS_INTERVAL "# interval "
#define VECTORS_THREAD "# thread "

enum { MOST_POINTS = 1000 };

typedef struct {
    uint64_t interval; /* its number, from 0 */
    uint64_t weight;   /* in any unit; never 0 */
} Point;

/* Zeroed, it counts everything. */
typedef struct {
    uint64_t on, off;
    uint64_t warmup;
    uint64_t interval; /* in instructions */
    uint32_t thread;   /* the one that the points are about */
    uint32_t point_count;
    Point points[MOST_POINTS]; /* in order */
} Schedule;

typedef enum { PHASE_COUNT, PHASE_WARM, PHASE_SKIP } PhaseKind;

typedef struct {
    PhaseKind kind;
    uint64_t until;
    Point sample; /* the one that is being counted, or comes next */
} Phase;

static inline Phase phase_about(const Schedule *schedule, Point sample, uint64_t start, uint64_t length, uint64_t now)
{
    if (now >= start)
        return (Phase){PHASE_COUNT, start + length, sample};
    if (start - now <= schedule->warmup)
        return (Phase){PHASE_WARM, start, sample};
    return (Phase){PHASE_SKIP, start - schedule->warmup, sample};
}

static inline Phase phase_at(const Schedule *schedule, uint32_t thread, uint64_t executed)
{
    if (schedule->on) {
        uint64_t period = schedule->on + schedule->off, number = (executed + schedule->off) / period;
        return phase_about(schedule, (Point){number, 1}, number * period, schedule->on, executed);
    }
    if (!schedule->point_count)
        return (Phase){PHASE_COUNT, NEVER, {0, 1}};
    for (size_t i = 0; i < schedule->point_count && thread == schedule->thread; i++) {
        Point point = schedule->points[i];
        if (point.interval >= executed / schedule->interval)
            return phase_about(schedule, point, point.interval * schedule->interval, schedule->interval, executed);
    }
    return (Phase){PHASE_SKIP, NEVER, {0, 1}};
}

#endif
