/* words.c: write and patch instructions of 4 bytes, and look back along a run of them. */
#include "target/risc/risc.h"

void risc_put(Code *code, uint32_t word)
{
    put_uint(&code->bytes, word, RISC_WORD);
}

void risc_put_for(Code *code, uint32_t word, Place place, unsigned form)
{
    code_put_field(code, place, form, RISC_WORD);
    store_uint(code->bytes.data + code->bytes.size - RISC_WORD, word, RISC_WORD);
}

bool risc_set_field(uint8_t *at, unsigned low, unsigned count, int64_t value)
{
    uint32_t mask = ((UINT32_C(1) << count) - 1) << low;
    store_uint(at, (risc_word(at) & ~mask) | ((uint32_t)value << low & mask), RISC_WORD);
    return value >> (count - 1) == 0 || value >> (count - 1) == -1;
}

void risc_aim(Code *code, size_t branch, unsigned form, size_t target)
{
    code->layout->target->apply_fixup(code->bytes.data + branch, form, branch, target);
}

size_t risc_find_writer(const Target *target, Run run, size_t index, unsigned reg)
{
    enum { FARTHEST = 40 };
    for (size_t i = index; i-- && index - i <= FARTHEST;) {
        bool is_call = run.insns[i].flow == FLOW_CALL || run.insns[i].flow == FLOW_CALL_INDIRECT;
        if (is_call && (target->convention->usable & register_set(reg)))
            break;
        if (target->register_use(&run.insns[i], run_bytes(run, i)).written & register_set(reg))
            return i;
    }
    return index;
}

Formula risc_direct_target(const Insn *insn)
{
    return formula_of(FORMULA_ORIGINAL, NO_SOURCE,
                      (int64_t)(insn->reference_kind == REFERS_TO_TARGET ? insn_reference(insn) : insn_end(insn)));
}

Formula risc_argument(unsigned index, unsigned first, unsigned count, unsigned stack_pointer)
{
    if (index < count)
        return formula_of(FORMULA_SUM, (Source)(first + index), 0);
    return (Formula){
        (int64_t)sizeof(uint64_t) * (index - count), (Source)stack_pointer, NO_SOURCE, FORMULA_SUM, 1, FORMULA_LOADS};
}

void risc_refer(Insn *insn, ReferenceKind kind, uint64_t address)
{
    insn->reference_kind = (uint8_t)kind;
    insn->reference = (int32_t)(address - insn->address);
}

InlayClass risc_class_of(const Insn *insn)
{
    static const InlayClass classes[] = {
        [FLOW_JUMP] = INLAY_JUMP,          [FLOW_BRANCH] = INLAY_BRANCH,      [FLOW_CALL] = INLAY_CALL,
        [FLOW_JUMP_INDIRECT] = INLAY_JUMP, [FLOW_CALL_INDIRECT] = INLAY_CALL, [FLOW_RETURN] = INLAY_RETURN,
        [FLOW_SYSTEM] = INLAY_SYSTEM_CALL, [FLOW_STOP] = INLAY_OTHER};
    return insn->traits & (INSN_NO_OP | INSN_LANDING) ? INLAY_NO_OP : classes[insn->flow];
}

bool risc_is_relative_field(unsigned form)
{
    (void)form;
    return true;
}

void risc_put_padding(Code *code, size_t size)
{
    for (size_t done = 0; done < size; done += RISC_WORD)
        risc_put(code, assembler_of(code)->no_op);
}

uint32_t risc_stack_excess(uint32_t state)
{
    return state & RISC_WAY_LOWERED ? RISC_FRAME : 0;
}
