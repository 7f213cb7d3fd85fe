/* describe.h: what the files that describe x86 instructions share. */
#ifndef INLAY_TARGET_X86_DESCRIBE_H
#define INLAY_TARGET_X86_DESCRIBE_H

#include "target/describe.h"
#include "target/x86/x86.h"

extern const Describer x86_describer, x86_narrow_describer;

/* describe_opcode.c. True if the name stands for the last operand too, as `cmpltsd` does. */
bool x86_name_opcode(const Decoded *decoded, char name[OPCODE_SIZE]);

/* describe_text.c */
const char *x86_disassemble(Arena *arena, Slice bytes, uint64_t address);
const char *x86_disassemble_narrow(Arena *arena, Slice bytes, uint64_t address);

static inline bool x86_is_string(const Decoded *decoded)
{
    ZydisInstructionCategory category = decoded->info.meta.category;
    return category == ZYDIS_CATEGORY_STRINGOP || category == ZYDIS_CATEGORY_IOSTRINGOP;
}

#endif
