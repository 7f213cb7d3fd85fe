/* walk_statements.c: the control flow between statements. */
#include "source/walk.h"

static bool is_label(const SyntaxNode *node)
{
    return node->kind == CXCursor_LabelStmt || node->kind == CXCursor_CaseStmt || node->kind == CXCursor_DefaultStmt;
}

/* The last statement of a statement expression must stay the last. */
static bool gives_a_value(const SyntaxNode *statement)
{
    while (is_label(statement->parent))
        statement = statement->parent;
    const SyntaxNode *owner = statement->parent->parent;
    return owner && owner->kind == CXCursor_StmtExpr &&
           (!statement->next || statement->next->kind == CXCursor_NullStmt);
}

static void start_statement(Walk *walk, const SyntaxNode *statement, uint32_t offset)
{
    walk->next_slot =
        new_slot(walk, is_construct(walk, statement) ? SLOT_BEFORE_DIRECTIVE : SLOT_BEFORE_STATEMENT, statement);
    add_step(walk, offset);
}

static void offer_slot_after(Walk *walk, SlotKind kind, const SyntaxNode *node)
{
    if (walk->block == NO_BLOCK)
        return;
    ControlBlock *block = &walk->control.blocks.items[walk->block];
    if (walk->may_leave) {
        walk->loose = take_ways(walk);
        VEC_LAST(walk->control.ways).slot = new_slot(walk, kind, node);
    } else if (block->slot == NO_SLOT) {
        block->slot = new_slot(walk, kind, node);
    }
}

static bool has_effect(const SyntaxNode *statement)
{
    EACH_CHILD (child, statement)
        if (statement->kind == CXCursor_DeclStmt ? child->first != NULL : !child->is_constant)
            return true;
    return false;
}

static void walk_simple(Walk *walk, const SyntaxNode *node)
{
    if (!has_effect(node))
        return;
    start_statement(walk, node, node->start);
    walk_expression(walk, node);
    if (!gives_a_value(node))
        offer_slot_after(walk, SLOT_AFTER_STATEMENT, node);
}

static void walk_if(Walk *walk, const SyntaxNode *node)
{
    const SyntaxNode *then = node->first->next;
    Outcomes outcomes = walk_condition(walk, node->first);
    resume(walk, outcomes.if_true);
    walk_statement(walk, then);
    WayList ends = take_ways(walk);
    resume(walk, outcomes.if_false);
    if (then->next)
        walk_statement(walk, then->next);
    resume(walk, ends);
}

static void walk_loop_body(Walk *walk, const SyntaxNode *body, WayList *breaks)
{
    WayList continues = {0}, *outer_breaks = walk->breaks, *outer_continues = walk->continues;
    walk->breaks = breaks;
    walk->continues = &continues;
    walk_statement(walk, body);
    walk->breaks = outer_breaks;
    walk->continues = outer_continues;
    resume(walk, continues);
}

static void test_loop(Walk *walk, const SyntaxNode *condition, WayList *breaks)
{
    Outcomes outcomes = walk_condition(walk, condition);
    join_ways(walk, breaks, outcomes.if_false);
    resume(walk, outcomes.if_true);
}

static void walk_loop(Walk *walk, const SyntaxNode *node)
{
    LoopParts parts = loop_parts(walk->code, node);
    WayList breaks = {0};
    bool repeats = true, is_fixed = !parts.condition || constant_truth(parts.condition, &repeats);
    if (node->kind == CXCursor_DoStmt && is_fixed && !repeats) {
        walk_loop_body(walk, parts.body, &breaks);
        resume(walk, breaks);
        return;
    }
    if (parts.start) {
        start_statement(walk, node, parts.start->start);
        walk_expression(walk, parts.start);
    }
    walk->loose = take_ways(walk);
    uint32_t head = (uint32_t)walk->control.blocks.count;
    if (parts.condition && node->kind != CXCursor_DoStmt)
        test_loop(walk, parts.condition, &breaks);
    if (is_fixed || node->kind == CXCursor_DoStmt)
        start_statement(walk, parts.body, node->start);
    walk_loop_body(walk, parts.body, &breaks);
    if (parts.step) {
        walk->next_slot = new_slot(walk, SLOT_BEFORE_EXPRESSION, parts.step);
        add_step(walk, parts.step->start);
        walk_expression(walk, parts.step);
        offer_slot_after(walk, SLOT_AFTER_EXPRESSION, parts.step);
    }
    if (node->kind == CXCursor_DoStmt)
        test_loop(walk, parts.condition, &breaks);
    lead_ways(walk, take_ways(walk), head);
    resume(walk, breaks);
}

static void add_case(Walk *walk, uint32_t from, SlotKind kind, const SyntaxNode *node, float odds)
{
    WayList ways = {0};
    uint32_t way = add_way(walk, (ControlWay){from, NO_BLOCK, WAY_CASE, new_slot(walk, kind, node), odds});
    VEC_PUSH(walk->arena, ways, way);
    resume(walk, ways);
}

static void walk_switch(Walk *walk, const SyntaxNode *node)
{
    const float odds_of_no_case = 0.2F;
    start_statement(walk, node, node->start);
    walk_expression(walk, node->first);
    if (walk->may_leave || walk->block == NO_BLOCK)
        add_step(walk, node->start);
    OpenSwitch own = {leave_function(walk), false}, *outer = walk->in_switch;
    WayList breaks = {0}, *outer_breaks = walk->breaks;
    walk->in_switch = &own;
    walk->breaks = &breaks;
    walk_statement(walk, node->last);
    walk->in_switch = outer;
    walk->breaks = outer_breaks;
    resume(walk, breaks);
    if (!own.has_default)
        add_case(walk, own.block, SLOT_NO_CASE, node, odds_of_no_case);
}

/* Labels that follow one another are one way, as they are to gcov. */
static void walk_case(Walk *walk, const SyntaxNode *node)
{
    const SyntaxNode *statement = last_of_labels(node)->last;
    for (const SyntaxNode *label = node; label != statement; label = label->last)
        walk->in_switch->has_default |= label->kind == CXCursor_DefaultStmt;
    add_case(walk, walk->in_switch->block, SLOT_CASE, node, 1);
    start_statement(walk, statement, node->start);
    walk_statement(walk, statement);
}

static uint32_t label_offset(CXCursor label)
{
    return location_offset(libclang.getCursorLocation(label));
}

static void walk_label(Walk *walk, const SyntaxNode *node)
{
    LabelUse label = {label_offset(node->cursor), (uint32_t)walk->control.blocks.count};
    Slice name = token_text(walk->code, code_token_from(walk->code, (uint32_t)label.offset));
    VEC_PUSH(walk->arena, walk->labels, label);
    if (key_find(&walk->reentry_names, name.data, name.size) != NO_KEY)
        add_way(walk, (ControlWay){0, label.index, WAY_REENTRY, NO_SLOT, 1});
    walk->loose = take_ways(walk);
    start_statement(walk, node->last, node->start);
    walk_statement(walk, node->last);
}

static void walk_asm(Walk *walk, const SyntaxNode *node)
{
    bool jumps = false;
    for (uint32_t id = code_token_from(walk->code, node->start); token_is_word(walk->code, id); id++)
        jumps |= token_is(walk->code, id, "goto");
    start_statement(walk, node, node->start);
    walk_opaque(walk, node); /* its operands may have to be constants or lvalues */
    if (jumps) {
        uint32_t way = add_way(walk, (ControlWay){leave_function(walk), NO_BLOCK, WAY_REENTRY, NO_SLOT, 1});
        VEC_PUSH(walk->arena, walk->loose, way);
    }
}

/* If the statement ties a variable to a register: the `asm` that the plain statements from there on lead up to. */
static const SyntaxNode *asm_with_registers(const Walk *walk, const SyntaxNode *statement)
{
    static const char *const words[] = {"asm", "__asm", "__asm__", NULL};
    bool names_register = false;
    uint32_t first = code_token_from(walk->code, statement->start);
    for (uint32_t id = first;
         token_is(walk->code, first, "register") && walk->code->tokens.items[id].start < statement->end; id++)
        names_register |= token_is_among(walk->code, id, words);
    while (names_register && statement &&
           (statement->kind == CXCursor_DeclStmt || statement->kind == EXPRESSION_STATEMENT))
        statement = statement->next;
    return names_register && statement && statement->kind == CXCursor_AsmStmt ? statement : NULL;
}

/* A cleanup is a call like any other, and may not return. */
static void run_cleanups(Walk *walk, const SyntaxNode *block)
{
    if (walk->block == NO_BLOCK) {
        walk->next_slot = new_slot(walk, SLOT_END_OF_BLOCK, block);
        add_step(walk, block->end - 1);
    }
    walk->may_leave = true;
}

static void walk_block(Walk *walk, const SyntaxNode *block)
{
    bool had_cleanup = walk->has_cleanup, adds_cleanup = false;
    const SyntaxNode *user = NULL; /* of registers that a probe might change */
    EACH_CHILD (child, block) {
        if (!user && (user = asm_with_registers(walk, child)))
            start_statement(walk, child, child->start);
        else if (user && child != user)
            extend_block(walk, child->start);
        if (child == user) {
            walk->may_leave = false;
            user = NULL;
        }
        if (user)
            walk_opaque(walk, child);
        else
            walk_statement(walk, child);
        adds_cleanup |= declares_cleanup(walk->code, child);
        walk->has_cleanup |= adds_cleanup;
    }
    walk->has_cleanup = had_cleanup;
    if (adds_cleanup && block->parent && block->parent->kind != CXCursor_StmtExpr)
        run_cleanups(walk, block);
}

static void walk_jump(Walk *walk, const SyntaxNode *node)
{
    start_statement(walk, node, node->start);
    if (node->first)
        walk_expression(walk, node->first);
    walk->may_leave |= walk->has_cleanup;
    if (node->kind == CXCursor_GotoStmt) {
        LabelUse jump = {label_offset(libclang.getCursorReferenced(node->cursor)), *take_ways(walk).items};
        VEC_PUSH(walk->arena, walk->gotos, jump);
    } else if (node->kind == CXCursor_ReturnStmt || node->kind == CXCursor_IndirectGotoStmt) {
        if (walk->loose.count)
            add_step(walk, node->start);
        leave_function(walk);
    } else if (node->kind == CXCursor_BreakStmt ? walk->breaks : walk->continues) {
        join_ways(walk, node->kind == CXCursor_BreakStmt ? walk->breaks : walk->continues, take_ways(walk));
    } else {
        walk->obstacle = "it has a break or a continue in a loop's own condition";
    }
}

static bool is_whole(const Walk *walk, const SyntaxNode *node)
{
    switch (node->kind) {
    case CXCursor_IfStmt:
    case CXCursor_WhileStmt:
    case CXCursor_DoStmt:
    case CXCursor_SwitchStmt:
        return node->first != node->last;
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
        return walk->in_switch && last_of_labels(node)->last;
    case CXCursor_ForStmt:
    case CXCursor_LabelStmt:
        return node->last;
    default:
        return true;
    }
}

void walk_statement(Walk *walk, const SyntaxNode *node)
{
    if (is_construct(walk, node)) {
        walk_construct(walk, node);
        return;
    }
    switch (is_whole(walk, node) ? (int)node->kind : 0) {
    case CXCursor_CompoundStmt:
        walk_block(walk, node);
        break;
    case EXPRESSION_STATEMENT:
    case CXCursor_DeclStmt:
        walk_simple(walk, node);
        break;
    case CXCursor_IfStmt:
        walk_if(walk, node);
        break;
    case CXCursor_WhileStmt:
    case CXCursor_DoStmt:
    case CXCursor_ForStmt:
        walk_loop(walk, node);
        break;
    case CXCursor_SwitchStmt:
        walk_switch(walk, node);
        break;
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
        walk_case(walk, node);
        break;
    case CXCursor_LabelStmt:
        walk_label(walk, node);
        break;
    case CXCursor_AsmStmt:
        walk_asm(walk, node);
        break;
    case CXCursor_GotoStmt:
    case CXCursor_IndirectGotoStmt:
    case CXCursor_ReturnStmt:
    case CXCursor_BreakStmt:
    case CXCursor_ContinueStmt:
        walk_jump(walk, node);
        break;
    case CXCursor_NullStmt:
        break;
    default:
        walk->obstacle = "it has a statement of an unknown kind";
        break;
    }
}
