/* derived.c: each event is summed over the passes and the ranks that come to it, and the sum is held against its count.
 *
 * The heap's peak is found by walking the allocations and releases in the order in which they first happened. A block
 * that is released within a loop's pass counts once, and one that outlives the loop counts for every pass. */
#include "model/derived.h"
#include "model/meaning.h"

#include <math.h>

enum { DIGITS = 6 };

/* A function's cost in one metric. */
typedef struct {
    const char *function, *file;
    GrowthMetric metric;
    Formula formula;
    double count;
    Doubt doubt;
    bool drops_rounding;
    const char *caveat;
    const TermNode *leader;
    Formula leading;
} Account;

typedef struct {
    Growth *growth;
    Arena *arena;
    size_t ranks; /* the index of that parameter, or the grid's count */
    double sizes[MOST_VARIABLES];
    Meanings *meanings;
    VEC(Account) accounts;
    Keys account_keys;
} Deriver;

typedef struct {
    Formula formula;
    Doubt doubt;
    bool drops_rounding;
    const char *caveat; /* or NULL */
} Amount;

static void note_at(Deriver *deriver, const TermNode *node, const char *text)
{
    growth_note(deriver->growth, arena_printf(deriver->arena, "%s:%u: %s.", node->file, node->line, text));
}

static const char *doubt_text(DoubtKind kind)
{
    static const char *const texts[] = {
        [DOUBT_CONTROL] = "control depends on data",
        [DOUBT_SIZE] = "the size depends on data",
        [DOUBT_CALLER] = "this function is called by code that is not instrumented, or starts a thread",
        [DOUBT_JUMP] = "control depends on a jump that cannot be followed",
        [DOUBT_EXIT] = "what follows this loop depends on how it is left",
        [DOUBT_RECURSION] = "this recursion has no closed form",
        [DOUBT_NO_CLOSED_FORM] = "the sum over this loop has no closed form",
        [DOUBT_MISMATCH] = "the formula disagrees with what the run counted, so something here depends on data",
        [DOUBT_POINTER] = "calls of this library function through a pointer are not counted",
    };
    return texts[kind];
}

static const char *condition_text(const Deriver *deriver, Condition condition)
{
    static const char *const relations[] = {">", ">=", "==", "!="};
    Arena *arena = deriver->arena;
    Formula left = {0};
    for (size_t i = 0; i < condition.formula.count; i++)
        if (condition.formula.terms[i].coefficient > 0)
            left = formula_add(arena, left, formula_term(condition.formula, i));
    const char *const *names = deriver->growth->grid.names;
    return arena_printf(arena, "%s %s %s", formula_text(arena, left, names, DIGITS), relations[condition.relation],
                        formula_text(arena, formula_subtract(arena, left, condition.formula), names, DIGITS));
}

enum { OFFSETS = 24, SCALES = 3 };

/* Samples of the sizes beyond the run's: each larger alone, and then all together. They have all small remainders, and
 * include powers of two. Ranks grow more slowly, so that there is work for them. The last sample is a large one. */
static bool larger_sizes(const Deriver *deriver, size_t number, double sizes[MOST_PARAMETERS])
{
    size_t count = deriver->growth->grid.count, choice = number / OFFSETS / SCALES, scale = number / OFFSETS % SCALES;
    size_t offset = number % OFFSETS;
    for (size_t p = 0; p < MOST_PARAMETERS; p++) {
        double size = deriver->sizes[p], power = exp2(ceil(log2(size)));
        bool is_ranks = p == deriver->ranks, grows = choice == count || choice == deriver->ranks || choice == p;
        double start = scale == 0 ? size : power * (scale == 1 ? (is_ranks ? 2 : 8) : is_ranks ? 64 : 65536);
        sizes[p] = !grows ? size : start + (double)(is_ranks ? (scale ? offset / 8 : 0) : offset);
    }
    return choice <= count;
}

/* Gives one of those that larger sizes can break, or NULL. */
static const char *note_assumptions(Deriver *deriver, const Summation *summation, const TermNode *node)
{
    const char *caveat = NULL;
    double sizes[MOST_PARAMETERS];
    VEC_EACH (assumption, summation->assumptions)
        for (size_t i = 0; larger_sizes(deriver, i, sizes); i++)
            if (!condition_holds(*assumption, sizes)) {
                caveat = arena_printf(deriver->arena, "only while %s", condition_text(deriver, *assumption));
                note_at(deriver, node, arena_printf(deriver->arena, "the formulas hold %s", caveat));
            }
    return caveat;
}

static Amount sum_region(Deriver *deriver, Region region, Value each, const TermNode *node, Summation *summation)
{
    Arena *arena = deriver->arena;
    *summation = (Summation){.arena = arena, .sizes = deriver->sizes};
    Amount amount = {.doubt = region.doubt.kind ? region.doubt : each.doubt};
    if (amount.doubt.kind) {
        amount.doubt.node = amount.doubt.node ? amount.doubt.node : node;
        return amount;
    }
    Formula ranks = deriver->ranks < deriver->growth->grid.count ? formula_variable(arena, (unsigned)deriver->ranks)
                                                                 : formula_number(arena, 1);
    const Condition *conditions =
        condition_new(arena, formula_subtract(arena, ranks, formula_variable(arena, RANK_VARIABLE)), ABOVE_ZERO,
                      conditions_join(arena, each.conditions, region.conditions));
    if (!sum_over(summation, formula_multiply(arena, region.times, each.formula),
                  loop_variables(region.depth) | (VariableSet)1 << RANK_VARIABLE, conditions, &amount.formula))
        return (Amount){.doubt = {DOUBT_NO_CLOSED_FORM, region.loop ? region.loop : node}};
    amount.drops_rounding = summation->drops_rounding;
    return amount;
}

static bool agrees(const Deriver *deriver, Formula formula, double count)
{
    return fabs(formula_value(formula, deriver->sizes) - count) <= 1e-6 + 1e-12 * count;
}

static void add_to_account(Deriver *deriver, const TermNode *event, GrowthMetric metric, Amount amount, double count)
{
    Arena *arena = deriver->arena;
    uint32_t id =
        key_number(arena, &deriver->account_keys, KEY_OF((uintptr_t)event->function, (uintptr_t)event->file, metric));
    if (id == deriver->accounts.count)
        VEC_PUSH(arena, deriver->accounts,
                 (Account){.function = event->function, .file = event->file, .metric = metric});
    Account *account = &deriver->accounts.items[id];
    account->count += count;
    if (amount.doubt.kind) {
        account->doubt = account->doubt.kind ? account->doubt : amount.doubt;
        note_at(deriver, amount.doubt.node, doubt_text(amount.doubt.kind));
        return;
    }
    account->formula = formula_add(arena, account->formula, amount.formula);
    account->drops_rounding |= amount.drops_rounding;
    account->caveat = amount.caveat ? amount.caveat : account->caveat;
    int order = order_compare(order_of(arena, amount.formula), order_of(arena, account->leading));
    if (!account->leader || order > 0 || (order == 0 && count > formula_value(account->leading, deriver->sizes))) {
        account->leader = event;
        account->leading = amount.formula;
    }
}

static void add_event(Deriver *deriver, const TermNode *event, GrowthMetric metric, Value each, double count)
{
    Summation summation;
    Region region = region_of(deriver->meanings, outer_context(event));
    Amount amount = sum_region(deriver, region, each, event, &summation);
    if (!amount.doubt.kind && !agrees(deriver, amount.formula, count))
        amount.doubt = (Doubt){amount.drops_rounding ? DOUBT_NO_CLOSED_FORM : DOUBT_MISMATCH, event};
    if (!amount.doubt.kind)
        amount.caveat = note_assumptions(deriver, &summation, region.loop ? region.loop : event);
    add_to_account(deriver, event, metric, amount, count);
}

/* Nothing is sent to MPI_PROC_NULL, which is negative. A remainder, as in a ring, never is. */
static void add_message(Deriver *deriver, const TermNode *event)
{
    Arena *arena = deriver->arena;
    Value bytes = value_at(deriver->meanings, event->operands[1], event, DOUBT_SIZE);
    Value destination = value_at(deriver->meanings, event->operands[2], event, DOUBT_CONTROL);
    bytes.conditions = conditions_join(arena, destination.conditions, bytes.conditions);
    if (!formula_find(destination.formula, atom_is_rounding, NULL))
        bytes.conditions = condition_new(arena, destination.formula, AT_LEAST_ZERO, bytes.conditions);
    Value one = {.formula = formula_number(arena, 1), .conditions = bytes.conditions};
    if (event->value)
        one = bytes = (Value){.doubt = {DOUBT_CONTROL, event}};
    add_event(deriver, event, METRIC_MPI_MESSAGES, one, (double)event->count);
    add_event(deriver, event, METRIC_MPI_BYTES, bytes, (double)event->bytes);
}

/* The formulas know nothing of code that did not run. */
static void note_other_way(Deriver *deriver, const TermNode *branch)
{
    Meanings *meanings = deriver->meanings;
    if (branch->value & BRANCH_IS_CHECK || !is_one_way(meanings, branch) ||
        region_of(meanings, outer_context(branch)).doubt.kind)
        return;
    if (!is_symbolic(meanings, branch)) {
        note_at(deriver, branch,
                region_of(meanings, branch).doubt.kind
                    ? doubt_text(DOUBT_CONTROL)
                    : "control depends on data; the formulas are for the way that it went");
        return;
    }
    Summation summation;
    Amount other = sum_region(deriver, region_of_other_way(meanings, branch),
                              (Value){.formula = formula_number(deriver->arena, 1)}, branch, &summation);
    double sizes[MOST_PARAMETERS];
    bool is_taken = false;
    /* What never happens in the run can still happen in it by way of other terms, which have branches of their own. */
    for (size_t i = 0; !other.doubt.kind && agrees(deriver, other.formula, 0) && larger_sizes(deriver, i, sizes); i++) {
        is_taken |= formula_value(other.formula, sizes) > 0;
        VEC_EACH (assumption, summation.assumptions)
            is_taken |= !condition_holds(*assumption, sizes);
    }
    if (is_taken)
        note_at(deriver, branch,
                "at other sizes this can go a way that it never did in this run, and which the formulas lack");
}

typedef enum { NEVER, AT_FAR_SIZES, AT_NEAR_SIZES } Occurrence;

/* When the condition holds in some pass of the region. The sum is made anew where its assumptions fail. */
static Occurrence occurrence_of(const Deriver *deriver, Region region, Value value, const TermNode *user)
{
    Arena scratch = {0};
    Deriver sample = *deriver;
    Summation summation;
    Occurrence found = NEVER;
    sample.arena = &scratch;
    Amount times = sum_region(&sample, region, value, user, &summation);
    for (size_t i = 0; !times.doubt.kind && found != AT_NEAR_SIZES && larger_sizes(deriver, i, sample.sizes); i++) {
        bool is_stale = false;
        VEC_EACH (assumption, summation.assumptions)
            is_stale |= !condition_holds(*assumption, sample.sizes);
        if (is_stale)
            times = sum_region(&sample, region, value, user, &summation);
        if (!times.doubt.kind && !times.drops_rounding && formula_value(times.formula, sample.sizes) > 0.5)
            found = i / OFFSETS % SCALES == SCALES - 1 ? AT_FAR_SIZES : AT_NEAR_SIZES;
    }
    arena_free(&scratch);
    return found;
}

/* Of a term, by a context or an event. */
typedef struct {
    const TermNode *user;
    const Condition *conditions;
    unsigned count; /* of earlier ones by that user, under other conditions */
} Use;

/* Nested choices can use one term in exponentially many ways. */
enum { MOST_USES = 8 };

/* A term that soon leaves its range becomes data. */
static void check_range(Deriver *deriver, TermNode *term, Use use)
{
    const TermNode *user = use.user;
    Arena *arena = deriver->arena;
    Value value = value_at(deriver->meanings, term->operands[0], user, DOUBT_SIZE);
    Region region = region_of(deriver->meanings, outer_context(user));
    region.conditions = conditions_join(arena, use.conditions, region.conditions);
    int64_t bits = term->operands[2].number;
    Formula excesses[] = {formula_times(arena, value.formula, -1),
                          formula_plus(arena, value.formula, 1 - exp2((double)bits))};
    for (size_t i = 0; i < (bits < AMPLE_BITS ? 2U : 1U); i++) {
        Value outside = {value.doubt, formula_number(arena, 1),
                         condition_new(arena, excesses[i], ABOVE_ZERO, value.conditions), NULL};
        Occurrence occurrence = occurrence_of(deriver, region, outside, user);
        const char *trouble = i ? "too large for its type" : "negative";
        if (occurrence == AT_NEAR_SIZES) {
            term->operands[0] = (TermOperand){0};
            note_at(deriver, user, arena_printf(arena, "an integer can be %s here, and so is taken for data", trouble));
        } else if (occurrence == AT_FAR_SIZES) {
            note_at(deriver, user, arena_printf(arena, "the formulas hold only while no integer here is %s", trouble));
        }
    }
}

/* What must hold, beyond what does already, for an operand of a term to be used. */
static Use use_of_operand(Deriver *deriver, const TermNode *node, size_t place, Use use)
{
    Arena *arena = deriver->arena;
    if (!place || (node->kind != TERM_SELECTION && node->kind != TERM_GUARDED))
        return use;
    TermOperand chooser = node->kind == TERM_SELECTION ? node->operands[0] : (TermOperand){.node = (TermNode *)node};
    Value value = value_at(deriver->meanings, chooser, use.user, DOUBT_SIZE);
    use.conditions = conditions_join(arena, value.conditions, use.conditions);
    if (node->kind == TERM_SELECTION && !value.doubt.kind)
        use.conditions = condition_new(arena, formula_times(arena, value.formula, place == 1 ? 1 : -1),
                                       place == 1 ? ABOVE_ZERO : AT_LEAST_ZERO, use.conditions);
    return use;
}

/* `checked` has the latest use for which each term was. One with no conditions covers all others by its user. */
static void check_operands(Deriver *deriver, const TermNode *node, Use outer, Use *checked)
{
    for (size_t i = 0; i < COUNT_OF(node->operands); i++) {
        TermNode *term = node->operands[i].node;
        if (!term || term->kind >= CONTEXT_ROOT)
            continue;
        Use use = use_of_operand(deriver, node, i, outer), *latest = &checked[term->index];
        if (latest->user == use.user &&
            (!latest->conditions || latest->conditions == use.conditions || ++latest->count > MOST_USES))
            continue;
        use.count = latest->user == use.user ? latest->count : 0;
        *latest = use;
        check_operands(deriver, term, use, checked);
        if (term->kind == TERM_SUM && term->operands[2].is_number)
            check_range(deriver, term, use);
    }
}

/* Formulas neither wrap around nor round towards zero, so the meanings are those that remain once the terms which would
 * have to are known. */
static void find_meanings(Deriver *deriver, const TermGraph *graph)
{
    Use *checked = ARENA_NEW(deriver->arena, Use, graph->nodes.count);
    deriver->meanings = meanings_new(deriver->arena, graph, &deriver->growth->grid, deriver->ranks);
    VEC_EACH (node, graph->nodes)
        if ((*node)->kind >= CONTEXT_ROOT)
            check_operands(deriver, *node, (Use){.user = *node}, checked);
    deriver->meanings = meanings_new(deriver->arena, graph, &deriver->growth->grid, deriver->ranks);
}

static void add_pointed_function(Deriver *deriver, const TermNode *event)
{
    Amount unknown = {.doubt = {DOUBT_POINTER, event}};
    if (event->value == POINTED_SENDER) {
        add_to_account(deriver, event, METRIC_MPI_MESSAGES, unknown, 0);
        add_to_account(deriver, event, METRIC_MPI_BYTES, unknown, 0);
    } else if (event->value == POINTED_ALLOCATOR) {
        add_to_account(deriver, event, METRIC_ALLOCATED_BYTES, unknown, 0);
    }
}

static void add_events(Deriver *deriver, const TermGraph *graph)
{
    VEC_EACH (each, graph->nodes) {
        const TermNode *node = *each;
        Value fixed = {.formula = formula_number(deriver->arena, node->kind == EVENT_FLOPS ? node->value : 1)};
        if (node->kind == EVENT_ITERATION)
            add_event(deriver, node, METRIC_ITERATIONS, fixed, (double)node->count);
        else if (node->kind == EVENT_FLOPS)
            add_event(deriver, node, METRIC_FLOPS, fixed, (double)node->count * node->value);
        else if (node->kind == EVENT_ALLOCATION)
            add_event(deriver, node, METRIC_ALLOCATED_BYTES,
                      value_at(deriver->meanings, node->operands[1], node, DOUBT_SIZE), (double)node->bytes);
        else if (node->kind == EVENT_MESSAGE)
            add_message(deriver, node);
        else if (node->kind == EVENT_UNOBSERVED && node->value)
            add_pointed_function(deriver, node);
        else if (node->kind == EVENT_UNOBSERVED)
            note_at(deriver, node,
                    arena_printf(deriver->arena, "%s is not instrumented, and is in no formula", node->function));
        else if (node->kind == CONTEXT_BRANCH)
            note_other_way(deriver, node);
    }
}

typedef struct {
    const TermNode *allocation;
    size_t end; /* the index of its first release */
    Amount amount;
} Holding;

/* In one rank, and in the first pass of the loops that it does not outlive. */
static Holding holding_of(Deriver *deriver, const TermGraph *graph, const TermNode *allocation, Formula rank)
{
    Arena *arena = deriver->arena;
    Holding holding = {allocation, SIZE_MAX, {.caveat = NULL}};
    unsigned depth = 0;
    for (size_t i = graph->nodes.count; i-- > allocation->index;) {
        const TermNode *node = graph->nodes.items[i];
        if (node->kind == EVENT_RELEASE && node->operands[1].node == allocation) {
            holding.end = i;
            depth = shared_depth(deriver->meanings, outer_context(allocation), outer_context(node));
        }
    }
    Region region = region_of(deriver->meanings, outer_context(allocation));
    Value size = value_at(deriver->meanings, allocation->operands[1], allocation, DOUBT_SIZE);
    region.conditions = conditions_join(arena, size.conditions, region.conditions);
    size.conditions = NULL;
    for (unsigned variable = RANK_VARIABLE; variable < FIRST_LOOP_VARIABLE + depth && !region.doubt.kind; variable++) {
        Formula value = variable == RANK_VARIABLE ? rank : (Formula){0};
        const Condition *fixed = condition_new(arena, formula_variable(arena, variable), IS_ZERO, NULL);
        for (const Condition *old = region.conditions; old; old = old->next)
            fixed =
                condition_new(arena, formula_substitute(arena, old->formula, variable, value), old->relation, fixed);
        region.conditions = fixed;
        region.times = formula_substitute(arena, region.times, variable, value);
        size.formula = formula_substitute(arena, size.formula, variable, value);
    }
    Summation summation;
    holding.amount = sum_region(deriver, region, size, allocation, &summation);
    holding.amount.caveat = note_assumptions(deriver, &summation, allocation);
    return holding;
}

typedef VEC(Holding) Holdings;

static bool is_live_at(const Holding *holding, const Holding *moment)
{
    return holding <= moment && holding->end > moment->allocation->index;
}

/* Gives the moment of the peak for large sizes. Others that can be higher at some sizes join the formula. */
static const Holding *find_peak(Deriver *deriver, Holdings holdings, Amount *peak)
{
    Arena *arena = deriver->arena;
    const Holding *highest = NULL;
    double sizes[MOST_PARAMETERS];
    VEC_EACH (moment, holdings) {
        if (moment->amount.doubt.kind && !peak->doubt.kind)
            peak->doubt = moment->amount.doubt;
        peak->caveat = moment->amount.caveat ? moment->amount.caveat : peak->caveat;
        size_t next = moment < &VEC_LAST(holdings) ? moment[1].allocation->index : SIZE_MAX;
        Formula live = {0};
        bool precedes_release = next == SIZE_MAX;
        for (const Holding *holding = holdings.items; holding <= moment; holding++)
            if (is_live_at(holding, moment)) {
                live = formula_add(arena, live, holding->amount.formula);
                precedes_release |= holding->end < next;
            }
        if (!precedes_release)
            continue;
        double excess = formula_value(live, deriver->sizes) - formula_value(peak->formula, deriver->sizes);
        bool is_above = excess > 0, is_below = excess < 0;
        for (size_t i = 0; larger_sizes(deriver, i, sizes); i++) {
            excess = formula_value(live, sizes) - formula_value(peak->formula, sizes);
            is_above |= excess > 0;
            is_below |= excess < 0;
        }
        highest = excess > 0 || !highest ? moment : highest;
        if (is_above)
            peak->formula = is_below ? formula_maximum(arena, peak->formula, live) : live;
    }
    return highest;
}

static GrowthRow row_of(Deriver *deriver, const Account *account)
{
    Arena *arena = deriver->arena;
    const TermNode *node = account->doubt.kind ? account->doubt.node : account->leader;
    GrowthRow row = {.module = "",
                     .function = account->function,
                     .metric = account->metric,
                     .has_formula = !account->doubt.kind,
                     .formula = account->formula,
                     .counts = arena_copy(arena, &account->count, sizeof account->count),
                     .place = node ? (GrowthPlace){node->file, node->line, 0} : (GrowthPlace){0}};
    if (account->drops_rounding) {
        row.formula = formula_unrounded(arena, row.formula, deriver->sizes);
        row.remark = "for sizes that divide evenly, as in this run";
    }
    if (account->caveat)
        row.remark = row.remark ? arena_printf(arena, "%s, and %s", row.remark, account->caveat) : account->caveat;
    if (account->doubt.kind && row.formula.count)
        row.remark = arena_printf(arena, "%s; the rest is %s", doubt_text(account->doubt.kind),
                                  formula_text(arena, row.formula, deriver->growth->grid.names, DIGITS));
    else if (account->doubt.kind)
        row.remark = doubt_text(account->doubt.kind);
    return row;
}

/* Of the rank whose heap was highest, which is the only one in the graph. */
static void add_peak(Deriver *deriver, const TermGraph *graph, uint32_t rank)
{
    Arena *arena = deriver->arena;
    find_meanings(deriver, graph);
    bool is_last = rank && deriver->ranks < deriver->growth->grid.count && rank + 1 == deriver->sizes[deriver->ranks];
    Formula which = is_last ? formula_plus(arena, formula_variable(arena, (unsigned)deriver->ranks), -1)
                            : formula_number(arena, rank);
    Holdings holdings = {0};
    VEC_EACH (node, graph->nodes)
        if ((*node)->kind == EVENT_ALLOCATION)
            VEC_PUSH(arena, holdings, holding_of(deriver, graph, *node, which));
    Amount peak = {.caveat = NULL};
    const Holding *moment = find_peak(deriver, holdings, &peak);
    if (!moment)
        return;
    VEC_EACH (node, graph->nodes)
        if ((*node)->kind == EVENT_UNOBSERVED && (*node)->value >= POINTED_ALLOCATOR)
            peak.doubt = (Doubt){DOUBT_POINTER, *node};
    if (!peak.doubt.kind && !agrees(deriver, peak.formula, (double)graph->peak_bytes))
        peak.doubt = (Doubt){DOUBT_NO_CLOSED_FORM, moment->allocation};
    VEC_EACH (holding, holdings)
        if (!peak.doubt.kind && is_live_at(holding, moment))
            add_to_account(deriver, holding->allocation, METRIC_PEAK_BYTES, holding->amount,
                           formula_value(holding->amount.formula, deriver->sizes));
    Account total = {.metric = METRIC_PEAK_BYTES,
                     .formula = peak.doubt.kind ? (Formula){0} : peak.formula,
                     .count = (double)graph->peak_bytes,
                     .doubt = peak.doubt,
                     .caveat = peak.caveat};
    VEC_PUSH(arena, deriver->growth->rows, row_of(deriver, &total));
}

static void add_rows(Deriver *deriver)
{
    Arena *arena = deriver->arena;
    for (GrowthMetric metric = 0; metric < METRIC_COUNT; metric++) {
        Account total = {.metric = metric};
        bool has_rows = false;
        VEC_EACH (account, deriver->accounts) {
            if (account->metric != metric)
                continue;
            VEC_PUSH(arena, deriver->growth->rows, row_of(deriver, account));
            total.formula = formula_add(arena, total.formula, account->formula);
            total.count += account->count;
            total.doubt = total.doubt.kind ? total.doubt : account->doubt;
            total.drops_rounding |= account->drops_rounding;
            total.caveat = account->caveat ? account->caveat : total.caveat;
            has_rows = true;
        }
        if (has_rows && metric != METRIC_PEAK_BYTES)
            VEC_PUSH(arena, deriver->growth->rows, row_of(deriver, &total));
    }
}

void growth_derive(Growth *growth, const TermsOfRun *run)
{
    Deriver deriver = {.growth = growth, .arena = growth->arena, .ranks = run->ranks};
    growth->is_derived = true;
    grid_values(&growth->grid, 0, deriver.sizes);
    find_meanings(&deriver, &run->all);
    add_events(&deriver, &run->all);
    add_peak(&deriver, &run->highest, run->highest_rank);
    add_rows(&deriver);
}
