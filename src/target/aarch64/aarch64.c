/* aarch64.c: the facts about AArch64. */
#include "target/aarch64/aarch64.h"

#include <elf.h>

static RelocationKind relocation_kind(uint32_t type)
{
    switch (type) {
    case R_AARCH64_RELATIVE:
        return RELOCATION_RELATIVE;
    case R_AARCH64_IRELATIVE:
        return RELOCATION_RESOLVER;
    case R_AARCH64_GLOB_DAT:
        return RELOCATION_SLOT;
    case R_AARCH64_JUMP_SLOT:
        return RELOCATION_LAZY_SLOT;
    default:
        return RELOCATION_OTHER;
    }
}

/* x18 is a closure's chain or the platform's, so no call is taken to be done with it. */
static const Convention convention = {
    .usable = (1 << X18) - 1,
    .scratch = (1 << X18) - (1 << 9),
    .transient = 1 << X16 | 1 << X17,
    .veneer = X16,
    .carrier = X17,
};

const Target target_aarch64 = {
    .name = "AArch64",
    .folder = "aarch64",
    .machine = EM_AARCH64,
    RISC_TARGET,
    .stub_length = 4,
    .convention = &convention,
    .assembler = &a64_assembler,
    .link = A64_LINK,
    .flags = A64_FLAGS,
    .dwarf_stack_pointer = 31,
    .dwarf_program_counter = 32,
    .near_jump = {RISC_WORD, -(1 << 27), (1 << 27) - RISC_WORD},
    .far_jump = {RISC_WORD, -(1 << 27), (1 << 27) - RISC_WORD},
    .veneer = {3 * RISC_WORD, INT32_MIN, INT32_MAX},
    .probes = &a64_probing,
    .describer = &a64_describer,
    .relocation_kind = relocation_kind,
    .decode = a64_decode,
    .refine = a64_refine,
    .register_use = a64_register_use,
    .may_store = a64_may_store,
    .classify_jump = a64_classify_jump,
    .constant_argument = a64_constant_argument,
    .put_copy = a64_put_copy,
    .put_call = a64_put_call,
    .put_slot_branch = a64_put_slot_branch,
    .put_slot_shortcut = a64_put_slot_shortcut,
    .seals_calls = true,
    .put_slot_test = a64_put_slot_test,
    .put_indirect = a64_put_indirect,
    .put_twin_jump = a64_put_twin_jump,
    .put_system = a64_put_system,
    .apply_fixup = a64_apply_fixup,
    .write_jump = a64_write_jump,
};
