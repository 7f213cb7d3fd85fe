/* linux.c: ARMv7 under Linux: counters for each thread, doors, system calls and the loader's slots.
 *
 * A count finds its page through the thread's directory (abi/arm.h), and adds to the upper word only on a carry:
 *
 *     mrc p15, 0, a, c13, c0, 2;  ldr a, [a, #slot];  ldr b, [a, #offset];  add b, #1;  str b, [a, #offset];  cbnz b */
#include "abi/module.h"
#include "target/arm/arm.h"

#include <elf.h>

/* A halfword that ends with the offset of a slot in the directory. */
enum { FIELD_SLOT = ARM_FIELD_OWN };

enum { SYS_FORK = 2, SYS_CLONE = 120, SYS_VFORK = 190, SYS_CLONE3 = 435, SYS_SIGRETURN = 119, SYS_RT_SIGRETURN = 173 };

static bool apply_fixup(uint8_t *field, unsigned form, uint64_t address, uint64_t value)
{
    if (form < ARM_FIELD_OWN)
        return arm_apply_fixup(field, form, address, value);
    uint64_t slot = (value - WINDOW_COUNTERS) / ARM_COUNTER_PAGE;
    store_uint(field, load_uint(field, 2) + 4 * slot, 2);
    return slot < ARM_DIRECTORY_SLOTS;
}

/* Makes the halfword that was just written, or the one before it, select a page of the module's chunk. */
static void add_slot(Code *code, size_t distance, uint32_t page)
{
    code->bytes.size -= distance;
    uint8_t *field = code->bytes.data + code->bytes.size;
    store_uint(field, load_uint(field, 2) + 4 * (page / ARM_COUNTER_PAGE - code->counters / ARM_COUNTER_PAGE), 2);
    code_put_field(code, (Place){PLACE_COUNTER, 0}, FIELD_SLOT, 0);
    code->bytes.size += distance;
}

static void put_page(Code *code, unsigned reg, uint32_t page)
{
    arm_put(code, 0xee1d0f50 | reg << 12, 0xee1d0f50 | reg << 12);
    arm_put_transfer(code, true, reg, reg, 0);
    add_slot(code, code->mode ? 2 : 4, page);
}

static void put_base(Code *code, Position at)
{
    code_mark(code, at);
    put_page(code, code->base, code->page);
}

static void put_base_note(Code *code)
{
    put_uint(&code->bytes, ARM_BASE_NOTE, 8);
    put_uint(&code->bytes, code->base, 4);
    add_slot(code, 2, code->page);
}

static void put_addition(Code *code, unsigned reg, bool sets_flags)
{
    arm_put_immediate(code, ARM_ADD, reg, reg, 1, sets_flags);
}

static void put_count(Code *code, uint32_t counter, bool keeps_flags, Position at, Position after)
{
    arm_put_count(code, &(ArmCounting){put_page, put_addition}, counter, keeps_flags, at, after);
}

static void put_system(Code *code, Run run, Position at)
{
    const Insn *insn = &run.insns[run.count - 1];
    ArmValue number = arm_value_before(run, run.count - 1, ARM_R7);
    code_mark(code, at);
    arm_put_copy(code, insn, run_bytes(run, run.count - 1), at);
    if (!number.kind || number.value == SYS_CLONE || number.value == SYS_CLONE3 || number.value == SYS_FORK ||
        number.value == SYS_VFORK)
        arm_put_check(code, RUNTIME_CHECK_THREAD, (Position){insn_end(insn), 0});
}

/* The whole word that holds the flag is wiped. The callee may have left the counters' page in ip. */
static void put_fork_test(Code *code, Place forked)
{
    uint64_t free = code->free & ~arm_bit(ARM_IP);
    if (free) {
        unsigned reg = highest_register(free);
        arm_put_constant(code, reg, ARM_FIXED_BASE + PROCESS_IS_LIVE(sizeof(uint32_t)), ARM_ALWAYS);
        arm_put_transfer(code, true, reg, reg, 0);
        arm_put_immediate(code, ARM_CMP, 0, reg, 0, true);
    }
    arm_put_jump_if(code, free ? ARM_EQ : ARM_ALWAYS, forked);
}

/* The lazy binder learns from ip which slot was used. */
static void put_slot_branch(Code *code, uint64_t slot, bool is_call)
{
    arm_put_place(code, ARM_IP, (Place){PLACE_ORIGINAL, slot}, 0);
    arm_put_transfer(code, true, is_call ? ARM_LR : ARM_PC, ARM_IP, 0);
    if (is_call)
        arm_put(code, 0x47f0, 0xe12fff3e); /* blx lr */
}

static ArmLiterals put_slot_comparison(Code *code, uint64_t slot, uint64_t expected, unsigned held, unsigned wanted)
{
    ArmLiterals literals = arm_put_literal_loads(code, held, wanted);
    arm_add_pc(code, &literals, held, (Place){PLACE_ORIGINAL, slot});
    arm_add_pc(code, &literals, wanted, (Place){PLACE_ORIGINAL, expected});
    arm_put_transfer(code, true, held, held, 0);
    arm_put_data(code, ARM_CMP, 0, held, wanted, ARM_LSL, 0);
    return literals;
}

/* The two distances lie after the test, which jumps over them when it holds. */
static void put_slot_test(Code *code, uint64_t slot, uint64_t expected, Place otherwise)
{
    ArmLoan loan = {code, .taken = code->is_based ? arm_bit(code->base) | arm_bit(ARM_IP) : 0};
    unsigned held = arm_borrow(&loan, ARM_USABLE), wanted = arm_borrow(&loan, ARM_USABLE);
    arm_put_push(code, loan.pushed);
    ArmLiterals literals = put_slot_comparison(code, slot, expected, held, wanted);
    arm_put_pop(code, loan.pushed);
    size_t skip = arm_put_skip(code, ARM_EQ);
    arm_put_jump(code, otherwise);
    arm_put_literals(code, &literals);
    arm_land(code, skip);
}

static void put_slot_shortcut(Code *code, uint64_t slot, uint64_t expected, Place target, Position at)
{
    ArmLoan loan = arm_start_loan(code, at, arm_bit(ARM_IP));
    unsigned held = arm_borrow(&loan, ARM_USABLE), wanted = arm_borrow(&loan, ARM_USABLE);
    arm_save(&loan);
    ArmLiterals literals = put_slot_comparison(code, slot, expected, held, wanted);
    arm_give_back(&loan);
    arm_mark_step(&loan);
    size_t skip = arm_put_skip(code, ARM_NE);
    ((expected & ARM_THUMB_BIT) == code->mode ? arm_put_jump : arm_put_exchange)(code, target);
    arm_put_literals(code, &literals);
    arm_land(code, skip);
}

static bool decode(Slice bytes, uint64_t site, Insn *out)
{
    enum { WINDOW_REGISTER = 0x0e0d0f50, ANY_TRANSFER = 0x0fef0fff };
    if (!arm_decode(bytes, site, out))
        return false;
    if (out->length == 4 && (arm_load_word(bytes.data, out->mode) & ANY_TRANSFER) == WINDOW_REGISTER)
        out->traits |= INSN_USES_WINDOW;
    return true;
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
    .seals_calls = true,
    .window = {NARROW_WINDOW_LIBRARIES, ARM_WINDOW_SIZE},
    .probes = &arm_probing,
    .relocation_kind = relocation_kind,
    .decode = decode,
    .refine = refine,
    .put_count = put_count,
    .put_indirect = arm_put_indirect,
    .put_base = put_base,
    .put_base_note = put_base_note,
    .put_slot_test = put_slot_test,
    .put_slot_branch = put_slot_branch,
    .put_slot_shortcut = put_slot_shortcut,
    .put_system = put_system,
    .put_check = arm_put_check,
    .put_fork_test = put_fork_test,
    .apply_fixup = apply_fixup,
    ARM_COMMON_MEMBERS,
};
