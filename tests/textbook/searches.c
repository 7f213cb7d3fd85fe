/* searches.c: searching arrays, texts, trees and hash tables. */
#include "textbook.h"

#include <math.h>
#include <string.h>

MEASURED int linear_search(const int *a, int n, int key)
{
    for (int i = 0; i < n; i++)
        if (a[i] == key)
            return i;
    return -1;
}

HELPER int lower_bound(const int *a, int n, int key)
{
    int low = 0;
    for (int high = n; low < high;) {
        int middle = (low + high) / 2;
        if (a[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

MEASURED int binary_search(const int *a, int n, int key)
{
    return lower_bound(a, n, key);
}

MEASURED long search_each(const int *a, int n, int m)
{
    long sum = 0;
    for (long i = 0; i < m; i++)
        sum += lower_bound(a, n, (int)(i * n / m));
    return sum;
}

MEASURED int jump_search(const int *a, int n, int step, int key)
{
    int at = 0;
    while (at + step < n && a[at + step] <= key)
        at += step;
    while (at < n && a[at] < key)
        at++;
    return at;
}

MEASURED int knuth_morris_pratt(const char *text, const char *pattern, int *borders)
{
    int found = 0;
    for (int i = 1, k = 0; pattern[i]; i++) {
        while (k && pattern[i] != pattern[k])
            k = borders[k - 1];
        borders[i] = k += pattern[i] == pattern[k];
    }
    for (int i = 0, k = 0; text[i]; i++) {
        while (k && text[i] != pattern[k])
            k = borders[k - 1];
        k += text[i] == pattern[k];
        found += !pattern[k];
    }
    return found;
}

MEASURED int naive_match(const char *text, int n, const char *pattern, int m)
{
    int found = 0;
    for (int i = 0; i < n; i++) {
        int k = 0;
        while (k < m && text[i + k] == pattern[k])
            k++;
        found += k == m;
    }
    return found;
}

typedef struct Node {
    int key;
    struct Node *left, *right;
} Node;

MEASURED int tree_insert(Node *nodes, const int *keys, int n)
{
    Node *root = NULL;
    for (int i = 0; i < n; i++) {
        Node **link = &root;
        while (*link)
            link = keys[i] < (*link)->key ? &(*link)->left : &(*link)->right;
        *link = &nodes[i];
        nodes[i].key = keys[i];
    }
    return nodes[0].key;
}

MEASURED bool trial_division(int n)
{
    for (int divisor = 2; divisor * divisor <= n; divisor++)
        if (n % divisor == 0)
            return false;
    return true;
}

HELPER int insert_in_chains(Node **buckets, Node *nodes, const int *keys, int n)
{
    int added = 0;
    for (int i = 0; i < n; i++) {
        Node **link = &buckets[keys[i] % n];
        while (*link && (*link)->key != keys[i])
            link = &(*link)->right;
        if (!*link) {
            *link = &nodes[added++];
            (*link)->key = keys[i];
        }
    }
    return added;
}

MEASURED int chained_hashing(Node **buckets, Node *nodes, const int *keys, int n)
{
    return insert_in_chains(buckets, nodes, keys, n);
}

MEASURED int colliding_hashing(Node **buckets, Node *nodes, const int *keys, int n)
{
    return insert_in_chains(buckets, nodes, keys, n);
}

HELPER int find_slot(const int *slots, int size, int key)
{
    int at = key % size;
    while (slots[at] && slots[at] != key)
        at = (at + 1) % size;
    return at;
}

MEASURED int linear_probing(int *slots, const int *keys, int n)
{
    for (int i = 0; i < n; i++)
        slots[find_slot(slots, 2 * n, keys[i])] = keys[i];
    return slots[0];
}

MEASURED int hash_lookup(const int *slots, int size, int key)
{
    return find_slot(slots, size, key);
}

/* "aaa...ab" */
static char *worst_text(int length)
{
    char *text = memset(NEW(char, length), 'a', (size_t)length);
    text[length - 1] = 'b';
    return text;
}

DRIVER(linear_search)
{
    return linear_search(sequence(n, 0, 1), n, -1);
}
DRIVER(binary_search)
{
    return binary_search(sequence(n, 0, 1), n, -1);
}
DRIVER(search_each)
{
    return search_each(sequence(n, 0, 1), n, m);
}
DRIVER(jump_search)
{
    return jump_search(sequence(n, 0, 1), n, (int)ceil(sqrt(n)), n - 1);
}
DRIVER(knuth_morris_pratt)
{
    return knuth_morris_pratt(worst_text(n), worst_text(8), NEW(int, 8));
}
DRIVER(naive_match)
{
    return naive_match(worst_text(n + m), n, worst_text(m), m);
}
DRIVER(tree_insert)
{
    return tree_insert(NEW(Node, n), random_numbers(n, 1 << 30), n);
}
DRIVER(trial_division)
{
    return trial_division(n);
}
DRIVER(chained_hashing)
{
    return chained_hashing(NEW(Node *, n), NEW(Node, n), random_numbers(n, 1 << 30), n);
}
DRIVER(colliding_hashing)
{
    return colliding_hashing(NEW(Node *, n), NEW(Node, n), sequence(n, 0, n), n);
}
DRIVER(linear_probing)
{
    return linear_probing(NEW(int, 2 * n), random_numbers(n, 1 << 30), n);
}
DRIVER(hash_lookup)
{
    return hash_lookup(sequence(n, 0, 1), n, n / 2);
}
