/* probing.c: the probes. They are scripts (abi/script.h), which follow a call and a jump over them. */
#include "target/arm/arm.h"
#include "target/script.h"

#include <elf.h>

/* Its size does not depend on its alignment. */
static void put_script(Code *code, const Sequence *sequence, Position at)
{
    script_mark(code, at, SCRIPT_TAIL | ARM_WAY_SLOT);
    size_t jump = code->bytes.size;
    arm_put(code, 0xf0009000, 0xea000000);
    unsigned before = code->mode ? arm_misalignment(code) : 0;
    arm_put_padding(code, before);
    script_put(code, sequence);
    arm_put_padding(code, code->mode ? 2 - before : 0);
    arm_apply_fixup(code->bytes.data + jump, code->mode ? ARM_FIELD_WIDE : ARM_FIELD_BRANCH, jump, code->bytes.size);
    arm_put_pop(code, arm_bit(ARM_LR));
}

static void put_linux_sequence(Code *code, const Sequence *sequence, Position at)
{
    script_mark(code, at, 0);
    arm_put_push(code, arm_bit(ARM_R0) | arm_bit(ARM_LR));
    arm_put_constant(code, ARM_LR, ARM_FIXED_BASE + PROBES_START + PROBES_CALLER, ARM_ALWAYS);
    arm_put_transfer(code, true, ARM_LR, ARM_LR, 0);
    arm_put(code, 0x47f0, 0xe12fff3e); /* blx lr */
    put_script(code, sequence, at);
}

static void put_firmware_sequence(Code *code, const Sequence *sequence, Position at)
{
    script_mark(code, at, 0);
    arm_put_push(code, arm_bit(ARM_LR));
    arm_put_link(code, (Place){PLACE_RUNTIME, RUNTIME_PROBES}, false);
    put_script(code, sequence, at);
}

static void place_variables(uint8_t *code, size_t size, uint32_t distance)
{
    static const uint64_t mark = ARM_VARIABLES_MARK;
    uint8_t *place = memmem(code, size, &mark, sizeof mark);
    if (place)
        store_uint(place, distance, sizeof distance);
}

#define COMMON_MEMBERS                                                                                                 \
    .stack_pointer = ARM_SP, .result = ARM_R0, .system_number = ARM_R7, .system_arguments = {0, 1, 2, 3, 4, 5},        \
    .register_count = ARM_PC, .dwarf_registers = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, ARM_IP, ARM_SP, ARM_LR},       \
    .sets_stack_words = true, .return_instruction = {(const uint8_t *)"\x1e\xff\x2f\xe1", 4},                          \
    .second_return_instruction = {(const uint8_t *)"\x70\x47", 2}, .place_variables = place_variables,                 \
    .make_snippet = script_make_snippet, .accesses = arm_accesses, .target_of = arm_target_of,                         \
    .condition_of = arm_condition_of, .argument = arm_argument,                                                        \
    .return_address = {(int64_t)(ARM_ALWAYS | ARM_OWN_HAS_MODE) << ARM_OWN_SHIFT,                                      \
                       ARM_LR,                                                                                         \
                       NO_SOURCE,                                                                                      \
                       FORMULA_SUM,                                                                                    \
                       1,                                                                                              \
                       FORMULA_IS_OWN},                                                                                \
    .popped_by = arm_popped_by, .put_aside = script_put_aside

const Probing arm_probing = {.put_sequence = put_linux_sequence, COMMON_MEMBERS};
const Probing arm_firmware_probing = {
    .put_sequence = put_firmware_sequence, .address_relocation = R_ARM_ABS32, COMMON_MEMBERS};
