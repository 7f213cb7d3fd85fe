/* order.h: how fast a formula grows, apart from its coefficients and its lower terms. */
#ifndef INLAY_MODEL_ORDER_H
#define INLAY_MODEL_ORDER_H

#include "model/formula.h"

/* In one parameter n: 2^(rate*n) * n^power * log(n)^logs. */
typedef struct {
    double rate, power, logs;
} Shape;

typedef struct {
    Shape in[MOST_PARAMETERS];
} OrderTerm;

/* The terms that no other outgrows in every parameter, such as n and m for n + m + log(n). None for 0. */
typedef VEC(OrderTerm) Order;

int shape_compare(Shape a, Shape b);
double shape_value(Shape shape, double size);
Formula formula_of_order_term(Arena *arena, const OrderTerm *term);

Order order_of(Arena *arena, Formula formula);
/* Whether, however the parameters grow, `order` stays within a constant factor of `limit`. */
bool order_is_within(Order order, Order limit);

static inline bool formula_outgrows(Arena *arena, Formula fast, Formula slow)
{
    return !order_is_within(order_of(arena, fast), order_of(arena, slow));
}

/* A ranking for any two orders: by their growth when all the parameters grow together. */
int order_compare(Order a, Order b);
/* The formula's terms that are of its order. */
Formula leading_terms(Arena *arena, Formula formula);

/* As in "1", "n*log(n)", "n^2*m", "2^n" and "n + m". */
const char *order_text(Arena *arena, Order order, const char *const *names);
/* Reads that form. False if the text is none, or names no parameter of these. */
bool order_parse(Arena *arena, const char *text, const char *const *names, size_t name_count, Order *order);

#endif
