/* sampling_points.h: read the files of `inlay simpoint`, or of SimPoint itself, into a schedule.
 *
 * NAME.simpoints has lines of an interval and its cluster, and NAME.weights of a weight and its cluster. Neither has
 * room for the length of an interval or for the thread, so those come from the head of NAME.bb. */
#ifndef INLAY_TOOLS_SAMPLING_POINTS_H
#define INLAY_TOOLS_SAMPLING_POINTS_H

#include "lookup.h"
#include "schedule.h"

#include <errno.h>
#include <inlay/tool.h>
#include <inttypes.h>
#include <string.h>

#define WEIGHT_UNIT 1e-15

/* The lines of a file, each a number and a cluster. */
typedef struct {
    char *path;
    size_t count;
    double numbers[MOST_POINTS], clusters[MOST_POINTS];
} ClusterLines;

/* `name` may end in ".simpoints" already. */
static inline char *sibling_path(const char *name, const char *ending)
{
    const char *dot = strrchr(name, '.');
    size_t length = dot && strcmp(dot, ".simpoints") == 0 ? (size_t)(dot - name) : strlen(name);
    size_t size = length + strlen(ending) + 1;
    char *path = zeroed(size, 1);
    (void)snprintf(path, size, "%.*s%s", (int)length, name, ending);
    return path;
}

static inline bool is_blank(const char *text)
{
    return !text[strspn(text, " \t\r\n")];
}

static inline bool add_cluster_line(ClusterLines *lines, const char *text)
{
    char *middle, *end;
    double number = strtod(text, &middle), cluster = strtod(middle, &end);
    if (end == middle || !is_blank(end) || !(number >= 0) || lines->count == MOST_POINTS)
        return false;
    lines->numbers[lines->count] = number;
    lines->clusters[lines->count++] = cluster;
    return true;
}

static inline bool read_cluster_lines(ClusterLines *lines)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    FILE *file = fopen(lines->path, "re");
    if (!file) {
        inlay_fail("%s: cannot read: %s; 'inlay simpoint' writes this file", lines->path, strerror(errno));
        return false;
    }
    bool ok = true;
    char line[256];
    for (size_t number = 1; ok && fgets(line, sizeof line, file); number++) {
        const char *text = line + (strstr(line, byte_order_mark) == line ? strlen(byte_order_mark) : 0);
        ok = is_blank(text) || add_cluster_line(lines, text);
        if (!ok)
            inlay_fail("%s:%zu: expected at most %d lines, each a number and its cluster, as 'inlay simpoint' writes",
                       lines->path, number, MOST_POINTS);
    }
    (void)fclose(file);
    return ok;
}

static inline int compare_points(const void *a, const void *b)
{
    uint64_t first = ((const Point *)a)->interval, second = ((const Point *)b)->interval;
    return (first > second) - (first < second);
}

static inline void join_points(Schedule *schedule, const ClusterLines *intervals, const ClusterLines *weights)
{
    uint64_t last_interval = NEVER / schedule->interval - 1;
    for (size_t i = 0; i < intervals->count; i++) {
        size_t match = 0;
        while (match < weights->count && weights->clusters[match] != intervals->clusters[i])
            match++;
        double interval = intervals->numbers[i];
        if (match == weights->count || weights->numbers[match] > 1) {
            inlay_fail("%s: has no weight from 0 to 1 for cluster %g; run 'inlay simpoint' again", weights->path,
                       intervals->clusters[i]);
            return;
        }
        if (interval > (double)last_interval || interval != (double)(uint64_t)interval) {
            inlay_fail("%s: %g is not the number of an interval; run 'inlay simpoint' again", intervals->path,
                       interval);
            return;
        }
        schedule->points[i] = (Point){(uint64_t)interval, 1 + (uint64_t)(weights->numbers[match] / WEIGHT_UNIT)};
    }
    schedule->point_count = (uint32_t)intervals->count;
    qsort(schedule->points, schedule->point_count, sizeof(Point), compare_points);
    if (!schedule->point_count)
        inlay_fail("%s: names no interval; run 'inlay simpoint' again", intervals->path);
}

/* Leaves the schedule alone if there is no such file, or it is from another program. */
static inline void read_vectors_head(Schedule *schedule, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    for (char line[256]; fgets(line, sizeof line, file) && line[0] != 'T';) {
        const char *interval = strstr(line, VECTORS_INTERVAL), *thread = strstr(line, VECTORS_THREAD);
        if (interval)
            schedule->interval = strtoull(interval + strlen(VECTORS_INTERVAL), NULL, 10);
        if (thread)
            schedule->thread = (uint32_t)strtoul(thread + strlen(VECTORS_THREAD), NULL, 10);
    }
    (void)fclose(file);
}

static inline bool find_interval(Schedule *schedule, const char *vectors)
{
    read_vectors_head(schedule, vectors);
    if (inlay_option("thread"))
        schedule->thread = (uint32_t)inlay_option_number("thread");
    uint64_t given = inlay_option_number("interval");
    if (given && schedule->interval && given != schedule->interval) {
        inlay_fail("%s: has intervals of %" PRIu64 " instructions, not %" PRIu64 "; leave out interval=", vectors,
                   schedule->interval, given);
        return false;
    }
    schedule->interval = given ? given : schedule->interval;
    if (!schedule->interval || schedule->interval > NEVER) {
        inlay_fail("%s: is missing or does not say how long an interval is; give interval=INSTRUCTIONS", vectors);
        return false;
    }
    return true;
}

static inline void read_points(Schedule *schedule, const char *name)
{
    ClusterLines intervals = {.path = sibling_path(name, ".simpoints")};
    ClusterLines weights = {.path = sibling_path(name, ".weights")};
    char *vectors = sibling_path(name, ".bb");
    if (read_cluster_lines(&intervals) && read_cluster_lines(&weights) && find_interval(schedule, vectors))
        join_points(schedule, &intervals, &weights);
    inlay_depend_on(schedule->points, schedule->point_count * sizeof(Point));
    free(intervals.path);
    free(weights.path);
    free(vectors);
}

#endif
