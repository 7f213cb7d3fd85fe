/* formula_text.c: a formula as people write it, and as most languages read it once ^ is their power. */
#include "model/order.h"

#include <math.h>

enum { GREATEST_DENOMINATOR = 5040 };

typedef struct {
    Arena *arena;
    const char *const *names;
    int digits;
} Speller;

/* Large numbers keep all their whole digits. */
static const char *number_text(const Speller *speller, double number)
{
    bool is_plain = number < 1e15 && (number == round(number) || number >= pow(10, speller->digits - 1));
    return is_plain ? arena_printf(speller->arena, "%.0f", number)
                    : arena_printf(speller->arena, "%.*g", speller->digits, number);
}

static bool is_one_word(Formula a)
{
    return a.count == 1 && a.terms->coefficient == 1 && a.terms->count == 1 && a.terms->factors->exponent == 1;
}

static const char *factor_text(const Speller *speller, const Atom *atom, double exponent)
{
    static const char *const functions[] = {[ATOM_GROUP] = "",      [ATOM_FLOOR] = "floor", [ATOM_CEILING] = "ceil",
                                            [ATOM_MAXIMUM] = "max", [ATOM_STEP] = "step",   [ATOM_LOG2] = "log2"};
    Arena *arena = speller->arena;
    const char *text = formula_text(arena, atom->argument, speller->names, speller->digits);
    if (atom->kind == ATOM_EXPONENTIAL)
        return arena_printf(arena, is_one_word(atom->argument) ? "%.7g^%s" : "%.7g^(%s)", pow(atom->base, exponent),
                            text);
    if (atom->kind == ATOM_MAXIMUM)
        text = arena_printf(arena, "%s, %s", text, formula_text(arena, atom->other, speller->names, speller->digits));
    text = atom->kind == ATOM_VARIABLE ? speller->names[atom->variable]
                                       : arena_printf(arena, "%s(%s)", functions[atom->kind], text);
    return exponent == 1 ? text : arena_printf(arena, "%s^%.6g", text, exponent);
}

/* Without its sign. */
static const char *term_text(const Speller *speller, const Term *term)
{
    Arena *arena = speller->arena;
    double size = fabs(term->coefficient);
    /* The larger a number, the likelier it is to be near some fraction by chance. */
    unsigned denominator = denominator_of(size, (unsigned)fmin(GREATEST_DENOMINATOR, 1 + 2000 / sqrt(size)));
    double numerator = denominator ? round(size * denominator) : size;
    const char *above = numerator == 1 ? NULL : number_text(speller, numerator);
    if (denominator > 1 && numerator >= 100 && 1000 % denominator == 0) {
        above = arena_printf(arena, "%.12g", size);
        denominator = 1;
    }
    const char *below = denominator > 1 ? arena_printf(arena, "/%u", denominator) : "";
    for (size_t i = 0; i < term->count; i++) {
        const char *factor = factor_text(speller, term->factors[i].atom, fabs(term->factors[i].exponent));
        if (term->factors[i].exponent < 0)
            below = arena_printf(arena, "%s/%s", below, factor);
        else
            above = above ? arena_printf(arena, "%s*%s", above, factor) : factor;
    }
    return arena_printf(arena, "%s%s", above ? above : "1", below);
}

const char *formula_text(Arena *arena, Formula a, const char *const *names, int digits)
{
    const Speller speller = {arena, names, digits};
    Order *orders = ARENA_NEW(arena, Order, a.count);
    bool *is_spelled = ARENA_NEW(arena, bool, a.count);
    for (size_t i = 0; i < a.count; i++)
        orders[i] = order_of(arena, formula_term(a, i));
    const char *text = NULL;
    for (size_t left = a.count; left; left--) {
        size_t next = a.count;
        for (size_t i = 0; i < a.count; i++) {
            if (is_spelled[i])
                continue;
            int order = next == a.count ? 1 : order_compare(orders[i], orders[next]);
            if (order > 0 || (order == 0 && a.terms[i].coefficient > 0 && a.terms[next].coefficient < 0))
                next = i;
        }
        is_spelled[next] = true;
        bool is_negative = a.terms[next].coefficient < 0;
        const char *sign = text ? (is_negative ? " - " : " + ") : (is_negative ? "-" : "");
        text = arena_printf(arena, "%s%s%s", text ? text : "", sign, term_text(&speller, &a.terms[next]));
    }
    return text ? text : "0";
}
