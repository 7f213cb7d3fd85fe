/* Formulas against plain arithmetic: their algebra, their sums, their spelling, and the fitter. */
#include "model/fit.h"
#include "model/least_squares.h"
#include "model/meaning.h"
#include "model/order.h"
#include "unit.h"

#include <math.h>

static const char *const names[] = {"n", "m"};

static bool is_near(double got, double want)
{
    return fabs(got - want) <= 1e-7 * (1 + fabs(want));
}

typedef struct {
    Formula formula;
    double value;
} Valued;

/* Whole and positive, so that every operation applies. */
static Valued random_formula(const double *values, int depth)
{
    if (!depth) {
        uint32_t choice = random_below(6);
        return choice < 2 ? (Valued){formula_variable(&arena, choice), values[choice]}
                          : (Valued){formula_number(&arena, choice), choice};
    }
    Valued a = random_formula(values, depth - 1), b = random_formula(values, (int)random_below((size_t)depth));
    Formula ratio = formula_divide(&arena, a.formula, b.formula);
    switch (random_below(6)) {
    case 0:
        return (Valued){formula_add(&arena, a.formula, b.formula), a.value + b.value};
    case 1:
        return (Valued){formula_multiply(&arena, a.formula, b.formula), a.value * b.value};
    case 2:
        return (Valued){formula_ceiling(&arena, ratio), ceil(a.value / b.value)};
    case 3:
        return (Valued){formula_plus(&arena, formula_floor(&arena, ratio), 1), floor(a.value / b.value) + 1};
    case 4:
        return (Valued){formula_subtract(&arena, a.formula, formula_floor(&arena, formula_times(&arena, ratio, -1))),
                        a.value - floor(-a.value / b.value)};
    default:
        return (Valued){formula_exponential(&arena, 2, formula_ceiling(&arena, formula_log2(&arena, a.formula))),
                        exp2(ceil(log2(a.value)))};
    }
}

static void test_algebra(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 3000; seed++) {
        const char *row = seed_random(seed);
        double values[MOST_VARIABLES] = {1 + random_below(40), 1 + random_below(9)};
        Valued made = random_formula(values, 3);
        CHECK(row, is_near(formula_value(made.formula, values), made.value));
        Formula fixed = formula_substitute(&arena, made.formula, 1, formula_number(&arena, values[1]));
        CHECK(row, !formula_mentions(fixed, 1) && is_near(formula_value(fixed, values), made.value));
        arena_free(&arena);
    }
}

enum { I = FIRST_LOOP_VARIABLE, J };

static Formula random_line(void)
{
    Formula line = formula_number(&arena, (int)random_below(9) - 4);
    const unsigned variables[] = {0, I, J};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        line = formula_add(&arena, line,
                           formula_times(&arena, formula_variable(&arena, variables[i]), (int)random_below(5) - 2));
    return line;
}

static void test_sums(void **state)
{
    (void)state;
    unsigned closed = 0;
    for (unsigned seed = 0; seed < 400; seed++) {
        const char *row = seed_random(seed);
        double values[MOST_VARIABLES] = {3 + random_below(12)}, want = 0;
        Formula summand =
            formula_multiply(&arena, random_line(),
                             one_in(4) ? formula_exponential(&arena, 2, formula_variable(&arena, J)) : random_line());
        const Condition *conditions = condition_new(&arena, random_line(), random_below(4), NULL);
        for (unsigned variable = I; variable <= J; variable++)
            conditions = condition_new(
                &arena, formula_subtract(&arena, formula_variable(&arena, 0), formula_variable(&arena, variable)),
                ABOVE_ZERO, conditions);
        for (int cell = 0, n = (int)values[0]; cell < n * n; cell++) {
            values[J] = cell % n;
            values[I] = (cell - values[J]) / n;
            want += condition_holds(*conditions->next->next, values) ? formula_value(summand, values) : 0;
        }
        Summation summation = {.arena = &arena, .sizes = values};
        Formula sum;
        if (sum_over(&summation, summand, loop_variables(2), conditions, &sum) && !summation.drops_rounding) {
            CHECK(row, fabs(formula_value(sum, values) - want) < 1e-4);
            closed++;
        }
        arena_free(&arena);
    }
    CHECK("most have closed forms", closed > 380);
}

static Order parsed(const char *text)
{
    Order order;
    CHECK(text, order_parse(&arena, text, names, COUNT_OF(names), &order));
    return order;
}

static void test_orders(void **state)
{
    (void)state;
    static const char *const rising[] = {"1/n",      "1",          "log(n)", "n^0.5", "n",
                                         "n*log(n)", "n*log(n)^2", "n^2",    "n^2*m", "m*2^n"};
    static const char *const others[] = {"2^n", "1.62^n", "n*2^n", "n + m", "n^2/m"}, *const wrong[] = {
                                                                                          "",   "k",     "n^",
                                                                                          "n*", "log(n", "nm",
                                                                                          "2^", "n n",   "O(n"};
    for (size_t i = 0; i + 1 < COUNT_OF(rising); i++) {
        check_text(rising[i], order_text(&arena, parsed(rising[i]), names), rising[i]);
        CHECK(rising[i], order_is_within(parsed(rising[i]), parsed(rising[i + 1])));
        CHECK(rising[i], !i || !order_is_within(parsed(rising[i + 1]), parsed(rising[i])));
    }
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        Order order = parsed(others[i]);
        Formula formula = {0};
        VEC_EACH (term, order)
            formula = formula_add(&arena, formula, formula_of_order_term(&arena, term));
        check_text(others[i], order_text(&arena, order_of(&arena, formula), names), others[i]);
    }
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        CHECK(wrong[i], !order_parse(&arena, wrong[i], names, COUNT_OF(names), &(Order){0}));
    arena_free(&arena);
}

static Fit fit_five(const double *sizes, const double *values)
{
    Grid *grid = ARENA_NEW(&arena, Grid, 1);
    Error err;
    CHECK(err.message, least_squares_load(&err));
    for (size_t i = 0; i < 5; i++)
        CHECK(err.message, grid_add(grid, "n", sizes[i], &err));
    return fit_series(fitter_new(&arena, grid), values);
}

static void test_fits(void **state)
{
    (void)state;
    static const double doubling[] = {100, 200, 400, 800, 1600}, near[] = {10, 20, 30, 40, 60};
    static const struct {
        const char *name;
        const double *sizes;
        double values[5];
        const char *formula, *order; /* NULL if any will do */
    } cases[] = {
        {"pairs", doubling, {4950, 19900, 79800, 319600, 1279200}, "n^2/2 - n/2", "n^2"},
        {"triples", near, {120, 1140, 4060, 9880, 34220}, "n^3/6 - n^2/2 + n/3", "n^3"},
        {"subsets", near, {0x1p10, 0x1p20, 0x1p30, 0x1p40, 0x1p60}, "2^n", "2^n"},
        {"halvings", doubling, {7, 8, 9, 10, 11}, NULL, "log(n)"},
        {"one step is no exponential", near, {0, 0, 0, 0, 90}, NULL, "1"},
        {"digits", doubling, {30, 30, 30, 30, 40}, NULL, "1"},
        {"a drift", doubling, {261, 270, 281, 293, 305}, NULL, "1"},
        {"a late start", doubling, {5616, 5616, 6728, 13128, 25928}, "16*n + 328", "n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Formula formula = fit_five(cases[i].sizes, cases[i].values).formula;
        check_text(cases[i].name, order_text(&arena, order_of(&arena, formula), names), cases[i].order);
        if (cases[i].formula)
            check_text(cases[i].name, formula_text(&arena, formula, names, 9), cases[i].formula);
    }
    unsigned wrong = 0;
    for (unsigned seed = 0; seed < 300; seed++) {
        seed_random(seed);
        double values[5], power = seed % 3;
        for (size_t i = 0; i < 5; i++)
            values[i] = round(1000 * pow(doubling[i], power) * (0.99 + 0.02 * erand48(random_state)));
        wrong +=
            shape_compare(order_of(&arena, fit_five(doubling, values).formula).items->in[0], (Shape){0, power, 0}) != 0;
        arena_free(&arena);
    }
    CHECK("noise of 1% seldom changes the order", wrong <= 3);
}

/* Whatever a file holds, its nodes can be asked about. */
static void test_random_graphs(void **state)
{
    (void)state;
    enum { NODES = 40 };
    for (unsigned seed = 0; seed < 3000; seed++) {
        const char *row = seed_random(seed);
        Buffer bytes = {.arena = &arena};
        put_bytes(&bytes, &(StoredTerms){.node_count = NODES}, sizeof(StoredTerms));
        for (size_t i = 0; i < NODES; i++) {
            StoredNode node = {.next = random_below(2 * NODES),
                               .kind = i ? random_below(NODE_KINDS) : CONTEXT_ROOT,
                               .value = random_below(16)};
            for (size_t j = 0; j < 3; j++)
                node.operands[j] = one_in(4) ? 2 * random_below(5) + 1 : 2 * random_below(i + 1);
            put_bytes(&bytes, &node, sizeof node);
        }
        memset(put_space(&bytes, 2 * NODES), 0, 2 * NODES);
        TermGraph graph = {.arena = &arena}, cut = graph;
        CHECK(row, !terms_add(&cut, (Slice){bytes.data, random_below(bytes.size)}) &&
                       terms_add(&graph, buffer_slice(&bytes)));
        Grid grid = {{""}, {{{2}, 1}}, 1};
        Meanings *meanings = meanings_new(&arena, &graph, &grid, 0);
        VEC_EACH (node, graph.nodes)
            if ((*node)->kind < CONTEXT_ROOT)
                value_at(meanings, (TermOperand){.node = *node}, *node, DOUBT_SIZE);
            else if (is_context(*node))
                region_of(meanings, *node);
        arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_algebra), cmocka_unit_test(test_sums),
                                       cmocka_unit_test(test_orders), cmocka_unit_test(test_fits),
                                       cmocka_unit_test(test_random_graphs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
