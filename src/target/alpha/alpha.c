/* alpha.c: the facts about Alpha. */
#include "target/alpha/alpha.h"

#include <elf.h>

enum { TEMPORARIES = 0xff << T0 | 0xf << T8 | 1 << AT, SCRATCH = 1 << V0 | (TEMPORARIES & ~(1 << T0)) };

static RelocationKind relocation_kind(uint32_t type)
{
    switch (type) {
    case R_ALPHA_RELATIVE:
        return RELOCATION_RELATIVE;
    case R_ALPHA_GLOB_DAT:
        return RELOCATION_SLOT;
    case R_ALPHA_JMP_SLOT:
        return RELOCATION_LAZY_SLOT;
    default:
        return RELOCATION_OTHER;
    }
}

/* t0 is a closure's chain, so no call is taken to be done with it. */
static const Convention convention = {
    .usable = 1 << V0 | TEMPORARIES | 0x3f << A0,
    .scratch = SCRATCH,
    .transient = SCRATCH,
    .results = 1 << V0,
    .veneer = AT,
    .carrier = AT,
};

const Target target_alpha = {
    .name = "Alpha",
    .folder = "alpha",
    .machine = EM_ALPHA,
    RISC_TARGET,
    .has_inline_twins = true,
    .convention = &convention,
    .assembler = &alpha_assembler,
    .link = ALPHA_LINK,
    .dwarf_stack_pointer = ALPHA_SP,
    .dwarf_program_counter = 64,
    .near_jump = {RISC_WORD, RISC_WORD - (1 << 22), 1 << 22},
    .far_jump = {RISC_WORD, RISC_WORD - (1 << 22), 1 << 22},
    .veneer = {4 * RISC_WORD, INT32_MIN, INT32_MAX},
    .probes = &alpha_probing,
    .describer = &alpha_describer,
    .relocation_kind = relocation_kind,
    .decode = alpha_decode,
    .refine = alpha_refine,
    .register_use = alpha_register_use,
    .may_store = alpha_may_store,
    .classify_jump = alpha_classify_jump,
    .constant_argument = alpha_constant_argument,
    .put_copy = alpha_put_copy,
    .put_call = alpha_put_call,
    .put_slot_branch = alpha_put_slot_branch,
    .put_slot_shortcut = alpha_put_slot_shortcut,
    .put_indirect = alpha_put_indirect,
    .put_twin_jump = alpha_put_twin_jump,
    .put_system = alpha_put_system,
    .apply_fixup = alpha_apply_fixup,
    .write_jump = alpha_write_jump,
};
