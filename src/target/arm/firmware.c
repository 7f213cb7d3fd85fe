/* firmware.c: a Cortex-M with no operating system. It has one set of counters, at a known address, and only Thumb code.
 *
 * An interrupt can come between a count's load and its store. Masking would take privileges and time, so instead the
 * door of each handler sends the interrupted code back to the load (runtime/cortex_m/entry.S). */
#include "target/arm/arm.h"

#include <elf.h>

/* The offset in a load from the PC; add how far the load is past a word boundary. */
enum { FIELD_LITERAL = ARM_FIELD_OWN, LITERAL_REACH = 4088 };

static bool apply_fixup(uint8_t *field, unsigned form, uint64_t address, uint64_t value)
{
    if (form < FIELD_LITERAL)
        return arm_apply_fixup(field, form, address, value);
    uint64_t offset = value - (address + 4 - (form - FIELD_LITERAL));
    store_uint(field + 2, load_uint(field + 2, 2) | offset, 2);
    return true;
}

static void put_page(Code *code, unsigned reg, uint32_t page)
{
    Place literal = {PLACE_LABEL, code->label_count};
    if (page == code->page && code_is_ahead(code, literal, LITERAL_REACH))
        arm_put_with_field(code, literal, FIELD_LITERAL + arm_misalignment(code), 0xf8df0000 | reg << 12);
    else
        arm_put_place(code, reg, chunk_place(code, page), 0);
}

/* Its size does not depend on its alignment. */
static void put_literal(Code *code, Position at)
{
    unsigned before = arm_misalignment(code);
    code_mark(code, at);
    arm_put_padding(code, before);
    code_bind(code, code->label_count);
    code_put_field(code, chunk_place(code, code->page), FORM_WORD, 4);
    arm_put_padding(code, 2 - before);
}

static void put_base(Code *code, Position at)
{
    code_mark(code, at);
    put_page(code, code->base, code->page);
}

/* No compiler subtracts -1, so this tells a count from the firmware's own code. */
static void put_addition(Code *code, unsigned reg, bool sets_flags)
{
    arm_put(code, 0xf1a030ff | (sets_flags ? 1U << 20 : 0) | reg << 16 | reg << 8, 0);
}

static void put_count(Code *code, uint32_t counter, bool keeps_flags, Position at, Position after)
{
    arm_put_count(code, &(ArmCounting){put_page, put_addition}, counter, keeps_flags, at, after);
}

/* A handler starts with 0xffffffxx in lr. The runtime expects its frame on top of the stack. */
static void put_check(Code *code, RuntimeEntry check, Position at)
{
    if (check == RUNTIME_CHECK_START) {
        arm_put_check(code, check, at);
        return;
    }
    ArmLoan loan = arm_start_loan(code, at, 0);
    unsigned reg = arm_borrow(&loan, ARM_LOW_REGISTERS);
    arm_save(&loan);
    arm_put(code, 0xea6f202e | reg << 8, 0); /* mvn reg, lr, asr #8 */
    size_t skip = arm_put_skip_unless_zero(code, reg);
    arm_put_pop(code, loan.pushed);
    arm_put_check(code, check, at);
    arm_put_push(code, loan.pushed);
    arm_land(code, skip);
    arm_give_back(&loan);
}

static void put_system(Code *code, Run run, Position at)
{
    enum { SEMIHOSTING = 0xbeab, SYS_EXIT = 0x18 };
    const uint8_t *bytes = run_bytes(run, run.count - 1);
    ArmValue operation = arm_value_before(run, run.count - 1, ARM_R0);
    if (load_uint(bytes, 2) == SEMIHOSTING && !run.insns[run.count - 1].context &&
        (!operation.kind || operation.value >= SYS_EXIT))
        arm_put_check(code, RUNTIME_SEMIHOSTING, at);
    code_mark(code, at);
    arm_put_copy(code, &run.insns[run.count - 1], bytes, at);
}

static void put_hook(Code *code, Hook hook, Position at)
{
    (void)hook;
    arm_put_check(code, RUNTIME_DUMP, at);
}

static void put_indirect(Code *code, const Insn *insn, const uint8_t *bytes, const Lookup *lookup, Position at)
{
    if (insn->flow == FLOW_CALL_INDIRECT && code->layout->calls_by_doors && !lookup->pushes_original) {
        code_mark(code, at);
        arm_put(code, (uint32_t)load_uint(bytes, 2), 0);
    } else {
        arm_put_indirect(code, insn, bytes, lookup, at);
    }
}

static bool decode(Slice bytes, uint64_t site, Insn *out)
{
    return (site & ARM_THUMB_BIT) && arm_decode(bytes, site, out) && !(out->traits & INSN_SWITCHES_MODE);
}

static RelocationKind relocation_kind(uint32_t type)
{
    (void)type;
    return RELOCATION_OTHER;
}

const Target target_cortex_m = {
    .name = "Cortex-M",
    .folder = "cortex_m",
    .is_firmware = true,
    .page_size = ARM_COUNTER_PAGE,
    .stub_length = 1,
    .probes = &arm_firmware_probing,
    .relocation_kind = relocation_kind,
    .decode = decode,
    .refine = arm_refine,
    .put_count = put_count,
    .put_base = put_base,
    .put_indirect = put_indirect,
    .put_system = put_system,
    .put_check = put_check,
    .put_hook = put_hook,
    .put_last = put_literal,
    .apply_fixup = apply_fixup,
    ARM_COMMON_MEMBERS,
};
