/* i386.c: the facts about i386. */
#include "target/i386/i386.h"
#include "target/x86/describe.h"

#include <elf.h>

static RelocationKind relocation_kind(uint32_t type)
{
    switch (type) {
    case R_386_RELATIVE:
        return RELOCATION_RELATIVE;
    case R_386_IRELATIVE:
        return RELOCATION_RESOLVER;
    case R_386_GLOB_DAT:
        return RELOCATION_SLOT;
    case R_386_JMP_SLOT:
        return RELOCATION_LAZY_SLOT;
    default:
        return RELOCATION_OTHER;
    }
}

/* A segment is set up with a system call, but only an instruction can make %fs use it. */
static bool asks_for_window(Run run)
{
    (void)run;
    return false;
}

static uint32_t lacks_address(unsigned result)
{
    return I386_WAY_HOLDS_PC | result << I386_WAY_REGISTER_SHIFT;
}

static uint32_t stack_excess(uint32_t state)
{
    return state & WAY_IN_PROBES ? 0 : (uint32_t)pushed_bytes(state);
}

const Target target_i386 = {
    .name = "i386",
    .folder = "i386",
    .machine = EM_386,
    .word_size = WORD,
    .page_size = 4096,
    .alignment = 1,
    .stub_length = 1,
    .aligns_loops = true,
    .callees_pop = true,
    .calls_in_place = true,
    .can_share_counters = true,
    .window = {NARROW_WINDOW_LIBRARIES, NARROW_WINDOW_SIZE},
    .flags = SET_FLAGS,
    .dwarf_stack_pointer = 4,
    .dwarf_program_counter = 8,
    .filler = 0xcc,
    .near_jump = X86_NEAR_JUMP,
    .far_jump = X86_FAR_JUMP,
    .describer = &x86_narrow_describer,
    .probes = &i386_probing,
    .relocation_kind = relocation_kind,
    .decode = i386_decode,
    .refine = i386_refine,
    .register_use = x86_register_use,
    .thunk_register = i386_thunk_register,
    .classify_jump = i386_classify_jump,
    .constant_argument = i386_constant_argument,
    .asks_for_window = asks_for_window,
    .may_store = x86_may_store,
    .put_copy = i386_put_copy,
    .put_padding = x86_put_padding,
    .put_count = i386_put_count,
    .put_last = i386_put_carries,
    .put_jump = x86_put_jump,
    .put_branch = x86_put_branch,
    .put_call = i386_put_call,
    .put_callee_prologue = i386_put_callee_prologue,
    .put_slot_branch = i386_put_slot_branch,
    .put_slot_shortcut = i386_put_slot_shortcut,
    .put_indirect = i386_put_indirect,
    .put_indirect_detour = i386_put_indirect_detour,
    .put_search = i386_put_search,
    .put_escape = i386_put_escape,
    .put_twin_jump = i386_put_twin_jump,
    .lacks_address = lacks_address,
    .put_address = i386_put_address,
    .put_system = i386_put_system,
    .put_check = i386_put_check,
    .put_fork_test = x86_put_fork_test,
    .is_relative_field = x86_is_relative_field,
    .stack_excess = stack_excess,
    .apply_fixup = x86_apply_fixup,
    .write_jump = x86_write_jump,
};
