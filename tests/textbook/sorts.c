/* sorts.c: each sorts n numbers and gives the least. */
#include "textbook.h"

MEASURED int bubble_sort(int *a, int n)
{
    for (int end = n - 1; end > 0; end--)
        for (int i = 0; i < end; i++)
            if (a[i] > a[i + 1])
                swap(&a[i], &a[i + 1]);
    return a[0];
}

MEASURED int insertion_sort(int *a, int n)
{
    for (int i = 1; i < n; i++) {
        int key = a[i], j = i;
        for (; j > 0 && a[j - 1] > key; j--)
            a[j] = a[j - 1];
        a[j] = key;
    }
    return a[0];
}

MEASURED int selection_sort(int *a, int n)
{
    for (int i = 0; i < n; i++) {
        int best = i;
        for (int j = i + 1; j < n; j++)
            if (a[j] < a[best])
                best = j;
        swap(&a[i], &a[best]);
    }
    return a[0];
}

MEASURED int merge_sort(int *a, int *spare, int n)
{
    if (n < 2)
        return a[0];
    int half = n / 2;
    merge_sort(a, spare, half);
    merge_sort(a + half, spare, n - half);
    for (int k = 0, i = 0, j = half; k < n; k++)
        spare[k] = j == n || (i < half && a[i] <= a[j]) ? a[i++] : a[j++];
    for (int k = 0; k < n; k++)
        a[k] = spare[k];
    return a[0];
}

HELPER int partition(int *a, int n)
{
    int below = 0;
    for (int i = 0; i < n - 1; i++)
        if (a[i] < a[n - 1])
            swap(&a[i], &a[below++]);
    swap(&a[below], &a[n - 1]);
    return below;
}

MEASURED int quick_sort(int *a, int n)
{
    if (n > 1) {
        int pivot = partition(a, n);
        quick_sort(a, pivot);
        quick_sort(a + pivot + 1, n - pivot - 1);
    }
    return a[0];
}

MEASURED int quick_sort_sorted(int *a, int n)
{
    if (n > 1) {
        int pivot = partition(a, n);
        quick_sort_sorted(a, pivot);
        quick_sort_sorted(a + pivot + 1, n - pivot - 1);
    }
    return a[0];
}

HELPER void sift_down(int *a, int at, int n)
{
    for (int child; (child = 2 * at + 1) < n; at = child) {
        if (child + 1 < n && a[child + 1] > a[child])
            child++;
        if (a[at] >= a[child])
            break;
        swap(&a[at], &a[child]);
    }
}

MEASURED int heap_sort(int *a, int n)
{
    for (int i = n / 2 - 1; i >= 0; i--)
        sift_down(a, i, n);
    for (int end = n - 1; end > 0; end--) {
        swap(&a[0], &a[end]);
        sift_down(a, 0, end);
    }
    return a[0];
}

HELPER void sort_by_byte(const int *from, int *to, int n, int shift)
{
    int starts[257] = {0};
    for (int i = 0; i < n; i++)
        starts[(from[i] >> shift & 255) + 1]++;
    for (int i = 0; i < 256; i++)
        starts[i + 1] += starts[i];
    for (int i = 0; i < n; i++)
        to[starts[from[i] >> shift & 255]++] = from[i];
}

MEASURED int counting_sort(const int *a, int *sorted, int n)
{
    sort_by_byte(a, sorted, n, 0);
    return sorted[0];
}

MEASURED int radix_sort(int *a, int *spare, int n)
{
    for (int shift = 0; shift < 32; shift += 16) {
        sort_by_byte(a, spare, n, shift);
        sort_by_byte(spare, a, n, shift + 8);
    }
    return a[0];
}

DRIVER(bubble_sort)
{
    return bubble_sort(sequence(n, n, -1), n);
}
DRIVER(insertion_sort)
{
    return insertion_sort(random_numbers(n, 1 << 30), n);
}
DRIVER(selection_sort)
{
    return selection_sort(sequence(n, n, -1), n);
}
DRIVER(merge_sort)
{
    return merge_sort(random_numbers(n, 1 << 30), NEW(int, n), n);
}
DRIVER(quick_sort)
{
    return quick_sort(random_numbers(n, 1 << 30), n);
}
DRIVER(quick_sort_sorted)
{
    return quick_sort_sorted(sequence(n, 0, 1), n);
}
DRIVER(heap_sort)
{
    return heap_sort(sequence(n, 0, 1), n);
}
DRIVER(counting_sort)
{
    return counting_sort(sequence(n, 0, 7), NEW(int, n), n);
}
DRIVER(radix_sort)
{
    return radix_sort(random_numbers(n, 1 << 30), NEW(int, n), n);
}
