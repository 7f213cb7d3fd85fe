/* ranks.h: how evenly the ranks of a parallel job shared the work of each function. */
#ifndef INLAY_REPORT_RANKS_H
#define INLAY_REPORT_RANKS_H

#include "report/report.h"

typedef VEC(uint64_t) RankList;

/* The different ones, rising. */
RankList list_ranks(Arena *arena, const Profile *profile);
/* NO_RANK for NO_THREAD too. */
uint32_t rank_of_thread(const Profile *profile, uint32_t thread);

/* Over the ranks. One that did not run the function counts as 0. */
typedef struct {
    uint64_t least, greatest, sum;
} Spread;

/* For each of the functions that have a number so far: the spread of the metric, or if that is NULL of the
 * instructions executed. NULL after a failure. */
Spread *spread_over_ranks(Arena *arena, const Report *report, const RankList *ranks, const Metric *metric, Error *err);

/* For each thread, the instructions that it executed in the functions that pass the filters. NULL after a failure. */
const uint64_t *executed_within_filters(Arena *arena, const Report *report, Error *err);

#endif
