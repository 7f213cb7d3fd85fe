/* stacks.c: some formats spell out each stack whole, so their size grows with the square of a recursion's depth. A
 * limit on the depth keeps it linear. No cost is lost by that: a deeper function only loses some of its callers. */
#include "report/export/stacks.h"
#include "base/sorted.h"
#include "report/spell.h"

#define OTHER_STACKS "[other]"

enum { DEEPEST_STACK = 500, DEFAULT_STACKS = 50000 };

typedef struct {
    const Costs *costs;
    Arena scratch;
    Keys keys;
    Stacks stacks;
} Tree;

static uint32_t find_stack(Tree *tree, Stack stack, uint64_t identity)
{
    Arena *arena = tree->costs->report->arena;
    uint32_t id = key_number(&tree->scratch, &tree->keys,
                             KEY_OF((uint64_t)stack.parent << 32 | stack.call.module, stack.call.address, identity));
    if (id == tree->stacks.count) {
        stack.depth = stack.parent == NO_STACK ? 0 : tree->stacks.items[stack.parent].depth + 1;
        stack.self = new_figures(arena, tree->costs);
        stack.inclusive = new_figures(arena, tree->costs);
        VEC_PUSH(arena, tree->stacks, stack);
    }
    return id;
}

static Stacks finish_tree(Tree *tree)
{
    for (size_t id = tree->stacks.count; id--;) {
        const Stack *stack = &tree->stacks.items[id];
        add_figures(tree->costs, stack->inclusive, stack->self);
        if (stack->parent != NO_STACK)
            add_figures(tree->costs, tree->stacks.items[stack->parent].inclusive, stack->inclusive);
    }
    arena_free(&tree->scratch);
    return tree->stacks;
}

Stacks stacks_of_contexts(const Costs *costs, StackDetail detail)
{
    const Results *results = &costs->report->results;
    Tree tree = {.costs = costs};
    VEC_RESERVE(costs->report->arena, tree.stacks, results->contexts.count);
    const FunctionId *functions = functions_of_contexts(&tree.scratch, costs->report);
    uint32_t *stack_of = ARENA_NEW(&tree.scratch, uint32_t, results->contexts.count);
    uint64_t *part = new_figures(&tree.scratch, costs);
    bool is_cut = false;
    for (size_t id = 0; id < results->contexts.count; id++) {
        const ResultContext *context = &results->contexts.items[id];
        Stack stack = {.parent = NO_STACK, .function = functions[id], .call.module = INLAY_NOWHERE};
        if (context->caller != NO_CONTEXT) {
            stack.parent = stack_of[context->caller];
            if (tree.stacks.items[stack.parent].depth + 1 == DEEPEST_STACK) {
                stack.parent = tree.stacks.items[stack.parent].parent;
                is_cut = true;
            } else if (detail == BY_CALL_SITE) {
                stack.call = context->call;
            }
        }
        stack_of[id] = find_stack(&tree, stack, stack.function);
        for (size_t i = 0; i < costs->measures.count; i++)
            part[i] = costs->measures.items[i].metric ? value_of(&costs->measures.items[i].metric->in_contexts, id) : 0;
        if (costs->functions[stack.function].passes)
            add_figures(costs, tree.stacks.items[stack_of[id]].self, part);
    }
    if (is_cut)
        report_note(costs->report, "Stacks deeper than %d frames keep only the first %d and the last.", DEEPEST_STACK,
                    DEEPEST_STACK - 1);
    return finish_tree(&tree);
}

Stacks stacks_of_modules(const Costs *costs)
{
    Tree tree = {.costs = costs};
    VEC_RESERVE(costs->report->arena, tree.stacks, costs->listed.count);
    VEC_EACH (listed, costs->listed) {
        Stack stack = {.parent = NO_STACK, .function = listed->id, .is_module = true, .call.module = INLAY_NOWHERE};
        stack.parent = find_stack(&tree, stack, function_info(costs->report, listed->id).place.module);
        stack.is_module = false;
        uint32_t id = find_stack(&tree, stack, listed->id);
        add_figures(costs, tree.stacks.items[id].self, costs->functions[listed->id].self);
    }
    return finish_tree(&tree);
}

/* A parent costs no less than its child and comes first, so it is kept if the child is. */
static Stacks keep_costliest(const Costs *costs, Stacks all, size_t count)
{
    Tree tree = {.costs = costs};
    Ranking order = {0};
    VEC_RESERVE(&tree.scratch, order, all.count);
    for (size_t id = 0; id < all.count; id++)
        VEC_PUSH(&tree.scratch, order, ranked(all.items[id].inclusive[0], id));
    VEC_SORT(order);
    VEC_RESERVE(costs->report->arena, tree.stacks, count);
    uint32_t *kept_plus_one = ARENA_NEW(&tree.scratch, uint32_t, all.count);
    for (size_t i = 0; i < order.count && all.items[order.items[i].id].inclusive[0]; i++) {
        Stack stack = all.items[order.items[i].id];
        if (stack.parent != NO_STACK && !kept_plus_one[stack.parent])
            continue;
        stack.parent = stack.parent == NO_STACK ? NO_STACK : kept_plus_one[stack.parent] - 1;
        bool is_kept = i < count;
        uint32_t id = is_kept ? find_stack(&tree, stack, i)
                              : find_stack(&tree, (Stack){stack.parent, .function = NO_FUNCTION}, UINT64_MAX);
        kept_plus_one[order.items[i].id] = is_kept ? id + 1 : 0;
        add_figures(costs, tree.stacks.items[id].self, is_kept ? stack.self : stack.inclusive);
    }
    return finish_tree(&tree);
}

Stacks stacks_to_rank(const Costs *costs)
{
    const Report *report = costs->report;
    Stacks all =
        has_contexts(costs->measures.items) ? stacks_of_contexts(costs, BY_FUNCTION) : stacks_of_modules(costs);
    size_t top = report->request->has_top ? report->request->top : DEFAULT_STACKS, costly = 0;
    VEC_EACH (stack, all)
        costly += stack->inclusive[0] != 0;
    if (!top || costly <= top)
        return all;
    report_note(report,
                "Of %s stacks, the costliest %s are shown, and the rest as " OTHER_STACKS "; --top 0 shows all.",
                grouped(report->arena, costly), grouped(report->arena, top));
    return keep_costliest(costs, all, top);
}

const char *stack_label(const Costs *costs, const Stack *stack)
{
    if (stack->function == NO_FUNCTION)
        return OTHER_STACKS;
    if (!stack->is_module)
        return function_label(costs->report, stack->function);
    const char *path = function_info(costs->report, stack->function).path;
    return *path ? basename(path) : "[unknown]";
}
