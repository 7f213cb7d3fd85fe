/* x86.c: the facts about x86-64. */
#include "abi/module.h"
#include "target/x86/describe.h"

#include <elf.h>

static RelocationKind relocation_kind(uint32_t type)
{
    switch (type) {
    case R_X86_64_RELATIVE:
        return RELOCATION_RELATIVE;
    case R_X86_64_IRELATIVE:
        return RELOCATION_RESOLVER;
    case R_X86_64_GLOB_DAT:
        return RELOCATION_SLOT;
    case R_X86_64_JUMP_SLOT:
        return RELOCATION_LAZY_SLOT;
    default:
        return RELOCATION_OTHER;
    }
}

static uint32_t lacks_address(unsigned result)
{
    return X86_WAY_HOLDS_PC | result << X86_WAY_REGISTER_SHIFT;
}

static uint32_t stack_excess(uint32_t state)
{
    if (state & WAY_IN_PROBES)
        return 0;
    return (state & X86_WAY_PUSHED ? 8U : 0) + (state & X86_WAY_CALLED ? 8U : 0) +
           (state & X86_WAY_LOWERED ? X86_RED_ZONE : 0);
}

static const Probing probing = {
    .stack_pointer = RSP,
    .result = RAX,
    .system_number = RAX,
    .system_arguments = {RDI, RSI, RDX, R10, R8, R9},
    .register_count = 16,
    .dwarf_registers = {RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15},
    .callee_saved = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
    .spares = {1 << R11, 1 << R10},
    .return_instruction = {(const uint8_t *)"\xc3", 1},
    .use_window = x86_use_window,
    .make_snippet = x86_make_snippet,
    .accesses = x86_accesses,
    .target_of = x86_target_of,
    .condition_of = x86_condition_of,
    .argument = x86_argument,
    .return_address = X86_RETURN_ADDRESS,
    .put_sequence = x86_put_sequence,
    .put_aside = x86_put_aside,
    .put_guard = x86_put_guard,
    .put_capture = x86_put_capture,
};

const Target target_x86_64 = {
    .name = "x86-64",
    .folder = "x86_64",
    .machine = EM_X86_64,
    .word_size = 8,
    .page_size = 4096,
    .alignment = 1,
    .stub_length = 1,
    .aligns_loops = true,
    .calls_in_place = true,
    .can_share_counters = true,
    .window = {WINDOW_LIBRARIES, WINDOW_SIZE},
    .flags = SET_FLAGS,
    .spares = {SET_R11, SET_R10},
    .static_chain = SET_R10,
    .dwarf_stack_pointer = 7,
    .dwarf_program_counter = 16,
    .free_red_zone = X86_SLOT_TARGET + 8,
    .filler = 0xcc,
    .near_jump = X86_NEAR_JUMP,
    .far_jump = X86_FAR_JUMP,
    .describer = &x86_describer,
    .probes = &probing,
    .relocation_kind = relocation_kind,
    .decode = x86_decode,
    .register_use = x86_register_use,
    .classify_jump = x86_classify_jump,
    .constant_argument = x86_constant_argument,
    .asks_for_window = x86_asks_for_window,
    .may_store = x86_may_store,
    .put_copy = x86_put_moved,
    .put_padding = x86_put_padding,
    .put_count = x86_put_count,
    .put_jump = x86_put_jump,
    .put_branch = x86_put_branch,
    .put_call = x86_put_call,
    .put_callee_prologue = x86_put_callee_prologue,
    .put_slot_branch = x86_put_slot_branch,
    .put_slot_test = x86_put_slot_test,
    .put_slot_shortcut = x86_put_slot_shortcut,
    .put_indirect = x86_put_indirect,
    .put_indirect_detour = x86_put_indirect_detour,
    .put_search = x86_put_search,
    .put_escape = x86_put_escape,
    .put_twin_jump = x86_put_twin_jump,
    .lacks_address = lacks_address,
    .put_address = x86_put_address,
    .put_system = x86_put_system,
    .put_check = x86_put_check,
    .put_fork_test = x86_put_fork_test,
    .put_hook = x86_put_hook,
    .put_verification = x86_put_verification,
    .is_relative_field = x86_is_relative_field,
    .stack_excess = stack_excess,
    .apply_fixup = x86_apply_fixup,
    .write_jump = x86_write_jump,
};
