/* others.c: the algorithms of others.txt. Each makes its own input, in time that is of no higher order. */
#include "textbook.h"

#define ALGORITHM(name)                                                                                                \
    long name(int n, int m);                                                                                           \
    DRIVER(name)                                                                                                       \
    {                                                                                                                  \
        return name(n, m);                                                                                             \
    }                                                                                                                  \
    MEASURED long name(int n, __attribute__((unused)) int m)

HELPER bool order_pair(int *a, int *b)
{
    bool swaps = *a > *b;
    if (swaps)
        swap(a, b);
    return swaps;
}

HELPER void sort_by_insertion(int *a, int n)
{
    for (int i = 1; i < n; i++)
        for (int j = i; j && order_pair(&a[j - 1], &a[j]);)
            j--;
}

ALGORITHM(gnome_sort)
{
    int *a = random_numbers(n, 1 << 30);
    for (int i = 1; i < n;)
        i += i && order_pair(&a[i - 1], &a[i]) ? -1 : 1;
    return a[0];
}

ALGORITHM(cocktail_sort)
{
    int *a = random_numbers(n, 1 << 30);
    for (int low = 0, high = n - 1, swaps = 1; swaps; low++, high--) {
        swaps = 0;
        for (int i = low; i < high; i++)
            swaps += order_pair(&a[i], &a[i + 1]);
        for (int i = high - 1; i > low; i--)
            swaps += order_pair(&a[i - 1], &a[i]);
    }
    return a[0];
}

MEASURED void stooge_sort(int *a, int n)
{
    order_pair(&a[0], &a[n - 1]);
    for (int i = 0; n > 2 && i < 3; i++)
        stooge_sort(a + i % 2 * (n / 3), n - n / 3);
}

DRIVER(stooge_sort)
{
    stooge_sort(sequence(n, n, -1), n);
    return 0;
}

ALGORITHM(bitonic_sort)
{
    int *a = sequence(n, n, -1);
    for (int k = 2; k <= n; k *= 2)
        for (int j = k / 2; j; j /= 2)
            for (int i = 0; i < n; i++)
                if ((i ^ j) > i)
                    order_pair(&a[i & k ? i ^ j : i], &a[i & k ? i : i ^ j]);
    return a[0];
}

HELPER void merge(const int *a, int n, const int *b, int m, int *out)
{
    for (int i = 0, j = 0; i < n || j < m;)
        *out++ = j == m || (i < n && a[i] <= b[j]) ? a[i++] : b[j++];
}

ALGORITHM(bottom_up_merge)
{
    int *a = random_numbers(n, 1 << 30), *b = NEW(int, n);
    for (int width = 1; width < n; width *= 2) {
        for (int i = 0; i < n; i += 2 * width) {
            int middle = least(i + width, n);
            merge(a + i, middle - i, a + middle, least(width, n - middle), b + i);
        }
        int *merged = b;
        b = a;
        a = merged;
    }
    return a[0];
}

ALGORITHM(merge_two)
{
    int *out = NEW(int, n + m);
    merge(random_numbers(n, 1 << 30), n, random_numbers(m, 1 << 30), m, out);
    return out[0];
}

ALGORITHM(bucket_sort)
{
    int *a = random_numbers(n, 1000 * n), *starts = NEW(int, n), *out = NEW(int, n);
    for (int i = 0; i < n; i++)
        starts[a[i] / 1000 + 1]++;
    for (int i = 0; i < n; i++)
        starts[i + 1] += starts[i];
    for (int i = 0; i < n; i++)
        out[starts[a[i] / 1000]++] = a[i];
    sort_by_insertion(out, n);
    return out[0];
}

ALGORITHM(quick_select)
{
    int *a = random_numbers(n, 1 << 30);
    for (int low = 0, high = n - 1; low < high;) {
        int below = low;
        for (int i = low; i < high; i++)
            if (a[i] < a[high])
                swap(&a[i], &a[below++]);
        swap(&a[below], &a[high]);
        low = below <= n / 2 ? below + 1 : low;
        high = below >= n / 2 ? below - 1 : high;
    }
    return a[n / 2];
}

ALGORITHM(build_heap)
{
    int *a = random_numbers(n, 1 << 30);
    for (int i = n / 2; i--;)
        for (int at = i, child; (child = 2 * at + 1) < n; at = child) {
            child += child + 1 < n && a[child + 1] < a[child];
            if (!order_pair(&a[at], &a[child]))
                break;
        }
    return a[0];
}

ALGORITHM(fenwick_tree)
{
    int *sums = NEW(int, n);
    for (int i = 1; i <= n; i++)
        for (int j = i; j <= n; j += j & -j)
            sums[j]++;
    return sums[n];
}

ALGORITHM(sparse_table)
{
    int *a = sequence(n, n, -1);
    for (int width = 1; 2 * width <= n; width *= 2)
        for (int i = 0; i + 2 * width <= n; i++)
            a[i] = least(a[i], a[i + width]);
    return a[0];
}

ALGORITHM(patience_piles)
{
    int *a = random_numbers(n, 1 << 30), *tops = NEW(int, n), piles = 0;
    for (int i = 0; i < n; i++) {
        int low = 0;
        for (int high = piles; low < high;)
            if (tops[(low + high) / 2] < a[i])
                low = (low + high) / 2 + 1;
            else
                high = (low + high) / 2;
        tops[low] = a[i];
        piles += low == piles;
    }
    return piles;
}

ALGORITHM(union_find)
{
    int *parents = sequence(n, 0, 1), *sizes = sequence(n, 1, 0), *ends = random_numbers(2 * n, n);
    for (int *end = ends; end < ends + 2 * n; end += 2) {
        for (int i = 0; i < 2; i++)
            while (parents[end[i]] != end[i])
                end[i] = parents[end[i]] = parents[parents[end[i]]];
        int larger = sizes[end[1]] > sizes[end[0]];
        parents[end[!larger]] = end[larger];
        sizes[end[larger]] += end[0] == end[1] ? 0 : sizes[end[!larger]];
    }
    return parents[0];
}

ALGORITHM(count_divisors)
{
    int *counts = NEW(int, n);
    for (int d = 1; d <= n; d++)
        for (int i = d; i <= n; i += d)
            counts[i]++;
    return counts[n];
}

ALGORITHM(all_divisors)
{
    long found = 0;
    for (int i = 1; i <= n; i++)
        for (int d = 1; d * d <= i; d++)
            found += i % d == 0;
    return found;
}

ALGORITHM(euclid_each)
{
    int *a = random_numbers(n + 1, n);
    long sum = 0;
    for (int i = 0; i < n; i++) {
        int x = a[i], y = a[i + 1];
        for (; y; swap(&x, &y))
            x %= y;
        sum += x;
    }
    return sum;
}

ALGORITHM(count_digits)
{
    int digits = 0;
    for (; n; n /= 10)
        digits++;
    return digits;
}

ALGORITHM(integer_root)
{
    int root = 0;
    while ((root + 1) * (root + 1) <= n)
        root++;
    return root;
}

ALGORITHM(two_pointers)
{
    int *a = random_numbers(n, 100), longest = 0;
    for (int start = 0, end = 0, sum = 0; end < n; end++) {
        for (sum += a[end]; sum > 500;)
            sum -= a[start++];
        longest = most(longest, end - start + 1);
    }
    return longest;
}

ALGORITHM(three_sum)
{
    int *a = random_numbers(n, 100), found = 0;
    for (int i = 0; i < n; i++)
        for (int j = i + 1; j < n; j++)
            for (int k = j + 1; k < n; k++)
                found += a[i] + a[j] + a[k] == 150;
    return found;
}

ALGORITHM(four_sum)
{
    int *a = sequence(n, 0, 1), found = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++)
            for (int k = 0; k < j; k++)
                for (int l = 0; l < k; l++)
                    found += a[i] + a[j] == a[k] + a[l] + n;
    return found;
}

ALGORITHM(elimination)
{
    double *a = NEW(double, n *n);
    for (int i = 0; i < n * n; i++)
        a[i] = i % (n + 1) ? 1 : 2 * n;
    for (int k = 0; k < n; k++)
        for (int i = k + 1; i < n; i++)
            for (int j = n - 1; j >= k; j--)
                a[i * n + j] -= a[k * n + j] * a[i * n + k] / a[k * n + k];
    return (long)a[n * n - 1];
}

ALGORITHM(pascal_triangle)
{
    unsigned *row = NEW(unsigned, n);
    row[0] = 1;
    for (int i = 1; i <= n; i++)
        for (int j = i; j; j--)
            row[j] += row[j - 1];
    return row[n / 2];
}

ALGORITHM(remove_duplicates)
{
    int *a = random_numbers(n, n), kept = 0;
    for (int i = 0; i < n; i++) {
        int j = 0;
        while (j < kept && a[j] != a[i])
            j++;
        if (j == kept)
            a[kept++] = a[i];
    }
    return kept;
}

ALGORITHM(transitive_closure)
{
    int *leads = random_numbers(n * n, 2);
    for (int k = 0; k < n; k++)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n && leads[i * n + k]; j++)
                leads[i * n + j] |= leads[k * n + j];
    return leads[0];
}

ALGORITHM(growing_array)
{
    int *items = NEW(int, 1);
    for (int count = 0, capacity = 1; count < n; count++) {
        if (count == capacity) {
            int *larger = NEW(int, capacity *= 2);
            for (int i = 0; i < count; i++)
                larger[i] = items[i] + 1;
            items = larger;
        }
        items[count] = count;
    }
    return items[0];
}

ALGORITHM(held_karp)
{
    int *best = sequence(n << n, 1 << 20, 0);
    for (int set = 1; set < 1 << n; set++)
        for (int last = 0; last < n; last++)
            for (int next = 0; next < n && set >> last & 1; next++)
                if (!(set >> next & 1)) {
                    int *cell = &best[(set | 1 << next) * n + next];
                    *cell = least(*cell, best[set * n + last] + last * next);
                }
    return best[n];
}

ALGORITHM(colourings)
{
    long count = !n;
    for (int colour = 0; n && colour < 3; colour++)
        count += colourings(n - 1, colour);
    return count;
}

ALGORITHM(tribonacci)
{
    return n < 3 ? 1 : tribonacci(n - 1, 0) + tribonacci(n - 2, 0) + tribonacci(n - 3, 0);
}

ALGORITHM(sort_rows)
{
    int *a = random_numbers(n * m, 1 << 30);
    for (int row = 0; row < m; row++)
        sort_by_insertion(a + row * n, n);
    return a[0];
}

ALGORITHM(power_each)
{
    unsigned sum = 0;
    for (int i = 0; i < n; i++) {
        unsigned power = 1, square = (unsigned)i;
        for (int exponent = m; exponent; exponent /= 2, square *= square)
            power *= exponent % 2 ? square : 1;
        sum += power;
    }
    return sum;
}

ALGORITHM(matrix_product)
{
    int k = third_size, *a = sequence(n * k, 1, 0), *b = sequence(k * m, 1, 0), *product = NEW(int, n *m);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            for (int l = 0; l < k; l++)
                product[i * m + j] += a[i * k + l] * b[l * m + j];
    return product[0];
}
