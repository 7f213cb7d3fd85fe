/* phases.c: k-means for each number of clusters, and the Bayesian information criterion to choose among them.
 *
 * This is the method of Sherwood, Perelman, Hamerly and Calder: take the fewest clusters whose score comes within a
 * tenth of the best. Intervals weigh as much as their instructions, so a short last one has little say. The centres
 * come from a sample of bounded size, which keeps the time linear in the length of the run. */
#include "model/phases.h"

#include "base/parallel.h"
#include "base/sorted.h"

#include <math.h>

enum { MOST_SAMPLED = 2000, ATTEMPTS = 5, MOST_ROUNDS = 40 };

static const double enough_of_best = 0.9;
/* Vectors that differ by less than about 3% of their length count as the same. Without such a floor, the
 * score of a very regular program would rise without end as the clusters shrink. */
static const double least_relative_variance = 1e-3;

typedef struct {
    Position *centres;
    size_t count;
    double distortion; /* the weighted sum of the squared distances to the centres */
    double score;
} Clustering;

typedef struct {
    Intervals sample;
    uint64_t seed;
    size_t fewest;
    Clustering *best; /* for `fewest` clusters, and so on up */
} Search;

static double squared_distance(const Position *a, const Position *b)
{
    double sum = 0;
    for (size_t i = 0; i < DIMENSIONS; i++)
        sum += (a->at[i] - b->at[i]) * (a->at[i] - b->at[i]);
    return sum;
}

static size_t nearest_centre(const Clustering *clustering, const Position *position, double *least)
{
    size_t nearest = 0;
    *least = INFINITY;
    for (size_t i = 0; i < clustering->count; i++) {
        double distance = squared_distance(&clustering->centres[i], position);
        nearest = distance < *least ? i : nearest;
        *least = distance < *least ? distance : *least;
    }
    return nearest;
}

static double random_fraction(uint64_t *random)
{
    return (double)(next_random(random) >> 11) * 0x1p-53;
}

/* Each centre is an interval, drawn with odds that rise with its distance from the earlier ones. There are fewer than
 * `wanted` if no different intervals are left. */
static Clustering draw_centres(Arena *arena, Intervals sample, size_t wanted, uint64_t *random)
{
    Clustering clustering = {.centres = ARENA_NEW(arena, Position, wanted)};
    double *distances = ARENA_NEW(arena, double, sample.count);
    while (clustering.count < wanted) {
        const Interval *drawn = NULL;
        double total = 0;
        for (size_t i = 0; i < sample.count; i++) {
            double odds = sample.items[i].instructions * (clustering.count ? distances[i] : 1);
            total += odds;
            if (random_fraction(random) * total < odds)
                drawn = &sample.items[i];
        }
        if (!drawn)
            break;
        for (size_t i = 0; i < sample.count; i++) {
            double distance = squared_distance(&drawn->position, &sample.items[i].position);
            distances[i] = clustering.count ? fmin(distances[i], distance) : distance;
        }
        clustering.centres[clustering.count++] = drawn->position;
    }
    return clustering;
}

/* Notes the distortion, and moves each centre to the mean of its intervals. `sums` gets their instructions. */
static void refine(Clustering *clustering, Intervals sample, Interval *sums)
{
    memset(sums, 0, clustering->count * sizeof *sums);
    clustering->distortion = 0;
    VEC_EACH (interval, sample) {
        double distance;
        Interval *sum = &sums[nearest_centre(clustering, &interval->position, &distance)];
        clustering->distortion += interval->instructions * distance;
        sum->instructions += interval->instructions;
        for (size_t i = 0; i < DIMENSIONS; i++)
            sum->position.at[i] += interval->instructions * interval->position.at[i];
    }
    for (size_t cluster = 0; cluster < clustering->count; cluster++)
        for (size_t i = 0; i < DIMENSIONS && sums[cluster].instructions > 0; i++)
            clustering->centres[cluster].at[i] = sums[cluster].position.at[i] / sums[cluster].instructions;
}

/* The likelihood of the sample under round normal clusters of one variance, less a price for each parameter. */
static double score(const Clustering *clustering, Intervals sample, const Interval *sums)
{
    double count = (double)sample.count, clusters = (double)clustering->count, instructions = 0, extent = 0;
    VEC_EACH (interval, sample) {
        instructions += interval->instructions;
        extent += interval->instructions * squared_distance(&interval->position, &(Position){0});
    }
    double spread = clustering->distortion * count / fmax(count - clusters, 1);
    double variance = (spread + least_relative_variance * extent) / instructions / DIMENSIONS;
    double likelihood = -count * DIMENSIONS / 2 * log(variance) - DIMENSIONS * (count - clusters) / 2;
    for (const Interval *sum = sums; sum < sums + clustering->count; sum++)
        if (sum->instructions > 0)
            likelihood += count * sum->instructions / instructions * log(sum->instructions / instructions);
    return likelihood - clusters * (DIMENSIONS + 1) / 2 * log(count);
}

static void cluster(void *context, size_t index, Arena *kept, Arena *scratch)
{
    const Search *search = context;
    size_t wanted = search->fewest + index;
    uint64_t random = search->seed ^ (uint64_t)wanted << 32;
    Interval *sums = ARENA_NEW(scratch, Interval, wanted);
    Clustering best = {.distortion = INFINITY};
    for (size_t attempt = 0; attempt < ATTEMPTS; attempt++) {
        Clustering clustering = draw_centres(scratch, search->sample, wanted, &random);
        double before = INFINITY;
        for (size_t round = 0; round < MOST_ROUNDS; round++) {
            refine(&clustering, search->sample, sums);
            if (clustering.distortion >= before)
                break;
            before = clustering.distortion;
        }
        clustering.score = score(&clustering, search->sample, sums);
        best = clustering.distortion < best.distortion ? clustering : best;
    }
    best.centres = arena_copy(kept, best.centres, best.count * sizeof *best.centres);
    search->best[index] = best;
}

/* At random, since every nth interval could miss a phase that recurs. */
static Intervals take_sample(Arena *arena, Intervals all, uint64_t random)
{
    Intervals sample = {0};
    for (size_t i = 0; i < all.count; i++)
        if (next_random(&random) % (all.count - i) < MOST_SAMPLED - sample.count)
            VEC_PUSH(arena, sample, all.items[i]);
    return sample;
}

static const Clustering *choose(const Clustering *candidates, size_t count)
{
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        lowest = fmin(lowest, candidates[i].score);
        highest = fmax(highest, candidates[i].score);
    }
    size_t chosen = 0;
    while (chosen + 1 < count && candidates[chosen].score - lowest < enough_of_best * (highest - lowest))
        chosen++;
    return &candidates[chosen];
}

static RunPhases describe(Arena *arena, const Clustering *clustering, Intervals intervals)
{
    RunPhase *clusters = ARENA_NEW(arena, RunPhase, clustering->count);
    double *nearest = ARENA_NEW(arena, double, clustering->count), instructions = 0;
    VEC_EACH (interval, intervals) {
        double distance;
        size_t index = nearest_centre(clustering, &interval->position, &distance);
        if (!clusters[index].size++ || distance < nearest[index]) {
            nearest[index] = distance;
            clusters[index].interval = interval->number;
        }
        clusters[index].weight += interval->instructions;
        instructions += interval->instructions;
    }
    RunPhases phases = {0};
    for (const RunPhase *phase = clusters; phase < clusters + clustering->count; phase++)
        if (phase->size)
            VEC_PUSH(arena, phases, (RunPhase){phase->interval, phase->weight / instructions, phase->size});
    VEC_SORT(phases);
    return phases;
}

RunPhases find_phases(Arena *arena, Intervals intervals, PhaseRequest request)
{
    Search search = {.sample = take_sample(arena, intervals, request.seed), .seed = request.seed};
    /* With nearly a cluster for each interval, too few are left to tell the variance. */
    size_t sensible = (search.sample.count + 3) / 2;
    size_t most = request.is_exact || request.most_phases < sensible ? request.most_phases : sensible;
    search.fewest = request.is_exact ? most : 1;
    size_t count = most - search.fewest + 1;
    search.best = ARENA_NEW(arena, Clustering, count);
    Workers workers = {0};
    workers_run(&workers, count, cluster, &search);
    RunPhases phases = describe(arena, choose(search.best, count), intervals);
    workers_free(&workers);
    return phases;
}
