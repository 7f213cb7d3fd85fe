/* tables.c: dynamic programming, and a product of matrices. */
#include "textbook.h"

#include <limits.h>

MEASURED int edit_distance(const int *a, const int *b, int *row, int n)
{
    for (int i = 1; i <= n; i++) {
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= n; j++) {
            int above = row[j];
            row[j] = a[i - 1] == b[j - 1] ? diagonal : 1 + least(diagonal, least(above, row[j - 1]));
            diagonal = above;
        }
    }
    return row[n];
}

MEASURED int common_subsequence(const int *a, int n, const int *b, int m, int *table)
{
    for (int i = 1; i <= n; i++)
        for (int j = 1; j <= m; j++) {
            int *cell = &table[i * (m + 1) + j];
            *cell = a[i - 1] == b[j - 1] ? cell[-m - 2] + 1 : most(cell[-m - 1], cell[-1]);
        }
    return table[n * (m + 1) + m];
}

MEASURED int matrix_chain(const int *sizes, int *costs, int n)
{
    for (int length = 2; length <= n; length++)
        for (int i = 0, j = length - 1; j < n; i++, j++) {
            costs[i * n + j] = INT_MAX;
            for (int k = i; k < j; k++) {
                int cost = costs[i * n + k] + costs[(k + 1) * n + j] + sizes[i] * sizes[k + 1] * sizes[j + 1];
                if (cost < costs[i * n + j])
                    costs[i * n + j] = cost;
            }
        }
    return costs[n - 1];
}

MEASURED int longest_increasing(const int *a, int *lengths, int n)
{
    int longest = 0;
    for (int i = 0; i < n; i++) {
        lengths[i] = 1;
        for (int j = 0; j < i; j++)
            if (a[j] < a[i] && lengths[j] >= lengths[i])
                lengths[i] = lengths[j] + 1;
        longest = most(longest, lengths[i]);
    }
    return longest;
}

MEASURED int maximum_subarray(const int *a, int n)
{
    int best = 0;
    for (int i = 0, sum = 0; i < n; i++) {
        sum = most(0, sum + a[i] - 50);
        best = most(best, sum);
    }
    return best;
}

MEASURED int knapsack(const int *values, int n, int *best, int capacity)
{
    for (int i = 0; i < n; i++)
        for (int weight = 1 + i % 10, room = capacity; room >= weight; room--)
            best[room] = most(best[room], best[room - weight] + values[i]);
    return best[capacity];
}

/* The product of an n by m matrix and its transpose. */
MEASURED long gram_matrix(const int *a, long *product, int n, int m)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < m; k++)
                product[i * n + j] += (long)a[i * m + k] * a[j * m + k];
    return product[0];
}

DRIVER(edit_distance)
{
    return edit_distance(sequence(n, 0, 2), sequence(n, 0, 3), sequence(n + 1, 0, 1), n);
}
DRIVER(common_subsequence)
{
    return common_subsequence(random_numbers(n, 4), n, random_numbers(m, 4), m, NEW(int, (n + 1) * (m + 1)));
}
DRIVER(matrix_chain)
{
    return matrix_chain(sequence(n + 1, 10, 0), NEW(int, n *n), n);
}
DRIVER(longest_increasing)
{
    return longest_increasing(random_numbers(n, 1 << 30), NEW(int, n), n);
}
DRIVER(maximum_subarray)
{
    return maximum_subarray(random_numbers(n, 100), n);
}
DRIVER(knapsack)
{
    return knapsack(sequence(n, 1, 3), n, NEW(int, m), m);
}
DRIVER(gram_matrix)
{
    return gram_matrix(sequence(n * m, 0, 1), NEW(long, n *n), n, m);
}
