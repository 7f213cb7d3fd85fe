/* graphs.c: n vertices. A sparse graph has DEGREE edges from each, and a dense one is a matrix of weights. */
#include "textbook.h"

enum { DEGREE = 4, FAR = 1 << 29 };

MEASURED int breadth_first(const int *edges, int *queue, bool *is_seen)
{
    int count = 1;
    is_seen[0] = true;
    for (int next = 0; next < count; next++)
        for (int i = 0; i < DEGREE; i++) {
            int to = edges[queue[next] * DEGREE + i];
            if (!is_seen[to]) {
                is_seen[to] = true;
                queue[count++] = to;
            }
        }
    return count;
}

MEASURED int depth_first(const int *edges, bool *is_seen, int from)
{
    int count = 1;
    is_seen[from] = true;
    for (int i = 0; i < DEGREE; i++)
        if (!is_seen[edges[from * DEGREE + i]])
            count += depth_first(edges, is_seen, edges[from * DEGREE + i]);
    return count;
}

MEASURED int dijkstra_matrix(const int *weights, int *distances, bool *is_done, int n)
{
    distances[0] = 0;
    for (int round = 0; round < n; round++) {
        int best = -1;
        for (int v = 0; v < n; v++)
            if (!is_done[v] && (best < 0 || distances[v] < distances[best]))
                best = v;
        is_done[best] = true;
        for (int v = 0; v < n; v++)
            if (distances[best] + weights[best * n + v] < distances[v])
                distances[v] = distances[best] + weights[best * n + v];
    }
    return distances[n - 1];
}

typedef struct {
    int distance, vertex;
} Entry;

MEASURED int dijkstra_heap(const int *edges, const int *weights, int *distances, Entry *heap)
{
    int count = 1;
    distances[0] = 0;
    while (count) {
        Entry top = heap[0], last = heap[--count];
        int at = 0;
        for (int child; (child = 2 * at + 1) < count; at = child) {
            child += child + 1 < count && heap[child + 1].distance < heap[child].distance;
            if (last.distance <= heap[child].distance)
                break;
            heap[at] = heap[child];
        }
        heap[at] = last;
        for (int i = top.vertex * DEGREE; i < (top.vertex + 1) * DEGREE; i++) {
            Entry next = {top.distance + weights[i], edges[i]};
            if (next.distance >= distances[next.vertex])
                continue;
            distances[next.vertex] = next.distance;
            for (at = count++; at && heap[(at - 1) / 2].distance > next.distance; at = (at - 1) / 2)
                heap[at] = heap[(at - 1) / 2];
            heap[at] = next;
        }
    }
    return distances[1];
}

MEASURED int bellman_ford(const int *edges, int *distances, int n)
{
    distances[0] = 0;
    for (int round = 1; round < n; round++)
        for (int i = 0; i < n * DEGREE; i++)
            if (distances[i / DEGREE] + 1 < distances[edges[i]])
                distances[edges[i]] = distances[i / DEGREE] + 1;
    return distances[n - 1];
}

MEASURED int floyd_warshall(int *d, int n)
{
    for (int k = 0; k < n; k++)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                if (d[i * n + k] + d[k * n + j] < d[i * n + j])
                    d[i * n + j] = d[i * n + k] + d[k * n + j];
    return d[n - 1];
}

/* Each vertex leads to the next few. */
static int *ring(int n)
{
    int *edges = NEW(int, n *DEGREE);
    for (int i = 0; i < n * DEGREE; i++)
        edges[i] = (i / DEGREE + i % DEGREE + 1) % n;
    return edges;
}

static int *random_graph(int n)
{
    int *edges = ring(n);
    for (int i = 0; i < n * DEGREE; i++)
        if (i % DEGREE)
            edges[i] = random_below(n);
    return edges;
}

DRIVER(breadth_first)
{
    return breadth_first(random_graph(n), NEW(int, n), NEW(bool, n));
}
DRIVER(depth_first)
{
    return depth_first(ring(n), NEW(bool, n), 0);
}
DRIVER(dijkstra_matrix)
{
    return dijkstra_matrix(random_numbers(n * n, 1000), sequence(n, FAR, 0), NEW(bool, n), n);
}
DRIVER(dijkstra_heap)
{
    return dijkstra_heap(random_graph(n), random_numbers(n * DEGREE, 1000), sequence(n, FAR, 0),
                         NEW(Entry, n * DEGREE));
}
DRIVER(bellman_ford)
{
    return bellman_ford(ring(n), sequence(n, FAR, 0), n);
}
DRIVER(floyd_warshall)
{
    return floyd_warshall(sequence(n * n, n * n, -1), n);
}
