/* series.c: such a term has an antidifference of the same form, whose coefficients follow from the highest down. */
#include "model/series.h"

#include <math.h>

enum { HIGHEST_POWER = 12 };

bool split_term(Arena *arena, const Term *term, unsigned variable, SplitTerm *split)
{
    *split = (SplitTerm){formula_number(arena, term->coefficient), 0, 1};
    for (size_t i = 0; i < term->count; i++) {
        Factor factor = term->factors[i];
        if (!(factor.atom->variables >> variable & 1))
            split->rest = formula_multiply(arena, split->rest, formula_of_factor(arena, factor));
        else if (factor.atom->kind == ATOM_VARIABLE)
            split->power = factor.exponent;
        else if (factor.atom->kind == ATOM_EXPONENTIAL &&
                 formula_equals(factor.atom->argument, formula_variable(arena, variable)))
            split->ratio *= pow(factor.atom->base, factor.exponent);
        else
            return false;
    }
    return split->power >= 0 && split->power <= HIGHEST_POWER && split->power == round(split->power);
}

static double binomial(int n, int k)
{
    return k ? binomial(n - 1, k - 1) * n / k : 1;
}

/* q(end) * ratio^end, for the polynomial q with ratio * q(t+1) - q(t) = t^power. */
static Formula antidifference(Arena *arena, int power, double ratio, Formula end)
{
    double q[HIGHEST_POWER + 2] = {0};
    int shift = ratio == 1, degree = power + shift;
    Formula sum = {0};
    for (int k = power; k >= 0; k--) {
        double left = k == power;
        for (int j = k + shift + 1; j <= degree; j++)
            left -= ratio * q[j] * binomial(j, k);
        q[k + shift] = fabs(left) < 1e-12 ? 0 : left / (shift ? k + 1 : ratio - 1);
        sum = formula_add(arena, sum, formula_times(arena, formula_power(arena, end, k + shift), q[k + shift]));
    }
    Formula growth = ratio < 1 ? formula_exponential(arena, 1 / ratio, formula_times(arena, end, -1))
                               : formula_exponential(arena, ratio, end);
    return formula_multiply(arena, sum, growth);
}

bool sum_between(Arena *arena, Formula summand, unsigned variable, Formula start, Formula end, Formula *sum)
{
    *sum = (Formula){0};
    for (size_t i = 0; i < summand.count; i++) {
        SplitTerm split;
        if (!split_term(arena, &summand.terms[i], variable, &split))
            return false;
        Formula part = formula_subtract(arena, antidifference(arena, (int)split.power, split.ratio, end),
                                        antidifference(arena, (int)split.power, split.ratio, start));
        *sum = formula_add(arena, *sum, formula_multiply(arena, split.rest, part));
    }
    return true;
}
