/* order.c: a formula's order is read from its trend, in which nothing is rounded and only variables have logarithms. */
#include "model/order.h"
#include "base/bytes.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Exponents are spelled with two decimals, and what is spelled alike is equal. */
#define SAME_EXPONENT 0.006

static int compare_exponents(double a, double b)
{
    return fabs(a - b) < SAME_EXPONENT ? 0 : a < b ? -1 : 1;
}

int shape_compare(Shape a, Shape b)
{
    int order = compare_exponents(a.rate, b.rate);
    order = order ? order : compare_exponents(a.power, b.power);
    return order ? order : compare_exponents(a.logs, b.logs);
}

double shape_value(Shape shape, double size)
{
    return exp2(shape.rate * size) * pow(size, shape.power) * pow(log2(size), shape.logs);
}

Formula formula_of_order_term(Arena *arena, const OrderTerm *term)
{
    Formula product = formula_number(arena, 1);
    for (unsigned i = 0; i < MOST_PARAMETERS; i++) {
        Shape shape = term->in[i];
        if (shape_compare(shape, (Shape){0}) == 0)
            continue;
        Formula size = formula_variable(arena, i);
        product = formula_multiply(arena, product, formula_exponential(arena, exp2(shape.rate), size));
        product = formula_multiply(arena, product, formula_power(arena, size, shape.power));
        product = formula_multiply(arena, product, formula_power(arena, formula_log2(arena, size), shape.logs));
    }
    return product;
}

static Formula trend_of_atom(Arena *arena, const Atom *atom, __attribute__((unused)) const void *context)
{
    if (atom->kind == ATOM_FLOOR || atom->kind == ATOM_CEILING || atom->kind == ATOM_MAXIMUM)
        return formula_add(arena, atom->argument, atom->other);
    if (atom->kind == ATOM_STEP)
        return formula_number(arena, 1);
    if (atom->kind != ATOM_GROUP && atom->kind != ATOM_LOG2)
        return formula_of_atom(arena, atom);
    Formula leading = leading_terms(arena, atom->argument), sum = {0};
    for (size_t i = 0; i < leading.count; i++) {
        Formula term = formula_times(arena, formula_term(leading, i), copysign(1, leading.terms[i].coefficient));
        if (atom->kind == ATOM_GROUP)
            return term;
        sum = formula_add(arena, sum, formula_log2(arena, term));
    }
    return sum;
}

static OrderTerm order_of_trend(const Term *term)
{
    OrderTerm order = {0};
    for (size_t i = 0; i < term->count; i++) {
        const Atom *atom = term->factors[i].atom;
        double exponent = term->factors[i].exponent;
        for (unsigned j = 0; j < MOST_PARAMETERS; j++) {
            if (!(atom->variables >> j & 1))
                continue;
            if (atom->kind == ATOM_EXPONENTIAL)
                order.in[j].rate += exponent * log2(atom->base);
            else
                *(atom->kind == ATOM_LOG2 ? &order.in[j].logs : &order.in[j].power) += exponent;
        }
    }
    return order;
}

static bool is_below_some(const OrderTerm *term, Order order)
{
    VEC_EACH (other, order) {
        unsigned i = 0;
        while (i < MOST_PARAMETERS && shape_compare(term->in[i], other->in[i]) <= 0)
            i++;
        if (i == MOST_PARAMETERS)
            return true;
    }
    return false;
}

static Shape overall_shape(const OrderTerm *term)
{
    Shape sum = {0};
    for (const Shape *shape = term->in; shape < term->in + MOST_PARAMETERS; shape++)
        sum = (Shape){sum.rate + shape->rate, sum.power + shape->power, sum.logs + shape->logs};
    return sum;
}

static int fastest_first(const void *left, const void *right)
{
    const OrderTerm *a = left, *b = right;
    int order = shape_compare(overall_shape(b), overall_shape(a));
    for (unsigned i = 0; !order && i < MOST_PARAMETERS; i++)
        order = shape_compare(b->in[i], a->in[i]);
    return order;
}

Order order_of(Arena *arena, Formula formula)
{
    VariableSet all = formula_variables(formula);
    bool is_trend = true;
    for (size_t i = 0; i < formula.count; i++)
        for (size_t j = 0; j < formula.terms[i].count; j++) {
            const Atom *atom = formula.terms[i].factors[j].atom;
            is_trend &= atom->kind == ATOM_VARIABLE;
        }
    Formula trend = is_trend ? formula : formula_rewrite(arena, formula, all, trend_of_atom, NULL);
    Order order = {ARENA_NEW(arena, OrderTerm, trend.count), 0, trend.count};
    for (size_t i = 0; i < trend.count; i++)
        order.items[i] = order_of_trend(&trend.terms[i]);
    qsort(order.items, trend.count, sizeof *order.items, fastest_first);
    for (size_t i = 0; i < trend.count; i++)
        if (!is_below_some(&order.items[i], order))
            order.items[order.count++] = order.items[i];
    return order;
}

bool order_is_within(Order order, Order limit)
{
    OrderTerm constant = {0};
    VEC_EACH (term, order)
        if (!is_below_some(term, limit) && !is_below_some(term, (Order){&constant, 1, 1}))
            return false;
    return true;
}

int order_compare(Order a, Order b)
{
    return shape_compare(a.count ? overall_shape(a.items) : (Shape){0}, b.count ? overall_shape(b.items) : (Shape){0});
}

Formula leading_terms(Arena *arena, Formula formula)
{
    Order whole = order_of(arena, formula);
    Formula leading = {0};
    for (size_t i = 0; i < formula.count; i++) {
        Order own = order_of(arena, formula_term(formula, i));
        bool leads = false;
        VEC_EACH (term, whole)
            leads |= is_below_some(term, own);
        if (leads)
            leading = formula_add(arena, leading, formula_term(formula, i));
    }
    return leading;
}

static const char *with_factor(Arena *arena, const char *text, const char *factor, double exponent)
{
    if (compare_exponents(exponent, 0) == 0)
        return text;
    const char *before = exponent > 0 ? (*text ? "*" : "") : (*text ? "/" : "1/");
    exponent = round(fabs(exponent) * 100) / 100;
    return arena_printf(arena, "%s%s%s%s", text, before, factor,
                        exponent == 1 ? "" : arena_printf(arena, "^%g", exponent));
}

static const char *term_text(Arena *arena, const OrderTerm *term, const char *const *names)
{
    const char *text = "";
    for (int sign = 1; sign >= -1; sign -= 2)
        for (unsigned i = 0; i < MOST_PARAMETERS; i++) {
            Shape shape = term->in[i];
            if (shape.power * sign > 0)
                text = with_factor(arena, text, names[i], shape.power);
            if (shape.logs * sign > 0)
                text = with_factor(arena, text, arena_printf(arena, "log(%s)", names[i]), shape.logs);
            if (shape.rate * sign > 0)
                text = with_factor(arena, text, arena_printf(arena, "%.3g^%s", exp2(fabs(shape.rate)), names[i]), sign);
        }
    return *text ? text : "1";
}

const char *order_text(Arena *arena, Order order, const char *const *names)
{
    const char *text = NULL;
    VEC_EACH (term, order)
        text =
            text ? arena_printf(arena, "%s + %s", text, term_text(arena, term, names)) : term_text(arena, term, names);
    return text ? text : "1";
}

typedef struct {
    const char *at;
    const char *const *names;
    size_t name_count;
} Parser;

static bool take(Parser *parser, const char *word)
{
    parser->at += strspn(parser->at, " ");
    bool is_there = has_prefix(parser->at, word);
    parser->at += is_there ? strlen(word) : 0;
    return is_there;
}

static bool take_number(Parser *parser, double *number)
{
    if (!take(parser, "") || !isdigit((unsigned char)*parser->at))
        return false;
    char *end;
    *number = strtod(parser->at, &end);
    parser->at = end;
    return *number > 0 && isfinite(*number);
}

/* Gives the term's shape in the parameter that is named next, or NULL. */
static Shape *take_name(Parser *parser, OrderTerm *term)
{
    for (size_t i = 0; i < parser->name_count; i++) {
        Parser ahead = *parser;
        if (take(&ahead, parser->names[i]) && !isalnum((unsigned char)*ahead.at) && *ahead.at != '_') {
            *parser = ahead;
            return &term->in[i];
        }
    }
    return NULL;
}

static bool take_factor(Parser *parser, OrderTerm *term, double sign)
{
    double number = 1;
    Shape *shape;
    if (take_number(parser, &number)) {
        if (!take(parser, "^"))
            return true;
        if ((shape = take_name(parser, term)))
            shape->rate += sign * log2(number);
        return shape != NULL;
    }
    bool is_log = take(parser, "log(") || take(parser, "log2("), is_root = !is_log && take(parser, "sqrt(");
    if (!(shape = take_name(parser, term)) || ((is_log || is_root) && !take(parser, ")")) ||
        (take(parser, "^") && !take_number(parser, &number)))
        return false;
    *(is_log ? &shape->logs : &shape->power) += sign * (is_root ? number / 2 : number);
    return true;
}

bool order_parse(Arena *arena, const char *text, const char *const *names, size_t name_count, Order *order)
{
    Parser parser = {text, names, name_count};
    bool is_wrapped = take(&parser, "O(");
    *order = (Order){0};
    do {
        OrderTerm term = {0};
        for (int sign = 1; sign != 0; sign = take(&parser, "*") ? 1 : take(&parser, "/") ? -1 : 0)
            if (!take_factor(&parser, &term, sign))
                return false;
        VEC_PUSH(arena, *order, term);
    } while (take(&parser, "+"));
    return (!is_wrapped || take(&parser, ")")) && take(&parser, "") && !*parser.at;
}
