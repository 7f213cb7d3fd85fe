/* indirect.c: branches whose target is an original address, known only at run time.
 *
 * The look-up uses r11 if that is free. Otherwise it borrows rcx, and rax too if the flags must be kept. The table's
 * entry for the target is added to an origin in the runtime: an empty entry leads to the code that fills it in, and the
 * entry past the last leads to a jump to the original target, for addresses outside the module. So the usual path has
 * no conditional branch. */
#include "abi/module.h"
#include "target/x86/x86.h"

#include <stddef.h>

#define DATA(member) ((Place){PLACE_DATA, offsetof(ModuleData, member)})

enum { EXTEND_ADD = 0, EXTEND_ROTATE_RIGHT = 1, EXTEND_CALL = 2, EXTEND_JUMP = 4, EXTEND_SUB = 5 };

void x86_put_slot_branch(Code *code, uint64_t slot, bool is_call)
{
    PUT(code, 0xff, (is_call ? EXTEND_CALL : EXTEND_JUMP) << 3 | RBP);
    code_put_field(code, (Place){PLACE_ORIGINAL, slot}, FIELD_RELATIVE, 4);
}

static void put_slot_comparison(Code *code, uint64_t slot, uint64_t expected)
{
    x86_put_address(code, R11, expected);
    x86_put_wide_place(code, OP_CMP, R11, (Place){PLACE_ORIGINAL, slot});
}

void x86_put_slot_test(Code *code, uint64_t slot, uint64_t expected, Place otherwise)
{
    put_slot_comparison(code, slot, expected);
    x86_put_jump_if(code, IF_NOT_EQUAL, otherwise);
}

void x86_put_slot_shortcut(Code *code, uint64_t slot, uint64_t expected, Place target, Position at)
{
    code_mark(code, at);
    put_slot_comparison(code, slot, expected);
    x86_put_jump_if(code, IF_EQUAL, target);
}

void x86_put_branch_through_stack(Code *code, bool is_call, int offset)
{
    PUT(code, 0xff, (uint8_t)(0x44 | (is_call ? EXTEND_CALL : EXTEND_JUMP) << 3), 0x24, (uint8_t)offset);
}

/* An instruction whose last operand is the register itself, and whose other is `reg_field`. */
static void put_on_register(Code *code, bool is_wide, uint8_t opcode, unsigned reg_field, unsigned reg)
{
    if (is_wide || reg >= R8)
        put_u8(&code->bytes, 0x40U | (is_wide ? 8U : 0) | (reg >= R8 ? 1U : 0));
    PUT(code, opcode, (uint8_t)(0xc0 | reg_field << 3 | (reg & 7)));
}

/* Turns the original address in a register into its offset, and compares that with the size of the code. */
static void put_range_check(Code *code, unsigned reg)
{
    const Layout *layout = code->layout;
    if (layout->is_relocatable) {
        x86_put_wide_place(code, OP_SUB, reg, DATA(code));
    } else {
        put_on_register(code, true, 0x81, EXTEND_SUB, reg);
        put_uint(&code->bytes, layout->code, 4);
    }
    x86_put_compare(code, reg, (uint32_t)layout->code_size);
}

static void put_table_load(Code *code, unsigned reg)
{
    if (code->layout->packs_table) {
        put_u8(&code->bytes, 0x66); /* only the low 16 bits */
        put_on_register(code, false, 0xc1, EXTEND_ROTATE_RIGHT, reg);
        put_u8(&code->bytes, TABLE_ROTATION);
    }
    if (code->layout->is_relocatable)
        x86_put_wide_place(code, OP_ADD, reg, DATA(table_quarter));
    if (reg >= R8)
        put_u8(&code->bytes, 0x46);
    PUT(code, OP_LOAD, (uint8_t)(0x04 | (reg & 7) << 3),
        (uint8_t)(0x85 | (reg & 7) << 3)); /* mov table(,reg,4), reg32 */
    if (code->layout->is_relocatable) {
        put_uint(&code->bytes, 0, 4);
        x86_put_wide_place(code, OP_ADD, reg, DATA(table_origin));
    } else {
        x86_put_sum(code, (Place){PLACE_TABLE, 0}, 0);
        put_on_register(code, false, 0x81, EXTEND_ADD, reg);
        x86_put_sum(code, (Place){PLACE_RUNTIME, RUNTIME_FILL}, 0);
    }
}

unsigned x86_popped_arguments(const Insn *insn, const uint8_t *bytes)
{
    return insn->length >= 3 && bytes[insn->length - 3] == 0xc2 ? (unsigned)load_uint(bytes + insn->length - 2, 2) : 0;
}

/* On Zen 3, `ret $8` makes a short call take four times as long. So the copy's address replaces the original one,
 * unless that must stay. */
void x86_put_return_to(Loan *loan, unsigned reg, uint32_t replaced_state, unsigned popped)
{
    Code *code = loan->code;
    if (replaced_state)
        x86_put_wide_stack(code, OP_STORE, reg, 0);
    else
        x86_put_push(code, reg);
    x86_set_loan_state(loan, loan->state | (replaced_state ? replaced_state : X86_WAY_PUSHED));
    if (code->layout->is_hosted)
        x86_give_back(loan, R10);
    x86_give_back(loan, reg);
    popped += replaced_state ? 0 : 8;
    put_u8(&code->bytes, popped ? 0xc2 : 0xc3); /* ret */
    if (popped)
        put_uint(&code->bytes, popped, 2);
}

static void put_return(Loan loan, unsigned reg, unsigned popped, const Lookup *lookup)
{
    Code *code = loan.code;
    x86_put_wide_stack(code, OP_LOAD, reg, 0);
    if (popped) { /* too rare to be quick: pop it all, and search */
        code_mark(code, with_state(loan.at, WAY_OPAQUE));
        x86_put_wide_stack(code, OP_STORE, reg, (int)popped - X86_RED_ZONE);
        x86_give_back(&loan, reg);
        x86_put_wide_stack(code, OP_LEA, RSP, (int)popped - X86_RED_ZONE);
        x86_put_jump(code, (Place){PLACE_RUNTIME, RUNTIME_SEARCH});
        return;
    }
    x86_put_wide_stack(code, OP_STORE, reg, X86_SLOT_TARGET + 8);
    if (lookup->keeps_flags)
        x86_save_flags(&loan);
    put_range_check(code, reg);
    size_t branch = x86_put_short_branch(code, SHORT_JUMP_IF | IF_ABOVE_OR_EQUAL);
    Loan outside = loan;
    put_table_load(code, reg);
    x86_restore_flags(&loan);
    x86_put_return_to(&loan, reg, lookup->leaves_address ? 0 : X86_WAY_RETURN_IN_SLOT, 0);

    /* An address outside the module is returned to as it stands, which the predictor expects. */
    x86_land_short_branch(code, branch);
    x86_set_loan_state(&outside, outside.state);
    x86_restore_flags(&outside);
    x86_give_back(&outside, reg);
    PUT(code, 0xc3);
}

void x86_put_indirect(Code *code, const Insn *insn, const uint8_t *bytes, const Lookup *lookup, Position at)
{
    bool is_call = insn->flow == FLOW_CALL_INDIRECT;
    if (code->layout->is_hosted) {
        x86_put_hosted_indirect(code, insn, bytes, lookup, at);
        return;
    }
    if (insn->flow == FLOW_JUMP_INDIRECT && code->uses_red_zone) {
        x86_put_search(code, insn, bytes, at);
        return;
    }
    code_mark(code, at);
    Loan loan = {code, at, 0, lookup->free_spares};
    unsigned reg = lookup->free_spares & FREE_R11 ? R11 : RCX;
    x86_borrow(&loan, reg);
    if (insn->flow == FLOW_RETURN) {
        put_return(loan, reg, x86_popped_arguments(insn, bytes), lookup);
        return;
    }
    x86_put_operand_load(code, reg, insn, bytes, 0);
    x86_put_wide_stack(code, OP_STORE, reg, X86_SLOT_TARGET - (is_call ? 8 : 0));
    if (lookup->keeps_flags)
        x86_save_flags(&loan);
    put_range_check(code, reg);
    PUT(code, reg >= R8 ? 0x4c : 0x48, 0x0f, 0x40 | IF_ABOVE_OR_EQUAL,
        (uint8_t)((reg & 7) << 3 | X86_RELATIVE_OPERAND)); /* cmovae outside(%rip), reg */
    code_put_field(code, DATA(outside_index), FIELD_RELATIVE, 4);
    put_table_load(code, reg);
    x86_restore_flags(&loan);
    if (reg == R11 && !lookup->pushes_original) {
        put_on_register(code, false, 0xff, is_call ? EXTEND_CALL : EXTEND_JUMP, reg);
        return;
    }
    x86_put_wide_stack(code, OP_STORE, reg, X86_SLOT_COPY);
    x86_give_back(&loan, reg);
    if (lookup->pushes_original)
        x86_put_call(code, lookup->detour, insn_end(insn), lookup->free_spares, at);
    else
        x86_put_branch_through_stack(code, is_call, X86_SLOT_COPY);
}

void x86_put_indirect_detour(Code *code, const Lookup *lookup, Position at)
{
    if (code->layout->is_hosted) {
        x86_put_hosted_detour(code, lookup, at);
        return;
    }
    code_mark(code, with_state(at, WAY_MIDWAY | X86_WAY_PUSHED | X86_WAY_CALLED));
    x86_put_wide_stack(code, OP_LEA, RSP, 8);
    code_mark(code, with_state(at, WAY_MIDWAY | X86_WAY_PUSHED));
    x86_put_branch_through_stack(code, false, X86_SLOT_COPY + 8);
}

void x86_put_search(Code *code, const Insn *insn, const uint8_t *bytes, Position at)
{
    if (code->layout->is_hosted) {
        x86_put_hosted_indirect(code, insn, bytes, &(Lookup){.keeps_flags = false}, at);
        return;
    }
    uint32_t step = (at.state & WAY_OPAQUE) | WAY_MIDWAY | X86_WAY_LOWERED;
    code_mark(code, at);
    x86_put_wide_stack(code, OP_LEA, RSP, -X86_RED_ZONE);
    code_mark(code, with_state(at, step));
    x86_put_wide_stack(code, OP_STORE, RCX, X86_SLOT_RCX);
    code_mark(code, with_state(at, step | X86_WAY_RCX));
    x86_put_operand_load(code, RCX, insn, bytes, X86_RED_ZONE);
    x86_put_push(code, RCX);
    code_mark(code, with_state(at, step | X86_WAY_RCX | X86_WAY_PUSHED));
    x86_put_wide_stack(code, OP_LOAD, RCX, X86_SLOT_RCX + 8);
    x86_put_jump(code, (Place){PLACE_RUNTIME, RUNTIME_SEARCH});
}

void x86_put_escape(Code *code, uint64_t address, Position at)
{
    if (code->layout->is_hosted) {
        x86_put_hosted_escape(code, address, at);
        return;
    }
    x86_put_check(code, RUNTIME_ESCAPE, at);
    code_put_field(code, (Place){PLACE_ORIGINAL, address}, FIELD_RELATIVE, 4);
}

/* The twin is a fixed distance from the table, so the register that points to one can reach the other. */
void x86_put_twin_jump(Code *code, const TwinJump *jump, Position at)
{
    const Dispatch *dispatch = &jump->dispatch;
    unsigned base = dispatch->base, index = dispatch->index;
    code_mark(code, at);
    if (!dispatch->bound_is_firm || dispatch->bound > jump->count) {
        x86_put_compare(code, index, (uint32_t)jump->count);
        x86_put_jump_if(code, IF_ABOVE_OR_EQUAL, jump->otherwise);
    }
    if (dispatch->is_whole)
        x86_put_address(code, base, dispatch->table);
    if (dispatch->table != jump->table) {
        x86_put_wide_place(code, OP_CMP, base, jump->twin);
        x86_put_jump_if(code, IF_NOT_EQUAL, jump->otherwise);
    }
    bool has_base = base != NO_REGISTER;
    unsigned extension = (index >= R8 ? 2U : 0) | (has_base && base >= R8 ? 1U : 0);
    if (extension)
        put_u8(&code->bytes, 0x40 | extension);
    PUT(code, 0xff, (has_base ? 0x84 : 0x04) | EXTEND_JUMP << 3,
        (uint8_t)(0xc0 | (index & 7) << 3 | (has_base ? base & 7 : RBP))); /* jmp *twin+8(base,index,8) */
    x86_put_sum(code, jump->twin, 8 - (has_base ? (int64_t)jump->table : 0));
}
