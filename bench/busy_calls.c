/* busy_calls.c: about five million short calls, for comparing tracers that keep every one.
 *
 * It fills a search tree and then sums it, so calls vary in depth and length as a real program's do. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define OPAQUE __attribute__((noipa))

enum { NODES = 2000, DEFAULT_ROUNDS = 80 };

typedef struct Node {
    struct Node *children[2];
    uint32_t key;
} Node;

static Node nodes[NODES];

static OPAQUE uint32_t draw(void)
{
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(seed >> 40);
}

static OPAQUE int side_of(const Node *node, uint32_t key)
{
    return key > node->key;
}

static OPAQUE Node *insert(Node *root, Node *node)
{
    if (!root)
        return node;
    int side = side_of(root, node->key);
    root->children[side] = insert(root->children[side], node);
    return root;
}

static OPAQUE uint64_t checksum(const Node *root)
{
    return root ? (checksum(root->children[0]) * 31 + root->key) ^ checksum(root->children[1]) >> 1 : 0;
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_ROUNDS;
    uint64_t sum = 0;
    for (long round = 0; round < rounds; round++) {
        Node *root = NULL;
        for (int i = 0; i < NODES; i++) {
            nodes[i] = (Node){.key = draw()};
            root = insert(root, &nodes[i]);
        }
        sum += checksum(root);
    }
    printf("%llu\n", (unsigned long long)sum);
    return 0;
}
