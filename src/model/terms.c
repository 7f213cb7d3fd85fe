/* terms.c: nodes of two ranks are one if their sites and operands are. */
#include "model/terms.h"

/* Walks of the graph recurse. */
enum { DEEPEST_NODE = 2000 };

static uint32_t text_number(TermGraph *graph, const char *text)
{
    uint32_t number = key_number(graph->arena, &graph->text_keys, text, strlen(text));
    if (number == graph->texts.count)
        VEC_PUSH(graph->arena, graph->texts, arena_printf(graph->arena, "%s", text));
    return number;
}

/* One that is not among the first `count` nodes is data. */
static TermOperand operand_of(StoredOperand stored, TermNode *const *nodes, size_t count)
{
    if (stored & 1)
        return (TermOperand){NULL, true, stored >> 1};
    return (TermOperand){stored > 0 && (uint64_t)stored / 2 <= count ? nodes[stored / 2 - 1] : NULL, false, 0};
}

static bool operands_equal(TermOperand a, TermOperand b)
{
    return a.node == b.node && a.is_number == b.is_number && a.number == b.number;
}

static bool is_fit(NodeKind kind, size_t place, TermOperand operand)
{
    bool wants_context = (place == 0 && kind >= TERM_CARRIED) || (place == 1 && kind == EVENT_REPEAT) ||
                         (place == 2 && (kind == TERM_GUARDED || kind == TERM_FINAL));
    if (wants_context)
        return operand.node && is_context(operand.node);
    if (place == 1 && kind == EVENT_RELEASE)
        return operand.node && operand.node->kind == EVENT_ALLOCATION;
    return !operand.node || operand.node->kind < CONTEXT_ROOT;
}

static TermNode *add_node(TermGraph *graph, TermNode node, uint32_t file, uint32_t function)
{
    uint64_t key[9] = {node.kind, (uint64_t)file << 32 | function, (uint64_t)node.number << 32 | node.value};
    for (size_t i = 0; i < 3; i++) {
        TermOperand operand = node.operands[i];
        key[3 + 2 * i] = operand.node ? operand.node->index + 2 : operand.is_number;
        key[4 + 2 * i] = (uint64_t)operand.number;
    }
    node.index = key_number(graph->arena, &graph->keys, key, sizeof key);
    if (node.index == graph->nodes.count) {
        node.file = graph->texts.items[file];
        node.function = graph->texts.items[function];
        TermNode *copy = arena_copy(graph->arena, &node, sizeof node);
        copy->next.node = copy;
        VEC_PUSH(graph->arena, graph->nodes, copy);
    }
    return graph->nodes.items[node.index];
}

/* A rank in which the loop never finished a pass has no say. */
static void merge_step(TermNode *node, TermOperand next)
{
    if (node->next.node == node)
        node->next = next;
    else if (next.node != node && !operands_equal(node->next, next))
        node->next = (TermOperand){0};
    if (node->next.node && node->next.node->kind >= CONTEXT_ROOT)
        node->next = (TermOperand){0};
}

bool terms_add(TermGraph *graph, Slice payload)
{
    StoredTerms head;
    Reader in = reader_of(payload);
    if (payload.size < sizeof head)
        return false;
    memcpy(&head, get_slice(&in, sizeof head).data, sizeof head);
    if (head.node_count > payload.size / sizeof(StoredNode))
        return false;
    const StoredNode *stored = (const void *)get_slice(&in, head.node_count * sizeof *stored).data;
    TermNode **nodes = ARENA_NEW(graph->arena, TermNode *, head.node_count);
    uint32_t *depths = ARENA_NEW(graph->arena, uint32_t, head.node_count);
    for (size_t i = 0; i < head.node_count; i++) {
        uint32_t file = text_number(graph, get_string(&in)), function = text_number(graph, get_string(&in));
        if (in.failed || stored[i].kind >= NODE_KINDS)
            return false;
        TermNode node = {
            .kind = stored[i].kind, .line = stored[i].line, .number = stored[i].number, .value = stored[i].value};
        for (size_t j = 0; j < 3; j++) {
            TermOperand operand = operand_of(stored[i].operands[j], nodes, i);
            uint32_t depth = operand.node ? depths[stored[i].operands[j] / 2 - 1] + 1 : 0;
            if (is_fit(node.kind, j, operand) && depth < DEEPEST_NODE) {
                node.operands[j] = operand;
                depths[i] = depth > depths[i] ? depth : depths[i];
            }
        }
        nodes[i] = add_node(graph, node, file, function);
        nodes[i]->count += stored[i].count;
        nodes[i]->bytes += stored[i].bytes;
    }
    for (size_t i = 0; i < head.node_count; i++)
        if (nodes[i]->kind == TERM_CARRIED)
            merge_step(nodes[i], operand_of(stored[i].next, nodes, head.node_count));
    graph->peak_bytes = head.peak_bytes > graph->peak_bytes ? head.peak_bytes : graph->peak_bytes;
    graph->is_cut_short |= head.is_cut_short != 0;
    return true;
}
