/* linux.c: ARMv7 under Linux: counters for each thread, doors, system calls and the loader's slots.
 *
 * A count finds its page through the thread's directory (abi/arm.h), and adds to the upper word only on a carry:
 *
 *     mrc p15, 0, a, c13, c0, 2;  ldr a, [a, #slot];  ldr b, [a, #offset];  add b, #1;  str b, [a, #offset];  cbnz b */
#include "abi/module.h"
#include "target/arm/arm.h"

#include <elf.h>

/* Both are the halfword of a load or a store that ends with its offset. */
enum { FIELD_SLOT = ARM_FIELD_OWN, FIELD_IN_PAGE = FIELD_SLOT | FORM_STAYS };

enum { SYS_FORK = 2, SYS_CLONE = 120, SYS_VFORK = 190, SYS_CLONE3 = 435, SYS_SIGRETURN = 119, SYS_RT_SIGRETURN = 173 };

static bool apply_fixup(uint8_t *field, unsigned form, uint64_t address, uint64_t value)
{
    if (form < ARM_FIELD_OWN)
        return arm_apply_fixup(field, form, address, value);
    uint64_t slot = (value - WINDOW_COUNTERS) / ARM_COUNTER_PAGE;
    store_uint(field, load_uint(field, 2) + (form == FIELD_SLOT ? 4 * slot : value % ARM_COUNTER_PAGE), 2);
    return slot < ARM_DIRECTORY_SLOTS;
}

static void put_counter_transfer(Code *code, bool loads, unsigned reg, unsigned base, int32_t offset, Place counter,
                                 unsigned form)
{
    size_t rest = code->mode ? 2 : 4;
    arm_put_transfer(code, loads, reg, base, offset);
    code->bytes.size -= rest;
    code_put_field(code, counter, form, 0);
    code->bytes.size += rest;
}

static void put_page(Code *code, unsigned reg, Place counter)
{
    arm_put(code, 0xee1d0f50 | reg << 12, 0xee1d0f50 | reg << 12);
    put_counter_transfer(code, true, reg, reg, 0, counter, FIELD_SLOT);
}

/* A span that cannot be started again says how far back its load is. */
static void put_increment(ArmLoan *loan, unsigned value, unsigned page, int32_t offset, Place counter, bool sets_flags)
{
    for (uint32_t step = 0; step < 3; step++) {
        if (loan->at.state & WAY_OPAQUE)
            code_mark(loan->code, with_state(loan->at, WAY_OPAQUE | loan->state | step << ARM_WAY_LOADED_SHIFT));
        if (step == 1)
            arm_put_immediate(loan->code, ARM_ADD, value, value, 1, sets_flags);
        else
            put_counter_transfer(loan->code, step == 0, value, page, offset, counter, FIELD_IN_PAGE);
    }
}

static void put_count(Code *code, uint32_t counter, bool keeps_flags, Position at, Position after)
{
    Place place = {PLACE_COUNTER, counter};
    bool tests_zero = keeps_flags && code->mode, saves_flags = keeps_flags && !code->mode;
    ArmLoan loan = arm_start_loan(code, at.state & WAY_PENDING ? with_state(at, WAY_OPAQUE) : at, 0);
    unsigned value = arm_borrow(&loan, tests_zero ? ARM_LOW_REGISTERS : ARM_USABLE),
             page = arm_borrow(&loan, ARM_USABLE);
    unsigned flags = saves_flags ? arm_borrow(&loan, ARM_USABLE) : ARM_NONE;
    arm_save(&loan);
    if (saves_flags) {
        arm_put_flags_to(code, flags);
        loan.state |= (flags + 1) << ARM_WAY_FLAGS_SHIFT;
    }
    put_page(code, page, place);
    arm_mark_step(&loan);
    put_increment(&loan, value, page, 0, place, !tests_zero);

    loan.at = after;
    arm_commit(&loan);
    size_t skip = tests_zero ? arm_put_skip_unless_zero(code, value) : arm_put_skip(code, ARM_CC);
    for (uint32_t step = 0; step < 3; step++)
        if (step == 1)
            arm_put_immediate(code, ARM_ADD, value, value, 1, false);
        else
            put_counter_transfer(code, step == 0, value, page, 4, place, FIELD_IN_PAGE);
    arm_land(code, skip);
    loan.at = after;
    if (saves_flags || loan.pushed)
        arm_mark_step(&loan);
    if (saves_flags)
        arm_put_flags_from(code, flags);
    arm_give_back(&loan);
}

static void put_check(Code *code, RuntimeEntry check, Position at)
{
    code_mark(code, with_state(at, WAY_OPAQUE));
    arm_put_push(code, arm_bit(ARM_LR));
    code_mark(code, with_state(at, WAY_OPAQUE | ARM_WAY_SLOT));
    arm_put_link(code, (Place){PLACE_RUNTIME, check}, false);
    arm_put_pop(code, arm_bit(ARM_LR));
}

static void put_system(Code *code, Run run, Position at)
{
    const Insn *insn = &run.insns[run.count - 1];
    ArmValue number = arm_value_before(run, run.count - 1, ARM_R7);
    code_mark(code, at);
    arm_put_copy(code, insn, run_bytes(run, run.count - 1), at);
    if (!number.kind || number.value == SYS_CLONE || number.value == SYS_CLONE3 || number.value == SYS_FORK ||
        number.value == SYS_VFORK)
        put_check(code, RUNTIME_CHECK_THREAD, (Position){insn_end(insn), 0});
}

/* The lazy binder learns from ip which slot was used. */
static void put_slot_branch(Code *code, uint64_t slot, bool is_call)
{
    arm_put_place(code, ARM_IP, (Place){PLACE_ORIGINAL, slot}, 0);
    arm_put_transfer(code, true, is_call ? ARM_LR : ARM_PC, ARM_IP, 0);
    if (is_call)
        arm_put(code, 0x47f0, 0xe12fff3e); /* blx lr */
}

static void put_slot_shortcut(Code *code, uint64_t slot, uint64_t expected, Place target, Position at)
{
    ArmLoan loan = arm_start_loan(code, at, 0);
    loan.pushed = arm_bit(ARM_R0) | arm_bit(ARM_R1);
    arm_save(&loan);
    arm_put_place(code, ARM_R0, (Place){PLACE_ORIGINAL, slot}, 0);
    arm_put_transfer(code, true, ARM_R0, ARM_R0, 0);
    arm_put_place(code, ARM_R1, (Place){PLACE_ORIGINAL, expected}, 0);
    arm_put_data(code, ARM_CMP, 0, ARM_R0, ARM_R1, ARM_LSL, 0);
    arm_give_back(&loan);
    arm_mark_step(&loan);
    size_t skip = arm_put_skip(code, ARM_NE);
    ((expected & ARM_THUMB_BIT) == code->mode ? arm_put_jump : arm_put_exchange)(code, target);
    arm_land(code, skip);
}

static bool decode(Slice bytes, uint64_t site, Insn *out)
{
    enum { WINDOW_REGISTER = 0x0e0d0f50, ANY_TRANSFER = 0x0fef0fff };
    if (!arm_decode(bytes, site, out))
        return false;
    return out->length != 4 || (arm_load_word(bytes.data, out->mode) & ANY_TRANSFER) != WINDOW_REGISTER;
}

static void refine(Run run, const Surroundings *surroundings, Insn *last)
{
    arm_refine(run, surroundings, last);
    uint32_t number = last->flow == FLOW_SYSTEM ? arm_value_before(run, run.count - 1, ARM_R7).value : 0;
    if (number == SYS_SIGRETURN || number == SYS_RT_SIGRETURN)
        last->traits |= INSN_ENDS_HANDLER;
}

static RelocationKind relocation_kind(uint32_t type)
{
    switch (type) {
    case R_ARM_RELATIVE:
        return RELOCATION_RELATIVE;
    case R_ARM_IRELATIVE:
        return RELOCATION_RESOLVER;
    case R_ARM_GLOB_DAT:
        return RELOCATION_SLOT;
    case R_ARM_JUMP_SLOT:
        return RELOCATION_LAZY_SLOT;
    default:
        return RELOCATION_OTHER;
    }
}

const Target target_arm = {
    .name = "ARM",
    .folder = "arm",
    .page_size = 4096,
    .stub_length = 3,
    .window = {NARROW_WINDOW_LIBRARIES, ARM_WINDOW_SIZE},
    .relocation_kind = relocation_kind,
    .decode = decode,
    .refine = refine,
    .put_count = put_count,
    .put_slot_branch = put_slot_branch,
    .put_slot_shortcut = put_slot_shortcut,
    .put_system = put_system,
    .put_check = put_check,
    .apply_fixup = apply_fixup,
    ARM_COMMON_MEMBERS,
};
