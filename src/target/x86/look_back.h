/* look_back.h: the last instructions of a run, decoded when they are first asked for. */
#ifndef INLAY_TARGET_X86_LOOK_BACK_H
#define INLAY_TARGET_X86_LOOK_BACK_H

#include "target/x86/x86.h"

enum { LOOK_BACK = 24 };

#define NOT_FOUND SIZE_MAX

typedef struct {
    Run run;
    size_t first;
    uint32_t decoded_bits;
    Decoded decoded[LOOK_BACK];
} LookBack;

void x86_start_look_back(LookBack *look, Run run);
const Decoded *x86_decoded_at(LookBack *look, size_t index);
/* The last instruction before `index` that writes the register, with no call after it. */
size_t x86_find_writer(LookBack *look, size_t index, unsigned reg);
bool x86_find_constant(LookBack *look, size_t index, unsigned reg, uint64_t *value);
/* Whether the instruction leaves in its register what it was given, or the address of a thing. */
bool x86_gives_pointer(LookBack *look, size_t index);
/* Sets the bound of a dispatch that has its load and its index. */
void x86_find_bound(LookBack *look, Dispatch *out);
/* Whether the other instructions between the load and the jump have nothing to do with the dispatch, and leave the
 * registers in `inputs` alone. They must not be able to fault, since no original state would match. */
bool x86_can_reorder(LookBack *look, const Dispatch *dispatch, uint64_t inputs);

static inline unsigned register_of(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? x86_register(operand->reg.value) : NO_REGISTER;
}

#endif
