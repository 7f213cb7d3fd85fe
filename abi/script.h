/* script.h: what is to happen at one point in the copy, in the terms that `inlay` and the probes' runtime share.
 *
 * x86-64 turns these into machine code. On the other targets the copy only calls the runtime, and they follow the call
 * as data: a Script, and then for each action a ScriptStep and its Formulas. */
#ifndef INLAY_ABI_SCRIPT_H
#define INLAY_ABI_SCRIPT_H

#include "abi/way_back.h"

/* In the state of a span that is WAY_IN_PROBES: the script is over, and the registers are in the scratch. */
enum { SCRIPT_TAIL = 1 << 27 };

/* Where a number comes from: a register, or a value that was captured earlier in the block. */
typedef uint16_t Source;
enum { NO_SOURCE = 0xff, FIRST_CAPTURED = 256 };

typedef enum {
    FORMULA_SUM,      /* base + index * scale + offset */
    FORMULA_ORIGINAL, /* the address in the process of the original address `offset` */
    FORMULA_SITE,     /* the id of the site with the number `offset` */
    FORMULA_TAKEN,    /* the condition `offset`, in the target's own code; it may read `base` */
    FORMULA_WORD,     /* the word at `offset` in the window */
    FORMULA_TIME,
    FORMULA_EXECUTED,      /* the clock's stripes, and `offset` for what they are behind */
    FORMULA_SYSTEM_RESULT, /* only in scripts: `base`, negated unless `index` is 0 */
} FormulaKind;

enum {
    FORMULA_LOADS = 1,     /* the value is the word at that address */
    FORMULA_IS_NARROW = 2, /* the sum is cut to 32 bits */
    FORMULA_IN_THREAD = 4, /* it counts from the program's thread pointer */
    /* Only scripts have these. */
    FORMULA_HAS_NARROW_INDEX = 8,
    FORMULA_HAS_SIGNED_INDEX = 16,  /* with the one before */
    FORMULA_IS_ALIGNED = 32,        /* the sum is rounded down to a multiple of `scale`, and has no index */
    FORMULA_IS_SIGNED_POINTER = 64, /* it may carry an authentication code, which is left out */
    FORMULA_IS_OWN = 128,           /* the machine works it out, and has its own use for the upper half of `offset` */
};

typedef struct {
    int64_t offset;
    Source base, index;
    uint8_t kind; /* FormulaKind */
    uint8_t scale;
    uint8_t traits; /* FORMULA_* */
} Formula;

typedef enum {
    ACTION_COUNT,      /* adds 1 to the region's counter with the number `subject` */
    ACTION_COUNT_SITE, /* the same, for a site's word */
    ACTION_ADD,        /* adds `amount` to the word at `subject` in the window */
    ACTION_RECORD,     /* of the site `subject` */
    ACTION_CALL,
    ACTION_IF,      /* a call; the next `amount` actions happen only if it returns true */
    ACTION_SET,     /* a call, whose result goes to the Source `subject`, or with NO_SOURCE to the stack at `amount` */
    ACTION_CAPTURE, /* the register `subject` goes to the Source `amount` */
} ActionKind;

/* In a script, a counter or a site is named by the offset that it prefers in the window, and an original address by
 * its offset from the module's base. Everything is aligned to 4 bytes, and no further. */
typedef struct {
    int32_t data; /* the module's ModuleData, from here */
    uint32_t step_count;
} Script;

typedef struct {
    uint8_t kind; /* ActionKind */
    uint8_t value_count;
    int32_t subject, amount;
    uint32_t probe;
} ScriptStep;

typedef Formula __attribute__((aligned(4))) ScriptFormula;

#endif
