/* walk.c: blocks and ways as the walk makes them, and the tidying that turns them into a Control. */
#include "source/walk.h"
#include "base/sorted.h"

uint32_t new_slot(Walk *walk, SlotKind kind, const SyntaxNode *node)
{
    VEC_PUSH(walk->arena, walk->control.slots, (Slot){kind, node, NULL});
    return (uint32_t)walk->control.slots.count - 1;
}

uint32_t add_way(Walk *walk, ControlWay way)
{
    VEC_PUSH(walk->arena, walk->control.ways, way);
    return (uint32_t)walk->control.ways.count - 1;
}

WayList take_ways(Walk *walk)
{
    WayList ways = walk->loose;
    if (walk->block != NO_BLOCK) {
        uint32_t way =
            add_way(walk, (ControlWay){walk->block, NO_BLOCK, walk->may_leave ? WAY_RETURN : WAY_ON, NO_SLOT, 1});
        VEC_PUSH(walk->arena, ways, way);
    }
    walk->loose = (WayList){0};
    leave_function(walk);
    return ways;
}

uint32_t leave_function(Walk *walk)
{
    uint32_t block = walk->block;
    walk->block = NO_BLOCK;
    walk->may_leave = false;
    walk->loose.count = 0;
    return block;
}

void join_ways(Walk *walk, WayList *into, WayList more)
{
    if (more.count > into->count) { /* or a long chain of `else if` would take quadratic time */
        WayList fewer = *into;
        *into = more;
        more = fewer;
    }
    VEC_EACH (way, more)
        VEC_PUSH(walk->arena, *into, *way);
}

void resume(Walk *walk, WayList ways)
{
    if (!ways.count)
        return;
    join_ways(walk, &ways, take_ways(walk));
    walk->loose = ways;
}

void lead_ways(Walk *walk, WayList ways, uint32_t block)
{
    VEC_EACH (way, ways)
        walk->control.ways.items[*way].to = block;
}

void extend_block(Walk *walk, uint32_t offset)
{
    Control *control = &walk->control;
    if (walk->block == NO_BLOCK) {
        lead_ways(walk, take_ways(walk), (uint32_t)control->blocks.count);
        walk->block = (uint32_t)control->blocks.count;
        VEC_PUSH(walk->arena, control->blocks,
                 (ControlBlock){.first_step = (uint32_t)control->steps.count,
                                .slot = NO_SLOT,
                                .is_unordered = walk->unordered_depth});
    }
    ControlBlock *block = &VEC_LAST(control->blocks);
    if (block->slot == NO_SLOT && !walk->may_leave)
        block->slot = walk->next_slot;
    block->step_count++;
    VEC_PUSH(walk->arena, control->steps, offset);
    walk->next_slot = NO_SLOT;
}

void add_step(Walk *walk, uint32_t offset)
{
    if (walk->may_leave)
        walk->loose = take_ways(walk);
    extend_block(walk, offset);
}

/* The labels that `&&name` or an `asm goto` may name. The tree lacks the initialisers of static tables. */
static void find_reentry_names(Walk *walk, const SyntaxNode *body)
{
    static const char *const qualifiers[] = {"asm",    "__asm",        "__asm__",    "volatile", "__volatile",
                                             "inline", "__volatile__", "__inline__", "__inline", NULL};
    const SourceCode *code = walk->code;
    uint32_t asm_end = 0;
    for (uint32_t id = code_token_from(code, body->start); code->tokens.items[id].start < body->end; id++) {
        if (token_is(code, id, "goto") && token_is_among(code, id - 1, qualifiers)) {
            for (asm_end = id + 1; token_is_word(code, asm_end);)
                asm_end++;
            asm_end = code->tokens.items[asm_end].partner;
        }
        if (id < asm_end || (token_is(code, id - 1, "&") && token_is(code, id - 2, "&")))
            key_number(walk->arena, &walk->reentry_names, token_text(code, id).data, token_text(code, id).size);
    }
}

/* Only the ways out of tests need a block to go to. Nothing then follows a last call, so that stays a tail call. */
void run_off(Walk *walk, uint32_t offset)
{
    WayList ways = take_ways(walk);
    VEC_EACH (id, ways) {
        WayKind kind = walk->control.ways.items[*id].kind;
        if (kind == WAY_TRUE || kind == WAY_FALSE || kind == WAY_CASE)
            VEC_PUSH(walk->arena, walk->loose, *id);
    }
    add_step(walk, offset);
    leave_function(walk);
}

static void resolve_gotos(Walk *walk)
{
    VEC_SORT(walk->labels);
    VEC_EACH (jump, walk->gotos) {
        size_t at = VEC_COUNT_BELOW(walk->labels, jump->offset);
        if (at < walk->labels.count && walk->labels.items[at].offset == jump->offset)
            walk->control.ways.items[jump->index].to = walk->labels.items[at].index;
        else
            walk->obstacle = "a goto leads to an unknown place";
    }
}

typedef struct {
    uint64_t order;
    ControlWay way;
} SortedWay;

typedef VEC(SortedWay) SortedWays;

/* Gives each block that can be reached its new index, and the others NO_BLOCK. */
static uint32_t *number_reachable(Arena *arena, const SortedWays *ways, size_t block_count)
{
    uint32_t *numbers = ARENA_NEW(arena, uint32_t, block_count), *stack = ARENA_NEW(arena, uint32_t, block_count);
    numbers[0] = true;
    for (size_t depth = 1; depth;) {
        uint64_t block = stack[--depth];
        for (size_t i = VEC_COUNT_BELOW(*ways, block << 32); i < ways->count && ways->items[i].way.from == block; i++)
            if (!numbers[ways->items[i].way.to]++)
                stack[depth++] = ways->items[i].way.to;
    }
    for (uint32_t block = 0, count = 0; block < block_count; block++)
        numbers[block] = numbers[block] ? count++ : NO_BLOCK;
    return numbers;
}

static Control keep_reachable(Arena *arena, const Control *all)
{
    SortedWays ways = {0};
    VEC_EACH (way, all->ways)
        if (way->to != NO_BLOCK)
            VEC_PUSH(arena, ways, (SortedWay){(uint64_t)way->from << 32 | way->to, *way});
    VEC_SORT(ways);
    const uint32_t *numbers = number_reachable(arena, &ways, all->blocks.count);
    Control kept = {.slots = all->slots};
    for (uint32_t id = 0, next_way = 0; id < all->blocks.count; id++) {
        ControlBlock block = all->blocks.items[id];
        const uint32_t *steps = &all->steps.items[block.first_step];
        block.first_step = (uint32_t)kept.steps.count;
        block.first_way = (uint32_t)kept.ways.count;
        for (; next_way < ways.count && ways.items[next_way].way.from == id; next_way++) {
            ControlWay way = ways.items[next_way].way;
            way.from = numbers[id];
            way.to = numbers[way.to];
            if (numbers[id] != NO_BLOCK)
                VEC_PUSH(arena, kept.ways, way);
        }
        if (numbers[id] == NO_BLOCK)
            continue;
        block.way_count = (uint32_t)kept.ways.count - block.first_way;
        for (uint32_t i = 0; i < block.step_count; i++)
            VEC_PUSH(arena, kept.steps, steps[i]);
        VEC_PUSH(arena, kept.blocks, block);
    }
    return kept;
}

const char *build_control(Arena *arena, Returns *returns, const SourceFunction *function, Control *control)
{
    Walk walk = {arena, returns->syntax->code, returns, .block = NO_BLOCK};
    find_reentry_names(&walk, function->body);
    walk.next_slot = new_slot(&walk, SLOT_BEFORE_BODY, function->body);
    add_step(&walk, function->name_offset);
    walk_statement(&walk, function->body);
    run_off(&walk, function->name_offset);
    resolve_gotos(&walk);
    *control = keep_reachable(arena, &walk.control);
    return walk.obstacle;
}
