/* predictors.h: predictors of a branch's direction, of an indirect target, and of a return.
 *
 * Each function makes a prediction, learns the outcome, and gives whether it was wrong. */
#ifndef INLAY_TOOLS_PREDICTORS_H
#define INLAY_TOOLS_PREDICTORS_H

#include "lookup.h"

#include <stdbool.h>

typedef enum { PREDICTOR_BIMODAL, PREDICTOR_GSHARE, PREDICTOR_TAGE, PREDICTOR_COUNT } PredictorKind;

typedef struct {
    PredictorKind kind;
    unsigned bits;         /* of an index into the counters; at least LEAST_PREDICTOR_BITS */
    unsigned history_bits; /* for gshare; at most `bits` */
    size_t return_depth;   /* at least 1 */
} PredictorShape;

/* Each of TAGE's tables, and the table of targets, has an eighth as many entries as there are counters. */
enum { LEAST_PREDICTOR_BITS = 4, TABLE_FEWER_BITS = 3, TAGE_TABLES = 4, TAG_BITS = 12, PATH_BITS = 24 };

/* A counter says "taken" from 0 up. */
typedef struct {
    uint16_t tag; /* never 0 once it is in use */
    int8_t counter;
    int8_t usefulness;
} TaggedCounter;

typedef struct {
    uint64_t last;         /* by the branch's address */
    uint64_t key, by_path; /* by that and the path */
} TargetEntry;

typedef struct {
    uint64_t address, stack_pointer;
} ReturnEntry;

typedef struct {
    PredictorShape shape;
    uint64_t history; /* directions, the latest in bit 0 */
    uint64_t path;    /* a few bits from each of the latest indirect targets */
    int8_t *counters;
    TaggedCounter *tagged;
    TargetEntry *targets;
    ReturnEntry *returns; /* a ring */
    size_t top, return_count;
} Predictor;

static inline Predictor new_predictor(PredictorShape shape)
{
    size_t counters = (size_t)1 << shape.bits, entries = counters >> TABLE_FEWER_BITS;
    return (Predictor){
        .shape = shape,
        .counters = zeroed(counters, 1),
        .tagged = zeroed(TAGE_TABLES * entries, sizeof(TaggedCounter)),
        .targets = zeroed(entries, sizeof(TargetEntry)),
        .returns = zeroed(shape.return_depth, sizeof(ReturnEntry)),
    };
}

static inline void free_predictor(Predictor *predictor)
{
    free(predictor->counters);
    free(predictor->tagged);
    free(predictor->targets);
    free(predictor->returns);
}

static inline uint64_t low_bits(uint64_t value, unsigned count)
{
    return count < 64 ? value & ((1ULL << count) - 1) : value;
}

static inline uint64_t hash_branch(uint64_t address, uint64_t history)
{
    uint64_t mixed = (history * 0x9e3779b97f4a7c15) ^ address;
    return (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
}

static inline size_t table_index(const Predictor *predictor, uint64_t hash)
{
    return (size_t)(hash >> (64 - predictor->shape.bits + TABLE_FEWER_BITS));
}

static inline void nudge(int8_t *counter, bool is_up, int lowest, int highest)
{
    *counter = (int8_t)(*counter + (is_up & (*counter < highest)) - (!is_up & (*counter > lowest)));
}

static inline bool counter_is_wrong(Predictor *predictor, uint64_t index, bool taken)
{
    int8_t *counter = &predictor->counters[low_bits(index, predictor->shape.bits)];
    bool is_wrong = (*counter >= 0) != taken;
    nudge(counter, taken, -2, 1);
    return is_wrong;
}

/* The first of these entries that is of no use is taken over. If none is, they all age. */
static inline void take_entry(TaggedCounter **entries, const uint16_t *tags, size_t count, bool taken)
{
    for (size_t i = 0; i < count; i++)
        if (!entries[i]->usefulness) {
            *entries[i] = (TaggedCounter){tags[i], taken ? 0 : -1, 0};
            return;
        }
    for (size_t i = 0; i < count; i++)
        entries[i]->usefulness--;
}

/* The matching entry with the longest history predicts. A mistake makes an entry with a longer one. */
static inline bool tage_is_wrong(Predictor *predictor, uint64_t address, bool taken)
{
    static const unsigned history_lengths[TAGE_TABLES] = {4, 10, 26, 64};
    TaggedCounter *entries[TAGE_TABLES];
    uint16_t tags[TAGE_TABLES];
    size_t matched = 0; /* the predicting table, plus 1 */
    bool prediction = predictor->counters[low_bits(address, predictor->shape.bits)] >= 0, otherwise = prediction;
    for (size_t i = 0; i < TAGE_TABLES; i++) {
        uint64_t hash = hash_branch(address, low_bits(predictor->history, history_lengths[i]));
        entries[i] = &predictor->tagged[table_index(predictor, hash) * TAGE_TABLES + i];
        tags[i] = (uint16_t)(1 + low_bits(hash >> 24, TAG_BITS));
        if (entries[i]->tag == tags[i]) {
            matched = i + 1;
            otherwise = prediction;
            prediction = entries[i]->counter >= 0;
        }
    }
    if (matched) {
        nudge(&entries[matched - 1]->counter, taken, -4, 3);
        if (prediction != otherwise)
            nudge(&entries[matched - 1]->usefulness, prediction == taken, 0, 3);
    } else {
        counter_is_wrong(predictor, address, taken);
    }
    if (prediction != taken)
        take_entry(entries + matched, tags + matched, TAGE_TABLES - matched, taken);
    return prediction != taken;
}

static inline bool mispredicts_direction(Predictor *predictor, uint64_t address, bool taken)
{
    PredictorShape shape = predictor->shape;
    uint64_t history = shape.kind == PREDICTOR_GSHARE ? low_bits(predictor->history, shape.history_bits) : 0;
    bool is_wrong = shape.kind == PREDICTOR_TAGE ? tage_is_wrong(predictor, address, taken)
                                                 : counter_is_wrong(predictor, address ^ history, taken);
    predictor->history = predictor->history << 1 | taken;
    return is_wrong;
}

/* The guess is where the branch last went after the same path, or else where it last went. Only the bits of a target
 * within its page go into the path, since the others change from run to run. */
static inline bool mispredicts_target(Predictor *predictor, uint64_t address, uint64_t target)
{
    uint64_t key = hash_branch(address, predictor->path);
    TargetEntry *plain = &predictor->targets[table_index(predictor, hash_branch(address, 0))];
    TargetEntry *with_path = &predictor->targets[table_index(predictor, key)];
    bool is_known = with_path->key == key, is_wrong = (is_known ? with_path->by_path : plain->last) != target;
    plain->last = target;
    if (predictor->shape.kind != PREDICTOR_BIMODAL && (is_known || is_wrong)) {
        with_path->key = key;
        with_path->by_path = target;
    }
    predictor->path = low_bits(predictor->path << 4 ^ low_bits(target, 12), PATH_BITS);
    return is_wrong;
}

static inline void pop_return(Predictor *predictor)
{
    predictor->top = (predictor->top ? predictor->top : predictor->shape.return_depth) - 1;
    predictor->return_count--;
}

/* Calls whose frames are gone returned unobserved, or were left by longjmp. They must not spoil all later returns. */
static inline void drop_finished_calls(Predictor *predictor, uint64_t stack_pointer, uint64_t unless_to)
{
    while (predictor->return_count && predictor->returns[predictor->top].stack_pointer <= stack_pointer &&
           predictor->returns[predictor->top].address != unless_to)
        pop_return(predictor);
}

static inline void push_return(Predictor *predictor, uint64_t address, uint64_t stack_pointer)
{
    drop_finished_calls(predictor, stack_pointer, 0);
    predictor->top = predictor->top + 1 < predictor->shape.return_depth ? predictor->top + 1 : 0;
    predictor->returns[predictor->top] = (ReturnEntry){address, stack_pointer};
    predictor->return_count += predictor->return_count < predictor->shape.return_depth;
}

static inline bool mispredicts_return(Predictor *predictor, uint64_t target, uint64_t stack_pointer)
{
    drop_finished_calls(predictor, stack_pointer, target);
    if (!predictor->return_count || predictor->returns[predictor->top].address != target)
        return true;
    pop_return(predictor);
    return false;
}

#endif
