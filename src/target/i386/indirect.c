/* indirect.c: branches whose target is an original address, known only at run time.
 *
 * The look-up borrows ecx, and must give it back before it branches. So the place to go waits in a word: on the stack
 * for a return, and in the window for a call or a jump. The word starts as the original target, which is right for an
 * address outside the module. Without a window, the runtime does the look-up. */
#include "target/i386/i386.h"

static void put_window_operand(Code *code, uint8_t opcode, unsigned reg_field, uint32_t offset)
{
    PUT(code, PREFIX_FS, opcode, operand_byte(0, reg_field, RBP));
    put_uint(&code->bytes, offset, WORD);
}

/* A handler in a module that was not rewritten can run other branches while one is under way. */
static uint32_t branch_slot(Position at)
{
    return I386_BRANCH_SLOTS + WORD * (uint32_t)(at.address % I386_BRANCH_SLOT_COUNT);
}

/* An indirect branch is its prefixes, the byte ff and an operand. Writes another instruction with that operand. */
static void put_with_operand(const Loan *loan, uint8_t opcode, unsigned reg_field, const Insn *insn,
                             const uint8_t *bytes)
{
    Code *code = loan->code;
    const uint8_t *at = bytes, *end = bytes + insn->length;
    for (; *at != OP_INDIRECT; at++)
        if ((*at & ~1) == PREFIX_FS)
            put_u8(&code->bytes, *at);
    unsigned mod = at[1] >> 6, rm = at[1] & 7;
    const uint8_t *rest = at + 2;
    if (mod != 3 && rm == RSP && (*rest & 7) == RSP) {
        int64_t displacement = end > rest + 1 ? load_int(rest + 1, (size_t)(end - rest - 1)) : 0;
        PUT(code, opcode, operand_byte(2, reg_field, rm), *rest);
        put_uint(&code->bytes, (uint64_t)(displacement + pushed_bytes(loan->state)), WORD);
        return;
    }
    PUT(code, opcode, operand_byte(mod, reg_field, rm));
    put_bytes(&code->bytes, rest, (size_t)(end - rest));
}

static void put_with_address(Code *code, unsigned extension, unsigned reg, Place place)
{
    PUT(code, 0x81, operand_byte(3, extension, reg));
    i386_put_absolute(code, place, 0);
}

static void put_compare(Code *code, unsigned reg, uint64_t value)
{
    bool is_short = value <= INT8_MAX;
    PUT(code, is_short ? 0x83 : 0x81, operand_byte(3, EXTEND_CMP, reg));
    put_uint(&code->bytes, value, is_short ? 1 : WORD);
}

/* Turns the original address in ecx into one in the copy. Gives a branch that is taken instead if it is outside. */
static size_t put_table_load(Code *code)
{
    const Layout *layout = code->layout;
    put_with_address(code, EXTEND_SUB, RCX, original_place(layout->code));
    put_compare(code, RCX, layout->code_size);
    size_t outside = x86_put_short_branch(code, SHORT_JUMP_IF | IF_ABOVE_OR_EQUAL);
    put_window_operand(code, OP_STORE, RCX, I386_LOOKED_UP);
    if (layout->packs_table)
        PUT(code, 0x66, 0xc1, 0xc9, TABLE_ROTATION);                          /* ror %cx */
    PUT(code, OP_LOAD, operand_byte(0, RCX, RSP), operand_byte(2, RCX, RBP)); /* mov table(,%ecx,4), %ecx */
    i386_put_absolute(code, (Place){PLACE_TABLE, 0}, 0);
    put_with_address(code, EXTEND_ADD, RCX, (Place){PLACE_RUNTIME, RUNTIME_FILL});
    return outside;
}

static void put_on_stack(Code *code, uint8_t opcode, unsigned reg_field, int offset)
{
    put_u8(&code->bytes, opcode);
    i386_put_stack_operand(code, reg_field, offset);
}

/* The address in the copy is pushed below the original one, and `ret` drops both. */
static void put_return(Loan *loan, unsigned popped, bool keeps_flags)
{
    Code *code = loan->code;
    put_on_stack(code, OP_INDIRECT, EXTEND_PUSH, 0);
    i386_note_push(loan, 0);
    i386_borrow_ecx(loan);
    put_on_stack(code, OP_LOAD, RCX, WORD);
    if (keeps_flags)
        i386_save_flags(loan);
    size_t outside = put_table_load(code);
    put_on_stack(code, OP_STORE, RCX, pushed_bytes(loan->state) - WORD);
    x86_land_short_branch(code, outside);
    i386_restore_flags(loan);
    i386_give_back_ecx(loan);
    PUT(code, 0xc2);
    put_uint(&code->bytes, WORD + popped, 2);
}

static void put_search_jump(Loan *loan, const Insn *insn, const uint8_t *bytes)
{
    put_with_operand(loan, OP_INDIRECT, EXTEND_PUSH, insn, bytes);
    i386_note_push(loan, 0);
    x86_put_jump(loan->code, (Place){PLACE_RUNTIME, RUNTIME_SEARCH});
}

static void put_searched_return(Loan *loan, unsigned popped)
{
    Code *code = loan->code;
    if (popped) { /* the return address takes the place of the last argument */
        loan->at.state |= WAY_OPAQUE;
        x86_set_loan_state(loan, 0);
        put_on_stack(code, 0x8f, 0, (int)popped - WORD); /* pop */
        put_on_stack(code, OP_LEA, RSP, (int)popped - WORD);
    }
    x86_put_jump(code, (Place){PLACE_RUNTIME, RUNTIME_SEARCH});
}

static void put_searched_call(Loan *loan, const Insn *insn, const uint8_t *bytes, bool pushes_original)
{
    enum { CALL_SIZE = 5 };
    Code *code = loan->code;
    if (pushes_original) {
        PUT(code, PUSH_CONSTANT);
        i386_put_absolute(code, original_place(insn_end(insn)), 0);
        i386_note_push(loan, 0);
        put_search_jump(loan, insn, bytes);
        return;
    }
    size_t skip = x86_put_short_branch(code, SHORT_JUMP);
    i386_note_push(loan, 0);
    put_search_jump(loan, insn, bytes);
    x86_land_short_branch(code, skip);
    x86_set_loan_state(loan, 0);
    PUT(code, 0xe8);
    put_uint(&code->bytes, skip - (code->bytes.size - 1 + CALL_SIZE), WORD);
}

void i386_put_indirect(Code *code, const Insn *insn, const uint8_t *bytes, const Lookup *lookup, Position at)
{
    Loan loan = {code, at, 0, 0};
    bool searches = code->layout->shares_counters;
    code_mark(code, at);
    if (insn->flow == FLOW_RETURN) {
        unsigned popped = x86_popped_arguments(insn, bytes);
        if (searches || popped > UINT16_MAX - WORD)
            put_searched_return(&loan, popped);
        else
            put_return(&loan, popped, lookup->keeps_flags);
        return;
    }
    if (searches) {
        if (insn->flow == FLOW_CALL_INDIRECT)
            put_searched_call(&loan, insn, bytes, lookup->pushes_original);
        else
            put_search_jump(&loan, insn, bytes);
        return;
    }
    i386_borrow_ecx(&loan);
    put_with_operand(&loan, OP_LOAD, RCX, insn, bytes);
    put_window_operand(code, OP_STORE, RCX, branch_slot(at));
    if (lookup->keeps_flags)
        i386_save_flags(&loan);
    size_t outside = put_table_load(code);
    put_window_operand(code, OP_STORE, RCX, branch_slot(at));
    x86_land_short_branch(code, outside);
    i386_restore_flags(&loan);
    i386_give_back_ecx(&loan);
    if (lookup->pushes_original)
        i386_put_call(code, lookup->detour, insn_end(insn), 0, at);
    else
        put_window_operand(code, OP_INDIRECT, insn->flow == FLOW_CALL_INDIRECT ? EXTEND_CALL : EXTEND_JUMP,
                           branch_slot(at));
}

void i386_put_indirect_detour(Code *code, const Lookup *lookup, Position at)
{
    (void)lookup;
    if (code->layout->shares_counters)
        return;
    Loan loan = {code, at, I386_WAY_PUSHED, 0};
    i386_note_push(&loan, 0);
    put_on_stack(code, OP_LEA, RSP, WORD);
    x86_set_loan_state(&loan, I386_WAY_PUSHED);
    put_window_operand(code, OP_INDIRECT, EXTEND_JUMP, branch_slot(at));
}

void i386_put_search(Code *code, const Insn *insn, const uint8_t *bytes, Position at)
{
    code_mark(code, at);
    put_search_jump(&(Loan){code, at, 0, 0}, insn, bytes);
}

void i386_put_escape(Code *code, uint64_t address, Position at)
{
    i386_put_check(code, RUNTIME_ESCAPE, at);
    code_put_field(code, original_place(address), FIELD_RELATIVE, WORD);
}

void i386_put_slot_branch(Code *code, uint64_t slot, bool is_call)
{
    PUT(code, OP_INDIRECT);
    i386_put_absolute_operand(code, is_call ? EXTEND_CALL : EXTEND_JUMP, original_place(slot));
}

void i386_put_slot_shortcut(Code *code, uint64_t slot, uint64_t expected, Place target, Position at)
{
    code_mark(code, at);
    PUT(code, 0x81);
    i386_put_absolute_operand(code, EXTEND_CMP, original_place(slot));
    i386_put_absolute(code, original_place(expected), 0);
    x86_put_jump_if(code, IF_EQUAL, target);
}

static void put_guess_check(Code *code, unsigned reg, uint64_t address, Place otherwise)
{
    put_with_address(code, EXTEND_CMP, reg, original_place(address));
    x86_put_jump_if(code, IF_NOT_EQUAL, otherwise);
}

/* What the registers hold is never more than a guess, since it comes from a call. */
void i386_put_twin_jump(Code *code, const TwinJump *jump, Position at)
{
    const Dispatch *dispatch = &jump->dispatch;
    code_mark(code, at);
    if (!dispatch->bound_is_firm || dispatch->bound > jump->count) {
        put_compare(code, dispatch->index, jump->count);
        x86_put_jump_if(code, IF_ABOVE_OR_EQUAL, jump->otherwise);
    }
    if (dispatch->base != NO_REGISTER)
        put_guess_check(code, dispatch->base, jump->table - (uint64_t)dispatch->displacement, jump->otherwise);
    if (dispatch->is_relative && dispatch->addend != dispatch->base)
        put_guess_check(code, dispatch->addend, dispatch->origin, jump->otherwise);
    PUT(code, dispatch->is_whole ? OP_LOAD : OP_INDIRECT,
        operand_byte(0, dispatch->is_whole ? dispatch->result : EXTEND_JUMP, RSP),
        operand_byte(2, dispatch->index, RBP));
    i386_put_absolute(code, jump->twin, WORD);
    if (!dispatch->is_whole)
        return;
    code_mark(code, with_state(at, WAY_OPAQUE));
    for (size_t i = dispatch->load + 1; i < jump->run.count; i++)
        if (i != dispatch->add)
            i386_put_copy(code, &jump->run.insns[i], run_bytes(jump->run, i), at);
}
