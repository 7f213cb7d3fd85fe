/* capstone.h: the text of an instruction, from the Capstone library. */
#ifndef INLAY_TARGET_CAPSTONE_H
#define INLAY_TARGET_CAPSTONE_H

#include "base/bytes.h"

typedef enum { DIALECT_AARCH64, DIALECT_ARM, DIALECT_THUMB, DIALECT_CORTEX_M, DIALECT_COUNT } Dialect;

typedef struct {
    char mnemonic[32];
    char operands[160];
} InsnText;

/* Of the last instruction in the bytes, which start at `address`; any before it only set the decoder's state. False if
 * Capstone does not know them all, or is not installed. */
bool capstone_text(Dialect dialect, Slice bytes, uint64_t address, InsnText *out);

#endif
